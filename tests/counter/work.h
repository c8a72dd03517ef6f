/* SPDX-License-Identifier: MIT */
/* Work of known size for the counters to count, and the conditions to count it under. */
#ifndef TESTS_COUNTER_WORK_H
#define TESTS_COUNTER_WORK_H

#include <selfmon/selfmon.h>

#include "tests/support/test.h"

#ifdef SELFMON_ARCH_GENERIC_H
#define need_fast_path() skip_because("the generic backend reads everything through read(2)")
#else
#define need_fast_path() (void)0
#endif

/* Defines a test that is skipped where perf events are forbidden. */
#define PERF_TEST(name)                                                                            \
	static void name##_body(void);                                                             \
	TEST(name)                                                                                 \
	{                                                                                          \
		need_perf_events();                                                                \
		name##_body();                                                                     \
	}                                                                                          \
	static void name##_body(void)

void need_perf_events(void);
void need_cancellation(void);

uint64_t thread_cpu_ns(void);
void spin_ns(uint64_t ns);
/* Sleeps until the thread has been switched out so many times. */
void switch_out(unsigned times);
uint64_t switches_by_rusage(void);
/* Moves the thread to another CPU so many times; false if it has only one. */
bool migrate(unsigned times);
void pin_here(void);

/* Takes exactly one page fault for each page touched. */
char *map_fresh_pages(size_t pages);
void touch_pages(char *memory, size_t pages);

/* For a child: perf_event_open fails from now on, as in a container. */
void forbid_perf(void);
/* For a child of test_in_child(). */
void become_unprivileged(void);
/* Makes tracepoints available to this process, which should be a child; false if it cannot. */
bool mount_tracefs(void);
void need_tracepoints(void);
uint64_t tracepoint_id(const char *name);
/* Runs a function in a new thread, and waits for its end. */
void in_thread(void *(*function)(void *), void *argument);

/* A plain perf event of the calling thread, to compare with; negative if it is not allowed. */
int reference_open(uint64_t software_config, bool exclude_kernel);
uint64_t reference_read(int fd);

struct selfmon_set *open_set(const char *events, const struct selfmon_opts *opts);
struct selfmon_evsel *open_evsel(const char *event, int pages); /* unmapped if pages < 0 */
uint64_t read_evsel(struct selfmon_evsel *evsel);
struct selfmon_info info_of(void *set_or_evsel, size_t index);

#endif
