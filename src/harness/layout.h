/* SPDX-License-Identifier: MIT */
/*
 * The layout divides the events into batches. A batch is a set that can be counted without
 * multiplexing.
 */
#ifndef SMI_LAYOUT_H
#define SMI_LAYOUT_H

#include <selfmon/event.h>
#include <selfmon/result.h>

/* A column is an event of the result. Wall time is the first. */
#define SMI_WALL 0
#define SMI_MAX_COLUMNS (SELFMON_MAX_EVENTS + 1)

/*
 * The kinds are ordered by the cost of a read, highest first. The first is started first and
 * stopped last, so that the others do not count its cost.
 */
enum smi_batch_kind {
	SMI_BATCH_PLAIN, /* by read(2): faults, tracepoints and the like */
	SMI_BATCH_QUICK, /* clocks, switches and migrations */
	SMI_BATCH_PMU,   /* one group of hardware events; only one such batch runs at a time */
	SMI_BATCH_KINDS
};

struct smi_batch {
	enum smi_batch_kind kind;
	unsigned group;
	size_t count;
	const struct selfmon_event *events[SELFMON_MAX_EVENTS];
	size_t columns[SELFMON_MAX_EVENTS];
};

struct smi_layout {
	struct selfmon_event_list *list;
	struct smi_batch *batches; /* ordered by kind */
	size_t batch_count;
	size_t column_count;
	enum selfmon_status statuses[SMI_MAX_COLUMNS]; /* exact, unless it is in no batch */
	int instructions;                              /* its column, or -1 */
	bool simulated;                                /* Callgrind counts instead */
};

/*
 * Adds the events to the result; NULL means those of the defaults that work here. Close the layout
 * after a failure too.
 */
int smi_layout_open(struct smi_layout *layout, const char *events, struct selfmon_result *result);
void smi_layout_close(struct smi_layout *layout);

#endif
