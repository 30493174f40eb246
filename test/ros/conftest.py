"""The `ros` fixture: real nodes in their own processes, on a DDS domain that no other test is using.

def test_something(ros):
    robot = ros.robot("pendulum")               # an outside node that plays the scenario's simulator
    ros.start("safety_filter", "pendulum")      # or ros.up("pendulum", "--duration", "2")
    robot.nominal = [15.0]
    ros.wait(lambda: robot.commands)            # wait on conditions; a loaded machine is slow
"""

import fcntl
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import psutil
import pytest

from safelin_ros.filter.decision import Status
from safelin_ros.learning.model_file import save_model
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.numbers import Ticks
from safelin_ros.messages.scan import SCAN_TYPE, write_scan
from safelin_ros.messages.state import state_format
from safelin_ros.runs.stack import Stack
from safelin_ros.scenario import Scenario

if find_spec("rclpy") is None:
    collect_ignore_glob = ["test_*.py"]
else:
    import rclpy
    from rclpy.executors import SingleThreadedExecutor
    from std_srvs.srv import Trigger

    from safelin_ros.ros import qos
    from safelin_ros.ros.looped import message_class

DOMAINS = [*range(60, 87), *range(215, 233)]
PATIENCE = 60.0  # [s]; only a failing test waits this long


class Robot:
    """A scenario's simulator on a robot's topics, with the controller that wants to move it.

    It steps once per `dt` from the first command on. Set `nominal`, `sends_states`, `sends_scans` or `obeys`,
    or `edit` to a function that changes each state message, or returns a list to send in its place.
    """

    def __init__(self, ros, scenario, seed=0):
        self.scenario, self.plant, self.simulator = scenario, scenario.plant, scenario.simulator(seed)
        self.nominal, self.edit = None, lambda message: None
        self.sends_states = self.sends_scans = self.obeys = True
        self.ready = lambda: True  # it takes no step until this holds
        self.commands, self.command_times, self.states, self.closest = [], [], [], np.inf
        self.last_state_time = self.last_scan_time = None
        settings, self.origin, self._command = scenario.settings.ros, 1000.0, None
        self._stepped, self.last_stamp = time.monotonic(), None
        self._states = state_format(self.plant)
        self._nominals = command_format(self.plant, settings.nominal_command_type)
        self._commands = command_format(self.plant, settings.command_type)
        self._state_out = ros.publisher(self._states.type, settings.topics.state)
        self._nominal_out = ros.publisher(self._nominals.type, settings.topics.nominal_command)
        self._scan_out = ros.publisher(SCAN_TYPE, settings.topics.scan)
        ros.subscribe(self._commands.type, settings.topics.command, self._on_command)
        ros.node.create_timer(self.plant.dt, self._step)

    @property
    def state(self):
        return self.simulator.state

    @property
    def stamp(self):
        return self.origin + self.simulator.time

    @property
    def stopped(self):
        """Whether the last command was the stop command."""
        return bool(self.commands) and self.commands[-1] == self.plant.stop_command.tolist()

    def _on_command(self, message):
        self.command_times.append(time.monotonic())
        self.commands.append(self._commands.read(message))
        self._command = np.array(self.commands[-1])

    def _step(self):
        simulator, before, self._stepped = self.simulator, self._stepped, time.monotonic()
        if not self.ready():
            self.origin += (self._stepped - before) * (self._stepped - self.last_state_time > 0.3)
            return
        if self._stepped - before > 0.3:  # on a loaded machine; its states would seem to arrive late
            self.origin += self.plant.dt * round((self._stepped - before) / self.plant.dt)
        if not self.commands:
            self.origin += self.plant.dt
        else:
            command, self._command = self._command if self.obeys else self.plant.stop_command, None
            simulator.step(command)
        self.states.append(simulator.state)
        self.closest = min(self.closest, *simulator.clearances().values())
        if (nominal := self.nominal) is not None:
            message = self._nominal_out.msg_type()
            self._nominals.write(message, np.array(nominal, dtype=float))
            self._nominal_out.publish(message)
        if self.sends_states and (state := simulator.measure()) is not None:
            message = self._state_out.msg_type()
            write_time(message.header.stamp, self.stamp)
            self._states.write(message, state)
            edited = self.edit(message)
            for each in [message] if edited is None else edited:
                self._state_out.publish(each)
            self.last_state_time, self.last_stamp = time.monotonic(), self.stamp
        if self.sends_scans and (sweep := next(iter(simulator.readings()), None)) is not None:
            message = self._scan_out.msg_type()
            write_scan(message, self.edit_scan(sweep._replace(stamp=self.origin + sweep.stamp)))
            self._scan_out.publish(message)
            self.last_scan_time = time.monotonic()

    def edit_scan(self, sweep):
        return sweep


# Long enough that a loaded machine does not trip them by itself.
TIMEOUTS = ("safety.state_timeout=0.6", "safety.scan_timeout=0.9", "ros.watchdog_timeout=0.6")
GENTLE = {"arm": [0.05, 0.0, 0.0], "diff_drive": [0.05, 0.0], "pendulum": [1.0]}
QUICK = {"arm": ("plant.dt=0.02",)}


class Rig:
    """An outside robot under the filter and `others`, moving under a gentle nominal command."""

    def __init__(self, ros, name, *overrides, others=(), nominal=None):
        self.ros, self.name, overrides = ros, name, (*TIMEOUTS, *QUICK.get(name, ()), *overrides)
        self.model, self.overrides = ros.model(name, *overrides), (*overrides, "simulator=null")
        self.others = [self.start(other) for other in others]
        self.filter = self.start("safety_filter")
        self.robot = ros.robot(name, *overrides)
        self.plant, self.ticks = self.robot.plant, ros.ticks(self.robot.scenario)
        self.robot.nominal = self.gentle = nominal or GENTLE[name]
        self.moves()

    def start(self, node):
        return self.ros.start(node, self.name, *self.overrides, model=self.model)

    def next(self, condition):
        """The next tick that meets `condition`."""
        start = len(self.ticks)
        return self.ros.wait(lambda: next(filter(condition, self.ticks[start:]), None))

    def moves(self):
        self.next(lambda tick: tick.status is not Status.STOPPED and tick.command.any())
        self.ros.wait(lambda: self.robot.commands and not self.robot.stopped)

    def stops(self):
        self.next(lambda tick: tick.status is Status.STOPPED)
        self.ros.wait(lambda: self.robot.stopped)

    def recovers(self):
        """A mobile robot resumes by itself; a joint plant waits for `resume`."""
        if not self.plant.mobile:
            self.ros.says("waiting for resume")
            assert all(tick.status is Status.STOPPED for tick in self.ros.more(self.ticks, 10))
            self.ros.wait(lambda: self.ros.call("safety_filter/resume").success)
        self.moves()

    def kept_its_rate_limits(self):
        return (np.abs(np.diff(self.robot.commands, axis=0)) <= self.plant.command_step + 1e-9).all()


class Ros:
    """`node` is the test's own node, and spins in a thread. Every process is ended with the test."""

    TIMEOUTS, GENTLE = TIMEOUTS, GENTLE

    def __init__(self, folder, domain):
        self.folder, self.processes = folder, []
        self.environment = {**os.environ, "ROS_DOMAIN_ID": str(domain), "ROS_HOME": str(folder / "ros_home")}
        self.context = rclpy.Context()
        rclpy.init(context=self.context, domain_id=domain)
        self._executor, self._ending = SingleThreadedExecutor(context=self.context), threading.Event()
        self.node = self.add_node("outside")
        self._failure = None
        self._thread = threading.Thread(target=self._spin)
        self._thread.start()
        self.diagnostics = []
        self.subscribe(
            "diagnostic_msgs/msg/DiagnosticArray",
            "/diagnostics",
            lambda message: self.diagnostics.extend(message.status),
        )

    def event(self, text):
        """Wait for an event that holds `text`. `/diagnostics` has it only once, perhaps before discovery."""
        kept = self.record("diagnostic_msgs/msg/DiagnosticArray", "events", quality=qos.ALL_LATCHED)
        self.wait(lambda: any(text in each.status[0].message for each in kept))

    def add_node(self, name, **options):
        node = rclpy.create_node(name, context=self.context, **options)
        self._executor.add_node(node)
        return node

    def run(self, *arguments, **environment):
        """Start Python with `arguments`. The process has `output` and `errors`, which are paths."""
        output, errors = (self.folder / f"{len(self.processes)}.{kind}" for kind in ("out", "err"))
        environment = {k: v for k, v in (self.environment | environment).items() if v is not None}
        with output.open("w") as out, errors.open("w") as err:
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, stdout=out, stderr=err, env=environment)
        process.output, process.errors = output, errors
        self.processes.append(process)
        return process

    def up(self, *arguments, **environment):
        """Start `safelin up`."""
        return self.run("-m", "safelin_ros", "up", *arguments, **environment)

    def start(self, node, scenario, *overrides, ros_arguments=(), **details):
        """Start one node. `details` are fields of `Stack`, such as `model`."""
        stack = replace(Stack(scenario, overrides, ()), **details)
        return self.run("-m", f"safelin_ros.ros.nodes.{node}", *stack.arguments(node), *ros_arguments)

    def model(self, scenario, *overrides):
        """The path of a model made from the scenario's simulator."""
        loaded, path = Scenario.load(scenario, overrides), self.folder / "model.npz"
        save_model(path, loaded.dynamics, loaded.simulated_ball())
        return path

    def robot(self, scenario, *overrides):
        return Robot(self, Scenario.load(scenario, overrides))

    def rig(self, name, *overrides, **options):
        return Rig(self, name, *overrides, **options)

    def publisher(self, kind, topic, quality=None):
        kind = message_class(kind) if isinstance(kind, str) else kind
        return self.node.create_publisher(kind, topic, quality or qos.RELIABLE)

    def subscribe(self, kind, topic, callback, quality=None):
        kind = message_class(kind) if isinstance(kind, str) else kind
        return self.node.create_subscription(kind, topic, callback, quality or qos.EVERY)

    def record(self, kind, topic, read=lambda message: message, quality=None):
        """A list that grows by `read(message)` with each message."""
        received = []
        self.subscribe(kind, topic, lambda message: received.append(read(message)), quality)
        return received

    def ticks(self, scenario):
        """A growing list of the filter's ticks, for a `Scenario`."""
        return self.record(Ticks.type, "safety", Ticks(scenario.plant, scenario.settings.barriers).read)

    def wait(self, condition, timeout=PATIENCE):
        """Returns the condition's first true value. Fails early if a node has crashed."""
        deadline = time.monotonic() + timeout
        while not (value := condition()):
            crashed = any(p.poll() == 1 and "Traceback" in p.errors.read_text() for p in self.processes)
            if self._failure or crashed or time.monotonic() > deadline:
                said = "\n".join(dict.fromkeys(f"{s.name}: {s.message}" for s in self.diagnostics[-40:]))
                pytest.fail(f"gave up waiting ({self._failure!r}). The nodes last said:\n{said}")
            time.sleep(0.005)
        return value

    def more(self, growing, count):
        """The next `count` items of a growing list."""
        start = len(growing)
        self.wait(lambda: len(growing) >= start + count)
        return growing[start : start + count]

    def says(self, text):
        """Wait for a new diagnostic that holds `text`, and return it."""
        start = len(self.diagnostics)
        return self.wait(lambda: next((s for s in self.diagnostics[start:] if text in s.message), None))

    def call(self, service, request=None, kind=None):
        """Call a service; a `Trigger` unless `kind` says otherwise."""
        client = self.node.create_client(kind or Trigger, service)
        self.wait(client.service_is_ready)
        future = client.call_async(request or client.srv_type.Request())
        self.wait(future.done)
        return future.result()

    @staticmethod
    def gone(processes):
        """Whether these `psutil` processes have ended. One may do so between two questions."""
        for each in processes:
            with suppress(psutil.NoSuchProcess):
                if each.is_running() and each.status() != psutil.STATUS_ZOMBIE:
                    return False
        return True

    def finish(self, process):
        """Wait for a process to end, and return its exit code."""
        return process.wait(PATIENCE)

    def close(self):
        for process in self.processes:
            process.terminate()
            process.send_signal(signal.SIGCONT)
        for process in self.processes:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
            print(f"--- {process.args[2:4]}\n{process.output.read_text()}{process.errors.read_text()}")
        self._ending.set()
        self._thread.join()
        nodes = self._executor.get_nodes()
        self._executor.shutdown()
        for node in nodes:
            node.destroy_node()
        self.context.shutdown()

    def _spin(self):
        try:
            while not self._ending.is_set():
                self._executor.spin_once(0.05)
        except Exception as error:
            self._failure = error
            raise


def _claim_domain():
    """A domain, and the open file whose lock keeps other test processes off it."""
    for domain in random.sample(DOMAINS, len(DOMAINS)):
        lock = Path(tempfile.gettempdir(), f"safelin-test-{os.getuid()}-domain-{domain}").open("w")  # noqa: SIM115
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
        else:
            return domain, lock
    pytest.fail("every DDS domain for tests is in use")


@pytest.fixture
def ros(tmp_path, monkeypatch):
    for name in ("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER"):
        monkeypatch.delenv(name, raising=False)
    if os.environ.get("ROS_DISTRO") == "humble":
        monkeypatch.setenv("ROS_LOCALHOST_ONLY", "1")
    domain, lock = _claim_domain()
    with lock:
        bench = Ros(tmp_path, domain)
        yield bench
        bench.close()
