"""Matching a plant's joints and commands to those of a MuJoCo model."""

from typing import Any

import mujoco
import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError, unknown_name
from safelin_ros.plants import Plant

_ONE_AXIS = (int(mujoco.mjtJoint.mjJNT_HINGE), int(mujoco.mjtJoint.mjJNT_SLIDE))


class Wiring:
    """Joints are matched by name. A command takes the actuator of its name, or the one on its joint.

    Commands stay in the joint's own units, whatever the actuator's gear and gain.
    """

    def __init__(self, model: Any, plant: Plant) -> None:
        if plant.mobile or 2 * len(plant.rates) != len(plant.states) or len(plant.joints) != len(plant.rates):
            raise InputError("MuJoCo needs a plant whose states are all joint positions and their velocities")
        self._model = model
        joints = [self._joint(name) for name in plant.joints]
        self._qpos, self._qvel = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        self._positions = np.array([plant.index(name) for name in plant.rates])
        self._velocities = np.array([plant.index(name) for name in plant.rates.values()])
        by_velocity = dict(zip(plant.rates.values(), joints, strict=True))
        only = joints[0] if len(joints) == 1 else None
        actuators = [
            self._actuator(name, by_velocity.get(plant.drives.get(name, ""), only)) for name in plant.commands
        ]
        self._actuators = np.array(actuators)
        self._units = np.array(
            [
                control_unit(model, actuator, name, plant.velocity_commanded)
                for actuator, name in zip(actuators, plant.commands, strict=True)
            ]
        )
        self._integrating = [actuator for actuator in actuators if _integrates(model, actuator)]

    def write(self, data: Any, state: Array, command: Array) -> None:
        data.qpos[self._qpos], data.qvel[self._qvel] = state[self._positions], state[self._velocities]
        data.ctrl[self._actuators] = command * self._units
        if self._integrating and data.time == 0:  # such a drive starts by holding the joint where it is
            mujoco.mj_forward(self._model, data)
            data.act[self._model.actuator_actadr[self._integrating]] = data.actuator_length[self._integrating]

    def read(self, data: Any) -> Array:
        state = np.empty(2 * len(self._positions))
        state[self._positions], state[self._velocities] = data.qpos[self._qpos], data.qvel[self._qvel]
        return state

    def _joint(self, name: str) -> int:
        model = self._model
        known = {model.joint(i).name: i for i in range(model.njnt) if model.jnt_type[i] in _ONE_AXIS}
        if name not in known:
            raise InputError(f"{unknown_name('hinge or slide joint', name, known)}. Name it in plant.joints")
        return known[name]

    def _actuator(self, command: str, joint: int | None) -> int:
        model = self._model
        on_joints = np.flatnonzero(model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)).tolist()
        fitting = [index for index in on_joints if joint in (None, model.actuator_trnid[index, 0])]
        on_sites = np.flatnonzero(model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_SITE)).tolist()
        named = [index for index in fitting + on_sites if model.actuator(index).name == command]
        if not named and (joint is None or len(fitting) != 1):
            raise InputError(
                f"command '{command}' needs an actuator on its joint or a site, with name=\"{command}\""
            )
        return int((named or fitting)[0])


def _integrates(model: Any, actuator: int) -> bool:
    return bool(model.actuator_dyntype[actuator] == int(mujoco.mjtDyn.mjDYN_INTEGRATOR))


def control_unit(model: Any, actuator: int, command: str, is_velocity: bool) -> float:
    """The control that stands for a unit command. The force is `gain ctrl + spring q + damper v`."""
    gear, gain = model.actuator_gear[actuator, 0], model.actuator_gainprm[actuator, 0]
    if model.actuator_trntype[actuator] == int(mujoco.mjtTrn.mjTRN_SITE):  # such as a rotor
        gear = np.linalg.norm(model.actuator_gear[actuator])
    spring, damper = model.actuator_biasprm[actuator, 1:3]
    if gear and gain:
        if is_velocity and _integrates(model, actuator) and spring:
            return float(-spring * gear / gain)
        if is_velocity and damper and not spring:
            return float(-damper * gear / gain)
        if not (is_velocity or spring or damper or _integrates(model, actuator)):
            return float(1 / (gear * gain))
    kind = "<velocity> or <intvelocity>" if is_velocity else "<motor>"
    raise InputError(f"the actuator for command '{command}' must be a {kind}")
