"""The `simulator:` section of a scenario: the truth, which only the simulator reads."""

from typing import Annotated, Any, Literal

from pydantic import Field

from safelin_ros.settings import NonNegative, Positive, Settings, about
from safelin_ros.simulation.congestion import CongestionSettings
from safelin_ros.simulation.drive import DriveSettings
from safelin_ros.simulation.world_settings import WorldSettings

Counts = Annotated[int, Field(ge=1)]


class Change(Settings):
    """New true parameters from a given time."""

    time: Annotated[NonNegative, about("[s]")]
    parameters: Annotated[dict[str, Any], about("The plant's parameters from then on.")] = {}
    drive: Annotated[DriveSettings | None, about("Takes the place of `simulator.drive` from then on.")] = None


class Spell(Settings):
    """A fault that comes and goes."""

    time: Annotated[NonNegative, about("[s]")]
    duration: Annotated[Positive, about("[s]")]

    def covers(self, time: float) -> bool:
        return 0 <= time - self.time < self.duration


class Freeze(Spell):
    """The state sensor repeats its last reading."""

    states: Annotated[list[str], about("Only these. By default all of them.")] = []


class Misreading(Spell):
    """The state sensor reports a multiple of the truth."""

    scale: Annotated[dict[str, float], about("The multiple, for each named state.")]


class Backlog(Spell):
    """States arrive late, with true stamps."""

    late: Annotated[Positive, Field(le=60), about("By this much [s].")]


class Spike(Settings):
    """One wrong reading."""

    time: Annotated[NonNegative, about("[s]")]
    size: Annotated[dict[str, float], about("Added to each named state.")]


class SensorSettings(Settings):
    """How the robot measures its state. By default, exactly."""

    encoder_counts: Annotated[
        Counts | dict[str, Counts] | None, about("Counts per turn of 2 pi, for every joint or by state.")
    ] = None
    differenced: Annotated[bool, about("Speeds are the changes of position over those of the stamp.")] = False
    averaged: Annotated[int, Field(ge=1, le=1000), about("Speeds are the mean of this many readings.")] = 1
    stamp_jitter: Annotated[NonNegative, about("Standard deviation of each stamp's error [s].")] = 0.0


class FaultSettings(Settings):
    """What goes wrong between the filter and the plant."""

    delay: Annotated[NonNegative, about("From a command being sent to its acting [s].")] = 0.0
    jitter: Annotated[NonNegative, about("Up to this much further delay, drawn for each command [s].")] = 0.0
    drop_rate: Annotated[
        float, Field(ge=0, le=1), about("Share of states, and of commands, that are lost.")
    ] = 0.0
    sensor_noise: Annotated[dict[str, NonNegative], about("Standard deviation of each state's reading.")] = {}
    freezes: Annotated[list[Freeze], about("Times when the sensor is stuck.")] = []
    misreadings: Annotated[list[Misreading], about("Times when it reads too much or too little.")] = []
    backlogs: Annotated[list[Backlog], about("Times when its readings are late.")] = []
    outages: Annotated[list[Spell], about("Times when every state is lost.")] = []
    holds: Annotated[
        list[Spell], about("Times when the drive obeys the stop command, as under an e-stop.")
    ] = []
    spikes: Annotated[list[Spike], about("Single wrong readings.")] = []
    deadband: Annotated[dict[str, NonNegative], about("A command smaller than this does nothing.")] = {}
    saturation: Annotated[dict[str, Positive], about("The largest size of each command that acts.")] = {}
    changes: Annotated[list[Change], about("Timed changes of the plant, such as a payload.")] = []


class SimulatorSettings(Settings):
    """The true plant. A real robot's scenario leaves this section out."""

    type: Annotated[
        str, about("`plant` for the plant's own equations, `mujoco`, or another plant as `module:Class`.")
    ] = "plant"
    mjcf: Annotated[str | None, about("For `mujoco`: the MJCF file, beside the scenario.")] = None
    parameters: Annotated[
        dict[str, Any], about("True parameters, where they differ from the believed ones.")
    ] = {}
    randomize: Annotated[
        float,
        Field(ge=0, lt=1),
        about("Each run scales each of `parameters` by up to this share, by its seed."),
    ] = 0.0
    initial_state: Annotated[dict[str, float], about("Where a run starts; zero by default.")] = {}
    initial_samples: Annotated[
        int,
        Field(ge=0, le=10_000_000),
        about("Samples for the model made when none is given; 0 for the prior."),
    ] = 2000
    duration: Annotated[Positive, about("Length of a `safelin sim` run [s].")] = 10.0
    noise: Annotated[dict[str, NonNegative], about("Standard deviation added to each state per step.")] = {}
    noise_freedom: Annotated[
        Annotated[float, Field(gt=2)] | None,
        about("Draw the noise from Student's t with these degrees of freedom."),
    ] = None
    gusts: Annotated[
        dict[str, NonNegative], about("Standard deviation per step of a slowly varying push.")
    ] = {}
    gust_time: Annotated[Positive, about("The gusts' correlation time [s].")] = 0.5
    missing_command: Annotated[
        Literal["hold", "zero"], about("What acts in a step for which no command came.")
    ] = "hold"
    lockstep: Annotated[
        bool, about("Publish `/clock` and wait for ball and command at each step, in place of real time.")
    ] = False
    drive: Annotated[DriveSettings, about("Ramps and overshoot.")] = DriveSettings.model_construct()
    sensor: Annotated[SensorSettings, about("Encoders and odometry.")] = SensorSettings.model_construct()
    faults: Annotated[FaultSettings, about("Faults on demand.")] = FaultSettings.model_construct()
    traction: Annotated[
        Positive | None,
        about("The most that the floor lets a base accelerate [m/s^2]. Its odometry is its wheels'."),
    ] = None
    world: Annotated[WorldSettings | None, about("What the simulated range sensors see.")] = None
    congestion: Annotated[CongestionSettings | None, about("What a `routes` policy is charged.")] = None
