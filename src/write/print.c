/* SPDX-License-Identifier: MIT */
/* The frame of the terminal report: its heading, its cells, and the notes below it. */
#include "write/print.h"

#include <math.h>
#include <stdlib.h>

#include "write/changes.h"

static const struct {
	const char *sign, *meaning;
} marks[] = {
	[SELFMON_EXACT] = { "", NULL },
	[SELFMON_SAMPLED] = { "^", "Sampled: estimated from a random part of the calls." },
	[SELFMON_SIMULATED] = { "#", "Simulated: counted by a model of the CPU." },
	[SELFMON_SHARED] = { "&", "Shared: includes the work of other code." },
	[SELFMON_MULTIPLEXED] = { "~", "Multiplexed: estimated from part of the time. Single calls "
				       "may read too low." },
	[SMI_MARK_NOISE] = { "*", "Within the noise of the library's own cost." },
	[SMI_MARK_INFLATED] = { "!", "Counting its faults added over 1% to this region's time." },
	[SMI_MARK_UNFINISHED] = { ">", "Unfinished: has calls that were open when the process "
				       "ended, counted up to then." },
	[SMI_MARK_MARGIN] = { "\u00b1", "The 95% interval of the estimate before it." },
	[SMI_MARK_ABANDONED] = { "Abandoned",
				 "calls never ended, as after a longjmp, and are in no figure." },
};

const char *smi_print_mark(struct smi_printer *printer, unsigned mark)
{
	printer->marks |= mark ? SMI_BIT(mark) : 0;
	return marks[mark].sign;
}

void smi_print_text(struct smi_printer *printer, const char *format, ...)
{
	struct smi_writer *writer = printer->writer;
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = smi_arena_vprintf(&writer->arena, format, arguments);
	va_end(arguments);
	if (text && *format == '\n')
		smi_put_char(writer->out, *text++);
	smi_put_paragraph(writer->out, smi_clean(writer, text, SMI_KEEP_PRINTABLE),
			  writer->opts.width);
}

void smi_print_begin(struct smi_printer *printer, const char *name, ...)
{
	va_list titles;

	if (!name)
		return;
	smi_table_column(&printer->table, name, SMI_NAME_COLUMN);
	va_start(titles, name);
	for (const char *title; (title = va_arg(titles, const char *));)
		smi_table_column(&printer->table, title + (*title == '<'),
				 *title == '<' ? SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS : 0);
	va_end(titles);
}

void smi_print_end(struct smi_printer *printer)
{
	smi_table_print(&printer->table, printer->writer->out, printer->writer->opts.width);
}

void smi_print_value(struct smi_printer *printer, struct smi_value value, const char *unit,
		     bool in_noise)
{
	if (!smi_has_value(value.status))
		smi_table_cell(&printer->table, "%s", selfmon_status_name(value.status));
	else if (isnan(value.value))
		smi_table_cell(&printer->table, "-");
	else
		smi_table_cell(&printer->table, "%s%s%s",
			       in_noise ? smi_print_mark(printer, SMI_MARK_NOISE) : "",
			       smi_print_mark(printer, value.status),
			       smi_human(value.value, unit).text);
}

void smi_print_count(struct smi_printer *printer, struct smi_value count, size_t event,
		     bool in_noise)
{
	count.value *= smi_event_scale(&printer->result->events[event]);
	smi_print_value(printer, count, printer->result->events[event].unit, in_noise);
}

size_t smi_print_rows(const struct smi_printer *printer, size_t usual)
{
	if (printer->writer->opts.rows)
		return printer->writer->opts.rows;
	return printer->details ? SIZE_MAX : usual;
}

void smi_print_blanks(struct smi_printer *printer, size_t count)
{
	while (count--)
		smi_table_cell(&printer->table, "%s", "");
}

void smi_print_number(struct smi_printer *printer, uint64_t number)
{
	smi_table_cell(&printer->table, "%s", number ? smi_grouped(number).text : "");
}

void smi_print_metric_columns(struct smi_printer *printer)
{
	for (size_t i = 0; i < printer->writer->metric_count; i++)
		smi_table_column(&printer->table, printer->writer->metrics[i].metric->name, 0);
}

static size_t count_hosts(const struct selfmon_result *result)
{
	struct smi_index hosts = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < result->process_count; i++)
		count += smi_index_place(&hosts, 0, result->processes[i].host, count) == count;
	smi_index_free(&hosts);
	return count;
}

void smi_print_heading(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;
	size_t hosts = count_hosts(result);
	uint64_t thread_count = selfmon_result_count_threads(result);
	char threads[48] = "";

	if (thread_count > 1 && thread_count > result->process_count)
		snprintf(threads, sizeof(threads), ", %.32s threads",
			 smi_grouped(thread_count).text);
	if (result->process_count > 1)
		smi_print_text(printer, "selfmon: %s processes on %s host%s%s",
			       smi_grouped(result->process_count).text, smi_grouped(hosts).text,
			       hosts == 1 ? "" : "s", threads);
	else if (result->process_count && (result->tree.count || result->benchmark_count))
		smi_print_text(
			printer, "selfmon: %s (%s), %s%s", smi_or_empty(result->processes->command),
			smi_label_process(result, 0, SMI_BY_PROCESS).text,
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

static bool same_modes(const struct selfmon_result_event *a, const struct selfmon_result_event *b)
{
	return a->modes == b->modes;
}

void smi_print_modes(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;

	for (size_t i = 0; i < result->event_count; i++) {
		struct smi_names names = smi_events_like(result, i, same_modes);

		if (*names.text && result->events[i].modes)
			smi_print_text(printer, "Counted in %s mode: %s",
				       selfmon_modes_name(result->events[i].modes), names.text);
	}
}

static bool same_reason(const struct selfmon_result_event *a, const struct selfmon_result_event *b)
{
	return smi_same_text(a->reason, b->reason);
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

/* Explains what the column titles do not say. */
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

void smi_print_legend(struct smi_printer *printer)
{
	SMI_FOR_EACH_BIT(bit, printer->marks)
		smi_print_text(printer, "%s %s", marks[bit].sign, marks[bit].meaning);
}

static void print_notes(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;
	bool any = printer->marks || result->unmatched_count || result->dropped_count ||
		   result->note_count;

	for (size_t i = 0; i < result->event_count; i++)
		any |= *smi_or_empty(result->events[i].reason) != '\0' || result->events[i].cores ||
		       strcmp(smi_event_source(&result->events[i]), SELFMON_FROM_PERF) != 0;
	if (any)
		smi_put_char(printer->writer->out, '\n');
	smi_print_legend(printer);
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

	printer.details =
		writer->opts.details || smi_same_text(secure_getenv("SELFMON_DETAILS"), "1");
	smi_print_heading(&printer);
	if (result->tree.count)
		smi_print_regions(&printer);
	if (result->benchmark_count)
		smi_print_benchmarks(&printer);
	if (result->change_count) {
		smi_print_text(&printer, "\nComparison");
		smi_table_changes(&printer.table, result->changes, result->change_count,
				  SMI_ALL_ROWS, SIZE_MAX);
		smi_print_end(&printer);
	}
	smi_print_commands(&printer);
	if (result->profile)
		smi_print_profile(&printer);
	if (!result->tree.count && !result->benchmark_count && !result->command_count &&
	    !result->profile && !result->change_count)
		smi_print_text(&printer, "Nothing was measured.");
	print_notes(&printer);
}
