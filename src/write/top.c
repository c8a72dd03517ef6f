/* SPDX-License-Identifier: MIT */
#include "write/top.h"

#include <math.h>

#include "base/error.h"
#include "write/print_region.h"

static const struct {
	const char *name, *title;
} keys[SMI_TOP_COUNTERS] = {
	{ "calls", "Calls/s" }, { "time", "Time %" }, { "self", "Self %" },
	{ "mean", "Mean" },     { "p50", "p50" },     { "p99", "p99" },
};

struct top {
	struct smi_view view;
	double elapsed_ns, all_self_ns;
	size_t key_count;
};

/* Returns the index of the event that a column shows. */
static size_t event_of(int wall, size_t key)
{
	size_t counter = key - SMI_TOP_COUNTERS;

	if (key < SMI_TOP_COUNTERS)
		return (size_t)wall;
	return counter + (wall >= 0 && counter >= (size_t)wall);
}

const char *smi_top_key_name(const struct selfmon_result *window, size_t key)
{
	size_t event = event_of(selfmon_result_find_event(window, SELFMON_WALL_TIME), key);

	if (key < SMI_TOP_COUNTERS)
		return keys[key].name;
	return event < window->event_count ? smi_or_empty(window->events[event].name) : NULL;
}

static double figure_of(const struct top *top, const struct selfmon_result_region *region,
			size_t key)
{
	const struct selfmon_result_measure *measure =
		&region->measures[event_of(top->view.wall, key)];

	if (!region->calls)
		return NAN;
	switch (key) {
	case SMI_TOP_CALLS:
		return 1e9 * (double)region->calls / top->elapsed_ns;
	case SMI_TOP_TIME:
		return 100 * selfmon_measure_net(measure) / top->elapsed_ns;
	case SMI_TOP_SELF:
		return 100 * selfmon_measure_self_net(measure) / top->all_self_ns;
	case SMI_TOP_P50:
		return selfmon_measure_percentile(measure, 50);
	case SMI_TOP_P99:
		return selfmon_measure_percentile(measure, 99);
	default:
		return selfmon_measure_net(measure) / (double)region->calls;
	}
}

static void print_figure(const struct top *top, const struct selfmon_result_region *region,
			 size_t key)
{
	size_t event = event_of(top->view.wall, key);
	const struct selfmon_result_measure *measure = &region->measures[event];
	bool is_raw = key == SMI_TOP_CALLS || key == SMI_TOP_P50 || key == SMI_TOP_P99;
	bool in_noise = !is_raw && selfmon_measure_in_noise(measure);
	struct smi_value figure = { figure_of(top, region, key), SELFMON_EXACT };

	if (region->calls && key != SMI_TOP_CALLS)
		figure.status = measure->status;
	if (key < SMI_TOP_MEAN)
		smi_print_value(top->view.printer, figure, key == SMI_TOP_CALLS ? "" : "%",
				in_noise);
	else
		smi_print_count(top->view.printer, figure, event, in_noise);
}

/* A region in which no call has ended, such as a main loop, ranks with its heaviest child. */
static bool sort_rows(struct top *top, struct smi_arena *arena, size_t key)
{
	const struct selfmon_result_tree *tree = top->view.tree;
	double *weights = smi_arena_alloc(arena, tree->count, sizeof(*weights));

	for (size_t i = tree->count; weights && i--;) {
		size_t parent = tree->regions[i].parent;

		weights[i] = fmax(weights[i], figure_of(top, &tree->regions[i], key));
		if (parent != SELFMON_NO_PARENT && !tree->regions[parent].calls)
			weights[parent] = fmax(weights[parent], weights[i]);
	}
	top->view.rows = weights ? smi_tree_order_by(arena, tree, weights) : NULL;
	return top->view.rows;
}

static void print_titles(struct top *top, size_t sorted)
{
	struct smi_printer *printer = top->view.printer;
	const char *name;

	smi_print_begin(printer, "Region", NULL);
	for (size_t key = 0; (name = smi_top_key_name(printer->result, key)); key++) {
		const char *title = key < SMI_TOP_COUNTERS ? keys[key].title : name;

		if (key == sorted)
			title = smi_arena_printf(&printer->writer->arena, "[%s]", title);
		smi_table_column(&printer->table, title, 0);
		top->key_count++;
	}
	smi_table_column(&printer->table, "Running", 0);
}

static void print_table(struct smi_printer *printer, size_t sorted)
{
	const struct selfmon_result *window = printer->result;
	struct top top = {
		.view = { printer, &window->tree, NULL, window->tree.count, printer->writer->wall },
		.elapsed_ns = window->process_count ? (double)window->processes->elapsed_ns : NAN,
	};

	if (!window->tree.count || top.view.wall < 0) {
		smi_print_text(printer, "No region ran in this interval.");
		return;
	}
	for (size_t i = 0; i < window->tree.count; i++)
		top.all_self_ns += smi_view_self_time(&top.view, &window->tree.regions[i]);
	if (!sort_rows(&top, &printer->writer->arena, sorted))
		return;
	print_titles(&top, sorted);
	for (size_t row = 0; row < window->tree.count; row++) {
		const struct selfmon_result_region *region = smi_view_region(&top.view, row);

		smi_view_name(&top.view, row);
		for (size_t key = 0; key < top.key_count; key++)
			print_figure(&top, region, key);
		smi_print_number(printer, region->open_calls);
	}
	smi_print_end(printer);
}

int smi_top_format(struct smi_top_text *text, struct smi_arena *arena,
		   const struct selfmon_result *window, size_t key, unsigned width)
{
	struct smi_writer writer = { .opts.width = width, .result = window };
	struct smi_printer printer = { .writer = &writer, .result = window };
	struct smi_text heading = { .arena = arena }, table = heading, legend = heading;
	int error = smi_trees_check(window);

	if (error)
		return error;
	writer.wall = selfmon_result_find_event(window, SELFMON_WALL_TIME);
	writer.scratch.arena = &writer.arena;
	writer.out = &heading;
	smi_print_heading(&printer);
	writer.out = &table;
	print_table(&printer, smi_top_key_name(window, key) ? key : SMI_TOP_TIME);
	writer.out = &legend;
	smi_print_legend(&printer);
	*text = (struct smi_top_text){ .heading = smi_text_take(&heading),
				       .table = smi_text_take(&table),
				       .legend = smi_text_take(&legend) };
	error = writer.arena.failed || arena->failed ? smi_no_memory() : 0;
	smi_arena_free(&writer.arena);
	return error;
}
