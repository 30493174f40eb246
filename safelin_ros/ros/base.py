"""What every node of the stack shares: its scenario, its parameters and its diagnostics."""

import gc
import inspect
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from safelin_ros.errors import InputError
from safelin_ros.learning.ball import Ball
from safelin_ros.ros import parameters, qos
from safelin_ros.ros.description import save_description
from safelin_ros.ros.looped import LoopedNode, message_class
from safelin_ros.ros.process import tell_parent
from safelin_ros.ros.transport import udp_only
from safelin_ros.ros.waiting import Inbox
from safelin_ros.runs.stack import DESCRIPTION, read_settings
from safelin_ros.scenario import Scenario

OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR
DIAGNOSTIC_PERIOD = 0.5  # [s]


class Health(NamedTuple):
    """What a node is doing and why, in words."""

    level: bytes
    text: str
    values: Mapping[str, Any] = {}
    concern: str | None = None  # the part of `text` that is worth a line in the log; by default all of it


class ScenarioNode(LoopedNode):
    """Loads the scenario that its parameters name. `options` holds the values of `OPTIONS`."""

    OPTIONS: ClassVar[dict[str, tuple[Any, str]]] = {
        "scenario": ("", "A YAML file, or the name of a shipped scenario."),
        "overrides": ([], "Changes to the scenario, each as key.path=value."),
        "model": ("", "A model file. Without one, learning starts from the prior."),
        "seed": (0, "Fixes the simulator's noise and the policy's choices."),
        "lockstep": (False, "Advance step by step with the simulator, in place of real time."),
        "peers": ([], "The nodes that were started with this one."),
    }
    SECTIONS: ClassVar[Sequence[str]] = ("plant", "ros")  # of the scenario, shown as parameters
    COMMANDS: ClassVar[bool] = False  # it publishes to the robot
    LIVE: ClassVar[Sequence[str]] = ()  # parameters that may be set while running

    def __init__(self, name: str) -> None:
        with udp_only() if self.COMMANDS else nullcontext():
            super().__init__(name, automatically_declare_parameters_from_overrides=True)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", qos.EVERY)
        self._logged = ""
        given = parameters.take_given(self, self.OPTIONS)
        self.options = {
            key: parameters.own_value(given, key, default) for key, (default, _) in self.OPTIONS.items()
        }
        self.scenario = self._load([*self.options["overrides"], *parameters.as_overrides(given)])
        self.plant, self.topics = self.scenario.plant, self.scenario.settings.ros.topics
        self.lockstep: bool = self.options["lockstep"]
        self.patience = min(1.5 * self.plant.dt, 0.1)  # a chore with this much runs just after a tick
        self._declare()

    def run(self) -> None:
        self.every(DIAGNOSTIC_PERIOD, self.diagnose, self.patience)
        self.diagnose()
        # rclpy's first log call makes `inspect` index every module, which would cost the loop 20 ms.
        inspect.getmodule(inspect.currentframe())
        gc.freeze()  # a full collection over every imported object would take many ticks
        super().run()

    def initial_ball(self) -> Ball:
        return self.scenario.ball(self.options["model"] or None)

    def outlet(self, kind: Any, topic: str, quality: Any = qos.RELIABLE) -> tuple[Any, Any]:
        """A publisher, and one message to fill and publish again and again."""
        kind = message_class(kind) if isinstance(kind, str) else kind
        return self.create_publisher(kind, topic, self._quality_for(quality)), kind()

    def inbox(self, kind: Any, topic: str, quality: Any, raw: bool = False) -> Inbox:
        return super().inbox(kind, topic, self._quality_for(quality), raw)

    def subscribers(self, topic: str) -> set[str]:
        """The names of the nodes that subscribe to `topic`."""
        found = self.get_subscriptions_info_by_topic(self.resolve_topic_name(topic))
        return {each.node_name for each in found}

    def health(self) -> Health:
        return Health(OK, "running")

    def diagnose(self) -> None:
        """Say how the node is: on `/diagnostics`, to `safelin up`, and in the log when that changes."""
        health = self.health()
        self.publish_health("", health)
        tell_parent(text=health.text, **health.values)
        concern = "" if health.level == OK else health.text if health.concern is None else health.concern
        if concern and concern != self._logged:
            self.get_logger().warning(concern)
        self._logged = concern

    def publish_health(self, suffix: str, health: Health) -> DiagnosticArray:
        status = DiagnosticStatus(
            level=health.level,
            name=self.get_fully_qualified_name() + suffix,
            message=health.text,
            hardware_id=self.scenario.name,
            values=[KeyValue(key=key, value=str(value)) for key, value in health.values.items()],
        )
        message = DiagnosticArray(status=[status])
        message.header.stamp = self.get_clock().now().to_msg()
        self._diagnostics.publish(message)
        return message

    def _quality_for(self, quality: Any) -> Any:
        return qos.for_lockstep(quality) if self.options["lockstep"] else quality

    def _load(self, overrides: list[str]) -> Scenario:
        name = self.options["scenario"]
        if not name:
            raise InputError(f"{self.get_name()} needs a scenario: add --ros-args -p scenario:=FILE")
        if read_settings(name, overrides).plant.urdf == DESCRIPTION:
            self._folder = tempfile.TemporaryDirectory(prefix="safelin-")
            self.get_logger().info(f"waiting for {self.resolve_topic_name(DESCRIPTION)}")
            overrides.append(save_description(self, Path(self._folder.name)))
        return Scenario.load(name, overrides)

    def _declare(self) -> None:
        for name, (_, description) in self.OPTIONS.items():
            parameters.declare(
                self, name, self.options[name] if self.options[name] != [] else None, description
            )
        for section in self.SECTIONS:
            for name, value, about in parameters.flatten(section, getattr(self.scenario.settings, section)):
                parameters.declare(self, name, value, about, name in self.LIVE)
