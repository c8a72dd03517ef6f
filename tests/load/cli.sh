#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# selfmon report as a user runs it.
# shellcheck source=tests/write/common.sh
. "$SELFMON_TEST_SRCDIR/tests/write/common.sh"

# refuses STATUS MESSAGE ARG...
refuses() {
	local status=0
	selfmon report "${@:3}" >out 2>err || status=$?
	[[ $status == "$1" && ! -s out ]] || fail "report ${*:3}: status $status, expected $1"
	grep -qF -- "$2" err || fail "report ${*:3}: $(cat err)"
}

selfmon report sample.json --json >plain.json
{
	printf '\xef\xbb\xbf'
	sed 's/^/\t  /; s/$/\r/' sample.json
} | selfmon report - --json | cmp - plain.json

# A file may have any size.
{
	head -n 1 sample.json
	head -c 257M /dev/zero | tr '\0' ' '
	tail -n +2 sample.json
} | selfmon report - --json | cmp - plain.json

selfmon report sample.json plain.json -o m.json -o m.csv -o m.prom -o m.html -o m.trace.json \
	-o m.folded -o m.txt --details
grep -q '"path":\["build","hash"\],"calls":400' m.json
grep -q '^region,hash,build/hash,' m.csv
grep -q '^# TYPE selfmon_region_calls_total counter' m.prom
grep -q '^<!DOCTYPE html>' m.html
grep -q '"traceEvents"' m.trace.json
grep -qx 'main;probe 120000' m.folded
grep -q 'Imbalance of wall-time between processes' m.txt
selfmon report m.json --json | cmp - m.json

selfmon report sample.json sample.json --flat --json >flat.json
grep -q '"path":\["hash"\],"calls":400' flat.json
! grep -q '"path":\["[a-z]*",' flat.json || fail "--flat left a nested region"

COLUMNS=60 selfmon report hostile.json --threads >narrow
grep -q 'Thread 102' narrow
! grep -q $'\033' narrow || fail "a name reached the terminal as a control sequence"
(($(LC_ALL=C.UTF-8 wc -L <narrow) <= 60)) || fail "the table is wider than \$COLUMNS"

head -c 3000 sample.json >cut.json
refuses 1 'cut.json: it is truncated' sample.json cut.json -o never.json
[[ ! -e never.json ]] || fail "a failed merge left a file"
refuses 1 'm.csv: it is not a selfmon result' m.csv
refuses 1 'no/out.csv: No such file' sample.json -o no/out.csv
refuses 2 'cannot tell the format of out.xlsx' sample.json -o out.xlsx
refuses 2 'there is no format "xml"' sample.json -f xml
refuses 2 'width must be a whole number' sample.json --width wide
refuses 2 'at least one JSON file'
