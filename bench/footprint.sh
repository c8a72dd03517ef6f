#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# What linking selfmon adds to an empty program: page faults and time at its start, and static size.
# Run it in the build directory.
set -euo pipefail
include=$(dirname "$(realpath "$0")")/../include
build=$PWD
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

echo 'int main(void) { return 0; }' >empty.c
cat >counter.c <<'END'
#include <selfmon/core.h>
int main(void)
{
	struct selfmon_evsel *evsel;
	uint64_t value;

	return selfmon_evsel_open(&evsel, "task-clock", NULL) || selfmon_evsel_mmap(evsel, 0) ||
	       selfmon_evsel_read(evsel, &value);
}
END

# start NAME LIBRARY...: prints the medians over 201 starts of an empty program with the libraries.
start() {
	cc -O2 empty.c -Wl,--no-as-needed,-rpath,"$build/.libs" -L"$build/.libs" "${@:2}" -o program
	python3 - "$1" <<'END'
import os, statistics, sys, time
faults, times = [], []
for _ in range(201):
    before = time.perf_counter_ns()
    faults.append(os.wait4(os.posix_spawn("./program", ["program"], {}), 0)[2].ru_minflt)
    times.append(time.perf_counter_ns() - before)
print(f"{sys.argv[1]:24}{statistics.median(faults):12}{statistics.median(times) / 1000:12.0f}")
END
}

# static_size FILE LIBRARY...
static_size() {
	cc -O2 -static -s -pthread -I"$include" -L"$build/.libs" "$@" -o program
	stat -c %s program
}

printf '%-24s%12s%12s\n' 'A start, linked with' 'page faults' us
start libc
start selfmon-core -lselfmon-core
start selfmon -lselfmon -lselfmon-core
start 'PAPI' -lpapi
if [[ -e $build/.libs/libselfmon-core.a ]]; then
	echo "One counter adds $((($(static_size counter.c -lselfmon-core) - $(static_size empty.c)) / 1000))" \
		"KB to a stripped static program."
fi
