#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Compares `selfmon stat` and `selfmon profile` with perf, on xz, sort and python3. Each pair
# watches one and the same run, so that they must agree on a busy machine too.
set -euo pipefail
export LC_ALL=C DEBUGINFOD_URLS=
selfmon=${SELFMON_TEST_BUILDDIR:-$PWD}/tests/selfmon
compare=$(cd "$(dirname "$0")" && pwd)/agree.py
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

skip() {
	echo "skipped: $*"
	exit 77
}

for tool in perf readelf xz sort python3; do
	command -v $tool >/dev/null || skip "$tool is missing"
done

# perf passes on its command's status, which is never that of a crash here.
perf() {
	local status=0

	command perf "$@" || status=$?
	case $status in
	132 | 134 | 135 | 136 | 139) skip "perf $1 died of SIG$(kill -l $status)" >&3 ;;
	esac
	return $status
}
exec 3>&1

perf stat -e task-clock true 2>/dev/null || skip "perf may not count here"
python=$(python3 -c 'import sys; print(sys.executable)')
"$python" -c '
import random
random.seed(1)
for _ in range(400000): print(random.getrandbits(40))' >numbers
head -n 130000 numbers >fewer
cat >work.py <<'END'
words = {}
for i in range(900000):
    words[str(i % 5000)] = i * i % 7
END
events=task-clock,page-faults:u,minor-faults:u

# perf also sees selfmon's own work, so selfmon stat around `true` is taken off.
check_stat() {
	perf stat -x, -o around-true.csv -e $events -- \
		"$selfmon" stat -e $events -o true.json -- true
	perf stat -x, -o around.csv -e $events -- \
		"$selfmon" stat -e $events -o stat.json -- "$@" >/dev/null
	"$python" "$compare" stat around.csv stat.json around-true.csv true.json
}

# The periods differ, so that one profiler's interrupt does not keep falling into the other's.
check_profile() {
	HOME=$scratch perf record -q --no-bpf-event -B -N -e cpu-clock:u -c 100003 -o perf.data -- \
		"$selfmon" profile -e cpu-clock:u -c 130003 -s symbol,module -o profile.json -- \
		"$@" >/dev/null
	HOME=$scratch perf report -i perf.data --stdio -q -t '|' -F sample,comm,dso,sym >report.txt
	"$python" "$compare" profile report.txt profile.json
}

for check in check_stat check_profile; do
	echo "== $check"
	$check xz -T1 -c fewer
	$check sort -n --parallel=2 numbers
	$check "$python" work.py
done
