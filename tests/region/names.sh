#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# No report replaces another of the same run, but each replaces that of an earlier run.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

reports() {
	local files=(r*.json)

	((${#files[@]} == $1)) || fail "there are ${files[*]}, not $1 reports"
}

for _ in 1 2 3; do
	SELFMON_OUTPUT=r.json subject work
	SELFMON_OUTPUT=r.json timeout 60 subject work report=r.json work
done
expect_calls r.json work=2
reports 1

SELFMON_OUTPUT=r.json subject work work work 'run=subject work; subject work work'
expect_calls r.json work=3
reports 3
rm r*.json

SELFMON_OUTPUT=r.json sh -c 'subject work; subject work work; true' 2>err
expect_calls r.json work=1
expect_calls r.[0-9]*.json work=2
has 'r.json holds another report of this run' err
rm r*.json

# These have no ancestor in common that has the variable, but run at the same time.
for rank in 1 2 3 4 5 6; do
	PMIX_RANK=0 SELFMON_OUTPUT=r%r.json subject work "report=ready-$rank.txt" await=go 2>/dev/null &
done
subject await=ready-{1..6}.txt
touch go
wait
reports 6
rm r*.json

for rank in 0 1; do
	PMIX_RANK=5 PMI_RANK=$rank SELFMON_OUTPUT=r%r.json subject work work 'run=subject work'
	expect_calls r$rank.json work=2
done
reports 4
rm r*.json

if [[ ! -e $build_dir/.libs/libselfmon.a || ${CFLAGS-} == *-fsanitize* ]] || ! ldd "$(command -v subject)" | grep -q libc.so.6; then
	echo "skipped: the plugin, which needs the static library, no sanitizer and a libc that unloads"
	exit
fi
# plugin NAME: builds NAME.so with a copy of the library of its own.
plugin() {
	link "$CC" -shared -fPIC -pthread "$1.c" -Wl,-Bsymbolic -Wl,--exclude-libs,ALL \
		"$build_dir"/.libs/libselfmon{,-core}.a -lm -o "$1.so"
}

cat >plugin.c <<'END'
#include <pthread.h>
#include <selfmon/selfmon.h>
static void *work(void *unused) { SELFMON_REGION("plugin"); return unused; }
__attribute__((constructor)) static void run(void)
{
	pthread_t thread;
	pthread_create(&thread, work(0), work, 0);
	pthread_join(thread, 0);
}
END
plugin plugin
SELFMON_OUTPUT=r.json subject plugin=./plugin.so{,} work 2>/dev/null
reports 3
loads=()
for _ in {1..30}; do loads+=(plugin=./plugin.so); done
# shellcheck disable=SC2016 # the program's own shell expands it
usage='grep VmSize /proc/$PPID/status; ls /proc/$PPID/fd'
SELFMON_EVENTS=cycles,dummy,page-faults,task-clock SELFMON_TRACE=1k \
	subject "${loads[@]}" "run=exec >before; $usage" "${loads[@]}" "run=exec >after; $usage" 2>/dev/null
diff before after || fail "loading a plugin again and again leaks"

# A plugin that is loaded before the program starts cannot tell an exit from dlclose().
cat >busy.c <<'END'
#include <pthread.h>
#include <selfmon/selfmon.h>
static void *work(void *unused) { for (;;) { SELFMON_REGION("busy"); } return unused; }
__attribute__((constructor)) static void run(void) { pthread_t thread; pthread_create(&thread, 0, work, 0); }
END
cat >loader.c <<'END'
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>
static void linger(int status, void *unused) { usleep(100000); }
__attribute__((constructor)) static void load(void)
{
	on_exit(linger, 0);
	dlopen("./busy.so", RTLD_NOW);
	usleep(100000);
}
END
plugin busy
link "$CC" -shared -fPIC loader.c -ldl -o loader.so
SELFMON_OUTPUT=busy.json LD_PRELOAD=./loader.so subject
has '"busy"' busy.json
