/* SPDX-License-Identifier: MIT */
/* The macros of Google Benchmark's interface. Include <benchmark/benchmark.h> instead. */
#ifndef SELFMON_GBENCH_MACROS_H
#define SELFMON_GBENCH_MACROS_H

#define BENCHMARK_UNUSED __attribute__((unused))
#define BENCHMARK_ALWAYS_INLINE __attribute__((always_inline))

#define SELFMON_GBENCH_PASTE_(a, b) a##b
#define SELFMON_GBENCH_NUMBERED_(number) SELFMON_GBENCH_PASTE_(selfmon_gbench_, number)
/* The settings that a suite writes after a macro become part of this initialiser. */
#define SELFMON_GBENCH_KEEP_                                                                       \
	static ::benchmark::internal::Benchmark *const SELFMON_GBENCH_NUMBERED_(__COUNTER__)       \
		BENCHMARK_UNUSED =
#define SELFMON_GBENCH_ADD_(name, ...)                                                             \
	SELFMON_GBENCH_KEEP_ ::benchmark::RegisterBenchmark(                                       \
		name, static_cast<void (*)(::benchmark::State &)>(__VA_ARGS__))

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are templates and types */
#define BENCHMARK(...) SELFMON_GBENCH_ADD_(#__VA_ARGS__, __VA_ARGS__)
#define BENCHMARK_NAMED(function, name) SELFMON_GBENCH_ADD_(#function "/" #name, function)
#define BENCHMARK_TEMPLATE(function, ...) \
	SELFMON_GBENCH_ADD_(#function "<" #__VA_ARGS__ ">", function<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE1(function, a) SELFMON_GBENCH_ADD_(#function "<" #a ">", function<a>)
#define BENCHMARK_TEMPLATE2(function, a, b) \
	SELFMON_GBENCH_ADD_(#function "<" #a "," #b ">", function<a, b>)

/* The arguments are evaluated anew for each call of the function. */
#define BENCHMARK_CAPTURE(function, name, ...) \
	SELFMON_GBENCH_ADD_(#function "/" #name, \
		[](::benchmark::State &selfmon_state) { function(selfmon_state, __VA_ARGS__); })
#define BENCHMARK_TEMPLATE1_CAPTURE(function, a, name, ...) \
	BENCHMARK_CAPTURE(function<a>, name, __VA_ARGS__)
#define BENCHMARK_TEMPLATE2_CAPTURE(function, a, b, name, ...) \
	SELFMON_GBENCH_ADD_(#function "<" #a "," #b ">/" #name, \
		[](::benchmark::State &selfmon_state) { function<a, b>(selfmon_state, __VA_ARGS__); })

#define BENCHMARK_WITH_ARG(function, a) BENCHMARK(function)->Arg(a)
#define BENCHMARK_WITH_ARG2(function, a, b) BENCHMARK(function)->Args({ (a), (b) })
#define BENCHMARK_WITH_UNIT(function, unit) BENCHMARK(function)->Unit(unit)
#define BENCHMARK_RANGE(function, first, last) BENCHMARK(function)->Range(first, last)
#define BENCHMARK_RANGE2(function, a, b, c, d) BENCHMARK(function)->RangePair(a, b, c, d)

/* A method of a fixture is a class of its own, whose last macro argument is its base. */
#define SELFMON_GBENCH_CLASS_(fixture, method) fixture##_##method##_Benchmark
#define SELFMON_GBENCH_DECLARE_(fixture, method, types, ...) \
	class SELFMON_GBENCH_CLASS_(fixture, method) : public __VA_ARGS__ { \
	public: \
		SELFMON_GBENCH_CLASS_(fixture, method)() { this->SetName(#fixture types "/" #method); } \
	protected: \
		void BenchmarkCase(::benchmark::State &) override; \
	};
#define SELFMON_GBENCH_DEFINE_(fixture, method, ...) \
	SELFMON_GBENCH_DECLARE_(fixture, method, __VA_ARGS__) \
	void SELFMON_GBENCH_CLASS_(fixture, method)::BenchmarkCase
#define SELFMON_GBENCH_WHOLE_(fixture, method, ...) \
	SELFMON_GBENCH_DECLARE_(fixture, method, __VA_ARGS__) \
	BENCHMARK_REGISTER_F(fixture, method); \
	void SELFMON_GBENCH_CLASS_(fixture, method)::BenchmarkCase

#define BENCHMARK_REGISTER_F(fixture, method) SELFMON_GBENCH_REGISTER_(fixture, method)
#define SELFMON_GBENCH_REGISTER_(fixture, method) \
	SELFMON_GBENCH_KEEP_ ::benchmark::internal::RegisterBenchmarkInternal( \
		new SELFMON_GBENCH_CLASS_(fixture, method)())
#define BENCHMARK_DEFINE_F(fixture, method) SELFMON_GBENCH_DEFINE_(fixture, method, "", fixture)
#define BENCHMARK_F(fixture, method) SELFMON_GBENCH_WHOLE_(fixture, method, "", fixture)
#define BENCHMARK_TEMPLATE_DEFINE_F(fixture, method, ...) \
	SELFMON_GBENCH_DEFINE_(fixture, method, "<" #__VA_ARGS__ ">", fixture<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE_F(fixture, method, ...) \
	SELFMON_GBENCH_WHOLE_(fixture, method, "<" #__VA_ARGS__ ">", fixture<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE1_DEFINE_F BENCHMARK_TEMPLATE_DEFINE_F
#define BENCHMARK_TEMPLATE1_F BENCHMARK_TEMPLATE_F
#define BENCHMARK_TEMPLATE2_DEFINE_F(fixture, method, a, b) \
	SELFMON_GBENCH_DEFINE_(fixture, method, "<" #a "," #b ">", fixture<a, b>)
#define BENCHMARK_TEMPLATE2_F(fixture, method, a, b) \
	SELFMON_GBENCH_WHOLE_(fixture, method, "<" #a "," #b ">", fixture<a, b>)

/* The last line takes the semicolon that a suite writes after the macro. */
#define BENCHMARK_MAIN() \
	int main(int argc, char **argv) \
	{ \
		::benchmark::Initialize(&argc, argv); \
		if (::benchmark::ReportUnrecognizedArguments(argc, argv)) \
			return 1; \
		::benchmark::RunSpecifiedBenchmarks(); \
		::benchmark::Shutdown(); \
		return 0; \
	} \
	int main(int, char **)
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#endif
