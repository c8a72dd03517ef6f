#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Where and when whole programs leave their reports.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

subject 2>err
SELFMON_DISABLE=1 subject work 2>>err
[[ ! -s err ]] || fail "a report without regions"
subject work 2>err
has '^work +1 ' err

mkdir elsewhere
SELFMON_OUTPUT=' a.json ' subject atexit work elsewhere report=now.json
expect_calls a.json work=2
expect_calls elsewhere/now.json work=1
OMPI_COMM_WORLD_RANK=7 SELFMON_OUTPUT='%h-%r-%%-%p.json' subject work &
wait $!
expect_calls "$(uname -n)-7-%-$!.json" work=1

for order in 'work fork' 'fork work'; do
	read -ra actions <<<"$order"
	SELFMON_OUTPUT=f.json subject "${actions[@]}"
	expect_calls f.json work=1
	expect_calls f.[0-9]*.json child=1
	rm f.*
done

SELFMON_OUTPUT=missing/r.json subject work 2>err
has 'cannot write .*missing/r.json: No such file' err
has '^work +1 ' err
SELFMON_OUTPUT=r.xyz subject work 2>err
has 'cannot tell the format of r.xyz' err
has '^work +1 ' err

SELFMON_OUTPUT=- subject work >out
has '^work +1 ' out
! grep -q 'Net self' out || fail "the table has details that were not asked for"
SELFMON_OUTPUT=- SELFMON_DETAILS=1 subject work >out
has '^Region +Raw +Net +Net self ' out

SELFMON_OUTPUT=odd.json subject names
selfmon report odd.json odd.json -o twice.json -o twice.prom
[[ $(calls twice.json) == *'\xff/work=4 \xff=4'* ]] || fail "namesakes were not added up"
SELFMON_OUTPUT=odd.prom SELFMON_PER_THREAD=1 subject names thread
command -v promtool >/dev/null || echo "skipped: promtool, which is not installed"
for file in odd.prom twice.prom; do
	! command -v promtool >/dev/null || promtool check metrics <$file
	! sed 's/ [^ ]*$//' $file | sort | uniq -d | grep . || fail "$file repeats a series"
done

SELFMON_EVENTS=cylces SELFMON_INTERVAL=soon subject work thread 2>err
[[ $(grep -c 'SELFMON_EVENTS is ignored' err) == 1 ]] || fail "not reported once: $(cat err)"
has 'SELFMON_INTERVAL=soon is ignored' err
has task-clock err

SELFMON_INTERVAL=10ms SELFMON_OUTPUT=killed.json subject work await=killed.json kill &
if wait $! 2>/dev/null; then fail "not killed"; fi
expect_calls killed.json work=1
SELFMON_INTERVAL=0.01 SELFMON_OUTPUT=busy.json subject thread thread await=busy.json
[[ $(calls busy.json) == work=* ]] || fail "threads that run at exit left nothing"
if [[ ${CFLAGS-} != *sanitize=thread* ]]; then # its own thread keeps the process alive
	SELFMON_INTERVAL=10ms SELFMON_OUTPUT=last.json timeout 20 subject work pthread_exit
	expect_calls last.json work=1
fi

SELFMON_OUTPUT=t.trace.json subject work work
[[ $(grep -c '"work"' t.trace.json) == 2 ]] || fail "the trace lacks a call"

SELFMON_TRACE_LAST=2 SELFMON_OUTPUT=last.json subject names work
expect last.json 'len(report["trace"]) == 2 and report["trace"][-1]["name"] == "work" and
report["trace"][0]["name"] == "\\x01" and not report.get("dropped")'
SELFMON_TRACE_OVER=50ms SELFMON_OUTPUT=over.json ending ignored
expect over.json '"main" in [call["name"] for call in report["trace"]] and
all(call["values"][0] >= 50e6 for call in report["trace"])'

SELFMON_OUTPUT=tasks.json tasks >/dev/null
expect_calls tasks.json 'request/step=24 request=8'
SELFMON_OUTPUT=tasks.trace.json tasks >/dev/null
expect tasks.trace.json 'sorted(e["name"] + " " + e["ph"] for e in report["traceEvents"] if e["ph"] != "M") ==
["request b"] * 8 + ["request e"] * 8 + ["step X"] * 24'

# The flat tail has the one call that encloses all the others.
SELFMON_OUTPUT=nested.json subject nested
selfmon report --flat nested.json -o flat.json
expect flat.json 'region("work")["tail"]["events"]["wall-time"]["mean"] * region("work")["tail"]["calls"] >
region("work")["events"]["wall-time"]["max"]'

for name in one two; do
	echo "#include <selfmon/region.h>
	__attribute__((constructor)) static void run(void) { SELFMON_REGION(\"$name\"); }" >plugin.c
	link "${CC:-cc}" -shared -fPIC plugin.c -o $name.so
done
SELFMON_OUTPUT=p.json subject plugin=./one.so plugin=./two.so plugin=./one.so
expect_calls p.json 'one=2 two=1'

SELFMON_OUTPUT=c.json regions >/dev/null
expect_calls c.json 'build/insert=4096 build=2 search/probe=8192 search=2'
SELFMON_OUTPUT=cxx.json regions-cxx >/dev/null
expect_calls cxx.json 'size 1000/parse=1000 size 1000/sort=1 size 100000/parse=100000 '\
'size 100000/sort=1 size 100000=1 size 1000=1'

strict=(-DSELFMON_DISABLE -Wall -Wextra -Wpedantic -Werror -I"$source_dir/include" -c -o off.o)
for file in examples/regions.c examples/tasks.c tests/region/subject.c examples/regions_cxx.cc; do
	if [[ $file == *.c ]]; then command=${CC:-cc}; else command=${CXX:-c++}; fi
	read -ra compiler <<<"$command"
	"${compiler[@]}" "${strict[@]}" "$source_dir/$file"
	[[ $(nm -u off.o) != *selfmon* ]] || fail "$file still needs the library"
done

# Set-group-ID is as secure as set-user-ID, and gives the copy no power.
if ((EUID == 0)) && [[ ${CFLAGS-} != *sanitize* ]] && cp "$(command -v subject)" "$(command -v id)" . &&
	chgrp 65534 subject id && chmod g+s subject id && [[ $(./id -g) == 65534 ]]; then
	SELFMON_OUTPUT=secure.json SELFMON_DISABLE=1 ./subject work 2>err
	[[ ! -e secure.json ]] || fail "a set-group-ID program followed its environment"
	has '^work +1 ' err
else
	echo "skipped: the set-group-ID program, which needs root, no sanitizer and no nosuid mount"
fi
