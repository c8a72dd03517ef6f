/* SPDX-License-Identifier: MIT */
/*
 * Compares two builds of a benchmark program. Both run as servers on one core, and their benchmarks
 * take turns in pairs. Each launch of the two has its own addresses, and gives one sample.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "base/index.h"
#include "harness/pairs.h"
#include "harness/remote.h"
#include "result/result.h"

#define DEFAULT_SECONDS 0.35
#define MIN_LAUNCHES 6
#define MAX_LAUNCHES 200
#define LAUNCHES_IN_BUDGET 24 /* if starting them took no time */
#define MIN_PAIRS 3           /* in a launch */
/* For all benchmarks together. The interval is checked after each launch, so this is strict. */
#define FALSE_ALARMS 0.004
#define ABSENT SIZE_MAX

/* The benchmark of one name, in either build or in both. */
struct contest {
	const char *name, *stop;
	size_t places[2];                           /* among each server's cases */
	struct selfmon_result_benchmark entries[2]; /* as of the latest launch */
	struct smi_pairing_plan plan;
	struct smi_pair_samples *columns;
	uint64_t spent_ns;
};

struct job {
	struct smi_run run;
	char *const *const *commands;
	struct smi_remote remotes[2];
	size_t deciding;
	struct contest *contests;
	size_t contest_count, open_count;
	unsigned phase, launches;
	bool has_later_phase;
};

static void close_remotes(struct job *job)
{
	for (int side = 0; side < 2; side++) {
		smi_remote_close(&job->remotes[side]);
		job->has_later_phase |= job->remotes[side].has_later_phase;
		job->remotes[side].has_later_phase = false;
	}
}

/*
 * The servers start free, as they would by hand. This process then joins them on their core, which
 * so never goes idle. The padding moves their stacks even where the kernel does not.
 */
static int launch(struct job *job)
{
	int error = 0;

	close_remotes(job);
	smi_run_pin(&job->run, false);
	job->launches++;
	for (unsigned side = 0; side < 2; side++) {
		char padding[4200];

		snprintf(padding, sizeof(padding), "SELFMON_BENCH_PADDING=%0*d",
			 (int)((2 * job->launches + side) * 1552 % 4096), 0);
		if (!error)
			error = smi_remote_spawn(&job->remotes[side], job->commands[side], padding);
	}
	for (int side = 0; !error && side < 2; side++)
		error = smi_remote_greet(&job->remotes[side], &job->run, job->phase, -1);
	smi_run_pin(&job->run, true);
	return error;
}

static int add_contests(struct job *job, struct smi_index *names, int side)
{
	struct smi_run *run = &job->run;
	struct smi_remote *remote = &job->remotes[side];

	for (size_t i = 0; i < remote->case_count; i++) {
		const char *name = remote->cases[i].entry.name;
		struct contest *contest;
		size_t place;

		if (!smi_run_wants(run, name))
			continue;
		place = smi_index_place(names, 0, name, job->contest_count);
		if (place == job->contest_count &&
		    (contest = SMI_APPEND(&run->scratch, job->contests, job->contest_count)))
			*contest = (struct contest){ name, .places = { ABSENT, ABSENT } };
		if (place >= job->contest_count)
			return smi_no_memory();
		contest = &job->contests[place];
		contest->places[side] = i;
		job->open_count += side && contest->places[0] != ABSENT;
	}
	return 0;
}

static int find_contests(struct job *job)
{
	struct smi_index names = { 0 };
	int error = add_contests(job, &names, 0);

	if (!error)
		error = add_contests(job, &names, 1);
	smi_index_free(&names);
	return error;
}

static void add_sample(struct job *job, struct contest *contest, const struct smi_pairs *pairing)
{
	struct smi_arena *scratch = &job->run.scratch;
	size_t count = job->run.layout.column_count;

	if (!contest->columns)
		contest->columns = smi_arena_alloc(scratch, count, sizeof(*contest->columns));
	for (size_t i = 0; contest->columns && i < count; i++) {
		struct smi_pair_samples pairs = smi_pairing_samples(pairing, i),
					*all = &contest->columns[i];
		struct selfmon_comparison_row row;

		smi_samples_estimate(&job->run, &pairs, &row);
		if (isfinite(row.change))
			row.new_value =
				row.old_value + row.change * fmax(row.old_value, pairs.floor);
		for (int side = 0; side < 2; side++) {
			size_t known = all->count;
			double *added = SMI_APPEND(scratch, all->sides[side], known);

			if (!added)
				return;
			*added = side ? row.new_value : row.old_value;
		}
		all->count++;
		all->floor = pairs.floor;
		all->per = pairs.per;
		all->confidence = 1 - FALSE_ALARMS / (double)job->contest_count;
	}
}

static const char *stop_reason(struct job *job, const struct contest *contest)
{
	double spent = (double)contest->spent_ns / 1e9 / job->run.opts.seconds;
	const struct smi_pair_samples *samples = &contest->columns[job->deciding];
	bool has_few = samples->count < 2 * (size_t)MIN_LAUNCHES;
	struct selfmon_comparison_row row;

	if (job->run.scratch.failed || samples->count >= MAX_LAUNCHES)
		return "time limit";
	if (smi_samples_estimate(&job->run, samples, &row) < MIN_LAUNCHES)
		return has_few ? NULL : "time limit";
	/* One stray launch in six can hide any change, so a likely one gets twice as many. */
	return smi_verdict_stop(&row, job->run.opts.threshold, has_few ? fmin(spent, 1) : spent);
}

/* If one side fails, the other still has to show whether it does too. */
static void settle_failure(struct smi_pairs *pairing)
{
	for (int side = 0; side < 2; side++)
		if (!pairing->sides[side].entry.error)
			smi_trial_visit(&pairing->sides[side], 0);
}

static int run_contest(struct job *job, struct contest *contest)
{
	const struct smi_case *cases[] = { &job->remotes[0].cases[contest->places[0]],
					   &job->remotes[1].cases[contest->places[1]] };
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC), end;
	struct smi_pairs pairing;
	int error = smi_pairing_init(&pairing, &job->run, cases, &contest->plan);

	if (error)
		return error;
	pairing.sides[0].remote = &job->remotes[0];
	pairing.sides[1].remote = &job->remotes[1];
	smi_pairing_start(&pairing);
	end = smi_clock_ns(CLOCK_MONOTONIC) +
	      (uint64_t)(job->run.opts.seconds * 1e9 / LAUNCHES_IN_BUDGET);
	while (!smi_pairing_has_failed(&pairing) &&
	       (pairing.pairs < MIN_PAIRS || smi_clock_ns(CLOCK_MONOTONIC) < end))
		smi_pairing_step(&pairing);
	contest->spent_ns += smi_clock_ns(CLOCK_MONOTONIC) - start;
	if (smi_pairing_has_failed(&pairing)) {
		settle_failure(&pairing);
		contest->stop = "failure";
	} else {
		add_sample(job, contest, &pairing);
		contest->stop = stop_reason(job, contest);
	}
	for (int side = 0; contest->stop && side < 2; side++) {
		smi_trial_describe(&pairing.sides[side]);
		contest->entries[side] = pairing.sides[side].entry;
	}
	job->open_count -= !!contest->stop;
	return 0;
}

static bool is_open(const struct contest *contest)
{
	return !contest->stop && contest->places[0] != ABSENT && contest->places[1] != ABSENT;
}

/* Each open contest gets one sample. A benchmark that ends its program costs another launch. */
static int run_pass(struct job *job, bool is_launched, size_t total)
{
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC), share;
	int error = is_launched ? 0 : launch(job);

	share = (smi_clock_ns(CLOCK_MONOTONIC) - start) / job->open_count;
	for (size_t i = 0; !error && i < job->contest_count; i++) {
		struct contest *contest = &job->contests[i];

		if (!is_open(contest))
			continue;
		smi_run_progress(&job->run, contest->name,
				 1 - (double)job->open_count / (double)total);
		contest->spent_ns += share;
		if (job->remotes[0].socket < 0 || job->remotes[1].socket < 0)
			error = launch(job);
		if (!error)
			error = run_contest(job, contest);
	}
	return error;
}

static void report(struct job *job, struct selfmon_comparison *comparison, struct contest *contest)
{
	const struct selfmon_result_event *event = &job->run.result->events[job->deciding];
	struct selfmon_comparison_row row =
		smi_comparison_row(contest->name, event->name, event->unit);
	const struct selfmon_result_benchmark *old = contest->entries, *new = old + 1;

	row.decides = true;
	if (!contest->stop) {
		row.verdict = contest->places[0] == ABSENT ? SELFMON_ADDED : SELFMON_REMOVED;
		smi_comparison_add(comparison, &row);
	} else if (new->error && !new->skipped && (!old->error || old->skipped)) {
		smi_comparison_add_failure(comparison, &row, new->error);
	} else if (old->error || new->error) {
		const struct selfmon_result_benchmark *culprit = new->error ? new : old;

		row.remark = culprit->skipped ? "skipped" : "failed";
		smi_comparison_add(comparison, &row);
		smi_comparison_note(comparison, "%s %s in %s: %s", contest->name,
				    culprit->skipped ? "was skipped" : "failed",
				    job->remotes[culprit - old].name, culprit->error);
	} else {
		smi_verdict_add_rows(&job->run, comparison, contest->name, contest->columns,
				     job->deciding);
		smi_verdict_copy_warnings(comparison, old);
		smi_verdict_copy_warnings(comparison, new);
	}
}

static int choose_metric(struct job *job, const char *metric)
{
	int column =
		selfmon_result_find_event(job->run.result, metric ? metric : SELFMON_WALL_TIME);

	job->deciding = (size_t)column;
	if (column < 0)
		return smi_fail(ENOENT, "\"%.100s\" is not among the events; add it with --events",
				metric);
	if (job->run.layout.statuses[column])
		return smi_fail(ENODATA, "%.100s cannot be counted: %s", metric,
				smi_or_empty(job->run.result->events[column].reason));
	return 0;
}

/* Adds to common the number of benchmarks that both builds have. */
static int run_phase(struct job *job, struct selfmon_comparison *comparison, size_t *common)
{
	int error = launch(job);
	size_t total;

	if (error || (error = find_contests(job)))
		return error;
	total = job->open_count;
	*common += total;
	for (bool is_launched = true; !error && job->open_count; is_launched = false)
		error = run_pass(job, is_launched, total);
	for (size_t i = 0; !error && i < job->contest_count; i++)
		report(job, comparison, &job->contests[i]);
	job->contests = NULL;
	job->contest_count = 0;
	close_remotes(job);
	job->remotes[0] = job->remotes[1] = (struct smi_remote){ .socket = -1 };
	return error;
}

static int compare(struct job *job, struct selfmon_comparison **out, const char *metric)
{
	int error = smi_run_start(&job->run, false);
	struct selfmon_comparison *comparison;
	size_t common = 0;

	if (error || (error = choose_metric(job, metric)) ||
	    (error = smi_comparison_new(out, job->run.opts.threshold)))
		return error;
	comparison = *out;
	smi_verdict_copy_notes(comparison, job->run.result);
	do {
		job->has_later_phase = false;
		error = run_phase(job, comparison, &common);
		job->phase++;
	} while (!error && job->has_later_phase);
	if (!error && !common)
		return smi_fail(ENOENT, "the two builds have no benchmark in common%s",
				job->run.opts.filter ? " that the filter matches" : "");
	if (!error && comparison->undecided == common)
		return smi_fail(ENODATA, "no benchmark can be compared: %s",
				comparison->note_count
					? comparison->notes[comparison->note_count - 1]
					: "none has a value");
	smi_comparison_note(comparison, "Each build was launched %u times.", job->launches);
	return error;
}

int smi_compare_builds(struct selfmon_comparison **out, char *const *const commands[2],
		       const struct selfmon_bench_opts *opts, const char *metric)
{
	struct job job = { .commands = commands,
			   .remotes = { { .socket = -1 }, { .socket = -1 } } };
	struct selfmon_comparison *comparison = NULL;
	int error = smi_run_open(&job.run, opts, DEFAULT_SECONDS, -1);

	if (!error)
		error = compare(&job, &comparison, metric);
	close_remotes(&job);
	return smi_comparison_finish(comparison, smi_run_close(&job.run, error, NULL), out);
}
