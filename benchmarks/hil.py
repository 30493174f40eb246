"""The pendulum with plant and controller in separate network namespaces, over a bad link. Needs root.

The delay is the round trip, half in each direction. The loss applies to each frame in each direction.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NamedTuple

from benchmarks.hil_wire import joined_namespaces
from benchmarks.table import print_table
from safelin_ros.learning.model_file import save_model
from safelin_ros.recording.rebuild import read_recording
from safelin_ros.scenario import Scenario

STATED, SQUARE = "plant.command_delay=0.04", "policy={type: square, period: 4}"
# Shared memory would carry messages between the namespaces, past the wire.
ENVIRONMENT = {
    "ROS_DOMAIN_ID": "21",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
    "ROS_LOCALHOST_ONLY": "0",
} | {"FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}


class Case(NamedTuple):
    title: str
    link: dict  # from this many seconds into the run: (delay [s], loss)
    overrides: tuple = ()
    duration: float = 20.0


CASES = {
    "clean": Case("Clean link", {0: (0, 0)}),
    "stated": Case("40 ms stated, 5% lost", {0: (0.04, 0.05)}, (STATED,)),
    "stated-square": Case("The same, under square waves", {0: (0.04, 0.05)}, (STATED, SQUARE)),
    "unannounced": Case("40 ms unannounced, 5% lost", {0: (0.04, 0.05)}),
    "unannounced-square": Case("The same, under square waves", {0: (0.04, 0.05)}, (SQUARE,)),
    "appears": Case(
        "40 ms and 5% appear midway, under square waves", {0: (0, 0), 8: (0.04, 0.05)}, (SQUARE,)
    ),
    "cut": Case("Cut for 3 s", {0: (0, 0), 5: (0, 1), 8: (0, 0)}, duration=35.0),
    "long-cut": Case("Cut for 30 s", {0: (0, 0), 5: (0, 1), 35: (0, 0)}, duration=55.0),
}


def run_case(case, seed, folder):
    """The `--json` results of the plant's side and of the controller's."""
    scenario = Scenario.load("pendulum", case.overrides)
    save_model(folder / "model.npz", scenario.dynamics, scenario.simulated_ball(seed))
    with joined_namespaces(seed) as (namespaces, wire), ExitStack() as undo:
        set_link(wire, case.link[0])

        def start(side, namespace, option, topic):
            """Returns once that side has recorded `topic`."""
            command = [
                "ip",
                "netns",
                "exec",
                namespace,
                sys.executable,
                "-m",
                "safelin_ros",
                "up",
                "pendulum",
            ]
            command += [f"--side={side}", f"--seed={seed}", f"--out={folder / side}", "--json", option]
            command += [f"--set={override}" for override in case.overrides]
            log = undo.enter_context((folder / f"{side}.log").open("w"))
            process = subprocess.Popen(
                command, stdout=subprocess.PIPE, stderr=log, env=os.environ | ENVIRONMENT
            )
            undo.enter_context(process)
            undo.callback(process.terminate)
            metadata = folder / side / "bag" / "metadata.yaml"
            while process.poll() is None and not (metadata.exists() and topic in metadata.read_text()):
                time.sleep(0.1)
            return process

        controller = start("controller", namespaces[0], f"--model={folder / 'model.npz'}", "/command")
        plant = start("plant", namespaces[1], f"--duration={case.duration}", "/truth")
        started = time.monotonic()
        for when, link in case.link.items():
            time.sleep(max(started + when - time.monotonic(), 0.0))
            set_link(wire, link)
        result = json.loads(plant.communicate()[0])
        with suppress(subprocess.TimeoutExpired):  # it ends by itself, unless the link never came back
            controller.wait(30)
        controller.terminate()
        return result, json.loads(controller.communicate()[0])


def set_link(wire, link):
    wire.delay, wire.loss = link[0] / 2, link[1]


def row(case, runs, folder):
    results, delays, inside = [], Counter(), 0
    for seed in range(runs):
        (place := folder / str(seed)).mkdir(parents=True)
        results.append(run_case(case, seed, place))
        record = read_recording(place / "controller" / "bag").record
        said = " ".join(event.text for event in record.events if event.kind == "delay")
        delays.update(re.findall(r"[\d.]+ ms", said)[-1:])
        inside += all(len(values) and values[-50:].min() >= 0 for values in record.clearances.values())
    plants, controllers = zip(*results, strict=True)
    outages = [[each["end"] - each["start"] for each in side["outages"]] for pair in results for side in pair]
    lengths = [max(each) for each in outages if each]
    return (
        case.title,
        f"{sum(each['crossed'] for each in plants)} of {runs}",
        f"{min(each['closest']['swing'] for each in plants):.3f}",
        " / ".join(", ".join(sorted({each["verdict"] for each in side})) for side in (plants, controllers)),
        "; ".join(f"{text} in {count} of {runs}" for text, count in sorted(delays.items())) or "none",
        f"{min(lengths):.1f} to {max(lengths):.1f} s, in {len(lengths)} of {2 * runs}" if lengths else "none",
        f"{inside} of {runs}",
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="of each case")
    parser.add_argument("--case", action="append", choices=CASES, help="only this one; may be repeated")
    parser.add_argument("--out", type=Path, help="keep the recordings and logs in this new folder")
    options = parser.parse_args(arguments)
    if os.geteuid() or not shutil.which("ip"):
        print("\nThe split bench was skipped: making network namespaces needs root and iproute2.")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the namespaces are removed
    header = ["Link", "Runs that crossed", "Closest to the angle limit [rad]", "Verdict, plant / controller"]
    header += ["Delay reported", "Outage named in the verdicts", "Within limits at the end"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.out or Path(scratch)
        rows = (row(CASES[name], options.runs, folder / name) for name in options.case or CASES)
        print_table("The pendulum across two network namespaces", header, rows)


if __name__ == "__main__":
    main()
