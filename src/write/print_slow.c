/* SPDX-License-Identifier: MIT */
/* The slow calls of the busiest regions, for a terminal: their tails, and the very slowest. */
#include <math.h>

#include "write/print_region.h"

enum {
	SLOW_REGIONS = 5,
	SLOW_CALLS = 3
};

static void print_slow_call(const struct smi_view *view, const struct selfmon_result_region *region,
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

/* Returns "NAME", or "NAME in PARENT". */
static const char *title_of(const struct smi_view *view, const struct selfmon_result_region *region)
{
	if (region->parent == SELFMON_NO_PARENT)
		return smi_or_empty(region->name);
	return smi_or_empty(smi_arena_printf(
		&view->printer->writer->arena, "%s in %s", smi_or_empty(region->name),
		smi_or_empty(view->tree->regions[region->parent].name)));
}

typedef bool region_test(const struct selfmon_result_region *region, int wall);

static bool has_slow_calls(const struct selfmon_result_region *region, int wall)
{
	(void)wall;
	return region->calls > 1 && region->slowest_count;
}

static bool has_tail(const struct selfmon_result_region *region, int wall)
{
	struct smi_tail tail;

	return smi_tail_find(&tail, region, wall);
}

/* Chooses the regions with the most time of their own, among those that pass a test. */
static size_t choose_busiest(const struct smi_view *view, region_test *passes,
			     size_t chosen[SLOW_REGIONS + 1])
{
	const struct selfmon_result_region *regions = view->tree->regions;
	size_t count = 0;

	for (size_t i = 0; view->wall >= 0 && i < view->tree->count; i++) {
		size_t at = count;

		if (!passes(&regions[i], view->wall))
			continue;
		for (; at && smi_view_self_time(view, &regions[chosen[at - 1]]) <
				     smi_view_self_time(view, &regions[i]);
		     at--)
			chosen[at] = chosen[at - 1];
		chosen[at] = i;
		count += count < SLOW_REGIONS;
	}
	return count;
}

void smi_view_slow_calls(const struct smi_view *view)
{
	struct smi_printer *printer = view->printer;
	size_t chosen[SLOW_REGIONS + 1], count = choose_busiest(view, has_slow_calls, chosen);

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

		smi_table_cell(&printer->table, "%s", title_of(view, region));
		for (size_t event = 0; event < printer->result->event_count; event++)
			smi_view_figure(view, region, event,
					selfmon_measure_percentile(&region->measures[event], 50),
					false);
		smi_print_blanks(printer, 2);
		for (size_t call = 0; call < region->slowest_count && call < SLOW_CALLS; call++)
			print_slow_call(view, region, &region->slowest[call]);
	}
	smi_print_end(printer);
}

void smi_view_tails(const struct smi_view *view)
{
	struct smi_printer *printer = view->printer;
	size_t chosen[SLOW_REGIONS + 1], count = choose_busiest(view, has_tail, chosen);
	struct smi_tail tail;

	if (count)
		smi_print_text(printer, "\nTails of the busiest regions (raw)");
	for (size_t i = 0; i < count; i++)
		if (smi_tail_find(&tail, &view->tree->regions[chosen[i]], view->wall))
			smi_print_text(printer, "%s: %s", title_of(view, tail.region),
				       smi_explain_tail(printer->writer, &tail));
}
