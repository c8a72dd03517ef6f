/* SPDX-License-Identifier: MIT */
/* Regions for a terminal: the tree with its main figures, and the sections after it. */
#include "write/print_region.h"

#include <math.h>

enum {
	REGION_ROWS = 40,
	SPLIT_ROWS = 60, /* in all parts together, of a table that is too wide for one */
	MOST_PARTS = 4   /* more parts than these cost no further rows */
};

static void print_calls(struct smi_printer *printer, const struct selfmon_result_region *region)
{
	smi_table_cell(&printer->table, "%s", smi_grouped(region->calls).text);
	smi_table_cell(&printer->table, "%s",
		       region->skipped_calls ? smi_grouped(smi_measured_calls(region)).text : "");
	smi_print_number(printer, region->unfinished_calls);
	smi_print_number(printer, region->open_calls);
	smi_print_number(printer, region->abandoned_calls);
	if (region->abandoned_calls)
		smi_print_mark(printer, SMI_MARK_ABANDONED);
}

/* A merge has no figures of threads, so at most one of the two spreads exists. */
static void print_imbalance(const struct smi_view *view, size_t row)
{
	const struct smi_writer *writer = view->printer->writer;
	enum smi_spread_kind kind = writer->spreads[SMI_BY_THREAD] ? SMI_BY_THREAD : SMI_BY_PROCESS;
	const struct smi_spread *spread =
		view->tree == &writer->result->tree
			? smi_spread_of(writer, kind, view->rows[row].region, (size_t)view->wall)
			: NULL;

	if (spread)
		smi_table_cell(&view->printer->table, "+%s",
			       smi_human(smi_spread_imbalance(spread), "%").text);
	else
		smi_print_blanks(view->printer, 1);
}

static void print_overview_row(const struct smi_view *view, size_t row, double all_time)
{
	const struct selfmon_result_region *region = smi_view_region(view, row);
	struct smi_printer *printer = view->printer;

	smi_view_name(view, row);
	print_calls(printer, region);
	smi_print_number(printer, region->items);
	if (view->wall >= 0) {
		smi_view_net(view, region, (size_t)view->wall, 1);
		smi_view_margin(view, region, (size_t)view->wall,
				selfmon_measure_net(&region->measures[view->wall]));
		smi_view_self(view, region, (size_t)view->wall);
		smi_table_cell(&printer->table, "%s",
			       smi_human(region->calls
						 ? 100 * smi_view_self_time(view, region) / all_time
						 : NAN,
					 "%")
				       .text);
		smi_view_net(view, region, (size_t)view->wall, region->calls);
		smi_view_figure(view, region, (size_t)view->wall,
				selfmon_measure_percentile(&region->measures[view->wall], 99),
				false);
		print_imbalance(view, row);
	} else {
		smi_print_blanks(printer, 7);
	}
	for (size_t i = 0; i < printer->result->event_count; i++)
		if ((int)i != view->wall)
			smi_view_net(view, region, i, 1);
	for (size_t i = 0; i < printer->writer->metric_count; i++) {
		const struct selfmon_metric_use *use = &printer->writer->metrics[i];
		struct smi_value none = { NAN, SELFMON_EXACT };

		smi_print_value(printer, region->calls ? smi_region_metric(use, region) : none,
				use->metric->unit, false);
	}
}

static void fill_overview(const struct smi_view *view, double all_time)
{
	struct smi_printer *printer = view->printer;

	smi_print_begin(printer, "Region", "Calls", "Measured", "Unfinished", "Running",
			"Abandoned", "Items", "Time", "Margin", "Self", "Self %", "Mean", "p99",
			"Imbalance", NULL);
	for (size_t i = 0; i < printer->result->event_count; i++)
		if ((int)i != view->wall)
			smi_table_column(&printer->table, printer->result->events[i].name, 0);
	smi_print_metric_columns(printer);
	for (size_t i = 0; i < view->row_count; i++)
		print_overview_row(view, i, all_time);
}

static size_t rows_of_part(size_t parts)
{
	return SPLIT_ROWS / smi_least(parts, MOST_PARTS);
}

static void print_overview(struct smi_view *view)
{
	struct smi_printer *printer = view->printer;
	double all_time = 0, shown_time = 0;
	size_t parts;

	for (size_t i = 0; i < view->tree->count; i++)
		all_time += smi_view_self_time(view, &view->tree->regions[i]);
	fill_overview(view, all_time);
	parts = smi_table_count_parts(&printer->table, printer->writer->opts.width);
	if (parts > 1 && view->row_count > smi_print_rows(printer, rows_of_part(parts))) {
		smi_table_drop(&printer->table, printer->writer->out);
		smi_view_shorten(view, smi_print_rows(printer, rows_of_part(parts)));
		fill_overview(view, all_time);
	}
	for (size_t i = 0; i < view->row_count; i++)
		shown_time += smi_view_self_time(view, smi_view_region(view, i));
	smi_print_end(printer);
	if (view->row_count < view->tree->count)
		smi_print_text(printer, "... and %s more, with %s of the self time",
			       smi_grouped(view->tree->count - view->row_count).text,
			       smi_human(100 * (all_time - shown_time) / all_time, "%").text);
}

static bool exceeds_parent(const struct smi_view *view, const struct selfmon_result_region *region)
{
	const struct selfmon_result_region *parent;

	if (view->wall < 0 || region->parent == SELFMON_NO_PARENT)
		return false;
	parent = &view->tree->regions[region->parent];
	return parent->calls && selfmon_measure_total(&region->measures[view->wall]) >
					selfmon_measure_total(&parent->measures[view->wall]);
}

static bool needs_team_remark(const struct smi_view *view)
{
	const struct selfmon_result *result = view->printer->result;

	for (size_t i = 0; result->thread_count > result->process_count && i < view->tree->count;
	     i++)
		if (exceeds_parent(view, &view->tree->regions[i]))
			return true;
	return false;
}

static bool open_view(struct smi_view *view, struct smi_printer *printer,
		      const struct selfmon_result_tree *tree)
{
	int wall = printer->writer->wall;

	*view = (struct smi_view){ printer, tree,
				   smi_tree_order(&printer->writer->arena, tree, wall), tree->count,
				   wall };
	if (view->rows)
		smi_view_shorten(view, smi_print_rows(printer, REGION_ROWS));
	return view->rows;
}

static void print_details(const struct smi_view *view)
{
	for (size_t i = 0; i < view->printer->result->event_count; i++)
		smi_view_event(view, i);
	smi_view_slow_calls(view);
	for (enum smi_spread_kind kind = 0; kind < SMI_SPREAD_KINDS; kind++)
		smi_view_imbalance(view, kind);
}

void smi_print_regions(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;
	struct smi_straggler straggler;
	struct smi_view view;

	if (!open_view(&view, printer, &result->tree))
		return;
	smi_print_text(printer, "\nTotals, net of the library's own cost; p99 is raw");
	print_overview(&view);
	if (needs_team_remark(&view))
		smi_print_text(printer, "A region is summed over its threads, so it may take more "
					"time than its parent.");
	if (smi_find_straggler(printer->writer, &straggler))
		smi_print_text(printer, "\n%s", smi_explain_straggler(printer->writer, &straggler));
	smi_view_tails(&view);
	if (printer->details)
		print_details(&view);
	for (size_t i = 0; printer->writer->opts.per_thread && i < result->thread_count; i++) {
		const struct selfmon_result_thread *thread = &result->threads[i];

		if (!thread->tree.count || !open_view(&view, printer, &thread->tree))
			continue;
		smi_print_text(printer, "\nThread %s",
			       smi_spread_label(result, i, SMI_BY_THREAD).text);
		if (thread->earlier_threads)
			smi_print_text(printer, "Earlier threads in these figures: %s",
				       smi_grouped(thread->earlier_threads).text);
		print_overview(&view);
	}
	if (printer->details)
		return;
	smi_print_text(
		printer,
		"\nSELFMON_DETAILS=1 or --details shows all regions, and each event in detail.");
	smi_print_modes(printer);
}
