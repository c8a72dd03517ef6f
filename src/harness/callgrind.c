/* SPDX-License-Identifier: MIT */
/*
 * Runs one benchmark inside Callgrind. Nothing here depends on a clock, so every run gives the same
 * counts. Callgrind simulates only from the first round of a call to the last, and starts each call
 * with empty caches. It counts only while the meter runs.
 */
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "base/text.h"
#include "base/valgrind.h"
#include "harness/simulate.h"

#define ROUND_INSTRUCTIONS 1e6 /* the most, unless one iteration has more */
#define MAX_ITERATIONS 65536

struct course {
	int dumps;
	uint64_t warm_iterations, iterations;
	bool is_warm, is_counted, is_broken;
	struct smi_round round;
	struct smi_simulated counts; /* of all threads, in the whole round */
};

/* A dump ends with the line "totals: 100 20 3", which leaves out the last events if they are 0. */
static bool take_dump(int dumps, struct smi_simulated *out)
{
	char tail[512];
	const char *at;
	ssize_t size;
	off_t end;

	CALLGRIND_DUMP_STATS;
	end = lseek(dumps, 0, SEEK_END);
	size = pread(dumps, tail, sizeof(tail) - 1,
		     (off_t)smi_growth(sizeof(tail) - 1, (uint64_t)end));
	if (size <= 0 || ftruncate(dumps, 0))
		return false;
	tail[size] = '\0';
	at = memrchr(tail, ':', (size_t)size);
	if (!at || at - tail < 6 || strncmp(at - 6, "totals", 6) != 0)
		return false;
	at++;
	for (size_t i = 0; i < SMI_CALLGRIND_EVENTS; i++) {
		uint64_t count = 0;

		at += *at == ' ';
		smi_take_number(&at, 10, &count);
		out->counts[i] = (double)count;
	}
	return true;
}

static struct smi_order direct(void *context, const struct smi_round *done)
{
	struct course *course = context;

	if (!done) {
		CALLGRIND_START_INSTRUMENTATION;
		course->is_warm = !course->warm_iterations;
		return (struct smi_order){ .iterations = course->is_warm
								 ? course->iterations
								 : course->warm_iterations };
	}
	course->round = *done;
	if (!course->is_warm) {
		course->is_warm = true;
		CALLGRIND_ZERO_STATS;
		return (struct smi_order){ .iterations = course->iterations };
	}
	CALLGRIND_STOP_INSTRUMENTATION;
	course->is_counted = true;
	course->is_broken = !take_dump(course->dumps, &course->counts);
	return (struct smi_order){ 0 };
}

static struct course count(struct smi_trial *trial, enum smi_round_kind kind, int dumps,
			   uint64_t warm_iterations, uint64_t iterations)
{
	struct course course = { dumps, warm_iterations, iterations, .is_warm = false };
	struct smi_visit visit = smi_trial_new_visit(trial, kind);

	visit.direct = direct;
	visit.context = &course;
	if (kind == SMI_BODY && trial->source->family->is_spec)
		visit.announced = warm_iterations + iterations;
	CALLGRIND_ZERO_STATS;
	smi_visit_run(&visit);
	CALLGRIND_STOP_INSTRUMENTATION;
	if (kind == SMI_BODY)
		smi_trial_take_visit(trial, &visit);
	if (course.is_broken)
		strcpy(trial->state.remarks.failure, "the output of Callgrind cannot be read");
	return course;
}

/* A power of two stays the same when the code changes a little. */
static uint64_t iterations_for(const struct course *first, unsigned threads)
{
	double each = first->counts.counts[SMI_INSTRUCTIONS_READ] / threads;
	uint64_t factor = 1;

	while (each * (double)factor * 2 <= ROUND_INSTRUCTIONS && factor < MAX_ITERATIONS)
		factor *= 2;
	return first->round.iterations * factor;
}

/* The first call finds out what an iteration costs. A cold one has a round for each iteration. */
static struct course count_body(struct smi_trial *trial, int dumps)
{
	uint64_t fixed = trial->source->family->spec.iterations, iterations;
	struct course course = count(trial, SMI_BODY, dumps, !fixed, fixed ? fixed : 1);

	/* A loop that runs in batches may have spent the whole call on warming up. */
	if (!course.is_counted && !*trial->state.remarks.failure)
		course = count(trial, SMI_BODY, dumps, course.round.iterations,
			       course.round.iterations);
	if (fixed || trial->cold || *trial->state.remarks.failure)
		return course;
	iterations = iterations_for(&course, trial->entry.threads);
	if (iterations == course.round.iterations)
		return course;
	return count(trial, SMI_BODY, dumps, iterations / 2, iterations);
}

static void subtract(struct smi_simulated *from, const struct course *control, double times)
{
	for (size_t i = 0; i < SMI_CALLGRIND_EVENTS; i++)
		from->counts[i] -= control->counts.counts[i] * times;
}

struct smi_simulated smi_simulate_case(struct smi_trial *trial, int dumps)
{
	struct smi_simulated net = { { 0 } };
	struct course body, control;
	double iterations, pauses;

	if (!smi_trial_can_run(trial))
		return net;
	body = count_body(trial, dumps);
	if (*trial->state.remarks.failure)
		return net;
	if (trial->cold && !*trial->state.remarks.label)
		snprintf(trial->state.remarks.label, sizeof(trial->state.remarks.label), "%s%scold",
			 smi_or_empty(trial->entry.label), trial->entry.label ? ", " : "");
	iterations = (double)body.round.iterations;
	pauses = ceil(iterations * body.round.pauses);
	trial->state.iterations = body.round.iterations;
	subtract(&net, &body, -1.0 / trial->entry.threads);
	control = count(trial, SMI_CONTROL_EMPTY, dumps, 16,
			(uint64_t)fmax(rint(iterations * body.round.passes), 1));
	subtract(&net, &control, 1);
	for (int kind = SMI_CONTROL_SHORT; pauses > 0 && kind <= SMI_CONTROL_PAUSING; kind++) {
		control = count(trial, kind, dumps, 16, (uint64_t)pauses);
		subtract(&net, &control, kind == SMI_CONTROL_SHORT ? -1 : 1);
	}
	/* The code around the loop leaves a few counts in each round, which this rounds away. */
	for (size_t i = 0; i < SMI_CALLGRIND_EVENTS; i++)
		net.counts[i] = fmax(rint(net.counts[i] / iterations * 100) / 100, 0);
	return net;
}
