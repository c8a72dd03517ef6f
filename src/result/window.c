/* SPDX-License-Identifier: MIT */
/* Subtracts one snapshot from a later one: its sum, processes, threads and remarks. */
#include "result/window.h"

#include "base/error.h"
#include "result/schema.h"

/*
 * The roots of a team may have joined a path in one snapshot and not in the other. The trees of the
 * older threads can be paired either way, so they stand in for their sum.
 */
static int subtract_sum(struct smi_window *window, struct smi_pairing *sum)
{
	const struct selfmon_result *older = window->older;
	struct selfmon_result_tree *trees;

	if (older->process_count > 1 || !smi_has_teams(older))
		return smi_window_tree(window, &window->into->tree, sum, &older->tree, 1);
	trees = selfmon_result_alloc(window->scratch, older->thread_count, sizeof(*trees));
	if (!trees)
		return -ENOMEM;
	for (size_t i = 0; i < older->thread_count; i++)
		trees[i] = older->threads[i].tree;
	return smi_window_tree(window, &window->into->tree, sum, trees, older->thread_count);
}

static void subtract_part(struct smi_window *window, struct selfmon_result_part *to,
			  const struct selfmon_result_part *older)
{
	to->calls = smi_growth(older->calls, to->calls);
	for (size_t i = 0; to->values && i < window->into->event_count; i++) {
		uint64_t before = older->values ? older->values[i] : SELFMON_NO_VALUE;

		to->values[i] = before == SELFMON_NO_VALUE || to->values[i] == SELFMON_NO_VALUE
					? SELFMON_NO_VALUE
					: smi_growth(before, to->values[i]);
	}
}

/* places has an element for each region of the newer sum. It is all NULL before and after. */
static void subtract_parts(struct smi_window *window, const struct smi_pairing *sum, size_t index,
			   struct selfmon_result_part **places)
{
	const struct selfmon_result_process *newer = &window->newer->processes[index];
	const struct selfmon_result_process *older = window->processes[index].older;
	struct selfmon_result_process *to = &window->into->processes[index];
	size_t regions = sum->newer->count, count = 0;

	to->parts = selfmon_result_alloc(window->into, newer->part_count, sizeof(*to->parts));
	for (size_t i = 0; to->parts && i < newer->part_count; i++) {
		const struct selfmon_result_part *part = &newer->parts[i];

		if (part->region >= regions || !sum->pairs[part->region].kept)
			continue;
		to->parts[count] = *part;
		to->parts[count].values = smi_sum_values(&window->copier, part->values);
		places[part->region] = &to->parts[count++];
	}
	for (size_t i = 0; older && i < older->part_count; i++) {
		size_t region = older->parts[i].region;

		region = region < window->older->tree.count ? sum->matches[region] : regions;
		if (region < regions && places[region])
			subtract_part(window, places[region], &older->parts[i]);
	}
	for (size_t i = 0; i < count; i++) {
		struct selfmon_result_part part = to->parts[i];

		places[part.region] = NULL;
		part.region = sum->pairs[part.region].place;
		if (part.calls)
			to->parts[to->part_count++] = part;
	}
}

static void subtract_processes(struct smi_window *window, const struct smi_pairing *sum)
{
	struct selfmon_result *into = window->into;
	struct selfmon_result_part **places =
		selfmon_result_alloc(window->scratch, sum->newer->count, sizeof(void *));

	for (size_t i = 0; places && i < window->newer->process_count; i++) {
		const struct smi_window_process *pair = &window->processes[i];
		struct selfmon_result_process *to =
			SELFMON_RESULT_APPEND(into, into->processes, into->process_count);

		if (!to)
			return;
		smi_schema_copy(into, &smi_process_schema, to, &window->newer->processes[i]);
		to->parts = NULL;
		to->part_count = 0;
		to->start_ns += (uint64_t)pair->opens_ns;
		to->elapsed_ns -= (uint64_t)pair->opens_ns;
		if (pair->older) {
			to->overhead_ns = smi_growth(pair->older->overhead_ns, to->overhead_ns);
			to->skipped_overhead_ns = smi_growth(pair->older->skipped_overhead_ns,
							     to->skipped_overhead_ns);
		}
		if (window->newer->process_count > 1)
			subtract_parts(window, sum, i, places);
	}
}

/* Finds the older snapshot of each thread. Returns whether every older thread was found. */
static bool pair_threads(struct smi_window *window, const struct selfmon_result_thread **pairs)
{
	const struct selfmon_result *newer = window->newer, *older = window->older;
	struct smi_index index = { 0 };
	size_t found = 0;

	for (size_t i = 0; i < older->thread_count; i++)
		smi_index_place_bytes(&index, older->threads[i].process, &older->threads[i].tid,
				      sizeof(int), i);
	for (size_t i = 0; i < newer->thread_count; i++) {
		size_t process = newer->threads[i].process, place;

		if (process < newer->process_count && window->processes[process].older)
			process = (size_t)(window->processes[process].older - older->processes);
		place = smi_index_place_bytes(&index, process, &newer->threads[i].tid, sizeof(int),
					      older->thread_count);
		pairs[i] = place < older->thread_count ? &older->threads[place] : NULL;
		found += pairs[i] && (pairs[i]->tree.count || !older->tree.count ||
				      !newer->threads[i].tree.count);
	}
	smi_index_free(&index);
	return found == older->thread_count && (found || !older->tree.count);
}

static int subtract_thread(struct smi_window *window, const struct smi_pairing *sum,
			   struct selfmon_result_tree *to, const struct selfmon_result_tree *newer,
			   const struct selfmon_result_thread *older)
{
	struct smi_pairing pairing = { .newer = newer };
	int error = smi_window_tree(window, to, &pairing, older ? &older->tree : NULL, !!older);

	for (size_t i = 0; i < to->count; i++) {
		size_t row = smi_tree_joined(sum->newer, &to->regions[i]);

		to->regions[i].joined = row != SELFMON_NO_PARENT && sum->pairs[row].kept
						? sum->pairs[row].place + 1
						: 0;
	}
	return error;
}

/*
 * A thread that has ended may have handed its tree to another, and it is then unknown whose calls
 * are old. No thread keeps a tree in that case, since an imbalance between only some would mislead.
 */
static void subtract_threads(struct smi_window *window, const struct smi_pairing *sum)
{
	struct selfmon_result *into = window->into;
	size_t count = window->newer->thread_count;
	const struct selfmon_result_thread **pairs =
		selfmon_result_alloc(window->scratch, count, sizeof(void *));
	struct selfmon_result_tree *trees =
		selfmon_result_alloc(window->scratch, count, sizeof(*trees));
	bool has_trees = pairs && trees && pair_threads(window, pairs);

	for (size_t i = 0; has_trees && i < count; i++)
		has_trees = !subtract_thread(window, sum, &trees[i],
					     &window->newer->threads[i].tree, pairs[i]);
	for (size_t i = 0; pairs && i < count; i++) {
		const struct selfmon_result_thread *newer = &window->newer->threads[i];
		struct selfmon_result_thread *to;

		if (has_trees && newer->tree.count && !trees[i].count)
			continue;
		to = SELFMON_RESULT_APPEND(into, into->threads, into->thread_count);
		if (!to)
			return;
		smi_schema_copy(into, &smi_thread_schema, to, newer);
		to->tree = has_trees ? trees[i] : (struct selfmon_result_tree){ 0 };
		if (pairs[i])
			to->earlier_threads =
				smi_growth(pairs[i]->earlier_threads, newer->earlier_threads);
		else if (!has_trees)
			to->earlier_threads = 0;
	}
}

/* The list starts as the newer one, and is replaced by a list of what has grown. */
static void subtract_tallies(struct selfmon_result *into, struct selfmon_result_tally **tallies,
			     size_t *count, const struct selfmon_result_tally *older,
			     size_t older_count)
{
	const struct selfmon_result_tally *newer = *tallies;
	size_t newer_count = *count;
	struct smi_index names = { 0 };

	*tallies = NULL;
	*count = 0;
	for (size_t i = 0; i < older_count; i++)
		smi_index_place(&names, 0, older[i].name, i);
	for (size_t i = 0; i < newer_count; i++) {
		size_t at = smi_index_place(&names, 0, newer[i].name, older_count);
		uint64_t more = smi_growth(at < older_count ? older[at].count : 0, newer[i].count);

		if (more && SELFMON_RESULT_APPEND(into, *tallies, *count))
			(*tallies)[*count - 1] = (struct selfmon_result_tally){
				.name = selfmon_result_copy(into, newer[i].name), .count = more
			};
	}
	if (names.arena.failed)
		smi_result_fail(into);
	smi_index_free(&names);
}

/* A note whose words have changed has figures in it, and those run from the start. */
static void subtract_remarks(struct smi_window *window)
{
	const struct selfmon_result *newer = window->newer, *older = window->older;
	struct selfmon_result *into = window->into;

	for (size_t i = 0; i < newer->fact_count; i++)
		selfmon_result_add_fact(into, newer->facts[i].name, newer->facts[i].value);
	for (size_t i = 0; i < newer->note_count; i++)
		for (size_t j = 0; j < older->note_count; j++)
			if (smi_same_text(newer->notes[i], older->notes[j]))
				selfmon_result_add_note(into, "%s", smi_or_empty(newer->notes[i]));
	selfmon_result_add_note(into, "These are the calls that ended between two snapshots.");
	into->unmatched = newer->unmatched;
	into->unmatched_count = newer->unmatched_count;
	subtract_tallies(into, &into->unmatched, &into->unmatched_count, older->unmatched,
			 older->unmatched_count);
	into->dropped = newer->dropped;
	into->dropped_count = newer->dropped_count;
	subtract_tallies(into, &into->dropped, &into->dropped_count, older->dropped,
			 older->dropped_count);
}

static int subtract(struct smi_window *window)
{
	const struct selfmon_result *newer = window->newer;
	struct selfmon_result *into = window->into;
	struct smi_pairing sum = { .newer = &newer->tree };
	int error = smi_window_match(window);

	for (size_t i = 0; !error && i < newer->event_count; i++) {
		error = selfmon_result_add_event(into, &newer->events[i]);
		error = error ? error
			      : selfmon_result_add_event(window->scratch, &newer->events[i]);
	}
	smi_sum_init(&window->copier, into);
	error = error ? error : subtract_sum(window, &sum);
	if (error)
		return error;
	subtract_processes(window, &sum);
	subtract_threads(window, &sum);
	for (size_t i = 0; i < newer->trace_count; i++)
		smi_window_call(window, &into->trace, &into->trace_count, &newer->trace[i]);
	subtract_remarks(window);
	error = smi_result_check(window->scratch);
	return error ? error : smi_result_check(into);
}

int selfmon_result_subtract(struct selfmon_result **out, const struct selfmon_result *newer,
			    const struct selfmon_result *older)
{
	struct smi_window window = { .newer = newer, .older = older };
	int error;

	if (!out || !newer || !older)
		return smi_fail(EINVAL, "a subtraction needs two results and a place for a third");
	window.wall = selfmon_result_find_event(newer, SELFMON_WALL_TIME);
	error = selfmon_result_new(&window.into);
	error = error ? error : selfmon_result_new(&window.scratch);
	error = error ? error : subtract(&window);
	selfmon_result_free(window.scratch);
	if (error)
		selfmon_result_free(window.into);
	*out = error ? NULL : window.into;
	return error;
}
