/* SPDX-License-Identifier: MIT */
/*
 * The interface of Google Benchmark, on selfmon's harness. It needs C++11. What it leaves out, such
 * as custom reporters, is not declared. docs/google-benchmark.md says how the results differ.
 */
#ifndef SELFMON_GBENCH_BENCHMARK_H
#define SELFMON_GBENCH_BENCHMARK_H

/* Suites rely on getting all of these through this header. */
#include <algorithm>
#include <atomic>
#include <cassert>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include <benchmark/macros.h>
#include <selfmon/bench_keep.h>

struct selfmon_bench;

#pragma GCC visibility push(default)

namespace benchmark
{
using IterationCount = int64_t;
using ComplexityN = int64_t;
using BigOFunc = double(ComplexityN);

enum TimeUnit {
	kNanosecond,
	kMicrosecond,
	kMillisecond,
	kSecond
};
enum BigO {
	oNone,
	o1,
	oN,
	oNSquared,
	oNCubed,
	oLogN,
	oNLogN,
	oAuto,
	oLambda
};

template <class T> inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(const T &value)
{
	SELFMON_KEEP(value);
}

/* A variable counts as changed too. */
template <class T, class Plain = typename std::remove_reference<T>::type,
	  class = typename std::enable_if<std::is_move_assignable<
		  typename std::remove_all_extents<Plain>::type>::value>::type>
inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(T &&value)
{
	SELFMON_HIDE(value);
}

inline BENCHMARK_ALWAYS_INLINE void ClobberMemory()
{
	SELFMON_CLOBBER();
}

class Counter
{
      public:
	enum Flags {
		kDefaults = 0,
		kIsRate = 1,
		kAvgThreads = 2,
		kIsIterationInvariant = 4,
		kAvgIterations = 8,
		kInvert = 16,
		kAvgThreadsRate = kAvgThreads | kIsRate,
		kIsIterationInvariantRate = kIsIterationInvariant | kIsRate,
		kAvgIterationsRate = kAvgIterations | kIsRate
	};
	enum OneK {
		kIs1000 = 1000,
		kIs1024 = 1024
	};

	double value;
	Flags flags;
	OneK oneK;

	Counter(double first = 0, Flags how = kDefaults, OneK thousand = kIs1000)
	    : value(first), flags(how), oneK(thousand)
	{
	}
	operator const double &() const
	{
		return value;
	}
	operator double &()
	{
		return value;
	}
};

inline Counter::Flags operator|(Counter::Flags a, Counter::Flags b)
{
	return static_cast<Counter::Flags>(static_cast<int>(a) | static_cast<int>(b));
}

using UserCounters = std::map<std::string, Counter>;

namespace internal
{
struct Instance;
}

/* One thread's handle on one call of a benchmark's function. */
class State
{
      public:
	struct BENCHMARK_UNUSED Value {
	};

	/* The count is hidden from the compiler, as in SELFMON_LOOP. */
	struct StateIterator {
		State *state;
		IterationCount left;

		BENCHMARK_ALWAYS_INLINE Value operator*() const
		{
			return Value();
		}
		BENCHMARK_ALWAYS_INLINE StateIterator &operator++()
		{
			__asm__ __volatile__("" : "+r"(left));
			left--;
			return *this;
		}
		BENCHMARK_ALWAYS_INLINE bool operator!=(const StateIterator &)
		{
			return __builtin_expect(left != 0, 1) || (left = state->NextRound()) != 0;
		}
	};

	const IterationCount max_iterations;
	UserCounters counters;

	BENCHMARK_ALWAYS_INLINE StateIterator begin()
	{
		is_ranged_ = true;
		return { this, NextRound() };
	}
	BENCHMARK_ALWAYS_INLINE StateIterator end()
	{
		return { this, 0 };
	}
	BENCHMARK_ALWAYS_INLINE bool KeepRunning()
	{
		return KeepRunningBatch(1);
	}
	BENCHMARK_ALWAYS_INLINE bool KeepRunningBatch(IterationCount batch)
	{
		if (__builtin_expect(left_ < batch || batch < 1, 0))
			return NextBatch(batch);
		left_ -= batch;
		return true;
	}
	IterationCount iterations() const
	{
		return is_ranged_ && !is_over_ ? 0 : begun_ - left_;
	}

	void PauseTiming();
	void ResumeTiming();
	void SetIterationTime(double seconds);
	void SkipWithError(const std::string &message);
	void SkipWithMessage(const std::string &message);
	bool error_occurred() const
	{
		return has_failed_;
	}
	bool skipped() const
	{
		return is_skipped_;
	}

	void SetBytesProcessed(int64_t bytes)
	{
		bytes_ = bytes;
	}
	void SetItemsProcessed(int64_t items)
	{
		items_ = items;
	}
	void SetComplexityN(ComplexityN size)
	{
		size_ = size;
	}
	void SetLabel(const std::string &label);
	int64_t bytes_processed() const
	{
		return bytes_;
	}
	int64_t items_processed() const
	{
		return items_;
	}
	ComplexityN complexity_length_n() const
	{
		return size_;
	}

	int64_t range(std::size_t index = 0) const
	{
		return index < range_count_ ? ranges_[index] : MissingRange(index);
	}
	std::size_t range_size() const
	{
		return range_count_;
	}
	int64_t range_x() const
	{
		return range(0);
	}
	int64_t range_y() const
	{
		return range(1);
	}
	int threads() const
	{
		return threads_;
	}
	int thread_index() const
	{
		return thread_;
	}
	std::string name() const;

      private:
	friend struct internal::Instance;

	State(internal::Instance &instance, selfmon_bench *bench);
	IterationCount NextRound();
	bool NextBatch(IterationCount batch);
	int64_t MissingRange(std::size_t index) const;

	/* The iterations left in this round, and those of all rounds that have begun. */
	IterationCount left_ = 0, begun_ = 0;
	IterationCount batch_ = 1, extra_ = 0;
	internal::Instance *instance_;
	selfmon_bench *bench_; /* NULL in the callbacks of Setup() and Teardown() */
	const int64_t *ranges_;
	std::size_t range_count_;
	int threads_, thread_;
	int64_t bytes_ = 0, items_ = 0, size_ = 0;
	bool is_ranged_ = false, is_over_ = false, is_skipped_ = false, has_failed_ = false;
	bool has_time_ = false;
};

namespace internal
{
struct Settings;

/* A registered function with its settings. Each setting returns the benchmark. */
class Benchmark
{
      public:
	virtual ~Benchmark();
	virtual void Run(State &state) = 0;

	Benchmark *Name(const std::string &name);
	Benchmark *Arg(int64_t argument)
	{
		return Args({ argument });
	}
	Benchmark *Args(const std::vector<int64_t> &arguments);
	Benchmark *ArgPair(int64_t first, int64_t second)
	{
		return Args({ first, second });
	}
	Benchmark *ArgsProduct(const std::vector<std::vector<int64_t>> &lists);
	Benchmark *Range(int64_t first, int64_t last)
	{
		return Ranges({ { first, last } });
	}
	Benchmark *Ranges(const std::vector<std::pair<int64_t, int64_t>> &ranges);
	Benchmark *RangePair(int64_t first, int64_t last, int64_t other_first, int64_t other_last)
	{
		return Ranges({ { first, last }, { other_first, other_last } });
	}
	Benchmark *RangeMultiplier(int multiplier);
	Benchmark *DenseRange(int64_t first, int64_t last, int step = 1);
	Benchmark *ArgName(const std::string &name)
	{
		return ArgNames({ name });
	}
	Benchmark *ArgNames(const std::vector<std::string> &names);
	Benchmark *Apply(void (*function)(Benchmark *))
	{
		return function(this), this;
	}
	Benchmark *Apply(const std::function<void(Benchmark *)> &function)
	{
		return function(this), this;
	}
	template <class Function> Benchmark *Apply(Function function)
	{
		return function(this), this;
	}

	Benchmark *Threads(int threads);
	Benchmark *ThreadRange(int fewest, int most);
	Benchmark *DenseThreadRange(int fewest, int most, int step = 1);
	Benchmark *ThreadPerCpu();
	Benchmark *Setup(const std::function<void(const State &)> &callback);
	Benchmark *Teardown(const std::function<void(const State &)> &callback);

	Benchmark *MinTime(double seconds);
	Benchmark *MinWarmUpTime(double seconds);
	Benchmark *Iterations(IterationCount iterations);
	Benchmark *Repetitions(int repetitions);
	Benchmark *ReportAggregatesOnly(bool only = true);
	Benchmark *DisplayAggregatesOnly(bool only = true)
	{
		return ReportAggregatesOnly(only);
	}
	Benchmark *UseRealTime();
	Benchmark *UseManualTime();
	Benchmark *MeasureProcessCPUTime();
	Benchmark *Unit(TimeUnit unit);
	Benchmark *Complexity(BigO complexity = oAuto);
	Benchmark *Complexity(BigOFunc *curve);

	TimeUnit GetTimeUnit() const;
	const char *GetName() const;
	Settings &settings() const
	{
		return *settings_;
	}

      protected:
	explicit Benchmark(const std::string &name);
	void SetName(const std::string &name)
	{
		Name(name);
	}

      private:
	std::unique_ptr<Settings> settings_;
};

template <class Function> class Callable : public Benchmark
{
      public:
	Callable(const std::string &name, Function function)
	    : Benchmark(name), function_(std::move(function))
	{
	}
	void Run(State &state) override
	{
		function_(state);
	}

      private:
	Function function_;
};

/* Takes the ownership. */
Benchmark *RegisterBenchmarkInternal(Benchmark *benchmark);
} // namespace internal

using internal::Benchmark;

class Fixture : public internal::Benchmark
{
      public:
	Fixture() : Benchmark("")
	{
	}
	void Run(State &state) override
	{
		SetUp(state);
		BenchmarkCase(state);
		TearDown(state);
	}
	virtual void SetUp(const State &)
	{
	}
	virtual void TearDown(const State &)
	{
	}
	virtual void SetUp(State &state)
	{
		SetUp(static_cast<const State &>(state));
	}
	virtual void TearDown(State &state)
	{
		TearDown(static_cast<const State &>(state));
	}

      protected:
	virtual void BenchmarkCase(State &state) = 0;
};

Benchmark *RegisterBenchmark(const std::string &name, void (*function)(State &));

template <class Function> Benchmark *RegisterBenchmark(const std::string &name, Function &&function)
{
	return internal::RegisterBenchmarkInternal(
		new internal::Callable<typename std::decay<Function>::type>(
			name, std::forward<Function>(function)));
}

/* The arguments are copied, and follow the state in each call. */
template <class Function, class... Arguments>
Benchmark *RegisterBenchmark(const std::string &name, Function function, Arguments... arguments)
{
	return RegisterBenchmark(name, [=](State &state) { function(state, arguments...); });
}

void ClearRegisteredBenchmarks();
std::vector<int64_t> CreateRange(int64_t first, int64_t last, int multiplier);
std::vector<int64_t> CreateDenseRange(int64_t first, int64_t last, int step);

void PrintDefaultHelp();
void Initialize(int *argc, char **argv, void (*print_help)() = PrintDefaultHelp);
bool ReportUnrecognizedArguments(int argc, char **argv);
std::size_t RunSpecifiedBenchmarks();
std::size_t RunSpecifiedBenchmarks(const std::string &filter);
void Shutdown();

std::string GetBenchmarkFilter();
void SetBenchmarkFilter(const std::string &filter);
TimeUnit GetDefaultTimeUnit();
void SetDefaultTimeUnit(TimeUnit unit);
void AddCustomContext(const std::string &key, const std::string &value);
} // namespace benchmark

#pragma GCC visibility pop

#endif
