/* SPDX-License-Identifier: MIT */
/*
 * The imbalance between the processes of a merged result, between their hosts, and between threads.
 */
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

void smi_spread_add(struct smi_spread *spread, double value, size_t member)
{
	if (!spread->count || value < spread->min) {
		spread->min = value;
		spread->lowest = member;
	}
	if (!spread->count || value > spread->max) {
		spread->max = value;
		spread->highest = member;
	}
	spread->mean += (value - spread->mean) / (double)++spread->count;
}

/* Hosts may run different numbers of processes, so each group is represented by its mean. */
static void add_group(struct smi_spread *spread, const struct member *members, size_t count,
		      size_t event)
{
	double sum = 0, counted = 0;

	for (size_t i = 0; i < count; i++) {
		const uint64_t *values = members[i].part->values;

		if (values && values[event] != SELFMON_NO_VALUE) {
			sum += (double)values[event];
			counted++;
		}
	}
	if (counted > 0)
		smi_spread_add(spread, sum / counted, members->group);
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

static void find_in_processes(struct smi_writer *writer)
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

/* Threads are taken one at a time, so that memory does not grow with their number. */
struct thread_walk {
	struct smi_writer *writer;
	struct smi_index rows; /* of the sum, by parent and name */
	size_t *places;        /* the row of each region of the current thread */
	bool *pooled;          /* per row: an entry that stands for several threads entered it */
	struct smi_spread *spreads;
};

/* Returns a region's row in the sum. A value past the last row means that it has none. */
static size_t row_of(struct thread_walk *walk, const struct selfmon_result_region *region)
{
	const struct selfmon_result_tree *sum = &walk->writer->result->tree;
	size_t parent = region->parent, row = smi_tree_joined(sum, region);

	if (row != SELFMON_NO_PARENT)
		return row;
	return smi_index_place(&walk->rows,
			       parent == SELFMON_NO_PARENT ? parent : walk->places[parent],
			       region->name, sum->count);
}

static void add_thread(struct thread_walk *walk, size_t index)
{
	const struct selfmon_result *result = walk->writer->result;
	const struct selfmon_result_thread *thread = &result->threads[index];

	if (!smi_arena_reserve(&walk->rows.arena, &walk->places, 0, thread->tree.count,
			       sizeof(*walk->places)))
		return;
	for (size_t i = 0; i < thread->tree.count; i++) {
		const struct selfmon_result_region *region = &thread->tree.regions[i];
		size_t row = walk->places[i] = row_of(walk, region);

		if (row >= result->tree.count || !region->calls)
			continue;
		walk->pooled[row] |= thread->earlier_threads > 0;
		for (size_t event = 0; event < result->event_count; event++)
			if (smi_has_value(region->measures[event].status))
				smi_spread_add(&walk->spreads[row * result->event_count + event],
					       selfmon_measure_total(&region->measures[event]),
					       index);
	}
}

static void find_in_threads(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	size_t rows = result->tree.count, events = result->event_count;
	struct thread_walk walk = { .writer = writer };

	if (result->thread_count < 2)
		return;
	walk.spreads = smi_arena_alloc(&writer->arena, rows * events, sizeof(*walk.spreads));
	walk.pooled = smi_arena_alloc(&writer->arena, rows, sizeof(*walk.pooled));
	if (!walk.spreads || !walk.pooled)
		return;
	for (size_t i = 0; i < rows; i++)
		smi_index_place(&walk.rows, result->tree.regions[i].parent,
				result->tree.regions[i].name, i);
	for (size_t i = 0; i < result->thread_count; i++)
		add_thread(&walk, i);
	for (size_t i = 0; i < rows * events; i++) {
		if (walk.pooled[i / events])
			walk.spreads[i].count = 0;
		if (walk.spreads[i].count > 1)
			writer->spreads[SMI_BY_THREAD] = walk.spreads;
	}
	writer->arena.failed |= walk.rows.arena.failed;
	smi_index_free(&walk.rows);
}

void smi_find_spreads(struct smi_writer *writer)
{
	find_in_processes(writer);
	find_in_threads(writer);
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
	static const char *const names[SMI_SPREAD_KINDS] = { "process", "host", "thread" };

	return names[kind];
}

struct smi_phrase smi_spread_label(const struct selfmon_result *result, size_t member,
				   enum smi_spread_kind kind)
{
	struct smi_phrase label;
	const char *name;

	if (kind != SMI_BY_THREAD)
		return smi_label_process(result, member, kind);
	name = smi_or_empty(result->threads[member].name);
	snprintf(label.text, sizeof(label.text), "%d%s%s", result->threads[member].tid,
		 *name ? " " : "", name);
	return label;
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
