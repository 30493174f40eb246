"""The `ros:` section of a scenario."""

from typing import Annotated, Literal

from pydantic import Field

from safelin_ros.settings import Settings, Timeout, Topic, about

TwistType = Literal["Twist", "TwistStamped"]


class Topics(Settings):
    """Topic names. Relative ones follow the namespace."""

    state: Annotated[Topic, about("`JointState`, or `Odometry` for a mobile plant.")] = "state"
    nominal_command: Annotated[Topic, about("What your controller wants.")] = "nominal_command"
    command: Annotated[
        Topic, about("What the robot gets. Only the filter and its watchdog may publish it.")
    ] = "command"
    scan: Annotated[Topic, about("For a sensor whose barrier names no `topic`.")] = "scan"


class RosSettings(Settings):
    """How the stack meets your robot."""

    topics: Annotated[Topics, about("Topic names.")] = Topics.model_construct()
    nominal_command_type: Annotated[TwistType, about("For a mobile plant.")] = "Twist"
    command_type: Annotated[TwistType, about("For a mobile plant.")] = "Twist"
    base_frame: Annotated[str, about("The robot's own frame, written into `TwistStamped`.")] = "base_link"
    fixed_frame: Annotated[
        str | None,
        about("The frame of the markers. By default the odometry's, the URDF's root, or `base_frame`."),
    ] = None
    watchdog_timeout: Annotated[
        Timeout,
        Field(ge=0.1),
        about("With the filter silent for this long, the watchdog stops the robot [s]."),
    ] = 0.25
