/* SPDX-License-Identifier: MIT */
/* Benchmarks, commands and the profile in JSON. */
#include <math.h>

#include "write/json_result.h"

static void write_series(struct smi_writer *writer, size_t event,
			 const struct selfmon_result_series *series)
{
	if (smi_json_begin_event(writer, event, series->status, &smi_series_schema, series)) {
		smi_json_begin_array(writer, "rounds");
		for (size_t i = 0; i < series->round_count; i++)
			smi_json_number(writer, NULL, series->rounds[i]);
		smi_json_end_array(writer);
	}
	smi_json_end_object(writer);
}

/* These are the keys that Google Benchmark's tools read. */
static void write_google_keys(struct smi_writer *writer,
			      const struct selfmon_result_benchmark *benchmark)
{
	int clock = selfmon_result_find_event(writer->result, "task-clock");
	double real = smi_benchmark_median(benchmark, writer->wall).value;
	double cpu = smi_benchmark_median(benchmark, clock).value;
	double bytes = smi_benchmark_rate(writer->result, benchmark, benchmark->bytes);
	double items = smi_benchmark_rate(writer->result, benchmark, benchmark->items);

	smi_json_text(writer, "run_name", benchmark->name);
	smi_json_text(writer, "run_type", "iteration");
	smi_json_number(writer, "real_time", real);
	smi_json_number(writer, "cpu_time", isnan(cpu) ? real : cpu);
	smi_json_text(writer, "time_unit", "ns");
	if (!isnan(bytes))
		smi_json_derived(writer, "bytes_per_second", bytes);
	if (!isnan(items))
		smi_json_derived(writer, "items_per_second", items);
}

static void write_figures(struct smi_writer *writer,
			  const struct selfmon_result_benchmark *benchmark)
{
	struct smi_value metrics[SELFMON_MAX_METRICS];

	write_google_keys(writer, benchmark);
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++)
		write_series(writer, i, &benchmark->series[i]);
	smi_json_end_object(writer);
	for (size_t i = 0; i < writer->metric_count; i++)
		metrics[i] = smi_benchmark_metric(&writer->metrics[i], benchmark);
	smi_json_metrics(writer, metrics);
	smi_json_records(writer, "figures", &smi_figure_schema, benchmark->figures,
			 benchmark->figure_count);
}

static void write_benchmarks(struct smi_writer *writer, const char *key, bool failed)
{
	smi_json_begin_list(writer, key);
	for (size_t i = 0; i < writer->result->benchmark_count; i++) {
		const struct selfmon_result_benchmark *benchmark = &writer->result->benchmarks[i];

		if ((benchmark->error || !benchmark->series) != failed)
			continue;
		smi_json_begin_row(writer);
		smi_json_fields(writer, &smi_benchmark_schema, benchmark);
		if (!failed)
			write_figures(writer, benchmark);
		smi_json_end_object(writer);
	}
	smi_json_end_array(writer);
}

void smi_json_benchmarks(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;

	smi_json_new_line(writer);
	smi_json_begin_object(writer, "context");
	if (result->process_count) {
		smi_json_text(writer, "host_name", result->processes->host);
		smi_json_text(writer, "executable", result->processes->command);
	}
	smi_json_end_object(writer);
	/* compare.py wants a time from every entry of "benchmarks". */
	write_benchmarks(writer, "benchmarks", false);
	write_benchmarks(writer, "failed_benchmarks", true);
}

static void write_command(struct smi_writer *writer, const struct selfmon_result_command *command)
{
	struct smi_value metrics[SELFMON_MAX_METRICS];

	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_command_schema, command);
	smi_json_count(writer, "missed_system_ns", smi_command_missed(writer->result, command));
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++) {
		smi_json_begin_event(writer, i, command->counts[i].status, &smi_count_schema,
				     &command->counts[i]);
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
	for (size_t i = 0; i < writer->metric_count; i++)
		metrics[i] = smi_command_metric(&writer->metrics[i], command);
	smi_json_metrics(writer, metrics);
	smi_json_end_object(writer);
}

void smi_json_commands(struct smi_writer *writer)
{
	smi_json_begin_list(writer, "commands");
	for (size_t i = 0; i < writer->result->command_count; i++)
		write_command(writer, &writer->result->commands[i]);
	smi_json_end_array(writer);
}

static void write_entry(struct smi_writer *writer, const struct selfmon_result_entry *entry)
{
	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_entry_schema, entry);
	smi_json_derived(writer, "percent",
			 smi_profile_share(writer->result->profile, entry->samples, entry->weight));
	smi_json_end_object(writer);
}

static void write_stack(struct smi_writer *writer, const struct selfmon_result_stack *stack)
{
	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_stack_schema, stack);
	smi_json_begin_array(writer, "frames");
	for (size_t i = 0; i < stack->depth; i++)
		smi_json_count(writer, NULL, stack->frames[i]);
	smi_json_end_array(writer);
	smi_json_end_object(writer);
}

void smi_json_profile(struct smi_writer *writer)
{
	const struct selfmon_result_profile *profile = writer->result->profile;

	smi_json_new_line(writer);
	smi_json_begin_object(writer, "profile");
	smi_json_fields(writer, &smi_profile_schema, profile);
	smi_json_count(writer, "missed_system_ns", smi_profile_missed(profile));
	smi_json_begin_list(writer, "entries");
	for (size_t i = 0; i < profile->entry_count; i++)
		write_entry(writer, &profile->entries[i]);
	smi_json_end_array(writer);
	smi_json_records(writer, "frames", &smi_frame_schema, profile->frames,
			 profile->frame_count);
	smi_json_begin_list(writer, "stacks");
	for (size_t i = 0; i < profile->stack_count; i++)
		write_stack(writer, &profile->stacks[i]);
	smi_json_end_array(writer);
	smi_json_records(writer, "instructions", &smi_instruction_schema, profile->instructions,
			 profile->instruction_count);
	smi_json_end_object(writer);
}
