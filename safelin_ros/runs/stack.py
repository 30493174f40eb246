"""Which nodes make a stack. `safelin up` and the launch files both read this."""

import json
import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from safelin_ros.errors import InputError, unknown_name
from safelin_ros.learning.model_file import save_model
from safelin_ros.runs.launch_arguments import OPTIONAL
from safelin_ros.scenario import Scenario
from safelin_ros.scenario.document import apply_overrides, locate, read_document
from safelin_ros.scenario.schema import ScenarioSettings
from safelin_ros.settings import validate

DESCRIPTION = "robot_description"
DISTANT_RECORDER = "controller_recorder"
RESTARTED = ("dynamics_estimator", "cloud_reader", "watchdog", "recorder")  # on a robot, which need not end
# Zenoh ignores the discovery range, and a router may lead to a robot. So the nodes meet on loopback.
ZENOH = {
    "ZENOH_ROUTER_CHECK_ATTEMPTS": "-1",
    "ZENOH_CONFIG_OVERRIDE": 'mode="peer";connect/endpoints=[];listen/endpoints=["tcp/127.0.0.1:0"];'
    'scouting/gossip/enabled=false;scouting/multicast/enabled=true;scouting/multicast/interface="127.0.0.1"',
}
SIDES = ("plant", "controller")


def read_settings(scenario: str | Path, overrides: Iterable[str] = ()) -> ScenarioSettings:
    """A scenario's sections, without building its plant, whose URDF may not have arrived yet."""
    path = locate(scenario)
    try:
        document = read_document(path)
        apply_overrides(document, overrides)
        return validate(ScenarioSettings, document)
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error


@dataclass(frozen=True)
class Stack:
    """The nodes to start for one scenario, and what each is told."""

    scenario: Path
    overrides: tuple[str, ...]
    nodes: tuple[str, ...]
    side: str | None = None
    lockstep: bool = False
    model: Path | None = None
    out: Path | None = None  # where the recorder writes
    seed: int = 0
    duration: float | None = None  # of simulated time [s]
    episodes: int | None = None  # for the policy to learn over; 0 for the scenario's own number
    namespace: str = ""
    use_sim_time: bool = False
    params_file: Path | None = None
    restarted: tuple[str, ...] = ()  # the nodes that are started again if they die

    @classmethod
    def plan(
        cls,
        scenario: str | Path,
        overrides: Sequence[str] = (),
        without: Collection[str] = (),
        side: str | None = None,
        **details: Any,
    ) -> "Stack":
        """`without` holds keys of `OPTIONAL`. `details` are the remaining fields."""
        settings = read_settings(scenario, overrides)
        nodes = _choose_nodes(settings, without, side, details.get("out") is not None)
        simulated = settings.simulator is not None and ("plant_simulator" in nodes or side is not None)
        if not simulated and settings.simulator is not None:
            overrides = [*overrides, "simulator=null"]  # whatever answers on the topics counts as a robot
        lockstep = simulated and settings.simulator is not None and settings.simulator.lockstep
        if lockstep:  # the plant waits for a filter that hangs, or is slow
            nodes = [name for name in nodes if name not in ("watchdog", "cloud_reader")]
        for name in ("model", "out", "params_file"):
            details[name] = details.get(name) and Path(details[name]).expanduser().resolve()
        if details["params_file"] and not details["params_file"].is_file():
            raise InputError(f"params_file: there is no file {details['params_file']}")
        details["restarted"] = () if simulated else RESTARTED
        if not re.fullmatch(r"/?([A-Za-z]\w*(/[A-Za-z]\w*)*)?", details.get("namespace", ""), re.ASCII):
            raise InputError(
                f"namespace '{details['namespace']}': use letters, digits and _, with a letter first"
            )
        return cls(locate(scenario), tuple(overrides), tuple(nodes), side, lockstep, **details)

    @property
    def self_contained(self) -> bool:
        """Whether both the plant and its controller are in it."""
        return "plant_simulator" in self.nodes and self.side is None

    def environment(self) -> dict[str, str | None]:
        """Variables to set, or to unset if None. A simulation stays on this machine, away from any robot."""
        if not self.self_contained:
            return {}
        # Humble knows only the older variable, and later releases warn about it.
        older = "1" if os.environ.get("ROS_DISTRO") == "humble" else None
        unset = dict.fromkeys(["ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"])
        return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": older, **unset, **ZENOH}

    def confine(self) -> None:
        """Apply `environment` to this process, and so to all that it starts."""
        for name, value in self.environment().items():
            os.environ.pop(name, None)
            os.environ.update({name: value} if value else {})

    def load(self) -> Scenario:
        """The scenario, checked as far as these nodes need it, so that bad input starts nothing."""
        scenario = Scenario.load(self.scenario, self.overrides)
        scenario.ball(self.model)
        scenario.check_topics()
        if "plant_simulator" in self.nodes:
            scenario.simulator()
        if "policy" in self.nodes:
            scenario.policy()
        if scenario.hardware and not scenario.settings.safety.monitor_only:
            scenario.check_for_hardware()
        return scenario

    def with_model(self, scenario: Scenario, folder: Path) -> "Stack":
        """With a simulator and no model, one is made from simulated data, in `folder`."""
        if self.model is not None or not self.self_contained:
            return self
        save_model(folder / "model.npz", scenario.dynamics, scenario.simulated_ball(self.seed))
        return replace(self, model=folder / "model.npz")

    def arguments(self, node: str) -> list[str]:
        """The command line of one node, after its executable."""
        parameters: Mapping[str, Any] = {
            "scenario": str(self.scenario),
            "overrides": list(self.overrides),
            "model": self.model and str(self.model),
            "seed": self.seed,
            "lockstep": self.lockstep,
            "peers": list(self.nodes),
            "use_sim_time": node != "plant_simulator" and (self.use_sim_time or self.lockstep),
            "duration": node == "plant_simulator" and self.duration and float(self.duration),
            "learn": node == "policy" and self.episodes is not None,
            "episodes": node == "policy" and self.episodes,
            "out": node == "recorder" and str(self.out),
        }
        arguments = ["--ros-args", *(["--params-file", str(self.params_file)] if self.params_file else [])]
        for name, value in parameters.items():
            if value:  # ROS reads each value as YAML, of which JSON is the unambiguous part
                arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        if node == "recorder" and self.side == "controller":  # or the simulator would take it for its own
            arguments += ["-r", f"__node:={DISTANT_RECORDER}"]
        return arguments + (["-r", f"__ns:=/{self.namespace.strip('/')}"] if self.namespace else [])


def _choose_nodes(
    settings: ScenarioSettings, without: Collection[str], side: str | None, record: bool
) -> list[str]:
    for name in without:
        if name not in OPTIONAL:
            raise unknown_name("node to leave out", name, OPTIONAL)
    if side is not None:
        if side not in SIDES:
            raise unknown_name("side", side, SIDES)
        if not os.environ.get("ROS_DOMAIN_ID", "").strip():
            raise InputError(
                "a split stack may leave this machine: set ROS_DOMAIN_ID, on both sides, "
                "to a number that no robot uses"
            )
        if side == "plant" and (settings.simulator is None or "simulator" in without):
            raise InputError(
                "the plant's side is the simulator, so it needs the scenario's `simulator:` section"
            )
    controls = side != "plant"
    wanted = {
        "plant_simulator": settings.simulator is not None and side != "controller",
        "safety_filter": controls,
        "dynamics_estimator": controls,
        "cloud_reader": controls and any(each.type == "points" for each in settings.barriers.values()),
        "policy": controls and settings.policy is not None,
        "watchdog": controls and not settings.safety.monitor_only,
        "recorder": record,
    }
    left_out = {OPTIONAL[name] for name in without}
    return [name for name, needed in wanted.items() if needed and name not in left_out]
