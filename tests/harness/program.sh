#!/bin/bash
# SPDX-License-Identifier: MIT
# The command lines of a benchmark program and of `selfmon compare`.
# shellcheck source=tests/harness/common.sh
. "$SELFMON_TEST_SRCDIR/tests/harness/common.sh"
brief=(subject --time 20ms)

expect 0 '^work/1000$' subject --list
expect 0 '^work/100 .* (converged|time limit)' "${brief[@]}" --filter 'work|absent' --json old.json \
	-o old.html -o old.csv
expect 0 'absent.*no such device' cat old.json
expect 0 'work/1000' cat old.html
expect 0 'work/1000' cat old.csv
expect 0 '^hypervisor: ' selfmon report old.json
expect 2 'broken failed: wrong answer' "${brief[@]}"
"${brief[@]}" -f work --json - 2>/dev/null >piped.json
expect 0 'work/1000' selfmon report piped.json

refused() {
	expect 2 "$1" env TRACE=1 subject "${@:2}"
	if grep -q '^ran' out; then
		echo "FAILED: a benchmark ran in spite of ${*:2}"
		exit 1
	fi
}
refused 'matches no benchmark' --filter nothing
refused 'cylces' --events cylces
refused 'no/such/x.json' --json no/such/x.json
refused 'format of x.png' -o x.png
refused 'only regions and profiles' -o x.folded
refused 'two names' --compare work
refused 'two names' --compare a,b,c
refused 'is named "play"' --compare work,play
refused 'not a time' --time 1,5
refused 'not a percentage' --compare work,work --threshold x
refused 'go with --compare' --threshold 5
refused 'is not an option' work

expect 1 'wall-time .* worse' subject --compare work/100,work/1000 --json pair.json
expect 0 '^work/100 -> work/1000 +wall-time .*% to .*% +worse' selfmon report pair.json
expect 0 '^\| work/1000 -\\> work/100 \| wall-time .* better' subject --markdown -c 'work/1000, work/100'
expect 1 '^a<b, c> -> work/1000 .* worse' subject --compare 'a<b, c>,work/1000'
expect 0 'work/1000 -> work/1000' subject --compare work,work --threshold 20%

SLOWER=1 "${brief[@]}" -f work --json new.json >/dev/null
expect 1 '2 regressions' selfmon compare old.json new.json
expect 0 'better' selfmon compare new.json old.json
expect 0 'No regression of 900%' selfmon compare old.json new.json --threshold 900
expect 0 '^\| work/100 \| wall-time .*\| same' selfmon compare old.json old.json --markdown
expect 1 '"regressions": ?2' selfmon compare - new.json --json <old.json
mkdir old new empty
for run in 1 2 3; do
	cp old.json old/$run.json
	cp new.json new/$run.json
done
expect 1 '2 regressions' selfmon compare old new
expect 2 'has 0 .json files' selfmon compare old empty
expect 2 'missing.json' selfmon compare old.json missing.json
expect 2 'old.csv' selfmon compare old.json old.csv
expect 2 'has no "ipcc"' selfmon compare old.json new.json --metric ipcc
expect 2 'OLD and NEW' selfmon compare old.json
HWLOC_SYNTHETIC='pack:3 core:5 pu:1' "${brief[@]}" -f work --json other.json >/dev/null
expect 0 'machines differ.*topology' selfmon compare old.json other.json --threshold 900

SELFMON_OUTPUT=old-regions.json subject --regions
SLOWER=1 SELFMON_OUTPUT=new-regions.json subject --regions
# On a busy machine, task-clock may be what shows it.
expect 1 '^2 regressions' selfmon compare old-regions.json new-regions.json
expect 1 '^job/step +task-clock/call .* worse' selfmon compare --per-call -m task-clock {old,new}-regions.json
expect 2 'in common' selfmon compare old.json new-regions.json

# Two builds.
build() {
	printf '#!/bin/sh\n%s exec subject "$@"\n' "$2" >"$1"
	chmod +x "$1"
}
build plain ''
build slower SLOWER=1
build failing FAIL=1
build crashing CRASH=1
build shuffling SHUFFLE=turn
builds=(selfmon compare --run --time 20ms)
expect 1 '^work/1000 +wall-time .* worse' "${builds[@]}" plain slower
has 'broken failed in ./slower: wrong answer'
expect 0 '^work/100 +wall-time .* better' "${builds[@]}" slower plain -- --filter '^work/100$'
expect 1 'a<b, c> failed: as asked' "${builds[@]}" plain failing --threshold 900
expect 1 'a<b, c> failed: the program died of signal 9' "${builds[@]}" plain crashing --threshold 900
has '^1 regression'
expect 1 '^work/100 .* worse' env TWICE=1 "${builds[@]}" plain slower -- -f '^work/100$'
has '^a<b, c> +wall-time'
# The first launch points the wrong way, and the time is up long before the sixth.
build unlucky 'mkdir old-launch 2>/dev/null && export SLOWER=1;'
build lucky 'mkdir new-launch 2>/dev/null || export SLOWER=1;'
selfmon compare --run --time 1ms unlucky lucky -f '^work/1000$' >out || (($? == 1))
has 'launched ([7-9]|[1-9][0-9]) times'
expect 2 'another order of them, each time' "${builds[@]}" plain shuffling -f '^work/100$'
expect 2 'no benchmark can be compared' "${builds[@]}" plain plain -f broken
expect 2 'in common that the filter matches' "${builds[@]}" plain plain -f nothing
expect 2 'true exited with status 0 without offering' "${builds[@]}" plain true
expect 2 'cannot start ./missing' "${builds[@]}" plain ./missing
expect 2 'not among the events' "${builds[@]}" plain plain --metric ipcc
expect 2 'go with --run' selfmon compare old.json new.json --filter work

# Progress goes to a terminal only.
expect 1 '^0$' grep -c '% work' <("${brief[@]}" -f work 2>&1)
if command -v script >/dev/null && script -qec true /dev/null </dev/null; then
	expect 0 '0% work/100' script -qec 'subject --time 20ms -f work' /dev/null </dev/null
else
	echo 'skipped: progress needs script(1) and a pseudo-terminal'
fi
