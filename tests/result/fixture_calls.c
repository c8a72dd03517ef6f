/* SPDX-License-Identifier: MIT */
/* Made-up regions whose figures a test can work out by hand. */
#include <stdlib.h>
#include <string.h>

#include "fixture.h"
#include "result/bucket.h"

static void add_measure(struct selfmon_result *result, struct selfmon_result_region *region,
			const struct fixture_calls *calls, size_t event)
{
	uint64_t *values = calloc(region->calls + 1, sizeof(*values));
	size_t count = 0;

	if (!values)
		abort();
	for (; calls->count; calls++)
		for (size_t i = 0; i < calls->count; i++)
			values[count++] = calls->values[event];
	fixture_measure(result, &region->measures[event], values, count);
	free(values);
}

static void add_to_band(struct selfmon_result *result, struct selfmon_result_region *region,
			const struct fixture_calls *calls)
{
	unsigned index = smi_bucket_index(calls->values[WALL]) / 4;
	size_t at = 0;

	while (at < region->band_count && region->bands[at].index < index)
		at++;
	if (at == region->band_count || region->bands[at].index != index) {
		SELFMON_RESULT_APPEND(result, region->bands, region->band_count);
		memmove(region->bands + at + 1, region->bands + at,
			(region->band_count - 1 - at) * sizeof(*region->bands));
		region->bands[at] = (struct selfmon_result_band){
			index, 0, selfmon_result_alloc(result, EVENTS, sizeof(uint64_t))
		};
	}
	region->bands[at].calls += calls->count;
	for (size_t event = 0; event < EVENTS; event++)
		region->bands[at].sums[event] += calls->count * calls->values[event];
}

struct selfmon_result_region *fixture_record(struct selfmon_result *result,
					     struct selfmon_result_tree *tree, size_t parent,
					     const char *name, const struct fixture_calls *calls)
{
	struct selfmon_result_region *region =
		SELFMON_RESULT_APPEND(result, tree->regions, tree->count);

	region->name = selfmon_result_copy(result, name);
	region->parent = parent;
	region->measures = selfmon_result_alloc(result, EVENTS, sizeof(*region->measures));
	for (const struct fixture_calls *some = calls; some->count; some++) {
		region->calls += some->count;
		add_to_band(result, region, some);
	}
	for (size_t event = 0; event < EVENTS; event++)
		add_measure(result, region, calls, event);
	return region;
}

/* A region's parent is the latest one whose path has one name less. */
struct selfmon_result_tree *fixture_paths(struct selfmon_result *result, bool worker,
					  const char *paths, uint64_t ns)
{
	struct selfmon_result_tree *tree = fixture_thread(result, worker ? "worker" : "main");
	size_t latest[16] = { SELFMON_NO_PARENT };
	char *copy = strdup(paths), *rest = copy;

	if (!worker)
		result->threads[result->thread_count - 1].tid = result->processes->pid;
	for (char *name, *slash; (name = strsep(&rest, " "));) {
		size_t depth = 0;

		for (; (slash = strchr(name, '/')); name = slash + 1)
			depth++;
		latest[depth + 1] = tree->count;
		RECORD(result, tree, latest[depth], name, { 1, { ns } });
		for (; depth; depth--)
			tree->regions[latest[depth]].measures[WALL].sum += ns;
	}
	free(copy);
	return tree;
}
