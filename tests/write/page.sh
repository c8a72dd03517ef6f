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

# check CASE[+CASE...] WIDTH FILE [FRAGMENT], where the file is a result or a page
check() {
	{
		if [[ $3 == *.html ]]; then cat "$3"; else selfmon report -f html "$3"; fi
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

printf '%s\n' 'main 4096 2e8 1e8' 'main/<b> 4096 1e8 1e8' | report '"pid":1' >old.json
printf '%s\n' 'main 4096 4e8 1e8' 'main/<b> 4096 3e8 3e8' | report '"pid":1' >new.json
selfmon compare old.json new.json --html >change.html || (($? == 1))
check compared 1400 change.html

# The values lie on, and next to, the points at which the digits, the rounding or the prefix change.
awk 'BEGIN {
	split("1 1.001 1.125 1.5 9.94 9.995 10.25 12.04 99.95 100.5", values)
	split("1e-15 1e-5 0.01 0.1 1 1000 1e12", powers)
	split(",ns,%,B/s", units, ",")
	printf "{\"format\":1,\"regions\":[],\"changes\":["
	for (v in values) for (p in powers) for (u in units) {
		x = values[v] * powers[p]
		printf "%s{\"name\":\"row%d\",\"metric\":\"m\",\"unit\":\"%s\",", (n ? "," : ""), n, units[u]
		printf "\"old\":%g,\"new\":%g,\"change\":%g,\"low\":%g,\"high\":%g,\"verdict\":\"same\"}\n",
			x, -10 * x, x / 100, -x / 100, x
		n++
	}
	print "]}"
}' >numbers.json
check numbers 1400 numbers.json

awk 'BEGIN {
	printf "{\"format\":1,\"regions\":[],\"profile\":{\"event\":\"cpu-clock\","
	printf "\"modes\":\"user\",\"status\":\"exact\",\"samples\":40,\"frames\":["
	for (i = 0; i < 4000; i++)
		printf "%s{\"symbol\":\"f%d_%d\"}", (i ? "," : ""), i / 100, i % 100
	printf "],\"stacks\":["
	for (i = 0; i < 4000; i++)
		printf "%s%d", (i % 100 ? "," : (i ? "]}," : "") "{\"samples\":1,\"frames\":["), i
	print "]}]}}"
}' >deep.json
check deep 1400 deep.json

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
check place 1400 large.json
check linked 1400 large.json "$(sed -n 's/&amp;/\&/g; s/^<body data-link="\([^"]*\)".*/\1/p' large.dom)"
