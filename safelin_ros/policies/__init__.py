"""Controllers that propose nominal commands."""

from safelin_ros.policies.po_lsbe import PoLsbe

__all__ = ["PoLsbe"]
