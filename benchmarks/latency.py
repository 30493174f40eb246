"""State to command over DDS, beside an empty echo node, and the rate that the whole stack holds.

    python -m benchmarks.latency [--seconds 3] [--blocks 8]

The plant is this process. It times each state from its publishing to the command's arrival, against the
filter (with its estimator and watchdog) and against the echo, in alternating blocks.
"""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from benchmarks.table import print_table
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.state import state_format
from safelin_ros.ros import qos
from safelin_ros.ros.looped import LoopedNode
from safelin_ros.runs.stack import Stack
from safelin_ros.runs.stack_processes import Processes

RATES = (100, 500)  # [Hz]
ECHO = """
import sys

import rclpy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from safelin_ros.ros import qos
from safelin_ros.ros.looped import LoopedNode

rclpy.init()
node = LoopedNode("echo") if sys.argv[1] == "looped" else rclpy.create_node("echo")
publisher, answer = node.create_publisher(Float64MultiArray, "command", 10), Float64MultiArray(data=[0.0])
if sys.argv[1] == "looped":
    node.listen(JointState, "state", qos.SHALLOW, lambda _: publisher.publish(answer))
    node.run()
node.create_subscription(JointState, "state", lambda _: publisher.publish(answer), qos.SHALLOW)
rclpy.spin(node)
"""


class Plant(LoopedNode):
    """The pendulum under a square wave of full torque, one step for each state that is answered."""

    def __init__(self, stack: Stack) -> None:
        super().__init__("plant")
        self.simulator = stack.load().simulator()
        self.dt, self._format = self.simulator.plant.dt, state_format(self.simulator.plant)
        self._states = self.create_publisher(JointState, "state", qos.RELIABLE)
        self._nominals = self.create_publisher(Float64MultiArray, "nominal_command", qos.RELIABLE)
        self._commands = self.listen(Float64MultiArray, "command", qos.RELIABLE, self._on_command)
        self._answer: tuple[float, np.ndarray] | None = None

    def measure(self, seconds: float) -> list[float]:
        """Each state's latency [s], after a second of warming up."""
        self.run_until(lambda: self._states.get_subscription_count() and self.count_publishers("command"))
        latencies, due = [], time.monotonic()
        for _ in range(round((1 + seconds) / self.dt)):
            self._nominals.publish(Float64MultiArray(data=[15.0 if self.simulator.time % 3 < 1.5 else -15.0]))
            due = max(due + self.dt, time.monotonic())
            time.sleep(max(due - time.monotonic(), 0.0))
            latencies.append(self._exchange())
        return latencies[round(1 / self.dt) :]

    def silence_after(self, freeze: Callable[[], None]) -> float:
        """From `freeze`, which comes at a random moment in a tick, to the watchdog's first command [s]."""
        threading.Timer(random.uniform(0.0, 1e-3), freeze).start()
        frozen, self._answer = time.monotonic(), None
        while not (self._answer and self._answer[0] > frozen + 0.1) and time.monotonic() < frozen + 5:
            self._exchange()
        return time.monotonic() - frozen

    def _exchange(self) -> float:
        message, self._answer = JointState(), None
        write_time(message.header.stamp, 1 + self.simulator.time)
        self._format.write(message, self.simulator.state)
        list(self._commands)  # a stop command from before the first state is no answer
        sent = time.monotonic()
        self._states.publish(message)
        self.run_until(lambda: self._answer or time.monotonic() > sent + 0.2)
        arrived, command = self._answer or (time.monotonic(), None)
        self.simulator.step(command)
        return arrived - sent

    def _on_command(self, message: Float64MultiArray) -> None:
        self._answer = time.monotonic(), np.array(message.data)


@contextmanager
def echo(kind: str) -> Iterator[None]:
    process = subprocess.Popen([sys.executable, "-c", ECHO, kind], stderr=subprocess.DEVNULL)
    try:
        yield
    finally:
        process.kill()
        process.wait()


@contextmanager
def started(stack: Stack, names: tuple[str, ...]) -> Iterator[Processes]:
    processes = Processes()
    try:
        for name in names:
            processes.start(name, [*stack.arguments(name), "--log-level", "error"], os.environ)
        while not all(processes.news.values()):
            listen(processes, 0.1)
        yield processes
    finally:
        processes.end()


def listen(processes: Processes, seconds: float) -> None:
    processes.listen(seconds)
    for name in processes.ended():
        sys.exit(processes.obituary(name))


def latency_row(stack: Stack, rate: int, seconds: float, blocks: int) -> list[str]:
    controller = Stack(stack.scenario, stack.overrides, (), model=stack.model)
    nodes = ("safety_filter", "dynamics_estimator", "watchdog")
    samples: dict[str, list[float]] = {"echo": [], "filter": [], "looped": []}
    for _ in range(blocks):
        for name, peer in (
            ("echo", echo("")),
            ("filter", started(controller, nodes)),
            ("looped", echo("looped")),
        ):
            with peer:
                plant = Plant(stack)
                samples[name] += plant.measure(seconds)
                plant.destroy_node()
    cells = []
    for percentile in (50, 99):
        theirs, ours, _ = (1e6 * np.percentile(each, percentile) for each in samples.values())
        cells += [f"{theirs:.0f}", f"{ours:.0f}", f"{ours / theirs:.2f}"]
    return [f"{rate} Hz", *cells, f"{1e6 * np.median(samples['looped']):.0f}"]


def freeze_row(stack: Stack, freezes: int) -> list[str]:
    controller = Stack(stack.scenario, stack.overrides, (), model=stack.model)
    with started(controller, ("safety_filter", "watchdog")) as processes:
        plant, process, waits = Plant(stack), processes.running["safety_filter"], []
        plant.run_until(lambda: plant.count_publishers("command") == 2)
        plant.measure(2.0)
        for _ in range(freezes):
            plant.simulator.reset()
            for _ in range(100):
                plant._exchange()
            waits.append(plant.silence_after(lambda: process.send_signal(signal.SIGSTOP)))
            process.send_signal(signal.SIGCONT)
        plant.destroy_node()
    return [
        str(freezes),
        f"{np.median(waits):.2f}",
        f"{max(waits):.2f}",
        str(sum(wait > 0.5 for wait in waits)),
    ]


def rate_row(stack: Stack, rate: int, seconds: float) -> list[str]:
    """Ticks a second by the wall clock, and each node's share of a core, with all six nodes running."""
    with started(stack, stack.nodes) as processes:
        nodes = [psutil.Process(each.pid) for each in processes.running.values()]
        news, marks = processes.news["safety_filter"], []
        for wait in (1.0, seconds):
            deadline = time.monotonic() + wait
            while time.monotonic() < deadline:
                listen(processes, 0.1)
            ticks = news["ticks"]
            while news["ticks"] == ticks:
                listen(processes, 0.1)
            counts = news["ticks"], processes.news["plant_simulator"]["late steps"]
            marks.append([time.monotonic(), *counts, *(sum(each.cpu_times()[:2]) for each in nodes)])
    elapsed, ticks, late, *cpu = np.subtract(marks[1], marks[0])
    shares = ", ".join(f"{name} {each / elapsed:.0%}" for name, each in zip(stack.nodes, cpu, strict=True))
    return [f"{rate} Hz", f"{ticks / elapsed:.0f}", f"{late / ticks:.1%}", shares]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=3.0, help="length of a block")
    parser.add_argument("--blocks", type=int, default=8)
    parser.add_argument("--freezes", type=int, default=200)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        stacks = {}
        for rate in RATES:
            folder = Path(name, str(rate))
            stack = Stack.plan("pendulum", [f"plant.dt={1 / rate}", *_noise(rate)], out=folder)
            stacks[rate] = stack.with_model(stack.load(), folder)
        stack.confine()
        rclpy.init(args=[])
        print_table(
            "State to command over DDS [us]",
            [
                "Rate",
                "Echo median",
                "Filter median",
                "Ratio",
                "Echo p99",
                "Filter p99",
                "Ratio",
                "Echo on our loop",
            ],
            (latency_row(stack, rate, arguments.seconds, arguments.blocks) for rate, stack in stacks.items()),
        )
        header = ["Freezes", "Median [s]", "Longest [s]", "Over 0.5 s"]
        print_table(
            "From a frozen filter to the watchdog's command", header, [freeze_row(stack, arguments.freezes)]
        )
        rclpy.shutdown()
        print_table(
            "The whole pendulum stack",
            ["Rate", "Ticks a second", "Steps half a period late", "Share of a core"],
            (rate_row(stack, rate, 4 * arguments.seconds) for rate, stack in stacks.items()),
        )


def _noise(rate: int) -> list[str]:
    """The shipped pendulum's noise per second, which its file states per step of 50 Hz."""
    scale = (50 / rate) ** 0.5
    return [f"simulator.noise={{angle: {0.0005 * scale:f}, velocity: {0.02 * scale:f}}}"]


if __name__ == "__main__":
    main()
