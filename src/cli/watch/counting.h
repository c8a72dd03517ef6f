/* SPDX-License-Identifier: MIT */
/* Counts events in another process, with one libperf evlist for each group and PMU. */
#ifndef SELFMON_CLI_COUNTING_H
#define SELFMON_CLI_COUNTING_H

#include <selfmon/result.h>

#include "cli/watch/subject.h"

struct cli_counter {
	struct selfmon_event event[1]; /* a copy, with only the attributes that open */
	struct perf_event_attr attrs[SELFMON_MAX_CORE_TYPES];
	enum selfmon_status status; /* of the open */
	char *reason;
	struct cli_member members[SELFMON_MAX_CORE_TYPES]; /* by attribute */
	struct selfmon_count start;
};

/* Start it zeroed, with each counter initialised and their number set. */
struct cli_counting {
	struct cli_counter counters[SELFMON_MAX_EVENTS];
	size_t count;
	struct perf_evlist *evlists[(SELFMON_MAX_EVENTS + 1) * SELFMON_MAX_CORE_TYPES];
	size_t evlist_count;
	/* With mixed cores, these run while the command is on one kind. They may be unopened. */
	struct cli_member core_clocks[SELFMON_MAX_CORE_TYPES];
	struct selfmon_count core_starts[SELFMON_MAX_CORE_TYPES];
};

void cli_counter_init(struct cli_counter *counter, const struct selfmon_event *event);

/*
 * An event that this machine lacks or forbids gets that status. The call fails, with the last
 * error set, only when a resource runs out.
 */
int cli_counting_open(struct cli_counting *counting, const struct cli_threads *threads);

/* Leaves out what has been counted so far, as the events of a running process start one by one. */
void cli_counting_start(struct cli_counting *counting);

/* Adds the events to the result, and returns their counts; or NULL if memory has run out. */
struct selfmon_count *cli_counting_read(struct cli_counting *counting,
					const struct cli_subject *subject,
					struct selfmon_result *result);

void cli_counting_close(struct cli_counting *counting);

#endif
