"""The `safety:` and `barriers:` sections of a scenario."""

import math
from typing import Annotated, Literal

from pydantic import Field

from safelin_ros.settings import Positive, Settings, Timeout, TypedSettings, about

LIVE = ("risk", "risk_horizon", "decay_rate", "state_timeout", "command_timeout", "scan_timeout")


class BarrierSettings(TypedSettings):
    """One limit, under a name of your choice."""

    lookahead: Annotated[
        Positive | None,
        about(
            "How far ahead a position limit is felt [s]. By default, what the slowest likely plant needs. "
            "A built-in drive always brakes in time, so there it only slows the approach."
        ),
    ] = None


class SafetySettings(Settings):
    """The promise that the filter makes, and when it stops the robot."""

    rule: Annotated[
        Literal["robust", "paper"], about("`robust` holds for every model in the ball; `paper` for one.")
    ] = "robust"
    certificate: Annotated[
        Literal["auto", "braking"],
        about(
            "`braking` also where the one-step condition would do: it is bolder, but slower and not proved."
        ),
    ] = "auto"
    paper_noise: Annotated[
        Literal["lipschitz", "barrier"],
        about("Under `rule: paper`: `L sigma` as printed, or the noise along the barrier's gradient."),
    ] = "lipschitz"
    risk: Annotated[
        float, Field(ge=1e-15, lt=1), about("Allowed chance of crossing within `risk_horizon`.")
    ] = 0.01
    risk_horizon: Annotated[Positive, Field(le=1e9), about("The window that `risk` refers to [s].")] = 10.0
    decay_rate: Annotated[
        Positive, about("How fast the robot may close on a limit [1/s]. Higher is bolder, and brakes harder.")
    ] = 5.0
    state_timeout: Annotated[Timeout, about("With no state for this long, the robot is stopped [s].")] = 0.25
    command_timeout: Annotated[
        Timeout, about("With no nominal command for this long, the stop command takes its place [s].")
    ] = 0.5
    scan_timeout: Annotated[
        Timeout, about("With no usable scan for this long, the robot is stopped [s].")
    ] = 0.5
    monitor_only: Annotated[
        bool, about("Report what the filter would do, but publish no command and save nothing.")
    ] = False
    mute_speed: Annotated[
        Positive, about("Speed cap while a barrier is muted [m/s, or rad/s for joints].")
    ] = 0.1
    mute_duration: Annotated[Positive, about("A muted barrier comes back after this long [s].")] = 30.0

    @property
    def delta(self) -> float:
        """Half the risk is that the ball misses the truth; the other half is the noise's, per window."""
        return self.risk / 2

    def risk_within(self, seconds: float) -> float:
        """`delta + m delta_s` over the `m` windows that `seconds` span."""
        return min(1.0, self.delta * (1 + math.ceil(seconds / self.risk_horizon)))
