/* SPDX-License-Identifier: MIT */
/* The imbalance between the processes of a merged result, and between their hosts. */
#include <math.h>

#include "base/array.h"
#include "write/writer.h"

/* One process's part of a region, keyed by the first process of its group. */
struct member {
	size_t group;
	const struct selfmon_result_part *part;
};

static int by_region_and_group(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->part->region != b->part->region)
		return a->part->region < b->part->region ? -1 : 1;
	return SMI_COMPARE(a->group, b->group);
}

/* Hosts may run different numbers of processes, so each group is represented by its mean. */
static void add_group(struct smi_spread *spread, const struct member *members, size_t count,
		      size_t event)
{
	double sum = 0, counted = 0, mean;

	for (size_t i = 0; i < count; i++) {
		const uint64_t *values = members[i].part->values;

		if (values && values[event] != SELFMON_NO_VALUE) {
			sum += (double)values[event];
			counted++;
		}
	}
	if (counted == 0)
		return;
	mean = sum / counted;
	if (!spread->count || mean < spread->min) {
		spread->min = mean;
		spread->lowest = members->group;
	}
	if (!spread->count || mean > spread->max) {
		spread->max = mean;
		spread->highest = members->group;
	}
	spread->mean += (mean - spread->mean) / (double)++spread->count;
}

static size_t list_members(struct smi_writer *writer, enum smi_spread_kind kind,
			   struct member *members)
{
	const struct selfmon_result *result = writer->result;
	struct smi_index hosts = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < result->process_count; i++) {
		const struct selfmon_result_process *process = &result->processes[i];
		size_t group =
			kind == SMI_BY_HOST ? smi_index_place(&hosts, 0, process->host, i) : i;

		writer->arena.failed |= group == SMI_INDEX_FAILED;
		for (size_t j = 0; j < process->part_count; j++)
			if (process->parts[j].region < result->tree.count)
				members[count++] = (struct member){ group, &process->parts[j] };
	}
	smi_index_free(&hosts);
	smi_sort(members, count, sizeof(*members), by_region_and_group);
	return count;
}

static void find(struct smi_writer *writer, enum smi_spread_kind kind, struct member *members)
{
	size_t count = list_members(writer, kind, members), events = writer->result->event_count;
	struct smi_spread *spreads = smi_arena_alloc(
		&writer->arena, writer->result->tree.count * events, sizeof(*spreads));

	writer->spreads[kind] = spreads;
	for (size_t first = 0, end = 0; spreads && first < count; first = end) {
		while (end < count && !by_region_and_group(&members[first], &members[end]))
			end++;
		for (size_t event = 0; event < events; event++)
			add_group(&spreads[members[first].part->region * events + event],
				  members + first, end - first, event);
	}
}

void smi_find_spreads(struct smi_writer *writer)
{
	struct member *members;
	size_t count = 0;

	for (size_t i = 0; i < writer->result->process_count; i++)
		count += writer->result->processes[i].part_count;
	if (!count)
		return;
	members = smi_arena_alloc(&writer->arena, count, sizeof(*members));
	if (!members)
		return;
	find(writer, SMI_BY_PROCESS, members);
	find(writer, SMI_BY_HOST, members);
}

const struct smi_spread *smi_spread_of(const struct smi_writer *writer, enum smi_spread_kind kind,
				       size_t region, size_t event)
{
	const struct smi_spread *spread = writer->spreads[kind];

	if (!spread || event >= writer->result->event_count)
		return NULL;
	spread += region * writer->result->event_count + event;
	return spread->count > 1 ? spread : NULL;
}

double smi_spread_imbalance(const struct smi_spread *spread)
{
	return spread->mean > 0 ? fmax(0, 100 * (spread->max / spread->mean - 1)) : 0;
}

const char *smi_spread_name(enum smi_spread_kind kind)
{
	return kind == SMI_BY_HOST ? "host" : "process";
}

struct smi_phrase smi_label_process(const struct selfmon_result *result, size_t process,
				    enum smi_spread_kind kind)
{
	const struct selfmon_result_process *known;
	struct smi_phrase label = { "" };

	if (process >= result->process_count)
		return label;
	known = &result->processes[process];
	if (kind == SMI_BY_HOST)
		snprintf(label.text, sizeof(label.text), "%s", smi_or_empty(known->host));
	else if (!known->pid && known->rank < 0)
		snprintf(label.text, sizeof(label.text), "%s", smi_or_empty(known->command));
	else
		snprintf(label.text, sizeof(label.text), "%s %d%s%s",
			 known->rank < 0 ? "pid" : "rank",
			 known->rank < 0 ? known->pid : known->rank, known->host ? " on " : "",
			 smi_or_empty(known->host));
	return label;
}
