"""A user's MJCF model as the true plant."""

import logging
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import mujoco
import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants import Plant
from safelin_ros.settings import NonNegative, Positive, about
from safelin_ros.simulation.mujoco_wheels import Wheels
from safelin_ros.simulation.mujoco_wiring import Wiring

_BLOW_UPS = [
    int(getattr(mujoco.mjtWarning, f"mjWARN_BAD{part}")) for part in ("QPOS", "QVEL", "QACC", "CTRL")
]

# Left alone, MuJoCo writes its warnings to a file in the working directory.
mujoco.set_mju_user_warning(logging.getLogger(__name__).warning)


class MujocoPlant(Plant):
    """The states and commands of the `believed` plant, moved by MuJoCo. Its parameters scale the MJCF's.

    Whatever else the model holds, such as a gripper or a loose object, carries on from one single `step`
    to the next. Each step of a batch is a trial apart, which starts those from the model's defaults.
    """

    mass_scale: Annotated[Positive, about("Multiplies every body's mass and inertia.")] = 1.0
    friction_scale: Annotated[NonNegative, about("Multiplies every joint's dry friction.")] = 1.0
    damping_scale: Annotated[NonNegative, about("Multiplies every joint's damping.")] = 1.0
    grip_scale: Annotated[NonNegative, about("Multiplies every surface's friction.")] = 1.0
    strength_scale: Annotated[Positive, about("Multiplies every actuator's force, within its range.")] = 1.0

    def __init__(self, believed: Plant, path: Path, parameters: Mapping[str, Any], where: str) -> None:
        self._believed, self._path = believed, path
        super().__init__(believed.settings.model_copy(update={"parameters": dict(parameters)}), where)
        try:
            self.model = mujoco.MjModel.from_xml_path(str(path))
            self._wiring = (Wheels if believed.mobile else Wiring)(self.model, believed)
        except ValueError as error:
            raise InputError(f"simulator.mjcf: {path}: {' '.join(str(error).split())}") from error
        self._scale_model()
        self._substeps = math.ceil(self.dt / self.model.opt.timestep - 1e-9)
        self.model.opt.timestep = self.dt / self._substeps
        self.data, self._trial = mujoco.MjData(self.model), mujoco.MjData(self.model)

    def prepare(self) -> Mapping[str, tuple[float, float]]:
        believed = self._believed
        for name in (
            "states",
            "commands",
            "ranges",
            "rates",
            "angles",
            "joints",
            "mobile",
            "velocity_commanded",
        ):
            setattr(self, name, getattr(believed, name))
        ends = zip(believed.command_low, believed.command_high, strict=True)
        return dict(zip(believed.commands, ends, strict=True))

    def with_parameters(self, parameters: Mapping[str, Any], where: str) -> "MujocoPlant":
        changed = MujocoPlant(self._believed, self._path, {**self.settings.parameters, **parameters}, where)
        changed.data = self.data  # a timed change finds the rest of the model where it was
        if isinstance(self._wiring, Wheels) and isinstance(changed._wiring, Wheels):
            changed._wiring.odometry = self._wiring.odometry
        return changed

    def odometry(self, state: Array) -> Array:
        return self._wiring.odometry.copy() if isinstance(self._wiring, Wheels) else state

    def travel_between(self, state: Array, next_state: Array) -> Array:
        return self._believed.travel_between(state, next_state)

    def restart(self) -> None:
        mujoco.mj_resetData(self.model, self.data)

    def step(self, state: Array, command: Array) -> Array:
        if state.ndim == 1:
            return self._advance(self.data, state, command)
        after = np.empty(state.shape)
        for index in np.ndindex(state.shape[:-1]):
            mujoco.mj_resetData(self.model, self._trial)
            after[index] = self._advance(self._trial, state[index], command[index])
        return after

    def _advance(self, data: Any, state: Array, command: Array) -> Array:
        self._wiring.write(data, state, command)
        mujoco.mj_step(self.model, data, self._substeps)
        # MuJoCo answers a blow-up by going back to its first pose, which would pass for a safe one.
        if data.warning.number[_BLOW_UPS].any():
            raise InputError(
                f"simulator.mjcf: {self._path.name} went unstable. Lower its timestep, or use "
                'integrator="implicitfast"'
            )
        return self._wiring.read(data)

    def _scale_model(self) -> None:
        model = self.model
        model.body_mass[:] *= self.mass_scale
        model.body_inertia[:] *= self.mass_scale
        model.dof_frictionloss[:] *= self.friction_scale
        model.geom_friction[:] *= self.grip_scale
        model.dof_damping[:] *= self.damping_scale
        model.actuator_gainprm[:, :3] *= self.strength_scale
        model.actuator_biasprm[:, :3] *= self.strength_scale
        mujoco.mj_setConst(model, mujoco.MjData(model))
