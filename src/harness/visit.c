/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "harness/visit.h"

/* This spins for a few hundred microseconds, which is long enough for a sleeping thread to wake. */
#define SPINS_BEFORE_YIELD (1 << 19)

void smi_visit_fail(struct smi_visit *visit, const char *reason, bool skipped)
{
	pthread_mutex_lock(&visit->lock);
	if (!*visit->failure) {
		snprintf(visit->failure, sizeof(visit->failure), "%s",
			 reason && *reason ? reason : "no reason was given");
		visit->skipped = skipped;
	}
	pthread_mutex_unlock(&visit->lock);
}

static uint64_t first_start(const struct smi_visit *visit)
{
	uint64_t first = UINT64_MAX;

	for (unsigned i = 0; i < visit->threads; i++)
		if (visit->team[i].start_ns < first)
			first = visit->team[i].start_ns;
	return first;
}

/* Threads that share a CPU take turns, so the time is that from the first start to the last end. */
static struct smi_round combine(struct smi_visit *visit)
{
	size_t columns = visit->meter->layout->column_count;
	double iterations = (double)visit->order.iterations, wall = 0;
	struct smi_round round = { .values = visit->values };
	uint64_t first = first_start(visit);

	memset(round.values, 0, columns * sizeof(*round.values));
	for (unsigned i = 0; i < visit->threads; i++) {
		const struct selfmon_bench *bench = &visit->team[i];
		double *own = round.values + (i + 1) * columns;

		smi_meter_collect(bench->meter, own);
		wall = fmax(wall, own[SMI_WALL] + (double)(bench->start_ns - first));
		for (size_t column = 0; column < columns; column++) {
			round.values[column] += own[column];
			own[column] /= iterations;
		}
		round.pauses += (double)bench->pauses;
		round.pace = fmax(round.pace, bench->pace);
		round.busy_ns += (bench->end_ns - bench->start_ns) / visit->threads;
		round.blocked |= bench->blocked;
		round.disturbed |= bench->disturbed;
		if (bench->end_ns - first > round.elapsed_ns)
			round.elapsed_ns = bench->end_ns - first;
	}
	for (size_t column = 0; column < columns; column++)
		round.values[column] /= iterations * visit->threads;
	round.values[SMI_WALL] = wall / iterations;
	round.pauses /= iterations * visit->threads;
	return round;
}

static void direct(struct smi_visit *visit)
{
	struct smi_round round;

	if (!visit->order.iterations) {
		visit->order = visit->direct(visit->context, NULL);
		return;
	}
	round = combine(visit);
	visit->order = visit->direct(visit->context, &round);
}

struct smi_order smi_visit_meet(struct selfmon_bench *bench)
{
	struct smi_visit *visit = bench->visit;
	struct smi_order order = { 0 };
	unsigned generation;

	pthread_mutex_lock(&visit->lock);
	generation = visit->generation;
	if (++visit->waiting == visit->threads) {
		if (*visit->failure)
			visit->order.iterations = 0;
		else
			direct(visit);
		visit->waiting = 0;
		visit->ready = 0;
		visit->generation++;
		pthread_cond_broadcast(&visit->turn);
	}
	/*
	 * A thread that failed in a round still comes here. One that has left its function never
	 * will.
	 */
	while (generation == visit->generation && !visit->deserted)
		pthread_cond_wait(&visit->turn, &visit->lock);
	if (generation != visit->generation)
		order = visit->order;
	pthread_mutex_unlock(&visit->lock);
	return order;
}

void smi_visit_line_up(struct smi_visit *visit)
{
	visit->ready++;
	if (visit->threads > visit->topology->cpu_count)
		return;
	for (unsigned spins = 0; visit->ready < visit->threads; spins++)
		if (spins > SPINS_BEFORE_YIELD)
			sched_yield();
}

/* Notes that a thread has left for good. The others leave their loops when their rounds end. */
static void desert(struct smi_visit *visit, const char *reason)
{
	smi_visit_fail(visit, reason, false);
	pthread_mutex_lock(&visit->lock);
	visit->deserted = true;
	pthread_cond_broadcast(&visit->turn);
	pthread_mutex_unlock(&visit->lock);
}

static void call(struct selfmon_bench *bench)
{
	bench->visit->function(bench);
	if (bench->state == SMI_BENCH_BEFORE)
		desert(bench->visit, "it returned without running SELFMON_LOOP");
	else if (bench->state != SMI_BENCH_AFTER)
		desert(bench->visit, "it left SELFMON_LOOP by break or return");
}

/* No thread calls the function unless all can: they may wait for each other in it. */
static bool all_started(struct smi_visit *visit)
{
	bool started;

	pthread_mutex_lock(&visit->lock);
	if (++visit->started == visit->threads)
		pthread_cond_broadcast(&visit->turn);
	while (visit->started < visit->threads && !visit->deserted)
		pthread_cond_wait(&visit->turn, &visit->lock);
	started = visit->started == visit->threads;
	pthread_mutex_unlock(&visit->lock);
	return started;
}

static void *helper(void *argument)
{
	struct selfmon_bench *bench = argument;
	struct smi_visit *visit = bench->visit;

	if ((visit->pinned && smi_topology_pin(visit->topology, bench->thread)) ||
	    smi_meter_open(bench->meter, visit->meter->layout))
		desert(visit, selfmon_last_error());
	else if (all_started(visit))
		call(bench);
	return NULL;
}

static void run_team(struct smi_visit *visit)
{
	unsigned started = 1;

	for (unsigned i = 0; i < visit->threads; i++)
		visit->team[i] = (struct selfmon_bench){
			.visit = visit,
			.thread = i,
			.meter = i ? &visit->team[i].own_meter : visit->meter,
		};
	for (; started < visit->threads; started++) {
		struct selfmon_bench *bench = &visit->team[started];
		int error = pthread_create(&bench->handle, NULL, helper, bench);

		if (error) {
			smi_set_error(error, "cannot start thread %u: %m", started);
			desert(visit, selfmon_last_error());
			break;
		}
	}
	if (all_started(visit))
		call(&visit->team[0]);
	for (unsigned i = 1; i < started; i++) {
		pthread_join(visit->team[i].handle, NULL);
		smi_meter_close(visit->team[i].meter);
	}
	for (unsigned i = 0; i < started; i++) {
		visit->bytes += (double)visit->team[i].bytes;
		visit->items += (double)visit->team[i].items;
	}
}

void smi_visit_run(struct smi_visit *visit)
{
	size_t cells = (visit->threads + 1) * visit->meter->layout->column_count;

	pthread_mutex_init(&visit->lock, NULL);
	pthread_cond_init(&visit->turn, NULL);
	visit->team = aligned_alloc(_Alignof(struct selfmon_bench),
				    visit->threads * sizeof(*visit->team));
	visit->values = calloc(cells, sizeof(*visit->values));
	if (visit->team && visit->values)
		run_team(visit);
	else
		smi_visit_fail(visit, "memory ran out", false);
	free(visit->team);
	free(visit->values);
	pthread_cond_destroy(&visit->turn);
	pthread_mutex_destroy(&visit->lock);
}
