/* SPDX-License-Identifier: MIT */
/*
 * Running many benchmarks. A machine's speed drifts over seconds, so they take turns in short
 * visits. Each then samples the whole run instead of one moment of it.
 */
#include <errno.h>
#include <math.h>
#include <string.h>

#include "harness/column.h"

#define DEFAULT_SECONDS 0.15
#define ROUNDS 1000 /* how many rounds fill the time budget */
#define MIN_ROUND_NS 100000
#define VISITS 16     /* how many visits fill it */
#define MIN_VISITS 10 /* the visits before an interval is trusted */
#define PROBES 4      /* how many probes would fill it */
#define BURSTS_IN_VISIT 16
#define SET_UP_COST 4 /* a visit measures for at least this many times its set-up */
#define OVERTIME                                                                                   \
	10 /* how many time budgets may go into SMI_MIN_ROUNDS rounds, or into rare bursts */

static uint64_t budget_ns(const struct smi_run *run)
{
	return (uint64_t)(run->opts.seconds * 1e9) + 1;
}

static uint64_t budget_of(const struct smi_trial *trial)
{
	const struct smi_bench_spec *spec = &trial->source->family->spec;
	uint64_t budget =
		spec->seconds > 0 ? (uint64_t)(spec->seconds * 1e9) + 1 : budget_ns(trial->run);

	return budget * (spec->repetitions > 1 ? spec->repetitions : 1);
}

static uint64_t slice_ns(const struct smi_trial *trial)
{
	uint64_t budget = budget_of(trial), slice = budget / VISITS;
	uint64_t left = budget > trial->state.spent_ns ? budget - trial->state.spent_ns : 0;
	uint64_t fewest = SMI_MIN_ROUNDS * trial->state.period_ns * trial->state.lane_count;

	if (trial->long_slice_ns)
		return trial->long_slice_ns;
	if (trial->state.visits == 1)
		slice = smi_trial_probe_ns(trial, budget / PROBES, budget);
	if (!trial->state.visits || trial->state.set_up_ns * SET_UP_COST <= slice)
		return slice;
	if (left < fewest)
		left = fewest;
	return trial->state.set_up_ns * SET_UP_COST < left ? trial->state.set_up_ns * SET_UP_COST
							   : left;
}

/* Short visits have too few bursts if each call starts afresh, so their rounds are dropped. */
static bool lengthen_visits(struct smi_trial *trial, struct smi_bursts bursts)
{
	uint64_t wanted = BURSTS_IN_VISIT * smi_trial_burst_gap_ns(trial, bursts);

	if (!bursts.matter || trial->long_slice_ns || trial->state.is_fixed ||
	    trial->state.period_ns > budget_of(trial) / VISITS)
		return false;
	trial->long_slice_ns = smi_least(wanted + budget_of(trial) / VISITS, 2 * budget_of(trial));
	smi_trial_restart(trial, trial->state.iterations);
	return true;
}

/* Why the trial should stop, or NULL. */
static const char *stop_reason(struct smi_trial *trial, struct smi_bursts bursts)
{
	const struct smi_bench_spec *spec = &trial->source->family->spec;
	const struct smi_trial_state *state = &trial->state;
	struct smi_column wall = smi_column_take(trial, SMI_WALL, 0, bursts.matter);
	struct smi_estimate time = smi_column_estimate(&wall);
	uint64_t budget = budget_of(trial);
	bool enough = wall.count >= SMI_MIN_ROUNDS && !bursts.are_in_doubt;
	bool believed = state->visits >= MIN_VISITS || state->spent_ns >= budget * 2 / 3;

	smi_column_free(&wall);
	trial->entry.averaged = bursts.matter;
	if (wall.count < spec->repetitions && state->visits < OVERTIME * spec->repetitions)
		return NULL;
	if (enough && believed && spec->seconds == 0 &&
	    (time.high - time.low) / 2 <= trial->run->opts.precision * (time.value + wall.loop))
		return "converged";
	if (state->spent_ns < budget && !(enough && state->is_fixed && state->visits >= VISITS))
		return NULL;
	if (enough || (state->spent_ns >= OVERTIME * budget && state->visits >= 3))
		return "time limit";
	return NULL;
}

static bool is_done(const struct smi_trial *trial)
{
	return trial->entry.error || trial->entry.stop;
}

static double share_done(const struct smi_trial *trial)
{
	return is_done(trial) ? 1
			      : fmin((double)trial->state.spent_ns / (double)budget_of(trial), 1);
}

static void take_turn(struct smi_trial *trial)
{
	struct smi_bursts bursts;

	smi_trial_visit(trial, slice_ns(trial));
	if (trial->entry.error)
		return;
	bursts = smi_trial_bursts(trial);
	if (!lengthen_visits(trial, bursts))
		trial->entry.stop = stop_reason(trial, bursts);
}

static void take_turns(struct smi_run *run, struct smi_trial *trials)
{
	double done = 0;

	for (bool more = true; more;) {
		more = false;
		for (struct smi_trial *trial = trials; trial < trials + run->case_count; trial++) {
			if (is_done(trial))
				continue;
			smi_run_progress(run, trial->entry.name, done / (double)run->case_count);
			done -= share_done(trial);
			take_turn(trial);
			done += share_done(trial);
			more = true;
		}
	}
}

static int run_suite(struct smi_run *run)
{
	struct smi_trial *trials = smi_arena_alloc(&run->scratch, run->case_count, sizeof(*trials));
	uint64_t round_ns = budget_ns(run) / ROUNDS;
	int error = trials ? smi_run_start(run, true) : -ENOMEM;

	for (size_t i = 0; !error && i < run->case_count; i++)
		error = smi_trial_init(&trials[i], run, &run->cases[i],
				       round_ns > MIN_ROUND_NS ? round_ns : MIN_ROUND_NS);
	if (error)
		return error;
	take_turns(run, trials);
	for (size_t i = 0; i < run->case_count; i++)
		smi_trial_summarize(&trials[i]);
	return 0;
}

static int open_run(struct smi_run *run, const struct selfmon_bench_opts *opts)
{
	int error = smi_run_open(run, opts, DEFAULT_SECONDS, -1);

	return error ? error : smi_run_find_cases(run);
}

int selfmon_bench_run(struct selfmon_result **out, const struct selfmon_bench_opts *opts)
{
	struct smi_run run;
	int error = open_run(&run, opts);

	return smi_run_close(&run, error ? error : run_suite(&run), out);
}

int selfmon_bench_list(struct selfmon_result **out, const struct selfmon_bench_opts *opts)
{
	struct smi_run run;
	int error = open_run(&run, opts);

	for (size_t i = 0; !error && i < run.case_count; i++) {
		struct selfmon_result_benchmark *entry = SELFMON_RESULT_APPEND(
			run.result, run.result->benchmarks, run.result->benchmark_count);

		if (entry)
			*entry = run.cases[i].entry;
	}
	return smi_run_close(&run, error, out);
}

const struct selfmon_result_benchmark *selfmon_bench_find(const struct selfmon_result *result,
							  const char *name)
{
	for (size_t i = 0; i < result->benchmark_count; i++)
		if (result->benchmarks[i].name && !strcmp(result->benchmarks[i].name, name))
			return &result->benchmarks[i];
	return NULL;
}

double selfmon_bench_median(const struct selfmon_result *result, const char *name,
			    const char *event)
{
	const struct selfmon_result_benchmark *benchmark = selfmon_bench_find(result, name);
	int index = selfmon_result_find_event(result, event);

	if (!benchmark || !benchmark->series || index < 0 ||
	    (benchmark->series[index].status != SELFMON_EXACT &&
	     benchmark->series[index].status != SELFMON_SIMULATED))
		return NAN;
	return benchmark->series[index].median;
}
