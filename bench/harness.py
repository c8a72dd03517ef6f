#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Measures the harness beside Google Benchmark on the same bodies.

Run it in the build directory, or as `make bench-harness [RUNS=N]`.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

OURS = "bench/harness"
GOOGLE = "bench/harness-google"
SUITE = "^(chain|sum|copy|chase|sort|format)$"
PAIRED_BODIES = ["chain", "sum"]
SOURCE = Path(__file__).resolve().parent.parent
# Google's U test wants nine repetitions of each side.
GOOGLE_REPETITIONS = 9


@dataclass
class Run:
    output: str
    status: int
    seconds: float


def run(*command: object, statuses: tuple[int, ...] = (0,)) -> Run:
    start = time.monotonic()
    done = subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if done.returncode not in statuses:
        sys.exit(f"{command[0]} gave status {done.returncode}:\n{done.stdout}")
    return Run(done.stdout, done.returncode, time.monotonic() - start)


def show(measure: str, ours: str, google: str = "") -> None:
    print(f"{measure:<44}{ours:>12}{google:>12}".rstrip(), flush=True)


def run_google(pattern: str, path: Path, *options: str) -> Run:
    return run(GOOGLE, f"--benchmark_filter={pattern}", f"--benchmark_out={path}", *options)


def times(path: Path, key: str) -> dict[str, float]:
    return {entry["name"]: entry[key] for entry in json.loads(path.read_text())["benchmarks"]}


def paired(runs: int, suffix: str) -> tuple[list[str], list[float]]:
    """The verdicts on wall time, and how long each took, for the bodies in turn."""
    verdicts, seconds = [], []
    for number in range(runs):
        body = PAIRED_BODIES[number % len(PAIRED_BODIES)]
        done = run(OURS, "--compare", f"{body},{body}_{suffix}", statuses=(0, 1))
        verdicts += re.findall(r"wall-time .* (same|better|worse)", done.output)[:1]
        seconds.append(done.seconds)
    return verdicts, seconds


def measure_pairs(runs: int, scratch: Path) -> None:
    wrong = runs - paired(runs, "again")[0].count("same")
    show("Identical code called different, --compare", f"{wrong}/{runs}")
    verdicts, seconds = paired(runs, "slower")
    caught = verdicts.count("worse")
    show("2% slowdown caught, --compare", f"{caught}/{runs}")
    google = run_google("^chain(_slower)?$", scratch / "pair.json",
                        f"--benchmark_repetitions={GOOGLE_REPETITIONS}")
    show("Time to that verdict, median", f"{statistics.median(seconds):.3f} s",
         f"{google.seconds:.1f} s")
    show("Time to that verdict, longest", f"{max(seconds):.3f} s")


def spread(paths: list[Path], key: str) -> float:
    """The mean change of a benchmark from one run to the next, in percent."""
    runs = [times(path, key) for path in paths]
    return 100 * statistics.mean(
        abs(new[name] / old[name] - 1) for old, new in zip(runs, runs[1:]) for name in old
    )


def count_called_different(paths: list[Path]) -> int:
    """The comparisons of neighbouring runs in which any benchmark's time was not the same."""
    different = 0
    for old, new in zip(paths, paths[1:]):
        done = run("tests/selfmon", "compare", "--json", old, new, statuses=(0, 1))
        rows = json.loads(done.output)["rows"]
        different += any(row["decides"] and row["verdict"] != "same" for row in rows)
    return different


def measure_suites(runs: int, scratch: Path) -> None:
    """The two take turns, so that both see the same machine, and equally far apart."""
    turns = max(runs // 12, 3)
    ours = [scratch / f"ours-{turn}.json" for turn in range(3 * turns)]
    google = [scratch / f"google-{turn}.json" for turn in range(turns)]
    our_seconds, google_seconds = [], []
    for turn in range(turns):
        for path in ours[turn::turns]:
            our_seconds.append(run(OURS, "--filter", SUITE, "--json", path).seconds)
        google_seconds.append(run_google(SUITE, google[turn]).seconds)

    # Each third of ours has one run from each turn.
    thirds = [ours[start : start + turns] for start in range(0, len(ours), turns)]
    wrong, pairs = sum(map(count_called_different, thirds)), 3 * (turns - 1)
    show("Identical code called different, two runs", f"{wrong}/{pairs}")
    mine, theirs = statistics.mean(our_seconds), statistics.mean(google_seconds)
    show("Time for a suite of six", f"{mine:.2f} s", f"{theirs:.2f} s")
    for key, title in ("real_time", "wall"), ("cpu_time", "CPU"):
        mine = statistics.mean(spread(third, key) for third in thirds)
        theirs = spread(google, key)
        show(f"Spread between runs, {title} time", f"{mine:.2f}%", f"{theirs:.2f}%")


def pause_ns(*command: str) -> float:
    costs = re.findall(r"^pause ([0-9.]+)$", run(*command).output, re.MULTILINE)
    return statistics.median(map(float, costs))


def measure_pause() -> None:
    mine = pause_ns(OURS, "--filter", "^pause$")
    theirs = pause_ns(GOOGLE, "--benchmark_filter=^pause")
    show("Pause and resume", f"{mine:.0f} ns", f"{theirs:.0f} ns")


def measure_hundred() -> None:
    title = "A body of 100 instructions, in the guest"
    if not shutil.which("qemu-system-aarch64"):
        show(title, "no QEMU")
        return
    done = run(SOURCE / "tests/guest/run", SOURCE / "bench/harness_hundred.c")
    counts = re.findall(r"^instructions ([0-9.]+)", done.output, re.MULTILINE)
    show(title, counts[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", type=int, nargs="?", default=100,
                        help="of each paired comparison; the suites grow with it (default 100)")
    parser.add_argument("--no-guest", action="store_true", help="leave out the ARM64 guest")
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("runs must be positive")
    show("", "selfmon", "Google")
    with tempfile.TemporaryDirectory() as scratch:
        measure_pairs(options.runs, Path(scratch))
        measure_suites(options.runs, Path(scratch))
    measure_pause()
    if not options.no_guest:
        measure_hundred()


if __name__ == "__main__":
    main()
