/* SPDX-License-Identifier: MIT */
/* Made-up results for the tests and the benchmark of the reports. */
#ifndef TESTS_RESULT_FIXTURE_H
#define TESTS_RESULT_FIXTURE_H

#include <selfmon/report.h>

/* The events of fixture_new(), in order. */
enum {
	WALL,
	CYCLES,
	INSTRUCTIONS,
	FAULTS,
	SWITCHES,
	EVENTS
};

/* A result with those events and one process, whose pid is 100 + rank. */
struct selfmon_result *fixture_new(int rank, const char *host);

/* Fills a measure as the recorder would, from the value of each call. */
void fixture_measure(struct selfmon_result *result, struct selfmon_result_measure *measure,
		     const uint64_t *values, size_t count);

/* Adds a region whose calls take about ns each, with a tail of calls that fault. */
struct selfmon_result_region *fixture_region(struct selfmon_result *result,
					     struct selfmon_result_tree *tree, size_t parent,
					     const char *name, size_t calls, uint64_t ns);

struct selfmon_result_tree *fixture_thread(struct selfmon_result *result, const char *name);

/* So many calls that are all alike. A list of them ends with a count of 0. */
struct fixture_calls {
	size_t count;
	uint64_t values[EVENTS];
};

/* Adds a region with these calls, with bands of 8 to a power of two, and no overhead. */
struct selfmon_result_region *fixture_record(struct selfmon_result *result,
					     struct selfmon_result_tree *tree, size_t parent,
					     const char *name, const struct fixture_calls *calls);
#define RECORD(result, tree, parent, name, ...)                                                    \
	fixture_record(result, tree, parent, name,                                                 \
		       (const struct fixture_calls[]){ __VA_ARGS__, { 0 } })

/*
 * Adds the main thread or a worker, with paths such as "a a/b c", parents first. Each region has
 * one call, which takes ns outside its children.
 */
struct selfmon_result_tree *fixture_paths(struct selfmon_result *result, bool worker,
					  const char *paths, uint64_t ns);

/* Each of these fills every field of its part. */
void fixture_add_regions(struct selfmon_result *result);
void fixture_add_benchmarks(struct selfmon_result *result);
void fixture_add_command(struct selfmon_result *result);
void fixture_add_profile(struct selfmon_result *result);
struct selfmon_result *fixture_everything(void);

/* The report as a string to free, or NULL if it fails. */
char *fixture_text(const struct selfmon_result *result, struct selfmon_report_opts opts);
#define TEXT_OF(result, name, ...)                                                                 \
	fixture_text(result,                                                                       \
		     (struct selfmon_report_opts){ .format = SELFMON_FORMAT_##name, __VA_ARGS__ })

#endif
