from types import SimpleNamespace

import pytest

from safelin_ros.recording.export import export_bag
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """A simulated run with a stop in it, and its bag. Copy the bag before changing it."""
    scenario = Scenario.load("point_mass", ["simulator.faults.freezes=[{time: 0.4, duration: 0.4}]"])
    record, bag = Loop(scenario).run(duration=1.0), tmp_path_factory.mktemp("recorded") / "bag"
    export_bag(bag, scenario, record)
    return SimpleNamespace(scenario=scenario, record=record, bag=bag)
