/* SPDX-License-Identifier: MIT */
/* Adding one result after another to a sum. */
#ifndef SMI_MERGE_H
#define SMI_MERGE_H

#include "result/result.h"

struct smi_merge {
	struct smi_sum sum;
	/* What the sum has so far. */
	struct smi_index processes, notes, facts, unmatched, dropped, benchmarks;
	struct smi_index entries, frames, stacks, functions;
	struct smi_merged_code *listings; /* per function, in the arena below */
	size_t listing_count;
	struct smi_arena arena;
	struct smi_text key; /* in that arena */
	bool repeated;       /* some process came twice */
};

SMI_SHARED int smi_merge_begin(struct smi_merge *merge);

/* name is that of the file, or "". It stands for the process if the result describes none. */
SMI_SHARED int smi_merge_add(struct smi_merge *merge, const struct selfmon_result *from,
			     const char *name);

/* Hands over the sum, or frees it if there was an error. Returns the error. */
SMI_SHARED int smi_merge_end(struct smi_merge *merge, int error, struct selfmon_result **out);

/* Does what smi_index_place() does, with a name that is made as by printf. */
SMI_PRINTF(4)
size_t smi_merge_place(struct smi_merge *merge, struct smi_index *index, size_t next,
		       const char *format, ...);

/* Whether an index gave the place next to a new key. A failure is noted in the sum. */
bool smi_merge_is_new(struct smi_merge *merge, size_t place, size_t next);

int smi_merge_profile(struct smi_merge *merge, const struct selfmon_result_profile *from);

/* These gather the instructions of one profile after another, and then give them to the sum. */
void smi_merge_listings(struct smi_merge *merge, const struct selfmon_result_profile *from);
int smi_merge_end_listings(struct smi_merge *merge);

#endif
