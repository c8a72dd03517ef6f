/* SPDX-License-Identifier: MIT */
/* Samples another process into libperf's per-CPU rings, and merges their records by time. */
#ifndef SELFMON_CLI_RINGS_H
#define SELFMON_CLI_RINGS_H

#include <sched.h>

#include <selfmon/sample.h>

#include "cli/watch/evlist.h"

struct cli_ring {
	struct perf_mmap *map;
	int cpu;
	const struct perf_event_header *next; /* read, and not yet released */
	uint64_t time;                        /* of next */
};

/* Start it zeroed. */
struct cli_rings {
	/*
	 * One for each core type with the event; then one that tracks mappings on the other CPUs.
	 */
	struct perf_evlist *evlists[SELFMON_MAX_CORE_TYPES + 1];
	size_t evlist_count, sampling_count;
	struct perf_event_attr attr; /* that of the first */
	struct cli_ring *rings;
	size_t count;
	bool hung_up;
	struct selfmon_count start;
	cpu_set_t allowed, chosen; /* for selfmon itself: at the start, and now */
	char error[1024];
};

/* Returns false and sets rings->error on failure. Close the rings in either case. */
bool cli_rings_open(struct cli_rings *rings, const struct selfmon_event *event,
		    const struct selfmon_sample_opts *opts, const struct cli_threads *threads);
void cli_rings_close(struct cli_rings *rings);

/*
 * Leaves out what has been sampled and counted so far, as that goes on while selfmon attaches to a
 * running process. The profile gets the other records. Returns 0 or a negative errno.
 */
int cli_rings_start(struct cli_rings *rings, struct selfmon_profile *profile);

/* Waits for so long, or until a ring is filling. */
void cli_rings_wait(struct cli_rings *rings, int milliseconds);

/* Stops sampling, and gives the event's count. Returns the number of records lost, if known. */
uint64_t cli_rings_stop(struct cli_rings *rings, struct selfmon_count *count);

/*
 * Gives the profile up to so many records, oldest first. Returns how many, or a negative errno.
 * It first moves the caller to the CPUs whose rings are empty, if there are any; closing undoes
 * that.
 */
int cli_rings_merge(struct cli_rings *rings, struct selfmon_profile *profile, int limit);

#endif
