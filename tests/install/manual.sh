#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The generated manual has every function, command and option, and groff finds no fault in it.
set -euo pipefail
# shellcheck source=tests/install/functions.sh
. "$SELFMON_TEST_SRCDIR/tests/install/functions.sh"

include=$SELFMON_TEST_SRCDIR/include
selfmon=$SELFMON_TEST_BUILDDIR/tests/selfmon
cd "$SELFMON_TEST_BUILDDIR/man"
status=0

fail() {
	echo "$*"
	status=1
}

headers=()
for page in man3/selfmon-*.3; do
	grep -q ' \\- [A-Za-z]' "$page" || fail "the header of $page lacks a comment on its second line"
	page=${page#man3/selfmon-}
	headers+=("$include/selfmon/${page%.3}.h")
done
names=$(declared_names "$include" "${headers[@]}")
[[ $names == *selfmon_evsel_read* ]] || fail "found no functions in the headers"
for name in $names; do
	[[ $name != *_ && $name != *_slow ]] || continue
	if [[ -e man3/$name.3 ]]; then
		grep -q "[ *]$name(" "$(cut -d' ' -f2 "man3/$name.3")" || fail "no prototype of $name"
	elif grep -q "^SELFMON_.*[ *]$name(\|^$name(" "${headers[@]}"; then
		fail "no page for $name"
	fi
done

text=$(sed 's/\\-/-/g' selfmon.1)
for command in $("$selfmon" --help | awk '/^  [a-z]/ { print $1 }'); do
	section=$(sed -n "/^\.SS $command\$/,/^\.S[SH] /p" <<<"$text")
	[[ $section == *"selfmon $command"* ]] || fail "selfmon(1) lacks $command"
	for option in $("$selfmon" "$command" --usage | grep -oE -- '--[a-z][a-z-]*'); do
		[[ $option =~ ^--(help|usage)$ || $section == *"$option"* ]] ||
			fail "selfmon(1) lacks $command $option"
	done
done

if command -v groff >/dev/null; then
	for page in selfmon.1 man3/selfmon.3 man3/selfmon-*.3; do
		! groff -man -Tutf8 -ww -z "$page" 2>&1 | grep . || fail "groff objects to $page"
	done
fi
exit $status
