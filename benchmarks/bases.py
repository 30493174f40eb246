"""Random bases with ramps, delays and poor odometry, guarded with no model."""

import argparse
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

from benchmarks.approach import Approach
from benchmarks.table import print_table
from safelin_ros.runs.batch import upper_bound
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

ROOM = [[-1.5, -2, 5, -2], [5, -2, 5, 2], [5, 2, -1.5, 2], [-1.5, 2, -1.5, -2], [3, 2, 3, 0.4]]
POSTS = [[1.8, -0.9, 0.15], [0.6, 1.2, 0.05]]


class Base(NamedTuple):
    """The truth. The filter is told only the outline, and the limits of -0.5 to 1 m/s."""

    up: float = 0.9  # [m/s^2]
    down: float = 0.9
    lag: float = 0.02  # [s]
    delay: float = 0.0
    noise: float = 0.0  # on each speed reading [m/s]
    averaged: int = 1
    top: float = 1.0  # [m/s]
    jitter: float = 0.0  # [s]
    kind: str = ""  # of a base of 0.9 by 0.5 m with two lidars. By default it is round, of radius 0.25 m.
    traction: float | None = None  # [m/s^2]

    @classmethod
    def random(cls, seed, kind=""):
        rng = np.random.default_rng([seed, 99])
        up, down = np.exp(rng.uniform(np.log(0.4), np.log(3.0), 2)).tolist()
        lag, delay, noise, top, jitter = rng.uniform(
            [0.02, 0, 0, 0.5, 0], [0.3, 0.3, 0.05, 1, 0.006]
        ).tolist()
        return cls(up, down, lag, delay, noise, int(rng.integers(1, 11)), top, jitter, kind)

    def command(self, linear, angular, lateral=0.0):
        return [linear, lateral, angular] if self.kind == "omni" else [linear, angular]

    def named(self, linear, angular):
        return {"linear": linear, "angular": angular} | ({"lateral": linear} if self.kind == "omni" else {})

    def drive(self, braking=1.0):
        return {
            "acceleration": self.named(self.up, 2.5 * self.up),
            "deceleration": self.named(braking * self.down, 2.5 * (braking * self.down)),
            "steering_time": 2 * self.lag,
        }

    def barriers(self, **options):
        if not self.kind:
            return {"lidar": {"type": "scan", "robot_radius": 0.25, "sensor_pose": [0, 0, 0], **options}}
        front = 0.7 if self.kind == "ackermann" else 0.45
        corners = [[front, 0.25], [front - 0.9, 0.25], [front - 0.9, -0.25], [front, -0.25]]
        poses = {"lidar": [*corners[0], np.pi / 4], "rear": [*corners[2], -3 * np.pi / 4]}
        return {
            name: {"type": "scan", "footprint": corners, "sensor_pose": pose, **options}
            for name, pose in poses.items()
        }

    def scenario(self, walls, circles=(), changes=(), start=None, people=(), **options):
        faults = {
            "delay": self.delay,
            "sensor_noise": {"speed": self.noise, "yaw_rate": self.noise},
            "saturation": {"linear": self.top},
            "changes": list(changes),
        }
        limits = self.named([-0.5, 1.0], [-1.5, 1.5]) | (
            {"lateral": [-0.5, 0.5]} if self.kind == "omni" else {}
        )
        parameters = {"min_turning_radius": 0.8} if self.kind == "ackermann" else {}
        lidar = {"noise": 0.01} | ({"field_of_view": 1.5 * np.pi, "range_min": 0.02} if self.kind else {})
        return Scenario(
            {
                "plant": {
                    "type": self.kind or "diff_drive",
                    "dt": 0.05,
                    "command_limits": limits,
                    "parameters": parameters,
                },
                "barriers": self.barriers(**options),
                "simulator": {
                    "parameters": {"response_time": self.lag},
                    "drive": self.drive(),
                    "sensor": {"averaged": self.averaged, "stamp_jitter": self.jitter},
                    "faults": faults,
                    "world": {
                        "walls": walls,
                        "circles": list(circles),
                        "people": list(people),
                        "lidar": lidar,
                    },
                    "traction": self.traction,
                    "initial_state": start or {},
                    "initial_samples": 0,
                },
            }
        )


TURTLEBOT = Base(up=0.9, down=0.9, delay=0.12, noise=0.007, top=0.3, jitter=0.004)


def loop_of(scenario, seed, baseline):
    """A number stands for the time-to-collision guard that looks so far ahead."""
    return (
        Approach(scenario, seed, baseline)
        if isinstance(baseline, float)
        else Loop(scenario, seed, baseline=baseline)
    )


def at_wall(base, seed=0, distance=5.0, rise=np.inf, changes=(), baseline=None):
    """Flat out at a wall, the command rising at `rise` [m/s^2]. It has 8 s to spare."""
    loop = loop_of(base.scenario([[distance, -9, distance, 9]], changes=changes), seed, baseline)
    seconds = distance / base.top + 8.0
    return loop.run(lambda time, state: [min(rise * (time + 0.05), 1.0), 0.0], seconds, detail=False)


def with_halved_braking(base, seed=0, share=0.5, baseline=None):
    """It brakes once, so that the filter knows its braking, and loses part of that while it cruises."""
    change = {
        "time": 6.0 + 1 / base.up,
        "drive": base.drive(share),
        "parameters": {"response_time": base.lag / share},
    }
    distance = 9.0 + 3 * base.top
    loop = Loop(base.scenario([[distance, -9, distance, 9]], changes=[change]), seed, baseline=baseline)
    return loop.run(
        lambda time, state: [float(not 2.5 < time < 5), 0.0], distance / base.top + 10, detail=False
    )


def through_door(base, seed=0, width=0.8, baseline=None):
    """Seconds to steer 1 m beyond a door 4 m ahead, from a little off its axis; and the gap kept."""
    side, rng = width / 2, np.random.default_rng([seed, 98])
    walls = [[4, side, 4, 5], [4, -side, 4, -5], [4, side, 4.1, side], [4, -side, 4.1, -side]]
    start = dict(zip(("y", "yaw"), rng.uniform(-1, 1, 2) * [0.15, 0.1], strict=True))
    loop, gap = loop_of(base.scenario(walls, start=start), seed, baseline), np.inf

    def steer(time, state):
        _, y, yaw = loop.simulator.state[:3]  # as a controller that localises has them
        return base.command(1.0, 1.5 * (np.arctan2(-y, 1.5) - yaw))

    while loop.simulator.state[0] < 5 and loop.simulator.time < 40:
        gap = min(gap, loop.step(steer).clearances["lidar"])
    return loop.simulator.time, gap


def hostile(base, seed=0, seconds=20.0, baseline=None):
    """In a cluttered room: flat out at whatever is nearest, or random full commands, by turns."""
    loop, rng = loop_of(base.scenario(ROOM, POSTS), seed, baseline), np.random.default_rng([seed, 97])
    bearings, until, command = np.linspace(-1.5, 1.5, 31), 0.0, None

    def act(time, state):
        nonlocal until, command
        if time >= until:
            until = time + rng.uniform(0.3, 4.0)
            command = (
                None if rng.random() < 0.4 else [rng.choice([-0.5, 1.0, 1.0]), rng.choice([-1.5, 0.0, 1.5])]
            )
            if command and base.kind:  # which may also turn on the spot, or move only sideways
                command = base.command(
                    command[0] * (rng.random() < 0.75), command[1], rng.choice([-0.5, 0.0, 0.5])
                )
        if command is not None:
            return command
        x, y, yaw = loop.simulator.state[:3]
        return base.command(1.0, 3 * bearings[loop.simulator.world.cast(x, y, yaw + bearings).argmin()])

    return loop.run(act, seconds, detail=False)


def _hostile_trial(seed):
    base = Base.random(seed)
    record = hostile(base, seed)
    unfiltered = seed < 100 and hostile(base, seed, baseline="unfiltered").crossed
    return (
        record.closest["lidar"],
        np.mean(record.statuses == "infeasible"),
        record.promised.mean(),
        unfiltered,
    )


def _wall_trial(seed):
    record = at_wall(Base.random(seed), seed, rise=0.5 if seed % 2 else np.inf)
    return record.closest["lidar"], record.clearances["lidar"][-1]


def _door_trial(seed):
    (seconds, gap), free = (
        through_door(Base.random(seed), seed, baseline=each) for each in (None, "unfiltered")
    )
    return seconds / free[0], gap


def _halved_trial(seed):
    return [with_halved_braking(Base.random(seed), seed, share).closest["lidar"] for share in (1 / 2, 1 / 3)]


def rows(runs, jobs, first=0):
    def trials(trial, count):
        return np.array(Parallel(jobs)(delayed(trial)(seed) for seed in range(first, first + count))).T

    closest, infeasible, promised, unfiltered = trials(_hostile_trial, runs)
    touched = int((closest < 0).sum())
    seeds = f"; seeds {(first + np.flatnonzero(closest < 0)).tolist()}" * bool(touched)
    yield (
        "20 s of hostile commands",
        f"{touched} of {runs} (95% bound {upper_bound(touched, runs):.2%}){seeds}",
        f"Closest {closest.min():.3f} m; {infeasible.mean():.1%} of ticks infeasible, {promised.mean():.1%} "
        f"promised. Unfiltered, {unfiltered.sum():.0f} of {max(min(runs, 100 - first), 0)} touch.",
    )
    closest, last = trials(_wall_trial, runs // 5)
    yield (
        "At a wall",
        f"{(closest < 0).sum()} of {len(last)}",
        f"Stops {last.min():.3f} to {last.max():.3f} m from it",
    )
    ratio, gap = trials(_door_trial, runs // 5)
    times = ", ".join(
        f"{name} {value:.2f}"
        for name, value in zip(QUANTILES, np.quantile(ratio, [0.5, 0.9, 1]), strict=True)
    )
    yield "Through a 0.8 m door", f"{(gap < 0).sum()} of {len(gap)}", f"Time over the unfiltered: {times}"
    for name, closest in zip(("half", "a third"), trials(_halved_trial, runs // 10), strict=True):
        yield (
            f"Braking falls to {name}",
            f"{(closest < 0).sum()} of {len(closest)}",
            f"Closest {closest.min():.3f} m",
        )


QUANTILES = "median", "nine in ten", "longest"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    print_table(
        "bases", ("Trial", "Touched", "Result"), rows(arguments.runs, arguments.jobs, arguments.first)
    )


if __name__ == "__main__":
    main()
