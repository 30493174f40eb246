"""The arm and the MuJoCo plants under hostile commands, and the time that an arm's tick takes."""

import argparse
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import yaml

from benchmarks.table import print_table
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

RANDOM = "policy={type: random, full_scale: true, hold: 1.0}"
SLOW = (RANDOM, "simulator.initial_samples=0", "simulator.parameters.response_time=0.085")
UNEQUAL = (*SLOW, "simulator.parameters.response_time={turret: 0.03, shoulder: 0.02, elbow: 0.085}")
FAST = (
    "simulator={initial_samples: 0, parameters: {response_time: 0.085}}",
    *(
        f"plant.{key}.{joint}={value}"
        for key, value in (("command_limits", [-3.2, 3.2]), ("command_rate_limits", 10))
        for joint in ("turret", "shoulder", "upper_roll", "elbow", "forearm_roll", "wrist_pitch", "tool_roll")
    ),
)
LIGHT = "simulator.parameters.mass_scale=0.5385"  # 30% lighter than believed; the files are 30% heavier
HOSTILE = ("{type: constant}", "{type: square}", "{type: random, full_scale: true}")


@contextmanager
def snake(count):
    """The path of a scenario for a 1.4 m chain of `count` joints on a table, a sphere on every third link."""
    names = [f"joint_{index}" for index in range(count)]
    parts = [f'<link name="link_{index}"/>' for index in range(count + 1)] + [
        f'<joint name="{name}" type="revolute"><parent link="link_{index}"/><child link="link_{index + 1}"/>'
        f'<origin xyz="0 0 {1.2 / count if index else 0.2}"/><axis xyz="{index % 2} {1 - index % 2} 0"/>'
        '<limit lower="-1" upper="1" velocity="1" effort="1"/></joint>'
        for index, name in enumerate(names)
    ]
    document = yaml.safe_load(Scenario.load("arm").path.read_text())
    document["plant"] |= {"joints": names, "command_rate_limits": dict.fromkeys(names, 10)}
    document["barriers"]["table"]["spheres"] = {f"link_{index}": 0.04 for index in range(3, count + 1, 3)}
    document["simulator"] = {"initial_samples": 0, "parameters": {"response_time": 0.085}}
    document["policy"] = {"type": "random", "full_scale": True, "hold": 1.0}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "arm.urdf").write_text(f'<robot name="snake">{"".join(parts)}</robot>')
        Path(folder, "snake.yaml").write_text(yaml.safe_dump(document))
        yield Path(folder, "snake.yaml")


def with_stops(loop):
    """Press the arm onto the table, and stop it blindly every 1.3 s."""
    random = loop.scenario.policy(loop.seed).act

    def act(time, state):
        loop.core.watch.latched = "paused" if time % 1.3 > 0.9 else None
        return np.where(np.arange(len(state) // 2) == 1, 1.5, random(time, state))

    return act


def outcome(scenarios, seeds, duration, act=lambda loop: None):
    """Crossings with and without the filter, the closest approaches, and the share of infeasible ticks."""
    closest, infeasible, unfiltered = [], [], 0
    for index, seed in enumerate(seeds):
        scenario = scenarios[index % len(scenarios)]
        loop = Loop(scenario, seed)
        record = loop.run(act(loop), duration, detail=False)
        closest.append(list(record.closest.values()))
        infeasible.append(np.mean(record.statuses == "infeasible"))
        bare = Loop(scenario, seed, scenario.ball(), "unfiltered")
        unfiltered += bare.run(act(bare), min(duration, 20), detail=False).crossed
    crossed = int((np.min(closest, axis=1) < 0).sum())
    ranges = (f"{each.min():.4f} to {each.max():.4f}" for each in np.transpose(closest))
    return f"{crossed}/{len(seeds)}", f"{unfiltered}/{len(seeds)}", *ranges, f"{np.mean(infeasible):.2%}"


def arm_rows(seeds, duration):
    for label, name, overrides, *act in (
        ("3 joints, lag 0.085 s", "arm", SLOW),
        ("... pressed down, with stops", "arm", SLOW, with_stops),
        ("... and lags of 0.02 to 0.085 s", "arm", UNEQUAL, with_stops),
        ("7 joints in MuJoCo", "mujoco_arm", ()),
        ("... pressed down, with stops", "mujoco_arm", (), with_stops),
        ("... links three times as heavy", "mujoco_arm", ("simulator.parameters.mass_scale=3",)),
        ("7 joints at 3.2 rad/s, lag 0.085 s, with stops", "mujoco_arm", FAST, with_stops),
    ):
        yield label, *outcome([Scenario.load(name, overrides)], seeds, duration, *act)
    with snake(30) as path:
        yield "30 joints, lag 0.085 s", *outcome([Scenario.load(path)], seeds, duration)


def mujoco_rows(seeds):
    for name in ("mujoco_pendulum", "mujoco_cart_pole"):
        for masses, scale in (("+30%", ()), ("-30%", (LIGHT,))):
            for start, samples in (("model", 2000), ("prior", 0)):
                common = (*scale, f"simulator.initial_samples={samples}")
                scenarios = [Scenario.load(name, (*common, f"policy={policy}")) for policy in HOSTILE]
                yield f"`{name}`, masses {masses}, from a {start}", *outcome(scenarios, seeds, 20)


def tick_rows(seed, duration):
    with snake(30) as path:
        for label, name, overrides in (
            ("3 joints, 2 spheres", "arm", SLOW),
            ("7 joints, 10 spheres, at 500 Hz", "mujoco_arm", ("plant.dt=0.002",)),
            ("30 joints, 10 spheres", path, ()),
        ):
            record = Loop(Scenario.load(name, overrides), seed).run(duration=duration, detail=False)
            times = np.nanpercentile(1e6 * record.seconds, [50, 99, 99.9])
            yield label, f"{np.mean(record.statuses != 'passed'):.0%}", *(f"{each:.0f}" for each in times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument(
        "--runs", type=int, default=10, help="per row; three times as many for the small plants"
    )
    parser.add_argument("--only", choices=("tick", "arm", "mujoco"))
    parser.add_argument("--quick", action="store_true", help="one short run per row")
    arguments = parser.parse_args()
    runs, duration = (1, 10) if arguments.quick else (arguments.runs, 120)
    seeds, crossings = range(arguments.seed, arguments.seed + 3 * runs), ("Crossed", "Without the filter")
    if arguments.only in (None, "tick"):
        header = ("Arm", "Ticks corrected", "Median", "p99", "p99.9")
        print_table("One tick [us]", header, tick_rows(arguments.seed, min(duration, 60)))
    if arguments.only in (None, "arm"):
        header = ("Arm", *crossings, "Closest to a joint limit [rad]", "To the table [m]", "Infeasible ticks")
        title = f"{duration} s of random full-speed commands, with no model file"
        print_table(title, header, arm_rows(seeds[:runs], duration))
    if arguments.only in (None, "mujoco"):
        header = (
            "Plant",
            *crossings,
            "Closest to the position limit",
            "To the speed limit",
            "Infeasible ticks",
        )
        print_table("20 s of constant, square or random full commands", header, mujoco_rows(seeds))


if __name__ == "__main__":
    main()
