#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Which processes selfmon top can read, and what it says about the others.
# shellcheck source=tests/top/common.sh
. "$SELFMON_TEST_SRCDIR/tests/top/common.sh"

# Root may read any process, unless it gives that right up.
top=(selfmon top -d 0.2 -n 1)
((EUID)) || top=(setpriv --bounding-set=-sys_ptrace "${top[@]}")
"${top[@]::${#top[@]}-6}" true || { echo "skipped: root cannot give up its right to trace" && exit 77; }

# start COMMAND...: the command is to write ready-PID.txt, which sets $server.
start() {
	stop_server
	rm -f ready-*
	"$@" 2>/dev/null &
	eventually compgen -G 'ready-*.txt' >/dev/null || fail "$* did not start"
	server=$(compgen -G 'ready-*.txt' | tr -dc 0-9)
}

# refuses PATTERN COMMAND...
refuses() {
	! "${@:2}" "$server" >out 2>err || fail "${*:2} worked"
	has "$1" err
}

sees_work() {
	"$@" "$server" --json >window.json && grep -q '"name":"work"' window.json
}

start subject thread hide report=ready-%p.txt await=never
refuses 'may not|not allowed|denied|forbid' "${top[@]}"
start selfmon run -- subject thread hide report=ready-%p.txt await=never
sees_work "${top[@]}" || fail "a process under selfmon run was not read"

# It has no region until top has looked at it.
for launcher in env 'selfmon run --'; do
	rm -f go
	# shellcheck disable=SC2086 # the launcher has several words
	start $launcher subject report=ready-%p.txt await=go thread await=never
	selfmon top -d 0.05 -n 2 "$server" >out || fail "top failed before the first region"
	touch go
	eventually sees_work selfmon top -d 0.2 -n 1 || fail "the first regions were not seen"
done

cat >other.c <<'END'
#include <stdio.h>
#include <unistd.h>
struct { char magic[16]; void *self; char version[16]; long long rest[2]; } beacon = {
	"selfmon regions", &beacon, "9.9.9", { 1 } };
int main(int argc, char **argv)
{
	char name[32];
	if (argc > 1)
		beacon.self = argv;
	snprintf(name, sizeof(name), "ready-%d.txt", getpid());
	fclose(fopen(name, "w"));
	return pause();
}
END
read -ra compiler <<<"$CC"
"${compiler[@]}" other.c -o other
start ./other
refuses 'another version of the library \(9.9.9\)' selfmon top -n 1
start ./other without
refuses 'has no regions' selfmon top -n 1
