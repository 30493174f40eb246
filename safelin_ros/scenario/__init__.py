"""The scenario file, and the objects built from it."""

from safelin_ros.scenario.scenario import Scenario

__all__ = ["Scenario"]
