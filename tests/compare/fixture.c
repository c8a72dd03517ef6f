/* SPDX-License-Identifier: MIT */
#include "tests/compare/fixture.h"

struct selfmon_result *runs[8];
size_t run_count;
struct selfmon_comparison *comparison;

void forget(void)
{
	while (run_count)
		selfmon_result_free(runs[--run_count]);
	selfmon_comparison_free(comparison);
	comparison = NULL;
}

struct selfmon_result *new_run(void)
{
	struct selfmon_result_event event = { "instructions", .modes = SELFMON_MODE_USER };
	struct selfmon_result *run;

	if (comparison)
		forget();
	assert_ok(selfmon_result_new(&run));
	assert_ok(selfmon_result_add_wall_time(run));
	assert_ok(selfmon_result_add_event(run, &event));
	event.name = "cycles";
	assert_ok(selfmon_result_add_event(run, &event));
	return runs[run_count++] = run;
}

struct selfmon_result_benchmark *add(struct selfmon_result *run, const char *name, double ns,
				     double instructions)
{
	struct selfmon_result_benchmark *added =
		SELFMON_RESULT_APPEND(run, run->benchmarks, run->benchmark_count);

	added->name = name;
	added->series = selfmon_result_alloc(run, EVENTS, sizeof(*added->series));
	added->series[WALL] = added->series[CYCLES] =
		(struct selfmon_result_series){ .median = ns, ns * 0.999, ns * 1.001 };
	added->series[INSTRUCTIONS] = (struct selfmon_result_series){ .median = instructions,
								      instructions,
								      instructions };
	return added;
}

int try_compare(const struct selfmon_compare_opts *opts)
{
	const struct selfmon_result *const *all = (const struct selfmon_result *const *)runs;

	selfmon_comparison_free(comparison);
	return selfmon_compare(&comparison, all, run_count / 2, all + run_count / 2, run_count / 2,
			       opts);
}

enum selfmon_verdict verdict(const char *name, const char *metric,
			     const struct selfmon_compare_opts *opts)
{
	assert_ok(try_compare(opts));
	return row_of(comparison, name, metric)->verdict;
}

void two_runs(double old_ns, double new_ns)
{
	add(new_run(), "f", old_ns, 100);
	add(new_run(), "f", new_ns, 101);
}
