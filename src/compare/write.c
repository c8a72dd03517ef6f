/* SPDX-License-Identifier: MIT */
/* A comparison as a table, as Markdown and as JSON. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "compare/compare.h"
#include "write/write.h"

static struct smi_phrase percent(double change)
{
	struct smi_phrase out = { "" };

	if (isinf(change))
		strcpy(out.text, change > 0 ? "+inf" : "-inf");
	else if (fabs(change) >= 1e4)
		snprintf(out.text, sizeof(out.text), "%+.1e%%", 100 * change);
	else if (!isnan(change))
		snprintf(out.text, sizeof(out.text), "%+.*f%%", fabs(change) < 0.1 ? 2 : 1,
			 100 * change);
	return out;
}

static void add_row(struct smi_table *table, const struct selfmon_comparison_row *row, bool named)
{
	smi_table_cell(table, "%s", named ? row->name : "");
	smi_table_cell(table, "%s", row->metric);
	smi_table_cell(table, "%s", smi_human(row->old_value, row->unit).text);
	smi_table_cell(table, "%s", smi_human(row->new_value, row->unit).text);
	smi_table_cell(table, "%s", percent(row->change).text);
	smi_table_cell(table, "%s%s%s", percent(row->low).text, isnan(row->low) ? "" : " to ",
		       percent(row->high).text);
	smi_table_cell(table, "%s", selfmon_verdict_name(row->verdict));
	smi_table_cell(table, "%s", smi_or_empty(row->remark));
}

static void fill(struct smi_table *table, const struct selfmon_comparison *comparison)
{
	static const char *const figures[] = { "Old", "New", "Change", "Interval" };
	const struct selfmon_comparison_row *rows = comparison->rows;

	smi_table_column(table, "Name", SMI_NAME_COLUMN);
	smi_table_column(table, "Metric", SMI_NAME_COLUMN);
	for (size_t i = 0; i < SMI_LENGTH(figures); i++)
		smi_table_column(table, figures[i], 0);
	smi_table_column(table, "Verdict", SMI_COLUMN_LEFT);
	smi_table_column(table, "Remark", SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS);
	for (size_t i = 0; i < comparison->row_count; i++)
		add_row(table, &rows[i], !i || strcmp(rows[i].name, rows[i - 1].name) != 0);
}

static void write_summary(struct smi_text *out, const struct selfmon_comparison *comparison)
{
	size_t count = comparison->regressions;

	if (count)
		smi_putf(out, "\n%zu regression%s", count, count == 1 ? "" : "s");
	else
		smi_put(out, "\nNo regression");
	smi_putf(out, " of %g%% or more", 100 * comparison->threshold);
	if (comparison->undecided)
		smi_putf(out, "; %zu could not be compared", comparison->undecided);
	smi_put(out, ".\n");
}

static void write_table(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;
	struct smi_table table = { 0 };

	fill(&table, comparison);
	smi_table_print(&table, writer->out, writer->opts.width);
	if (comparison->note_count)
		smi_put_char(writer->out, '\n');
	for (size_t i = 0; i < comparison->note_count; i++) {
		smi_put(&writer->scratch, "Note: ");
		smi_put_paragraph(writer->out,
				  smi_clean(writer, comparison->notes[i], SMI_KEEP_PRINTABLE),
				  writer->opts.width);
	}
	write_summary(writer->out, comparison);
}

/* The notes quote the files, so they too go in a table, whose cells stay text. */
static void write_markdown(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;
	struct smi_table table = { 0 };

	fill(&table, comparison);
	smi_table_print_markdown(&table, writer->out);
	if (comparison->note_count)
		smi_put_char(writer->out, '\n');
	smi_table_column(&table, "Notes", SMI_COLUMN_LEFT);
	for (size_t i = 0; i < comparison->note_count; i++)
		smi_table_cell(&table, "%s", comparison->notes[i]);
	smi_table_print_markdown(&table, writer->out);
	write_summary(writer->out, comparison);
}

static void write_row(struct smi_writer *writer, const struct selfmon_comparison_row *row)
{
	smi_json_begin_row(writer);
	smi_json_text(writer, "name", row->name);
	smi_json_text(writer, "metric", row->metric);
	smi_json_text(writer, "unit", row->unit);
	smi_json_derived(writer, "old", row->old_value);
	smi_json_derived(writer, "new", row->new_value);
	smi_json_derived(writer, "change", row->change);
	smi_json_derived(writer, "low", row->low);
	smi_json_derived(writer, "high", row->high);
	smi_json_text(writer, "verdict", selfmon_verdict_name(row->verdict));
	smi_json_bool(writer, "decides", row->decides);
	if (row->remark)
		smi_json_text(writer, "remark", row->remark);
	smi_json_end_object(writer);
}

static void write_json(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;

	smi_json_begin_object(writer, NULL);
	smi_json_derived(writer, "threshold", comparison->threshold);
	smi_json_count(writer, "regressions", comparison->regressions);
	smi_json_count(writer, "undecided", comparison->undecided);
	smi_json_bool(writer, "machines_differ", comparison->machines_differ);
	smi_json_begin_array(writer, "notes");
	for (size_t i = 0; i < comparison->note_count; i++)
		smi_json_text(writer, NULL, comparison->notes[i]);
	smi_json_end_array(writer);
	smi_json_begin_list(writer, "rows");
	for (size_t i = 0; i < comparison->row_count; i++)
		write_row(writer, &comparison->rows[i]);
	smi_put(writer->out, "]}\n");
}

int selfmon_comparison_write(const struct selfmon_comparison *comparison, FILE *out,
			     enum selfmon_comparison_style style)
{
	static smi_write_function *const writers[] = { write_table, write_markdown, write_json };

	if ((size_t)style >= SMI_LENGTH(writers))
		return smi_fail(EINVAL, "there is no comparison style %d", (int)style);
	return smi_write(&(struct smi_target){ "the comparison", out, -1 }, writers[style],
			 comparison, NULL);
}
