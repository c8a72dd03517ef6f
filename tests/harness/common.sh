# SPDX-License-Identifier: MIT
# shellcheck shell=bash
set -eu
export PATH=$SELFMON_TEST_BUILDDIR/tests/harness:$SELFMON_TEST_BUILDDIR/tests:$PATH
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

# expect STATUS PATTERN COMMAND...: the command's status, and a line of its output, which is in out.
expect() {
	local status=0 wanted=$1 pattern=$2
	shift 2
	"$@" >out 2>&1 || status=$?
	if [ "$status" != "$wanted" ] || ! grep -Eq -e "$pattern" out; then
		cat out
		echo "FAILED: $* gave status $status; wanted $wanted and /$pattern/"
		exit 1
	fi
}

# has PATTERN: the output of the last expect has this line too.
has() {
	mv out last
	expect 0 "$1" cat last
}
