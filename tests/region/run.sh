#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# selfmon run reports every process of a command, however it ends.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

selfmon run --help &>/dev/null || { echo "skipped: run needs libperf" && exit 77; }
ulimit -c 0

# runs STATUS ARG...
runs() {
	local status=0

	rm -f r.json
	selfmon run -o r.json "${@:2}" 2>err || status=$?
	((status == $1)) || { cat err && fail "${*:2} ended with status $status, not $1"; }
}

for ending in 0:work 7:_exit 134:abort 137:kill; do
	runs "${ending%:*}" -- subject work open work nap "${ending#*:}"
	expect r.json 'region("work")["calls"] == 1 and region("open/work")["calls"] >= 1'
	expect r.json 'region("open")["unfinished_calls"] == 1 and region("open")["events"]["wall-time"]["sum"] > 99e6'
	expect r.json "any('without exit' in note for note in report.get('notes', [])) == (${ending%:*} != 0)"
	[[ ! -s err && $(ls -A) == $'err\nr.json' ]] || fail "something was left: $(ls -A) $(cat err)"
done

runs 0 -- ending open
expect_calls r.json 'main/serve=1 main/sleep=1 main=1 suspended=1 worker=1'
expect r.json 'region("worker")["events"]["task-clock"]["status"] == "exact"'
runs 0 -- ending jump
expect r.json 'region("left")["abandoned_calls"] == 1'
runs 1 -- ending has-handler
runs 143 -- ending TERM
expect_calls r.json 'main/serve=2 main=1'

runs 0 -- sh -c 'subject work fork work; subject clearenv work; subject work exec; subject; subject work kill; true'
expect_calls r.json 'child=1 work=6'
expect r.json 'len(report["processes"]) == 6 and sum(p["command"] in ("subject", "exe") for p in report["processes"]) == 6'
# The child is forked inside a region of its parent.
runs 0 -- subject open fork work
expect_calls r.json 'child=1 open/work=1 open=1'
runs 0 -- subject many
expect r.json 'len(report["regions"]) == 10000 and not any("missing" in note for note in report.get("notes", []))'
# shellcheck disable=SC2016 # the inner shell expands it
runs 0 -- bash -c 'for i in {1..100}; do subject work & done; wait'
expect_calls r.json work=100

runs 0 -- sh -c 'subject work report=ready.txt await=go & subject await=ready.txt'
touch go
expect_calls r.json work=1
has 'still running' r.json

SELFMON_TRACE=10 runs 137 -e page-faults -e task-clock -- subject work work kill
expect r.json 'len(report["trace"]) == 2 and [e["name"] for e in report["events"]][1:] == ["page-faults", "task-clock"]'
selfmon run -o t.trace.json -- subject work
has '"name":"work"' t.trace.json
selfmon run -- subject work 2>err
has '^work +1 ' err
runs 0 -- true
has 'No region ran' r.json
runs 127 -- ./missing
runs 2 -e cylces -- touch ran
[[ ! -e ran ]] || fail "the command ran with a wrong event"
