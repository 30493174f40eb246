"""PO-LSBE: learning an episodic task whose costs keep changing."""

from safelin_ros.policies.po_lsbe.learner import PoLsbe
from safelin_ros.policies.po_lsbe.settings import Settings, default_settings, theorem_settings

__all__ = ["PoLsbe", "Settings", "default_settings", "theorem_settings"]
