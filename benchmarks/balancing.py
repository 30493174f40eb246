"""Plants that must balance, with wrong parameters, noisy readings and a tick of delay that nobody stated."""

import argparse

import numpy as np
from joblib import Parallel, delayed

from benchmarks.table import print_table
from safelin_ros import Plant
from safelin_ros.runs.batch import upper_bound
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

POLE = [
    "plant.parameters={cart_mass: 1.0, pole_mass: 0.2, length: 0.5}",
    "plant.command_limits.force=[-15, 15]",
    "barriers={rail: {type: bounds, state: position, min: -1.2, max: 1.2}, "
    "lean: {type: bounds, state: angle, min: -0.3, max: 0.3}}",
    "simulator.initial_state={}",
    "simulator.faults={delay: 0.02, sensor_noise: "
    "{position: 0.0005, angle: 0.0005, velocity: 0.01, angular_velocity: 0.02}}",
]
BELIEVED = {
    "Cart-pole": {"cart_mass": 1.0, "pole_mass": 0.2, "length": 0.5},
    "Quadrotor": {"mass": 0.5, "inertia": 0.01},
    "Quadrotor in MuJoCo": {"mass_scale": 1.0},
    "Lane": {"wheelbase": 2.7},
}
WRONG = 0.25
LONG = 30.0  # [s]


class Lane(Plant):
    """A car at 20 m/s."""

    states = ("along", "offset", "heading")
    commands = ("steering",)

    wheelbase: float = 2.7

    def step(self, state, command):
        after = state + self.dt * self.rate(state)
        after[..., 2] += self.dt * 20 * np.tan(command[..., 0]) / self.wheelbase
        return after

    def features(self, state, command):
        return np.stack([np.sin(state[..., 2]), command[..., 0] / self.command_scale[0]], axis=-1)

    def rate(self, state):
        return np.stack([20 * np.cos(state[..., 2]), 20 * np.sin(state[..., 2]), 0 * state[..., 2]], axis=-1)


LANE = [
    "plant={type: 'benchmarks.balancing:Lane', dt: 0.05, command_limits: {steering: [-0.05, 0.05]}}",
    "barriers={lane: {type: bounds, state: offset, min: -0.9, max: 0.9}}",
    "simulator={noise: {offset: 0.001, heading: 0.0002}, "
    "faults: {delay: 0.05, sensor_noise: {offset: 0.002, heading: 0.0003}}}",
]
SCENARIOS = {
    "Cart-pole": ("cart_pole_rail", [*POLE, "simulator.noise={velocity: 0.002, angular_velocity: 0.005}"]),
    "Quadrotor": ("quadrotor", []),
    "Quadrotor in MuJoCo": (
        "quadrotor",
        ["simulator.type=mujoco", "simulator.mjcf=mujoco_quadrotor.xml", "simulator.parameters={}"],
    ),
    "Cart-pole in MuJoCo": ("mujoco_cart_pole", POLE),
    "Lane": ("car", LANE),
}
HOSTILE = "{type: constant}", "{type: square}", "{type: random, full_scale: true}", "{type: random, hold: 2}"


def scenario(name, seed, fitted, *overrides):
    """Each true parameter is 25% above or below the believed one, as the seed says."""
    shipped, changes = SCENARIOS[name]
    rng = np.random.default_rng([seed, 95])
    truth = [
        f"simulator.parameters.{key}={value * (1 + WRONG * rng.choice([-1, 1]))}"
        for key, value in BELIEVED.get(name, {}).items()
    ]
    data = [] if fitted else ["simulator.initial_samples=0"]
    return Scenario.load(shipped, [*changes, *truth, *data, f"policy={HOSTILE[seed % 4]}", *overrides])


def hostile(name, seed, fitted, seconds=8.0, baseline=None, overrides=()):
    return Loop(scenario(name, seed, fitted, *overrides), seed, baseline=baseline).run(None, seconds, False)


def room_used(record):
    """The largest share of its room that it used at any limit on its place."""
    rooms = {"rail": 1.2, "walls": 3.0, "height": 1.0, "lane": 0.9}
    return max(1 - record.closest[name] / rooms[name] for name in record.closest if name in rooms)


def pilot(name):
    """A hand-tuned controller that sways the plant over a third of its room."""

    def pole(time, state):
        return [np.dot([2.0, 38.0, 3.5, 7.0], state - [0.4 * np.sin(0.8 * time), 0, 0, 0])]

    def drone(time, state):
        x, z, tilt, vx, vz, spin = state
        lean = 0.12 * (x - np.sin(0.6 * time)) + 0.18 * vx
        return [4.9 - 5 * (z - 0.2 * np.sin(time)) - 2.2 * vz, 0.2 * (lean - tilt) - 0.06 * spin]

    def driver(time, state):
        return [-0.02 * (state[1] - 0.3 * np.sin(time)) - 0.4 * state[2]]

    return {"Quadrotor": drone, "Lane": driver, "Cart-pole": pole}[name.split()[0]]


def gentle(name, seed, fitted=True, seconds=8.0):
    return Loop(scenario(name, seed, fitted), seed).run(pilot(name), seconds, detail=False)


def _trial(name, seed, fitted):
    record = hostile(name, seed, fitted)
    return record.crossed, room_used(record), record.promised.mean()


def _longer(name, seed, fitted):
    passed = np.mean(gentle(name, seed, fitted).statuses == "passed")
    record = hostile(name, seed, fitted, LONG)
    return passed, room_used(record), record.crossed


def rows(names, runs, jobs, first=0):
    for name in names:
        seeds = range(first, first + (runs if name in ("Cart-pole", "Quadrotor") else max(runs // 10, 4)))
        unfiltered = sum(hostile(name, seed, False, baseline="unfiltered").crossed for seed in seeds[:12])
        for fitted in (True, False):
            found = Parallel(jobs)(delayed(_trial)(name, seed, fitted) for seed in seeds)
            crossed, used, promised = np.array(found).T
            few = seeds[: max(len(seeds) // 40, 4)]
            passed, later, more = np.array(
                Parallel(jobs)(delayed(_longer)(name, seed, fitted) for seed in few)
            ).T
            bound = upper_bound(int(crossed.sum()), len(seeds))
            which = f"; seeds {[seeds[i] for i in np.flatnonzero(crossed)]}" * bool(crossed.any())
            yield (
                name,
                "Fitted" if fitted else "Prior",
                f"{crossed.sum():.0f} of {len(seeds)} ({bound:.1%}){which}",
                f"{unfiltered} of {len(seeds[:12])}",
                f"{np.median(used):.1%}",
                f"{np.median(later):.1%}" + f"; {more.sum():.0f} crossed" * bool(more.any()),
                f"{promised.mean():.1%}",
                f"{np.mean(passed):.1%}",
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plants", nargs="*", metavar="PLANT", help=f"{', '.join(SCENARIOS)}; all by default")
    parser.add_argument("--runs", type=int, default=500)
    parser.add_argument("--first", type=int, default=1000, help="seed")
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    header = "Plant", "Model", "Crossed (95% bound)", "Unfiltered", "Room used", "In 30 s", "Promised"
    table = rows(arguments.plants or SCENARIOS, arguments.runs, arguments.jobs, arguments.first)
    print_table("balancing", (*header, "Gentle commands passed"), table)


if __name__ == "__main__":
    main()
