"""The `expect:` section of a scenario."""

from typing import Annotated

from pydantic import Field

from safelin_ros.settings import Interval, NonNegative, Positive, Settings, about


class ExpectSettings(Settings):
    """What a run must show to pass, besides crossing no limit."""

    min_ticks: Annotated[
        int, Field(ge=1), about("With fewer ticks on a nominal command than this, the run proves nothing.")
    ] = 10
    max_latency: Annotated[
        Positive | None, about("Longest time for a tick, at `latency_percentile` [s].")
    ] = None
    latency_percentile: Annotated[
        float, Field(gt=0, le=100), about("The share of ticks that must meet `max_latency` [%].")
    ] = 99.0
    max_stops: Annotated[
        Annotated[int, Field(ge=0)] | None,
        about("How often the filter may stop the robot once it has started."),
    ] = None
    max_infeasible: Annotated[
        Annotated[float, Field(ge=0, le=1)] | None,
        about("Largest share of ticks on which no command met every barrier."),
    ] = None
    max_outage: Annotated[
        NonNegative | None,
        about("Longest time that the link may be down [s]. If unset, a run with over 1 s proves nothing."),
    ] = None
    min_travel: Annotated[
        dict[str, Positive],
        about("For each named state, the least span from its lowest to its highest value."),
    ] = {}
    final_state: Annotated[
        dict[str, Interval], about("For each named state, `[low, high]` at the end of the run.")
    ] = {}

    def named_states(self) -> dict[str, dict[str, float]]:
        """The states that each key names, for checking against the plant's."""
        return {
            f"expect.{key}": dict.fromkeys(getattr(self, key), 0.0) for key in ("min_travel", "final_state")
        }
