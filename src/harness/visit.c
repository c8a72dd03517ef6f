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
#define SETTLING_NS 500000

void smi_visit_fail(struct smi_visit *visit, const char *reason, bool skipped)
{
	pthread_mutex_lock(&visit->lock);
	if (!*visit->remarks.failure) {
		snprintf(visit->remarks.failure, sizeof(visit->remarks.failure), "%s",
			 reason && *reason ? reason : "no reason was given");
		visit->remarks.skipped = skipped;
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

/* Stores one thread's row of a round, and adds the thread to the rest. Returns its wall time. */
static double add_thread(struct smi_round *round, struct selfmon_bench *bench, uint64_t first)
{
	struct smi_visit *visit = bench->visit;
	size_t columns = visit->meter->layout->column_count;
	uint64_t iterations = visit->order.iterations + bench->extra;
	uint64_t elapsed_ns = bench->end_ns - bench->start_ns;
	double *own = round->values + (bench->thread + 1) * columns, count = (double)iterations;
	double delay = bench->manual ? 0 : (double)(bench->start_ns - first) / count;

	smi_meter_collect(bench->meter, own);
	visit->measured_cpu_ns +=
		(double)bench->cpu_ns * fmin(own[SMI_WALL] / (double)(elapsed_ns + 1), 1);
	own[SMI_WALL] = bench->manual ? bench->manual_ns : own[SMI_WALL];
	for (size_t column = 0; column < columns; column++) {
		own[column] /= count;
		round->values[column] += own[column];
	}
	bench->iterations += iterations;
	round->iterations = iterations > round->iterations ? iterations : round->iterations;
	round->pauses += (double)bench->pauses / count / visit->threads;
	round->passes = 1 / (double)bench->batch;
	round->pace = fmax(round->pace, bench->pace);
	round->busy_ns += elapsed_ns / visit->threads;
	round->blocked |= bench->blocked;
	round->disturbed |= bench->disturbed;
	if (bench->disturbed && !bench->blocked && !bench->manual && bench->cpu_ns &&
	    visit->threads <= visit->topology->cpu_count)
		round->waited =
			fmax(round->waited, (double)smi_growth(bench->cpu_ns, elapsed_ns) / count);
	return own[SMI_WALL] + delay;
}

/* Threads that share a CPU take turns, so the time is that from the first start to the last end. */
static struct smi_round combine(struct smi_visit *visit)
{
	size_t columns = visit->meter->layout->column_count;
	struct smi_round round = { .values = visit->values };
	uint64_t first = first_start(visit);
	double wall = 0;

	memset(round.values, 0, columns * sizeof(*round.values));
	for (unsigned i = 0; i < visit->threads; i++)
		wall = fmax(wall, add_thread(&round, &visit->team[i], first));
	for (size_t column = 0; column < columns; column++)
		round.values[column] /= visit->threads;
	round.values[SMI_WALL] = wall;
	round.period_ns = smi_clock_ns(CLOCK_MONOTONIC) - visit->ordered_ns;
	return round;
}

/* The other threads of the visit are waiting, so their clocks stand still. */
static double own_cpu_ns(const struct smi_visit *visit)
{
	double sum = 0;
	clockid_t clock;

	for (unsigned i = 0; i < visit->threads; i++)
		if (!pthread_getcpuclockid(visit->team[i].self, &clock))
			sum += (double)smi_clock_ns(clock);
	return sum;
}

/*
 * A stall between two clocks must not pass for the work of other threads. So the visit's own time
 * is taken before the process's at the start of the loop, and after it at the end.
 */
static struct smi_company read_company(const struct smi_visit *visit, bool is_end)
{
	struct smi_company now = { smi_clock_ns(CLOCK_MONOTONIC), visit->iterations, 0, 0 };
	double process_ns;

	/* This also brings the process's clock up to date for threads on other CPUs. */
	now.own_ns = own_cpu_ns(visit);
	process_ns = (double)smi_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	if (is_end)
		now.own_ns = own_cpu_ns(visit);
	now.others_ns = process_ns - now.own_ns;
	return now;
}

/* A thread of the set-up may still be ending when the loop starts, so a long loop starts over. */
static void follow_company(struct smi_visit *visit)
{
	struct smi_company *company = &visit->company, now;

	if (!visit->order.iterations) {
		now = read_company(visit, true);
		*company = (struct smi_company){ now.wall_ns - company->wall_ns,
						 now.iterations - company->iterations,
						 now.own_ns - company->own_ns,
						 now.others_ns - company->others_ns };
		visit->is_settled |= company->wall_ns >= SETTLING_NS;
	} else if (!visit->is_settled &&
		   smi_clock_ns(CLOCK_MONOTONIC) - company->wall_ns >= SETTLING_NS) {
		visit->is_settled = true;
		*company = read_company(visit, false);
	}
}

static void direct(struct smi_visit *visit)
{
	struct smi_round round;

	if (visit->order.iterations) {
		round = combine(visit);
		visit->iterations += round.iterations;
		visit->order = visit->direct(visit->context, &round);
	} else {
		visit->is_settled = visit->meter->layout->simulated;
		visit->company = read_company(visit, false);
		visit->order = visit->direct(visit->context, NULL);
	}
	if (visit->announced)
		visit->order.iterations = smi_least(
			visit->order.iterations, smi_growth(visit->iterations, visit->announced));
	follow_company(visit);
	visit->ordered_ns = smi_clock_ns(CLOCK_MONOTONIC);
}

struct smi_order smi_visit_meet(struct selfmon_bench *bench)
{
	struct smi_visit *visit = bench->visit;
	struct smi_order order = { 0 };
	unsigned generation;

	pthread_mutex_lock(&visit->lock);
	generation = visit->generation;
	if (++visit->waiting == visit->threads) {
		if (*visit->remarks.failure)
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
	struct smi_visit *visit = bench->visit;
	const char *loop = visit->announced ? "its loop" : "SELFMON_LOOP";
	char failure[sizeof(visit->remarks.failure)] = "";

	bench->self = pthread_self();
	if (visit->spec.guard)
		visit->spec.guard(visit->spec.function, bench, failure, sizeof(failure));
	else
		visit->spec.function(bench);
	if (!*failure && bench->state == SMI_BENCH_BEFORE)
		snprintf(failure, sizeof(failure), "it returned without running %s", loop);
	else if (!*failure && bench->state != SMI_BENCH_AFTER)
		snprintf(failure, sizeof(failure), "it left %s by break or return", loop);
	if (*failure)
		desert(visit, failure);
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

static void add_remarks(struct smi_visit *visit, struct selfmon_bench *bench)
{
	struct smi_remarks *remarks = &visit->remarks;

	remarks->bytes += bench->bytes;
	remarks->items += bench->items;
	remarks->manual |= bench->manual;
	for (unsigned i = 0; bench->counters && i < bench->counters->count; i++) {
		const struct smi_user_counter *from = &bench->counters->at[i];
		struct smi_user_counter *to = smi_user_counter(&remarks->counters, from->name);

		if (!to) {
			smi_visit_fail(visit, "its threads have too many counters between them",
				       false);
			break;
		}
		to->flags = from->flags;
		to->value += from->value /
			     (from->flags & SELFMON_COUNTER_TOTAL ? (double)bench->iterations : 1);
	}
	free(bench->counters);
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
	for (unsigned i = 0; i < started; i++)
		add_remarks(visit, &visit->team[i]);
}

void smi_visit_run(struct smi_visit *visit)
{
	size_t cells = (visit->threads + 1) * visit->meter->layout->column_count;

	pthread_mutex_init(&visit->lock, NULL);
	pthread_cond_init(&visit->turn, NULL);
	visit->team = aligned_alloc(_Alignof(struct selfmon_bench),
				    visit->threads * sizeof(*visit->team));
	visit->values = calloc(cells, sizeof(*visit->values));
	if (visit->spec.around)
		visit->spec.around(visit->spec.context, true);
	if (visit->team && visit->values)
		run_team(visit);
	else
		smi_visit_fail(visit, "memory ran out", false);
	if (visit->spec.around)
		visit->spec.around(visit->spec.context, false);
	free(visit->team);
	free(visit->values);
	pthread_cond_destroy(&visit->turn);
	pthread_mutex_destroy(&visit->lock);
}
