/* SPDX-License-Identifier: MIT */
/* The rows and cells that the tables of regions share. */
#include <math.h>

#include "base/array.h"
#include "write/print_region.h"

enum {
	MAX_INDENT = 12,
	WIDE = 120,        /* columns */
	NARROW_DOUBLED = 3 /* in fewer columns, only so many levels are indented by two */
};

void smi_view_name(const struct smi_view *view, size_t row)
{
	const struct selfmon_result_region *region = smi_view_region(view, row);
	size_t depth = view->rows[row].depth;
	size_t levels = smi_least(depth, MAX_INDENT);
	size_t doubled = view->printer->writer->opts.width < WIDE ? NARROW_DOUBLED : MAX_INDENT;
	char level[32] = "";

	if (depth > MAX_INDENT)
		snprintf(level, sizeof(level), "[%zu] ", depth);
	if (region->inflated)
		smi_print_mark(view->printer, SMI_MARK_INFLATED);
	if (region->unfinished_calls)
		smi_print_mark(view->printer, SMI_MARK_UNFINISHED);
	smi_table_cell(&view->printer->table, "%*s%s%s%s%s",
		       (int)(levels + smi_least(levels, doubled)), "", level,
		       region->inflated ? "! " : "", region->unfinished_calls ? "> " : "",
		       smi_or_empty(region->name));
}

/* A region with no finished call has no figures, which is not the same as zero. */
void smi_view_figure(const struct smi_view *view, const struct selfmon_result_region *region,
		     size_t event, double value, bool in_noise)
{
	struct smi_value figure = { value, region->measures[event].status };

	if (!region->calls)
		figure = (struct smi_value){ NAN, SELFMON_EXACT };
	smi_print_count(view->printer, figure, event, in_noise);
}

void smi_view_net(const struct smi_view *view, const struct selfmon_result_region *region,
		  size_t event, uint64_t per)
{
	const struct selfmon_result_measure *measure = &region->measures[event];

	smi_view_figure(view, region, event, selfmon_measure_net(measure) / (double)per,
			selfmon_measure_in_noise(measure));
}

void smi_view_margin(const struct smi_view *view, const struct selfmon_result_region *region,
		     size_t event, double figure)
{
	struct smi_printer *printer = view->printer;

	if (region->skipped_calls && figure > 0)
		smi_table_cell(&printer->table, "%s%s", smi_print_mark(printer, SMI_MARK_MARGIN),
			       smi_human(100 * region->measures[event].margin / figure, "%").text);
	else
		smi_print_blanks(printer, 1);
}

void smi_view_self(const struct smi_view *view, const struct selfmon_result_region *region,
		   size_t event)
{
	const struct selfmon_result_measure *measure = &region->measures[event];
	double self = selfmon_measure_self_net(measure);

	smi_view_figure(view, region, event, self, measure->noise > 0 && self <= measure->noise);
}

double smi_view_self_time(const struct smi_view *view, const struct selfmon_result_region *region)
{
	return view->wall < 0 ? 0
			      : fmax(selfmon_measure_self_net(&region->measures[view->wall]), 0);
}

struct ranked {
	double self;
	size_t row;
};

static int heaviest_first(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;

	return a->self != b->self ? SMI_COMPARE(b->self, a->self) : SMI_COMPARE(a->row, b->row);
}

/* Returns how many rows it adds. A row past the indentation has its depth, and needs no parent. */
static size_t keep_with_parents(const struct smi_view *view, size_t row, bool *kept)
{
	size_t region = view->rows[row].region, depth = view->rows[row].depth, added = 0;

	for (size_t at = region; at != SELFMON_NO_PARENT;
	     at = view->tree->regions[at].parent, depth--)
		if (!kept[at] && (at == region || depth <= MAX_INDENT)) {
			kept[at] = true;
			added++;
		}
	return added;
}

void smi_view_shorten(struct smi_view *view, size_t rows)
{
	struct smi_arena *arena = &view->printer->writer->arena;
	size_t count = view->row_count;
	struct ranked *ranks;
	bool *kept;

	if (count <= rows)
		return;
	ranks = smi_arena_alloc(arena, count, sizeof(*ranks));
	kept = smi_arena_alloc(arena, view->tree->count, sizeof(*kept));
	if (!ranks || !kept)
		return;
	for (size_t i = 0; i < count; i++)
		ranks[i] = (struct ranked){ smi_view_self_time(view, smi_view_region(view, i)), i };
	smi_sort(ranks, count, sizeof(*ranks), heaviest_first);
	for (size_t i = 0, shown = 0; i < count && shown < rows; i++)
		shown += keep_with_parents(view, ranks[i].row, kept);
	view->row_count = 0;
	for (size_t i = 0; i < count; i++)
		if (kept[view->rows[i].region])
			view->rows[view->row_count++] = view->rows[i];
}
