// SPDX-License-Identifier: MIT
// This is all of libselfmon-gbench-main.
#include <benchmark/benchmark.h>

__attribute__((visibility("default"))) BENCHMARK_MAIN();
