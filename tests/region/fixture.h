/* SPDX-License-Identifier: MIT */
/* Regions read the environment once, so each test has a process of its own. */
#ifndef TESTS_REGION_FIXTURE_H
#define TESTS_REGION_FIXTURE_H

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/counter/work.h"

/* A sanitizer takes faults of its own, in its shadow memory. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SANITIZED true
#else
#define SANITIZED false
#endif

#define WALL SELFMON_WALL_TIME
#define FAULTS "page-faults"
#define NOINLINE __attribute__((noinline))

#define REGION_TEST(name, events)                                                                  \
	static void name##_body(void);                                                             \
	TEST(name)                                                                                 \
	{                                                                                          \
		run_with_events(name##_body, events);                                              \
	}                                                                                          \
	static void name##_body(void)

/* Skips the test if one of the events cannot be counted here. NULL leaves the default. */
void run_with_events(void (*body)(void), const char *events);

/* Replaces the snapshot that the functions below look at. */
const struct selfmon_result *snapshot(void);
/* By a path such as "build/probe"; NULL if there is none. */
const struct selfmon_result_region *find_region(const char *path);
const struct selfmon_result_region *region_at(const char *path);
const struct selfmon_result_measure *measure_of(const char *path, const char *event);
uint64_t dropped(const char *part_of_name);
uint64_t bucket_total(const struct selfmon_result_measure *measure);
void assert_calls(const char *path, uint64_t calls, uint64_t abandoned);

/* Page faults are work whose amount is known exactly. */
void take_faults(size_t count);
void assert_faults(uint64_t counted, uint64_t made);

#endif
