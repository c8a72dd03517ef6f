/* SPDX-License-Identifier: MIT */
#include "write/table.h"

#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/number.h"
#include "write/writer.h"

enum {
	GAP = 2,
	DEFAULT_WIDTH = 160,
	MAX_WIDTH = 10000,
	MIN_SHRUNK = 24 /* a column is cut no further to avoid splitting the table */
};

struct smi_table_column {
	unsigned flags;
	size_t whole, width; /* of its widest cell, and as it is printed */
	bool used, shown;
};

static void add_cell(struct smi_table *table, const char *text)
{
	const char **cell = SMI_APPEND(&table->arena, table->cells, table->cell_count);

	table->clean.arena = &table->arena;
	smi_put_name(&table->clean, text, SMI_KEEP_PRINTABLE);
	if (cell)
		*cell = *smi_or_empty(text)
				? smi_arena_copy(&table->arena, smi_text_take(&table->clean))
				: "";
}

void smi_table_column(struct smi_table *table, const char *title, unsigned flags)
{
	struct smi_table_column *column =
		SMI_APPEND(&table->arena, table->columns, table->column_count);

	if (column)
		column->flags = flags;
	add_cell(table, title);
}

void smi_table_cell(struct smi_table *table, const char *format, ...)
{
	va_list arguments;

	table->raw.arena = &table->arena;
	va_start(arguments, format);
	smi_vputf(&table->raw, format, arguments);
	va_end(arguments);
	add_cell(table, smi_text_take(&table->raw));
}

unsigned smi_terminal_width(int fd)
{
	struct winsize size;
	uint64_t width;

	if (!ioctl(fd, TIOCGWINSZ, &size) && size.ws_col)
		width = size.ws_col;
	else if (!smi_parse_number(smi_or_empty(secure_getenv("COLUMNS")), 10, &width))
		width = 0;
	return width && width <= MAX_WIDTH ? (unsigned)width : DEFAULT_WIDTH;
}

static void measure(struct smi_table *table)
{
	for (size_t i = 0; table->column_count && i < table->cell_count; i++) {
		struct smi_table_column *column = &table->columns[i % table->column_count];
		size_t width;

		smi_text_fit(table->cells[i], SIZE_MAX, &width);
		if (width > column->whole)
			column->whole = column->width = width < MAX_WIDTH ? width : MAX_WIDTH;
		if (width && i >= table->column_count)
			column->used = column->shown = true;
	}
}

static size_t shown_width(const struct smi_table *table)
{
	size_t width = 0;

	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].shown)
			width += (width ? GAP : 0) + table->columns[i].width;
	return width;
}

/* Starts from the whole cells, and narrows the widest column that may shrink, again and again. */
static void shrink(struct smi_table *table, size_t width, size_t least)
{
	for (size_t i = 0; i < table->column_count; i++)
		table->columns[i].width = table->columns[i].whole;
	for (size_t total = shown_width(table); total > width; total--) {
		struct smi_table_column *widest = NULL;

		for (size_t i = 0; i < table->column_count; i++) {
			struct smi_table_column *column = &table->columns[i];

			if (column->shown && (column->flags & SMI_COLUMN_SHRINKS) &&
			    column->width > (widest ? widest->width : least))
				widest = column;
		}
		if (!widest)
			return;
		widest->width--;
	}
}

/* Shows the keys and as many columns as fit, at least one. Returns the first that is left over. */
static size_t choose_part(struct smi_table *table, size_t first, size_t width)
{
	bool any = false;

	width = width < SMI_MIN_WIDTH ? SMI_MIN_WIDTH : width;
	for (size_t i = 0; i < table->column_count; i++)
		table->columns[i].shown = table->columns[i].used;
	shrink(table, width, width / 3 > MIN_SHRUNK ? width / 3 : MIN_SHRUNK);
	for (size_t i = 0; i < table->column_count; i++)
		table->columns[i].shown =
			table->columns[i].used && (table->columns[i].flags & SMI_COLUMN_KEY);
	for (; first < table->column_count; first++) {
		struct smi_table_column *column = &table->columns[first], *last = column;

		if (!column->used || column->shown)
			continue;
		if (first + 1 < table->column_count && (column[1].flags & SMI_COLUMN_JOINED) &&
		    column[1].used)
			last++;
		column->shown = last->shown = true;
		if (any && shown_width(table) > width) {
			column->shown = last->shown = false;
			break;
		}
		any = true;
	}
	shrink(table, width, 6);
	return first;
}

/* Returns the longest end of a text that fits in so many columns, and stores its width. */
static const char *end_of(const char *text, size_t columns, size_t *width)
{
	size_t whole, skipped = 0, bytes = 0;

	smi_text_fit(text, SIZE_MAX, &whole);
	for (size_t skip = whole - columns; whole - skipped > columns; skip++)
		bytes = smi_text_fit(text, skip, &skipped);
	*width = whole - skipped;
	return text + bytes;
}

/* Spaces are counted in *owed and written only when text follows, so that no line ends in them. */
static void print_cell(const struct smi_table_column *column, const char *text, size_t *owed,
		       struct smi_text *out)
{
	size_t width, bytes = smi_text_fit(text, column->width, &width), spare;
	bool cut = text[bytes];
	const char *end = "";

	if (cut) {
		size_t kept = 0;

		if (column->flags & SMI_COLUMN_PATH)
			end = end_of(text, 2 * (column->width - 2) / 3, &kept);
		bytes = smi_text_fit(text, column->width - 2 - kept, &width);
		width += 2 + kept;
	}
	spare = column->width - width;
	if (!(column->flags & SMI_COLUMN_LEFT))
		*owed += spare;
	if (*text) {
		for (; *owed; --*owed)
			smi_put_char(out, ' ');
		smi_put_bytes(out, text, bytes);
		smi_put(out, cut ? ".." : "");
		smi_put(out, end);
	}
	*owed += GAP + (column->flags & SMI_COLUMN_LEFT ? spare : 0);
}

static void print_part(const struct smi_table *table, struct smi_text *out)
{
	size_t owed = 0;

	for (size_t i = 0; i < table->cell_count; i++) {
		const struct smi_table_column *column = &table->columns[i % table->column_count];

		if (column->shown)
			print_cell(column, table->cells[i], &owed, out);
		if ((i + 1) % table->column_count == 0) {
			smi_put_char(out, '\n');
			owed = 0;
		}
	}
}

/* Fills up the last row and measures the columns. Returns whether there is anything to print. */
static bool prepare(struct smi_table *table)
{
	while (table->column_count && table->cell_count % table->column_count &&
	       !table->arena.failed)
		add_cell(table, "");
	if (table->arena.failed || table->cell_count <= table->column_count)
		return false;
	measure(table);
	return true;
}

void smi_table_drop(struct smi_table *table, struct smi_text *out)
{
	out->arena->failed |= table->arena.failed;
	smi_arena_free(&table->arena);
	*table = (struct smi_table){ 0 };
}

static void print_parts(struct smi_table *table, struct smi_text *out, unsigned width)
{
	for (size_t first = 0; first < table->column_count;) {
		if (first)
			smi_put_char(out, '\n');
		first = choose_part(table, first, width);
		print_part(table, out);
	}
}

void smi_table_print(struct smi_table *table, struct smi_text *out, unsigned width)
{
	if (prepare(table))
		print_parts(table, out, width);
	smi_table_drop(table, out);
}

size_t smi_table_count_parts(struct smi_table *table, unsigned width)
{
	size_t parts = 0;

	if (!prepare(table))
		return 0;
	for (size_t first = 0; first < table->column_count; parts++)
		first = choose_part(table, first, width);
	return parts;
}

static void write_subject(struct smi_writer *writer)
{
	smi_table_print((struct smi_table *)(uintptr_t)writer->subject, writer->out,
			writer->opts.width);
}

int smi_table_show(struct smi_table *table)
{
	return smi_write(&(struct smi_target){ "the output", stdout, -1 }, write_subject, table,
			 NULL);
}

static void print_markdown_row(const struct smi_table *table, const char **cells,
			       struct smi_text *out)
{
	for (size_t i = 0; i < table->column_count; i++) {
		if (!table->columns[i].used)
			continue;
		smi_put(out, "| ");
		if (!cells)
			smi_put(out, table->columns[i].flags & SMI_COLUMN_LEFT ? ":--" : "--:");
		for (const char *at = cells ? cells[i] : ""; *at; at++) {
			if (strchr("\\`*_[]<>|&~!#$@", *at))
				smi_put_char(out, '\\');
			smi_put_char(out, *at);
		}
		smi_put_char(out, ' ');
	}
	smi_put(out, "|\n");
}

void smi_table_print_markdown(struct smi_table *table, struct smi_text *out)
{
	size_t count = prepare(table) ? table->cell_count : 0;

	for (size_t i = 0; i < count; i += table->column_count) {
		print_markdown_row(table, table->cells + i, out);
		if (!i)
			print_markdown_row(table, NULL, out);
	}
	smi_table_drop(table, out);
}

void smi_put_paragraph(struct smi_text *out, const char *text, unsigned width)
{
	width = width < SMI_MIN_WIDTH ? SMI_MIN_WIDTH : width;
	for (const char *indent = ""; *text; indent = "  ") {
		size_t columns, bytes = smi_text_fit(text, width - strlen(indent), &columns);
		const char *space = text[bytes] ? memrchr(text + 1, ' ', bytes) : NULL;

		if (space)
			bytes = (size_t)(space - text);
		while (bytes > 1 && text[bytes - 1] == ' ')
			bytes--;
		smi_putf(out, "%s%.*s\n", indent, (int)bytes, text);
		text += bytes + strspn(text + bytes, " ");
	}
}
