#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# No region, no writer and nothing in the report at exit uses the host's malloc.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

if [[ ${CFLAGS-} == *-fsanitize* ]]; then
	echo "skipped: a sanitizer has a malloc of its own"
	exit 77
fi
link "$CC" -D_GNU_SOURCE -I"$source_dir"{,/src} "$source_dir"/tests/{region/heapless,result/fixture}.c -lm -pthread -o host

./host 2>err
has '^  inner +300 ' err
SELFMON_BUDGET=2% SELFMON_EVENTS=cycles:u,L1-dcache-load-misses,r00c0,page-faults,cpu-migrations ./host 2>err
has '^  inner +300 ' err
for extension in txt json csv prom trace html folded; do
	SELFMON_TRACE=2 SELFMON_OUTPUT=exit-%h.$extension ./host "saved.$extension"
	has inner exit-*."$extension"
	has 'hash|probe' "saved.$extension"
done
