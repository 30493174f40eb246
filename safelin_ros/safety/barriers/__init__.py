"""The limits that the filter can keep."""

from safelin_ros.safety.barriers.base import Barrier

BUILT_IN = {
    "bounds": "safelin_ros.safety.barriers.bounds:Bounds",
    "circles": "safelin_ros.safety.barriers.circles:Circles",
    "polygon": "safelin_ros.safety.barriers.polygon:Polygon",
    "scan": "safelin_ros.safety.barriers.scan:Scan",
    "joint_limits": "safelin_ros.safety.barriers.joint_limits:JointLimits",
    "workspace": "safelin_ros.safety.barriers.workspace:Workspace",
}

__all__ = ["BUILT_IN", "Barrier"]
