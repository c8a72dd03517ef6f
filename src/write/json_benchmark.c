/* SPDX-License-Identifier: MIT */
/* Benchmarks in JSON. Beside selfmon's own keys are those that Google Benchmark's tools read. */
#include <math.h>
#include <time.h>

#include "base/average.h"
#include "write/json_result.h"

enum {
	REAL,
	CPU,
	TIMES
};

/* A benchmark, with its place among the families. */
struct row {
	struct selfmon_result_benchmark benchmark;
	size_t family, instance;
};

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

static const char *unit_of(const struct selfmon_result_benchmark *benchmark)
{
	return smi_time_unit_ns(benchmark->time_unit) > 0 ? benchmark->time_unit : "ns";
}

/* A repetition is a stretch of the rounds. Its time is their median, or their mean if they vary. */
static double time_of_stretch(struct smi_writer *writer,
			      const struct selfmon_result_benchmark *benchmark, int event,
			      unsigned stretch)
{
	const struct selfmon_result_series *series = event < 0 ? NULL : &benchmark->series[event];
	size_t stretches = benchmark->repetitions, first, count;
	double *rounds;

	if (!series || stretches < 2 || series->round_count < stretches)
		return smi_benchmark_median(benchmark, event).value;
	first = series->round_count * stretch / stretches;
	count = series->round_count * (stretch + 1) / stretches - first;
	rounds = smi_arena_clone(&writer->arena, series->rounds + first, count, sizeof(*rounds));
	if (!rounds)
		return NAN;
	return benchmark->averaged ? smi_mean(rounds, count) : smi_median(rounds, count);
}

static double time_of(struct smi_writer *writer, const struct selfmon_result_benchmark *benchmark,
		      int which, unsigned stretch)
{
	int clock = selfmon_result_find_event(writer->result, "task-clock");
	double time = NAN;

	if (which == CPU && strstr(smi_or_empty(benchmark->name), "/process_time"))
		for (size_t i = 0; i < benchmark->counter_count; i++)
			if (smi_same_text(benchmark->counters[i].name, SMI_PROCESS_TIME_COUNTER))
				time = benchmark->counters[i].value;
	if (which == CPU && isnan(time))
		time = time_of_stretch(writer, benchmark, clock, stretch);
	if (isnan(time))
		time = time_of_stretch(writer, benchmark, writer->wall, stretch);
	return time / smi_time_unit_ns(unit_of(benchmark));
}

static void write_run(struct smi_writer *writer, const struct selfmon_result_benchmark *benchmark,
		      const char *type, const double times[TIMES])
{
	smi_json_text(writer, "run_name", benchmark->name);
	smi_json_text(writer, "run_type", type);
	smi_json_number(writer, "real_time", times[REAL]);
	smi_json_number(writer, "cpu_time", times[CPU]);
}

/* A user's counter is also a key of the row, as long as the row has no other use for its name. */
static bool is_free_key(const char *name)
{
	static const char *const taken[] = {
		"run_name",         "run_type",         "real_time",
		"cpu_time",         "repetition_index", "events",
		"metrics",          "figures",          "counters",
		"bytes_per_second", "items_per_second", "aggregate_name",
		"aggregate_unit",   "family_index",     "per_family_instance_index"
	};

	for (const struct smi_field *field = smi_benchmark_schema.fields; field->key; field++)
		if (smi_same_text(name, field->key))
			return false;
	for (size_t i = 0; i < SMI_LENGTH(taken); i++)
		if (smi_same_text(name, taken[i]))
			return false;
	return true;
}

static void write_rates(struct smi_writer *writer, const struct selfmon_result_benchmark *benchmark)
{
	double bytes = smi_benchmark_rate(writer->result, benchmark, benchmark->bytes);
	double items = smi_benchmark_rate(writer->result, benchmark, benchmark->items);

	if (!isnan(bytes))
		smi_json_derived(writer, "bytes_per_second", bytes);
	if (!isnan(items))
		smi_json_derived(writer, "items_per_second", items);
	for (size_t i = 0; i < benchmark->counter_count; i++)
		if (is_free_key(benchmark->counters[i].name))
			smi_json_number(writer, smi_or_empty(benchmark->counters[i].name),
					benchmark->counters[i].value);
}

static void write_figures(struct smi_writer *writer,
			  const struct selfmon_result_benchmark *benchmark)
{
	struct smi_value metrics[SELFMON_MAX_METRICS];

	write_run(writer, benchmark, "iteration",
		  (double[]){ time_of(writer, benchmark, REAL, 0),
			      time_of(writer, benchmark, CPU, 0) });
	smi_json_count(writer, "repetition_index", 0);
	write_rates(writer, benchmark);
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++)
		write_series(writer, i, &benchmark->series[i]);
	smi_json_end_object(writer);
	for (size_t i = 0; i < writer->metric_count; i++)
		metrics[i] = smi_benchmark_metric(&writer->metrics[i], benchmark);
	smi_json_metrics(writer, metrics);
	smi_json_records(writer, "figures", &smi_figure_schema, benchmark->figures,
			 benchmark->figure_count);
	smi_json_records(writer, "counters", &smi_figure_schema, benchmark->counters,
			 benchmark->counter_count);
}

static void write_place(struct smi_writer *writer, const struct row *row)
{
	smi_json_count(writer, "family_index", row->family);
	smi_json_count(writer, "per_family_instance_index", row->instance);
}

/* Begins a row that only repeats what the benchmark's own row holds, so that readers skip it. */
static void begin_derived(struct smi_writer *writer, const struct row *row, const char *name,
			  const char *aggregate)
{
	const struct selfmon_result_benchmark *benchmark = &row->benchmark;

	smi_json_begin_row(writer);
	smi_json_text(
		writer, "name",
		aggregate ? smi_arena_printf(&writer->arena, "%s_%s", smi_or_empty(name), aggregate)
			  : name);
	smi_json_bool(writer, SMI_DERIVED_KEY, true);
	smi_json_count(writer, "repetitions", benchmark->repetitions);
	smi_json_count(writer, "threads", benchmark->threads);
	smi_json_count(writer, "iterations",
		       aggregate ? benchmark->repetitions : benchmark->iterations);
	smi_json_text(writer, "time_unit", unit_of(benchmark));
	write_place(writer, row);
	if (benchmark->label)
		smi_json_text(writer, "label", benchmark->label);
	if (!aggregate)
		return;
	smi_json_text(writer, "aggregate_name", aggregate);
	smi_json_text(writer, "aggregate_unit",
		      !strcmp(aggregate, "cv") || !strcmp(aggregate, "RMS") ? "percentage"
									    : "time");
}

static void write_repetitions(struct smi_writer *writer, const struct row *row)
{
	const struct selfmon_result_benchmark *benchmark = &row->benchmark;
	static const char *const names[] = { "mean", "median", "stddev", "cv" };
	unsigned count = (unsigned)smi_least(benchmark->repetitions, SMI_MAX_REPETITIONS);
	double *times = smi_arena_alloc(&writer->arena, count, TIMES * sizeof(*times));
	double aggregates[SMI_LENGTH(names)][TIMES];

	if (!times)
		return;
	for (unsigned i = 0; i < count; i++) {
		times[i] = time_of(writer, benchmark, REAL, i);
		times[count + i] = time_of(writer, benchmark, CPU, i);
		if (!i)
			continue;
		begin_derived(writer, row, benchmark->name, NULL);
		write_run(writer, benchmark, "iteration", (double[]){ times[i], times[count + i] });
		smi_json_count(writer, "repetition_index", i);
		write_rates(writer, benchmark);
		smi_json_end_object(writer);
	}
	for (size_t which = REAL; which < TIMES; which++, times += count) {
		aggregates[0][which] = smi_mean(times, count);
		aggregates[1][which] = smi_median(times, count);
		aggregates[2][which] = smi_deviation(times, count);
		aggregates[3][which] = aggregates[2][which] / aggregates[0][which];
	}
	for (size_t i = 0; i < SMI_LENGTH(names); i++) {
		begin_derived(writer, row, benchmark->name, names[i]);
		write_run(writer, benchmark, "aggregate", aggregates[i]);
		if (i < 2)
			write_rates(writer, benchmark);
		smi_json_end_object(writer);
	}
}

static void write_fit(struct smi_writer *writer, const struct row *row)
{
	const struct selfmon_result_benchmark *benchmark = &row->benchmark;
	double coefficient = benchmark->coefficient / smi_time_unit_ns(unit_of(benchmark));

	for (int is_error = 0; is_error < 2; is_error++) {
		begin_derived(writer, row, benchmark->family, is_error ? "RMS" : "BigO");
		smi_json_text(writer, "run_name", benchmark->family);
		smi_json_text(writer, "run_type", "aggregate");
		if (is_error) {
			smi_json_derived(writer, "rms", benchmark->rms);
		} else {
			smi_json_text(writer, "big_o", benchmark->big_o);
			smi_json_derived(writer, "real_coefficient", coefficient);
			smi_json_derived(writer, "cpu_coefficient", coefficient);
		}
		smi_json_end_object(writer);
	}
}

static void write_benchmark(struct smi_writer *writer, const struct row *row, bool failed)
{
	const struct selfmon_result_benchmark *benchmark = &row->benchmark;

	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_benchmark_schema, benchmark);
	write_place(writer, row);
	if (!failed) {
		write_figures(writer, benchmark);
	} else if (benchmark->error && !benchmark->skipped) {
		smi_json_bool(writer, "error_occurred", true);
		smi_json_text(writer, "error_message", benchmark->error);
	}
	smi_json_end_object(writer);
	if (!failed && benchmark->repetitions > 1)
		write_repetitions(writer, row);
	if (!failed && benchmark->big_o)
		write_fit(writer, row);
}

static void write_benchmarks(struct smi_writer *writer, const char *key, bool failed)
{
	struct row row = { 0 };

	smi_json_begin_list(writer, key);
	for (size_t i = 0; i < writer->result->benchmark_count; i++, row.instance++) {
		const struct selfmon_result_benchmark *next = &writer->result->benchmarks[i];

		if (i && !smi_same_text(next->family, row.benchmark.family))
			row = (struct row){ .family = row.family + 1 };
		row.benchmark = *next;
		row.benchmark.time_unit = unit_of(next);
		row.benchmark.repetitions += !next->repetitions;
		if ((next->error || !next->series) == failed)
			write_benchmark(writer, &row, failed);
	}
	smi_json_end_array(writer);
}

static void write_context(struct smi_writer *writer, const struct selfmon_result_process *process)
{
	static const char *const keys[] = { "date", "host_name", "executable", "num_cpus" };
	const struct selfmon_result *result = writer->result;
	time_t start = (time_t)(process->start_ns / 1000000000);
	struct smi_index seen = { 0 };
	size_t count = 0;
	char date[32] = "";
	struct tm parts;

	if (gmtime_r(&start, &parts))
		strftime(date, sizeof(date), "%FT%T+00:00", &parts);
	smi_json_text(writer, keys[0], date);
	smi_json_text(writer, keys[1], process->host);
	smi_json_text(writer, keys[2], process->command);
	if (process->cpus)
		smi_json_count(writer, keys[3], process->cpus);
	for (; count < SMI_LENGTH(keys); count++)
		smi_index_place(&seen, 0, keys[count], count);
	for (size_t i = 0; i < result->fact_count; i++, count++)
		if (smi_index_place(&seen, 0, result->facts[i].name, count) == count)
			smi_json_text(writer, smi_or_empty(result->facts[i].name),
				      result->facts[i].value);
	smi_index_free(&seen);
}

void smi_json_benchmarks(struct smi_writer *writer)
{
	smi_json_new_line(writer);
	smi_json_begin_object(writer, "context");
	if (writer->result->process_count)
		write_context(writer, writer->result->processes);
	smi_json_end_object(writer);
	/* compare.py wants a time from every entry of "benchmarks". */
	write_benchmarks(writer, "benchmarks", false);
	write_benchmarks(writer, "failed_benchmarks", true);
}
