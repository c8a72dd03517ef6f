#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# Usage: suites.sh [SUITE...], in the build directory
#
# Builds real suites from Debian's source packages, unedited, with Google Benchmark and with
# selfmon-gbench, and compares the two. The sources stay in the cache.
set -euo pipefail
shopt -s inherit_errexit
# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../scripts/common.sh"
debian_arch=$(dpkg --print-architecture)
# shellcheck source=scripts/debian.sh
. "$top/scripts/debian.sh"

build=$PWD
unpacked=$cache/suites
cached "$unpacked" bookworm_apt source snappy abseil leveldb
read -ra cxx <<<"${CXX:-c++} -O2 -DNDEBUG -std=c++14 -w -pthread"
mkdir -p bench/suites

# both NAME SOURCES-AND-FLAGS...
both() {
	local out=$build/bench/suites/$1 pid

	"${cxx[@]}" "${@:2}" -lbenchmark_main -lbenchmark -o "$out-google" &
	pid=$!
	"${cxx[@]}" -I"$top/include/selfmon/gbench" -I"$top/include" "${@:2}" -L"$build/.libs" \
		-Wl,-rpath,"$build/.libs" -lselfmon-gbench-main -lselfmon-gbench -o "$out-selfmon"
	wait "$pid"
	python3 "$top/bench/suites.py" "$out"
}

suite_snappy() {
	cd "$unpacked"/snappy-*/
	both snappy -I. -DHAVE_{SYS_{MMAN,RESOURCE,TIME,UIO},UNISTD}_H snappy_benchmark.cc \
		snappy{-test,_test_data}.cc -lsnappy
}

suite_abseil() {
	local libraries

	cd "$unpacked"/abseil-*/
	read -ra libraries < <(pkg-config --libs absl_{hash,strings,time,synchronization})
	both abseil -I. absl/strings/{str_cat,str_replace,escaping}_benchmark.cc \
		absl/{time/civil_time,synchronization/blocking_counter}_benchmark.cc \
		"${libraries[@]}"
}

# Its benchmark is in the file of its tests, whose main() runs them first.
suite_leveldb() {
	cd "$unpacked"/leveldb-*/
	GTEST_FILTER='-*' both leveldb -I. -Iinclude -DLEVELDB_PLATFORM_POSIX db/db_test.cc util/testutil.cc \
		-l:libleveldb.a -lsnappy -lgmock -lgtest
}

(($#)) || set -- snappy abseil leveldb
for suite; do
	"suite_$suite"
done
