#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Each library exports exactly what its headers declare, inline functions too, under a version.
set -euo pipefail
export LC_ALL=C
# shellcheck source=tests/install/functions.sh
. "$SELFMON_TEST_SRCDIR/tests/install/functions.sh"

include=$SELFMON_TEST_SRCDIR/include/selfmon
cd "$SELFMON_TEST_BUILDDIR/.libs"
if [[ ! -e libselfmon.so ]]; then
	echo "skipped: this build has no shared libraries"
	exit 77
fi
status=0

# Sanitizers export a marker for each variable, and musl exports _init and _fini.
exported() {
	nm -D --defined-only --with-symbol-versions "$@" | awk '$2 != "A" && $3 ~ /^[^_]/ { print $3 }'
}

# check LIBRARY HEADER [HEADER_OF_THE_LIBRARY_BELOW]
check() {
	local declared

	[[ -e $1.so ]] || return 0
	declared=$(declared_names "$include/.." "$include/$2" |
		comm -23 - <([[ -z ${3-} ]] || declared_names "$include/.." "$include/$3"))
	[[ -n $declared ]]
	echo "$1: $(wc -l <<<"$declared") names"
	diff -U0 --label declared --label "exported by $1" <(echo "$declared") \
		<(exported "$1.so" | grep -v '^smi_.*@@SELFMON_PRIVATE' |
			sed -E 's/@@SELFMON_[0-9.]+$//; t; s/$/ (no version)/' | sort) || status=1
	# A name that a release has exported must stay, whatever the headers say.
	diff -U0 --label declared --label "in $1.map" <(echo "$declared") \
		<(grep -o 'selfmon_[a-z0-9_]*' "$SELFMON_TEST_SRCDIR/exports/$1.map" | sort) || status=1
}

check libselfmon-core core.h
check libselfmon selfmon.h core.h
check libselfmon-bench bench.h selfmon.h
check libselfmon-machine machine.h selfmon.h

# needs_only LIBRARY PATTERN
needs_only() {
	! readelf -d "$1" | sed -n 's/.*NEEDED.*\[\(.*\)\]/\1/p' |
		grep -vE "^(ld-linux|lib(c|dl|pthread|[a-z]*san|$2)\.so)" | sed "s/^/$1 must not need /" | grep .
}

needs_only libselfmon-core.so c || status=1
needs_only libselfmon.so 'm|jansson|selfmon-core' || status=1
exit $status
