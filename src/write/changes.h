/* SPDX-License-Identifier: MIT */
/* The rows of a comparison as a table. */
#ifndef SMI_CHANGES_H
#define SMI_CHANGES_H

#include <selfmon/result.h>

#include "write/table.h"

/* A row counts as changed unless it is the same, or is unknown and decides nothing. */
enum smi_change_rows {
	SMI_UNCHANGED_ROWS = 1,
	SMI_CHANGED_ROWS = 2,
	SMI_ALL_ROWS = SMI_UNCHANGED_ROWS | SMI_CHANGED_ROWS
};

/* Fills an empty table with up to `most` rows of a kind, and returns how many it took. */
size_t smi_table_changes(struct smi_table *table, const struct selfmon_comparison_row *rows,
			 size_t count, enum smi_change_rows kind, size_t most);

#endif
