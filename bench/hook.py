# SPDX-License-Identifier: MIT
"""Usage: hook.py SELFMON BENCH/HOOK HOOK.C

Measures a wrapped call beside a region, uftrace and a uprobe, and what -f adds to a start.
"""
import os
import shutil
import subprocess
import sys
import tempfile
import time

selfmon, program, source = (os.path.abspath(path) for path in sys.argv[1:])
compiler = os.environ.get("CC", "cc").split()
run = [selfmon, "run", "-o", "out.json"]


def call_ns(*command: str) -> float:
    """The best of five runs, or NaN if the command cannot run here."""
    if not shutil.which(command[0]):
        return float("nan")
    runs = [subprocess.run(command, stdout=subprocess.PIPE, text=True) for _ in range(5)]
    return min(float("nan" if each.returncode else each.stdout) for each in runs)


def start_ms(*command: str) -> float:
    times = []
    for _ in range(9):
        start = time.monotonic()
        subprocess.run(command, check=True)
        times.append(time.monotonic() - start)
    return min(times) * 1000


def calls() -> None:
    def wrapped(*events: str) -> float:
        return call_ns(*run, *events, "-f", "plain", "--", program, "plain", "20000")

    def row(name: str, ours: float, peer: str, theirs: float) -> None:
        print(f"{name:30} {ours:6.1f} ns   {peer:15} {theirs:7.1f} ns   ratio {ours / theirs:.4f}")

    # uftrace cannot patch so small a function unless the compiler leaves room.
    subprocess.run([*compiler, "-O2", "-fpatchable-function-entry=5",
                    "-D_GNU_SOURCE", "-DSELFMON_DISABLE", source, "-o", "alone",
                    "-I", os.path.dirname(source) + "/../include"], check=True)
    uftrace = ["uftrace", "record", "--no-libcall", "--no-event", "-P", "^plain$"]
    usual = wrapped()
    print(f"{'Call, not wrapped':30} {call_ns(program, 'plain', '20000'):6.1f} ns")
    row("Wrapped, default events", usual, "SELFMON_REGION",
        call_ns(*run, "--", program, "region", "20000"))
    row("Wrapped, time only", wrapped("-e", "none"), "uftrace",
        call_ns(*uftrace, "./alone", "plain", "20000"))
    row("Wrapped, with page-faults", wrapped("-e", "page-faults"), "uftrace",
        call_ns(*uftrace[:3], *uftrace[4:], "-T", "plain@read=page-fault", "./alone", "plain", "2000"))
    row("Wrapped, default events", usual, "uprobe, return", call_ns(program, "uprobe", "500"))


def starts() -> None:
    with open("many.c", "w") as file:
        for i in range(10000):
            print(f"int f{i}(int n) {{ return n > {i} ? f{i}(n / 2) + f{i}(n / 3) : n; }}", file=file)
        print("int main(void) { return f1(0); }", file=file)
    subprocess.run([*compiler, "many.c", "-o", "many"], check=True)
    base = start_ms(*run, "--", "./many")
    for name, pattern in ("one function", "f1"), ("10,000", "f[0-9]*@many"):
        added = start_ms(*run, "-f", pattern, "--", "./many") - base
        print(f"{'Added to a start, ' + name:30} {added:6.1f} ms")


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    calls()
    starts()
