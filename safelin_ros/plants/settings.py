"""The `plant:` section of a scenario."""

from typing import Annotated, Any

from pydantic import Field

from safelin_ros.settings import Interval, NonNegative, Positive, Settings, about


class PlantSettings(Settings):
    """What you believe about the robot."""

    type: Annotated[str, about("A built-in plant, or `module:Class`.")]
    dt: Annotated[float, Field(ge=1e-4, le=10), about("Time between ticks [s]. Match the state's rate.")]
    parameters: Annotated[dict[str, Any], about("The plant's physical parameters, as you believe them.")] = {}
    command_limits: Annotated[
        dict[str, Interval],
        about("`[low, high]` for each command. Never exceeded, and braking relies on them."),
    ] = {}
    command_rate_limits: Annotated[
        dict[str, Positive], about("Largest change per second of each command. Also binds the stop ramp.")
    ] = {}
    stop_command: Annotated[
        dict[str, float] | None,
        about(
            "Sent on any fault. Zero by default; a torque plant on hardware must state it, as zero drops it."
        ),
    ] = None
    command_delay: Annotated[
        NonNegative,
        about("From a state to its command acting [s]. A model's measured delay takes its place."),
    ] = 0.0
    joints: Annotated[
        list[str], about("Joint names in `JointState`, in the order of the controller's command array.")
    ] = []
    urdf: Annotated[
        str | None, about("A URDF file beside the scenario, or `robot_description` for that topic.")
    ] = None
    ranges: Annotated[
        dict[str, Interval], about("`[low, high]` over which a state usually moves. Scales the features.")
    ] = {}
