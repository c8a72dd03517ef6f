#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# selfmon top without a terminal, and selfmon report --since, on a running program.
# shellcheck source=tests/top/common.sh
. "$SELFMON_TEST_SRCDIR/tests/top/common.sh"

# refuses STATUS PATTERN ARG...
refuses() {
	local status=0

	selfmon "${@:3}" >out 2>err || status=$?
	[[ $status == "$1" ]] || fail "${*:3}: status $status, expected $1"
	has "$2" err
}

# A stall at either end of an interval skews its rate, so one good interval is enough.
has_rate() {
	selfmon top "$server" -d 0.5 -n 1 --json >window.json || fail "top failed"
	(expect window.json 'len(report["regions"]) == 3 and
		180 < region("request")["calls"] * 1e9 / report["processes"][0]["elapsed_ns"] < 220 and
		abs(region("request/lookup")["calls"] - 4 * region("request/reply")["calls"]) <= 8') >out 2>&1
}

has_table() {
	selfmon top "$server" -d 0.2 -n 2 --flat --sort calls >table || fail "top failed"
	[[ $(grep -A1 '^Region *\[Calls/s\] .* p99 *page-faults' table | grep -c '^lookup ') == 2 ]]
}

has_window() {
	cp live.json new.json
	selfmon report new.json --since old.json -o since.json || fail "--since failed"
	grep -q '"reply"' since.json
}

start_server 0
cp live.json old.json
eventually has_rate || fail "no interval had 200 requests a second: $(cat out)"
expect window.json 'region("request/reply")["events"]["wall-time"]["p50"] > 195000'
eventually has_table || fail "no tables: $(cat table)"
! grep -q $'\033\\|warm-up' table || fail "the table has a control sequence or an idle region"

eventually has_window || fail "--since found no calls"
expect since.json 'all(r["name"] != "warm-up" for r in report["regions"]) and
	region("request/reply")["calls"] == sum(sign * r["calls"]
		for sign, file in ((1, "new.json"), (-1, "old.json"))
		for r in json.load(open(file))["regions"] if r["name"] == "reply")'
refuses 1 'swap them' report old.json --since new.json
refuses 2 'cannot sort by "nothing"' top "$server" --sort nothing
refuses 2 'the delay must be' top "$server" -d 0
refuses 2 'process ID' top

selfmon top "$server" -d 0.1 >table 2>err &
top=$! ended=$server
eventually grep -q '^Region' table || fail "top printed nothing"
stop_server
wait "$top" || fail "top failed when the process ended"
has "process $ended has ended" err
refuses 1 . top "$ended" -n 1

start_server 0
refuses 1 'different processes' report live.json --since old.json
