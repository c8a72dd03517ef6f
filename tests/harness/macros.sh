#!/bin/bash
# SPDX-License-Identifier: MIT
# What the optimiser leaves of a body, in C and C++. The flags are its own: a sanitizer would keep all.
# shellcheck source=tests/harness/common.sh
. "$SELFMON_TEST_SRCDIR/tests/harness/common.sh"
libraries=$SELFMON_TEST_BUILDDIR/.libs
read -ra link <<<"$CXX ${CXXFLAGS-} ${LDFLAGS-}"

is_flagged_alone() {
	LD_LIBRARY_PATH=$libraries ./program --time 20ms >table
	[ "$(grep -o '^[a-z_/0-9]* costs no more' table)" = 'gone_unused costs no more' ]
}

for language in "$CC -x c -std=c11" "$CXX -x c++ -std=c++17"; do
	read -ra compile <<<"$language ${CPPFLAGS-}"
	"${compile[@]}" -O3 -Wall -Wextra -Wpedantic -Wshadow -Werror -I"$SELFMON_TEST_SRCDIR/include" \
		-I"$SELFMON_TEST_BUILDDIR/include" -c "$SELFMON_TEST_SRCDIR/tests/harness/macros.c"
	"${link[@]}" macros.o -L"$libraries" -lselfmon-bench -lselfmon -lselfmon-core -o program
	# Without an instruction counter the flag rests on timings.
	is_flagged_alone || is_flagged_alone || is_flagged_alone || { cat table; exit 1; }
done
expect 2 'throws/1/2/threads:2 failed: it threw an exception: no luck' \
	env THROW=1 LD_LIBRARY_PATH="$libraries" ./program --time 5ms
has '^kept_result .* (converged|time limit)'
