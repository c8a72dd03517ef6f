/* SPDX-License-Identifier: MIT */
/* The course of a visit: sizing the rounds, warming up, and measuring. */
#include <math.h>

#include "base/average.h"
#include "harness/trial.h"

#define WARM_UP_NS 3000000       /* the shortest warm-up, in a benchmark's first visit */
#define LONG_ROUND_NS 20000000   /* a round this long needs no warm-up */
#define FREQUENT_PAUSES_NS 50000 /* pauses closer than this are frequent */
#define MAX_ITERATIONS ((uint64_t)1 << 40)
#define SHORT_ROUND 1.3 /* a round that should be this many times longer is still too short */
#define MAX_SLICES 16   /* after so many times its slice, a visit ends whatever was planned */
/* A pause that makes two system calls costs about this many times as much as one without. */
#define PLAIN_SHRINK 64

enum phase {
	SIZING,
	WARMING,
	MEASURING
};

/*
 * The state of one visit. Its length is planned in rounds. If it went by the clock, it would mostly
 * end just after a slow iteration, and so have more than its share of them.
 */
struct course {
	struct smi_trial *trial;
	enum phase phase;
	uint64_t slice_ns, start_ns, end_ns;
	uint64_t warm_iterations, rounds_left, announced;
	size_t lane;

	/* While sizing: the rounds so far at this size, and the fastest of them. */
	unsigned full_rounds;
	struct smi_round fastest;
	bool has_frequent_pauses;
};

/*
 * Each batch of hardware events gets a lane. Software events are counted in those same lanes, as
 * reading them before and after a round does not disturb the body. Reading them at frequent pauses
 * would, so they then get lanes of their own.
 */
static void lay_lanes(struct smi_trial_state *state, const struct smi_layout *layout,
		      bool frequent_pauses)
{
	struct smi_lane *lane = state->lanes;
	uint64_t software = 0, along;

	for (size_t i = 0; i < layout->batch_count; i++)
		if (layout->batches[i].kind != SMI_BATCH_PMU)
			software |= SMI_BIT(i);
	along = frequent_pauses ? 0 : software;
	for (size_t i = 0; i < layout->batch_count; i++)
		if (layout->batches[i].kind == SMI_BATCH_PMU)
			*lane++ = (struct smi_lane){ along | SMI_BIT(i), 1, true };
	if (lane == state->lanes)
		*lane++ = (struct smi_lane){ along, 1, true };
	SMI_FOR_EACH_BIT(i, software & ~along)
		*lane++ = (struct smi_lane){
			SMI_BIT(i), layout->batches[i].kind == SMI_BATCH_PLAIN ? PLAIN_SHRINK : 1,
			false
		};
	state->lane_count = (size_t)(lane - state->lanes);
}

/*
 * Plans a visit, and returns its iterations. It warms up again, as another benchmark has used the
 * caches and the branch predictor meanwhile.
 */
static uint64_t plan(struct course *course)
{
	const struct smi_trial *trial = course->trial;
	const struct smi_trial_state *state = &trial->state;
	uint64_t turns = 1 + course->slice_ns / (state->period_ns * state->lane_count + 1), total;

	course->lane = trial->rounds[SMI_BODY].count % state->lane_count;
	if (state->is_fixed) {
		course->rounds_left = 1;
		return state->iterations;
	}
	course->rounds_left = turns * state->lane_count;
	if (!trial->cold && state->period_ns < LONG_ROUND_NS)
		course->warm_iterations = (state->iterations * (5 + turns) + 9) / 10;
	total = course->warm_iterations;
	for (size_t lane = 0; lane < state->lane_count; lane++)
		total += turns * smi_trial_order(trial, lane).iterations;
	return total;
}

static void note_size(struct course *course, const struct smi_round *done)
{
	if (course->full_rounds++ && done->busy_ns >= course->fastest.busy_ns)
		return;
	course->fastest = *done;
	course->has_frequent_pauses = done->values[SMI_WALL] < done->pauses * FREQUENT_PAUSES_NS;
}

/* Makes the round longer, by at most a factor, if the fastest so far was too short. */
static bool grow(struct course *course, double most)
{
	struct smi_trial_state *state = &course->trial->state;
	double growth = (double)state->wanted_ns / (double)(course->fastest.busy_ns + 1);

	/* A loop that runs in batches may have gone past its order. */
	state->iterations = course->fastest.iterations;
	if (course->trial->cold || growth <= SHORT_ROUND || state->iterations >= MAX_ITERATIONS)
		return false;
	state->iterations = (uint64_t)ceil((double)state->iterations * fmin(growth, most));
	course->full_rounds = 0;
	return true;
}

/* The thread was free so far, so that any thread that the body has started is free too. */
static void finish_sizing(struct course *course)
{
	struct smi_trial *trial = course->trial;

	trial->state.period_ns = course->fastest.period_ns;
	lay_lanes(&trial->state, &trial->run->layout, !trial->cold && course->has_frequent_pauses);
	if (!trial->state.threaded)
		smi_run_pin(trial->run, true);
}

/*
 * Grows the round until it is long enough. That has to hold for several rounds, as one may have
 * been slow from touching new memory or from being preempted.
 */
static bool is_sized(struct course *course, const struct smi_round *done)
{
	note_size(course, done);
	if (grow(course, 10))
		return false;
	if (done->busy_ns >= LONG_ROUND_NS && course->full_rounds >= 2)
		return true;
	return course->full_rounds >= 3 && course->end_ns - course->start_ns >= WARM_UP_NS;
}

static bool measure(struct course *course, struct smi_round done)
{
	struct smi_trial *trial = course->trial;

	done.lane = (unsigned)course->lane;
	done.visit = trial->state.visits;
	smi_trial_keep(trial, SMI_BODY, &done);
	if (trial->state.pauses == 0)
		trial->state.pauses = done.pauses;
	course->lane = (course->lane + 1) % trial->state.lane_count;
	return --course->rounds_left &&
	       (course->lane || course->end_ns - course->start_ns < MAX_SLICES * course->slice_ns);
}

static void note_time(struct course *course, const struct smi_round *done)
{
	course->end_ns = smi_clock_ns(CLOCK_MONOTONIC);
	if (!done)
		course->start_ns = course->end_ns;
}

/* A function that was told its iterations has to run them all, so its visit ends its loop. */
static struct smi_order direct(void *context, const struct smi_round *done)
{
	struct course *course = context;
	struct smi_trial *trial = course->trial;

	note_time(course, done);
	if (course->phase == SIZING) {
		if (!done || !is_sized(course, done))
			return (struct smi_order){ .iterations = trial->state.iterations };
		finish_sizing(course);
		plan(course);
	} else if (course->phase == WARMING && !done && course->warm_iterations) {
		return (struct smi_order){ course->warm_iterations,
					   trial->state.lanes[course->lane].batches };
	} else if (course->phase == WARMING && done && course->announced &&
		   done->iterations >= course->announced) {
		/* The loop has run the whole call as one batch. */
		measure(course, *done);
	} else if (course->phase == MEASURING && !measure(course, *done) &&
		   !trial->source->family->is_spec) {
		return (struct smi_order){ 0 };
	}
	course->phase = MEASURING;
	return smi_trial_order(trial, course->lane);
}

static struct smi_order direct_sizing_call(void *context, const struct smi_round *done)
{
	struct course *course = context;

	note_time(course, done);
	if (done)
		note_size(course, done);
	return (struct smi_order){ .iterations = course->trial->state.iterations };
}

static bool has_failed(const struct smi_trial *trial)
{
	return *trial->state.remarks.failure || trial->run->scratch.failed;
}

/* Calls the function. Returns false if it turns out to have threads, and so has to start again. */
static bool call(struct course *course, smi_director *director, uint64_t announced)
{
	struct smi_trial *trial = course->trial;
	struct smi_trial_state *state = &trial->state;
	struct smi_visit visit = smi_trial_new_visit(trial, SMI_BODY);
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC), inside;

	visit.direct = director;
	visit.context = course;
	visit.announced = course->announced = announced;
	smi_run_pin(trial->run, !state->threaded && (state->lane_count || visit.threads > 1));
	smi_visit_run(&visit);
	inside = course->end_ns - course->start_ns;
	state->spent_ns += inside;
	state->set_up_ns =
		smi_least(state->set_up_ns, smi_clock_ns(CLOCK_MONOTONIC) - start - inside);
	if (!smi_trial_take_visit(trial, &visit) || has_failed(trial))
		return true;
	if (trial->run->pinned)
		smi_topology_free_strays(&trial->run->topology, visit.threads);
	smi_trial_restart(trial, 1);
	state->lane_count = 0;
	return false;
}

/* A function that is told its iterations needs a call for each size that is tried. */
static void size_by_calls(struct smi_trial *trial, const struct smi_bench_spec *spec)
{
	struct smi_trial_state *state = &trial->state;
	uint64_t rounds = 1, warm_ns = state->spent_ns + (uint64_t)(spec->warm_up_seconds * 1e9);
	struct course course;
	bool is_done = false;

	state->is_fixed = spec->iterations;
	for (bool is_first = true; !is_done && !has_failed(trial); is_first = false) {
		course = (struct course){ .trial = trial };
		state->iterations = state->is_fixed ? spec->iterations : state->iterations;
		is_done = call(&course, direct_sizing_call, rounds * state->iterations) &&
			  course.full_rounds &&
			  (state->is_fixed || (!grow(&course, 1000) && !is_first)) &&
			  state->spent_ns >= warm_ns;
		if (!state->is_fixed)
			rounds = course.fastest.busy_ns >= LONG_ROUND_NS ? 1 : 3;
		if (!state->is_fixed && !is_first && course.full_rounds &&
		    state->spent_ns < warm_ns)
			rounds += (warm_ns - state->spent_ns) / (course.fastest.period_ns + 1);
	}
	state->spent_ns -= smi_least(state->spent_ns, (uint64_t)(spec->warm_up_seconds * 1e9));
	if (is_done)
		finish_sizing(&course);
}

/* The next visit is planned by what a round took in this one, as a body may change its speed. */
static void update_period(struct smi_trial *trial, size_t first)
{
	const struct smi_rounds *rounds = &trial->rounds[SMI_BODY];
	double periods[32];
	size_t count = 0;

	for (size_t i = rounds->count; i-- > first && count < SMI_LENGTH(periods);)
		periods[count++] = (double)rounds->items[i].period_ns;
	if (count >= 3)
		trial->state.period_ns = (uint64_t)smi_median(periods, count);
}

void smi_trial_visit_here(struct smi_trial *trial, uint64_t slice_ns)
{
	const struct selfmon_bench_family *family = trial->source->family;
	bool is_done = !smi_trial_can_run(trial);

	while (!is_done) {
		struct course course = { trial, SIZING, .slice_ns = slice_ns };
		uint64_t iterations = 0;
		size_t first;

		if (family->is_spec && !trial->state.lane_count)
			size_by_calls(trial, &family->spec);
		if (has_failed(trial))
			return;
		if (trial->state.lane_count) {
			course.phase = WARMING;
			iterations = plan(&course);
		}
		first = trial->rounds[SMI_BODY].count;
		is_done = call(&course, direct, family->is_spec ? iterations : 0);
		update_period(trial, first);
	}
	if (!has_failed(trial))
		smi_trial_control(trial);
	trial->state.visits++;
}
