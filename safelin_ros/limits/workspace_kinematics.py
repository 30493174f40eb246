"""Where points on an arm's links are, and how its joints move them. The one adapter to Pinocchio."""

from collections.abc import Mapping, Sequence

import numpy as np

from safelin_ros.arrays import Array
from safelin_ros.errors import InputError
from safelin_ros.plants.urdf import Urdf


class Kinematics:
    """Points fixed to `links` at `offsets` `(points, 3)`, in the frame of the URDF's root link [m].

    Every movable joint that carries a point must be one of `joints`, be `held` at a stated position, or
    mimic such a joint. To assume a position for it would put the point where it may not be.
    """

    def __init__(
        self,
        urdf: Urdf,
        joints: Sequence[str],
        held: Mapping[str, float],
        links: Sequence[str],
        offsets: Array,
    ) -> None:
        try:
            import pinocchio
        except ImportError as error:
            raise InputError(
                f"needs Pinocchio ({error}): pip install 'safelin_ros[arm]', or ROS 2's pinocchio package"
            ) from error
        chains = [urdf.chain(link) for link in links]
        try:
            self._model = model = pinocchio.buildModelFromXML(urdf.text)
        except (ValueError, RuntimeError) as error:
            raise InputError(f"Pinocchio cannot read {urdf.name}, for the reason printed above") from error
        self._pinocchio, self._data, self._neutral = pinocchio, model.createData(), pinocchio.neutral(model)

        # Pinocchio's joint positions are `positions @ _spread + _rest`.
        self._spread, self._rest = np.zeros((len(joints), model.nv)), np.zeros(model.nv)
        self.carries = np.zeros((model.nv, len(links)))  # whether each of Pinocchio's joints moves each point
        for point, chain in enumerate(chains):
            for joint in chain:
                leader, multiplier, offset = urdf.leader(joint.name)
                if leader not in joints and leader not in held:
                    raise InputError(
                        f"joint '{leader}' moves link '{links[point]}' but is not in plant.joints. Add it "
                        f"there or, if it never moves, write fixed_joints: {{{leader}: POSITION}}"
                    )
                axis = model.joints[model.getJointId(joint.name)].idx_v
                self._spread[:, axis] = [multiplier * (name == leader) for name in joints]
                self._rest[axis] = offset + multiplier * held.get(leader, 0.0)
                self.carries[axis, point] = 1.0

        frames = [model.frames[model.getFrameId(link, pinocchio.FrameType.BODY)] for link in links]
        parents = [frame.parentJoint if hasattr(frame, "parentJoint") else frame.parent for frame in frames]
        self._parents = sorted(set(parents))
        local = np.zeros((len(self._parents), 4, len(links)))
        for point, (frame, parent) in enumerate(zip(frames, parents, strict=True)):
            local[self._parents.index(parent), :, point] = frame.placement.homogeneous @ [*offsets[point], 1]
        self._local = local.reshape(-1, len(links))

    def place(self, positions: Array) -> tuple[Array, Array]:
        """For `(k, joints)` positions: the points `(k, 3, points)`, and the twists `(k, axes, 6)`.

        At unit speed, an axis with twist `(v, w)` moves a point `p` that it carries at `v + w x p`.
        """
        pinocchio, model, data = self._pinocchio, self._model, self._data
        poses = np.empty((len(positions), 4, len(self._parents), 4))
        twists = np.empty((len(positions), model.nv, 6))
        for index, moved in enumerate(positions.dot(self._spread) + self._rest):
            # A continuous joint is a cosine and a sine to Pinocchio; `integrate` makes them.
            configuration = pinocchio.integrate(model, self._neutral, moved)
            twists[index] = pinocchio.computeJointJacobians(model, data, configuration).T
            placed = data.oMi
            for column, parent in enumerate(self._parents):
                poses[index, :, column] = placed[parent].homogeneous
        return poses[:, :3].reshape(len(positions), 3, -1).dot(self._local), twists

    def by_joint(self, by_axis: Array) -> Array:
        """Slopes against Pinocchio's axes `(k, axes, columns)` as slopes against `joints`."""
        return self._spread @ by_axis
