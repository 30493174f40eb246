"""`safelin replay` on the Neato bags, and on a simulated TurtleBot 4."""

from typing import NamedTuple

import numpy as np

from benchmarks.bases import TURTLEBOT
from benchmarks.fit.real_logs import DATA
from benchmarks.table import print_table
from safelin_ros.fitting.fit import fit_logs
from safelin_ros.fitting.interventions import LARGE_CHANGE, changes, replay_result
from safelin_ros.fitting.replay import replay
from safelin_ros.recording.logs.log import Log, LoggedScan
from safelin_ros.recording.logs.read import read_log
from safelin_ros.scenario import Scenario

NEATO = {
    "plant": {"type": "diff_drive", "dt": 0.1, "command_limits": {"linear": [-1, 1], "angular": [-1.5, 1.5]}},
    "barriers": {"lidar": {"type": "scan", "robot_radius": 0.17}},
    "safety": {"state_timeout": 0.5, "command_timeout": 2.0, "scan_timeout": 1.0},
}
ROOM = [[-2, -2, 4, -2], [4, -2, 4, 3], [4, 3, -2, 3], [-2, 3, -2, -2]]


class Result(NamedTuple):
    cut: float  # of the ticks whose next 2 s stayed 0.25 m clear
    forecast: dict


def turtlebot(seed=0, seconds=60.0):
    """Driven by hand about a room with no filter, and sent 0.5 m/s although it tops out at 0.3."""
    scenario, rng = TURTLEBOT.scenario(ROOM), np.random.default_rng(seed)
    robot, rows, scans, command = scenario.simulator(seed), [], [], np.zeros(2)
    for step in range(round(seconds / scenario.plant.dt)):
        x, y, yaw = robot.state[:3]
        if robot.world.cast(x, y, yaw + np.linspace(-0.7, 0.7, 9)).min() < 0.9:
            command = np.array([0.0, 1.0])
        elif step % 30 == 0:
            command = np.array([rng.choice([0.0, 0.2, 0.5, 0.5]), rng.choice([-0.5, 0.0, 0.0, 0.5])])
        state = robot.measure()
        rows.append([robot.stamp, *state, *command])
        if sweep := robot.readings()[0]:
            scans.append(LoggedScan(robot.stamp, sweep, None))
        robot.step(command)
    times, states, commands = np.hsplit(np.array(rows), [1, 6])
    return scenario, Log(
        "TurtleBot 4, simulated", "", times[:, 0], states, times[:, 0], commands, lambda _: scans
    )


def neatos():
    scenario = Scenario(NEATO)
    return [(scenario, read_log(path, scenario)) for path in sorted((DATA / "neato").glob("*.bag"))]


def judge(scenario, log, fitted_on=None):
    ball = fit_logs(scenario, [fitted_on]).ball if fitted_on else scenario.ball()
    played = replay(scenario, ball, log)
    times, gaps = np.array([(each.time, each.clearances["lidar"]) for each in played.samples]).T
    clear = np.array([np.fmin.reduce(gaps[(times >= now) & (times <= now + 2)]) >= 0.25 for now in times])
    infeasible = np.array([each.status == "infeasible" for each in played.samples])
    cut = infeasible | (changes(scenario.plant, played) > LARGE_CHANGE)
    return Result(cut[clear].mean(), replay_result(scenario.plant, played)["forecast"])


def rows():
    real = neatos()
    cases = [(*case, other[1]) for case, other in zip(real, real[::-1], strict=True)]
    for scenario, log, other in [*cases, (*turtlebot(), turtlebot(1)[1])]:
        for model, fitted_on in (("None", None), ("From another log", other)):
            cut, forecast = judge(scenario, log, fitted_on)
            x, y, yaw = forecast["states"].values()
            left = f"{x['left']}, {y['left']} and {yaw['left']} of {forecast['count']}"
            sizes = (f"{max(x[key], y[key]):.3f}" for key in ("half_width", "p99_error"))
            yield log.name, model, f"{cut:.1%}", left, *sizes


if __name__ == "__main__":
    forecasts = "Forecasts that x, y and yaw left", "Median half width [m]", "99th-percentile error [m]"
    print_table("replay", ("Log", "Model", "Safe ticks cut", *forecasts), rows())
