"""The sections of a scenario file."""

from typing import Annotated

from pydantic import Field

from safelin_ros.filter.settings import BarrierSettings, SafetySettings
from safelin_ros.learning.settings import LearningSettings
from safelin_ros.plants.settings import PlantSettings
from safelin_ros.scenario.expect import ExpectSettings
from safelin_ros.scenario.ros import RosSettings
from safelin_ros.settings import Settings, TypedSettings
from safelin_ros.simulation.settings import SimulatorSettings


class ScenarioSettings(Settings):
    plant: PlantSettings
    barriers: Annotated[dict[str, BarrierSettings], Field(min_length=1)]
    safety: SafetySettings = SafetySettings.model_construct()
    learning: LearningSettings = LearningSettings.model_construct()
    ros: RosSettings = RosSettings.model_construct()
    simulator: SimulatorSettings | None = None
    policy: TypedSettings | None = None
    expect: ExpectSettings = ExpectSettings.model_construct()
