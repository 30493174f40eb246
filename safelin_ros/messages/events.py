"""The filter's events as entries of a `DiagnosticArray`."""

from typing import Any

from safelin_ros.filter.decision import Event

EVENT_SUFFIX = ": last event"
RUN_COMPLETE = "the run is complete"  # the simulator's last word


def event_values(event: Event) -> dict[str, str]:
    """The entry's key-value pairs. Its message is the event's text, and its name ends in `EVENT_SUFFIX`."""
    return {"kind": event.kind, "time": repr(float(event.time))}


def read_events(message: Any, node: str = "") -> list[Event]:
    """The events in one array, timed like the `safety` topic. Each is sent once.

    `/diagnostics` is shared by every namespace: `node`, such as `/left/safety_filter`, picks one filter.
    """
    events = []
    for status in message.status:
        values = {pair.key: pair.value for pair in status.values}
        if status.name.endswith(node + EVENT_SUFFIX) and {"kind", "time"} <= values.keys():
            events.append(Event(float(values["time"]), values["kind"], status.message))
    return events
