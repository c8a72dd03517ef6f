#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Regions run clean under memcheck, with the default events and with ones that fail to open.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

command -v valgrind >/dev/null || { echo "skipped: valgrind is missing" && exit 77; }
[[ ${CFLAGS-} != *-fsanitize* ]] || { echo "skipped: valgrind cannot run a sanitizer" && exit 77; }

# The synonym lets valgrind find musl's malloc.
for events in '' cycles,page-faults,task-clock; do
	SELFMON_EVENTS=$events SELFMON_OUTPUT=report.json \
		valgrind -q --error-exitcode=9 --soname-synonyms=somalloc=NONE subject work fork 2>log ||
		{ cat log && fail "valgrind"; }
	[[ ! -s log ]] || { cat log && fail "valgrind complains"; }
	has '"task-clock"' report.json
done
