import time

import numpy as np

from safelin_ros.filter.decision import Status
from safelin_ros.fitting.replay import replay
from safelin_ros.messages.command import command_format
from safelin_ros.messages.fields import write_time
from safelin_ros.messages.scan import SCAN_TYPE, write_scan
from safelin_ros.messages.state import state_format
from safelin_ros.recording.logs.log import Log, LoggedScan
from safelin_ros.scenario import Scenario

OVERRIDES = (
    "safety={monitor_only: true, state_timeout: 5, scan_timeout: 5, command_timeout: 5}",
    "ros.watchdog_timeout=5",
    "simulator.sensor={}",
)


def test_monitor_mode_reports_the_interventions_that_replay_does(ros):
    scenario = Scenario.load("diff_drive", OVERRIDES)
    states, commands, robot = (
        state_format(scenario.plant),
        command_format(scenario.plant),
        scenario.simulator(),
    )
    outlets = {"odom": states.type, "cmd_vel_nominal": commands.type, "scan": SCAN_TYPE}
    outlets = {topic: ros.publisher(kind, topic) for topic, kind in outlets.items()}
    ros.start("safety_filter", "diff_drive", *OVERRIDES, "simulator=null")
    ticks, rows, scans = ros.ticks(scenario), [], []
    ros.wait(lambda: all(each.get_subscription_count() for each in outlets.values()))
    ros.says("waiting for the first state")

    def publish(topic, write, value, stamp=None):
        message = outlets[topic].msg_type()
        write(message, value)
        if stamp:
            write_time(message.header.stamp, stamp)
        outlets[topic].publish(message)

    for step in range(120):  # unfiltered, up to the obstacle
        stamp, state, command = 100 + robot.time, robot.measure(), np.array([0.4 * (step > 10), 0.0])
        publish("odom", states.write, state, stamp)
        if step > 8:
            ros.wait(lambda at=stamp: any(abs(tick.time - at) < 1e-6 for tick in ticks[-20:]))
        publish("cmd_vel_nominal", commands.write, command)
        if sweep := robot.readings()[0]:
            scans.append(LoggedScan(stamp, sweep._replace(stamp=stamp), None))
            publish("scan", write_scan, scans[-1].reading)
        rows.append([stamp, *state, *command])
        robot.step(command)
        time.sleep(0.03)

    times, logged, sent = np.hsplit(np.array(rows), [1, 6])
    log = Log("run", "", times[:, 0], logged, times[:, 0] + 1e-3, sent, lambda _: scans)
    live, again = (
        {
            round(tick.time, 2)
            for tick in each
            if np.isfinite(tick.seconds) and tick.status is not Status.PASSED
        }
        for each in (ticks, replay(scenario, scenario.ball(), log).samples)
    )
    live, again = ({time for time in each if time > 100.5} for each in (live, again))
    assert 15 < len(again) < 85
    assert len(live ^ again) <= 4  # a command's time of arrival is a little different
