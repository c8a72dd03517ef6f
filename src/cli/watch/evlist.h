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

struct cli_threads {
	SMI_ARRAY(pid_t) ids;
	bool running; /* they are past their exec */
};

/* An event that counts nothing, and needs no privilege. */
extern const struct perf_event_attr cli_dummy_event;

/* Call before any other function of libperf. */
void cli_libperf_init(void);

/*
 * Opens the attributes as one group, on each thread that has not exited. It starts at their next
 * exec, or at once if they are running. Its evsels are in the same order. Returns 0 or a negative
 * errno, and sets no last error.
 */
int cli_evlist_open(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		    struct perf_cpu_map *cpus, const struct cli_threads *threads);

/* Unmaps, closes and releases an evlist, which may be NULL. */
void cli_evlist_close(struct perf_evlist *evlist);

/*
 * Adds an evsel's counts on all its threads and CPUs to a sum. The CPUs count the same threads at
 * different times, so they share one enabled time, and their running times add up. Returns the
 * number of records lost, if the attribute asks for that.
 */
uint64_t cli_evsel_add_count(struct perf_evsel *evsel, struct selfmon_count *sum);

#endif
