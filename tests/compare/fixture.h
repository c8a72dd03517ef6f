/* SPDX-License-Identifier: MIT */
/* Results that are made by hand, and their comparison. */
#ifndef TESTS_COMPARE_FIXTURE_H
#define TESTS_COMPARE_FIXTURE_H

#include "tests/harness/fixture.h"

#define COMPARE_OPTS(...)                                                                          \
	(&(struct selfmon_compare_opts){ sizeof(struct selfmon_compare_opts), __VA_ARGS__ })

enum {
	WALL,
	INSTRUCTIONS,
	CYCLES,
	EVENTS
};

/* The first half of the runs is the old side. */
extern struct selfmon_result *runs[8];
extern size_t run_count;
extern struct selfmon_comparison *comparison;

void forget(void);

/* The first run after a comparison starts afresh. */
struct selfmon_result *new_run(void);

/* Its rounds agree within 0.1%, which says nothing about another run. */
struct selfmon_result_benchmark *add(struct selfmon_result *run, const char *name, double ns,
				     double instructions);
void two_runs(double old_ns, double new_ns);

int try_compare(const struct selfmon_compare_opts *opts);
enum selfmon_verdict verdict(const char *name, const char *metric,
			     const struct selfmon_compare_opts *opts);

#endif
