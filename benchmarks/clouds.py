"""What a large cloud at 30 Hz adds to the time from a state to its command, over DDS.

The robot is this process, at 50 Hz beside a wall. Its camera is another process, and sends small and large
clouds in alternating blocks. States and clouds drift through every phase of each other.
"""

import argparse
import multiprocessing
import os
import time

import numpy as np
import psutil
import rclpy
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from sensor_msgs.msg import PointCloud2, PointField

from benchmarks.latency import started
from benchmarks.table import print_table
from safelin_ros import SafetyLayer
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.numbers import Numbers
from safelin_ros.messages.scan import write_cloud
from safelin_ros.ros import qos
from safelin_ros.ros.looped import LoopedNode
from safelin_ros.runs.stack import Stack
from safelin_ros.world.sweep import Cloud

SIZES, RATE, DT = (3_000, 300_000), 30.3, 0.02
OVERRIDES = (
    "barriers={camera: {type: points, topic: cloud, robot_radius: 0.22, sensor_pose: [0, 0, 0.5, 0, 0, 0]}}",
    f"plant.dt={DT}",
    "ros.command_type=Twist",
)


def points(count, seed):
    """A wall 1.5 m ahead, and the floor."""
    across, up, noise = np.random.default_rng(seed).uniform(-1, 1, (3, count))
    depth = np.minimum(1.5, 0.5 / np.maximum(-0.6 * up, 1e-3)) + 0.01 * noise
    return np.float32(depth[:, None] * np.column_stack([np.ones(count), across, 0.6 * up]))


def camera(size):
    rclpy.init()
    publisher, messages = rclpy.create_node("camera").create_publisher(PointCloud2, "cloud", qos.RELIABLE), {}
    for count in SIZES:
        messages[count] = [PointCloud2(fields=[PointField() for _ in "xyz"]) for _ in range(2)]
        for seed, message in enumerate(messages[count]):
            write_cloud(message, Cloud(0.0, points(count, seed)))
    while size.value:
        time.sleep(-time.time() % (1 / RATE))
        (pair := messages.get(size.value, messages[SIZES[0]])).reverse()
        write_time(pair[0].header.stamp, time.time())
        publisher.publish(pair[0])


class Robot(LoopedNode):
    def __init__(self):
        super().__init__("robot")
        self._states = self.create_publisher(Odometry, "odom", qos.RELIABLE)
        self._nominals = self.create_publisher(Twist, "cmd_vel_nominal", qos.RELIABLE)
        self._commands = self.listen(Twist, "cmd_vel", qos.RELIABLE, self._on_command)
        self._surveys = self.inbox(Numbers.type, "survey/camera", qos.EVERY, raw=True)
        self._answered, self._speed, self._state = 0.0, 0.0, Odometry()

    def measure(self, seconds):
        """Each state's latency [s], the clouds read a second, and the share of ticks that moved it."""
        latencies, moved, _ = [], 0, list(self._surveys)
        for step in range(round(seconds / DT)):
            nominal = Twist()
            nominal.angular.z = 0.02 * (-1) ** (step // 10)
            self._nominals.publish(nominal)
            time.sleep(-time.time() % DT)
            write_time(self._state.header.stamp, time.time())
            list(self._commands)
            sent = time.monotonic()
            self._states.publish(self._state)
            self.run_until(lambda sent=sent: self._answered > sent or time.monotonic() > sent + 0.2)
            latencies.append(time.monotonic() - sent)
            moved += self._speed != 0
        return latencies, len(list(self._surveys)) / seconds, moved / len(latencies)

    def _on_command(self, message):
        self._answered, self._speed = time.monotonic(), message.angular.z


def in_python(count):
    """Median milliseconds for `SafetyLayer.sense_points`."""
    layer, clouds, times = (
        SafetyLayer.load("diff_drive", overrides=OVERRIDES),
        [points(count, 0), points(count, 1)],
        [],
    )
    for cloud in 20 * clouds:
        start = time.perf_counter()
        layer.sense_points(np.zeros(5), cloud)
        times.append(time.perf_counter() - start)
    return 1e3 * np.median(times)


def hurry(pid):
    """Real-time priority, which takes root or `ulimit -r`."""
    for thread in psutil.Process(pid).threads():
        os.sched_setscheduler(thread.id, os.SCHED_FIFO, os.sched_param(10))


def rows(seconds, blocks):
    Stack.plan("diff_drive").confine()
    stack = Stack.plan("diff_drive", OVERRIDES, ("simulator", "policy"))
    spawning, results = multiprocessing.get_context("spawn"), {}
    size = spawning.Value("i", SIZES[0])
    spawning.Process(target=camera, args=(size,), daemon=True).start()
    rclpy.init()
    with started(stack, stack.nodes) as processes:
        robot = Robot()
        robot.measure(4.0)
        # The robot holds the stopwatch, so it is hurried in both.
        for priority, pid in {
            "Normal": os.getpid(),
            "Real time": processes.running["safety_filter"].pid,
        }.items():
            hurry(pid)
            for size.value in blocks * SIZES:
                robot.measure(0.5)
                results.setdefault((priority, size.value), []).append(robot.measure(seconds))
    size.value = 0
    for (priority, count), parts in results.items():
        latencies, rates, moved = zip(*parts, strict=True)
        times = (f"{1e3 * each:.2f}" for each in np.percentile(latencies, [50, 99, 100]))
        yield (
            priority,
            f"{count:,}",
            *times,
            f"{np.mean(rates):.1f}",
            f"{np.mean(moved):.0%}",
            f"{in_python(count):.1f}",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=5.0)
    parser.add_argument("--blocks", type=int, default=4)
    arguments = parser.parse_args()
    times = "Median [ms]", "99th percentile", "Longest"
    header = (
        "The filter's priority",
        "Points",
        *times,
        "Clouds read a second",
        "Ticks not stopped",
        "`sense_points` [ms]",
    )
    print_table("clouds", header, rows(arguments.seconds, arguments.blocks))
