#!/bin/bash
# SPDX-License-Identifier: MIT
# The command line of a suite that is linked with selfmon-gbench.
# shellcheck source=tests/harness/common.sh
. "$SELFMON_TEST_SRCDIR/tests/harness/common.sh"
PATH=$SELFMON_TEST_BUILDDIR/tests/gbench:$PATH
brief=(suite --time 5ms)

expect 0 'erring/1 failed: in the loop' "${brief[@]}" --benchmark_out=all --benchmark_context=branch=main
[[ $(grep -c ' failed: ' out) == 2 ]] || { cat out && exit 1; }
expect 0 '^squared takes 1.00 us times N\^2' selfmon report all
expect 0 'each=5, inverse=0.0040, plain=1, rate=500' selfmon report all
expect 0 '"branch": ?"main"' cat all
expect 2 'throwing failed: it threw an exception: no luck' env THROW=1 "${brief[@]}" --filter 'throw|closure'
has '^closure '
expect 0 '^closure$' env BENCHMARK_FILTER=clos suite --benchmark_list_tests=true
expect 0 'matches no benchmark' suite --benchmark_filter=nothing
expect 0 'has no effect' suite --benchmark_color=false --list
expect 0 'benchmark_min_time' suite --help
expect 1 'is not an option' suite --benchmark_colour
expect 2 'does not fit --benchmark_min_time' suite --benchmark_min_time=soon
expect 2 'no/such' suite --benchmark_out=no/such/file
expect 0 '"iterations": ?7,' suite --benchmark_filter=closure --benchmark_min_time=7x --benchmark_format=json
expect 1 'wall-time .* worse' suite --compare 'typed<short>,typed<long, long>'
expect 0 '^closure +wall-time .* same' selfmon compare --run suite suite --threshold 300 -f closure
expect 0 'bytes_once has no rate' "${brief[@]}" --filter bytes_once
printf '#!/bin/sh\nSLOWER=1 exec suite "$@"\n' >slower
chmod +x slower
expect 1 '^bytes_once +wall-time .* worse' selfmon compare --run suite slower -f bytes_once --time 50ms
