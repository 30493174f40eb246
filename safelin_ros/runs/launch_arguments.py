"""What the launch files take. `ros2` imports this on the system's Python, so it needs no other package."""

from collections.abc import Collection, Mapping

LAUNCHER_VARIABLE = "SAFELIN_LAUNCHER_PID"
RESTART_DELAY = 1.0  # [s]
OPTIONAL = {
    "simulator": "plant_simulator",
    "policy": "policy",
    "estimator": "dynamics_estimator",
    "watchdog": "watchdog",
}
TOPICS = ("state", "nominal_command", "command", "scan")
ARGUMENTS = {
    "scenario": "A YAML file, or the name of a shipped scenario.",
    "model": "A model file. Without one a simulation makes its own, and a robot starts from the prior.",
    "set": "Changes to the scenario, as key.path=value, separated by spaces.",
    "params_file": "A ROS parameter file for the nodes.",
    "without": f"Nodes to leave out, separated by commas: {', '.join(OPTIONAL)}.",
    "namespace": "For every node and relative topic, within any that a parent has pushed.",
    **{name: f"The topic's name, in place of ros.topics.{name}." for name in TOPICS},
    "use_sim_time": "true to stamp commands with the time on /clock.",
    "seed": "Fixes the simulator and the policy.",
    "duration": "End after this many simulated seconds.",
    "out": "A folder to record a bag in, for `safelin report`.",
    "rqt": "true to open rqt with the shipped perspective.",
}
ONLY_WHERE_NAMED = {
    "side": "plant or controller.",
    "episodes": "How many to learn over; 0 for the scenario's own number.",
}
INHERITED = ("scenario", "namespace", "use_sim_time", "params_file")  # they mean the same to a parent


def own_values(
    scope: Mapping[str, str], defaults: Mapping[str, str | None], passed: Collection[str]
) -> tuple[dict[str, str], list[str]]:
    """Our arguments' values, and the names in `scope` that are a parent's own, such as its `model`."""
    ours = {
        name for name, default in defaults.items() if name in passed or name in INHERITED or default is None
    }
    values = {name: scope[name] if name in ours else default or "" for name, default in defaults.items()}
    return values, [name for name, value in values.items() if scope[name] not in (value, "")]


def full_namespace(pushed: str, given: str, passed: bool) -> str:
    """`given` within `pushed`. One that a parent both pushes and hands on counts once."""
    pushed = pushed.rstrip("/")
    if not given.strip("/") or pushed.endswith("/" + given.strip("/")) or (pushed and not passed):
        return pushed
    return given if given.startswith("/") else f"{pushed}/{given}"
