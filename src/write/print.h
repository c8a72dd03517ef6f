/* SPDX-License-Identifier: MIT */
/* The report for a terminal. */
#ifndef SMI_PRINT_H
#define SMI_PRINT_H

#include "write/table.h"
#include "write/writer.h"

/* A mark stands before a figure, and gets a line of explanation. The first few are the statuses. */
enum smi_mark {
	SMI_MARK_NOISE = SELFMON_MULTIPLEXED + 1,
	SMI_MARK_INFLATED,
	SMI_MARK_UNFINISHED,
	SMI_MARK_MARGIN,
	SMI_MARK_ABANDONED
};

struct smi_printer {
	struct smi_writer *writer;
	const struct selfmon_result *result;
	struct smi_table table; /* the one being filled */
	uint64_t marks;         /* a mask of those that were used */
	bool details;
};

/* Prints a paragraph, wrapped to the width. A leading newline gives an empty line before it. */
SMI_PRINTF(2) void smi_print_text(struct smi_printer *printer, const char *format, ...);

/* Starts a table. Titles end with NULL; one that starts with '<' is text, aligned to the left. */
__attribute__((sentinel)) void smi_print_begin(struct smi_printer *printer, const char *name, ...);
void smi_print_end(struct smi_printer *printer);

/* Returns the sign of a mark or a status, and notes that it was used. */
const char *smi_print_mark(struct smi_printer *printer, unsigned mark);

/* These add a cell with a figure and its marks, or with the status in its place. */
void smi_print_value(struct smi_printer *printer, struct smi_value value, const char *unit,
		     bool in_noise);
void smi_print_count(struct smi_printer *printer, struct smi_value count, size_t event,
		     bool in_noise);
void smi_print_blanks(struct smi_printer *printer, size_t count);

/* Adds a cell with a whole number, which stays empty for zero. */
void smi_print_number(struct smi_printer *printer, uint64_t number);

void smi_print_metric_columns(struct smi_printer *printer);

/* Returns how many rows a table may have, given how many it has by default. */
size_t smi_print_rows(const struct smi_printer *printer, size_t usual);

struct smi_names {
	char text[2048];
};

typedef bool smi_same_events(const struct selfmon_result_event *a,
			     const struct selfmon_result_event *b);

/*
 * Lists the events that are like a given one. The list is empty if an earlier event is like it too,
 * so that each list is printed once.
 */
struct smi_names smi_events_like(const struct selfmon_result *result, size_t first,
				 smi_same_events *same);

/* These print what the result is of, and the meaning of each mark that was used. */
void smi_print_heading(struct smi_printer *printer);
void smi_print_legend(struct smi_printer *printer);

/* These print the modes of all events, and what a command took and its counters missed. */
void smi_print_modes(struct smi_printer *printer);
void smi_print_times(struct smi_printer *printer, uint64_t elapsed, uint64_t user, uint64_t system,
		     uint64_t missed);

void smi_print_regions(struct smi_printer *printer);
void smi_print_benchmarks(struct smi_printer *printer);
void smi_print_commands(struct smi_printer *printer);
void smi_print_profile(struct smi_printer *printer);

#endif
