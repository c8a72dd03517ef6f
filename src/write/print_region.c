/* SPDX-License-Identifier: MIT */
/* Regions for a terminal: an overview, and each event in detail. */
#include "write/print_region.h"

#include <math.h>

enum {
	MAX_INDENT = 12
};

void smi_view_name(const struct smi_view *view, size_t row)
{
	const struct selfmon_result_region *region = smi_view_region(view, row);
	size_t depth = view->rows[row].depth;
	char level[32] = "";

	if (depth > MAX_INDENT)
		snprintf(level, sizeof(level), "[%zu] ", depth);
	if (region->inflated)
		smi_print_mark(view->printer, SMI_MARK_INFLATED);
	if (region->unfinished_calls)
		smi_print_mark(view->printer, SMI_MARK_UNFINISHED);
	smi_table_cell(&view->printer->table, "%*s%s%s%s%s",
		       2 * (int)(depth > MAX_INDENT ? MAX_INDENT : depth), "", level,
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

static void print_net(const struct smi_view *view, const struct selfmon_result_region *region,
		      size_t event, uint64_t per)
{
	const struct selfmon_result_measure *measure = &region->measures[event];

	smi_view_figure(view, region, event, selfmon_measure_net(measure) / (double)per,
			selfmon_measure_in_noise(measure));
}

/* Adds a cell with a measure's margin, as a share of the figure in the cell before. */
static void print_margin(const struct smi_view *view, const struct selfmon_result_region *region,
			 size_t event, double figure)
{
	struct smi_printer *printer = view->printer;

	if (region->skipped_calls && figure > 0)
		smi_table_cell(&printer->table, "%s%s", smi_print_mark(printer, SMI_MARK_MARGIN),
			       smi_human(100 * region->measures[event].margin / figure, "%").text);
	else
		smi_print_blanks(printer, 1);
}

static void print_self(const struct smi_view *view, const struct selfmon_result_region *region,
		       size_t event)
{
	const struct selfmon_result_measure *measure = &region->measures[event];
	double self = selfmon_measure_self_net(measure);

	smi_view_figure(view, region, event, self, measure->noise > 0 && self <= measure->noise);
}

double smi_view_self_time(const struct smi_view *view, const struct selfmon_result_region *region)
{
	return fmax(selfmon_measure_self_net(&region->measures[view->wall]), 0);
}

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

static void print_overview_row(const struct smi_view *view, size_t row, double all_time)
{
	const struct selfmon_result_region *region = smi_view_region(view, row);
	struct smi_printer *printer = view->printer;

	smi_view_name(view, row);
	print_calls(printer, region);
	smi_print_number(printer, region->items);
	if (view->wall >= 0) {
		print_net(view, region, (size_t)view->wall, 1);
		print_margin(view, region, (size_t)view->wall,
			     selfmon_measure_net(&region->measures[view->wall]));
		print_self(view, region, (size_t)view->wall);
		smi_table_cell(&printer->table, "%s",
			       smi_human(region->calls
						 ? 100 * smi_view_self_time(view, region) / all_time
						 : NAN,
					 "%")
				       .text);
	} else {
		smi_print_blanks(printer, 4);
	}
	for (size_t i = 0; i < printer->result->event_count; i++)
		if ((int)i != view->wall)
			print_net(view, region, i, 1);
	for (size_t i = 0; i < printer->writer->metric_count; i++) {
		const struct selfmon_metric_use *use = &printer->writer->metrics[i];
		struct smi_value none = { NAN, SELFMON_EXACT };

		smi_print_value(printer, region->calls ? smi_region_metric(use, region) : none,
				use->metric->unit, false);
	}
}

static void print_overview(const struct smi_view *view)
{
	struct smi_printer *printer = view->printer;
	double all_time = 0;

	smi_print_begin(printer, "Region", "Calls", "Measured", "Unfinished", "Running",
			"Abandoned", "Items", "Time", "Margin", "Self", "Self %", NULL);
	for (size_t i = 0; i < printer->result->event_count; i++)
		if ((int)i != view->wall)
			smi_table_column(&printer->table, printer->result->events[i].name, 0);
	smi_print_metric_columns(printer);
	for (size_t i = 0; view->wall >= 0 && i < view->tree->count; i++)
		all_time += smi_view_self_time(view, &view->tree->regions[i]);
	for (size_t i = 0; i < view->tree->count; i++)
		print_overview_row(view, i, all_time);
	smi_print_end(printer);
}

/* Returns an event's value if it is the same in every region, and so needs no table. */
static const char *summary_of(const struct smi_view *view, size_t event)
{
	const struct selfmon_result_measure *first = NULL;

	for (size_t i = 0; i < view->tree->count; i++) {
		const struct selfmon_result_measure *measure =
			&view->tree->regions[i].measures[event];

		if (!view->tree->regions[i].calls)
			continue;
		if (!first)
			first = measure;
		if (measure->status != first->status ||
		    (smi_has_value(measure->status) && (measure->sum || measure->status)))
			return NULL;
	}
	if (!first)
		return "no call has ended";
	return first->status == SELFMON_EXACT ? "exactly 0 in every region"
					      : selfmon_status_name(first->status);
}

static void print_event_row(const struct smi_view *view, size_t row, size_t event)
{
	const struct selfmon_result_region *region = smi_view_region(view, row);
	const struct selfmon_result_measure *measure = &region->measures[event];

	smi_view_name(view, row);
	smi_view_figure(view, region, event, selfmon_measure_total(measure), false);
	print_margin(view, region, event, selfmon_measure_total(measure));
	if (!region->calls || !smi_has_value(measure->status)) {
		smi_print_blanks(view->printer, 9);
		return;
	}
	print_net(view, region, event, 1);
	print_self(view, region, event);
	print_net(view, region, event, region->calls);
	if (region->items)
		print_net(view, region, event, region->items);
	else
		smi_print_blanks(view->printer, 1);
	smi_view_figure(view, region, event, (double)measure->min, false);
	smi_view_figure(view, region, event, selfmon_measure_percentile(measure, 50), false);
	smi_view_figure(view, region, event, selfmon_measure_percentile(measure, 99), false);
	smi_view_figure(view, region, event, selfmon_measure_percentile(measure, 99.9), false);
	smi_view_figure(view, region, event, (double)measure->max, false);
}

static void print_event(const struct smi_view *view, size_t event)
{
	const struct selfmon_result_event *known = &view->printer->result->events[event];
	const char *summary = summary_of(view, event);
	enum selfmon_status worst = SELFMON_EXACT;

	for (size_t i = 0; i < view->tree->count; i++)
		if (view->tree->regions[i].calls)
			worst = smi_worse(worst, view->tree->regions[i].measures[event].status);
	smi_print_text(view->printer, "\n%s (%s): %s%s", smi_or_empty(known->name),
		       selfmon_modes_name(known->modes),
		       summary ? summary : selfmon_status_name(worst),
		       !summary && worst ? " where shown" : "");
	if (summary)
		return;
	smi_print_begin(view->printer, "Region", "Raw", "Margin", "Net", "Net self", "Net/call",
			"Net/item", "Raw min", "p50", "p99", "p99.9", "max", NULL);
	for (size_t i = 0; i < view->tree->count; i++)
		print_event_row(view, i, event);
	smi_print_end(view->printer);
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
				   smi_tree_order(&printer->writer->arena, tree, wall), wall };
	return view->rows;
}

void smi_print_regions(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;
	struct smi_view view;

	if (!open_view(&view, printer, &result->tree))
		return;
	smi_print_text(printer, "\nTotals, net of the library's own cost");
	print_overview(&view);
	if (needs_team_remark(&view))
		smi_print_text(printer, "A region is summed over its threads, so it may take more "
					"time than its parent.");
	for (size_t i = 0; i < result->event_count; i++)
		print_event(&view, i);
	smi_view_tails(&view);
	smi_view_slow_calls(&view);
	for (enum smi_spread_kind kind = 0; kind < SMI_SPREAD_KINDS; kind++)
		smi_view_imbalance(&view, kind);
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
}
