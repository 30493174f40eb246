"""Memory and CPU of each node over a long run of the whole stack, recorder included.

A pendulum under random commands runs on localhost. Memory is compared between the end of the first tenth of
the run, by when everything has loaded, and its end.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil

from benchmarks.table import print_table

SAMPLES = 200


def sample_nodes(stack, period):
    """By node, rows of `[time, resident MB, CPU seconds]`, until the stack has ended."""
    rows = defaultdict(list)
    while stack.poll() is None:
        with suppress(psutil.Error, IndexError):  # a node is starting or ending
            for node in stack.children():
                name = node.cmdline()[2].rpartition(".")[2]
                rows[name].append([time.monotonic(), node.memory_info().rss / 1e6, sum(node.cpu_times()[:2])])
        time.sleep(period)
    return {name: np.array(each) for name, each in rows.items() if len(each) > 10}


def describe(name, rows, duration):
    end = rows[-3, 0]  # before the node winds down
    settled = rows[(rows[:, 0] > end - 0.9 * duration) & (rows[:, 0] <= end)]
    (start, first, cpu_first), (_, last, cpu_last) = settled[0], settled[-1]
    share = (cpu_last - cpu_first) / (end - start)
    return f"`{name}`", f"{first:.1f}", f"{last:.1f}", f"{last - first:+.1f}", f"{share:.1%}"


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--duration", type=float, default=600.0, help="[s]")
    parser.add_argument("--rate", type=float, default=100.0, help="[Hz]")
    options = parser.parse_args(arguments)
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "safelin_ros", "up", "pendulum", "--json", "--out", folder]
        command += [f"--duration={options.duration}", f"--set=plant.dt={1 / options.rate}"]
        with psutil.Popen([*command, "--set=policy={type: random}"], stdout=subprocess.PIPE) as stack:
            nodes = sample_nodes(stack, options.duration / SAMPLES)
            result = json.load(stack.stdout)
        bag = sum(file.stat().st_size for file in Path(folder, "bag").iterdir())
        page = Path(folder, "report.html").stat().st_size
    print_table(
        f"{options.duration:g} s at {options.rate:g} Hz",
        ["Node", "Memory once loaded [MB]", "At the end [MB]", "Change [MB]", "CPU, of one core"],
        [describe(name, rows, options.duration) for name, rows in nodes.items()],
    )
    print(
        f"\nVerdict: {'; '.join([result['verdict'], *result['reasons']])}. {result['ticks']} ticks for "
        f"{round(options.duration * options.rate)} steps, {result['stops']} stops. "
        f"The bag is {bag / 1e6:.1f} MB and the report {page / 1e6:.2f} MB."
    )


if __name__ == "__main__":
    main()
