# SPDX-License-Identifier: MIT
"""Usage: verdicts.py [RUNS], in the build directory

Counts the false alarms of `selfmon compare` on the regions of real programs, and the doubled runs
that it lets pass. A doubled run does the same work twice.
"""
import json
import os
import shutil
import subprocess
import sys
import tempfile

selfmon = os.path.abspath("tests/selfmon")
PROGRAMS = {
    "gzip, in libc": ("-f read -f write -f __libc_start_main", "gzip -c data >/dev/null"),
    "xz, all of liblzma": ("-f '*@liblzma'", "xz -1 -T1 -c data >/dev/null"),
    "sort, with threads": ("-f 'pthread_*' -f 'qsort*' -f fwrite_unlocked", "sort data >/dev/null"),
    "Python": ("-f 'Py_Run*' -f 'PyImport_*' -f 'PyRun_*' -f 'PyList_Sort'",
               "/usr/bin/python3 -c 'import json; json.dumps(sorted(open(\"data\")))'"),
}


def record(patterns: str, command: str, path: str) -> str:
    subprocess.run(f"{selfmon} run -o {path} {patterns} -- sh -c \"$JOB\"", shell=True, check=True,
                   env={**os.environ, "JOB": command}, stderr=subprocess.DEVNULL)
    return path


def is_regression(old: list[str], new: list[str]) -> bool:
    for side, paths in ("old", old), ("new", new):
        shutil.rmtree(side, ignore_errors=True)
        os.mkdir(side)
        for path in paths:
            os.link(path, f"{side}/{path}")
    return subprocess.run([selfmon, "compare", "old", "new"], stdout=subprocess.DEVNULL).returncode != 0


def spread(paths: list[str]) -> float:
    """By how much the slowest run's total in regions exceeds the fastest one's."""
    totals = []
    for path in paths:
        with open(path) as file:
            totals.append(sum(region["events"]["wall-time"].get("net", 0)
                              for region in json.load(file)["regions"] if len(region["path"]) == 1))
    return float(max(totals) / min(totals) - 1)


def measure(name: str, patterns: str, command: str, count: int) -> None:
    runs = [record(patterns, command, f"{i}.json") for i in range(count + 5)]
    single = sum(is_regression([runs[i]], [runs[i + 1]]) for i in range(count))
    triple = sum(is_regression(runs[i:i + 6:2], runs[i + 1:i + 6:2]) for i in range(count))
    doubled = [record(patterns, f"{command}; {command}", f"twice{i}.json") for i in range(count // 2)]
    passed: dict[bool, list[bool]] = {True: [], False: []}
    for i in range(len(doubled) - 2):
        old, new = runs[i:i + 3], doubled[i:i + 3]
        passed[max(spread(old), spread(new)) < 0.2].append(not is_regression(old, new))
    print(f"{name:20} false alarms: {single}/{count} with one run a side, {triple}/{count} with "
          f"three; doubled runs that passed: {sum(passed[True])}/{len(passed[True])} with a spread "
          f"under 20%, {sum(passed[False])}/{len(passed[False])} with more", flush=True)


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    with open("data", "w") as data:
        data.writelines(f"{number * 7919 % 100003} {number}\n" for number in range(40000))
    for title, (wrapped, job) in PROGRAMS.items():
        measure(title, wrapped, job, max(int(sys.argv[1]) if sys.argv[1:] else 100, 8))
