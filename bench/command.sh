#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: bench/command.sh SELFMON WORKLOAD
# Times `selfmon stat` and `selfmon profile` beside perf. The rivals take turns, and each figure is
# the least of its rounds.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C DEBUGINFOD_URLS=
selfmon=$1 workload=$2
rounds=${ROUNDS:-3}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if ! perf stat -e task-clock true 2>/dev/null; then
	echo "skipped: perf is missing (Debian: linux-perf), or may not count here"
	exit 0
fi

declare -A least
keep() {
	((${least[$1]:-$2 + 1} < $2)) || least[$1]=$2
}

# Usage: timed NAME COMMAND...    keeps the least wall and CPU time of each name, in microseconds
timed() {
	local start=${EPOCHREALTIME/./} TIMEFORMAT='%3U %3S' user system

	{ time "${@:2}" >"$scratch/output" 2>&1; } 2>"$scratch/time" || { cat "$scratch/output" >&2 && false; }
	keep "wall_$1" $((${EPOCHREALTIME/./} - start))
	read -r user system <"$scratch/time"
	keep "CPU_$1" $(((10#${user/./} + 10#${system/./}) * 1000))
}

# Usage: row TITLE OURS THEIRS    with times in microseconds
row() {
	awk -v title="$1" -v ours="$2" -v theirs="$3" 'BEGIN {
		printf "%-38s %9.1f %9.1f %6.2f\n", title, ours / 1000, theirs / 1000, ours / theirs }'
}

# With --no-bpf-event, perf record does not wait up to a second for its side-band thread.
with_perf() {
	HOME=$scratch perf record -q --no-bpf-event -o "$scratch/perf.data" "$@"
	HOME=$scratch perf report --stdio -i "$scratch/perf.data"
}

command=("$workload" steady 2000)
flat=(-e cpu-clock -F 4000)
stacks=(-e cpu-clock -F 4000 --call-graph "dwarf,8192")
for ((round = 0; round < rounds; round++)); do
	timed alone "${command[@]}"
	timed flat "$selfmon" profile "${flat[@]}" -- "${command[@]}"
	timed perf_flat with_perf "${flat[@]}" -- "${command[@]}"
	timed DWARF "$selfmon" profile "${stacks[@]}" -o "$scratch/out.html" -- "${command[@]}"
	timed perf_DWARF with_perf "${stacks[@]}" -- "${command[@]}"
done
for ((round = 0; round < 50; round++)); do
	timed stat "$selfmon" stat -- true
	timed perf_stat perf stat -- true
done

printf '\n%-38s %9s %9s %6s\n' "Milliseconds; $(perf --version)" selfmon perf ratio
for clock in wall CPU; do
	alone=${least[${clock}_alone]}
	for kind in flat DWARF; do
		row "$clock added to $((alone / 1000)) ms, $kind, 4 kHz" $((least[${clock}_$kind] - alone)) \
			$((least[${clock}_perf_$kind] - alone))
	done
done
row "stat -- true" "${least[wall_stat]}" "${least[wall_perf_stat]}"
if ((least[wall_alone] * 100 > least[CPU_alone] * 105)); then
	echo "The machine is busy, so the wall times above say little."
fi
