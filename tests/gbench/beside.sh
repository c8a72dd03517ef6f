#!/bin/bash
# SPDX-License-Identifier: MIT
# Builds the suite with the real Google Benchmark, which is the judge of names, keys and counters.
# shellcheck source=tests/harness/common.sh
. "$SELFMON_TEST_SRCDIR/tests/harness/common.sh"
ours=$SELFMON_TEST_BUILDDIR/tests/gbench/suite
brief=(--benchmark_min_time=0.002 --benchmark_format=json)

if ! c++ -O1 "$SELFMON_TEST_SRCDIR/tests/gbench/suite.cc" -lbenchmark_main -lbenchmark -pthread -o google; then
	echo 'skipped: Google Benchmark is missing (Debian: libbenchmark-dev)'
	exit 77
fi
for filter in . '-listed|typed' 'rows:[18]/2'; do
	diff <(./google --benchmark_list_tests --benchmark_filter="$filter") \
		<("$ours" --benchmark_list_tests --benchmark_filter="$filter")
done
./google "${brief[@]}" >google.json
"$ours" "${brief[@]}" >ours.json
python3 "$SELFMON_TEST_SRCDIR/tests/gbench/beside.py" google.json ours.json

# Its own files: with repetitions they hold NaN, and may have nothing but aggregates.
./google "${brief[@]}" --benchmark_filter=counted --benchmark_repetitions=2 \
	--benchmark_report_aggregates_only >aggregates.json
expect 0 NaN cat aggregates.json
expect 1 '^counted/manual_time/threads:2 +wall-time +4.00 ms +4.00 ms .* same' \
	selfmon compare aggregates.json ours.json --metric wall-time
has 'different harnesses'
has '^erring/0 .* newly fails'
expect 0 '^erring/0 failed: before the loop' selfmon report google.json
sed 's/"time_unit": "ns"/"time_unit": "us"/' google.json >slower.json
expect 1 '^squared/4/manual_time .* worse' selfmon compare google.json slower.json
