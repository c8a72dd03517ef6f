/* SPDX-License-Identifier: MIT */
/* Regions, threads, processes and the trace in JSON. */
#include <math.h>

#include "write/json_result.h"

/*
 * "70:3 1 12 90:1" has buckets 70, 71, 72 and 90. Histograms are most of a file, and a string is
 * read several times faster than arrays are.
 */
static void write_histogram(struct smi_writer *writer, const struct selfmon_result_measure *measure)
{
	smi_json_key(writer, "histogram");
	for (size_t i = 0; i < measure->bucket_count; i++) {
		const struct selfmon_result_bucket *bucket = &measure->buckets[i];

		smi_put_char(writer->out, i ? ' ' : '"');
		if (!i || bucket->index != bucket[-1].index + 1) {
			smi_put_number(writer->out, bucket->index);
			smi_put_char(writer->out, ':');
		}
		smi_put_number(writer->out, bucket->count);
	}
	smi_put_char(writer->out, '"');
}

static void write_derived(struct smi_writer *writer, struct selfmon_result_measure measure,
			  bool sampled)
{
	/* The costs are stored as whole numbers, and what is derived must agree with them. */
	measure.overhead = round(measure.overhead);
	measure.self_overhead = round(measure.self_overhead);
	measure.noise = round(measure.noise);
	measure.margin = round(measure.margin);
	if (measure.status != SELFMON_EXACT)
		smi_json_count(writer, "estimate", measure.estimate);
	if (sampled) {
		smi_json_number(writer, "low", smi_measure_low(&measure));
		smi_json_number(writer, "high", smi_measure_high(&measure));
	}
	smi_json_number(writer, "net", selfmon_measure_net(&measure));
	smi_json_number(writer, "self_net", round(selfmon_measure_self_net(&measure)));
	if (selfmon_measure_in_noise(&measure))
		smi_json_bool(writer, "in_noise", true);
	smi_json_number(writer, "p50", selfmon_measure_percentile(&measure, 50));
	smi_json_number(writer, "p90", selfmon_measure_percentile(&measure, 90));
	smi_json_number(writer, "p99", selfmon_measure_percentile(&measure, 99));
	smi_json_number(writer, "p999", selfmon_measure_percentile(&measure, 99.9));
	if (measure.bucket_count)
		write_histogram(writer, &measure);
}

static void write_with_values(struct smi_writer *writer, const struct smi_schema *schema,
			      const void *record, const uint64_t *values)
{
	smi_json_begin_object(writer, NULL);
	smi_json_fields(writer, schema, record);
	smi_json_begin_array(writer, "values");
	for (size_t i = 0; i < writer->result->event_count; i++) {
		if (values && values[i] != SELFMON_NO_VALUE)
			smi_json_count(writer, NULL, values[i]);
		else
			smi_json_number(writer, NULL, NAN);
	}
	smi_json_end_array(writer);
	smi_json_end_object(writer);
}

static void write_spread(struct smi_writer *writer, size_t event, const struct smi_spread *spread)
{
	smi_json_begin_object(writer, smi_or_empty(writer->result->events[event].name));
	smi_json_count(writer, "count", spread->count);
	smi_json_derived(writer, "min", spread->min);
	smi_json_derived(writer, "mean", spread->mean);
	smi_json_derived(writer, "max", spread->max);
	smi_json_derived(writer, "percent", smi_spread_imbalance(spread));
	smi_json_count(writer, "lowest", spread->lowest);
	smi_json_count(writer, "highest", spread->highest);
	smi_json_end_object(writer);
}

static bool has_spread(const struct smi_writer *writer, enum smi_spread_kind kind, size_t region)
{
	for (size_t i = 0; i < writer->result->event_count; i++)
		if (smi_spread_of(writer, kind, region, i))
			return true;
	return false;
}

static void write_imbalance(struct smi_writer *writer, size_t region)
{
	/* Two hosts always mean two processes, so there is never a spread over hosts alone. */
	if (!has_spread(writer, SMI_BY_PROCESS, region) &&
	    !has_spread(writer, SMI_BY_THREAD, region))
		return;
	smi_json_begin_object(writer, "imbalance");
	for (enum smi_spread_kind kind = 0; kind < SMI_SPREAD_KINDS; kind++) {
		if (!has_spread(writer, kind, region))
			continue;
		smi_json_begin_object(writer, smi_spread_name(kind));
		for (size_t i = 0; i < writer->result->event_count; i++)
			if (smi_spread_of(writer, kind, region, i))
				write_spread(writer, i, smi_spread_of(writer, kind, region, i));
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
}

static void write_tail(struct smi_writer *writer, const struct selfmon_result_region *region)
{
	struct selfmon_tail means;
	struct smi_tail tail;

	if (!smi_tail_find(&tail, region, writer->wall))
		return;
	smi_json_begin_object(writer, "tail");
	smi_json_count(writer, "calls", tail.calls);
	smi_json_count(writer, "rest_calls", tail.rest_calls);
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++) {
		if (!smi_tail_event(&tail, i, &means))
			continue;
		/* The reader turns these back into sums, so they keep all their digits. */
		smi_json_begin_object(writer, smi_or_empty(writer->result->events[i].name));
		smi_json_number(writer, "mean", means.mean);
		smi_json_number(writer, "rest", means.rest);
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
	smi_json_text(writer, "explanation", smi_explain_tail(writer, &tail));
	smi_json_end_object(writer);
}

static void write_path(struct smi_writer *writer, const struct selfmon_result_tree *tree,
		       size_t region)
{
	const char *names[SELFMON_RESULT_MAX_DEPTH];
	size_t depth = smi_tree_path(tree, region, names);

	smi_json_begin_array(writer, "path");
	for (size_t i = 0; i < depth; i++)
		smi_json_text(writer, NULL, names[i]);
	smi_json_end_array(writer);
}

static void write_region(struct smi_writer *writer, const struct selfmon_result_tree *tree,
			 size_t index)
{
	const struct selfmon_result_region *region = &tree->regions[index];
	struct smi_value metrics[SELFMON_MAX_METRICS];

	smi_json_begin_row(writer);
	smi_json_text(writer, "name", region->name);
	/* The page takes the parent's index, and so does not grow with the square of the depth. */
	if (writer->opts.format != SELFMON_FORMAT_HTML)
		write_path(writer, tree, index);
	else if (region->parent != SELFMON_NO_PARENT)
		smi_json_count(writer, "parent", region->parent);
	smi_json_fields(writer, &smi_region_schema, region);
	if (region->skipped_calls)
		smi_json_count(writer, "measured_calls", smi_measured_calls(region));
	smi_json_begin_object(writer, "events");
	for (size_t i = 0; i < writer->result->event_count; i++) {
		const struct selfmon_result_measure *measure = &region->measures[i];

		if (smi_json_begin_event(writer, i, measure->status, &smi_measure_schema, measure))
			write_derived(writer, *measure, region->skipped_calls);
		smi_json_end_object(writer);
	}
	smi_json_end_object(writer);
	for (size_t i = 0; i < writer->metric_count; i++)
		metrics[i] = smi_region_metric(&writer->metrics[i], region);
	smi_json_metrics(writer, metrics);
	write_tail(writer, region);
	if (region->slowest_count) {
		smi_json_begin_array(writer, "slowest");
		for (size_t i = 0; i < region->slowest_count; i++)
			write_with_values(writer, &smi_call_schema, &region->slowest[i],
					  region->slowest[i].values);
		smi_json_end_array(writer);
	}
	if (tree == &writer->result->tree)
		write_imbalance(writer, index);
	smi_json_end_object(writer);
}

static void write_tree(struct smi_writer *writer, const struct selfmon_result_tree *tree)
{
	smi_json_begin_list(writer, "regions");
	for (size_t i = 0; i < tree->count; i++)
		write_region(writer, tree, i);
	smi_json_end_array(writer);
}

static void write_threads(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;

	smi_json_new_line(writer);
	smi_json_count(writer, "thread_count", selfmon_result_count_threads(result));
	smi_json_begin_list(writer, "threads");
	for (size_t i = 0; i < result->thread_count; i++) {
		const struct selfmon_result_thread *thread = &result->threads[i];

		smi_json_begin_row(writer);
		smi_json_fields(writer, &smi_thread_schema, thread);
		/* Repeating the sum for the only thread would double the file. */
		if (result->thread_count == 1 && thread->tree.count && result->tree.count)
			smi_json_bool(writer, "same_as_sum", true);
		else if (thread->tree.count)
			write_tree(writer, &thread->tree);
		smi_json_end_object(writer);
	}
	smi_json_end_array(writer);
}

static void write_process(struct smi_writer *writer, const struct selfmon_result_process *process)
{
	smi_json_begin_row(writer);
	smi_json_fields(writer, &smi_process_schema, process);
	if (process->part_count) {
		smi_json_begin_array(writer, "parts");
		for (size_t i = 0; i < process->part_count; i++)
			write_with_values(writer, &smi_part_schema, &process->parts[i],
					  process->parts[i].values);
		smi_json_end_array(writer);
	}
	smi_json_end_object(writer);
}

static void write_straggler(struct smi_writer *writer)
{
	struct smi_straggler found;

	if (!smi_find_straggler(writer, &found))
		return;
	smi_json_new_line(writer);
	smi_json_begin_object(writer, "straggler");
	smi_json_count(writer, "process", found.process);
	smi_json_count(writer, "region", found.region);
	if (found.wait != SELFMON_NO_PARENT)
		smi_json_count(writer, "wait", found.wait);
	smi_json_text(writer, "explanation", smi_explain_straggler(writer, &found));
	smi_json_end_object(writer);
}

void smi_json_regions(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;

	smi_json_begin_list(writer, "processes");
	for (size_t i = 0; i < result->process_count; i++)
		write_process(writer, &result->processes[i]);
	smi_json_end_array(writer);
	write_tree(writer, &result->tree);
	write_straggler(writer);
	if (result->thread_count)
		write_threads(writer);
	/* The page holds this JSON, and has no use for the trace. */
	if (!result->trace_count || writer->opts.format == SELFMON_FORMAT_HTML)
		return;
	smi_json_begin_list(writer, "trace");
	for (size_t i = 0; i < result->trace_count; i++) {
		smi_json_new_line(writer);
		write_with_values(writer, &smi_call_schema, &result->trace[i],
				  result->trace[i].values);
	}
	smi_json_end_array(writer);
}
