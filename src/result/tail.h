/* SPDX-License-Identifier: MIT */
/* The slowest hundredth of a region's calls, worked out from its bands. */
#ifndef SMI_TAIL_H
#define SMI_TAIL_H

#include "result/model.h"

/* Where a region's calls divide into the tail and the rest. */
struct smi_tail {
	const struct selfmon_result_region *region;
	size_t wall; /* the index of wall time */
	uint64_t calls, rest_calls;
	const struct selfmon_result_band *boundary; /* the fastest band with calls in the tail */
	uint64_t boundary_calls;                    /* how many of its calls those are */
};

/* Returns false if the region has no tail. wall is the index of wall time, or negative. */
bool smi_tail_find(struct smi_tail *tail, const struct selfmon_result_region *region, int wall);

/* Gives one event's means. Returns false if the event was not counted in all the bands. */
bool smi_tail_event(const struct smi_tail *tail, size_t event, struct selfmon_tail *out);

#endif
