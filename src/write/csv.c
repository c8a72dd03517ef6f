/* SPDX-License-Identifier: MIT */
/* One table with a row per subject and event. It has the columns that its kinds of row need. */
#include <inttypes.h>
#include <math.h>

#include "write/writer.h"

enum part {
	REGIONS = 1,
	THREADS = 2,
	SPREADS = 4,
	BENCHMARKS = 8,
	COMMANDS = 16,
	PROFILE = 32,
	TEAMS = 64,
	SAMPLED = 128,
	UNENDED = 256,
	TAILS = 512,
	ALL = 1023
};

/* clang-format off */
#define COLUMNS(X) \
	X(kind, ALL) X(name, ALL) X(path, REGIONS) X(module, PROFILE) X(file, PROFILE) \
	X(line, PROFILE) X(address, PROFILE) X(data_address, PROFILE) X(thread, THREADS | PROFILE) \
	X(tid, THREADS | PROFILE) X(label, BENCHMARKS) X(event, ALL) X(unit, ALL) X(modes, ALL) \
	X(status, ALL) X(value, ALL) X(calls, REGIONS) X(measured_calls, SAMPLED) \
	X(unfinished_calls, UNENDED) X(abandoned_calls, UNENDED) X(items, REGIONS) \
	X(sum, REGIONS | COMMANDS) \
	X(self, REGIONS) X(overhead, REGIONS) X(net, REGIONS) X(self_net, REGIONS) X(min, REGIONS) \
	X(p50, REGIONS) X(p90, REGIONS) X(p99, REGIONS) X(p999, REGIONS) X(max, REGIONS) \
	X(tail_mean, TAILS) X(rest_mean, TAILS) X(imbalance, SPREADS) X(host_imbalance, SPREADS) \
	X(thread_imbalance, TEAMS) X(low, BENCHMARKS | SAMPLED) X(high, BENCHMARKS | SAMPLED) \
	X(rounds, BENCHMARKS) \
	X(discarded, BENCHMARKS) X(samples, PROFILE) X(percent, PROFILE) \
	X(flags, REGIONS | BENCHMARKS)
#define AS_INDEX(title, parts) COLUMN_##title,
#define AS_COLUMN(title, parts) { #title, parts },

enum column { COLUMNS(AS_INDEX) COLUMN_COUNT };
static const struct { const char *title; unsigned parts; } columns[] = { COLUMNS(AS_COLUMN) };
/* clang-format on */

/* A row is copied to make another about the same subject. */
struct row {
	struct smi_writer *writer;
	unsigned parts;
	const char *texts[COLUMN_COUNT];
	char numbers[COLUMN_COUNT][24];
};

static void set_real(struct row *row, enum column column, double value)
{
	if (isfinite(value))
		snprintf(row->numbers[column], sizeof(*row->numbers), "%.*g",
			 value == floor(value) ? 17 : 12, value);
}

static void set_count(struct row *row, enum column column, uint64_t value)
{
	snprintf(row->numbers[column], sizeof(*row->numbers), "%" PRIu64, value);
}

static bool starts_formula(const char *text)
{
	char first = text[strspn(text, " \t\n\"")];

	return first && strchr("=+-@", first);
}

/* Whether a spreadsheet would take the text for a number, a date or a truth value. */
static bool looks_like_value(const char *text)
{
	return (strpbrk(text, "0123456789") && !text[strspn(text, "0123456789 .,:/-+eE%$()")]) ||
	       !strcasecmp(text, "true") || !strcasecmp(text, "false");
}

/* An apostrophe keeps it text, also where a spreadsheet splits rows at semicolons or tabs. */
static void put_text(struct smi_writer *writer, const char *raw)
{
	const char *text = smi_clean(writer, raw, SMI_KEEP_LINES);
	bool quoted = strpbrk(text, ",;\"\n\t ");

	if (quoted)
		smi_put_char(writer->out, '"');
	if (starts_formula(text) || looks_like_value(text) || *text == '\t')
		smi_put_char(writer->out, '\'');
	for (const char *at = text; *at; at++) {
		if (*at == '"')
			smi_put_char(writer->out, '"');
		smi_put_char(writer->out, *at);
		if (strchr(";\t\n", *at) && !strchr("\t\n", at[1]) && starts_formula(at + 1))
			smi_put_char(writer->out, '\'');
	}
	if (quoted)
		smi_put_char(writer->out, '"');
}

static void put_row(const struct row *row)
{
	for (size_t i = 0; i < COLUMN_COUNT; i++) {
		if (!(columns[i].parts & row->parts) && columns[i].parts != ALL)
			continue;
		if (i)
			smi_put_char(row->writer->out, ',');
		if (row->texts[i])
			put_text(row->writer, row->texts[i]);
		else
			smi_put(row->writer->out, row->numbers[i]);
	}
	smi_put_char(row->writer->out, '\n');
}

static struct row about(const struct row *base, const char *kind, const char *name)
{
	struct row row = *base;

	row.texts[COLUMN_kind] = kind;
	row.texts[COLUMN_name] = name;
	return row;
}

static struct row for_event(const struct row *subject, size_t index, struct smi_value value)
{
	const struct selfmon_result_event *event = &subject->writer->result->events[index];
	struct row row = *subject;

	row.texts[COLUMN_event] = event->name;
	row.texts[COLUMN_unit] = event->unit;
	row.texts[COLUMN_modes] = selfmon_modes_name(event->modes);
	row.texts[COLUMN_status] = selfmon_status_name(value.status);
	set_real(&row, COLUMN_value, value.value * smi_event_scale(event));
	return row;
}

static void put_metric(const struct row *subject, size_t index, struct smi_value value)
{
	const struct selfmon_metric_use *use = &subject->writer->metrics[index];
	struct row row =
		for_event(subject, use->numerator, (struct smi_value){ NAN, value.status });

	row.texts[COLUMN_event] = use->metric->name;
	row.texts[COLUMN_unit] = use->metric->unit;
	set_real(&row, COLUMN_value, value.value);
	put_row(&row);
}

static void put_figure(const struct row *subject, const char *name, const char *unit, double value)
{
	struct row row = *subject;

	row.texts[COLUMN_event] = name;
	row.texts[COLUMN_unit] = unit;
	set_real(&row, COLUMN_value, value);
	if (!isnan(value))
		put_row(&row);
}

static void set_measure(struct row *row, const struct selfmon_result_measure *measure, double scale)
{
	set_real(row, COLUMN_sum, scale * (double)measure->sum);
	set_real(row, COLUMN_self, scale * (double)measure->self);
	set_real(row, COLUMN_overhead, scale * measure->overhead);
	set_real(row, COLUMN_net, scale * selfmon_measure_net(measure));
	set_real(row, COLUMN_self_net, scale * selfmon_measure_self_net(measure));
	set_real(row, COLUMN_min, scale * (double)measure->min);
	set_real(row, COLUMN_p50, scale * selfmon_measure_percentile(measure, 50));
	set_real(row, COLUMN_p90, scale * selfmon_measure_percentile(measure, 90));
	set_real(row, COLUMN_p99, scale * selfmon_measure_percentile(measure, 99));
	set_real(row, COLUMN_p999, scale * selfmon_measure_percentile(measure, 99.9));
	set_real(row, COLUMN_max, scale * (double)measure->max);
}

static void put_measure(const struct row *subject, const struct selfmon_result_tree *tree,
			size_t index, size_t event)
{
	static const char *const flags[] = { "", "in-noise", "inflated", "in-noise inflated" };
	static const enum column imbalances[SMI_SPREAD_KINDS] = { COLUMN_imbalance,
								  COLUMN_host_imbalance,
								  COLUMN_thread_imbalance };
	const struct selfmon_result *result = subject->writer->result;
	const struct selfmon_result_region *region = &tree->regions[index];
	const struct selfmon_result_measure *measure = &region->measures[event];
	double total = region->calls ? selfmon_measure_total(measure) : NAN;
	struct row row = for_event(subject, event, (struct smi_value){ total, measure->status });
	double scale = smi_event_scale(&result->events[event]);
	struct selfmon_tail tail;

	if (!isnan(total))
		set_measure(&row, measure, scale);
	if (region->skipped_calls) {
		set_real(&row, COLUMN_low, scale * smi_measure_low(measure));
		set_real(&row, COLUMN_high, scale * smi_measure_high(measure));
	}
	if (selfmon_result_tail(result, region, event, &tail)) {
		set_real(&row, COLUMN_tail_mean, scale * tail.mean);
		set_real(&row, COLUMN_rest_mean, scale * tail.rest);
	}
	row.texts[COLUMN_flags] = flags[selfmon_measure_in_noise(measure) + 2 * region->inflated];
	for (enum smi_spread_kind kind = 0; tree == &result->tree && kind < SMI_SPREAD_KINDS;
	     kind++) {
		const struct smi_spread *spread = smi_spread_of(row.writer, kind, index, event);

		if (spread)
			set_real(&row, imbalances[kind], smi_spread_imbalance(spread));
	}
	put_row(&row);
}

static void put_tree(const struct row *base, const char *kind,
		     const struct selfmon_result_tree *tree)
{
	struct smi_writer *writer = base->writer;

	for (size_t i = 0; i < tree->count; i++) {
		const struct selfmon_result_region *region = &tree->regions[i];
		struct row row = about(base, kind, region->name);

		row.texts[COLUMN_path] = smi_path_of(&writer->paths, tree, i);
		set_count(&row, COLUMN_calls, region->calls);
		set_count(&row, COLUMN_measured_calls, smi_measured_calls(region));
		set_count(&row, COLUMN_unfinished_calls, region->unfinished_calls);
		set_count(&row, COLUMN_abandoned_calls, region->abandoned_calls);
		if (region->items)
			set_count(&row, COLUMN_items, region->items);
		for (size_t event = 0; event < writer->result->event_count; event++)
			put_measure(&row, tree, i, event);
		for (size_t metric = 0; metric < writer->metric_count; metric++)
			put_metric(&row, metric,
				   smi_region_metric(&writer->metrics[metric], region));
	}
}

static void put_benchmark(const struct row *base, const struct selfmon_result_benchmark *benchmark)
{
	struct row subject = about(base, "benchmark", benchmark->name);
	struct smi_writer *writer = base->writer;

	subject.texts[COLUMN_label] = benchmark->label;
	subject.texts[COLUMN_flags] = smi_benchmark_flag(benchmark);
	for (size_t i = 0; i < writer->result->event_count; i++) {
		struct smi_value median = smi_benchmark_median(benchmark, (int)i);
		double scale = smi_event_scale(&writer->result->events[i]);
		struct row row = for_event(&subject, i, median);

		if (!isnan(median.value)) {
			set_real(&row, COLUMN_low, scale * benchmark->series[i].low);
			set_real(&row, COLUMN_high, scale * benchmark->series[i].high);
			set_count(&row, COLUMN_rounds, benchmark->series[i].round_count);
			set_count(&row, COLUMN_discarded, benchmark->discarded);
		}
		put_row(&row);
	}
	for (size_t i = 0; i < writer->metric_count; i++)
		put_metric(&subject, i, smi_benchmark_metric(&writer->metrics[i], benchmark));
	put_figure(&subject, "bytes", "B/s",
		   smi_benchmark_rate(writer->result, benchmark, benchmark->bytes));
	put_figure(&subject, "items", "1/s",
		   smi_benchmark_rate(writer->result, benchmark, benchmark->items));
	for (size_t i = 0; i < benchmark->counter_count; i++)
		put_figure(&subject, benchmark->counters[i].name, "", benchmark->counters[i].value);
}

static void put_command(const struct row *base, const struct selfmon_result_command *command)
{
	struct row subject = about(base, "command", command->line);
	struct smi_writer *writer = base->writer;

	for (size_t i = 0; i < writer->result->event_count; i++) {
		struct row row = for_event(&subject, i, smi_command_count(command, i));

		if (smi_has_value(command->counts[i].status))
			set_real(&row, COLUMN_sum,
				 smi_event_scale(&writer->result->events[i]) *
					 (double)command->counts[i].value);
		put_row(&row);
	}
	for (size_t i = 0; i < writer->metric_count; i++)
		put_metric(&subject, i, smi_command_metric(&writer->metrics[i], command));
	put_figure(&subject, "elapsed-time", "ns", (double)command->elapsed_ns);
	put_figure(&subject, "user-time", "ns", (double)command->user_ns);
	put_figure(&subject, "system-time", "ns", (double)command->system_ns);
	put_figure(&subject, "missed-system-time", "ns",
		   (double)smi_command_missed(writer->result, command));
}

static void put_tally(const struct row *base, const char *kind, const char *name, uint64_t count)
{
	struct row row = about(base, kind, name);

	set_count(&row, COLUMN_value, count);
	if (count)
		put_row(&row);
}

static void set_address(struct row *row, enum column column, uint64_t address)
{
	if (address)
		snprintf(row->numbers[column], sizeof(*row->numbers), "0x%" PRIx64, address);
}

static void put_profile(const struct row *base, const struct selfmon_result_profile *profile)
{
	for (size_t i = 0; i < profile->entry_count; i++) {
		const struct selfmon_result_entry *entry = &profile->entries[i];
		struct row row = about(base, "sample", entry->symbol);

		row.texts[COLUMN_module] = entry->module;
		row.texts[COLUMN_file] = entry->file;
		row.texts[COLUMN_thread] = entry->thread;
		row.texts[COLUMN_event] = profile->event;
		row.texts[COLUMN_unit] = profile->unit;
		row.texts[COLUMN_modes] =
			entry->mode ? entry->mode : selfmon_modes_name(profile->modes);
		row.texts[COLUMN_status] = selfmon_status_name(profile->status);
		set_real(&row, COLUMN_line, entry->line ? (double)entry->line : NAN);
		set_real(&row, COLUMN_tid, entry->tid ? (double)entry->tid : NAN);
		set_address(&row, COLUMN_address, entry->address);
		set_address(&row, COLUMN_data_address, entry->data_address);
		set_count(&row, COLUMN_value, entry->weight);
		set_count(&row, COLUMN_samples, entry->samples);
		set_real(&row, COLUMN_percent,
			 smi_profile_share(profile, entry->samples, entry->weight));
		put_row(&row);
	}
	put_tally(base, "dropped", "lost samples", profile->lost);
	put_tally(base, "dropped", "throttled samples", profile->throttled);
	put_tally(base, "dropped", "unresolved samples", profile->unresolved);
	put_tally(base, "dropped", "ns of system time", smi_profile_missed(profile));
}

static unsigned parts_of(const struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	unsigned parts = (result->benchmark_count ? BENCHMARKS : 0) |
			 (result->command_count ? COMMANDS : 0) | (result->profile ? PROFILE : 0);

	if (result->tree.count || !parts)
		parts |= REGIONS | (writer->opts.per_thread ? THREADS : 0) |
			 (writer->spreads[SMI_BY_PROCESS] ? SPREADS : 0) |
			 (writer->spreads[SMI_BY_THREAD] ? TEAMS : 0);
	for (size_t i = 0; i < result->tree.count; i++) {
		const struct selfmon_result_region *region = &result->tree.regions[i];
		struct smi_tail tail;

		parts |= (region->skipped_calls ? SAMPLED : 0) |
			 (region->unfinished_calls || region->abandoned_calls ? UNENDED : 0) |
			 (smi_tail_find(&tail, region, writer->wall) ? TAILS : 0);
	}
	return parts;
}

void smi_write_csv(struct smi_writer *writer)
{
	const struct selfmon_result *result = writer->result;
	struct row base = { .writer = writer, .parts = parts_of(writer) }, row = base;

	for (size_t i = 0; i < COLUMN_COUNT; i++)
		row.texts[i] = columns[i].title;
	put_row(&row);
	put_tree(&base, "region", &result->tree);
	for (size_t i = 0; writer->opts.per_thread && i < result->thread_count; i++) {
		row = base;
		row.texts[COLUMN_thread] = result->threads[i].name;
		set_real(&row, COLUMN_tid, result->threads[i].tid);
		put_tree(&row, "thread", &result->threads[i].tree);
	}
	for (size_t i = 0; i < result->benchmark_count; i++)
		put_benchmark(&base, &result->benchmarks[i]);
	for (size_t i = 0; i < result->command_count; i++)
		put_command(&base, &result->commands[i]);
	if (result->profile)
		put_profile(&base, result->profile);
	for (size_t i = 0; i < result->unmatched_count; i++)
		put_tally(&base, "unmatched", result->unmatched[i].name,
			  result->unmatched[i].count);
	for (size_t i = 0; i < result->dropped_count; i++)
		put_tally(&base, "dropped", result->dropped[i].name, result->dropped[i].count);
}
