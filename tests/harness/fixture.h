/* SPDX-License-Identifier: MIT */
#ifndef TESTS_HARNESS_FIXTURE_H
#define TESTS_HARNESS_FIXTURE_H

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <selfmon/bench.h>

#include "harness/registry.h"
#include "tests/support/test.h"

/* Makes a SELFMON_BENCH the only one, or one more. */
#define ONLY(name) (smi_registry_clear(), selfmon_benchmark_##name##_register())
#define ALSO(name) selfmon_benchmark_##name##_register()

/* Options with a short budget. */
#define OPTS(...) (&(struct selfmon_bench_opts){ sizeof(struct selfmon_bench_opts), __VA_ARGS__ })
#define BRIEFLY .seconds = 0.01

#define assert_between(value, low, high) test_between(value, low, high, #value, __FILE__, __LINE__)
void test_between(double value, double low, double high, const char *what, const char *file,
		  int line);

/* These results last until the next call. */
const struct selfmon_result *run_benchmarks(const struct selfmon_bench_opts *opts);
const struct selfmon_result *list_benchmarks(const struct selfmon_bench_opts *opts);

/* The names of the benchmarks, each with its label in brackets. */
const char *names_of(const struct selfmon_result *result);
const char *fact_of(const struct selfmon_result *result, const char *name);
const char *joined(const char *const *notes, size_t count);
double figure_of(const struct selfmon_result_benchmark *benchmark, const char *name);

const struct selfmon_comparison_row *row_of(const struct selfmon_comparison *comparison,
					    const char *name, const char *metric);

/* Work whose time is in proportion to the steps. */
void work(unsigned steps);

/*
 * Stops the harness's clock, except for so many nanoseconds at each read. 0 restores the real one.
 */
void script_clock(uint64_t ns_per_read);

/* Moves the scripted clock. */
void spend(uint64_t ns);

/* Moves it as if another program had the CPU meanwhile. */
void steal(uint64_t ns);

/* Causes so many page faults. */
void touch_pages(size_t pages);

/* Skips the test unless the event can be counted. */
void need_event(const char *name);

#endif
