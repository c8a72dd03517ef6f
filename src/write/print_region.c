/* SPDX-License-Identifier: MIT */
/* Regions for a terminal: an overview, each event in detail, the slowest calls, the imbalance. */
#include <math.h>

#include "write/print.h"

enum {
	MAX_INDENT = 12,
	SLOW_REGIONS = 5,
	SLOW_CALLS = 3
};

struct view {
	struct smi_printer *printer;
	const struct selfmon_result_tree *tree;
	struct smi_tree_row *rows;
	int wall;
};

static const struct selfmon_result_region *region_at(const struct view *view, size_t row)
{
	return &view->tree->regions[view->rows[row].region];
}

static void print_name(const struct view *view, size_t row)
{
	const struct selfmon_result_region *region = region_at(view, row);
	size_t depth = view->rows[row].depth;
	char level[32] = "";

	if (depth > MAX_INDENT)
		snprintf(level, sizeof(level), "[%zu] ", depth);
	if (region->inflated)
		smi_print_mark(view->printer, SMI_MARK_INFLATED);
	smi_table_cell(&view->printer->table, "%*s%s%s%s",
		       2 * (int)(depth > MAX_INDENT ? MAX_INDENT : depth), "", level,
		       region->inflated ? "! " : "", smi_or_empty(region->name));
}

/* A region with no finished call has no figures, which is not the same as zero. */
static void print_figure(const struct view *view, const struct selfmon_result_region *region,
			 size_t event, double value, bool in_noise)
{
	struct smi_value figure = { value, region->measures[event].status };

	if (!region->calls)
		figure = (struct smi_value){ NAN, SELFMON_EXACT };
	smi_print_count(view->printer, figure, event, in_noise);
}

static void print_net(const struct view *view, const struct selfmon_result_region *region,
		      size_t event, uint64_t per)
{
	const struct selfmon_result_measure *measure = &region->measures[event];

	print_figure(view, region, event, selfmon_measure_net(measure) / (double)per,
		     selfmon_measure_in_noise(measure));
}

static void print_self(const struct view *view, const struct selfmon_result_region *region,
		       size_t event)
{
	const struct selfmon_result_measure *measure = &region->measures[event];
	double self = selfmon_measure_self_net(measure);

	print_figure(view, region, event, self, measure->noise > 0 && self <= measure->noise);
}

static double self_time(const struct view *view, const struct selfmon_result_region *region)
{
	return fmax(selfmon_measure_self_net(&region->measures[view->wall]), 0);
}

static void print_overview_row(const struct view *view, size_t row, double all_time)
{
	const struct selfmon_result_region *region = region_at(view, row);
	struct smi_printer *printer = view->printer;

	print_name(view, row);
	smi_table_cell(&printer->table, "%s", smi_grouped(region->calls).text);
	smi_print_number(printer, region->open_calls);
	smi_print_number(printer, region->items);
	if (view->wall >= 0) {
		print_net(view, region, (size_t)view->wall, 1);
		print_self(view, region, (size_t)view->wall);
		smi_table_cell(
			&printer->table, "%s",
			smi_human(region->calls ? 100 * self_time(view, region) / all_time : NAN,
				  "%")
				.text);
	} else {
		smi_print_blanks(printer, 3);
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

static void print_overview(const struct view *view)
{
	struct smi_printer *printer = view->printer;
	double all_time = 0;

	smi_print_begin(printer, "Region", "Calls", "Running", "Items", "Time", "Self", "Self %",
			NULL);
	for (size_t i = 0; i < printer->result->event_count; i++)
		if ((int)i != view->wall)
			smi_table_column(&printer->table, printer->result->events[i].name, 0);
	smi_print_metric_columns(printer);
	for (size_t i = 0; view->wall >= 0 && i < view->tree->count; i++)
		all_time += self_time(view, &view->tree->regions[i]);
	for (size_t i = 0; i < view->tree->count; i++)
		print_overview_row(view, i, all_time);
	smi_print_end(printer);
}

/* Returns an event's value if it is the same in every region, and so needs no table. */
static const char *summary_of(const struct view *view, size_t event)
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

static void print_event_row(const struct view *view, size_t row, size_t event)
{
	const struct selfmon_result_region *region = region_at(view, row);
	const struct selfmon_result_measure *measure = &region->measures[event];

	print_name(view, row);
	print_figure(view, region, event, selfmon_measure_total(measure), false);
	if (!region->calls || !smi_has_value(measure->status)) {
		smi_print_blanks(view->printer, 8);
		return;
	}
	print_net(view, region, event, 1);
	print_self(view, region, event);
	print_net(view, region, event, region->calls);
	if (region->items)
		print_net(view, region, event, region->items);
	else
		smi_print_blanks(view->printer, 1);
	print_figure(view, region, event, (double)measure->min, false);
	print_figure(view, region, event, selfmon_measure_percentile(measure, 50), false);
	print_figure(view, region, event, selfmon_measure_percentile(measure, 99), false);
	print_figure(view, region, event, (double)measure->max, false);
}

static void print_event(const struct view *view, size_t event)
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
	smi_print_begin(view->printer, "Region", "Raw", "Net", "Net self", "Net/call", "Net/item",
			"Raw min", "p50", "p99", "max", NULL);
	for (size_t i = 0; i < view->tree->count; i++)
		print_event_row(view, i, event);
	smi_print_end(view->printer);
}

static void print_slow_call(const struct view *view, const struct selfmon_result_region *region,
			    const struct selfmon_result_call *call)
{
	struct smi_printer *printer = view->printer;
	const struct selfmon_result *result = printer->result;

	smi_table_cell(&printer->table, "  at %s", smi_human((double)call->start_ns, "ns").text);
	for (size_t i = 0; i < result->event_count; i++) {
		enum selfmon_status status = region->measures[i].status;
		bool has = call->values && call->values[i] != SELFMON_NO_VALUE;

		/* A call keeps its own count even where the sum over threads has none. */
		if (has != smi_has_value(status))
			status = has ? SELFMON_EXACT : SELFMON_NOT_COUNTED;
		smi_print_count(printer,
				(struct smi_value){ has ? (double)call->values[i] : NAN, status },
				i, false);
	}
	smi_table_cell(&printer->table, "%d", call->tid);
	smi_table_cell(&printer->table, "%s",
		       result->process_count > 1
			       ? smi_label_process(result, call->process, SMI_BY_PROCESS).text
			       : "");
}

/* The regions with the most time of their own, among those called often enough to have a tail. */
static size_t choose_slow(const struct view *view, size_t chosen[SLOW_REGIONS + 1])
{
	const struct selfmon_result_region *regions = view->tree->regions;
	size_t count = 0;

	for (size_t i = 0; view->wall >= 0 && i < view->tree->count; i++) {
		size_t at = count;

		if (regions[i].calls < 2 || !regions[i].slowest_count)
			continue;
		for (;
		     at && self_time(view, &regions[chosen[at - 1]]) < self_time(view, &regions[i]);
		     at--)
			chosen[at] = chosen[at - 1];
		chosen[at] = i;
		count += count < SLOW_REGIONS;
	}
	return count;
}

static void print_slowest(const struct view *view)
{
	struct smi_printer *printer = view->printer;
	size_t chosen[SLOW_REGIONS + 1], count = choose_slow(view, chosen);

	if (!count)
		return;
	smi_print_text(printer,
		       "\nSlowest calls of the busiest regions, under each one's median (raw)");
	smi_print_begin(printer, "Region", NULL);
	for (size_t i = 0; i < printer->result->event_count; i++)
		smi_table_column(&printer->table, printer->result->events[i].name, 0);
	smi_table_column(&printer->table, "Thread", 0);
	smi_table_column(&printer->table, "Process", SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS);
	for (size_t i = 0; i < count; i++) {
		const struct selfmon_result_region *region = &view->tree->regions[chosen[i]];
		size_t parent = region->parent;

		smi_table_cell(&printer->table, "%s%s%s", smi_or_empty(region->name),
			       parent == SELFMON_NO_PARENT ? "" : " in ",
			       parent == SELFMON_NO_PARENT
				       ? ""
				       : smi_or_empty(view->tree->regions[parent].name));
		for (size_t event = 0; event < printer->result->event_count; event++)
			print_figure(view, region, event,
				     selfmon_measure_percentile(&region->measures[event], 50),
				     false);
		smi_print_blanks(printer, 2);
		for (size_t call = 0; call < region->slowest_count && call < SLOW_CALLS; call++)
			print_slow_call(view, region, &region->slowest[call]);
	}
	smi_print_end(printer);
}

static void print_spread(const struct view *view, enum smi_spread_kind kind, size_t row,
			 size_t event)
{
	struct smi_printer *printer = view->printer;
	const struct smi_spread *spread =
		smi_spread_of(printer->writer, kind, view->rows[row].region, event);

	print_name(view, row);
	if (!spread) {
		smi_print_blanks(printer, 7);
		return;
	}
	smi_print_number(printer, spread->count);
	print_figure(view, region_at(view, row), event, spread->min, false);
	print_figure(view, region_at(view, row), event, spread->mean, false);
	print_figure(view, region_at(view, row), event, spread->max, false);
	smi_table_cell(&printer->table, "+%s", smi_human(smi_spread_imbalance(spread), "%").text);
	smi_table_cell(&printer->table, "%s",
		       smi_label_process(printer->result, spread->highest, kind).text);
	smi_table_cell(&printer->table, "%s",
		       smi_label_process(printer->result, spread->lowest, kind).text);
}

static void print_imbalance(const struct view *view, enum smi_spread_kind kind)
{
	struct smi_printer *printer = view->printer;
	size_t event = view->wall < 0 ? 0 : (size_t)view->wall;
	bool any = false;

	for (size_t i = 0; i < view->tree->count; i++)
		any |= smi_spread_of(printer->writer, kind, i, event) != NULL;
	if (!any)
		return;
	smi_print_text(printer, "\nImbalance of %s between %s (max over mean)",
		       smi_or_empty(printer->result->events[event].name),
		       kind == SMI_BY_HOST ? "hosts, per process" : "processes");
	smi_print_begin(printer, "Region", kind == SMI_BY_HOST ? "Hosts" : "Processes", "Min",
			"Mean", "Max", "Imbalance", "<Most", "<Least", NULL);
	for (size_t i = 0; i < view->tree->count; i++)
		print_spread(view, kind, i, event);
	smi_print_end(printer);
}

static bool open_view(struct view *view, struct smi_printer *printer,
		      const struct selfmon_result_tree *tree)
{
	int wall = printer->writer->wall;

	*view = (struct view){ printer, tree, smi_tree_order(&printer->writer->arena, tree, wall),
			       wall };
	return view->rows;
}

void smi_print_regions(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;
	struct view view;

	if (!open_view(&view, printer, &result->tree))
		return;
	smi_print_text(printer, "\nTotals, net of the library's own cost");
	print_overview(&view);
	for (size_t i = 0; i < result->event_count; i++)
		print_event(&view, i);
	print_slowest(&view);
	print_imbalance(&view, SMI_BY_PROCESS);
	print_imbalance(&view, SMI_BY_HOST);
	for (size_t i = 0; printer->writer->opts.per_thread && i < result->thread_count; i++) {
		const struct selfmon_result_thread *thread = &result->threads[i];

		if (!thread->tree.count || !open_view(&view, printer, &thread->tree))
			continue;
		smi_print_text(printer, "\nThread %d %s", thread->tid, smi_or_empty(thread->name));
		print_overview(&view);
	}
}
