/* SPDX-License-Identifier: MIT */
#ifndef SMI_REGION_COPY_H
#define SMI_REGION_COPY_H

#include "region/recorder.h"

/* What a snapshot takes from a recorder under the lock. */
struct smi_copy {
	struct selfmon_result *result;
	const struct smi_recorder *recorder;
	uint64_t start_ns;
	struct smi_track *tracks; /* only absent, ringed and the costs */
	uint64_t *counts;         /* room for SMI_BUCKETS, to put a histogram together */
	size_t omitted;           /* so many of the first events are not in the result */
};

/* The slot of an event of the result. Wall time comes first, then the order written. */
static inline size_t smi_slot_at(const struct smi_copy *copy, size_t event)
{
	return event ? smi_config.slot_of[copy->omitted + event - 1] : 0;
}

/* Reads words that another thread may be writing. */
void smi_copy_words(void *to, const void *from, size_t bytes);

void smi_copy_call(const struct smi_copy *copy, struct selfmon_result_call *to,
		   const struct smi_call *from);

/* Copies a recorder's regions. A failure is remembered by the result. */
void smi_copy_tree(const struct smi_copy *copy, struct selfmon_result_tree *tree);

#endif
