/* SPDX-License-Identifier: MIT */
/*
 * A burst is a round that takes much longer than its neighbours, by the benchmark's own doing: it
 * sleeps, flushes or grows a table. A median would miss that cost.
 */
#include <math.h>
#include <stdlib.h>

#include "base/average.h"
#include "harness/column.h"

/* A burst takes this many times as long as the usual round, and as one of its neighbours. */
#define BURST 1.2
/* A round that was preempted has to refill the caches, so it is a burst only past this. */
#define DISTURBED_BURST 5
#define SLOW_PACE 1.15 /* past this, the CPU was slow and not the body */
#define ENOUGH_BURSTS 3
#define LARGE_SHARE 0.1

static bool is_burst(const struct smi_round *round, double usual, double neighbour,
		     double usual_pace)
{
	double own = smi_round_own_time(round, usual);

	if (own <= BURST * fmax(usual, neighbour))
		return false;
	return round->blocked || own > DISTURBED_BURST * usual ||
	       (!round->disturbed && round->pace <= SLOW_PACE * usual_pace);
}

static void look(struct smi_bursts *bursts, const struct smi_round *const *rounds, size_t count,
		 double *room)
{
	double usual, usual_pace, total = 0, excess = 0;

	for (size_t i = 0; i < count; i++)
		room[i] = rounds[i]->pace;
	usual_pace = smi_median(room, count);
	for (size_t i = 0; i < count; i++)
		room[i] = smi_round_own_time(rounds[i], 0);
	usual = smi_median(room, count);
	for (size_t i = 0; i < count; i++) {
		double before = smi_round_own_time(rounds[i ? i - 1 : 1], usual);
		double after = smi_round_own_time(rounds[i + 1 < count ? i + 1 : i - 1], usual);

		total += usual;
		if (is_burst(rounds[i], usual, fmin(before, after), usual_pace)) {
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
