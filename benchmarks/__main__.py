"""`make bench`: the tables of docs/performance.md. Run it on an idle machine."""

import argparse
import subprocess
import sys

PARTS = ("tick", "latency", "mppi", "scale")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; all by default")
# Each has a process of its own, so that one peer's threads cannot slow the next benchmark.
codes = [
    subprocess.call([sys.executable, "-m", f"benchmarks.{part}"])
    for part in parser.parse_args().parts or PARTS
]
sys.exit(any(codes))
