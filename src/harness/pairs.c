/* SPDX-License-Identifier: MIT */
#include "harness/pairs.h"

#include <math.h>
#include <string.h>

#include "base/average.h"

#define ROUNDS 4000 /* how many rounds fill the time budget */
#define MIN_ROUND_NS 50000
#define PROBES_IN_BUDGET 20 /* a probe is a visit that looks for bursts */
#define MAX_PROBES 5
#define BURSTS_IN_VISIT 4
#define COMMON_BURSTS 0.1 /* a smaller share that both sides have is put down to the machine */

int smi_pairing_init(struct smi_pairs *pairing, struct smi_run *run,
		     const struct smi_case *const cases[2], struct smi_pairing_plan *plan)
{
	uint64_t round_ns = (uint64_t)fmax(run->opts.seconds * 1e9 / ROUNDS, MIN_ROUND_NS);
	int error = 0;

	*pairing = (struct smi_pairs){ .run = run,
				       .plan = plan,
				       .seed = (unsigned)smi_clock_ns(CLOCK_MONOTONIC) };
	for (int side = 0; !error && side < 2; side++) {
		error = smi_trial_init(&pairing->sides[side], run, cases[side], round_ns);
		pairing->sides[side].state.threaded = plan->threaded;
	}
	return error;
}

static void visit_both(struct smi_pairs *pairing, unsigned first, uint64_t slice_ns)
{
	for (unsigned i = 0; i < 2 && !smi_pairing_has_failed(pairing); i++)
		smi_trial_visit(&pairing->sides[first ^ i], slice_ns);
}

/* Returns how long a visit has to be to meet several of a side's bursts. */
static uint64_t slice_for(const struct smi_trial *trial, struct smi_bursts bursts)
{
	if (bursts.share < SMI_BURST_SHARE)
		return 0;
	return BURSTS_IN_VISIT * bursts.rounds * trial->state.period_ns / bursts.count;
}

/*
 * The visits of a pair are too short for a cost that comes once in many iterations. So longer ones
 * look for that first. If it is there, the pairs get longer too, and compare their means.
 */
static void probe(struct smi_pairs *pairing)
{
	uint64_t slice_ns = (uint64_t)(pairing->run->opts.seconds * 1e9 / PROBES_IN_BUDGET);
	struct smi_pairing_plan *plan = pairing->plan;
	struct smi_trial *a = &pairing->sides[0], *b = &pairing->sides[1];

	for (unsigned probes = 1; probes <= MAX_PROBES; probes++) {
		struct smi_bursts of_a, of_b;

		visit_both(pairing, probes % 2, slice_ns);
		if (smi_pairing_has_failed(pairing))
			return;
		of_a = smi_trial_bursts(a);
		of_b = smi_trial_bursts(b);
		plan->averaged = (of_a.matter || of_b.matter) &&
				 (fmax(of_a.share, of_b.share) >= COMMON_BURSTS ||
				  fabs(of_a.share - of_b.share) >= SMI_BURST_SHARE);
		plan->slice_ns = plan->averaged ? (uint64_t)fmax((double)slice_for(a, of_a),
								 (double)slice_for(b, of_b))
						: 0;
		/* One probe may have met a bad moment of the machine. */
		if (!plan->averaged || (probes > 1 && !of_a.are_in_doubt && !of_b.are_in_doubt &&
					fmax(of_a.share, of_b.share) >= COMMON_BURSTS))
			return;
	}
}

static void restart(struct smi_pairs *pairing)
{
	struct smi_pairing_plan *plan = pairing->plan;

	plan->threaded = pairing->sides[0].state.threaded || pairing->sides[1].state.threaded;
	for (int side = 0; side < 2; side++) {
		smi_trial_restart(&pairing->sides[side], plan->iterations[side]);
		pairing->sides[side].state.threaded = plan->threaded;
		pairing->sides[side].entry.averaged = plan->averaged;
	}
	pairing->pairs = 0;
}

static bool are_unequal(double a, double b)
{
	return a > 0 && b > 0 && smi_amounts_differ(a, b);
}

/* Sides that process different amounts in an iteration are judged per item, or else per byte. */
static const char *basis_of(const struct smi_remarks *a, const struct smi_remarks *b)
{
	if (are_unequal(a->items, b->items))
		return "item";
	return are_unequal(a->bytes, b->bytes) ? "byte" : "iteration";
}

/* Bodies of about the same speed get the same number of iterations, and so the same work. */
void smi_pairing_start(struct smi_pairs *pairing)
{
	uint64_t *iterations = pairing->plan->iterations, fewer, more;

	if (*iterations) {
		visit_both(pairing, 0, 0);
	} else {
		probe(pairing);
		pairing->plan->per = basis_of(&pairing->sides[0].state.remarks,
					      &pairing->sides[1].state.remarks);
		iterations[0] = pairing->sides[0].state.iterations;
		iterations[1] = pairing->sides[1].state.iterations;
		fewer = smi_least(iterations[0], iterations[1]);
		more = iterations[0] + iterations[1] - fewer;
		if (more <= 4 * fewer)
			iterations[0] = iterations[1] = more;
	}
	restart(pairing);
}

/*
 * A benchmark with a slow set-up gets longer visits, as long as the budget still allows enough
 * pairs. The order is random, as a fixed one could fall into step with a timer interrupt.
 */
void smi_pairing_step(struct smi_pairs *pairing)
{
	const struct smi_trial_state *a = &pairing->sides[0].state, *b = &pairing->sides[1].state;
	double slice_ns = fmin((double)(a->set_up_ns + b->set_up_ns) / 2,
			       pairing->run->opts.seconds * 1e9 / (8 * SMI_MIN_PAIRS));
	unsigned random = (unsigned)rand_r(&pairing->seed) >> 8;

	/* Long visits vary in length, so that they do not fall into step with the bursts. */
	slice_ns =
		fmax(slice_ns, (double)pairing->plan->slice_ns * (1 + (random >> 1 & 63) / 256.0));
	visit_both(pairing, random & 1, (uint64_t)slice_ns);
	pairing->pairs++;
	if (!smi_pairing_has_failed(pairing) &&
	    a->threaded + b->threaded != 2 * pairing->plan->threaded)
		restart(pairing);
}

static void take_by_visit(double *out, const struct smi_pairs *pairing, struct smi_column *column,
			  double add, double amount)
{
	for (unsigned visit = 0; visit < pairing->pairs; visit++)
		out[visit] = NAN;
	for (size_t first = 0, end = 0; first < column->count; first = end) {
		double *values = column->values + first, value;

		while (end < column->count && column->visits[end] == column->visits[first])
			end++;
		value = pairing->plan->averaged ? smi_mean(values, end - first)
						: smi_median(values, end - first);
		if (column->visits[first] < pairing->pairs)
			out[column->visits[first]] = fmax(value + add, 0) / amount;
	}
}

static double amount_of(const struct smi_pairs *pairing, int side)
{
	const struct smi_remarks *remarks = &pairing->sides[side].state.remarks;

	if (!strcmp(pairing->plan->per, "iteration"))
		return 1;
	return !strcmp(pairing->plan->per, "item") ? remarks->items : remarks->bytes;
}

/*
 * The two sides have separate estimates of the same overhead. Their difference would bias every
 * pair alike, so both use the mean.
 */
struct smi_pair_samples smi_pairing_samples(const struct smi_pairs *pairing, size_t column)
{
	struct smi_pair_samples samples = { .count = pairing->pairs, .per = pairing->plan->per };
	struct smi_column sides[2];
	double amounts[] = { amount_of(pairing, 0), amount_of(pairing, 1) }, gap;

	for (int side = 0; side < 2; side++)
		sides[side] =
			smi_column_take(&pairing->sides[side], column, 0, pairing->plan->averaged);
	gap = sides[0].overhead - sides[1].overhead;
	if (fabs(gap) > 0.6 * fmax(sides[0].overhead, sides[1].overhead) ||
	    !smi_column_varies(sides))
		gap = 0;
	if (smi_column_varies(sides))
		samples.floor = sides[0].overhead / amounts[0];
	for (int side = 0; side < 2; side++) {
		samples.sides[side] =
			smi_arena_alloc(&pairing->run->scratch, samples.count + 1, sizeof(double));
		if (samples.sides[side])
			take_by_visit(samples.sides[side], pairing, &sides[side],
				      side ? -gap / 2 : gap / 2, amounts[side]);
		smi_column_free(&sides[side]);
	}
	samples.count = pairing->run->scratch.failed ? 0 : samples.count;
	return samples;
}
