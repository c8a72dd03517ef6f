/* SPDX-License-Identifier: MIT */
/* libperf's evlists, for a process and all that it starts. */
#ifndef SELFMON_CLI_EVLIST_H
#define SELFMON_CLI_EVLIST_H

#include <sys/types.h>

#include <perf/cpumap.h>
#include <perf/evlist.h>
#include <perf/evsel.h>

#include <selfmon/event.h>

#include "base/array.h"

enum {
	CLI_LARGEST_GROUP = SELFMON_MAX_EVENTS + 1 /* with a leader of our own */
};

struct cli_threads {
	SMI_ARRAY(pid_t) ids;
	bool running; /* they are past their exec */
};

/* One event of an evlist's group, on all the threads. */
struct cli_member {
	struct perf_evlist *evlist;
	size_t index, group_size;
};

/* An event that counts nothing, and needs no privilege. */
extern const struct perf_event_attr cli_dummy_event;

/* Call before any other function of libperf. */
void cli_libperf_init(void);

/*
 * Opens the attributes as one group, on each thread that has not exited. It starts at their next
 * exec, or at once if they are running. Returns 0 or a negative errno, and sets no last error.
 */
int cli_evlist_open(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		    struct perf_cpu_map *cpus, const struct cli_threads *threads);

/* Unmaps, closes and releases an evlist, which may be NULL. */
void cli_evlist_close(struct perf_evlist *evlist);

/*
 * Waits for records in a mapped evlist. Once one of its threads has ended, poll() always returns at
 * once; hung_up then becomes true, and each further wait is a short sleep.
 */
void cli_evlist_wait(struct perf_evlist *evlist, bool *hung_up, int milliseconds);

/*
 * Adds a member's counts on all its threads and CPUs to a sum. The CPUs count the same threads at
 * different times, so they share one enabled time, and their running times add up. Returns the
 * number of records lost, if the attribute asks for that.
 */
uint64_t cli_member_add_count(struct cli_member member, struct selfmon_count *sum);

/* Takes an earlier reading out of such a sum. */
void cli_count_leave_out(struct selfmon_count *count, const struct selfmon_count *start);

#endif
