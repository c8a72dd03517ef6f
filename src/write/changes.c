/* SPDX-License-Identifier: MIT */
#include "write/changes.h"

#include <math.h>

/* The totals of regions and the iterations of benchmarks go without saying. */
static const char *shown_basis(const struct selfmon_comparison_row *row)
{
	if (smi_same_text(row->per, "item"))
		return "/item";
	if (smi_same_text(row->per, "byte"))
		return "/byte";
	return smi_same_text(row->per, "call") && !smi_same_text(row->metric, "mean") &&
			       !smi_same_text(row->metric, "p99")
		       ? "/call"
		       : "";
}

static struct smi_phrase shown_value(const struct selfmon_comparison_row *row, double value)
{
	return smi_same_text(row->metric, "calls") && value >= 0 && value < 0x1p63
		       ? smi_grouped((uint64_t)round(value))
		       : smi_human(value, row->unit);
}

/* JSON has null for an infinite number, so a saved change from 0 is told by its values. */
static double restored(const struct selfmon_comparison_row *row, double change, double infinity)
{
	bool is_from_zero = row->old_value == 0 && row->new_value > 0;

	return isnan(change) && is_from_zero && row->verdict <= SELFMON_WORSE ? infinity : change;
}

static void add_row(struct smi_table *table, const struct selfmon_comparison_row *row, bool named)
{
	double low = restored(row, row->low, row->verdict == SELFMON_SAME ? -INFINITY : INFINITY);
	double high = restored(row, row->high, INFINITY);

	smi_table_cell(table, "%s", named ? smi_or_empty(row->name) : "");
	smi_table_cell(table, "%s%s", smi_or_empty(row->metric), shown_basis(row));
	smi_table_cell(table, "%s", shown_value(row, row->old_value).text);
	smi_table_cell(table, "%s", shown_value(row, row->new_value).text);
	smi_table_cell(table, "%s", smi_human_change(restored(row, row->change, INFINITY)).text);
	smi_table_cell(table, "%s%s%s", smi_human_change(low).text, isnan(low) ? "" : " to ",
		       smi_human_change(high).text);
	smi_table_cell(table, "%s", selfmon_verdict_name(row->verdict));
	smi_table_cell(table, "%s", smi_or_empty(row->remark));
}

static enum smi_change_rows kind_of(const struct selfmon_comparison_row *row)
{
	if (row->verdict == SELFMON_SAME || (row->verdict == SELFMON_UNKNOWN && !row->decides))
		return SMI_UNCHANGED_ROWS;
	return row->decides ? SMI_DECIDING_ROWS : SMI_OTHER_ROWS;
}

size_t smi_table_changes(struct smi_table *table, const struct selfmon_comparison_row *rows,
			 size_t count, enum smi_change_rows kind, size_t most)
{
	static const char *const figures[] = { "Old", "New", "Change", "Interval" };
	const char *name = NULL;
	size_t taken = 0;

	smi_table_column(table, "Name", SMI_NAME_COLUMN | SMI_COLUMN_PATH);
	smi_table_column(table, "Metric", SMI_NAME_COLUMN);
	for (size_t i = 0; i < SMI_LENGTH(figures); i++)
		smi_table_column(table, figures[i], 0);
	smi_table_column(table, "Verdict", SMI_COLUMN_LEFT);
	smi_table_column(table, "Remark", SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS);
	for (size_t i = 0; i < count && taken < most; i++) {
		if (!(kind & kind_of(&rows[i])))
			continue;
		add_row(table, &rows[i], !smi_same_text(rows[i].name, name));
		name = rows[i].name;
		taken++;
	}
	return taken;
}
