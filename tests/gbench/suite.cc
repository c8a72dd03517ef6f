// SPDX-License-Identifier: MIT
// Uses the whole interface. beside.sh builds it with Google Benchmark 1.7 too, and compares the
// two.
#include <cstdlib>
#include <stdexcept>

#include <benchmark/benchmark.h>

// NOLINTBEGIN(cert-err58-cpp,clang-analyzer-deadcode.DeadStores): the interface has these forms
namespace
{
using benchmark::Counter;
using benchmark::State;

void work(int64_t steps)
{
	for (uint64_t value = 3; steps--; value *= value)
		benchmark::DoNotOptimize(value);
}

void expect(State &state, bool condition)
{
	if (!condition)
		state.SkipWithError("an expectation failed");
}

void ranged(State &state)
{
	std::vector<char> prepared(static_cast<size_t>(state.max_iterations));
	size_t done = 0;

	for (auto _ : state)
		work(100 + prepared.at(done++));
	expect(state, done == prepared.size() && state.iterations() == state.max_iterations);
	state.SetBytesProcessed(state.iterations() * 64);
	state.SetItemsProcessed(state.iterations() / 2);
	state.SetLabel("a label");
}
BENCHMARK(ranged);
BENCHMARK(ranged)->Name("any text, even/this")->Unit(benchmark::kMicrosecond)->UseRealTime();
BENCHMARK(ranged)->Iterations(50)->Repetitions(3);
BENCHMARK(ranged)->MinTime(0.01)->MinWarmUpTime(0.002)->MeasureProcessCPUTime();

void batched(State &state)
{
	int64_t done = 0;

	while (state.range(0) == 1 ? state.KeepRunning() : state.KeepRunningBatch(state.range(0))) {
		work(10 * state.range(0));
		done += state.range(0);
		expect(state, done == state.iterations());
	}
	expect(state, done == state.iterations() && done >= state.max_iterations &&
			      done < state.max_iterations + state.range(0));
	state.SetItemsProcessed(done);
}
BENCHMARK(batched)->Arg(1)->Arg(7)->Arg(100000);

void whole(State &state)
{
	while (state.KeepRunningBatch(state.max_iterations))
		work(10 * state.max_iterations);
	benchmark::DoNotOptimize(std::pair<const int, int>(1, 2));
}
BENCHMARK(whole);

// It forgets to multiply by the iterations.
void bytes_once(State &state)
{
	const int steps = std::getenv("SLOWER") ? 400 : 100;

	for (auto _ : state)
		work(steps + state.iterations());
	state.SetBytesProcessed(4096);
}
BENCHMARK(bytes_once);

void listed(State &state)
{
	for (auto _ : state)
		work(10);
}
void two_rows(benchmark::internal::Benchmark *benchmark)
{
	benchmark->Args({ 1, 2 })->ArgPair(3, 4);
}
BENCHMARK(listed)->Range(-70, 70)->RangeMultiplier(3)->Range(100, 243)->DenseRange(2, 7, 2);
BENCHMARK(listed)->Name("edges")->Range(-9, 0)->Range(5, 5)->Range(6, 7)->Range(-4, -2);
BENCHMARK(listed)->Ranges({ { 1, 8 }, { 0, 2 } })->ArgNames({ "rows", "" });
BENCHMARK(listed)->ArgsProduct({ benchmark::CreateRange(16, 64, 4),
				 benchmark::CreateDenseRange(1, 2, 1) });
BENCHMARK(listed)->Name("applied")->Apply(two_rows)->ThreadRange(1, 3)->DenseThreadRange(5, 6, 4);
BENCHMARK(listed)->Name("DISABLED_never");

template <class A, class B = int> void typed(State &state)
{
	for (auto _ : state)
		work(10 * sizeof(A) * sizeof(B));
}
BENCHMARK_TEMPLATE(typed, char, long);
BENCHMARK_TEMPLATE1(typed, short);
BENCHMARK_TEMPLATE2(typed, int, char);
BENCHMARK(typed<long, long>);

void captured(State &state, const std::string &text, int number)
{
	for (auto _ : state)
		work(number);
	state.SetLabel(text);
}
BENCHMARK_CAPTURE(captured, first, std::string("one"), 10);
const auto *const registered =
	benchmark::RegisterBenchmark("registered", captured, "two", 20) -> Arg(1);
const auto *const closure =
	benchmark::RegisterBenchmark("closure", [](State &state) { listed(state); });

template <class T> struct Typed : benchmark::Fixture {
	T steps = 0;

	using Fixture::SetUp;
	using Fixture::TearDown;
	void SetUp(const State &) override
	{
		steps += 10;
	}
	void TearDown(State &) override
	{
		steps -= 10;
	}
};
using Plain = Typed<int>;
BENCHMARK_F(Plain, whole)(State &state)
{
	expect(state, steps == 10);
	listed(state);
}
BENCHMARK_DEFINE_F(Plain, apart)(State &state)
{
	listed(state);
}
BENCHMARK_REGISTER_F(Plain, apart)->Arg(3);
BENCHMARK_TEMPLATE_F(Typed, whole, long)(State &state)
{
	listed(state);
}
BENCHMARK_TEMPLATE_DEFINE_F(Typed, apart, short)(State &state)
{
	listed(state);
}
BENCHMARK_REGISTER_F(Typed, apart);

int set_ups;

// Manual time makes the rates exact.
void counted(State &state)
{
	const auto iterations = static_cast<double>(state.max_iterations);

	expect(state, set_ups == state.threads());
	for (auto _ : state) {
		work(100);
		state.SetIterationTime(0.004);
	}
	state.SetItemsProcessed(state.iterations() * 3);
	state.counters["plain"] = 1 + state.thread_index();
	state.counters["threads_mean"] = Counter(1 + state.thread_index(), Counter::kAvgThreads);
	state.counters["each"] = Counter(5 * iterations, Counter::kAvgIterations);
	state.counters["rate"] = Counter(2 * iterations, Counter::kIsRate);
	state.counters["steady"] = Counter(2, Counter::kIsIterationInvariantRate);
	state.counters["inverse"] = Counter(iterations, Counter::kIsRate | Counter::kInvert);
	state.counters["zero"] = 0;
}
BENCHMARK(counted)
	->UseManualTime()
	->Unit(benchmark::kMillisecond)
	->Threads(1)
	->Threads(2)
	->Setup([](const State &state) { set_ups += state.threads(); })
	->Teardown([](const State &state) { set_ups -= state.threads(); });

void squared(State &state)
{
	for (auto _ : state) {
		work(100);
		state.SetIterationTime(1e-6 * static_cast<double>(state.range(0) * state.range(0)));
	}
	state.SetComplexityN(state.range(0));
}
BENCHMARK(squared)->UseManualTime()->RangeMultiplier(4)->Range(4, 64)->Complexity();

void paused(State &state)
{
	for (auto _ : state) {
		state.PauseTiming();
		work(1000);
		state.ResumeTiming();
		work(100);
	}
}
BENCHMARK(paused);

void erring(State &state)
{
	if (state.range(0) == 0)
		state.SkipWithError("before the loop");
	while (state.KeepRunning())
		state.SkipWithError("in the loop");
}
BENCHMARK(erring)->DenseRange(0, 1);

void throwing(State &state)
{
	for (auto _ : state)
		if (std::getenv("THROW"))
			throw std::runtime_error("no luck");
}
BENCHMARK(throwing);
} // namespace
// NOLINTEND(cert-err58-cpp,clang-analyzer-deadcode.DeadStores)
