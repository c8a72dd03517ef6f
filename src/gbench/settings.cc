// SPDX-License-Identifier: MIT
// The registered benchmarks, their settings, and the instances and names that follow from those.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

#include "gbench/gbench.h"

namespace benchmark
{
using internal::refuse;

namespace
{
// A range with more values than this is surely a mistake.
constexpr uint64_t most_rows = 1 << 20;
} // namespace

// Between its ends a range has 0, and the powers of the multiplier with either sign.
std::vector<int64_t> CreateRange(int64_t first, int64_t last, int multiplier)
{
	std::set<int64_t> values{ first, last };

	if (first > last || multiplier < 2)
		refuse("a range needs first <= last and a multiplier of 2 or more");
	if (first < 0 && last > 0)
		values.insert(0);
	for (int64_t power = 1;;) {
		for (const int64_t value : { power, -power })
			if (value > first && value < last)
				values.insert(value);
		if (__builtin_mul_overflow(power, multiplier, &power))
			return { values.begin(), values.end() };
	}
}

std::vector<int64_t> CreateDenseRange(int64_t first, int64_t last, int step)
{
	std::vector<int64_t> values;

	if (first > last || step < 1 ||
	    (static_cast<uint64_t>(last) - static_cast<uint64_t>(first)) / step >= most_rows)
		refuse("a dense range needs first <= last, a step of 1 or more, and under a "
		       "million values");
	do
		values.push_back(first);
	while (!__builtin_add_overflow(first, step, &first) && first <= last);
	return values;
}

Benchmark *RegisterBenchmark(const std::string &name, void (*function)(State &))
{
	return internal::RegisterBenchmarkInternal(
		new internal::Callable<void (*)(State &)>(name, function));
}

void ClearRegisteredBenchmarks()
{
	internal::registered().clear();
}

namespace internal
{
void refuse(const std::string &reason)
{
	std::fprintf(stderr, "%s: %s\n", program_invocation_short_name, reason.c_str());
	std::exit(2);
}

std::vector<std::unique_ptr<Benchmark>> &registered()
{
	static std::vector<std::unique_ptr<Benchmark>> benchmarks;

	return benchmarks;
}

Benchmark *RegisterBenchmarkInternal(Benchmark *benchmark)
{
	return registered().emplace_back(benchmark).get();
}

Benchmark::Benchmark(const std::string &name) : settings_(std::make_unique<Settings>())
{
	settings_->name = name;
}

Benchmark::~Benchmark() = default;

#define SETTING(declaration, is_valid, ...)                                                        \
	Benchmark *Benchmark::declaration                                                          \
	{                                                                                          \
		Settings &to = *settings_;                                                         \
                                                                                                   \
		if (!(is_valid))                                                                   \
			refuse(to.name + ": " #declaration " needs " #is_valid);                   \
		__VA_ARGS__;                                                                       \
		return this;                                                                       \
	}

using Callback = std::function<void(const State &)>;

SETTING(Name(const std::string &name), true, to.name = name)
SETTING(Args(const std::vector<int64_t> &arguments), true, to.rows.push_back(arguments))
SETTING(ArgNames(const std::vector<std::string> &names), true, to.argument_names = names)
SETTING(RangeMultiplier(int multiplier), multiplier > 1, to.multiplier = multiplier)
SETTING(Threads(int threads), threads > 0, to.threads.push_back(threads))
SETTING(ThreadPerCpu(), true, to.threads.push_back(sysconf(_SC_NPROCESSORS_ONLN)))
SETTING(Setup(const Callback &callback), true, to.setup = callback)
SETTING(Teardown(const Callback &callback), true, to.teardown = callback)
SETTING(MinTime(double seconds), seconds > 0 && seconds < 1e6, to.length.seconds = seconds)
SETTING(MinWarmUpTime(double seconds), seconds >= 0 && seconds < 1e6,
	to.length.warm_up_seconds = seconds)
SETTING(Iterations(IterationCount iterations), iterations > 0, to.length.iterations = iterations)
SETTING(Repetitions(int repetitions), repetitions > 0 && repetitions <= 1000,
	to.length.repetitions = repetitions)
SETTING(ReportAggregatesOnly(bool only), true, to.aggregates_only = only)
SETTING(UseRealTime(), true, to.real_time = true)
SETTING(UseManualTime(), true, to.manual_time = true)
SETTING(MeasureProcessCPUTime(), true, to.process_time = true)
SETTING(Unit(TimeUnit unit), unit <= kSecond, to.unit = unit)
SETTING(Complexity(BigO complexity), complexity != oLambda, to.complexity = complexity)
SETTING(Complexity(BigOFunc *curve), curve, to.complexity = oLambda, to.curve = curve)

// The first list varies fastest.
Benchmark *Benchmark::ArgsProduct(const std::vector<std::vector<int64_t>> &lists)
{
	uint64_t count = 1;

	for (const auto &list : lists)
		if ((count *= list.size()) > most_rows)
			refuse(settings_->name + " has more than a million lists of arguments");
	for (uint64_t number = 0; number < count; number++) {
		std::vector<int64_t> &row = settings_->rows.emplace_back();
		uint64_t rest = number;

		for (const auto &list : lists) {
			row.push_back(list[rest % list.size()]);
			rest /= list.size();
		}
	}
	return this;
}

Benchmark *Benchmark::Ranges(const std::vector<std::pair<int64_t, int64_t>> &ranges)
{
	std::vector<std::vector<int64_t>> lists;

	lists.reserve(ranges.size());
	for (const auto &[first, last] : ranges)
		lists.push_back(CreateRange(first, last, settings_->multiplier));
	return ArgsProduct(lists);
}

Benchmark *Benchmark::DenseRange(int64_t first, int64_t last, int step)
{
	return ArgsProduct({ CreateDenseRange(first, last, step) });
}

Benchmark *Benchmark::ThreadRange(int fewest, int most)
{
	for (const int64_t threads : CreateRange(fewest, most, 2))
		Threads(static_cast<int>(threads));
	return this;
}

Benchmark *Benchmark::DenseThreadRange(int fewest, int most, int step)
{
	for (const int64_t threads : CreateDenseRange(fewest, most, step))
		if (threads < most)
			Threads(static_cast<int>(threads));
	return Threads(most);
}

TimeUnit Benchmark::GetTimeUnit() const
{
	return settings_->unit.value_or(flags().unit);
}

const char *Benchmark::GetName() const
{
	return settings_->name.c_str();
}

namespace
{
std::string seconds_part(const char *key, double seconds)
{
	char text[64] = "";

	if (seconds > 0)
		std::snprintf(text, sizeof(text), "/%s:%.3f", key, seconds);
	return text;
}

std::string name_of(const Settings &settings, const std::vector<int64_t> &row, int64_t threads)
{
	const Length &length = settings.length;
	std::string name = settings.name;

	for (size_t i = 0; i < row.size(); i++) {
		name += '/';
		if (i < settings.argument_names.size() && !settings.argument_names[i].empty())
			name += settings.argument_names[i] + ':';
		name += std::to_string(row[i]);
	}
	name += seconds_part("min_time", length.seconds);
	name += seconds_part("min_warmup_time", length.warm_up_seconds);
	name += length.iterations ? "/iterations:" + std::to_string(length.iterations) : "";
	name += length.repetitions ? "/repeats:" + std::to_string(length.repetitions) : "";
	name += settings.process_time ? "/process_time" : "";
	name += settings.manual_time ? "/manual_time" : settings.real_time ? "/real_time" : "";
	return settings.threads.empty() ? name : name + "/threads:" + std::to_string(threads);
}
} // namespace

void expand(Benchmark &benchmark, const std::function<bool(const std::string &)> &is_wanted,
	    std::deque<Instance> &instances)
{
	const Settings &settings = benchmark.settings();
	const std::vector<std::vector<int64_t>> no_arguments(1);
	const std::vector<int64_t> one_thread{ 1 };

	if (!settings.name.rfind("DISABLED_", 0))
		return;
	for (const auto &row : settings.rows.empty() ? no_arguments : settings.rows) {
		for (const int64_t threads :
		     settings.threads.empty() ? one_thread : settings.threads) {
			std::string name = name_of(settings, row, threads);

			if (is_wanted(name))
				instances.emplace_back(&benchmark, std::move(name), row,
						       static_cast<int>(threads));
		}
	}
}
} // namespace internal
} // namespace benchmark
