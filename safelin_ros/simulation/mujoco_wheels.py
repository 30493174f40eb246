"""Matching a `diff_drive` to a MuJoCo model that rolls on two wheels."""

import math
from typing import Any

import mujoco
import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants import Plant
from safelin_ros.plants.diff_drive import DiffDrive
from safelin_ros.simulation.mujoco_wiring import control_unit

WHEELS = "left", "right"
NEEDS = (
    "a base in MuJoCo must be a diff_drive: a free body that faces along x, and on it two wheels that turn "
    'about y, with the <velocity> actuators "left" and "right"'
)


class Wheels:
    """The true state is the free body's. `odometry` is what the wheels' angles make of it."""

    def __init__(self, model: Any, plant: Plant) -> None:
        names = [model.actuator(index).name for index in range(model.nu)]
        if type(plant) is not DiffDrive or not set(WHEELS) <= set(names):
            raise InputError(NEEDS)
        self._actuators = [names.index(name) for name in WHEELS]
        self._units = np.array([control_unit(model, each, names[each], True) for each in self._actuators])
        joints = model.actuator_trnid[self._actuators, 0]
        wheels = model.jnt_bodyid[joints]
        free = model.body_jntadr[model.body_rootid[wheels[0]]]
        data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, data)
        sides, axes = data.xanchor[joints, 1], data.xaxis[joints, 1]
        if (
            free < 0
            or model.jnt_type[free] != int(mujoco.mjtJoint.mjJNT_FREE)
            or abs(axes).min() < 0.99
            or sides[0] <= sides[1]
        ):
            raise InputError(NEEDS)
        radii, half = (
            model.geom_size[model.body_geomadr[wheels], 0] * np.sign(axes),
            (sides[0] - sides[1]) / 2,
        )
        self._to_wheels = np.array([[1, -half], [1, half]]) / radii[:, None]
        self._to_body, self._moved = np.linalg.inv(self._to_wheels), plant.moved
        self._qpos, self._qvel = model.jnt_qposadr[joints], model.jnt_dofadr[joints]
        self._pose, self._twist = model.jnt_qposadr[free], model.jnt_dofadr[free]
        self._angles, self.odometry = np.zeros(2), np.zeros(5)

    def write(self, data: Any, state: Array, command: Array) -> None:
        """The body is put at `state` only if it is not there, so that it may rock and skid."""
        if data.time == 0 or not np.array_equal(state, self._state(data)):
            x, y, yaw, speed, yaw_rate = state.tolist()
            pose, twist = data.qpos[self._pose :], data.qvel[self._twist :]
            pose[:2], pose[3:7] = (x, y), (math.cos(yaw / 2), 0, 0, math.sin(yaw / 2))
            twist[:2], twist[5] = (speed * math.cos(yaw), speed * math.sin(yaw)), yaw_rate
        if data.time == 0:
            data.qvel[self._qvel], self.odometry[:] = self._to_wheels @ state[3:], state
        self._angles = data.qpos[self._qpos]
        data.ctrl[self._actuators] = self._to_wheels @ command * self._units

    def read(self, data: Any) -> Array:
        travel = self._to_body @ (data.qpos[self._qpos] - self._angles)
        self.odometry[:] = self._moved(self.odometry, travel, self._to_body @ data.qvel[self._qvel])
        return self._state(data)

    def _state(self, data: Any) -> Array:
        (x, y, _, w, _, _, z), twist = data.qpos[self._pose : self._pose + 7], data.qvel[self._twist :]
        yaw = 2 * math.atan2(z, w)
        return np.array([x, y, yaw, twist[0] * math.cos(yaw) + twist[1] * math.sin(yaw), twist[5]])
