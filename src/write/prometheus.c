/* SPDX-License-Identifier: MIT */
/*
 * What a result is called in Prometheus. Times are in seconds; a value that is missing is NaN. Only
 * gauges carry a status, so that a counter stays one series when the status changes.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "write/exposition.h"

/* A figure of an event has one family for counts, and one for seconds. */
#define BOTH(before, after, type, help)                                                            \
	{                                                                                          \
		{ before "events" after, type, help },                                             \
		{                                                                                  \
			before "seconds" after, type, help                                         \
		}                                                                                  \
	}

static const struct smi_metric_family
	total[] = BOTH("", "_total", "counter",
		       "Raw total; it never falls, even if it is not exact."),
	estimate[] = BOTH("estimated_", "", "gauge", "Best estimate of the raw total."),
	net[] = BOTH("net_", "", "gauge", "Total less the library's own cost."),
	self[] = BOTH("self_net_", "", "gauge", "Net total outside nested regions."),
	per_call[] = BOTH("call_", "", "summary", "Raw figure of one call."),
	margin[] = BOTH("margin_", "", "gauge", "Half the 95% interval of an estimated total."),
	tail_mean[] =
		BOTH("tail_", "", "gauge", "Raw mean of the slowest 1% of calls, and of the rest."),
	median[] = BOTH("iteration_", "", "gauge", "Median per iteration, and its 95% interval.");

static const struct smi_metric_family
	calls = { "calls_total", "counter", "Calls that have ended." },
	duration = { "duration_seconds", "histogram", "Raw wall time of one call." },
	running = { "running_calls", "gauge", "Calls that have not ended." },
	measured = { "measured_calls_total", "counter", "Calls that a budget did not skip." },
	unfinished = { "unfinished_calls", "gauge", "Calls counted up to the end of the process." },
	abandoned = { "abandoned_calls_total", "counter",
		      "Calls that never ended, and are in no figure." },
	items = { "items_total", "counter", "Items that the calls declared." },
	flag = { "flag", "gauge", "1 where a figure needs care." },
	metric = { "metric", "gauge", "Derived metric; shares are ratios." },
	imbalance = { "imbalance_ratio", "gauge", "How far the most is above the mean." },
	rate = { "rate", "gauge", "Bytes or items per second." },
	own = { "benchmark_counter", "gauge", "A benchmark's own counter." },
	times = { "time_seconds", "gauge", "Elapsed, user, system and missed system time." },
	exit_status = { "exit_status", "gauge", "Exit status, or 128 plus the signal." },
	samples = { "samples_total", "counter", "Samples at one place." },
	sampling = { "status", "gauge", "1, with the status of the sampled event." },
	skipped = { "skipped_samples_total", "counter", "Samples that no place shows." },
	unmatched = { "unmatched_ends_total", "counter", "Ends without a begin." },
	dropped = { "dropped_total", "counter", "Data that was not recorded." };

/* A subject's labels with those of one event, and how its values are written. */
struct series {
	struct smi_exposition *out;
	struct smi_labels plain, labels; /* without the status, and with it */
	bool seconds;
	double scale;
};

static void add(struct smi_exposition *out, const struct smi_metric_family *family,
		struct smi_labels labels, double value)
{
	smi_exposition_add(out, family, "", &labels, value);
}

static struct smi_labels with_modes(struct smi_labels labels, unsigned modes)
{
	return smi_labels_with(labels, "modes", selfmon_modes_name(modes));
}

static struct smi_labels with_status(struct smi_labels labels, enum selfmon_status status)
{
	return smi_labels_with(labels, "status", selfmon_status_name(status));
}

static struct series series_of(struct smi_exposition *out, struct smi_labels labels, size_t index,
			       enum selfmon_status status)
{
	const struct selfmon_result_event *event = &out->writer->result->events[index];
	bool seconds = !strcmp(smi_or_empty(event->unit), "ns");

	labels = smi_labels_with(labels, "event", event->name);
	labels = smi_labels_with(labels, "unit", seconds ? NULL : event->unit);
	labels = with_modes(labels, event->modes);
	return (struct series){ out, labels, with_status(labels, status), seconds,
				smi_event_scale(event) / (seconds ? 1e9 : 1) };
}

static void add_figure(const struct series *series, const struct smi_metric_family *families,
		       const char *label, const char *which, double value)
{
	const struct smi_metric_family *family = &families[series->seconds];
	struct smi_labels labels = strcmp(family->type, "gauge") ? series->plain : series->labels;

	add(series->out, family, smi_labels_with(labels, label, which), value * series->scale);
}

static void add_metric(struct smi_exposition *out, struct smi_labels labels,
		       const struct selfmon_metric_use *use, struct smi_value value)
{
	labels = smi_labels_with(labels, "metric", use->metric->name);
	labels = with_modes(labels, out->writer->result->events[use->numerator].modes);
	add(out, &metric, with_status(labels, value.status), value.value / use->metric->factor);
}

/*
 * An estimate is revised with each snapshot, and may fall. The histogram also stands for skipped
 * calls and for time off the PMU, but it only grows, and so does the raw sum.
 */
static double rising_total(const struct selfmon_result_measure *measure)
{
	double least = 0;

	if (measure->status == SELFMON_EXACT || !smi_has_value(measure->status))
		return selfmon_measure_total(measure);
	for (size_t i = 0; i < measure->bucket_count; i++)
		least += (double)measure->buckets[i].count *
			 (double)smi_bucket_low(measure->buckets[i].index);
	return fmax(least, (double)measure->sum);
}

static void add_measure(const struct series *series, const struct selfmon_result_region *region,
			size_t event)
{
	static const char *const quantiles[] = { "0", "0.5", "0.9", "0.99", "0.999", "1" };
	const struct selfmon_result_measure *measure = &region->measures[event];
	const struct smi_metric_family *summary = &per_call[series->seconds];
	double sum = rising_total(measure);
	struct selfmon_tail tail;

	add_figure(series, total, NULL, NULL, sum);
	add_figure(series, estimate, NULL, NULL, selfmon_measure_total(measure));
	if (!smi_has_value(measure->status))
		return;
	add_figure(series, net, NULL, NULL, selfmon_measure_net(measure));
	add_figure(series, self, NULL, NULL, selfmon_measure_self_net(measure));
	for (size_t i = 0; i < SMI_LENGTH(quantiles); i++)
		add_figure(series, per_call, "quantile", quantiles[i],
			   selfmon_measure_percentile(measure, 100 * strtod(quantiles[i], NULL)));
	smi_exposition_add(series->out, summary, "_sum", &series->plain, sum * series->scale);
	smi_exposition_add(series->out, summary, "_count", &series->plain, (double)region->calls);
	if (region->skipped_calls)
		add_figure(series, margin, NULL, NULL, measure->margin);
	if (selfmon_result_tail(series->out->writer->result, region, event, &tail)) {
		add_figure(series, tail_mean, "calls", "slowest", tail.mean);
		add_figure(series, tail_mean, "calls", "rest", tail.rest);
	}
	if (selfmon_measure_in_noise(measure))
		add(series->out, &flag, smi_labels_with(series->labels, "flag", "in-noise"), 1);
}

/*
 * Each bucket of the result counts towards the first bound that its middle does not exceed. That
 * depends on nothing else, so every series only grows from one snapshot to the next.
 */
static void add_histogram(const struct series *series, const struct selfmon_result_measure *measure)
{
	static const char *const bounds[] = { "1e-07",   "2.5e-07", "5e-07",   "1e-06",  "2.5e-06",
					      "5e-06",   "1e-05",   "2.5e-05", "5e-05",  "0.0001",
					      "0.00025", "0.0005",  "0.001",   "0.0025", "0.005",
					      "0.01",    "0.025",   "0.05",    "0.1",    "0.25",
					      "0.5",     "1",       "2.5",     "5",      "10",
					      "+Inf" };
	static const struct selfmon_result_measure unbounded = { .max = UINT64_MAX };
	double count = 0;

	if (!smi_has_value(measure->status) || !measure->bucket_count)
		return;
	for (size_t i = 0, at = 0; i < SMI_LENGTH(bounds); i++) {
		struct smi_labels labels = smi_labels_with(series->plain, "le", bounds[i]);
		double most = round(strtod(bounds[i], NULL) / series->scale);

		while (at < measure->bucket_count &&
		       (double)smi_bucket_middle(&unbounded, measure->buckets[at].index) <= most)
			count += (double)measure->buckets[at++].count;
		smi_exposition_add(series->out, &duration, "_bucket", &labels, count);
	}
	smi_exposition_add(series->out, &duration, "_sum", &series->plain,
			   rising_total(measure) * series->scale);
	smi_exposition_add(series->out, &duration, "_count", &series->plain, count);
}

static void add_region(struct smi_exposition *out, struct smi_labels labels,
		       const struct selfmon_result_tree *tree, size_t index)
{
	const struct selfmon_result_region *region = &tree->regions[index];
	const struct smi_writer *writer = out->writer;

	add(out, &calls, labels, (double)region->calls);
	if (region->open_calls)
		add(out, &running, labels, (double)region->open_calls);
	if (region->skipped_calls)
		add(out, &measured, labels, (double)smi_measured_calls(region));
	if (region->unfinished_calls)
		add(out, &unfinished, labels, (double)region->unfinished_calls);
	if (region->abandoned_calls)
		add(out, &abandoned, labels, (double)region->abandoned_calls);
	if (region->items)
		add(out, &items, labels, (double)region->items);
	if (region->inflated)
		add(out, &flag, smi_labels_with(labels, "flag", "inflated"), 1);
	for (size_t i = 0; region->calls && i < writer->result->event_count; i++) {
		struct series series = series_of(out, labels, i, region->measures[i].status);

		add_measure(&series, region, i);
		if ((int)i == writer->wall && tree == &writer->result->tree)
			add_histogram(&series, &region->measures[i]);
		for (enum smi_spread_kind kind = 0; kind < SMI_SPREAD_KINDS; kind++) {
			const struct smi_spread *spread =
				tree == &writer->result->tree
					? smi_spread_of(writer, kind, index, i)
					: NULL;

			if (spread)
				add(out, &imbalance,
				    smi_labels_with(series.labels, "between",
						    smi_spread_name(kind)),
				    smi_spread_imbalance(spread) / 100);
		}
	}
	for (size_t i = 0; region->calls && i < writer->metric_count; i++)
		add_metric(out, labels, &writer->metrics[i],
			   smi_region_metric(&writer->metrics[i], region));
}

/*
 * A team's calls leave a row of the sum again if its name turns up on a second path. So that no
 * counter falls then, the rows that hold them are series of their own.
 */
static bool *find_teams(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	bool *teams = smi_arena_alloc(&writer->arena, result->tree.count, sizeof(*teams));

	for (size_t i = 0; teams && i < result->thread_count; i++) {
		const struct selfmon_result_tree *tree = &result->threads[i].tree;

		for (size_t j = 0; j < tree->count; j++) {
			size_t row = smi_tree_joined(&result->tree, &tree->regions[j]);

			if (row != SELFMON_NO_PARENT)
				teams[row] = true;
		}
	}
	for (size_t i = 0; teams && i < result->tree.count; i++)
		if (result->tree.regions[i].parent != SELFMON_NO_PARENT)
			teams[i] |= teams[result->tree.regions[i].parent];
	return teams;
}

static void add_tree(struct smi_exposition *out, struct smi_labels labels, const char *scope,
		     const struct selfmon_result_tree *tree)
{
	const bool *teams = tree == &out->writer->result->tree ? find_teams(out->writer) : NULL;

	labels.scope = scope;
	for (size_t i = 0; i < tree->count; i++) {
		struct smi_labels named = smi_labels_with(labels, "region", tree->regions[i].name);

		named = smi_labels_with(named, "path", smi_path_of(&out->writer->paths, tree, i));
		add_region(out, smi_labels_with(named, "team", teams && teams[i] ? "true" : NULL),
			   tree, i);
	}
}

static void add_benchmark(struct smi_exposition *out, struct smi_labels labels,
			  const struct selfmon_result_benchmark *benchmark)
{
	const struct smi_writer *writer = out->writer;

	labels.scope = "benchmark";
	labels = smi_labels_with(labels, "benchmark", benchmark->name);
	if (*smi_benchmark_flag(benchmark))
		add(out, &flag, smi_labels_with(labels, "flag", smi_benchmark_flag(benchmark)), 1);
	for (size_t i = 0; i < writer->result->event_count; i++) {
		struct smi_value value = smi_benchmark_median(benchmark, (int)i);
		struct series series = series_of(out, labels, i, value.status);

		add_figure(&series, median, "figure", "median", value.value);
		if (isnan(value.value))
			continue;
		add_figure(&series, median, "figure", "low", benchmark->series[i].low);
		add_figure(&series, median, "figure", "high", benchmark->series[i].high);
	}
	for (size_t i = 0; i < writer->metric_count; i++)
		add_metric(out, labels, &writer->metrics[i],
			   smi_benchmark_metric(&writer->metrics[i], benchmark));
	if (benchmark->bytes > 0)
		add(out, &rate, smi_labels_with(labels, "of", "bytes"),
		    smi_benchmark_rate(writer->result, benchmark, benchmark->bytes));
	if (benchmark->items > 0)
		add(out, &rate, smi_labels_with(labels, "of", "items"),
		    smi_benchmark_rate(writer->result, benchmark, benchmark->items));
	for (size_t i = 0; i < benchmark->counter_count; i++)
		add(out, &own, smi_labels_with(labels, "counter", benchmark->counters[i].name),
		    benchmark->counters[i].value);
}

static void add_times(struct smi_exposition *out, struct smi_labels labels, const uint64_t ns[4])
{
	static const char *const names[] = { "elapsed", "user", "system", "missed-system" };

	for (size_t i = 0; ns[0] && i < SMI_LENGTH(names); i++)
		add(out, &times, smi_labels_with(labels, "time", names[i]), (double)ns[i] / 1e9);
}

struct number {
	char text[24];
};

/* Empty, so that the label is left out, unless it is wanted. */
static struct number number(bool wanted, const char *prefix, uint64_t value)
{
	struct number out = { "" };

	if (wanted)
		snprintf(out.text, sizeof(out.text), *prefix ? "%s%" PRIx64 : "%s%" PRIu64, prefix,
			 value);
	return out;
}

static void add_command(struct smi_exposition *out, struct smi_labels labels, size_t index)
{
	const struct smi_writer *writer = out->writer;
	const struct selfmon_result_command *command = &writer->result->commands[index];
	struct number run = number(writer->result->command_count > 1, "", index + 1);

	labels.scope = "command";
	labels =
		smi_labels_with(smi_labels_with(labels, "command", command->line), "run", run.text);
	for (size_t i = 0; i < writer->result->event_count; i++) {
		struct smi_value count = smi_command_count(command, i);
		struct series series = series_of(out, labels, i, count.status);

		add_figure(&series, total, NULL, NULL, count.value);
		add_figure(&series, estimate, NULL, NULL, count.value);
	}
	for (size_t i = 0; i < writer->metric_count; i++)
		add_metric(out, labels, &writer->metrics[i],
			   smi_command_metric(&writer->metrics[i], command));
	add_times(out, labels,
		  (uint64_t[]){ command->elapsed_ns, command->user_ns, command->system_ns,
				smi_command_missed(writer->result, command) });
	add(out, &exit_status, labels,
	    command->signal ? 128.0 + command->signal : command->exit_status);
}

static void add_entry(struct smi_exposition *out, struct smi_labels labels,
		      const struct selfmon_result_entry *entry)
{
	struct number line = number(entry->line, "", entry->line);
	struct number tid = number(entry->tid, "", (unsigned)entry->tid);
	struct number address = number(entry->address, "0x", entry->address);
	struct number data = number(entry->data_address, "0x", entry->data_address);
	const char *const keys[][2] = {
		{ "symbol", entry->symbol }, { "module", entry->module }, { "file", entry->file },
		{ "line", line.text },       { "address", address.text }, { "data", data.text },
		{ "thread", entry->thread }, { "tid", tid.text },         { "mode", entry->mode },
	};

	for (size_t i = 0; i < SMI_LENGTH(keys); i++)
		labels = smi_labels_with(labels, keys[i][0], keys[i][1]);
	add(out, &samples, labels, (double)entry->samples);
}

static void add_profile(struct smi_exposition *out, struct smi_labels labels,
			const struct selfmon_result_profile *profile)
{
	labels.scope = "profile";
	labels = with_modes(smi_labels_with(labels, "event", profile->event), profile->modes);
	add(out, &sampling, with_status(labels, profile->status), 1);
	for (size_t i = 0; i < profile->entry_count; i++)
		add_entry(out, labels, &profile->entries[i]);
	add(out, &skipped, smi_labels_with(labels, "why", "lost"), (double)profile->lost);
	add(out, &skipped, smi_labels_with(labels, "why", "throttled"), (double)profile->throttled);
	add(out, &skipped, smi_labels_with(labels, "why", "unresolved"),
	    (double)profile->unresolved);
	add_times(out, with_status(labels, profile->status),
		  (uint64_t[]){ profile->elapsed_ns, profile->user_ns, profile->system_ns,
				smi_profile_missed(profile) });
}

static void add_thread(struct smi_exposition *out, struct smi_labels labels, size_t index)
{
	const struct selfmon_result_thread *thread = &out->writer->result->threads[index];
	struct number tid = number(true, "", (unsigned)thread->tid),
		      serial = number(true, "", index);

	/* The kernel gives a tid out again once its thread has gone. */
	labels = smi_labels_with(smi_labels_with(labels, "tid", tid.text), "index", serial.text);
	add_tree(out, smi_labels_with(labels, "thread", thread->name), "thread_region",
		 &thread->tree);
}

/* As with regions, the path keeps apart two names that read the same once escaped. */
static void add_unmatched(struct smi_exposition *out, struct smi_labels labels,
			  const struct selfmon_result_tally *tally)
{
	struct selfmon_result_region alone = { .name = tally->name, .parent = SELFMON_NO_PARENT };
	struct selfmon_result_tree tree = { .regions = &alone, .count = 1 };
	const char *path = smi_path_of(&out->writer->paths, &tree, 0);

	labels = smi_labels_with(labels, "region", tally->name);
	add(out, &unmatched, smi_labels_with(labels, "path", path), (double)tally->count);
}

void smi_write_prometheus(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	struct smi_exposition out = { .writer = writer };
	struct smi_labels labels = { .writer = writer, .scope = "region" };
	struct number pid, rank;

	/* The files of several processes may lie in one collector's directory. */
	if (result->process_count == 1 && result->tree.count) {
		pid = number(result->processes->rank < 0, "", (unsigned)result->processes->pid);
		rank = number(result->processes->rank >= 0, "", (unsigned)result->processes->rank);
		labels = smi_labels_with(smi_labels_with(labels, "pid", pid.text), "rank",
					 rank.text);
	}
	add_tree(&out, labels, "region", &result->tree);
	for (size_t i = 0; writer->opts.per_thread && i < result->thread_count; i++)
		add_thread(&out, labels, i);
	for (size_t i = 0; i < result->unmatched_count; i++)
		add_unmatched(&out, labels, &result->unmatched[i]);
	for (size_t i = 0; i < result->dropped_count; i++)
		add(&out, &dropped, smi_labels_with(labels, "what", result->dropped[i].name),
		    (double)result->dropped[i].count);
	for (size_t i = 0; i < result->benchmark_count; i++)
		add_benchmark(&out, labels, &result->benchmarks[i]);
	for (size_t i = 0; i < result->command_count; i++)
		add_command(&out, labels, i);
	if (result->profile)
		add_profile(&out, labels, result->profile);
	smi_exposition_finish(&out);
}
