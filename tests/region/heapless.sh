#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# No writer, and nothing in the report at exit, uses the host's malloc.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

if [[ ${CFLAGS-} == *-fsanitize* ]]; then
	echo "skipped: a sanitizer has a malloc of its own"
	exit 77
fi
link "$CC" -D_GNU_SOURCE -I"$source_dir"{,/src} "$source_dir"/tests/{region/heapless,result/fixture}.c -lm -o host

./host 2>err
has '^  inner +300 ' err
for extension in txt json csv prom trace html folded; do
	SELFMON_TRACE=1 SELFMON_OUTPUT=exit-%h.$extension ./host "saved.$extension"
	has inner exit-*."$extension"
	has 'hash|probe' "saved.$extension"
done
