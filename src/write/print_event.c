/* SPDX-License-Identifier: MIT */
/* One event of each region in detail, for a terminal. */
#include "write/print_region.h"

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
	smi_view_margin(view, region, event, selfmon_measure_total(measure));
	if (!region->calls || !smi_has_value(measure->status)) {
		smi_print_blanks(view->printer, 9);
		return;
	}
	smi_view_net(view, region, event, 1);
	smi_view_self(view, region, event);
	smi_view_net(view, region, event, region->calls);
	if (region->items)
		smi_view_net(view, region, event, region->items);
	else
		smi_print_blanks(view->printer, 1);
	smi_view_figure(view, region, event, (double)measure->min, false);
	smi_view_figure(view, region, event, selfmon_measure_percentile(measure, 50), false);
	smi_view_figure(view, region, event, selfmon_measure_percentile(measure, 99), false);
	smi_view_figure(view, region, event, selfmon_measure_percentile(measure, 99.9), false);
	smi_view_figure(view, region, event, (double)measure->max, false);
}

void smi_view_event(const struct smi_view *view, size_t event)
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
	for (size_t i = 0; i < view->row_count; i++)
		print_event_row(view, i, event);
	smi_print_end(view->printer);
}
