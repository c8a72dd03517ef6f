/* SPDX-License-Identifier: MIT */
/* A set is several counters of one thread, read together. The rules of <selfmon/evsel.h> apply. */
#ifndef SELFMON_SET_H
#define SELFMON_SET_H

#include <selfmon/counter.h>
#include <selfmon/hot.h>

SELFMON_BEGIN_DECLS

/* Several counters. */
struct selfmon_set;

/*
 * Opens, maps and enables a comma-separated list of events. More events than the PMU has counters
 * are split into groups, which take turns. Release it with selfmon_set_close().
 */
SELFMON_API int selfmon_set_open(struct selfmon_set **out, const char *events,
				 const struct selfmon_opts *opts);

/* Returns the number of events, or 0 in a forked child. */
SELFMON_API size_t selfmon_set_size(const struct selfmon_set *set);

/* This is the part of selfmon_set_read() that is not inline. Do not call it yourself. */
SELFMON_HOT_API_ int selfmon_set_read_slow(struct selfmon_set *set, uint64_t *values, size_t n);

/*
 * Stores the n values in the order written; n must be the size of the set. Returns 0 if all are
 * exact, the worst enum selfmon_status if not (the values are then raw), or a negative errno.
 */
SELFMON_INLINE int selfmon_set_read(struct selfmon_set *set, uint64_t *values, size_t n)
{
	if (selfmon_hot_read(set, values, n))
		return 0;
	return selfmon_set_read_slow(set, values, n);
}

/* Reads the counts since the open or the last reset, each with its times, estimate and status. */
SELFMON_HOT_API_ int selfmon_set_count(struct selfmon_set *set, struct selfmon_count *counts,
				       size_t n);

/* Describes the counter at an index, as selfmon_evsel_info() does. */
SELFMON_API int selfmon_set_info(struct selfmon_set *set, size_t index, struct selfmon_info *info);

/* Starts counting all the events. */
SELFMON_API int selfmon_set_enable(struct selfmon_set *set);

/* Stops counting all the events. Reads give the counts so far. */
SELFMON_API int selfmon_set_disable(struct selfmon_set *set);

/* Restarts the counts, times and statuses from zero. */
SELFMON_API int selfmon_set_reset(struct selfmon_set *set);

/* Releases the set, from any thread or a forked child. It takes NULL. */
SELFMON_API void selfmon_set_close(struct selfmon_set *set);

SELFMON_END_DECLS

#endif
