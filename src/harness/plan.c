/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "counter/shared.h"
#include "harness/filter.h"
#include "harness/plan.h"
#include "report/result.h"

#define DEFAULTS "cycles,instructions,branches,branch-misses,task-clock,page-faults"

static enum smi_source_kind kind_of(const struct selfmon_event *event)
{
	switch (event->kind) {
	case SELFMON_EVENT_CORE:
	case SELFMON_EVENT_TOPDOWN:
		return SMI_SOURCE_PMU;
	case SELFMON_EVENT_CLOCK:
	case SELFMON_EVENT_SWITCHES:
	case SELFMON_EVENT_MIGRATIONS:
		return SMI_SOURCE_QUICK;
	default:
		return SMI_SOURCE_PLAIN;
	}
}

static bool counts_user_instructions(const struct selfmon_event *event)
{
	return event->attr_count && event->modes == SELFMON_MODE_USER &&
	       event->kind == SELFMON_EVENT_CORE &&
	       (!strcmp(event->name, "instructions") || !strcmp(event->name, "instructions:u"));
}

/* Hardware events go with the group that the set found for them; all others, with their kind. */
static void add_to_source(struct smi_plan *plan, const struct selfmon_event *event, unsigned group,
			  size_t column)
{
	struct smi_source *source = plan->sources, *end = source + plan->source_count;
	enum smi_source_kind kind = kind_of(event);

	if (kind != SMI_SOURCE_PMU)
		group = 0;
	while (source < end &&
	       (source->kind < kind || (source->kind == kind && source->group != group)))
		source++;
	if (source == end || source->kind != kind) {
		memmove(source + 1, source, (size_t)(end - source) * sizeof(*source));
		*source = (struct smi_source){ .kind = kind, .group = group };
		plan->source_count++;
	}
	source->events[source->count] = event;
	source->columns[source->count++] = column;
	if (counts_user_instructions(event))
		plan->instructions = (int)column;
}

static int add_column(struct smi_plan *plan, const struct selfmon_event *event,
		      const struct selfmon_info *info, struct selfmon_result *result)
{
	bool failed = info->path == SELFMON_PATH_NONE;

	if (failed)
		plan->statuses[plan->column_count] = info->status;
	else
		add_to_source(plan, event, info->group, plan->column_count);
	plan->column_count++;
	return selfmon_result_add_event(
		result, &(struct selfmon_result_event){ .name = event->name,
							.unit = event->unit,
							.scale = event->scale,
							.modes = info->modes,
							.reason = failed ? info->reason : NULL,
							.source = info->source });
}

/* A set of all the events, never enabled, tells which work and which fit on the PMU together. */
static int add_columns(struct smi_plan *plan, bool defaults, struct selfmon_result *result)
{
	static const struct selfmon_opts opts = {
		.size = sizeof(opts), .plain_faults = true, .keep_failed = true, .disabled = true
	};
	size_t count = selfmon_event_list_size(plan->list);
	const struct selfmon_event *events[SELFMON_MAX_EVENTS];
	const char *missing = "", *reason = NULL;
	struct selfmon_info info;
	struct selfmon_set *set;
	int error;

	for (size_t i = 0; i < count; i++)
		events[i] = selfmon_event_list_at(plan->list, i);
	error = smi_set_open_events(&set, events, count, &opts);
	for (size_t i = 0; !error && i < count; i++) {
		error = selfmon_set_info(set, i, &info);
		if (!error && defaults && info.path == SELFMON_PATH_NONE) {
			missing = selfmon_result_printf(result, "%s%s%s", smi_or_empty(missing),
							reason ? ", " : "", info.name);
			reason = reason ? reason : info.reason;
		} else if (!error) {
			error = add_column(plan, events[i], &info, result);
		}
	}
	if (!error && reason)
		error = selfmon_result_add_note(result, "Left out: %s (%s).", smi_or_empty(missing),
						reason);
	selfmon_set_close(set);
	return error;
}

/* Returns 1 if all the events of a source count at once, 0 if not, or a negative errno. */
static int runs_whole(const struct smi_source *source)
{
	static const struct selfmon_opts opts = { .size = sizeof(opts) };
	struct selfmon_count counts[SELFMON_MAX_EVENTS];
	struct selfmon_set *set;
	int error = smi_set_open_events(&set, source->events, source->count, &opts), whole = 1;

	if (!error)
		error = selfmon_set_count(set, counts, source->count);
	for (size_t i = 0; !error && i < source->count; i++)
		whole &= counts[i].status == SELFMON_EXACT;
	selfmon_set_close(set);
	return error ? error : whole;
}

/*
 * A group can open and never run, as when others hold counters. It then sheds events to a new one.
 */
static int split_crowded(struct smi_plan *plan)
{
	for (size_t i = 0; i < plan->source_count; i++) {
		struct smi_source *source = &plan->sources[i], shed = { .kind = SMI_SOURCE_PMU };
		int whole = 1;

		while (source->kind == SMI_SOURCE_PMU && source->count > 1 &&
		       !(whole = runs_whole(source))) {
			source->count--;
			shed.events[shed.count] = source->events[source->count];
			shed.columns[shed.count++] = source->columns[source->count];
		}
		if (whole < 0)
			return whole;
		if (shed.count)
			plan->sources[plan->source_count++] = shed;
	}
	return 0;
}

/* Wall time is always there, but people name it as the tables do. */
static const char *without_wall_time(const char *events, struct selfmon_result *result)
{
	const char *name = strstr(events, SELFMON_WALL_TIME), *rest;
	size_t before;

	if (!name)
		return events;
	rest = name + strlen(SELFMON_WALL_TIME);
	rest += strspn(rest, " ");
	for (before = (size_t)(name - events); before && events[before - 1] == ' ';)
		before--;
	if ((before && events[before - 1] != ',') || (*rest && *rest != ','))
		return events;
	if (!before)
		return rest + (*rest == ',');
	return selfmon_result_printf(result, "%.*s%s", (int)before - 1, events, rest);
}

int smi_plan_open(struct smi_plan *plan, const char *events, struct selfmon_result *result)
{
	const char *text = without_wall_time(events ? events : DEFAULTS, result);
	int error = selfmon_result_add_wall_time(result);

	*plan = (struct smi_plan){ .column_count = 1, .instructions = -1 };
	if (error || !text || !text[strspn(text, " ")])
		return error;
	smi_survive_filter();
	error = selfmon_event_list_parse(&plan->list, text, SELFMON_PARSE_KEEP);
	if (error)
		return error;
	plan->sources = calloc(selfmon_event_list_size(plan->list), sizeof(*plan->sources));
	if (!plan->sources)
		return smi_fail(ENOMEM, "cannot open the counters: %m");
	error = add_columns(plan, !events, result);
	return error ? error : split_crowded(plan);
}

void smi_plan_close(struct smi_plan *plan)
{
	selfmon_event_list_free(plan->list);
	free(plan->sources);
	*plan = (struct smi_plan){ 0 };
}
