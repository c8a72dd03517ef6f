# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

# eventually COMMAND...: succeeds as soon as the command does. Only a hang reaches the limit.
eventually() {
	local tries

	for ((tries = 0; tries < 1200; tries++)); do
		! "$@" || return 0
		sleep 0.05
	done
	return 1
}

stop_server() {
	[[ -z ${server-} ]] || { kill -KILL "$server" && wait "$server"; } 2>/dev/null || true
	server=
}

# start_server EXTRA_REGIONS: sets $server to its pid, once live.json is past the warm-up.
start_server() {
	rm -f live.json
	SELFMON_EVENTS=page-faults SELFMON_INTERVAL=50ms SELFMON_OUTPUT=$PWD/live.json \
		"$build_dir/tests/top/server" "$@" >/dev/null &
	server=$!
	eventually grep -qs '"reply"' live.json || fail "the server did not start"
}

if ((EUID)) && grep -qsv 0 /proc/sys/kernel/yama/ptrace_scope; then
	echo "skipped: Yama does not let this user read another process"
	exit 77
fi
trap 'stop_server; rm -rf "$scratch"' EXIT
