"""Models of format 2. Their evidence is stored by candidate, so a change to the grid needs a migration."""

import json
from pathlib import Path

import numpy as np
import pytest

from safelin_ros import SafetyLayer

STORED = Path(__file__).parent
EXPECTED = json.loads((STORED / "format_2" / "expected.json").read_text())


@pytest.mark.parametrize("plant", EXPECTED)
def test_a_model_of_a_drive_holds_the_drive_that_it_held(plant):
    layer = SafetyLayer.load(STORED / "format_1" / f"{plant}.yaml", STORED / "format_2" / f"{plant}.npz")
    np.testing.assert_allclose(layer.core.tracker.likeliest(), EXPECTED[plant])
