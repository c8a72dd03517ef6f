/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "harness/trial.h"
#include "result/result.h"

#define WARM_UP_NS 3000000       /* the shortest warm-up, in a benchmark's first visit */
#define LONG_ROUND_NS 20000000   /* a round this long needs no warm-up */
#define FREQUENT_PAUSES_NS 50000 /* pauses closer than this are frequent */
#define MAX_ITERATIONS ((uint64_t)1 << 40)
/*
 * Rounds with several threads are this much longer, as threads take tens of microseconds to meet.
 */
#define TEAM_ROUND_FACTOR 4
/* A pause that makes two system calls costs about this many times as much as one without. */
#define PLAIN_SHRINK 64

enum phase {
	SIZING,
	WARMING,
	MEASURING
};

/* The state of one visit. */
struct course {
	struct smi_trial *trial;
	enum phase phase;
	uint64_t slice_ns, start_ns, measuring_ns, end_ns;
	unsigned full_rounds;
	size_t lane;
};

int smi_trial_init(struct smi_trial *trial, struct smi_run *run, const struct smi_case *from,
		   uint64_t round_ns)
{
	*trial = (struct smi_trial){
		.run = run,
		.family = from->family,
		.entry = from->entry,
		.cold = run->opts.cold || from->family->cold,
		.iterations = 1,
		.round_ns = from->entry.threads > 1 ? round_ns * TEAM_ROUND_FACTOR : round_ns,
		.set_up_ns = UINT64_MAX,
	};
	if (trial->family->working_sets && !trial->entry.has_argument) {
		trial->entry.error = "this machine does not tell its cache sizes";
		trial->entry.skipped = true;
	}
	return trial->cold ? smi_evictor_open(&run->evictor, &run->topology) : 0;
}

static void add_lane(struct smi_trial *trial, struct smi_lane lane)
{
	struct smi_lane *added = SMI_APPEND(&trial->run->scratch, trial->lanes, trial->lane_count);

	if (added)
		*added = lane;
}

/*
 * Each batch of hardware events gets a lane. Software events are counted in those same lanes, as
 * reading them before and after a round does not disturb the body. Reading them at frequent pauses
 * would, so they then get lanes of their own.
 */
static void lay_lanes(struct smi_trial *trial, bool frequent_pauses)
{
	const struct smi_layout *layout = &trial->run->layout;
	uint64_t software = 0, along;

	for (size_t i = 0; i < layout->batch_count; i++)
		if (layout->batches[i].kind != SMI_BATCH_PMU)
			software |= (uint64_t)1 << i;
	along = frequent_pauses ? 0 : software;
	for (size_t i = 0; i < layout->batch_count; i++)
		if (layout->batches[i].kind == SMI_BATCH_PMU)
			add_lane(trial, (struct smi_lane){ along | (uint64_t)1 << i, 1, true });
	if (!trial->lane_count)
		add_lane(trial, (struct smi_lane){ along, 1, true });
	SMI_FOR_EACH_BIT(i, software & ~along)
		add_lane(trial, (struct smi_lane){ (uint64_t)1 << i,
						   layout->batches[i].kind == SMI_BATCH_PLAIN
							   ? PLAIN_SHRINK
							   : 1,
						   false });
}

struct smi_order smi_trial_order(const struct smi_trial *trial, size_t lane)
{
	unsigned shrink = trial->lanes[lane].shrink;

	return (struct smi_order){ (trial->iterations + shrink - 1) / shrink,
				   trial->lanes[lane].batches };
}

/*
 * Grows the round until it is long enough. That has to hold for several rounds, as one may have
 * been slow from touching new memory or from being preempted.
 */
static bool is_sized(struct course *course, const struct smi_round *done, uint64_t now)
{
	struct smi_trial *trial = course->trial;
	double growth = (double)trial->round_ns / (double)(done->busy_ns + 1);

	if (!trial->cold && growth > 1.3 && trial->iterations < MAX_ITERATIONS) {
		trial->iterations = (uint64_t)ceil((double)trial->iterations * fmin(growth, 10));
		course->full_rounds = 0;
		return false;
	}
	course->full_rounds++;
	if (done->busy_ns >= LONG_ROUND_NS && course->full_rounds >= 2)
		return true;
	return course->full_rounds >= 3 && now - course->start_ns >= WARM_UP_NS;
}

void smi_trial_keep(struct smi_trial *trial, struct smi_rounds *rounds,
		    const struct smi_round *round, size_t lane, size_t rows)
{
	struct smi_arena *scratch = &trial->run->scratch;
	size_t cells = rows * trial->run->layout.column_count;
	double *values = smi_arena_alloc(scratch, cells, sizeof(*values));
	struct smi_round *kept = values ? SMI_APPEND(scratch, rounds->items, rounds->count) : NULL;

	if (!kept)
		return;
	*kept = *round;
	kept->values = memcpy(values, round->values, cells * sizeof(*values));
	kept->lane = (unsigned)lane;
	kept->visit = trial->visits;
}

static struct smi_order start_measuring(struct course *course, uint64_t now)
{
	course->phase = MEASURING;
	course->measuring_ns = now;
	return smi_trial_order(course->trial, 0);
}

static struct smi_order size(struct course *course, const struct smi_round *done, uint64_t now)
{
	struct smi_trial *trial = course->trial;

	if (!done || !is_sized(course, done, now))
		return (struct smi_order){ .iterations = trial->iterations };
	trial->round_ns = done->elapsed_ns;
	lay_lanes(trial,
		  !trial->cold && done->values[SMI_WALL] < done->pauses * FREQUENT_PAUSES_NS);
	return trial->lane_count ? start_measuring(course, now) : (struct smi_order){ 0 };
}

/*
 * Each visit warms up again, as another benchmark has used the caches and the branch predictor
 * meanwhile.
 */
static struct smi_order warm(struct course *course, const struct smi_round *done, uint64_t now)
{
	struct smi_order order = smi_trial_order(course->trial, 0);

	if (course->trial->cold || course->trial->round_ns >= LONG_ROUND_NS ||
	    (done && now - course->start_ns >= course->slice_ns / 10))
		return start_measuring(course, now);
	order.iterations = (order.iterations + 1) / 2;
	return order;
}

static struct smi_order measure(struct course *course, const struct smi_round *done, uint64_t now)
{
	struct smi_trial *trial = course->trial;
	unsigned threads = trial->entry.threads;

	smi_trial_keep(trial, &trial->rounds, done, course->lane, threads > 1 ? threads + 1 : 1);
	trial->blocked += done->blocked;
	if (trial->pauses == 0)
		trial->pauses = done->pauses;
	course->lane = (course->lane + 1) % trial->lane_count;
	if (!course->lane && now - course->measuring_ns >= course->slice_ns)
		return (struct smi_order){ 0 };
	return smi_trial_order(trial, course->lane);
}

static struct smi_order direct(void *context, const struct smi_round *done)
{
	struct course *course = context;
	uint64_t now = smi_clock_ns(CLOCK_MONOTONIC);

	course->end_ns = now;
	if (!done)
		course->start_ns = now;
	if (course->phase == SIZING)
		return size(course, done, now);
	if (course->phase == WARMING || !done)
		return warm(course, done, now);
	return measure(course, done, now);
}

struct smi_visit smi_trial_new_visit(const struct smi_trial *trial)
{
	return (struct smi_visit){
		.threads = 1,
		.meter = &trial->run->meter,
		.topology = &trial->run->topology,
		.pinned = trial->run->pinned,
	};
}

static void take_remarks(struct smi_trial *trial, const struct smi_visit *visit)
{
	struct selfmon_result *result = trial->run->result;

	trial->entry.bytes = visit->bytes;
	trial->entry.items = visit->items;
	if (*visit->label && !trial->visits)
		trial->entry.label = selfmon_result_copy(result, visit->label);
	if (!*visit->failure)
		return;
	trial->entry.skipped = visit->skipped;
	trial->entry.error = selfmon_result_copy(result, visit->failure);
}

void smi_trial_visit(struct smi_trial *trial, uint64_t slice_ns)
{
	struct course course = { trial, trial->lane_count ? WARMING : SIZING,
				 .slice_ns = slice_ns };
	struct smi_visit visit = smi_trial_new_visit(trial);
	uint64_t start = smi_clock_ns(CLOCK_MONOTONIC), inside, outside;

	visit.function = trial->family->function;
	visit.argument = trial->entry.argument;
	visit.threads = trial->entry.threads;
	visit.evictor = trial->cold ? &trial->run->evictor : NULL;
	visit.direct = direct;
	visit.context = &course;
	smi_visit_run(&visit);
	inside = course.end_ns - course.start_ns;
	outside = smi_clock_ns(CLOCK_MONOTONIC) - start - inside;
	trial->spent_ns += inside;
	if (outside < trial->set_up_ns)
		trial->set_up_ns = outside;
	take_remarks(trial, &visit);
	if (trial->run->scratch.failed || smi_result_check(trial->run->result))
		trial->entry.error = "memory ran out";
	if (!trial->entry.error)
		smi_trial_control(trial);
	trial->visits++;
}

void smi_trial_restart(struct smi_trial *trial, uint64_t iterations)
{
	trial->iterations = iterations;
	trial->rounds = (struct smi_rounds){ 0 };
	memset(trial->controls, 0, sizeof(trial->controls));
	trial->blocked = 0;
	trial->visits = 0;
}
