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
