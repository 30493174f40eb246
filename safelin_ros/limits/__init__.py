"""The limits that the filter can keep."""

from safelin_ros.limits.base import Barrier

BUILT_IN = {
    "bounds": "safelin_ros.limits.bounds:Bounds",
    "circles": "safelin_ros.limits.circles:Circles",
    "polygon": "safelin_ros.limits.polygon:Polygon",
    "scan": "safelin_ros.limits.scan:Scan",
    "points": "safelin_ros.limits.points:Points",
    "range": "safelin_ros.limits.ranger:Ranger",
    "joint_limits": "safelin_ros.limits.joint_limits:JointLimits",
    "workspace": "safelin_ros.limits.workspace:Workspace",
}

__all__ = ["BUILT_IN", "Barrier"]
