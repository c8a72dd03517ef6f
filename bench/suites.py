# SPDX-License-Identifier: MIT
"""Usage: suites.py PREFIX

Runs PREFIX-google and PREFIX-selfmon, two builds of one suite, and compares their times.
"""
import json
import os
import statistics
import subprocess
import sys
import time

prefix = sys.argv[1]


def run(library: str) -> tuple[float, dict[str, float]]:
    """Returns the seconds that the suite took, and the time of each benchmark.

    Google Benchmark before 1.9 divides a time by the number of threads.
    """
    path = f"{prefix}-{library}.json"
    start = time.monotonic()
    # A main() that does not call Initialize() reads no flags, but Google Benchmark has variables.
    subprocess.run([f"{prefix}-{library}"], env={**os.environ, "BENCHMARK_OUT": path}, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    seconds = time.monotonic() - start
    with open(path) as file:
        report = json.load(file)
    is_divided = library == "google" and report["context"].get("library_version", "") < "v1.9"
    return seconds, {row["name"]: row["real_time"] * (row["threads"] if is_divided else 1)
                     for row in report["benchmarks"]}


their_seconds, theirs = run("google")
our_seconds, ours = run("selfmon")
_, again = run("google")
if list(theirs) != list(ours):
    sys.exit(f"the names differ: {set(theirs) ^ set(ours)}")
changes = sorted((ours[name] / theirs[name] - 1, name) for name in theirs if theirs[name] > 0)
print(f"{os.path.basename(prefix)}: {len(ours)} benchmarks in {our_seconds:.1f} s against "
      f"{their_seconds:.1f} s, ratio {our_seconds / their_seconds:.2f}; median difference "
      f"{statistics.median(change for change, _ in changes):+.1%}; "
      f"{sum(abs(change) <= 0.03 for change, _ in changes)} within 3%, and "
      f"{sum(abs(again[name] - theirs[name]) <= 0.03 * theirs[name] for name in theirs)} "
      "between two runs of Google Benchmark")
for change, name in changes[:3] + changes[3:][-3:]:
    print(f"  {change:+7.1%} {name}: {ours[name]:.4g} against {theirs[name]:.4g}")
