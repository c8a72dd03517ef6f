/* SPDX-License-Identifier: MIT */
/*
 * The calls that a benchmark makes. The code between the meter's start and its stop is the same for
 * a benchmark and for its empty loop, so subtracting one from the other is exact.
 */
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "harness/visit.h"

/* A round is disturbed if it lacks this share of its time on the CPU, and this much. */
#define STOLEN_SHARE 20
#define STOLEN_NS 20000

int64_t selfmon_bench_argument(const struct selfmon_bench *bench)
{
	return bench->visit->arguments.count ? *bench->visit->arguments.values : 0;
}

int64_t selfmon_bench_argument_at(struct selfmon_bench *bench, size_t index)
{
	char reason[64];

	if (index < bench->visit->arguments.count)
		return bench->visit->arguments.values[index];
	snprintf(reason, sizeof(reason), "it has no argument %zu", index);
	selfmon_bench_fail(bench, reason);
	return 0;
}

int64_t selfmon_bench_argument_named(struct selfmon_bench *bench, const char *name)
{
	const struct selfmon_bench_family *family = bench->visit->family;
	char reason[160];

	for (size_t i = 0; family && name && i < family->name_count; i++)
		if (!strcmp(family->argument_names[i], name))
			return selfmon_bench_argument_at(bench, i);
	snprintf(reason, sizeof(reason), "it has no argument named \"%.100s\"", name ? name : "");
	selfmon_bench_fail(bench, reason);
	return 0;
}

void *selfmon_bench_context(const struct selfmon_bench *bench)
{
	return bench->visit->spec.context;
}

uint64_t smi_bench_announced(const struct selfmon_bench *bench)
{
	return bench->visit->announced;
}

unsigned selfmon_bench_thread(const struct selfmon_bench *bench)
{
	return bench->thread;
}

unsigned selfmon_bench_threads(const struct selfmon_bench *bench)
{
	return bench->visit->threads;
}

void selfmon_bench_set_bytes(struct selfmon_bench *bench, uint64_t bytes)
{
	bench->bytes = (double)bytes;
}

void selfmon_bench_set_items(struct selfmon_bench *bench, uint64_t items)
{
	bench->items = (double)items;
}

void smi_bench_set_amounts(struct selfmon_bench *bench, double bytes, double items)
{
	bench->bytes = bytes;
	bench->items = items;
}

void selfmon_bench_set_counter(struct selfmon_bench *bench, const char *name, double value,
			       unsigned flags)
{
	struct smi_user_counter *counter;

	_Static_assert(SELFMON_BENCH_MAX_COUNTERS == 32 && SELFMON_BENCH_MAX_COUNTER_NAME == 63,
		       "the message names the limits");
	if (!bench->counters)
		bench->counters = calloc(1, sizeof(*bench->counters));
	counter = bench->counters && name && *name ? smi_user_counter(bench->counters, name) : NULL;
	if (!counter) {
		selfmon_bench_fail(bench, "it may have 32 counters, with names of 1 to 63 bytes");
		return;
	}
	counter->value = value;
	counter->flags = flags;
}

void selfmon_bench_add_time(struct selfmon_bench *bench, double ns)
{
	if (bench->state != SMI_BENCH_RUNNING && bench->state != SMI_BENCH_PAUSED)
		selfmon_bench_fail(bench, "it gave a time outside its loop");
	else if (!(ns >= 0 && isfinite(ns)))
		selfmon_bench_fail(bench, "it gave a time that is negative or no number");
	bench->manual = true;
	bench->manual_ns += ns;
}

void selfmon_bench_set_label(struct selfmon_bench *bench, const char *label)
{
	if (!bench->thread)
		snprintf(bench->visit->remarks.label, sizeof(bench->visit->remarks.label), "%s",
			 label ? label : "");
}

void selfmon_bench_fail(struct selfmon_bench *bench, const char *reason)
{
	smi_visit_fail(bench->visit, reason, false);
}

void selfmon_bench_skip(struct selfmon_bench *bench, const char *reason)
{
	smi_visit_fail(bench->visit, reason, true);
}

void selfmon_bench_pause(struct selfmon_bench *bench)
{
	if (SMI_UNLIKELY(bench->state != SMI_BENCH_RUNNING)) {
		selfmon_bench_fail(bench, "it paused twice, or outside its loop");
		return;
	}
	smi_meter_stop(bench->meter);
	bench->state = SMI_BENCH_PAUSED;
}

void selfmon_bench_resume(struct selfmon_bench *bench)
{
	if (SMI_UNLIKELY(bench->state != SMI_BENCH_PAUSED)) {
		selfmon_bench_fail(bench, "it resumed without a pause");
		return;
	}
	bench->pauses++;
	bench->state = SMI_BENCH_RUNNING;
	smi_meter_start(bench->meter);
}

/*
 * getrusage() tells a body that blocks from one that is preempted, and needs no privilege. It does
 * not see a hypervisor take the CPU away, but the thread's clock does.
 */
static __attribute__((noinline)) void end_round(struct selfmon_bench *bench)
{
	struct rusage usage;
	uint64_t elapsed_ns;

	if (bench->meter->layout->simulated)
		return;
	bench->end_ns = smi_clock_ns(CLOCK_MONOTONIC);
	bench->cpu_ns = smi_meter_cpu_ns() - bench->cpu_ns;
	getrusage(RUSAGE_THREAD, &usage);
	elapsed_ns = bench->end_ns - bench->start_ns;
	bench->pace = smi_meter_pace(bench->meter);
	bench->blocked = usage.ru_nvcsw != bench->usage.ru_nvcsw;
	bench->disturbed = usage.ru_nivcsw != bench->usage.ru_nivcsw;
	if (!bench->blocked)
		bench->disturbed |=
			sched_getcpu() != bench->cpu ||
			(bench->cpu_ns && smi_growth(bench->cpu_ns, elapsed_ns) >
						  STOLEN_NS + elapsed_ns / STOLEN_SHARE);
}

static __attribute__((noinline)) uint64_t begin_round(struct selfmon_bench *bench)
{
	struct smi_visit *visit = bench->visit;
	struct smi_order order = smi_visit_meet(bench);

	bench->state = order.iterations ? SMI_BENCH_RUNNING : SMI_BENCH_AFTER;
	if (!order.iterations)
		return 0;
	if (visit->evictor)
		smi_evictor_run(visit->evictor);
	if (smi_meter_select(bench->meter, order.batches))
		selfmon_bench_fail(bench, selfmon_last_error());
	bench->pauses = bench->extra = 0;
	bench->batch = 1;
	bench->manual_ns = 0;
	bench->cpu = sched_getcpu();
	getrusage(RUSAGE_THREAD, &bench->usage);
	/*
	 * The first read after a context switch enters the kernel, and after an eviction it misses
	 * the caches. So one read is made before the round.
	 */
	smi_meter_rehearse(bench->meter);
	smi_visit_line_up(visit);
	if (bench->meter->layout->simulated)
		return order.iterations;
	bench->cpu_ns = smi_meter_cpu_ns();
	bench->start_ns = smi_clock_ns(CLOCK_MONOTONIC);
	return order.iterations;
}

uint64_t selfmon_bench_next(struct selfmon_bench *bench)
{
	uint64_t iterations;

	if (SMI_LIKELY(bench->state == SMI_BENCH_RUNNING)) {
		smi_meter_stop(bench->meter);
		end_round(bench);
	} else if (bench->state == SMI_BENCH_PAUSED) {
		selfmon_bench_fail(bench, "an iteration ended in a pause");
	} else if (bench->state == SMI_BENCH_AFTER) {
		selfmon_bench_fail(bench, "it ran its loop twice");
		return 0;
	}
	iterations = begin_round(bench);
	if (iterations)
		smi_meter_start(bench->meter);
	return iterations;
}

uint64_t smi_bench_next_batches(struct selfmon_bench *bench, uint64_t batch, uint64_t extra)
{
	bench->batch = batch;
	bench->extra = extra;
	return selfmon_bench_next(bench);
}
