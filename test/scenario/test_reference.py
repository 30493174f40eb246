from pathlib import Path

from safelin_ros.scenario.reference import page


def test_the_reference_page_matches_the_schema():
    written = Path(__file__).parents[2] / "docs" / "scenario.md"
    assert written.read_text() == page(), "run: python -m safelin_ros.scenario.reference > docs/scenario.md"
