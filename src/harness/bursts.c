/* SPDX-License-Identifier: MIT */
/*
 * A burst is a round that takes much longer than its neighbours, by the benchmark's own doing: it
 * sleeps, flushes or grows a table. A median would miss that cost.
 */
#include <math.h>
#include <stdlib.h>

#include "base/average.h"
#include "harness/column.h"

/*
 * A burst takes this many times as long as the usual round, and as one of its neighbours. A busy
 * SMT sibling can double a round, and one that was preempted has to refill the caches too.
 */
#define CALM_BURST 1.2
#define RESTLESS_BURST 2.2
#define DISTURBED_BURST 5
/* The machine is restless if its pace varies by this factor, but for a few rounds at each end. */
#define RESTLESS_PACE 1.15
#define ENOUGH_BURSTS 3
#define LARGE_SHARE 0.1

static bool is_burst(const struct smi_round *round, double usual, double neighbour, bool is_calm)
{
	double factor = round->blocked     ? CALM_BURST
			: round->disturbed ? DISTURBED_BURST
			: is_calm          ? CALM_BURST
					   : RESTLESS_BURST;

	return smi_round_own_time(round, usual) > factor * fmax(usual, neighbour);
}

static void look(struct smi_bursts *bursts, const struct smi_round *const *rounds, size_t count,
		 double *room)
{
	double usual, total = 0, excess = 0;
	bool is_calm;

	for (size_t i = 0; i < count; i++)
		room[i] = rounds[i]->pace;
	smi_stats_sort(room, count);
	is_calm = smi_stats_quantile(room, count, 0.97) <=
		  RESTLESS_PACE * smi_stats_quantile(room, count, 0.03);
	for (size_t i = 0; i < count; i++)
		room[i] = smi_round_own_time(rounds[i], 0);
	usual = smi_median(room, count);
	for (size_t i = 0; i < count; i++) {
		double before = smi_round_own_time(rounds[i ? i - 1 : 1], usual);
		double after = smi_round_own_time(rounds[i + 1 < count ? i + 1 : i - 1], usual);

		total += usual;
		if (is_burst(rounds[i], usual, fmin(before, after), is_calm)) {
			excess += smi_round_own_time(rounds[i], usual) - usual;
			bursts->count++;
		}
	}
	bursts->share = excess > 0 ? excess / (total + excess) : 0;
	bursts->rounds = count;
}

struct smi_bursts smi_trial_bursts(const struct smi_trial *trial)
{
	const struct smi_rounds *all = &trial->rounds[SMI_BODY];
	const struct smi_round **timed = calloc(all->count + 1, sizeof(const struct smi_round *));
	double *room = calloc(all->count + 1, sizeof(*room));
	struct smi_bursts bursts = { 0 };
	size_t count = 0;

	trial->run->scratch.failed |= !timed || !room;
	for (size_t i = 0; timed && room && i < all->count; i++)
		if (trial->state.lanes[all->items[i].lane].timed)
			timed[count++] = &all->items[i];
	if (count > 2)
		look(&bursts, timed, count, room);
	free(timed);
	free(room);
	bursts.matter = bursts.share >= LARGE_SHARE ||
			(bursts.share >= SMI_BURST_SHARE && bursts.count >= ENOUGH_BURSTS);
	bursts.are_in_doubt = bursts.matter && bursts.count < ENOUGH_BURSTS;
	return bursts;
}
