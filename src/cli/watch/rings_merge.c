/* SPDX-License-Identifier: MIT */
/*
 * Merging the rings by time, with no queue. Anything that a record depends on, such as the fork or
 * mapping before a sample, was complete in its own ring before that record was written. So after
 * seeing a record, one more look at each empty ring finds all that must come before it.
 */
#include <perf/mmap.h>

#include "cli/watch/rings.h"

static bool peek(struct cli_ring *ring, const struct selfmon_profile *profile)
{
	ring->next = (const struct perf_event_header *)perf_mmap__read_event(ring->map);
	if (ring->next)
		ring->time = selfmon_profile_record_time(profile, ring->next);
	return ring->next != NULL;
}

static struct cli_ring *oldest(struct cli_rings *rings, const struct selfmon_profile *profile)
{
	struct cli_ring *best;
	bool news;

	do {
		best = NULL;
		news = false;
		for (struct cli_ring *ring = rings->rings; ring < rings->rings + rings->count;
		     ring++) {
			if (!ring->next)
				news |= peek(ring, profile);
			if (ring->next && (!best || ring->time < best->time))
				best = ring;
		}
	} while (news);
	return best;
}

/*
 * Moves selfmon to other CPUs. The scheduler tends to wake it on the command's CPU, which delays
 * the command.
 */
static void step_aside(struct cli_rings *rings, const struct selfmon_profile *profile)
{
	cpu_set_t idle = rings->allowed;

	for (struct cli_ring *ring = rings->rings; ring < rings->rings + rings->count; ring++)
		if (ring->next || peek(ring, profile))
			CPU_CLR((size_t)ring->cpu, &idle);
	if (!CPU_COUNT(&idle))
		idle = rings->allowed;
	if (!CPU_EQUAL(&idle, &rings->chosen))
		sched_setaffinity(0, sizeof(idle), &idle);
	rings->chosen = idle;
}

static int merge(struct cli_rings *rings, struct selfmon_profile *profile, int limit, bool samples)
{
	struct cli_ring *ring;
	int count = 0, error = 0;

	for (size_t i = 0; i < rings->count; i++)
		perf_mmap__read_init(rings->rings[i].map);
	step_aside(rings, profile);
	for (; !error && count < limit && (ring = oldest(rings, profile)); count++) {
		if (samples || ring->next->type != PERF_RECORD_SAMPLE)
			error = selfmon_profile_add(profile, ring->next);
		perf_mmap__consume(ring->map);
		peek(ring, profile);
	}
	for (size_t i = 0; i < rings->count; i++)
		perf_mmap__read_done(rings->rings[i].map);
	return error ? error : count;
}

int cli_rings_merge(struct cli_rings *rings, struct selfmon_profile *profile, int limit)
{
	return merge(rings, profile, limit, true);
}

int cli_rings_start(struct cli_rings *rings, struct selfmon_profile *profile)
{
	int count = merge(rings, profile, INT32_MAX, false);

	for (size_t i = 0; i < rings->sampling_count; i++)
		cli_member_add_count((struct cli_member){ rings->evlists[i], 0, 1 }, &rings->start);
	return count < 0 ? count : 0;
}
