/* SPDX-License-Identifier: MIT */
/* What the tables of regions share. */
#ifndef SMI_PRINT_REGION_H
#define SMI_PRINT_REGION_H

#include "write/print.h"

/* A tree, with its regions in the order in which they are printed. */
struct smi_view {
	struct smi_printer *printer;
	const struct selfmon_result_tree *tree;
	struct smi_tree_row *rows;
	size_t row_count;
	int wall;
};

static inline const struct selfmon_result_region *smi_view_region(const struct smi_view *view,
								  size_t row)
{
	return &view->tree->regions[view->rows[row].region];
}

/* Adds a cell with a row's name, indented and marked. */
void smi_view_name(const struct smi_view *view, size_t row);

/* Adds a cell with a figure of one event of a region. */
void smi_view_figure(const struct smi_view *view, const struct selfmon_result_region *region,
		     size_t event, double value, bool in_noise);

/* These add a cell with the net total divided by per, and with the net self figure. */
void smi_view_net(const struct smi_view *view, const struct selfmon_result_region *region,
		  size_t event, uint64_t per);
void smi_view_self(const struct smi_view *view, const struct selfmon_result_region *region,
		   size_t event);

/* Adds a cell with a measure's margin, as a share of the figure in the cell before. */
void smi_view_margin(const struct smi_view *view, const struct selfmon_result_region *region,
		     size_t event, double figure);

/* Keeps about so many rows: the regions with the most self time, and their parents. */
void smi_view_shorten(struct smi_view *view, size_t rows);

double smi_view_self_time(const struct smi_view *view, const struct selfmon_result_region *region);

/* Each of these prints one section, unless it would be empty. */
void smi_view_event(const struct smi_view *view, size_t event);
void smi_view_tails(const struct smi_view *view);
void smi_view_slow_calls(const struct smi_view *view);
void smi_view_imbalance(const struct smi_view *view, enum smi_spread_kind kind);

#endif
