#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Runs the demo and the counter examples, and checks what they print.
set -euo pipefail
cd "$SELFMON_TEST_BUILDDIR"

expect() {
	grep -Eq -- "$2" <<<"$1" || { printf 'no /%s/ in:\n%s\n' "$2" "$1" && exit 1; }
}

if ! output=$(examples/counters 2>&1); then
	expect "$output" 'paranoid|seccomp|container|security'
	echo "skipped: $output"
	exit 77
fi
expect "$output" '^ +[1-9][0-9]+ task-clock +exact, by '
expect "$output" '^ +[1-9][0-9]* page-faults +exact, by '
[[ ! -x examples/libperf ]] || expect "$(examples/libperf)" '^[1-9][0-9]+ (instructions|ns of task-clock)'

# A library with a sanitizer cannot be loaded into a Python without one.
if [[ -e .libs/libselfmon-core.so.1 && ${CFLAGS-} != *-fsanitize* ]]; then
	expect "$(LD_LIBRARY_PATH=.libs python3 "$SELFMON_TEST_SRCDIR/examples/counters.py")" '^ +[1-9][0-9]+ page-faults'
fi

output=$(tests/selfmon demo)
expect "$output" '^loads, random +load +[0-9.]+ ns'
expect "$output" '^  selfmon, by .* [0-9.]+ ns$'
expect "$output" 'no PMU|software events|^instructions +(exact|multiplexed)'

tests/selfmon demo --json | python3 -c '
import json, os, sys
demo = json.load(sys.stdin)
first, second = demo["loops"][:2]
faults = [loop["events"]["page-faults"]["value"] / loop["items"] for loop in (first, second)]
# A sanitizer touches its shadow memory too.
most = 6 if "-fsanitize" in os.environ.get("CFLAGS", "") else 1.01
assert 1 <= faults[0] < most and faults[1] < 0.01, faults
assert demo["read"]["selfmon_ns"] > 0
for count in first["events"].values():
    assert ("value" in count) == (count["status"] in ("exact", "multiplexed")), count
'
status=0
tests/selfmon demo --bogus 2>/dev/null || status=$?
[[ $status == 2 ]]
