"""Qualities of service. A reliable publisher and a best-effort subscriber each match any peer."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
SHALLOW = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
RELIABLE = QoSProfile(depth=10)
EVERY = QoSProfile(depth=1000)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def for_lockstep(quality: QoSProfile) -> QoSProfile:
    """A subscriber misses what is sent before it has discovered the publisher, and lockstep would hang."""
    if quality is not RELIABLE and quality is not EVERY:
        return quality
    return QoSProfile(depth=quality.depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
