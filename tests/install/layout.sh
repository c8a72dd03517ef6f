#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Programs compile these offsets and sizes into themselves. A change here breaks those already
# built, and so needs a new major version in SHARED_LDFLAGS.
set -euo pipefail

# Each line is: struct, member, offset, size. The member "-" stands for the whole struct.
common='count - 0 48
count value 0 8
count estimate 8 8
count enabled_ns 16 8
count running_ns 24 8
count status 32 4
hot owner 0 64
hot first_lock 64 4
hot lock_sum 68 4
hot locks 72 64
site - 0 16
site id 0 4
site hash 4 4
site self 8 8'

# Programs allocate these or index arrays of them. A new field takes its room from "reserved".
sizes='comparison_row - 0 144
info - 0 88
finding - 0 680
instruction - 0 240
location - 0 128
source - 0 48
map - 0 80
metric_use - 0 40
result_event - 0 88
result_fact - 0 24
result_tally - 0 32
result_process - 0 128
result_command - 0 80
result_series - 0 88
result_figure - 0 24
result_benchmark - 0 216
result_entry - 0 120
result_frame - 0 48
result_stack - 0 48
result_instruction - 0 56
result_profile - 0 256
result_bucket - 0 16
result_measure - 0 120
result_call - 0 48
result_region - 0 136
result_tree - 0 16
result_thread - 0 72
result_part - 0 32
stack - 0 320'

declare -A layouts=(
	[x86_64]='hot counters 136 256
		arch_counter sign 0 8
		arch_counter mask 8 8
		arch_counter offset 16 8
		arch_counter number 24 4'
	[aarch64]='hot counters 136 128
		arch_counter offset 0 8
		arch_counter stub 8 8'
)

assertions() {
	local name member offset size

	printf '#include <selfmon/%s.h>\n' selfmon bench machine
	while read -r name member offset size; do
		name="struct selfmon_$name"
		if [[ $member == - ]]; then
			echo "_Static_assert(sizeof($name) == $size, \"$name changed its size\");"
		else
			echo "_Static_assert(offsetof($name, $member) == $offset &&" \
				"sizeof((($name *)0)->$member) == $size, \"$member of $name changed\");"
		fi
	done
}

checked=0
for machine in "${!layouts[@]}"; do
	if ! command -v "$machine-linux-gnu-gcc" >/dev/null; then
		echo "skipped: the layout on $machine, for lack of its compiler"
		continue
	fi
	printf '%s\n' "$common" "$sizes" "${layouts[$machine]}" | assertions |
		"$machine-linux-gnu-gcc" -std=c11 -fsyntax-only -I"$SELFMON_TEST_SRCDIR/include" -xc -
	checked=1
done
((checked)) || exit 77
