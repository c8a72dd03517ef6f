/* SPDX-License-Identifier: MIT */
/* The imbalance between processes, hosts or threads, for a terminal. */
#include "write/print_region.h"

static const struct {
	const char *between, *title;
} kinds[SMI_SPREAD_KINDS] = {
	[SMI_BY_PROCESS] = { "processes", "Processes" },
	[SMI_BY_HOST] = { "hosts, per process", "Hosts" },
	[SMI_BY_THREAD] = { "threads", "Threads" },
};

static void print_spread(const struct smi_view *view, enum smi_spread_kind kind, size_t row,
			 size_t event)
{
	struct smi_printer *printer = view->printer;
	const struct smi_spread *spread =
		smi_spread_of(printer->writer, kind, view->rows[row].region, event);

	smi_view_name(view, row);
	if (!spread) {
		smi_print_blanks(printer, 7);
		return;
	}
	smi_print_number(printer, spread->count);
	smi_view_figure(view, smi_view_region(view, row), event, spread->min, false);
	smi_view_figure(view, smi_view_region(view, row), event, spread->mean, false);
	smi_view_figure(view, smi_view_region(view, row), event, spread->max, false);
	smi_table_cell(&printer->table, "+%s", smi_human(smi_spread_imbalance(spread), "%").text);
	smi_table_cell(&printer->table, "%s",
		       smi_spread_label(printer->result, spread->highest, kind).text);
	smi_table_cell(&printer->table, "%s",
		       smi_spread_label(printer->result, spread->lowest, kind).text);
}

void smi_view_imbalance(const struct smi_view *view, enum smi_spread_kind kind)
{
	struct smi_printer *printer = view->printer;
	size_t event = view->wall < 0 ? 0 : (size_t)view->wall;
	bool any = false;

	for (size_t i = 0; i < view->tree->count; i++)
		any |= smi_spread_of(printer->writer, kind, i, event) != NULL;
	if (!any)
		return;
	smi_print_text(printer, "\nImbalance of %s between %s (max over mean)",
		       smi_or_empty(printer->result->events[event].name), kinds[kind].between);
	smi_print_begin(printer, "Region", kinds[kind].title, "Min", "Mean", "Max", "Imbalance",
			"<Most", "<Least", NULL);
	for (size_t i = 0; i < view->row_count; i++)
		print_spread(view, kind, i, event);
	smi_print_end(printer);
}
