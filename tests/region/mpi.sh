#!/usr/bin/env bash
# SPDX-License-Identifier: MIT
# The MPI example on this machine, through shared memory and the loopback interface.
# shellcheck source=tests/region/common.sh
. "$SELFMON_TEST_SRCDIR/tests/region/common.sh"

if ! command -v mpirun >/dev/null || ! mpi_flags=$(pkg-config --cflags --libs ompi-c); then
	echo "skipped: Open MPI is missing (Debian: openmpi-bin libopenmpi-dev)"
	exit 77
fi
read -ra mpi <<<"$mpi_flags"
link "${CC:-cc}" "$source_dir/examples/regions_mpi.c" "${mpi[@]}" -o example
# Open MPI leaks, and its threads are not built for the thread sanitizer.
ASAN_OPTIONS=detect_leaks=0 TSAN_OPTIONS=report_bugs=0 TMPDIR=$PWD \
	timeout 120 mpirun --allow-run-as-root --oversubscribe --host localhost:3 -n 3 \
	--mca plm isolated --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
	--mca mpi_yield_when_idle 1 -x SELFMON_OUTPUT=rank%r.json ./example
for rank in 0 1 2; do
	expect_calls rank$rank.json 'step/compute=20 step/exchange=20 step=20'
done
selfmon report rank?.json -o all.json
expect_calls all.json 'step/compute=60 step/exchange=60 step=60'
selfmon report rank?.json --details | tee table
has '[Ii]mbalance' table
has 'rank 2' table
