#!/usr/bin/env python3
# SPDX-License-Identifier: MIT
"""Reads counters around Python code, through the exported twin of the inline read."""
import ctypes
import sys

selfmon = ctypes.CDLL("libselfmon-core.so.1")
selfmon.selfmon_last_error.restype = ctypes.c_char_p
selfmon.selfmon_set_open.argtypes = [ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p]
selfmon.selfmon_set_read.argtypes = [ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t]
selfmon.selfmon_set_close.argtypes = [ctypes.c_void_p]

EVENTS = ["task-clock", "page-faults", "context-switches"]


def check(result: int) -> None:
    if result < 0:
        sys.exit(selfmon.selfmon_last_error().decode())
    if result > 0:
        sys.exit("the counts are not exact")


def main() -> None:
    counters = ctypes.c_void_p()
    before = (ctypes.c_uint64 * len(EVENTS))()
    after = (ctypes.c_uint64 * len(EVENTS))()

    check(selfmon.selfmon_set_open(ctypes.byref(counters), ",".join(EVENTS).encode(), None))
    check(selfmon.selfmon_set_read(counters, before, len(EVENTS)))
    sorted(str(number) for number in range(200_000))
    check(selfmon.selfmon_set_read(counters, after, len(EVENTS)))
    selfmon.selfmon_set_close(counters)

    for name, start, end in zip(EVENTS, before, after):
        print(f"{end - start:12} {name}")


main()
