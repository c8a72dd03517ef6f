/* SPDX-License-Identifier: MIT */
/*
 * Under a budget, a hot region measures only a random part of its calls. The gaps between those are
 * geometric, so every call has the same chance, whatever period the program's work has.
 *
 * Now and then a thread reviews what it has spent. It finds the number of calls per region that it
 * can afford to measure. A region with fewer calls than that stays exact.
 */
#include <math.h>

#include "base/clock.h"
#include "region/recorder.h"

enum {
	EXACT_CALLS = 1000, /* the first calls of a region are always measured */
	MAX_PERIOD = 4096,
	/*
	 * A review is due after this many measured calls, and more with many regions; or this time.
	 */
	REVIEW_CALLS = 128,
	REVIEW_CALLS_PER_NODE = 16,
	REVIEW_NS = 20000000,
	/* A thread may save up the budget of this much time, or owe it. */
	CREDIT_NS = 50000000,
	LEVEL_ROUNDS = 6
};

/* A call that is seldom measured finds the caches and predictors cold, and costs this much more. */
#define COLD_FACTOR 1.5

static uint64_t calls_of(const struct smi_node *node)
{
	return node->steps / 2 + node->skipped;
}

static double recent_calls(const struct smi_node *node)
{
	return (double)(calls_of(node) - node->rest->sampling->calls_at_review);
}

/* This is splitmix64. It returns a number above 0 and up to 1. */
static float random_fraction(struct smi_budget *budget)
{
	uint64_t bits = budget->random += UINT64_C(0x9e3779b97f4a7c15);

	bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
	bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
	return (float)((bits >> 40) + 1) * 0x1p-24F;
}

static uint32_t draw_gap(struct smi_budget *budget, const struct smi_sampling *sampling)
{
	return sampling->period > 1
		       ? (uint32_t)(logf(random_fraction(budget)) * sampling->gap_scale)
		       : 0;
}

/* Shares out the calls that may be measured. What a region does not use goes to the others. */
static double find_level(const struct smi_budget *budget, double allowed)
{
	double level = allowed / (double)budget->active_count;

	for (int round = 0; round < LEVEL_ROUNDS; round++) {
		double left = allowed, hot = 0;

		for (struct smi_node *node = budget->active; node;
		     node = node->rest->sampling->next_active) {
			left -= recent_calls(node) <= level ? recent_calls(node) : 0;
			hot += recent_calls(node) > level;
		}
		if (hot == 0)
			break;
		level = left / hot;
	}
	return level;
}

static void set_periods(struct smi_budget *budget, double level)
{
	struct smi_node **link = &budget->active, *node;

	while ((node = *link)) {
		struct smi_sampling *sampling = node->rest->sampling;
		double period = fmin(ceil(recent_calls(node) / fmax(level, 1)), MAX_PERIOD);

		sampling->period =
			period > 1 && calls_of(node) >= EXACT_CALLS ? (uint32_t)period : 1;
		sampling->gap_scale = sampling->period > 1 ? 1 / logf(1 - 1 / (float)period) : 0;
		sampling->calls_at_review = calls_of(node);
		node->gap = draw_gap(budget, sampling);
		if (sampling->period > 1) {
			link = &sampling->next_active;
			continue;
		}
		*link = sampling->next_active;
		sampling->active = false;
		budget->active_count--;
	}
}

static SMI_NOINLINE void review(struct smi_recorder *recorder)
{
	struct smi_budget *budget = &recorder->budget;
	const struct smi_cost *costs = recorder->tracks[0].costs;
	double cost = fmax(1, recorder->armed ? COLD_FACTOR * costs[SMI_WEIGHTED].outer
					      : costs[SMI_SLOW].outer);
	uint64_t now_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);
	double earned = smi_config.budget * (double)smi_growth(budget->reviewed_ns, now_ns);
	double most = smi_config.budget * CREDIT_NS;

	budget->credit_ns = fmax(
		-most, fmin(most, budget->credit_ns + earned - cost * (double)budget->measured));
	set_periods(budget,
		    find_level(budget, fmax(earned + budget->credit_ns, earned / 2) / cost));
	budget->reviewed_ns = now_ns;
	budget->measured = 0;
}

static bool is_review_due(const struct smi_recorder *recorder)
{
	const struct smi_budget *budget = &recorder->budget;

	return budget->measured >= REVIEW_CALLS + REVIEW_CALLS_PER_NODE * budget->active_count ||
	       recorder->tracks[0].raw.value > budget->reviewed_ns + REVIEW_NS;
}

/* Calibration decides for itself which calls are skipped. Its inner region is the second level. */
static void set_up_trial(const struct smi_recorder *recorder, struct smi_node *node)
{
	node->rest->sampling->period =
		smi_way_kind(recorder->way) == SMI_WEIGHTED && node->rest->depth == 2 ? 2 : 1;
	node->rest->sampling->active = true;
}

static SMI_NOINLINE struct selfmon_scope *begin_measured(SMI_BEGIN_PARAMETERS)
{
	struct smi_budget *budget = &recorder->budget;
	struct smi_sampling *sampling = node->rest->sampling;

	if (recorder->calibrating)
		set_up_trial(recorder, node);
	if (!sampling->active) {
		sampling->active = true;
		sampling->period = 1;
		sampling->calls_at_review = calls_of(node);
		sampling->next_active = budget->active;
		SELFMON_HOT_BARRIER();
		budget->active = node;
		budget->active_count++;
	}
	node->rest->weight = sampling->period;
	if (sampling->period > 1)
		node->series[SMI_QUIET].window = 0;
	node->gap = draw_gap(budget, sampling);
	if (recorder->calibrating)
		node->gap = smi_way_kind(recorder->way) == SMI_SKIPPED && node->rest->depth == 2
				    ? MAX_PERIOD
				    : 0;
	else if (budget->measured++, is_review_due(recorder))
		review(recorder);
	return recorder->measure_begin(recorder->plan, scope, node, recorder);
}

/* The entry points skip the commonest calls themselves. */
struct selfmon_scope *smi_begin_budgeted(SMI_BEGIN_PARAMETERS)
{
	if (!node->gap)
		return begin_measured(plan, scope, node, recorder);
	smi_node_skip(node);
	scope->start = 0;
	smi_hand_back(recorder, node);
	return scope;
}

void smi_sampling_add(struct smi_sampling *sampling, const uint64_t *values, uint32_t weight)
{
	double w = weight, v = w * (w - 1);

	sampling->calls++;
	sampling->w += w;
	sampling->v += v;
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		struct smi_moments *sums = &sampling->slots[slot];
		double x = values[slot] == SELFMON_NO_VALUE ? 0 : (double)(int64_t)values[slot];

		sums->x += x;
		sums->wx += w * x;
		sums->vx += v * x;
		sums->vxx += v * x * x;
	}
}
