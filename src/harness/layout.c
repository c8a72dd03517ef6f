/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "counter/counter.h"
#include "harness/harness.h"
#include "harness/layout.h"
#include "result/result.h"

#define DEFAULTS "cycles,instructions,branches,branch-misses,task-clock,page-faults"

static enum smi_batch_kind kind_of(const struct selfmon_event *event)
{
	switch (event->kind) {
	case SELFMON_EVENT_CORE:
	case SELFMON_EVENT_TOPDOWN:
		return SMI_BATCH_PMU;
	case SELFMON_EVENT_CLOCK:
	case SELFMON_EVENT_SWITCHES:
	case SELFMON_EVENT_MIGRATIONS:
		return SMI_BATCH_QUICK;
	default:
		return SMI_BATCH_PLAIN;
	}
}

static bool counts_user_instructions(const struct selfmon_event *event)
{
	return event->attr_count && event->modes == SELFMON_MODE_USER &&
	       event->kind == SELFMON_EVENT_CORE &&
	       (!strcmp(event->name, "instructions") || !strcmp(event->name, "instructions:u"));
}

/*
 * Hardware events are batched by the group that the set gave them. All others are batched by kind.
 */
static void add_to_batch(struct smi_layout *layout, const struct selfmon_event *event,
			 unsigned group, size_t column)
{
	struct smi_batch *batch = layout->batches, *end = batch + layout->batch_count;
	enum smi_batch_kind kind = kind_of(event);

	if (kind != SMI_BATCH_PMU)
		group = 0;
	while (batch < end &&
	       (batch->kind < kind || (batch->kind == kind && batch->group != group)))
		batch++;
	if (batch == end || batch->kind != kind) {
		memmove(batch + 1, batch, (size_t)(end - batch) * sizeof(*batch));
		*batch = (struct smi_batch){ .kind = kind, .group = group };
		layout->batch_count++;
	}
	batch->events[batch->count] = event;
	batch->columns[batch->count++] = column;
	if (counts_user_instructions(event))
		layout->instructions = (int)column;
}

static int add_column(struct smi_layout *layout, const struct selfmon_event *event,
		      const struct selfmon_info *info, struct selfmon_result *result)
{
	bool failed = info->path == SELFMON_PATH_NONE;

	if (failed)
		layout->statuses[layout->column_count] = info->status;
	else
		add_to_batch(layout, event, info->group, layout->column_count);
	layout->column_count++;
	return selfmon_result_add_event(
		result, &(struct selfmon_result_event){ .name = event->name,
							.unit = event->unit,
							.scale = event->scale,
							.modes = info->modes,
							.reason = failed ? info->reason : NULL,
							.source = info->source });
}

/*
 * A set of all the events is opened but never enabled, to learn which work and which fit on the PMU
 * together.
 */
static int add_columns(struct smi_layout *layout, bool defaults, struct selfmon_result *result)
{
	static const struct selfmon_opts opts = {
		.size = sizeof(opts), .plain_faults = true, .keep_failed = true, .disabled = true
	};
	size_t count = selfmon_event_list_size(layout->list);
	const struct selfmon_event *events[SELFMON_MAX_EVENTS];
	const char *missing = "", *reason = NULL;
	struct selfmon_info info;
	struct selfmon_set *set;
	int error;

	for (size_t i = 0; i < count; i++)
		events[i] = selfmon_event_list_at(layout->list, i);
	error = smi_set_open_events(&set, events, count, &opts);
	for (size_t i = 0; !error && i < count; i++) {
		error = selfmon_set_info(set, i, &info);
		if (!error && defaults && info.path == SELFMON_PATH_NONE) {
			missing = selfmon_result_printf(result, "%s%s%s", smi_or_empty(missing),
							reason ? ", " : "", info.name);
			reason = reason ? reason : info.reason;
		} else if (!error) {
			error = add_column(layout, events[i], &info, result);
		}
	}
	if (!error && reason)
		error = selfmon_result_add_note(result, "Left out: %s (%s).", smi_or_empty(missing),
						reason);
	selfmon_set_close(set);
	return error;
}

/* Returns 1 if all the events of a batch count at once, 0 if not, or a negative errno. */
static int runs_whole(const struct smi_batch *batch)
{
	static const struct selfmon_opts opts = { .size = sizeof(opts) };
	struct selfmon_count counts[SELFMON_MAX_EVENTS];
	struct selfmon_set *set;
	int error = smi_set_open_events(&set, batch->events, batch->count, &opts), whole = 1;

	if (!error)
		error = selfmon_set_count(set, counts, batch->count);
	for (size_t i = 0; !error && i < batch->count; i++)
		whole &= counts[i].status == SELFMON_EXACT;
	selfmon_set_close(set);
	return error ? error : whole;
}

/*
 * A group can open and yet never run, for example when other programs hold counters. Events are
 * then moved from it to a new batch until it runs.
 */
static int split_crowded(struct smi_layout *layout)
{
	for (size_t i = 0; i < layout->batch_count; i++) {
		struct smi_batch *batch = &layout->batches[i], shed = { .kind = SMI_BATCH_PMU };
		int whole = 1;

		while (batch->kind == SMI_BATCH_PMU && batch->count > 1 &&
		       !(whole = runs_whole(batch))) {
			batch->count--;
			shed.events[shed.count] = batch->events[batch->count];
			shed.columns[shed.count++] = batch->columns[batch->count];
		}
		if (whole < 0)
			return whole;
		if (shed.count)
			layout->batches[layout->batch_count++] = shed;
	}
	return 0;
}

int smi_layout_open(struct smi_layout *layout, const char *events, struct selfmon_result *result)
{
	const char *text = events ? events : DEFAULTS;
	int error = selfmon_result_add_wall_time(result);

	*layout = (struct smi_layout){ .column_count = 1, .instructions = -1 };
	if (error || !text[strspn(text, " ")])
		return error;
	smi_survive_filter();
	error = selfmon_event_list_parse(&layout->list, text,
					 SELFMON_PARSE_KEEP | SELFMON_PARSE_WALL_TIME);
	if (error || !selfmon_event_list_size(layout->list))
		return error;
	layout->batches = calloc(selfmon_event_list_size(layout->list), sizeof(*layout->batches));
	if (!layout->batches)
		return smi_fail(ENOMEM, "cannot open the counters: %m");
	error = add_columns(layout, !events, result);
	return error ? error : split_crowded(layout);
}

void smi_layout_close(struct smi_layout *layout)
{
	selfmon_event_list_free(layout->list);
	free(layout->batches);
	*layout = (struct smi_layout){ 0 };
}
