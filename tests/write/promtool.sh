#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The Prometheus text passes Prometheus's own checker, and has no series twice.
# shellcheck source=tests/write/common.sh
. "$SELFMON_TEST_SRCDIR/tests/write/common.sh"

command -v promtool >/dev/null || skip "promtool is not installed (Debian: prometheus)"

selfmon report sample.json --threads -o sample.prom
selfmon report hostile.json --threads -o hostile.prom
selfmon report sample.json hostile.json sample.json -o merged.prom
selfmon report "$here/team.json" --threads -o team.prom
for file in *.prom; do
	promtool check metrics <"$file"
	! sed 's/ [^ ]*$//' "$file" | sort | uniq -d | grep . || fail "$file repeats a series"
done
