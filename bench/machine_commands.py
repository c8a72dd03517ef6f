# SPDX-License-Identifier: MIT
"""Times `selfmon resolve` and `selfmon buildid-list` beside their peers.

Usage: machine_commands.py SELFMON LIBRARY...
"""
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile

ADDRESSES = 100_000
ROUNDS = 3
LOADER = "import ctypes, sys; ctypes.CDLL(sys.argv[1]); print(flush=True); sys.stdin.read()"


def text_of(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def cpu_ms(command: list[str], addresses: list[int], rounds: int = ROUNDS) -> float:
    """The least user and system time of the whole process, or infinity if it is not installed."""
    best = float("inf")
    with tempfile.TemporaryFile("w+") as file:
        file.writelines(f"{address:#x}\n" for address in addresses)
        for _ in range(rounds if shutil.which(command[0]) else 0):
            file.seek(0)
            child = subprocess.Popen(command, stdin=file, stdout=subprocess.DEVNULL)
            _, child.returncode, usage = os.wait4(child.pid, 0)
            if child.returncode:
                sys.exit(f"{command[0]} failed")
            best = min(best, 1000 * (usage.ru_utime + usage.ru_stime))
    return best


def compare_resolve(selfmon: str, library: str) -> None:
    found = re.search(r" \.text +\w+ +(\w+) \w+ (\w+)", text_of("readelf", "-SW", library))
    assert found, f"{library} has no code"
    start, size = int(found[1], 16), int(found[2], 16)
    linked = random.Random(1).choices(range(start, start + size), k=ADDRESSES)
    with subprocess.Popen([sys.executable, "-c", LOADER, library], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        assert target.stdout
        target.stdout.readline()
        first = next(line for line in text_of(selfmon, "maps", str(target.pid)).splitlines()
                     if line.endswith(library))
        bias = int(first.split("-")[0], 16)
        own = cpu_ms([selfmon, "resolve", str(target.pid)], [bias + at for at in linked])
        some = text_of(selfmon, "resolve", str(target.pid), *(hex(bias + at) for at in linked[:50]))
        has_lines = some.count("??:0") < 50
    binutils = cpu_ms(["addr2line", "-f", "-e", library], linked)
    llvm = cpu_ms(["llvm-symbolizer", "--no-inlines", "-e", library], linked)
    name = os.path.basename(library) + ("" if has_lines else " (no lines)")
    print(f"{name:<36} {own:8.0f} {binutils:10.0f} {llvm:16.0f} {min(binutils, llvm) / own:6.1f}x")


def main() -> None:
    selfmon = sys.argv[1]
    os.environ.pop("DEBUGINFOD_URLS", None)
    print(f"\nresolve, {ADDRESSES:,} addresses with lines, CPU ms")
    print(f"{'file':<36} {'selfmon':>8} {'addr2line':>10} {'llvm-symbolizer':>16} {'ratio':>7}")
    for library in sys.argv[2:]:
        compare_resolve(selfmon, os.path.realpath(library))
    own, perf = (cpu_ms([tool, "buildid-list", "-m"], [], 9) for tool in (selfmon, "perf"))
    print(f"\nbuildid-list -m, CPU ms: selfmon {own:.0f}, perf {perf:.0f}")


main()
