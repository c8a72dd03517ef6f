/* SPDX-License-Identifier: MIT */
/* Benchmarks and commands for a terminal. */
#include <math.h>
#include <string.h>

#include "write/print.h"

static void print_rate(struct smi_printer *printer,
		       const struct selfmon_result_benchmark *benchmark, double amount,
		       const char *unit)
{
	double rate = smi_benchmark_rate(printer->result, benchmark, amount);

	smi_table_cell(&printer->table, "%s", isnan(rate) ? "" : smi_human(rate, unit).text);
}

static void print_interval(struct smi_printer *printer, const struct selfmon_result_series *series)
{
	double reach = fmax(series->high - series->median, series->median - series->low);

	/* A median next to 0, as of an empty body, would give a share in the millions. */
	if (smi_has_value(series->status) && series->median > 0 && reach > series->median)
		smi_table_cell(&printer->table, "%s", ">100%");
	else if (smi_has_value(series->status) && series->median > 0 && reach > 0)
		smi_table_cell(&printer->table, "%s",
			       smi_human(100 * reach / series->median, "%").text);
	else
		smi_print_blanks(printer, 1);
}

static void print_counters(struct smi_printer *printer,
			   const struct selfmon_result_benchmark *benchmark)
{
	struct smi_text text = { .arena = &printer->writer->arena };

	for (size_t i = 0; i < benchmark->counter_count; i++)
		smi_putf(&text, "%s%s=%s", i ? ", " : "", smi_or_empty(benchmark->counters[i].name),
			 smi_human(benchmark->counters[i].value, "").text);
	smi_table_cell(&printer->table, "%s", smi_text_take(&text));
}

static void print_benchmark(struct smi_printer *printer,
			    const struct selfmon_result_benchmark *benchmark)
{
	const struct smi_writer *writer = printer->writer;
	size_t events = printer->result->event_count;

	smi_table_cell(&printer->table, "%s", smi_or_empty(benchmark->name));
	smi_table_cell(&printer->table, "%s", smi_or_empty(benchmark->label));
	if (benchmark->error || !benchmark->series) {
		smi_table_cell(&printer->table, "%s", smi_benchmark_flag(benchmark));
		smi_print_blanks(printer, 2 * events + writer->metric_count + 5);
		return;
	}
	for (size_t i = 0; i < events; i++) {
		smi_print_count(printer, smi_benchmark_median(benchmark, (int)i), i, false);
		print_interval(printer, &benchmark->series[i]);
	}
	for (size_t i = 0; i < writer->metric_count; i++)
		smi_print_value(printer, smi_benchmark_metric(&writer->metrics[i], benchmark),
				writer->metrics[i].metric->unit, false);
	print_rate(printer, benchmark, benchmark->bytes, "B/s");
	print_rate(printer, benchmark, benchmark->items, "/s");
	print_counters(printer, benchmark);
	smi_print_number(printer,
			 writer->wall < 0 ? 0 : benchmark->series[writer->wall].round_count);
	smi_print_number(printer, benchmark->discarded);
	smi_table_cell(&printer->table, "%s",
		       benchmark->optimized_away ? "optimised away"
						 : smi_or_empty(benchmark->stop));
}

static void print_benchmark_notes(struct smi_printer *printer,
				  const struct selfmon_result_benchmark *benchmark)
{
	const char *name = smi_or_empty(benchmark->name);

	if (benchmark->error)
		smi_print_text(printer, "%s %s: %s", name, smi_benchmark_flag(benchmark),
			       benchmark->error);
	if (benchmark->optimized_away)
		smi_print_text(printer,
			       "%s costs no more than an empty loop, so it was probably optimised "
			       "away. Pass its result to SELFMON_KEEP.",
			       name);
	if (benchmark->big_o)
		smi_print_text(printer, "%s takes %s times %s, with an error of %s.",
			       smi_or_empty(benchmark->family),
			       smi_human(benchmark->coefficient, "ns").text, benchmark->big_o,
			       smi_human(100 * benchmark->rms, "%").text);
	if (*smi_or_empty(benchmark->warning))
		smi_print_text(printer, "%s: %s", name, benchmark->warning);
}

void smi_print_benchmarks(struct smi_printer *printer)
{
	const struct selfmon_result *result = printer->result;

	smi_print_text(printer, "\n%s",
		       printer->writer->wall < 0
			       ? "Per iteration; exact unless marked"
			       : "Median per iteration, +/- its 95% interval; exact unless marked");
	smi_print_begin(printer, "Benchmark", "<", NULL);
	for (size_t i = 0; i < result->event_count; i++) {
		smi_table_column(&printer->table, result->events[i].name, 0);
		smi_table_column(&printer->table, "+/-", SMI_COLUMN_JOINED);
	}
	smi_print_metric_columns(printer);
	smi_table_column(&printer->table, "Bytes", 0);
	smi_table_column(&printer->table, "Items", 0);
	smi_table_column(&printer->table, "Counters", SMI_COLUMN_LEFT);
	smi_table_column(&printer->table, "Rounds", 0);
	smi_table_column(&printer->table, "Discarded", 0);
	smi_table_column(&printer->table, "Stopped", SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS);
	for (size_t i = 0; i < result->benchmark_count; i++)
		print_benchmark(printer, &result->benchmarks[i]);
	smi_print_end(printer);
	smi_put_char(printer->writer->out, '\n');
	smi_print_modes(printer);
	for (size_t i = 0; i < result->benchmark_count; i++)
		print_benchmark_notes(printer, &result->benchmarks[i]);
}

static void print_command_event(struct smi_printer *printer,
				const struct selfmon_result_command *command, size_t index)
{
	const struct selfmon_result_event *event = &printer->result->events[index];
	const struct selfmon_count *count = &command->counts[index];
	bool multiplexed = count->status == SELFMON_MULTIPLEXED;

	smi_table_cell(&printer->table, "%s", smi_or_empty(event->name));
	if (!smi_has_value(count->status))
		smi_table_cell(&printer->table, "-");
	else if (*smi_or_empty(event->unit) || smi_event_scale(event) != 1)
		smi_print_count(printer, smi_command_count(command, index), index, false);
	else
		smi_table_cell(&printer->table, "%s%s", smi_print_mark(printer, count->status),
			       smi_grouped(count->status ? count->estimate : count->value).text);
	smi_table_cell(&printer->table, "%s", selfmon_modes_name(event->modes));
	if (multiplexed)
		smi_table_cell(
			&printer->table, "multiplexed: estimated from %s of the time",
			smi_human(100 * (double)count->running_ns / (double)count->enabled_ns, "%")
				.text);
	else
		smi_table_cell(&printer->table, "%s", selfmon_status_name(count->status));
}

void smi_print_times(struct smi_printer *printer, uint64_t elapsed, uint64_t user, uint64_t system,
		     uint64_t missed)
{
	if (elapsed)
		smi_print_text(printer, "%s elapsed, %s user, %s system",
			       smi_human((double)elapsed, "ns").text,
			       smi_human((double)user, "ns").text,
			       smi_human((double)system, "ns").text);
	if (missed)
		smi_print_text(printer, "Counting in user mode only missed %s of system time.",
			       smi_human((double)missed, "ns").text);
}

static void print_command(struct smi_printer *printer, const struct selfmon_result_command *command)
{
	const struct selfmon_result *result = printer->result;

	smi_print_text(printer, "\nCounts of %s", smi_or_empty(command->line));
	smi_print_begin(printer, "Event", "Count", "<Modes", "<Status", NULL);
	for (size_t i = 0; i < result->event_count; i++)
		print_command_event(printer, command, i);
	for (size_t i = 0; i < printer->writer->metric_count; i++) {
		const struct selfmon_metric_use *use = &printer->writer->metrics[i];
		struct smi_value value = smi_command_metric(use, command);

		if (isnan(value.value))
			continue;
		smi_table_cell(&printer->table, "%s", use->metric->name);
		smi_print_value(printer, value, use->metric->unit, false);
		smi_table_cell(&printer->table, "%s",
			       selfmon_modes_name(result->events[use->numerator].modes));
		smi_table_cell(&printer->table, "%s", selfmon_status_name(value.status));
	}
	smi_print_end(printer);
	smi_put_char(printer->writer->out, '\n');
	smi_print_times(printer, command->elapsed_ns, command->user_ns, command->system_ns,
			smi_command_missed(result, command));
	if (command->signal)
		smi_print_text(printer, "Ended by signal %d (%s).", command->signal,
			       strsignal(command->signal));
	else if (command->exit_status)
		smi_print_text(printer, "Exited with status %d.", command->exit_status);
}

void smi_print_commands(struct smi_printer *printer)
{
	for (size_t i = 0; i < printer->result->command_count; i++)
		print_command(printer, &printer->result->commands[i]);
}
