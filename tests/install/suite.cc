// SPDX-License-Identifier: MIT
// A suite for Google Benchmark, which takes its main() from a library.
#include <benchmark/benchmark.h>

static void copy(benchmark::State &state)
{
	const std::string text = "some text";

	for (auto pass : state) // NOLINT(clang-analyzer-deadcode.DeadStores): it is the loop's form
		benchmark::DoNotOptimize(std::string(text));
}
BENCHMARK(copy)->Range(1, 8); // NOLINT(cert-err58-cpp)
