/* SPDX-License-Identifier: MIT */
/* What the files of the Google Benchmark layer share. */
#ifndef SMI_GBENCH_H
#define SMI_GBENCH_H

#include <benchmark/benchmark.h>

#include <deque>
#include <optional>

extern "C" {
#include "harness/harness.h"
}

#pragma GCC visibility push(hidden)

namespace benchmark::internal
{
/* How long a benchmark runs. A field that is 0 was not given. */
struct Length {
	double seconds = 0, warm_up_seconds = 0;
	IterationCount iterations = 0;
	int repetitions = 0;
};

struct Settings {
	std::string name;
	std::vector<std::vector<int64_t>> rows;
	std::vector<std::string> argument_names;
	std::vector<int64_t> threads;
	int multiplier = 8;
	Length length;
	bool real_time = false, manual_time = false, process_time = false, aggregates_only = false;
	std::optional<TimeUnit> unit;
	BigO complexity = oNone;
	BigOFunc *curve = nullptr;
	std::function<void(const State &)> setup, teardown;
};

/* A benchmark with one row of arguments and one thread count. */
struct Instance {
	Benchmark *owner;
	std::string name;
	std::vector<int64_t> arguments;
	int threads;
	/* What its calls have said. */
	std::atomic<int64_t> size{ 0 };
	std::atomic<bool> reported_error{ false };
	/* Of the first thread's last call. Totals that ignore the iterations make no rate. */
	int64_t last_iterations = 0, last_bytes = 0, last_items = 0;
	std::atomic<bool> has_fixed_bytes{ false }, has_fixed_items{ false };

	Instance(Benchmark *benchmark, std::string full_name, std::vector<int64_t> row, int team)
	    : owner(benchmark), name(std::move(full_name)), arguments(std::move(row)), threads(team)
	{
	}

	/* state.cc. Hands it to the harness. The defaults hold where it has no length of its own.
	 */
	void add(const Length &defaults);
	void note_totals(const State &state);
	static void call(selfmon_bench *bench);
	static void around(void *context, bool before);
	template <bool pauses> static void control(selfmon_bench *bench);
};

/* settings.cc */
std::vector<std::unique_ptr<Benchmark>> &registered();
void expand(Benchmark &benchmark, const std::function<bool(const std::string &)> &is_wanted,
	    std::deque<Instance> &instances);

/* Says what is wrong with the suite or its command line, and exits. */
[[noreturn]] void refuse(const std::string &reason);

/* flags.cc */
struct Flags {
	std::string filter;
	Length length;
	TimeUnit unit = kNanosecond;
	bool lists = false, aggregates_only = false;
	std::vector<std::pair<std::string, std::string>> context;
	smi_bench_hooks hooks{};
	std::vector<char *> words; /* for the harness, after the program's name */
};
Flags &flags();
extern const char *const unit_names[kSecond + 1];

/* fit.cc. Fits a curve to the times of a family, and stores it in the last. */
void fit(const Settings &settings, const std::vector<int64_t> &sizes,
	 const std::vector<selfmon_result_benchmark *> &entries);
} // namespace benchmark::internal

#pragma GCC visibility pop

#endif
