/* SPDX-License-Identifier: MIT */
/* Matches the regions of two snapshots by path, and keeps those with something in the window. */
#include <inttypes.h>

#include "base/error.h"
#include "result/window.h"

/* A thread that runs while it is read may seem to be ahead by this many calls. */
#define SLACK_CALLS 16

static int index_regions(struct smi_pairing *pairing, struct smi_index *index, bool by_path)
{
	for (size_t i = 0; i < pairing->newer->count; i++) {
		const struct selfmon_result_region *region = &pairing->newer->regions[i];

		if (smi_index_place(index, by_path ? region->parent : 0, region->name, i) ==
		    SMI_INDEX_FAILED)
			return -ENOMEM;
	}
	return 0;
}

/* Returns an index past the newer tree if there is no such region. */
static size_t find_region(struct smi_pairing *pairing, size_t parent, const char *name)
{
	size_t none = pairing->newer->count;
	size_t found = smi_index_place(&pairing->paths, parent, name, none);

	if (found != none || parent != SELFMON_NO_PARENT)
		return found;
	/* A root that is gone was a worker's, and has joined the one path that ends in its name. */
	if (!pairing->names.arena.blocks && index_regions(pairing, &pairing->names, false))
		return SMI_INDEX_FAILED;
	return smi_index_place(&pairing->names, 0, name, none);
}

/* Several older regions make up a newer one if they belong to the threads of a team. */
static int add_older(struct smi_window *window, struct smi_pair *pair,
		     const struct selfmon_result_region *older)
{
	struct selfmon_result *scratch = window->scratch;
	struct selfmon_result_region *both;
	struct smi_sum sum;

	if (!pair->older) {
		pair->older = older;
		return 0;
	}
	both = selfmon_result_alloc(scratch, 1, sizeof(*both));
	if (both)
		both->measures = selfmon_result_alloc(scratch, scratch->event_count,
						      sizeof(*both->measures));
	if (!both || !both->measures)
		return -ENOMEM;
	smi_sum_init(&sum, scratch);
	smi_sum_region(&sum, both, pair->older, window->wall);
	smi_sum_region(&sum, both, older, window->wall);
	pair->older = both;
	return smi_result_check(scratch);
}

static int pair_tree(struct smi_window *window, struct smi_pairing *pairing,
		     const struct selfmon_result_tree *older)
{
	size_t *matches = selfmon_result_alloc(window->scratch, older->count, sizeof(*matches));
	int error = smi_result_check(window->scratch);

	pairing->matches = matches;
	for (size_t i = 0; !error && i < older->count; i++) {
		const struct selfmon_result_region *region = &older->regions[i];
		size_t parent = region->parent < i ? matches[region->parent] : SELFMON_NO_PARENT;

		matches[i] = find_region(pairing, parent, region->name);
		if (matches[i] == SMI_INDEX_FAILED)
			error = -ENOMEM;
		else if (matches[i] < pairing->newer->count)
			error = add_older(window, &pairing->pairs[matches[i]], region);
		else if (region->calls)
			error = smi_fail(EINVAL,
					 "the new result lacks the region \"%.100s\" of the old "
					 "one, so it is no later snapshot of the same process",
					 smi_or_empty(region->name));
	}
	return error;
}

/* This works from the leaves up, since a region that is kept needs its parent. */
static int choose_regions(struct smi_pairing *pairing, size_t *count)
{
	static const struct selfmon_result_region nothing;

	for (size_t i = pairing->newer->count; i--;) {
		struct smi_pair *pair = &pairing->pairs[i];
		const struct selfmon_result_region *newer = &pairing->newer->regions[i];
		const struct selfmon_result_region *older = pair->older ? pair->older : &nothing;

		if (smi_growth(newer->calls, older->calls) > SLACK_CALLS)
			return smi_fail(EINVAL,
					"the calls of \"%.100s\" fell from %" PRIu64 " to %" PRIu64
					", so the new result is no later snapshot of the old one",
					smi_or_empty(newer->name), older->calls, newer->calls);
		pair->kept |= newer->calls > older->calls || newer->open_calls ||
			      newer->abandoned_calls > older->abandoned_calls;
		if (pair->kept && newer->parent != SELFMON_NO_PARENT)
			pairing->pairs[newer->parent].kept = true;
		*count += pair->kept;
	}
	return 0;
}

static int fill_tree(struct smi_window *window, struct selfmon_result_tree *to,
		     struct smi_pairing *pairing, size_t count)
{
	to->regions = selfmon_result_alloc(window->into, count, sizeof(*to->regions));
	for (size_t i = 0; to->regions && i < pairing->newer->count; i++) {
		const struct selfmon_result_region *newer = &pairing->newer->regions[i];
		struct smi_pair *pair = &pairing->pairs[i];
		struct selfmon_result_region *region;

		if (!pair->kept)
			continue;
		pair->place = to->count++;
		region = &to->regions[pair->place];
		region->name = selfmon_result_copy(window->into, newer->name);
		region->parent =
			newer->parent < i ? pairing->pairs[newer->parent].place : SELFMON_NO_PARENT;
		region->joined = newer->joined;
		smi_window_region(window, region, newer, pair->older);
	}
	return smi_result_check(window->into);
}

int smi_window_tree(struct smi_window *window, struct selfmon_result_tree *to,
		    struct smi_pairing *pairing, const struct selfmon_result_tree *older,
		    size_t older_count)
{
	size_t count = 0;
	int error;

	pairing->pairs = selfmon_result_alloc(window->scratch, pairing->newer->count,
					      sizeof(*pairing->pairs));
	error = smi_result_check(window->scratch);
	error = error ? error : index_regions(pairing, &pairing->paths, true);
	for (size_t i = 0; !error && i < older_count; i++)
		error = pair_tree(window, pairing, &older[i]);
	smi_index_free(&pairing->paths);
	smi_index_free(&pairing->names);
	error = error ? error : choose_regions(pairing, &count);
	return error ? error : fill_tree(window, to, pairing, count);
}
