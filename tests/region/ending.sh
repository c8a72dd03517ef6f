#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# However a program ends, it leaves its report, and ends as it would have.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

# ends STATUS HOW
ends() {
	local status=0

	rm -f r.json
	SELFMON_OUTPUT=${output-r.json} timeout -s KILL 60 ending "$2" || status=$?
	((status == $1)) || fail "$2 ended with status $status, not $1"
}

for name in INT TERM HUP; do
	ends $((128 + $(kill -l $name))) $name
	expect_calls r.json 'main/serve=2 main=1'
	expect r.json 'region("main")["unfinished_calls"] == 1'
done
ends 15 handled
expect_calls r.json 'main/serve=2 main=1'
ends 0 ignored
ends 1 chained
expect_calls r.json 'main/serve=3 main=1'
ends 0 has-handler
SELFMON_SIGNALS=0 ends 1 has-handler
if unshare --fork --pid true 2>/dev/null && [[ ${CFLAGS-} != *-fsanitize* ]]; then
	! SELFMON_OUTPUT=r.json unshare --fork --pid ending has-handler || fail "PID 1 has a handler"
else
	echo "skipped: PID 1, which needs a namespace and no sanitizer"
fi
if [[ ${CFLAGS-} != *sanitize=thread* ]]; then # it holds the timer's signal back
	output='' ends 143 stuck
	ends 143 busy
	has '"busy"' r.json
fi

SELFMON_TRACE=100 ends 0 open
expect_calls snapshot.json 'main/serve=1 main/sleep=0 main=0 suspended=0 worker=0'
expect snapshot.json 'all(r.get("open_calls", 0) + r["calls"] == 1 for r in report["regions"])'
expect_calls r.json 'main/serve=1 main/sleep=1 main=1 suspended=1 worker=1'
for path in main main/sleep suspended worker; do
	expect r.json "region('$path')['unfinished_calls'] == 1 and
region('$path')['events']['wall-time']['sum'] > 99e6"
	expect r.json "region('$path')['events']['task-clock']['sum'] + 90e6 <
region('$path')['events']['wall-time']['sum']"
done
expect r.json 'region("main")["events"]["wall-time"]["self"] + 99e6 <
region("main")["events"]["wall-time"]["sum"] and len(report["trace"]) == 5'
# Another thread has locked stderr.
output='' ends 0 open 2>err
has '^> worker +1 ' err
SELFMON_INTERVAL=10ms output='' ends 0 locked 2>err
has '^serve +1 ' err

ends 0 jump
expect r.json 'region("left")["calls"] == 0 and region("left")["abandoned_calls"] == 1'
if [[ ${CFLAGS-} != *-fsanitize* ]]; then # it needs a larger stack itself
	ends 0 small
	expect_calls r.json serve=1
fi

for how in fclose reuse; do
	output='' ends 0 $how
	has '^serve +1 ' selfmon-[0-9]*.txt
	[[ ! -s data ]] || fail "the report went into the program's own file"
	rm selfmon-*.txt
done
