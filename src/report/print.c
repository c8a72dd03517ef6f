/* SPDX-License-Identifier: MIT */
/* The frame of the terminal report: its heading, its cells, and the notes below it. */
#include "report/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "report/index.h"
#include "report/text.h"

static void wrap(FILE *out, const char *text, size_t width)
{
	for (const char *indent = ""; *text; indent = "  ") {
		size_t columns, bytes = smi_text_fit(text, width - strlen(indent), &columns);
		const char *space = text[bytes] ? memrchr(text + 1, ' ', bytes) : NULL;

		if (space)
			bytes = (size_t)(space - text);
		while (bytes > 1 && text[bytes - 1] == ' ')
			bytes--;
		fprintf(out, "%s%.*s\n", indent, (int)bytes, text);
		text += bytes + strspn(text + bytes, " ");
	}
}

void smi_print_text(struct smi_printer *printer, const char *format, ...)
{
	struct smi_writer *writer = printer->writer;
	char *text, *clean;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	if (!smi_need(writer, text))
		return;
	if (*format == '\n')
		fputc('\n', writer->out);
	clean = smi_need(writer, smi_text_clean(text + (*format == '\n'), SMI_KEEP_PRINTABLE));
	if (clean)
		wrap(writer->out, clean,
		     writer->opts.width < SMI_MIN_WIDTH ? SMI_MIN_WIDTH : writer->opts.width);
	free(clean);
	free(text);
}

void smi_print_begin(struct smi_printer *printer, const char *name, ...)
{
	va_list titles;

	printer->table = smi_table_new();
	if (!name)
		return;
	smi_table_column(printer->table, name, SMI_NAME_COLUMN);
	va_start(titles, name);
	for (const char *title; (title = va_arg(titles, const char *));)
		smi_table_column(printer->table, title + (*title == '<'),
				 *title == '<' ? SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS : 0);
	va_end(titles);
}

void smi_print_end(struct smi_printer *printer)
{
	struct smi_writer *writer = printer->writer;

	writer->no_memory |= smi_table_print(printer->table, writer->out, writer->opts.width) != 0;
	printer->table = NULL;
}

void smi_print_value(struct smi_printer *printer, struct smi_value value, const char *unit,
		     bool in_noise)
{
	unsigned marks = (value.status == SELFMON_MULTIPLEXED ? SMI_MARK_ESTIMATE : 0) |
			 (in_noise ? SMI_MARK_NOISE : 0);

	if (!smi_has_value(value.status)) {
		smi_table_cell(printer->table, "%s", selfmon_status_name(value.status));
		return;
	}
	if (isnan(value.value))
		marks = 0;
	printer->marks |= marks;
	smi_table_cell(printer->table, "%s%s%s", marks & SMI_MARK_NOISE ? "*" : "",
		       marks & SMI_MARK_ESTIMATE ? "~" : "", smi_human(value.value, unit).text);
}

void smi_print_count(struct smi_printer *printer, struct smi_value count, size_t event,
		     bool in_noise)
{
	count.value *= smi_event_scale(&printer->result->events[event]);
	smi_print_value(printer, count, printer->result->events[event].unit, in_noise);
}

void smi_print_blanks(struct smi_printer *printer, size_t count)
{
	while (count--)
		smi_table_cell(printer->table, "%s", "");
}

struct smi_text smi_grouped(uint64_t number)
{
	char digits[24];
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, number), at = 0;
	struct smi_text out = { "" };

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			out.text[at++] = ',';
		out.text[at++] = digits[i];
	}
	return out;
}

void smi_print_number(struct smi_printer *printer, uint64_t number)
{
	smi_table_cell(printer->table, "%s", number ? smi_grouped(number).text : "");
}

void smi_print_metric_columns(struct smi_printer *printer)
{
	for (size_t i = 0; i < printer->writer->metric_count; i++)
		smi_table_column(printer->table, printer->writer->metrics[i].metric->name, 0);
}

static size_t count_hosts(const struct selfmon_result *result)
{
	struct smi_index hosts = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < result->process_count; i++)
		count += smi_index_place(&hosts, 0, result->processes[i].host, count) == count;
	smi_index_clear(&hosts);
	return count;
}

static void print_heading(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;
	size_t hosts = count_hosts(result);
	char threads[48] = "";

	if (result->thread_count > 1)
		snprintf(threads, sizeof(threads), ", %zu threads", result->thread_count);
	if (result->process_count > 1)
		smi_print_text(printer, "selfmon: %zu processes on %zu host%s",
			       result->process_count, hosts, hosts == 1 ? "" : "s");
	else if (result->process_count && (result->tree.count || result->benchmark_count))
		smi_print_text(
			printer, "selfmon: %s (%s), %s%s", smi_or_empty(result->processes->command),
			smi_process_label(result, 0, SMI_BY_PROCESS).text,
			smi_human((double)result->processes->elapsed_ns, "ns").text, threads);
	for (size_t i = 0; i < result->fact_count; i++)
		smi_print_text(printer, "%s: %s", smi_or_empty(result->facts[i].name),
			       smi_or_empty(result->facts[i].value));
}

struct smi_names smi_events_like(const struct selfmon_result *result, size_t first,
				 smi_same_events *same)
{
	struct smi_names names = { "" };
	size_t used = 0;

	for (size_t i = 0; i < result->event_count && used < sizeof(names.text); i++) {
		if (!same(&result->events[i], &result->events[first]))
			continue;
		if (i < first)
			break;
		used += (size_t)snprintf(names.text + used, sizeof(names.text) - used, "%s%s",
					 used ? ", " : "", smi_or_empty(result->events[i].name));
	}
	return names;
}

static bool same_reason(const struct selfmon_result_event *a, const struct selfmon_result_event *b)
{
	return !strcmp(smi_or_empty(a->reason), smi_or_empty(b->reason));
}

static void print_reason(struct smi_printer *printer, size_t event)
{
	struct smi_names names = smi_events_like(printer->result, event, same_reason);

	if (*names.text)
		smi_print_text(printer, "%s: %s", names.text,
			       printer->result->events[event].reason);
}

static bool same_source(const struct selfmon_result_event *a, const struct selfmon_result_event *b)
{
	return !strcmp(smi_event_source(a), smi_event_source(b));
}

/* Says what the names of the columns do not. */
static void print_meanings(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;

	for (size_t i = 0; i < result->event_count; i++) {
		const struct selfmon_result_event *event = &result->events[i];
		struct smi_names names = smi_events_like(result, i, same_source);

		if (*names.text && strcmp(smi_event_source(event), SELFMON_FROM_PERF) != 0)
			smi_print_text(printer, "Source of %s: %s", names.text, event->source);
		if (event->cores)
			smi_print_text(printer, "%s was counted only on the cores of %s.",
				       smi_or_empty(event->name), event->cores);
	}
	for (size_t i = 0; i < printer->writer->metric_count; i++) {
		const struct selfmon_metric *metric = printer->writer->metrics[i].metric;

		if (smi_metric_is_vendors(metric))
			smi_print_text(printer, "%s: %s", metric->name, metric->description);
	}
}

static void print_notes(struct smi_printer *printer)
{
	static const char *const marks[] = {
		"~ Multiplexed: estimated from part of the time. Single calls may read too low.",
		"* Within the noise of the library's own cost.",
		"! Counting its faults added over 1% to this region's time.",
	};
	const struct selfmon_result *result = printer->result;
	bool any = printer->marks || result->unmatched_count || result->dropped_count ||
		   result->note_count;

	for (size_t i = 0; i < result->event_count; i++)
		any |= *smi_or_empty(result->events[i].reason) != '\0' || result->events[i].cores ||
		       strcmp(smi_event_source(&result->events[i]), SELFMON_FROM_PERF) != 0;
	if (any)
		fputc('\n', printer->writer->out);
	SMI_FOR_EACH_BIT(bit, printer->marks)
		smi_print_text(printer, "%s", marks[bit]);
	print_meanings(printer);
	for (size_t i = 0; i < result->event_count; i++)
		if (*smi_or_empty(result->events[i].reason))
			print_reason(printer, i);
	for (size_t i = 0; i < result->unmatched_count; i++)
		smi_print_text(printer, "Unmatched ends of \"%s\": %s",
			       smi_or_empty(result->unmatched[i].name),
			       smi_grouped(result->unmatched[i].count).text);
	for (size_t i = 0; i < result->dropped_count; i++)
		smi_print_text(printer, "Dropped: %s %s",
			       smi_grouped(result->dropped[i].count).text,
			       smi_or_empty(result->dropped[i].name));
	for (size_t i = 0; i < result->note_count; i++)
		smi_print_text(printer, "Note: %s", smi_or_empty(result->notes[i]));
}

void smi_write_table(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	struct smi_printer printer = { .writer = writer, .result = result };

	print_heading(&printer);
	if (result->tree.count)
		smi_print_regions(&printer);
	if (result->benchmark_count)
		smi_print_benchmarks(&printer);
	smi_print_commands(&printer);
	if (result->profile)
		smi_print_profile(&printer);
	if (!result->tree.count && !result->benchmark_count && !result->command_count &&
	    !result->profile)
		smi_print_text(&printer, "Nothing was measured.");
	print_notes(&printer);
}
