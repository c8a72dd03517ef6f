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

/* The totals of regions and the iterations of benchmarks go without saying. */
static const char *shown_basis(const struct selfmon_comparison_row *row)
{
	if (smi_same_text(row->per, "item"))
		return "/item";
	if (smi_same_text(row->per, "byte"))
		return "/byte";
	return smi_same_text(row->per, "call") && strcmp(row->metric, "mean") != 0 &&
			       strcmp(row->metric, "p99") != 0
		       ? "/call"
		       : "";
}

static void add_row(struct smi_table *table, const struct selfmon_comparison_row *row, bool named)
{
	smi_table_cell(table, "%s", named ? row->name : "");
	smi_table_cell(table, "%s%s", row->metric, shown_basis(row));
	smi_table_cell(table, "%s", smi_human(row->old_value, row->unit).text);
	smi_table_cell(table, "%s", smi_human(row->new_value, row->unit).text);
	smi_table_cell(table, "%s", percent(row->change).text);
	smi_table_cell(table, "%s%s%s", percent(row->low).text, isnan(row->low) ? "" : " to ",
		       percent(row->high).text);
	smi_table_cell(table, "%s", selfmon_verdict_name(row->verdict));
	smi_table_cell(table, "%s", smi_or_empty(row->remark));
}

/* Returns where the rows of one name end, and stores whether any that matters has changed. */
static size_t end_of_name(const struct selfmon_comparison *comparison, size_t first, bool *changed)
{
	const struct selfmon_comparison_row *rows = comparison->rows;
	size_t end = first;

	*changed = false;
	for (; end < comparison->row_count && !strcmp(rows[end].name, rows[first].name); end++)
		*changed |= rows[end].decides && rows[end].verdict != SELFMON_SAME;
	return end;
}

enum {
	UNCHANGED = 1,
	CHANGED = 2
};

/* which is a mask of the names to take. Returns how many there were. */
static size_t fill(struct smi_table *table, const struct selfmon_comparison *comparison,
		   unsigned which)
{
	static const char *const figures[] = { "Old", "New", "Change", "Interval" };
	size_t names = 0;
	bool changed;

	smi_table_column(table, "Name", SMI_NAME_COLUMN);
	smi_table_column(table, "Metric", SMI_NAME_COLUMN);
	for (size_t i = 0; i < SMI_LENGTH(figures); i++)
		smi_table_column(table, figures[i], 0);
	smi_table_column(table, "Verdict", SMI_COLUMN_LEFT);
	smi_table_column(table, "Remark", SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS);
	for (size_t first = 0, end; first < comparison->row_count; first = end) {
		end = end_of_name(comparison, first, &changed);
		if (!(which & (changed ? CHANGED : UNCHANGED)))
			continue;
		for (size_t i = first; i < end; i++)
			add_row(table, &comparison->rows[i], i == first);
		names++;
	}
	return names;
}

/* The largest regression that could have got the verdict "same" from a row. */
static double unseen_by(const struct selfmon_comparison_row *row)
{
	if (!row->decides || row->verdict != SELFMON_SAME)
		return 0;
	return fmax(fmax(row->high, row->change - row->low), 0);
}

/* Returns the least and the most of that, over the rows. */
static struct smi_estimate find_unseen(const struct selfmon_comparison *comparison)
{
	struct smi_estimate unseen = { .low = INFINITY };

	for (size_t i = 0; i < comparison->row_count; i++) {
		const struct selfmon_comparison_row *row = &comparison->rows[i];

		if (row->decides && row->verdict == SELFMON_SAME)
			unseen.low = fmin(unseen.low, unseen_by(row));
		unseen.high = fmax(unseen.high, unseen_by(row));
	}
	unseen.low = fmax(fmin(unseen.low, unseen.high), comparison->threshold);
	return unseen;
}

static void write_summary(struct smi_text *out, const struct selfmon_comparison *comparison)
{
	struct smi_estimate unseen = find_unseen(comparison);
	struct smi_phrase least = percent(unseen.low), most = percent(unseen.high);
	bool is_sure = unseen.high <= comparison->threshold;
	size_t count = comparison->regressions;

	if (count)
		smi_putf(out, "\n%zu regression%s", count, count == 1 ? "" : "s");
	else
		smi_put(out, "\nNo regression");
	if (count || (is_sure && !comparison->undecided))
		smi_putf(out, " of %g%% or more", 100 * comparison->threshold);
	else
		smi_put(out, " was found");
	if (comparison->undecided)
		smi_putf(out, "; %zu could not be compared", comparison->undecided);
	smi_put(out, ".");
	if (!is_sure && !strcmp(least.text, most.text))
		smi_putf(out, " It would have taken a change of %s to show.", most.text);
	else if (!is_sure)
		smi_putf(out,
			 " It would have taken a change of %s to %s to show, as the intervals say.",
			 least.text, most.text);
	smi_put_char(out, '\n');
}

static void write_table(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;
	struct smi_table table = { 0 };

	fill(&table, comparison, CHANGED | UNCHANGED);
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
	size_t unchanged;

	fill(&table, comparison, CHANGED);
	smi_table_print_markdown(&table, writer->out);
	unchanged = fill(&table, comparison, UNCHANGED);
	if (unchanged)
		smi_putf(writer->out, "\n<details><summary>%zu unchanged</summary>\n\n", unchanged);
	smi_table_print_markdown(&table, writer->out);
	if (unchanged)
		smi_put(writer->out, "\n</details>\n");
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
	if (row->per)
		smi_json_text(writer, "per", row->per);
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
	smi_json_derived(writer, "unseen",
			 fmax(find_unseen(comparison).high, comparison->threshold));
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
