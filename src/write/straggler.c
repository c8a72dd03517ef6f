/* SPDX-License-Identifier: MIT */
/*
 * Finds the process that the others of a merged result waited for. Its delay shows twice: it has
 * the most self time in the region where it worked, and the least in the one where they waited.
 */
#include <math.h>

#include "write/table.h"
#include "write/writer.h"

#define NONE SELFMON_NO_PARENT
#define NOTABLE 0.02 /* of a process's time in regions; a smaller gap has no straggler */

struct search {
	const struct selfmon_result *result;
	size_t wall;
	struct smi_spread *spreads; /* of self times, per region */
	double *self;               /* per region, for one process at a time */
};

static double time_of(const struct search *search, const struct selfmon_result_part *part)
{
	if (part->region >= search->result->tree.count || !part->calls || !part->values ||
	    part->values[search->wall] == SELFMON_NO_VALUE)
		return NAN;
	return (double)part->values[search->wall];
}

/* Adds a process's self times, multiplied by a sign, to search->self. */
static void add_self(struct search *search, size_t index, double sign)
{
	const struct selfmon_result_process *process = &search->result->processes[index];

	for (size_t i = 0; i < process->part_count; i++) {
		double time = sign * time_of(search, &process->parts[i]);
		size_t region = process->parts[i].region, parent;

		if (isnan(time))
			continue;
		parent = search->result->tree.regions[region].parent;
		search->self[region] += time;
		if (parent != NONE)
			search->self[parent] -= time;
	}
}

/* Returns the most time that a process spent in regions. */
static double find_spreads(struct search *search)
{
	double longest = 0;

	for (size_t index = 0; index < search->result->process_count; index++) {
		const struct selfmon_result_process *process = &search->result->processes[index];
		double all = 0;

		add_self(search, index, 1);
		for (size_t i = 0; i < process->part_count; i++) {
			size_t region = process->parts[i].region;

			if (isnan(time_of(search, &process->parts[i])))
				continue;
			/* The threads of a team may have more time than the region around them. */
			smi_spread_add(&search->spreads[region], fmax(search->self[region], 0),
				       index);
			all += fmax(search->self[region], 0);
		}
		add_self(search, index, -1);
		longest = fmax(longest, all);
	}
	return longest;
}

static double gap(const struct smi_spread *spread)
{
	return spread->max - spread->min;
}

/*
 * Returns the region in which a process lost most of its lead over the slowest in another, provided
 * that it led by half the gap, and lost half of that lead in all other regions together.
 */
static size_t mirror_of(struct search *search, size_t region, size_t process)
{
	const struct smi_spread *spread = &search->spreads[region];
	size_t count = search->result->tree.count, mirror = NONE;
	double most = 0, lost = 0, lead;

	memset(search->self, 0, count * sizeof(*search->self));
	add_self(search, process, 1);
	add_self(search, spread->highest, -1);
	lead = fmin(-search->self[region], gap(spread));
	for (size_t i = 0; i < count; i++) {
		if (i == region || search->spreads[i].max <= 0)
			continue;
		lost += search->self[i];
		if (search->self[i] > most) {
			most = search->self[i];
			mirror = i;
		}
	}
	return lead >= gap(spread) / 2 && lost >= lead / 2 ? mirror : NONE;
}

static const struct selfmon_result_part *part_of(const struct search *search, size_t index,
						 size_t region)
{
	const struct selfmon_result_process *process = &search->result->processes[index];

	for (size_t i = 0; i < process->part_count; i++)
		if (process->parts[i].region == region &&
		    !isnan(time_of(search, &process->parts[i])))
			return &process->parts[i];
	return NULL;
}

/* The fastest process may be one that has little to do anywhere, as in a pipeline. */
static size_t find_mirror(struct search *search, size_t region)
{
	size_t mirror = mirror_of(search, region, search->spreads[region].lowest);

	for (size_t i = 0; mirror == NONE && i < search->result->process_count; i++)
		if (part_of(search, i, region))
			mirror = mirror_of(search, region, i);
	return mirror;
}

/* Whether its slowest process mostly slept there. That says nothing of MPI, which spins to wait. */
static bool is_asleep(const struct search *search, size_t region)
{
	size_t process = search->spreads[region].highest;
	const struct selfmon_result_part *part = part_of(search, process, region);
	int clock = selfmon_result_find_event(search->result, "task-clock");

	return part && clock >= 0 && search->result->processes[process].rank < 0 &&
	       part->values[clock] < part->values[search->wall] / 10;
}

static bool is_named_as_wait(const struct search *search, size_t region)
{
	static const char *const words[] = {
		"wait", "barrier", "idle",      "recv",     "exchange",
		"halo", "bcast",   "allreduce", "alltoall", "allgather"
	};

	for (size_t i = 0; i < SMI_LENGTH(words); i++)
		if (strcasestr(smi_or_empty(search->result->tree.regions[region].name), words[i]))
			return true;
	return false;
}

/* Work tends to have few processes above the mean, and to be much the same in all. */
static double likeness_to_work(const struct smi_spread *spread)
{
	return (spread->max - spread->mean) / gap(spread) * (1 + spread->min / spread->max);
}

static bool is_the_wait(const struct search *search, size_t region, size_t mirror)
{
	const struct smi_spread *own = &search->spreads[region], *other = &search->spreads[mirror];
	bool vanishes = own->min < own->max / 10;

	if (is_named_as_wait(search, region) != is_named_as_wait(search, mirror))
		return is_named_as_wait(search, region);
	if (is_asleep(search, region) != is_asleep(search, mirror))
		return is_asleep(search, region);
	if (other->count < 2)
		return true;
	/* The straggler itself hardly waits. */
	if (vanishes != (other->min < other->max / 10))
		return vanishes;
	return likeness_to_work(own) < likeness_to_work(other);
}

bool smi_find_straggler(struct smi_writer *writer, struct smi_straggler *found)
{
	size_t count = writer->result->tree.count, widest = 0, mirror;
	struct search search = { .result = writer->result, .wall = (size_t)writer->wall };
	double longest;

	if (writer->wall < 0 || !count || writer->result->process_count < 2)
		return false;
	search.spreads = smi_arena_alloc(&writer->arena, count, sizeof(*search.spreads));
	search.self = smi_arena_alloc(&writer->arena, count, sizeof(*search.self));
	if (!search.spreads || !search.self)
		return false;
	longest = find_spreads(&search);
	for (size_t i = 0; i < count; i++)
		if (gap(&search.spreads[i]) > gap(&search.spreads[widest]))
			widest = i;
	if (gap(&search.spreads[widest]) <= NOTABLE * longest)
		return false;
	mirror = find_mirror(&search, widest);
	*found = (struct smi_straggler){ .region = widest, .wait = mirror };
	if (mirror == NONE ? is_named_as_wait(&search, widest)
			   : is_the_wait(&search, widest, mirror))
		*found = (struct smi_straggler){ .region = mirror == NONE ? widest : mirror,
						 .wait = widest };
	found->spread = search.spreads[found->region];
	found->process =
		found->region == found->wait ? found->spread.lowest : found->spread.highest;
	return true;
}

const char *smi_explain_straggler(struct smi_writer *writer, const struct smi_straggler *found)
{
	const struct selfmon_result *result = writer->result;
	const struct selfmon_result_process *process = &result->processes[found->process];
	const char *origin = *smi_or_empty(process->file) || process->rank >= 0 ? process->file
										: process->command;
	bool only_waits = found->region == found->wait;
	struct smi_text text = { .arena = &writer->arena };

	smi_putf(&text, "The straggler is %s",
		 smi_label_process(result, found->process, SMI_BY_PROCESS).text);
	if (*smi_or_empty(origin))
		smi_putf(&text, " (%s)", origin);
	smi_putf(&text, ". It %s %s in %s", only_waits ? "waited only" : "spent",
		 smi_human(only_waits ? found->spread.min : found->spread.max, "ns").text,
		 smi_or_empty(result->tree.regions[found->region].name));
	if (found->spread.count > 1)
		smi_putf(&text, ", against a mean of %s", smi_human(found->spread.mean, "ns").text);
	else
		smi_put(&text, ", which no other process entered");
	if (found->wait != NONE && !only_waits)
		smi_putf(&text, "; the others waited in %s",
			 smi_or_empty(result->tree.regions[found->wait].name));
	smi_put_char(&text, '.');
	return smi_text_take(&text);
}
