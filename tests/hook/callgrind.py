# SPDX-License-Identifier: MIT
"""Usage: callgrind.py PROGRAM CALLGRIND.OUT REPORT.JSON ERRORS

Checks that each function of a program that was not refused has the calls that Callgrind counted.
Callgrind takes every jump for a call on ARM64, so this counts how often each first instruction ran.
"""
import collections
import json
import subprocess
import sys


def output_of(*command: str, text: str = "") -> list[str]:
    return subprocess.run(command, input=text, text=True, check=True,
                          stdout=subprocess.PIPE).stdout.splitlines()


def addresses_in(program: str) -> dict[str, str]:
    """Gives each spelling of each function a key. Aliases and namesakes share theirs."""
    keys: dict[str, str] = {}
    plain = [line.split() for line in output_of("nm", "--defined-only", program)]
    shown = output_of("c++filt", "-i", text="".join(fields[2] + "\n" for fields in plain))
    for (address, kind, name), demangled in zip(plain, shown):
        if kind in "tTwW" and not name.startswith("$") and not name.endswith(".cold"):
            keys[name] = keys[address] = keys.setdefault(demangled, keys.get(address, demangled))
    return keys


def main(program: str, profile: str, report: str, errors: str) -> int:
    keys = addresses_in(program)
    theirs: collections.Counter[str] = collections.Counter()
    ours: collections.Counter[str] = collections.Counter()
    module = previous = ""
    for line in open(profile):
        if line.startswith("ob="):
            module = line.rstrip()
        elif line.startswith("0x") and module.endswith(program) and not previous.startswith("calls="):
            address, count = line.split()[:2]
            if (key := f"{int(address, 16):016x}") in keys:
                theirs[keys[key]] += int(count)
        previous = line
    result = json.load(open(report))
    for region in result["regions"]:
        ours[keys[region["name"]]] += region["calls"] + region.get("abandoned_calls", 0)
    refused = {keys.get(line.strip()) for line in open(errors) if line.startswith("  ")}
    names = (set(theirs) | set(ours)) - refused
    wrong = [name for name in names if ours[name] != theirs[name]]
    for name in wrong:
        print(f"{name}: {ours[name]} calls, but Callgrind has {theirs[name]}")
    left = refused & set(theirs)
    print(f"{len(names)} functions with {sum(ours.values())} calls;", len(left),
          "that ran were refused:", *left)
    return bool(wrong) or len(names) < 10 or len(left) > 8 + len(names) // 20


sys.exit(main(*sys.argv[1:]))
