#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Wraps every function of real programs. Their output must not change, and their calls must be those
# that Callgrind counts.
# shellcheck source=tests/hook/common.sh
. "$SELFMON_TEST_SRCDIR/tests/hook/common.sh"

command -v valgrind >/dev/null || skip "valgrind is missing"
read -ra includes <<<"$(pkg-config --silence-errors --cflags lua5.4)"
"${cc[@]}" -O2 "${includes[@]}" "$source_dir/tests/hook/real.c" -o real -pthread -Wl,--wrap=luaS_hash \
	-Wl,-Bstatic -lsqlite3 -llua5.4 -lz -Wl,-Bdynamic -lm -ldl ||
	skip "SQLite, Lua 5.4 or zlib is missing (Debian: libsqlite3-dev liblua5.4-dev zlib1g-dev)"

# prove PROGRAM [ARG]
prove() {
	echo "$*:"
	"./$1" "${@:2}" >alone
	selfmon run -o report.json -f "*@$1" -- "./$1" "${@:2}" >wrapped 2>errors
	cmp alone wrapped || fail "the output has changed"
	valgrind -q --tool=callgrind --callgrind-out-file=profile --compress-strings=no \
		--skip-plt=no --dump-instr=yes --dump-line=no --compress-pos=no "./$1" "${@:2}" >/dev/null
	python3 "$source_dir/tests/hook/callgrind.py" "$1" profile report.json errors ||
		fail "the calls differ"
}

prove real sqlite
prove real lua
prove real zlib
if [[ -e $build_dir/tests/hook-throws ]]; then
	objcopy --strip-debug "$build_dir/tests/hook-throws" throws
	prove throws
fi
