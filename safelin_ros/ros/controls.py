"""The filter's services, and the parameters that may change while it runs."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rcl_interfaces.msg import SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from std_srvs.srv import SetBool, Trigger

from safelin_ros.errors import InputError
from safelin_ros.filter.core import EVERY_SENSOR, Core
from safelin_ros.filter.settings import SafetySettings
from safelin_ros.messages.scan import token
from safelin_ros.ros.base import ScenarioNode
from safelin_ros.ros.parameters import as_number
from safelin_ros.settings import validate


class Controls:
    """`now` reads the core's clock. `act` makes a stop take effect without waiting for a state."""

    def __init__(
        self, node: ScenarioNode, core: Core, now: Callable[[], float], act: Callable[[], None]
    ) -> None:
        self._node, self._core, self._now, self._act = node, core, now, act
        node.create_service(Trigger, "~/stop", self._stop)
        node.create_service(Trigger, "~/resume", self._resume)
        # Its own group, so that `stop` is still served while `reset` awaits the simulator.
        waiting = ReentrantCallbackGroup()
        node.create_service(Trigger, "~/reset", self._reset, callback_group=waiting)
        self._reset_plant: Any = node.create_client(Trigger, "plant_simulator/reset", callback_group=waiting)
        for barrier in core.barriers:
            node.create_service(SetBool, f"mute/{token(barrier.name)}", partial(self._mute, barrier.name))
        if core.sensed:
            node.create_service(SetBool, "mute_sensors", partial(self._mute, EVERY_SENSOR))
        node.add_on_set_parameters_callback(self._configure)

    def _stop(self, _: Any, response: Any) -> Any:
        self._core.stop()
        self._act()
        return _answer(response, True, "stopped until resume is called")

    def _resume(self, _: Any, response: Any) -> Any:
        fault = self._core.resume(self._now())
        return _answer(response, fault is None, f"still stopped: {fault}" if fault else "resumed")

    async def _reset(self, _: Any, response: Any) -> Any:
        if not self._node.scenario.hardware and self._reset_plant.service_is_ready():
            await self._reset_plant.call_async(Trigger.Request())
        if not self._node.lockstep:  # there the simulator says at which step
            self._core.reset()
        return _answer(response, True, "a new episode; what was learned stays")

    def _mute(self, name: str, request: Any, response: Any) -> Any:
        core = self._core
        if not request.data:
            if core.muted == name:
                core.unmute()
            return _answer(response, True, f"barrier '{name}' is in force")
        try:
            core.mute(self._now(), name)
        except InputError as error:
            return _answer(response, False, str(error))
        return _answer(response, True, core.events[-1].text)

    def _configure(self, parameters: list[Any]) -> SetParametersResult:
        try:
            live = [each for each in parameters if each.name in self._node.LIVE]
            changes = {each.name.partition(".")[2]: as_number(each.name, each.value) for each in live}
            if changes:
                settings = dict(self._core.settings) | changes
                self._core.configure(validate(SafetySettings, settings, "safety"))
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def _answer(response: Any, success: bool, message: str) -> Any:
    response.success, response.message = success, message
    return response
