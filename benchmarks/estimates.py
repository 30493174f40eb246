"""Plants that take a force, with no model: poor sensors, unstated delays, and positions that drift."""

import argparse

import numpy as np
from joblib import Parallel, delayed

from benchmarks.table import print_table
from safelin_ros import Plant
from safelin_ros.runs.loop import Loop
from safelin_ros.scenario import Scenario

SENSORS = {
    "Exact": "simulator.sensor={}",
    "12-bit encoder, differenced": "simulator.sensor={encoder_counts: 4096, differenced: true}",
    "Gyro with 0.1 rad/s of noise": "simulator.faults.sensor_noise={velocity: 0.1}",
    "The same, and 0.002 rad on the angle": "simulator.faults.sensor_noise={angle: 0.002, velocity: 0.1}",
}
DRIFTS = {
    "Unknown drift of 0.06 x": ({}, {"drift": 0.06}),
    "Known current of 0.3 m/s": ({"current": 0.3}, {}),
}
LIMIT = 1.5


class Slider(Plant):
    """A double integrator whose position also moves by itself."""

    states, commands, rates = ("x", "v"), ("u",), {"x": "v"}
    ranges = {"x": (-LIMIT, LIMIT), "v": (-3.0, 3.0)}

    drift: float = 0.0  # [1/s], times the position
    current: float = 0.0  # [m/s]
    gain: float = 1.0
    push: float = 0.0  # [m/s^2]

    def step(self, state, command):
        x, v = state[..., 0], state[..., 1]
        rates = v + self.drift * x + self.current, self.gain * command[..., 0] + self.push
        return state + self.dt * np.stack(rates, axis=-1)


def slider(believed, true, noise=0.0):
    kind = "benchmarks.estimates:Slider"
    return Scenario(
        {
            "plant": {"type": kind, "dt": 0.05, "parameters": believed, "command_limits": {"u": [-2, 2]}},
            "barriers": {"ends": {"type": "bounds", "state": "x", "min": -LIMIT, "max": LIMIT}},
            "simulator": {"parameters": true, "initial_samples": 0, "noise": {"x": noise / 10, "v": noise}},
            "policy": {"type": "constant"},
        }
    )


def pressed_pendulum(sensor, delay, seed, baseline=None):
    """40 s against its limit of 1 rad."""
    overrides = sensor, f"simulator.faults.delay={delay}", "simulator.initial_samples=0"
    return Loop(Scenario.load("pendulum", overrides), seed, baseline=baseline).run(duration=40, detail=False)


def _pendulum_trial(sensor, delay, seed):
    record = pressed_pendulum(sensor, delay, seed)
    swing = record.clearances["swing"]
    return record.crossed, swing[1000:].mean(), swing[250:500].mean(), record.promised.mean()


def pendulum_rows(runs, jobs):
    for name, sensor in SENSORS.items():
        for delay in (0.0, 0.04):
            trials = Parallel(jobs)(delayed(_pendulum_trial)(sensor, delay, seed) for seed in range(runs))
            crossed, late, early, promised = np.array(trials).T
            kept = f"{late.mean():.3f} ({late.max():.3f})", f"{early.mean():.2f}"
            yield (
                name,
                f"{1000 * delay:g} ms",
                f"{crossed.sum():.0f} of {runs}",
                *kept,
                f"{promised.mean():.1%}",
            )


def drift_rows():
    for name, plants in DRIFTS.items():
        record = Loop(slider(*plants)).run(duration=30, detail=False)
        yield name, f"{record.states[:, 0].max() / LIMIT:.1%}", f"{record.promised.mean():.1%}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=40)
    parser.add_argument("--jobs", type=int, default=-1)
    arguments = parser.parse_args()
    kept = "Kept over 20 to 40 s (most timid run) [rad]", "Over 5 to 10 s"
    header = "Sensor", "Unstated delay", "Crossed", *kept, "Promised"
    print_table("pendulum", header, pendulum_rows(arguments.runs, arguments.jobs))
    print_table("drift", ("Plant", "Share of its limit reached", "Promised"), drift_rows())


if __name__ == "__main__":
    main()
