# SPDX-License-Identifier: MIT
"""Usage: builds.py [RUNS], in the build directory

Measures `selfmon compare --run`, idle and beside busy programs, and --simulate.
"""
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from typing import Any

OLD, SLOWER, COPY = "bench/harness", "bench/harness-slower", "bench/harness-copy"
BODIES = ["chain", "sum"]
SUITE = "chain|sum|copy|chase|sort|format"


def run_for_json(*command: str) -> tuple[Any, float]:
    start = time.monotonic()
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    return json.loads(done.stdout), time.monotonic() - start


def verdicts(new: str, runs: int) -> list[tuple[str, float]]:
    answers = (run_for_json("tests/selfmon", "compare", "--run", OLD, new, "--json",
                            f"--filter=^{BODIES[number % len(BODIES)]}$") for number in range(runs))
    return [(answer["rows"][0]["verdict"], seconds) for answer, seconds in answers]


def measure_builds(title: str, runs: int) -> None:
    same, slower = verdicts(COPY, runs), verdicts(SLOWER, runs)
    times = [seconds for _, seconds in same + slower]
    print(f"--run, {title}: identical builds called different "
          f"{sum(verdict != 'same' for verdict, _ in same)}/{runs}; 2% caught "
          f"{sum(verdict == 'worse' for verdict, _ in slower)}/{runs}; "
          f"{statistics.median(times):.2f} s, at most {max(times):.2f} s", flush=True)


def simulate(names: str) -> tuple[dict[str, Any], float]:
    report, seconds = run_for_json(OLD, "--simulate", "--json=-", f"--filter=^({names})$")
    return {row["name"]: row["events"] for row in report["benchmarks"]}, seconds


def measure_simulation() -> None:
    alone, start_up = simulate("hundred")
    (first, seconds), (second, _) = (simulate("hundred|" + SUITE) for _ in range(2))
    print(f"--simulate: a body of 100 instructions has {alone['hundred']['instructions']['median']}; "
          f"two runs are {'equal' if first == second else 'DIFFERENT'}; {start_up:.2f} s for the "
          f"first benchmark, and {(seconds - start_up) / (len(first) - 1):.3f} s for each further one")


def main(runs: int) -> None:
    shutil.copy(OLD, COPY)
    measure_builds("idle", runs)
    # One for each CPU, so that the builds have to share theirs.
    rivals = [subprocess.Popen(["sha256sum", "/dev/zero"]) for _ in os.sched_getaffinity(0)]
    try:
        measure_builds("beside busy programs", runs)
    finally:
        for rival in rivals:
            rival.kill()
            rival.wait()
    os.remove(COPY)
    measure_simulation()


main(int(sys.argv[1]) if sys.argv[1:] else 100)
