"""The standard message types, with no ROS installed."""

from functools import cache

from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore


@cache
def message_types() -> Typestore:
    """Those that the stack uses have the same fields in every ROS 2 distribution from Humble on."""
    return get_typestore(Stores.ROS2_JAZZY)
