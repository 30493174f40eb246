"""Where an arm may be: spheres on its links, against planes and round obstacles."""

from typing import Annotated

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.limits.base import Barrier
from safelin_ros.limits.shape import Shape
from safelin_ros.limits.workspace_kinematics import Kinematics
from safelin_ros.plants.joint_group import JointGroup
from safelin_ros.settings import NonNegative, about

Sphere = tuple[float, float, float, NonNegative]
MAX_PAIRS = 10_000
_CROSS = np.cross(np.eye(3)[:, None], np.eye(3)).reshape(9, 3).T  # a x b from the products a_i b_j


class Workspace(Barrier):
    """Keeps spheres on a `joint_group`'s links inside half-spaces and outside spherical obstacles.

    Places are in the frame of the URDF's root link. There is one limit, a gap [m], for each sphere with
    each plane or obstacle, except where no joint can change that gap, as for a base on its table.
    """

    spheres: Annotated[
        dict[str, NonNegative | list[Sphere]],
        about("By link: a radius around its origin, or a list of `[x, y, z, radius]` in its frame [m]."),
    ]
    planes: Annotated[
        list[tuple[float, float, float, float]],
        about("Each `[a, b, c, d]`: stay where a x + b y + c z >= d."),
    ] = []
    obstacles: Annotated[list[Sphere], about("Each `[x, y, z, radius]`: stay outside it [m].")] = []
    fixed_joints: Annotated[
        dict[str, float],
        about("Positions of joints outside `plant.joints` that carry a sphere, and never move."),
    ] = {}

    def prepare(self) -> None:
        plant = self.plant
        if not isinstance(plant, JointGroup) or plant.urdf is None:
            raise InputError("workspace needs plant.type: joint_group, with plant.urdf")
        for name in self.fixed_joints:
            if plant.urdf.movable(name).mimic or name in plant.joints:
                raise InputError(f"fixed_joints: '{name}' is commanded, or mimics another joint; remove it")
        links, spheres = self._listed_spheres()
        self._kinematics = Kinematics(plant.urdf, plant.joints, self.fixed_joints, links, spheres[:, :3])
        self._radii, self._joints = spheres[:, 3], len(plant.joints)
        self.axes = slice(0, self._joints)
        self._planes, self._obstacles = self._unit_planes(), np.reshape(self.obstacles, (-1, 4))

        pairs = len(spheres) * (len(self._planes) + len(self._obstacles))
        if not 0 < pairs <= MAX_PAIRS:
            raise InputError(
                f"give `planes` or `obstacles`, making at most {MAX_PAIRS} pairs with the spheres"
            )
        self._pair(np.arange(pairs))
        poses = plant.sample(np.random.default_rng(0), 16)[0]
        movable = np.flatnonzero(np.ptp(self.value(poses), axis=0) > 1e-5)
        if not len(movable):
            raise InputError("no joint moves any of these spheres toward a plane or an obstacle")
        self._pair(movable)

    def value(self, state: Array) -> Array:
        centres = self._kinematics.place(state[..., self.axes].reshape(-1, self._joints))[0]
        return self._gaps(centres.take(self._sphere, axis=2))[0].reshape(*state.shape[:-1], -1)

    def tangent(self, state: Array, lookahead: float) -> tuple[Array, Array]:
        """The gaps `(..., count)`, and their slopes against the joint positions `(..., joints, count)`."""
        leading = state.shape[:-1]
        centres, twists = self._kinematics.place(state[..., self.axes].reshape(-1, self._joints))
        centres = centres.take(self._sphere, axis=2)
        gaps, normals = self._gaps(centres)
        # n . (v + w x p) = (v, w) . (n, p x n)
        moments = _CROSS @ (centres[:, :, None] * normals[:, None]).reshape(len(gaps), 9, -1)
        slopes = self._kinematics.by_joint(
            twists @ np.concatenate([normals, moments], axis=1) * self._carries
        )
        return gaps.reshape(*leading, -1), slopes.reshape(*leading, self._joints, -1)

    def describe(self) -> list[str]:
        links, spheres = self._listed_spheres()
        guarded = zip(links, spheres.tolist(), strict=True)
        return [
            *(f"a sphere of {r:g} m at ({x:g}, {y:g}, {z:g}) m on {link}" for link, (x, y, z, r) in guarded),
            *(f"stay where {a:.3g} x + {b:.3g} y + {c:.3g} z >= {d:.3g} m" for a, b, c, d in self._planes),
            *(f"stay {r:g} m from ({x:g}, {y:g}, {z:g}) m" for x, y, z, r in self.obstacles),
        ]

    def shapes(self, state: Array) -> list[Shape]:
        centres = self._kinematics.place(state[None, self.axes])[0][0].T
        spheres = [*np.column_stack([centres, self._radii]), *self._obstacles]
        return [
            *(Shape("spheres", sphere[None, :3], float(sphere[3])) for sphere in spheres),
            *(Shape("outline", _square(plane)) for plane in self._planes),
        ]

    def _listed_spheres(self) -> tuple[list[str], Array]:
        listed = {
            link: each if isinstance(each, list) else [(0.0, 0.0, 0.0, each)]
            for link, each in self.spheres.items()
        }
        if not listed or not all(listed.values()):
            raise InputError("spheres: name at least one link, and give each a radius or a list of spheres")
        links = [link for link, each in listed.items() for _ in each]
        return links, np.concatenate(list(listed.values()))

    def _unit_planes(self) -> Array:
        planes = np.reshape(self.planes, (-1, 4))
        lengths = np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
        if not lengths.all():
            raise InputError("planes: a, b and c must not all be zero")
        return planes / lengths

    def _pair(self, pairs: Array) -> None:
        """Use these pairs, numbered sphere by sphere within each plane, and then within each obstacle."""
        other, self._sphere = np.divmod(pairs, len(self._radii))
        others = np.vstack([self._planes, self._obstacles])[other]
        self._flat = int((other < len(self._planes)).sum())
        self._vectors = np.ascontiguousarray(others[:, :3].T)  # a plane's normal, or an obstacle's centre
        self._reserved = others[:, 3] + self._radii[self._sphere]
        self._carries = self._kinematics.carries[:, self._sphere]

    def _gaps(self, centres: Array) -> tuple[Array, Array]:
        """For each pair's centre `(k, 3, count)`: its gap, and the unit direction in which that grows."""
        flat, away = self._flat, centres - self._vectors
        distances = np.sqrt((away * away).sum(axis=1))
        normals = away / (distances[:, None] + 1e-300)
        normals[..., :flat] = self._vectors[:, :flat]
        distances[:, :flat] = (centres[..., :flat] * normals[..., :flat]).sum(axis=1)
        return distances - self._reserved, normals


def _square(plane: Array) -> Array:
    """The corners of a patch 2 m wide, around the plane's nearest point to the origin."""
    along = np.linalg.svd(plane[None, :3])[2][1:]
    return plane[3] * plane[:3] + np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) @ along
