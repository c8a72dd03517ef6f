#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Opens the HTML page in headless Chromium, where the scripts in page/ use it and check what they see.
# shellcheck source=tests/write/common.sh
. "$SELFMON_TEST_SRCDIR/tests/write/common.sh"

command -v chromium >/dev/null || skip "chromium is not installed"
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
	--disable-component-update --disable-sync --enable-logging=stderr
	--virtual-time-budget=10000)
((EUID)) || flags+=(--no-sandbox)

# check CASE[+CASE...] WIDTH FILE [FRAGMENT]
check() {
	{
		selfmon report -f html "$3"
		printf '<script>\n{\n%s\nrun("%s");\n}\n</script>\n' \
			"$(cat "$here"/page/{reader,regions,runs}.js)" "$1"
	} >"$1.html"
	HOME=$scratch timeout 120 chromium "${flags[@]}" --user-data-dir="$scratch/$1" \
		--window-size="$2,900" --dump-dom "file://$scratch/$1.html#${4-}" >"$1.dom" 2>"$1.log" || {
		if ((EUID)) && grep -qi sandbox "$1.log"; then
			skip "Chromium's sandbox is not available to this user"
		fi
		fail "$(cat "$1.log")"
	}
	! grep CONSOLE "$1.log" || fail "$1: the page logged an error"
	grep -q '^<body.* data-passed="yes">' "$1.dom" || fail "$1: the checks did not finish"
}

# report PROCESS: makes a result of lines with a path, its calls, total, self time and page faults.
report() {
	awk -v process="$1" '
	function event(name, sum, self) {
		return sprintf("\"%s\":{\"status\":\"exact\",\"sum\":%d,\"self\":%d,\"min\":0,\"max\":%d}",
			name, sum, self, sum)
	}
	BEGIN {
		printf "{\"format\":1,\"events\":[{\"name\":\"wall-time\",\"unit\":\"ns\"},"
		printf "{\"name\":\"page-faults\"}],\"processes\":[{%s}],\"regions\":[\n", process
	}
	{
		gsub("/", "\",\"", $1)
		printf "%s{\"path\":[\"%s\"],\"calls\":%d,\"events\":{%s,%s}}\n", (NR > 1 ? "," : ""), $1, $2,
			event("wall-time", $3, $4), event("page-faults", $5, $5)
	}
	END { print "]}" }'
}

check rounds+profile+events 1400 sample.json
check sample 1400 sample.json
check team 1400 "$here/team.json"
check hostile 500 hostile.json
check names+functions+benchmarks 1400 "$here/page/runs.json"

printf '%s\n' 'main 1 10e6 1e6' 'main/walk 1 9e6 5e6' 'main/walk/walk 1 4e6 3e6' \
	'main/walk/walk/leaf 1 1e6 1e6' | report '"pid":1' >recursion.json
check recursion 1400 recursion.json

# The last rank works longest, and the others wait for it in the region with the most time.
for rank in 0 1 2; do
	work=$((rank == 2 ? 7 : 1))e6 meet=$((rank == 2 ? 2 : 8))e6
	printf '%s\n' 'step 1 9e6 0' "step/work 1 $work $work" "step/meet 1 $meet $meet" |
		report "\"rank\":$rank,\"host\":\"node$((rank / 2))\",\"file\":\"rank$rank.json\"" >rank$rank.json
done
selfmon report rank?.json -o merged.json
check merged 800 merged.json

awk 'BEGIN {
	for (task = 0; task < 100; task++) {
		sum = 0
		for (step = 0; step < 99; step++)
			sum += time[step] = task == 0 && step == 50 ? 50000 : 1000 + 100 * task + step
		print "task" task, 1, sum, 0
		for (step = 0; step < 99; step++)
			print "task" task "/step" step, time[step] == 50000 ? 2 : 100, time[step], time[step], 1
	}
}' | report '"pid":1' >large.json
check large 1400 large.json
check linked 1400 large.json "$(sed -n 's/&amp;/\&/g; s/^<body data-link="\([^"]*\)".*/\1/p' large.dom)"
