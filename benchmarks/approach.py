"""A time-to-collision guard, written from the description of `approach` in Nav2's collision monitor."""

import numpy as np

from safelin_ros.runs.loop import Loop
from safelin_ros.world.body import in_frame

# As nav2_bringup sets them. The polygon is the costmap's footprint, with its default padding.
SIMULATION_TIME_STEP, MIN_POINTS, PADDING = 0.1, 6, 0.01


class Approach(Loop):
    """It holds the command in thought, and scales it by the time to a collision over `time_before_collision`.

    Each lidar's last scan is carried by the odometry, as `base_shift_correction` has it.
    """

    def __init__(self, scenario, seed, time_before_collision):
        super().__init__(scenario, seed, baseline="unfiltered")
        self._horizon, self._points, self._pose = time_before_collision, {}, np.zeros(3)
        self._barriers = {each.name: each for each in self.core.sensed}
        self.core.on_scan = self._on_scan

    def step(self, act, detail=False):
        return super().step(
            lambda time, state: self._slowed(state, np.array(act(time, state), float)), detail
        )

    def _on_scan(self, now, sweep, mount, names):
        lidar = self._barriers[names[0]].mount.placed(*self._pose)
        beams = np.flatnonzero(np.isfinite(sweep.ranges))
        points = sweep.ranges[beams] * np.exp(
            1j * (lidar.yaw + sweep.angle_min + sweep.angle_increment * beams)
        )
        self._points[names[0]] = np.array([lidar.x + points.real, lidar.y + points.imag])

    def _slowed(self, state, command):
        plant, body = self.scenario.plant, self.core.sensed[0].body
        command, self._pose = np.clip(command, plant.command_low, plant.command_high), state[:3]
        points = np.hstack([np.zeros((2, 0)), *self._points.values()])
        for time in np.arange(-1, self._horizon / SIMULATION_TIME_STEP + 0.5) * SIMULATION_TIME_STEP:
            if (body.gaps(in_frame(points, *state[:3])) < PADDING).sum() >= MIN_POINTS:
                return command * max(time, 0.0) / self._horizon
            state = plant.moved(state, SIMULATION_TIME_STEP * command, command)
        return command
