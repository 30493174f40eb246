"""Whatever a depth camera or a 3D lidar sees."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.kernels import clearances
from safelin_ros.limits.sensed import FARTHEST
from safelin_ros.limits.viewing import Viewing
from safelin_ros.settings import NonNegative, about
from safelin_ros.world.body import WAYS
from safelin_ros.world.scan_memory import Motion
from safelin_ros.world.scan_view import BEARINGS, SECTORS, View, bridged, sector_of
from safelin_ros.world.sweep import Cloud, Mount, Reading, Survey

EMPTY = np.array([np.inf, 0, np.inf, -np.inf, 0, np.inf, -np.inf])[:, None].repeat(SECTORS, axis=1)
WIDEST_GAP = 10  # sectors without a point that still count as in view
AROUND_WAY = np.radians(np.arange(-10, 11))  # a way counts as seen if the sensor looks within these of it
EDGE = 0.03  # of a slope: what lies nearer to the edge of the view may be missed
BEYOND = 0.1  # [m]
FROZEN = "the cloud is frozen: it repeats while the odometry moves"
BLINDED = "the cloud has next to no points, so its way is barred. If that is usual, set min_returns: 0"


class Points(Viewing):
    """Keeps a base off what a `PointCloud2` shows between two heights."""

    noun, sensor = "cloud", "cloud sensor"

    min_height: Annotated[float, about("Lower points are the floor [m above it].")] = 0.08
    max_height: Annotated[float, about("The robot passes under higher points [m].")] = 2.0
    range_min: Annotated[
        NonNegative, about("An obstacle nearer than this is kept until something is seen behind it [m].")
    ] = 0.5

    def prepare(self) -> None:
        super().prepare()
        if not self.min_height < self.max_height:
            raise InputError(
                f"min_height ({self.min_height:g}) must be below max_height ({self.max_height:g})"
            )
        if self.sensor_pose and len(self.sensor_pose) == 3:
            raise InputError("sensor_pose: a cloud needs [x, y, z, roll, pitch, yaw], with z above the floor")
        own = [self.body.corners, *(each.corners for each in self.ignored)]
        self._own = np.vstack(own), np.cumsum([len(each) for each in own]), self.body.radius
        self._slopes = EMPTY[5:].copy()  # the least and the greatest ever seen in each sector

    def trust(self) -> None:
        """Also forget what it can no longer see."""
        super().trust()
        self._forget_obstacles()

    def rehearse(self) -> None:
        super().rehearse()
        self.survey(Cloud(0.0, np.zeros((1, 3), np.float32)), Mount(0.0, 0.0, 0.0))

    def survey(self, cloud: Reading, mount: Mount | None) -> Survey:
        """The costly part of `sense`, which changes nothing, so that another process can do it."""
        if isinstance(cloud, Survey):
            return cloud
        assert isinstance(cloud, Cloud)
        points, table = cloud.points, EMPTY.copy()
        if mount and mount.own_frame and self.mount:  # which then tells only from where the points were seen
            x, y, _, _, z, *_ = self.mount
            points, mount = points - np.array([x, y, z - mount.z], np.float32), Mount(x, y, 0.0, z=z)
        if (mount := mount or self.mount) is None:
            return Survey.failed(cloud.stamp, self.unplaced(cloud.frame))
        table[1], band = BEARINGS, np.array([self.min_height, self.max_height])
        valid = clearances.survey(points, mount.matrix, band, *self._own, table)
        return Survey(cloud.stamp, table, (mount.x, mount.y, mount.z), valid)

    def sense(self, reading: Reading, mount: Mount | None) -> str | None:
        survey = self.survey(reading, mount)
        x, y, z = survey.origin
        return super().sense(survey, Mount(x, y, 0.0, z=z))

    def _fault(self, reading: Survey, mount: Mount) -> str | None:
        return reading.fault or None

    def _take(self, reading: Survey, mount: Mount, pose: Motion) -> str | None:
        table, sensor, obstacles = reading.table, mount.placed(pose.x, pose.y, pose.yaw), self._obstacles
        self._slopes = np.array(
            [np.minimum(self._slopes[0], table[5]), np.maximum(self._slopes[1], table[6])]
        )
        blinded = reading.valid < self.min_returns
        seen = bridged(np.isfinite(self._slopes[0]), WIDEST_GAP) & (not blinded)
        view = View(table[0], table[1], seen, reading.valid, EMPTY[0], table[2:4])
        if self._repeats(table) and not blinded:
            if self._check.repeats_wrongly(view, sensor):
                return FROZEN
            if self._is_stale(reading.stamp, sensor):
                return None
        if self._check.has_moved(sensor):
            self._check.keep(view, sensor)
        distances, sectors = obstacles.seen_from(sensor)
        too_near = (distances < self.range_min) & (table[4, sectors] < distances + BEYOND)
        hidden = too_near | self._out_of_view(distances, sectors, mount.z)
        self._remember(reading.stamp, view, sensor, FARTHEST, seen[sectors] & ~hidden, hidden)
        self.ways[:] = seen[sector_of(np.angle(WAYS)[:, None] + AROUND_WAY)].any(axis=1)[:, None]
        self.trouble = BLINDED if blinded and not too_near.any() else ""
        return None

    def _out_of_view(self, distances: Array, sectors: Array, height: float) -> Array:
        """Which obstacles lie wholly below or above the view, as a low box does once it is near."""
        lowest, highest = (self._obstacles.heights - height) / np.maximum(distances, 1e-3)
        return (highest < self._slopes[0, sectors] + EDGE) | (lowest > self._slopes[1, sectors] - EDGE)
