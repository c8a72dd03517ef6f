/* SPDX-License-Identifier: MIT */
/* The rows of a comparison as a table. */
#ifndef SMI_CHANGES_H
#define SMI_CHANGES_H

#include <selfmon/result.h>

#include "write/table.h"

enum smi_change_rows {
	SMI_UNCHANGED_ROWS = 1, /* the same, or unknown in a metric that does not decide */
	SMI_DECIDING_ROWS = 2,  /* the others, in a metric that decides */
	SMI_OTHER_ROWS = 4,
	SMI_CHANGED_ROWS = SMI_DECIDING_ROWS | SMI_OTHER_ROWS,
	SMI_ALL_ROWS = 7
};

/* Fills an empty table with up to `most` rows of a kind, and returns how many it took. */
size_t smi_table_changes(struct smi_table *table, const struct selfmon_comparison_row *rows,
			 size_t count, enum smi_change_rows kind, size_t most);

#endif
