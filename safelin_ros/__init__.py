"""A safety filter for robots whose model is wrong."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from safelin_ros.errors import InputError, SafelinError
    from safelin_ros.filter.decision import Decision, Status
    from safelin_ros.layer.gym_wrapper import SafetyWrapper
    from safelin_ros.layer.safety_layer import SafetyLayer
    from safelin_ros.limits import Barrier
    from safelin_ros.plants import Plant
    from safelin_ros.policies.base import Policy

__all__ = [
    "Barrier",
    "Decision",
    "InputError",
    "Plant",
    "Policy",
    "SafelinError",
    "SafetyLayer",
    "SafetyWrapper",
    "Status",
]

# Loaded on first use, so that a process can set its thread count before NumPy starts.
_HOMES = {
    "Barrier": "limits",
    "Decision": "filter.decision",
    "InputError": "errors",
    "Plant": "plants",
    "Policy": "policies.base",
    "SafelinError": "errors",
    "SafetyLayer": "layer.safety_layer",
    "SafetyWrapper": "layer.gym_wrapper",
    "Status": "filter.decision",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'safelin_ros' has no attribute '{name}'")
    return getattr(import_module(f"safelin_ros.{_HOMES[name]}"), name)
