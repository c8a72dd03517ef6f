/* SPDX-License-Identifier: MIT */
/* The table of `selfmon top`, which shows the regions of a window as rates and figures per call. */
#ifndef SMI_TOP_H
#define SMI_TOP_H

#include "result/result.h"

/* A key is a column by which the table can be sorted. One for each counter follows these. */
enum smi_top_key {
	SMI_TOP_CALLS,
	SMI_TOP_TIME,
	SMI_TOP_SELF,
	SMI_TOP_MEAN,
	SMI_TOP_P50,
	SMI_TOP_P99,
	SMI_TOP_COUNTERS
};

/* Lines that are safe for a terminal. Each ends in a newline. */
struct smi_top_text {
	/*
	 * The title of the sorted column is in square brackets. A table that is too wide comes in
	 * parts, with an empty line between them.
	 */
	const char *table;
	const char *heading, *legend;
};

/* Returns the name of a key, such as "p99" or "page-faults", or NULL if it is past the last. */
SMI_SHARED const char *smi_top_key_name(const struct selfmon_result *window, size_t key);

/* Formats a window, heaviest first by a key. The text is in the arena. */
SMI_SHARED int smi_top_format(struct smi_top_text *text, struct smi_arena *arena,
			      const struct selfmon_result *window, size_t key, unsigned width);

#endif
