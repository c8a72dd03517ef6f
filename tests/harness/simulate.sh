#!/bin/bash
# SPDX-License-Identifier: MIT
# --simulate, and comparisons of what it counts.
# shellcheck source=tests/harness/common.sh
. "$SELFMON_TEST_SRCDIR/tests/harness/common.sh"
libraries=$SELFMON_TEST_BUILDDIR/.libs
read -ra cc <<<"$CC ${CPPFLAGS-}"

if [[ ${CFLAGS-} == *-fsanitize* || $CC == *musl* ]]; then
	echo 'skipped: valgrind does not run this build'
	exit 77
fi
# build FILE ARG...
build() {
	"${cc[@]}" -O2 -I"$SELFMON_TEST_SRCDIR/include" "$SELFMON_TEST_SRCDIR/tests/harness/$1" "${@:2}" \
		-L"$libraries" -Wl,-rpath,"$libraries" -lselfmon-bench
}

build simulated.c -o program
expect 2 'needs valgrind' env PATH=/nowhere ./program --simulate
if ! command -v valgrind >/dev/null || grep 'headers were missing' out; then
	echo 'skipped: valgrind is missing'
	exit 77
fi
expect 2 '"cycles" cannot be simulated' ./program --simulate --events cycles
expect 2 'takes no --time' ./program --simulate --time 1

expect 2 'modern failed: it uses an instruction that valgrind lacks' ./program --simulate --json old.json
has 'simulated'
PADDING=$(seq 300) ./program --simulate --json a-much-longer-name.json >/dev/null || true
BY_COLUMNS=1 ./program --simulate -f walk --json columns.json >/dev/null
python3 - <<'END'
import json
def counts(path):
    return {row["name"]: {event: (series["status"], series["median"]) for event, series in row["events"].items()}
            for row in json.load(open(path))["benchmarks"]}
old, columns = counts("old.json"), counts("columns.json")
assert old == counts("a-much-longer-name.json"), (old, counts("a-much-longer-name.json"))
assert old["hundred"]["instructions"] == ("simulated", 100), old
assert old["hundred"]["branches"][1] == 0 and old["paused"]["instructions"][1] == 101, old
assert old["walk"]["L1-dcache-load-misses"][1] == 0, old
assert 1000 <= columns["walk"]["L1-dcache-load-misses"][1] <= 1001, columns
assert old["stack/16384"]["cache-misses"][1] == 0 and old["stack/33554432"]["cache-misses"][1] > 500000, old
END
./program --simulate -f allocating --json alone.json >/dev/null
expect 1 '^allocating +instructions .* \+0.00% to \+0.00% +same' selfmon compare alone.json old.json -m instructions
expect 0 '^hundred +instructions .* same' selfmon compare old.json a-much-longer-name.json
expect 1 'L1-dcache-load-misses .* worse +counts as a regression' selfmon compare old.json columns.json
has '^walk +instructions .* same'
expect 1 '^hundred -> paused +instructions .*\+1.00% .* worse' ./program --simulate --compare hundred,paused --json pair.json
expect 0 '^hundred -> paused +instructions .*\+1.00% .* worse' selfmon report pair.json

# Only real threads make counts uncertain, and not a stall between two reads of the CPU clocks.
build stalling.c -I"$SELFMON_TEST_SRCDIR/src" -pthread -o stalling
expect 0 '^alone ' ./stalling --simulate -f alone
! grep 'Other threads' out || exit 1
expect 0 'Other threads ran beside it' ./stalling --simulate -f helped
expect 1 '^alone -> helped .* simulated, with threads' ./stalling --simulate --compare alone,helped

if [[ -e $SELFMON_TEST_BUILDDIR/tests/gbench/suite ]]; then
	expect 0 '^batched/100000 ' "$SELFMON_TEST_BUILDDIR/tests/gbench/suite" --simulate --benchmark_filter='batched|paused|^whole'
	has '^whole +#[1-9]'
fi
