/* SPDX-License-Identifier: MIT */
/* A comparison as a table, as Markdown, as JSON and as a page. */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "compare/compare.h"
#include "write/write.h"

enum {
	MOST_PRINTED = 300, /* rows; a longer table leaves out the unchanged ones */
	MOST_FOLDED = 1000  /* rows; GitHub refuses a job summary of over 1 MiB */
};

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
	struct smi_phrase least = smi_human_change(unseen.low),
			  most = smi_human_change(unseen.high);
	bool is_sure = unseen.high <= comparison->threshold;
	size_t count = comparison->regressions;

	if (count)
		smi_putf(out, "%s regression%s", smi_grouped(count).text, count == 1 ? "" : "s");
	else
		smi_put(out, "No regression");
	if (count || (is_sure && !comparison->undecided))
		smi_putf(out, " of %g%% or more", 100 * comparison->threshold);
	else
		smi_put(out, " was found");
	if (comparison->undecided)
		smi_putf(out, "; %s could not be compared",
			 smi_grouped(comparison->undecided).text);
	smi_put(out, ".");
	if (!is_sure && !strcmp(least.text, most.text))
		smi_putf(out, " It would have taken a change of %s to show.", most.text);
	else if (!is_sure)
		smi_putf(out,
			 " It would have taken a change of %s to %s to show, as the intervals say.",
			 least.text, most.text);
}

static const char *summary_of(struct smi_writer *writer)
{
	write_summary(&writer->sentence, writer->subject);
	return smi_text_take(&writer->sentence);
}

static void write_table(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;
	size_t count = comparison->row_count, shown;
	struct smi_table table = { 0 };

	shown = smi_table_changes(&table, comparison->rows, count,
				  count > MOST_PRINTED ? SMI_CHANGED_ROWS : SMI_ALL_ROWS, SIZE_MAX);
	smi_table_print(&table, writer->out, writer->opts.width);
	if (shown < count)
		smi_putf(writer->out,
			 "Unchanged, and left out: %s of %s rows. JSON and the page have all.\n",
			 smi_grouped(count - shown).text, smi_grouped(count).text);
	if (comparison->note_count)
		smi_put_char(writer->out, '\n');
	for (size_t i = 0; i < comparison->note_count; i++) {
		smi_put(&writer->scratch, "Note: ");
		smi_put_paragraph(writer->out,
				  smi_clean(writer, comparison->notes[i], SMI_KEEP_PRINTABLE),
				  writer->opts.width);
	}
	smi_putf(writer->out, "\n%s\n", summary_of(writer));
}

/* The notes quote the files, so they too go in a table, whose cells stay text. */
static void write_markdown(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;
	struct smi_table table = { 0 };
	size_t count = comparison->row_count, deciding, others, unchanged;

	deciding = smi_table_changes(&table, comparison->rows, count, SMI_DECIDING_ROWS, SIZE_MAX);
	smi_table_print_markdown(&table, writer->out);
	others = smi_table_changes(&table, comparison->rows, count, SMI_OTHER_ROWS, SIZE_MAX);
	if (others)
		smi_put(writer->out, "\nThese changes do not count as regressions:\n\n");
	smi_table_print_markdown(&table, writer->out);
	unchanged = count - deciding - others;
	if (unchanged) {
		smi_putf(writer->out, "\n<details><summary>%s unchanged row%s</summary>\n\n",
			 smi_grouped(unchanged).text, unchanged == 1 ? "" : "s");
		smi_table_changes(&table, comparison->rows, count, SMI_UNCHANGED_ROWS, MOST_FOLDED);
		smi_table_print_markdown(&table, writer->out);
		if (unchanged > MOST_FOLDED)
			smi_putf(writer->out, "\n... and %s more\n",
				 smi_grouped(unchanged - MOST_FOLDED).text);
		smi_put(writer->out, "\n</details>\n");
	}
	if (comparison->note_count)
		smi_put_char(writer->out, '\n');
	smi_table_column(&table, "Notes", SMI_COLUMN_LEFT);
	for (size_t i = 0; i < comparison->note_count; i++)
		smi_table_cell(&table, "%s", comparison->notes[i]);
	smi_table_print_markdown(&table, writer->out);
	smi_putf(writer->out, "\n%s\n", summary_of(writer));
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
	for (size_t i = 0; i < comparison->row_count; i++) {
		smi_json_begin_row(writer);
		smi_json_fields(writer, &smi_change_schema, &comparison->rows[i]);
		smi_json_end_object(writer);
	}
	smi_put(writer->out, "]}\n");
}

/* The page is that of a result that has only the rows, with the summary as its first note. */
static void write_page(struct smi_writer *writer)
{
	const struct selfmon_comparison *comparison = writer->subject;
	struct selfmon_result result = { .changes = comparison->rows,
					 .change_count = comparison->row_count,
					 .note_count = comparison->note_count + 1 };

	result.notes = smi_arena_alloc(&writer->arena, result.note_count, sizeof(*result.notes));
	if (!result.notes)
		return;
	result.notes[0] = summary_of(writer);
	for (size_t i = 0; i < comparison->note_count; i++)
		result.notes[i + 1] = comparison->notes[i];
	writer->result = &result;
	writer->wall = -1;
	smi_write_html(writer);
	writer->result = NULL;
}

int selfmon_comparison_write(const struct selfmon_comparison *comparison, FILE *out,
			     enum selfmon_comparison_style style)
{
	static smi_write_function *const writers[] = { write_table, write_markdown, write_json,
						       write_page };

	if ((size_t)style >= SMI_LENGTH(writers))
		return smi_fail(EINVAL, "there is no comparison style %d", (int)style);
	return smi_write(&(struct smi_target){ "the comparison", out, -1 }, writers[style],
			 comparison, NULL);
}
