/* SPDX-License-Identifier: MIT */
#include "load/merge.h"

#include <errno.h>
#include <inttypes.h>

#include "base/error.h"

static const struct selfmon_result_measure no_measure = { .status = SELFMON_NOT_COUNTED };
static const struct selfmon_result_series no_series = { .status = SELFMON_NOT_COUNTED };
static const struct selfmon_count no_count = { .status = SELFMON_NOT_COUNTED };

#define PER_EVENT(sum, array, blank)                                                               \
	((array) = smi_sum_per_event(sum, array, sizeof(blank), &(blank)))

size_t smi_merge_place(struct smi_merge *merge, struct smi_index *index, size_t next,
		       const char *format, ...)
{
	va_list arguments;

	merge->key.arena = &merge->arena;
	va_start(arguments, format);
	smi_vputf(&merge->key, format, arguments);
	va_end(arguments);
	return merge->arena.failed ? SMI_INDEX_FAILED
				   : smi_index_place(index, 0, smi_text_take(&merge->key), next);
}

bool smi_merge_is_new(struct smi_merge *merge, size_t place, size_t next)
{
	if (place == SMI_INDEX_FAILED)
		smi_result_fail(merge->sum.into);
	return place == next;
}

static void widen_calls(struct smi_sum *sum, struct selfmon_result_call *calls, size_t count)
{
	for (size_t i = 0; i < count; i++)
		calls[i].values = smi_sum_values(sum, calls[i].values);
}

/* Extends every per-event array of the sum, after events were added beyond the first before. */
static void widen(struct smi_sum *sum, size_t before)
{
	struct selfmon_result *into = sum->into;

	for (size_t i = 0; i < into->event_count; i++)
		sum->events[i] = i < before ? (int)i : -1;
	for (size_t i = 0; i < into->tree.count; i++) {
		struct selfmon_result_region *region = &into->tree.regions[i];

		PER_EVENT(sum, region->measures, no_measure);
		widen_calls(sum, region->slowest, region->slowest_count);
		for (size_t j = 0; j < region->band_count; j++)
			region->bands[j].sums = smi_sum_values(sum, region->bands[j].sums);
	}
	widen_calls(sum, into->trace, into->trace_count);
	for (size_t i = 0; i < into->process_count; i++) {
		struct selfmon_result_part *parts = into->processes[i].parts;

		for (size_t j = 0; j < into->processes[i].part_count; j++)
			parts[j].values = smi_sum_values(sum, parts[j].values);
	}
	for (size_t i = 0; i < into->benchmark_count; i++)
		if (into->benchmarks[i].series)
			PER_EVENT(sum, into->benchmarks[i].series, no_series);
	for (size_t i = 0; i < into->command_count; i++)
		PER_EVENT(sum, into->commands[i].counts, no_count);
}

static int add_event(struct selfmon_result *into, const struct selfmon_result_event *event)
{
	int index = selfmon_result_find_event(into, event->name);
	struct selfmon_result_event *known;

	if (index < 0)
		return selfmon_result_add_event(into, event);
	known = &into->events[index];
	if (known->modes && event->modes && known->modes != event->modes)
		return smi_fail(EINVAL,
				"it counts %.100s in %s mode, and an earlier file in %s mode",
				event->name, selfmon_modes_name(event->modes),
				selfmon_modes_name(known->modes));
	if (strcmp(known->unit, smi_or_empty(event->unit)) != 0 ||
	    known->scale != smi_event_scale(event))
		return smi_fail(EINVAL,
				"its %.100s has another unit or scale than an earlier file's",
				event->name);
	if (strcmp(smi_event_source(known), smi_event_source(event)) != 0)
		known->source = SMI_FROM_SEVERAL;
	if (!known->cores)
		known->cores = selfmon_result_copy(into, event->cores);
	known->modes |= event->modes;
	if (!*smi_or_empty(known->reason))
		known->reason = selfmon_result_copy(into, event->reason);
	return 0;
}

static int add_events(struct smi_sum *sum, const struct selfmon_result *from)
{
	struct selfmon_result *into = sum->into;
	size_t before = into->event_count;

	for (size_t i = 0; i < from->event_count; i++) {
		int error = add_event(into, &from->events[i]);

		if (error)
			return error;
	}
	if (into->event_count > before)
		widen(sum, before);
	for (size_t i = 0; i < into->event_count; i++) {
		sum->events[i] = selfmon_result_find_event(from, into->events[i].name);
		if (!*smi_or_empty(into->events[i].reason) &&
		    ((sum->events[i] < 0 && from->event_count) || (before && i >= before)))
			into->events[i].reason = "only some of the merged files have it";
	}
	return smi_result_check(into);
}

/* If a file has only one process, that process's parts are the file's regions. */
static void add_own_parts(struct smi_sum *sum, struct selfmon_result_process *process,
			  const struct selfmon_result *from, const size_t *places)
{
	uint64_t values[SELFMON_RESULT_MAX_EVENTS];

	process->parts = selfmon_result_alloc(sum->into, from->tree.count, sizeof(*process->parts));
	for (size_t i = 0; process->parts && i < from->tree.count; i++) {
		const struct selfmon_result_region *region = &from->tree.regions[i];

		if (!region->calls)
			continue;
		for (size_t event = 0; event < from->event_count; event++)
			values[event] = smi_measure_count(&region->measures[event]);
		process->parts[process->part_count++] =
			(struct selfmon_result_part){ .region = places[i],
						      .calls = region->calls,
						      .values = smi_sum_values(sum, values) };
	}
}

static void add_process(struct smi_merge *merge, const struct selfmon_result_process *source,
			const struct selfmon_result *from, const size_t *places, const char *file)
{
	struct selfmon_result *into = merge->sum.into;
	size_t next = into->process_count;
	size_t place = smi_merge_place(merge, &merge->processes, next, "%d %" PRIu64 " %s",
				       source->pid, source->start_ns, smi_or_empty(source->host));
	struct selfmon_result_process *process =
		SELFMON_RESULT_APPEND(into, into->processes, into->process_count);

	if (!process)
		return;
	merge->repeated |= !smi_merge_is_new(merge, place, next) && source->pid;
	smi_schema_copy(into, &smi_process_schema, process, source);
	if (!*smi_or_empty(process->file) && *file)
		process->file = selfmon_result_copy(into, file);
	process->parts = selfmon_result_alloc(into, source->part_count, sizeof(*source->parts));
	for (size_t i = 0; process->parts && i < source->part_count; i++) {
		process->parts[i].calls = source->parts[i].calls;
		process->parts[i].region = places[source->parts[i].region];
		process->parts[i].values = smi_sum_values(&merge->sum, source->parts[i].values);
	}
	if (!source->part_count && from->process_count <= 1)
		add_own_parts(&merge->sum, process, from, places);
}

static void add_regions(struct smi_merge *merge, const struct selfmon_result *from,
			const char *name)
{
	const struct selfmon_result_process unknown = { .command = name, .rank = -1 };
	struct selfmon_result *into = merge->sum.into;
	const size_t *places = smi_sum_tree(&merge->sum, &from->tree);

	if (!places)
		return;
	if (!from->process_count)
		add_process(merge, &unknown, from, places, name);
	for (size_t i = 0; i < from->process_count; i++)
		add_process(merge, &from->processes[i], from, places, name);
	/* Threads lose their trees, and stay to be counted and to name the tracks of a trace. */
	for (size_t i = 0; i < from->thread_count; i++) {
		struct selfmon_result_thread *thread =
			SELFMON_RESULT_APPEND(into, into->threads, into->thread_count);

		if (!thread)
			return;
		smi_schema_copy(into, &smi_thread_schema, thread, &from->threads[i]);
		thread->process += merge->sum.first_process;
		thread->tree = (struct selfmon_result_tree){ 0 };
	}
	for (size_t i = 0; i < from->trace_count; i++) {
		struct selfmon_result_call *call =
			SELFMON_RESULT_APPEND(into, into->trace, into->trace_count);

		if (!call)
			return;
		smi_sum_copy_call(&merge->sum, call, &from->trace[i]);
	}
}

static void add_tallies(struct smi_merge *merge, struct smi_index *index,
			struct selfmon_result_tally **tallies, size_t *count,
			const struct selfmon_result_tally *from, size_t from_count)
{
	struct selfmon_result *into = merge->sum.into;

	for (size_t i = 0; i < from_count; i++) {
		size_t place = smi_index_place(index, 0, from[i].name, *count);

		if (smi_merge_is_new(merge, place, *count) &&
		    SELFMON_RESULT_APPEND(into, *tallies, *count))
			(*tallies)[place].name = selfmon_result_copy(into, from[i].name);
		if (place < *count)
			(*tallies)[place].count = smi_add((*tallies)[place].count, from[i].count);
	}
}

static void add_remarks(struct smi_merge *merge, const struct selfmon_result *from)
{
	struct selfmon_result *into = merge->sum.into;

	for (size_t i = 0; i < from->note_count; i++) {
		size_t place = smi_index_place(&merge->notes, 0, from->notes[i], into->note_count);

		if (smi_merge_is_new(merge, place, into->note_count) &&
		    SELFMON_RESULT_APPEND(into, into->notes, into->note_count))
			into->notes[place] = selfmon_result_copy(into, from->notes[i]);
	}
	for (size_t i = 0; i < from->fact_count; i++) {
		const struct selfmon_result_fact *fact = &from->facts[i];
		size_t place = smi_merge_place(merge, &merge->facts, into->fact_count, "%s\xff%s",
					       smi_or_empty(fact->name), smi_or_empty(fact->value));

		if (smi_merge_is_new(merge, place, into->fact_count))
			selfmon_result_add_fact(into, fact->name, fact->value);
	}
	add_tallies(merge, &merge->unmatched, &into->unmatched, &into->unmatched_count,
		    from->unmatched, from->unmatched_count);
	add_tallies(merge, &merge->dropped, &into->dropped, &into->dropped_count, from->dropped,
		    from->dropped_count);
}

static struct selfmon_result_figure *
copy_figures(struct selfmon_result *into, const struct selfmon_result_figure *from, size_t count)
{
	struct selfmon_result_figure *to =
		smi_arena_clone(smi_result_arena(into), from, count, sizeof(*to));

	for (size_t i = 0; to && i < count; i++)
		to[i].name = selfmon_result_copy(into, from[i].name);
	return to;
}

/* Rounds of separate runs must not be pooled, so a repeated benchmark stays apart as NAME#FILE. */
static void add_benchmark(struct smi_merge *merge, const struct selfmon_result_benchmark *from)
{
	struct selfmon_result *into = merge->sum.into;
	size_t next = into->benchmark_count, run = merge->sum.first_process + 1;
	size_t place = smi_index_place(&merge->benchmarks, 0, from->name, next);
	struct selfmon_result_benchmark *to =
		SELFMON_RESULT_APPEND(into, into->benchmarks, into->benchmark_count);

	if (!to)
		return;
	smi_schema_copy(into, &smi_benchmark_schema, to, from);
	if (!smi_merge_is_new(merge, place, next)) {
		to->name = selfmon_result_printf(into, "%s#%zu", smi_or_empty(from->name), run);
		if (from->family)
			to->family = selfmon_result_printf(into, "%s#%zu", from->family, run);
	}
	to->figures = copy_figures(into, from->figures, from->figure_count);
	to->counters = copy_figures(into, from->counters, from->counter_count);
	if (from->series)
		PER_EVENT(&merge->sum, to->series, no_series);
	for (size_t i = 0; to->series && i < into->event_count; i++)
		to->series[i].rounds = smi_arena_clone(smi_result_arena(into), to->series[i].rounds,
						       to->series[i].round_count, sizeof(double));
}

static void add_command(struct smi_sum *sum, const struct selfmon_result_command *from)
{
	struct selfmon_result_command *to =
		SELFMON_RESULT_APPEND(sum->into, sum->into->commands, sum->into->command_count);

	if (!to)
		return;
	smi_schema_copy(sum->into, &smi_command_schema, to, from);
	PER_EVENT(sum, to->counts, no_count);
}

int smi_merge_begin(struct smi_merge *merge)
{
	*merge = (struct smi_merge){ 0 };
	return selfmon_result_new(&merge->sum.into);
}

int smi_merge_add(struct smi_merge *merge, const struct selfmon_result *from, const char *name)
{
	int error = add_events(&merge->sum, from);

	if (error)
		return error;
	merge->sum.first_process = merge->sum.into->process_count;
	add_regions(merge, from, name);
	add_remarks(merge, from);
	for (size_t i = 0; i < from->benchmark_count; i++)
		add_benchmark(merge, &from->benchmarks[i]);
	for (size_t i = 0; i < from->command_count; i++)
		add_command(&merge->sum, &from->commands[i]);
	smi_result_add_changes(merge->sum.into, from->changes, from->change_count);
	if (from->profile)
		error = smi_merge_profile(merge, from->profile);
	return error ? error : smi_result_check(merge->sum.into);
}

int smi_merge_end(struct smi_merge *merge, int error, struct selfmon_result **out)
{
	struct smi_index *indexes[] = { &merge->sum.regions, &merge->processes, &merge->notes,
					&merge->facts,       &merge->unmatched, &merge->dropped,
					&merge->benchmarks,  &merge->entries,   &merge->frames,
					&merge->stacks,      &merge->functions };
	struct selfmon_result *result = merge->sum.into;

	if (!error && result->profile)
		error = smi_merge_end_listings(merge);
	for (size_t i = 0; i < SMI_LENGTH(indexes); i++)
		smi_index_free(indexes[i]);
	smi_arena_free(&merge->arena);
	if (!error && merge->repeated)
		error = selfmon_result_add_note(
			result, "A process is in more than one of the merged files, so its figures "
				"are counted more than once.");
	if (!error && result->profile)
		smi_profile_sort(result->profile);
	if (error)
		selfmon_result_free(result);
	*out = error ? NULL : result;
	return error;
}
