# SPDX-License-Identifier: MIT
# shellcheck shell=bash
set -euo pipefail
source_dir=$SELFMON_TEST_SRCDIR build_dir=$SELFMON_TEST_BUILDDIR
export PATH=$build_dir/tests/region:$build_dir/tests:$build_dir/examples:$PATH
unset SELFMON_EVENTS SELFMON_OUTPUT SELFMON_INTERVAL SELFMON_TRACE SELFMON_DISABLE SELFMON_BUDGET
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit

fail() {
	echo "FAILED: $*"
	exit 1
}

# has PATTERN FILE
has() {
	grep -Eq -e "$1" "$2" || { cat "$2" && fail "no /$1/ in $2"; }
}

# calls FILE: "path=calls" for each region of a JSON report, sorted, on one line.
calls() {
	python3 -c 'import json, sys
regions = json.load(open(sys.argv[1]))["regions"]
print(*sorted("/".join(r["path"]) + "=" + str(r["calls"]) for r in regions))' "$1"
}

# expect_calls FILE TEXT
expect_calls() {
	[[ $(calls "$1") == "$2" ]] || fail "$1 has $(calls "$1"), not $2"
}

# expect FILE CONDITION: the condition is Python, which may use report and region("a/b").
expect() {
	python3 -c 'import json, sys
report = json.load(open(sys.argv[1]))
def region(path): return next(r for r in report["regions"] if "/".join(r["path"]) == path)
sys.exit(not eval(f"({sys.argv[2]})"))' "$1" "$2" || { head -c 5000 "$1" && fail "in $1, not $2"; }
}

# link COMPILER ARG...: builds against the library in the build tree.
link() {
	local compiler flags

	read -ra compiler <<<"$1"
	read -ra flags <<<"${CPPFLAGS-} ${CFLAGS-} ${LDFLAGS-}"
	"${compiler[@]}" "${flags[@]}" -I"$source_dir/include" "${@:2}" -L"$build_dir/.libs" \
		-Wl,-rpath,"$build_dir/.libs" -lselfmon -lselfmon-core
}

command -v python3 >/dev/null || { echo "skipped: python3 is missing" && exit 77; }
[[ -e $build_dir/.libs/libselfmon.so ]] || { echo "skipped: no shared library" && exit 77; }
