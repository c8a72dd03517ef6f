/* SPDX-License-Identifier: MIT */
/*
 * The calls that a benchmark makes. The code between the meter's start and its stop is the same for
 * a benchmark and for its empty loop, so subtracting one from the other is exact.
 */
#include <sched.h>
#include <stdio.h>

#include "base/base.h"
#include "harness/visit.h"

int64_t selfmon_bench_argument(const struct selfmon_bench *bench)
{
	return bench->visit->argument;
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
	bench->bytes = bytes;
}

void selfmon_bench_set_items(struct selfmon_bench *bench, uint64_t items)
{
	bench->items = items;
}

void selfmon_bench_set_label(struct selfmon_bench *bench, const char *label)
{
	if (!bench->thread)
		snprintf(bench->visit->label, sizeof(bench->visit->label), "%s",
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
		selfmon_bench_fail(bench, "it paused twice, or outside SELFMON_LOOP");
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

/* getrusage() tells a body that blocks from one that is preempted, and needs no privilege. */
static __attribute__((noinline)) void end_round(struct selfmon_bench *bench)
{
	struct rusage usage;

	bench->end_ns = smi_clock_ns(CLOCK_MONOTONIC);
	getrusage(RUSAGE_THREAD, &usage);
	bench->pace = smi_meter_pace(bench->meter);
	bench->blocked = usage.ru_nvcsw != bench->usage.ru_nvcsw;
	bench->disturbed =
		usage.ru_nivcsw != bench->usage.ru_nivcsw || sched_getcpu() != bench->cpu;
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
	bench->pauses = 0;
	bench->cpu = sched_getcpu();
	getrusage(RUSAGE_THREAD, &bench->usage);
	/*
	 * The first read after a context switch enters the kernel, and after an eviction it misses
	 * the caches. So one read is made before the round.
	 */
	smi_meter_rehearse(bench->meter);
	smi_visit_line_up(visit);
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
		selfmon_bench_fail(bench, "it ran SELFMON_LOOP twice");
		return 0;
	}
	iterations = begin_round(bench);
	if (iterations)
		smi_meter_start(bench->meter);
	return iterations;
}
