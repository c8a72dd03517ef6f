# SPDX-License-Identifier: MIT
"""Times each command of the CLI, start-up included, on a small input and on a large one.

Usage: cli.py SELFMON LIBSELFMON
"""
import contextlib
import ctypes
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

SMALL_ROUNDS, LARGE_ROUNDS = 7, 2
# Neighbours differ in protection, so the kernel cannot merge them.
MAPPER = """import ctypes, mmap, sys
kept = [mmap.mmap(-1, 1, mmap.MAP_PRIVATE, 1 + i % 2 * 2) for i in range(int(sys.argv[1]))]
print(ctypes.cast(ctypes.CDLL(None).getenv, ctypes.c_void_p).value, flush=True)
sys.stdin.read()"""
RECORDER = """import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
for i in range(10 * int(sys.argv[2])):
    library.selfmon_region_begin(b"region %d" % (i // 10))
    library.selfmon_region_end(b"region %d" % (i // 10))"""
THREADS = """import threading
threads = [threading.Thread(target=sum, args=[range(200000)]) for _ in range(200)]
for thread in threads: thread.start()"""
CHILDREN = ["sh", "-c", "for i in $(seq 1000); do /bin/true; done"]
WITH_TRACEFS = ["unshare", "--mount", "sh", "-c",
                'mount -t tracefs tracefs /sys/kernel/tracing && exec "$@"', "-"]


def cpu_ms(command: list[str], rounds: int, source: str = os.devnull) -> float | None:
    """The least CPU time of the process without its children, or None if it failed."""
    times = []
    for _ in range(rounds):
        with open(source, "rb") as stdin, subprocess.Popen(
                command, stdin=stdin, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
            os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
            clock = ctypes.c_int()
            if ctypes.CDLL(None).clock_getcpuclockid(child.pid, ctypes.byref(clock)):
                sys.exit("cannot read the CPU clock of a child")
            times.append(1000 * time.clock_gettime(clock.value))
        if child.returncode:
            return None
    return min(times)


@contextlib.contextmanager
def process_with(mappings: int) -> Iterator[tuple[str, int]]:
    """Gives the pid of a process with so many more mappings, and an address in its libc."""
    with subprocess.Popen([sys.executable, "-c", MAPPER, str(mappings)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as target:
        assert target.stdout
        yield str(target.pid), int(target.stdout.readline())


def record_regions(library: str, count: int) -> str:
    path = f"{count}.json"
    subprocess.run([sys.executable, "-c", RECORDER, library, str(count)], check=True,
                   env={**os.environ, "SELFMON_OUTPUT": path})
    return path


def show(what: str, command: list[str], rounds: int, source: str = os.devnull) -> None:
    took = cpu_ms(command, rounds, source)
    print(f"{what:<52}", "  skipped: it fails here" if took is None else f"{took:8.1f}", flush=True)


def time_small(selfmon: str, library: str) -> None:
    regions = record_regions(library, 10)
    with process_with(0) as (pid, address):
        for what, *arguments in [
                ("--version", "--version"),
                ("list", "list"),
                ("doctor", "doctor"),
                ("demo", "demo"),
                ("stat -- true", "stat", "true"),
                ("profile -e cpu-clock:u -- true", "profile", "-e", "cpu-clock:u", "true"),
                ("profile -e page-faults:k -- true", "profile", "-e", "page-faults:k", "true"),
                ("stat -p, python3", "stat", "-p", pid, "true"),
                ("profile -p, python3", "profile", "-p", pid, "true"),
                ("run -- true", "run", "true"),
                ("run -f malloc -- true", "run", "-f", "malloc", "true"),
                ("maps, of python3", "maps", pid),
                ("resolve, one address in libc", "resolve", pid, hex(address)),
                ("disasm, at that address", "disasm", pid, hex(address)),
                ("buildid-list, one file", "buildid-list", library),
                ("report, 10 regions", "report", regions),
                ("report --since, 10 regions", "report", regions, "--since", regions),
                ("report -o x.html, 10 regions", "report", regions, "-o", "x.html"),
                ("compare, 10 regions", "compare", regions, regions)]:
            show(what, [selfmon, *arguments], 1 if what == "demo" else SMALL_ROUNDS)


def time_large(selfmon: str, library: str) -> None:
    regions = record_regions(library, 10_000)
    threads = [sys.executable, "-c", THREADS]
    show("list, with tracepoints", [*WITH_TRACEFS, selfmon, "list"], LARGE_ROUNDS)
    for what, *arguments in [
            ("stat, 64 events, 1,000 children", "stat", "-e", ",".join(["faults"] * 64), *CHILDREN),
            ("profile -g, 1,000 children", "profile", "-g", *CHILDREN),
            ("profile -g, 200 threads of python3", "profile", "-g", *threads),
            ("profile -F 40000, the same", "profile", "-F", "40000", *threads),
            ("run, 1,000 children", "run", *CHILDREN),
            ("run -f malloc, 1,000 children", "run", "-f", "malloc", *CHILDREN),
            ("run -f '*', python3", "run", "-f", "*", sys.executable, "-c", "1"),
            ("run -f uv_run, node", "run", "-f", "uv_run", "node", "-e", "1"),
            ("report, 10,000 regions", "report", regions),
            ("report --since, 10,000 regions", "report", regions, "--since", regions),
            ("report -o x.html, 10,000 regions", "report", regions, "-o", "x.html"),
            ("compare, 10,000 regions", "compare", regions, regions)]:
        show(what, [selfmon, *arguments], LARGE_ROUNDS)
    with process_with(60_000) as (pid, _):
        show("maps, 60,000 mappings", [selfmon, "maps", pid], LARGE_ROUNDS)
        for command in "stat", "profile":
            show(f"{command} -p, 60,000 mappings", [selfmon, command, "-p", pid, "true"], LARGE_ROUNDS)
    with process_with(0) as (pid, address):
        offsets = random.Random(1).choices(range(1 << 20), k=1_000_000)
        with open("addresses", "w", encoding="ascii") as file:
            file.writelines(f"{address + offset:x}\n" for offset in offsets)
        show("resolve, 1,000,000 addresses in libc", [selfmon, "resolve", pid], LARGE_ROUNDS,
             "addresses")


def main() -> None:
    selfmon, library = (os.path.realpath(path) for path in sys.argv[1:])
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        print(f"\n{'selfmon, without the command that it watches':<52}   CPU ms")
        time_small(selfmon, library)
        time_large(selfmon, library)


main()
