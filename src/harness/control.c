/* SPDX-License-Identifier: MIT */
/* Control rounds run the loop without a body, to measure what must be subtracted. */
#include <math.h>
#include <stdio.h>

#include "compare/compare.h"
#include "harness/trial.h"

#define WARM_ITERATIONS 64
#define FIRST_ROUNDS 7 /* in each lane, after the first visit */
#define LATER_ROUNDS 2
#define MAX_ROUNDS 64 /* in each lane */
#define MAX_ITERATIONS (1 << 22)

struct course {
	struct smi_trial *trial;
	enum smi_round_kind control;
	size_t lane, left;
	bool warm;
};

static struct smi_order direct(void *context, const struct smi_round *done)
{
	struct course *course = context;
	struct smi_trial *trial = course->trial;
	struct smi_order order = smi_trial_order(trial, course->lane);

	if (done && course->warm) {
		struct smi_round round = *done;

		round.lane = (unsigned)course->lane;
		smi_trial_keep(trial, course->control, &round);
		course->left--;
	}
	course->warm = done;
	if (course->control != SMI_CONTROL_EMPTY)
		order.iterations = (uint64_t)ceil((double)order.iterations * trial->state.pauses);
	order.iterations = smi_least(order.iterations, done ? MAX_ITERATIONS : WARM_ITERATIONS);
	return course->left ? order : (struct smi_order){ 0 };
}

static void run_control(struct smi_trial *trial, enum smi_round_kind control)
{
	size_t known = trial->rounds[control].count / trial->state.lane_count;

	/* Control rounds get rarer with each visit, so that they are spread over the whole run. */
	if (known && (known + LATER_ROUNDS > MAX_ROUNDS ||
		      (known > 24 && trial->state.visits < known * known / 8)))
		return;
	for (size_t lane = 0; lane < trial->state.lane_count; lane++) {
		struct course course = { trial, control, lane, known ? LATER_ROUNDS : FIRST_ROUNDS,
					 false };
		struct smi_visit visit = smi_trial_new_visit(trial, control);

		visit.direct = direct;
		visit.context = &course;
		smi_visit_run(&visit);
		if (*visit.remarks.failure)
			snprintf(trial->state.remarks.failure, sizeof(visit.remarks.failure),
				 "its empty loop failed: %.400s", visit.remarks.failure);
	}
}

void smi_trial_control(struct smi_trial *trial)
{
	run_control(trial, SMI_CONTROL_EMPTY);
	if (trial->state.pauses == 0)
		return;
	run_control(trial, SMI_CONTROL_SHORT);
	run_control(trial, SMI_CONTROL_PAUSING);
}

static double quantile(const struct smi_rounds *rounds, size_t lane, size_t column, double share)
{
	double values[MAX_ROUNDS];
	size_t count = 0;

	for (size_t i = 0; i < rounds->count && count < MAX_ROUNDS; i++)
		if (rounds->items[i].lane == lane && !isnan(rounds->items[i].values[column]))
			values[count++] = rounds->items[i].values[column];
	smi_stats_sort(values, count);
	return smi_stats_quantile(values, count, share);
}

/*
 * A busy SMT sibling halves the speed of an empty loop, while a real body hides most of the loop's
 * cost. So a low quantile is used, which is about the same in every run.
 */
struct smi_overhead smi_trial_overhead(const struct smi_trial *trial, size_t lane, size_t column)
{
	const struct smi_rounds *controls = trial->rounds;
	struct smi_overhead overhead = { quantile(&controls[SMI_CONTROL_EMPTY], lane, column, 0.2),
					 0 };

	if (column == SMI_WALL && trial->state.remarks.manual)
		return (struct smi_overhead){ 0 };
	if (trial->state.pauses > 0)
		overhead.pause = quantile(&controls[SMI_CONTROL_PAUSING], lane, column, 0.5) -
				 quantile(&controls[SMI_CONTROL_SHORT], lane, column, 0.5);
	return overhead;
}
