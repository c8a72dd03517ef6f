/* SPDX-License-Identifier: MIT */
/* Aligned tables for people, and the numbers in them. */
#ifndef SMI_TABLE_H
#define SMI_TABLE_H

#include <stdio.h>

#include "base/text.h"

#define SMI_MIN_WIDTH 20 /* of a terminal */

enum smi_column_flag {
	SMI_COLUMN_LEFT = 1,    /* text; otherwise aligned to the right */
	SMI_COLUMN_SHRINKS = 2, /* its cells may be cut short to fit */
	SMI_COLUMN_KEY = 4,     /* repeated in each part of a table that is too wide for one */
	SMI_COLUMN_JOINED = 8,  /* stays in the same part as the column before it */
	SMI_COLUMN_PATH = 16    /* a cell that is cut loses its middle, and not its end */
};

#define SMI_NAME_COLUMN (SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS | SMI_COLUMN_KEY)

/* Start it zeroed. Printing releases it, and leaves it ready for the next table. */
struct smi_table {
	struct smi_arena arena;
	struct smi_text raw, clean; /* for the cell that is being added */
	struct smi_table_column *columns;
	size_t column_count;
	const char **cells; /* the titles are the first row */
	size_t cell_count;
};

/* Columns are added first. One whose cells are all empty is left out. */
SMI_SHARED void smi_table_column(struct smi_table *table, const char *title, unsigned flags);

/* Adds the next cell, row by row. Control characters and broken UTF-8 are shown as \xNN. */
SMI_SHARED SMI_PRINTF(2) void smi_table_cell(struct smi_table *table, const char *format, ...);

/* Prints the table within so many columns. A failure is remembered in the arena of out. */
void smi_table_print(struct smi_table *table, struct smi_text *out, unsigned width);

/* Returns into how many parts, one below the other, printing would split it. */
size_t smi_table_count_parts(struct smi_table *table, unsigned width);

/* Releases it as printing does. */
void smi_table_drop(struct smi_table *table, struct smi_text *out);

/* Prints it as Markdown, in which every cell stays text. */
void smi_table_print_markdown(struct smi_table *table, struct smi_text *out);

/* Prints it on the standard output. */
SMI_SHARED int smi_table_show(struct smi_table *table);

/* Prints a paragraph, wrapped to the width, with all lines but the first indented. */
void smi_put_paragraph(struct smi_text *out, const char *text, unsigned width);

/* Returns the width of the terminal. For any other descriptor it is $COLUMNS, or 160. */
SMI_SHARED unsigned smi_terminal_width(int fd);

/*
 * Returns a value in three digits: "1.23 ms" for the unit "ns", "45.6 k", "1.50" or "7" for
 * none, "12.3%" for "%", and "-" for NaN.
 */
SMI_SHARED struct smi_phrase smi_human(double value, const char *unit);

/* Returns "+2.03%" for 0.0203, "+inf" for a change from 0, and nothing for NaN. */
struct smi_phrase smi_human_change(double change);

/* Returns a number in groups of digits, as in "1,234,567". */
struct smi_phrase smi_grouped(uint64_t number);

#endif
