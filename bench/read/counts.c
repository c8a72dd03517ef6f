/* SPDX-License-Identifier: MIT */
/*
 * User instructions per read of hardware events, less the loop. With no argument the PMU counts
 * them. Given the directory of a machine with mixed cores, they are single-stepped on a played PMU
 * with such cores.
 */
#include <stdio.h>

#include "bench/papi.h"
#include "bench/read/readers.h"
#include "counter/state.h"
#include "event/event.h"
#include "tests/pmu/play.h"
#include "tests/pmu/step.h"

struct run {
	read_loop *loop;
	struct subject *subject;
	uint64_t times;
};

static struct selfmon_evsel *meter;

static void run_loop(void *argument)
{
	const struct run *run = argument;

	run->loop(run->subject, run->times);
}

/* The least of a few runs, as a switch or the clock's horizon adds a refresh to some. */
static double instructions(read_loop *loop, struct subject *subject, uint64_t times)
{
	struct run run = { loop, subject, times };
	uint64_t least = UINT64_MAX, before = 0, after = 0;

	if (meter)
		selfmon_evsel_reset(meter);
	for (int tries = 0; tries < 9; tries++) {
		if (meter) {
			selfmon_evsel_read(meter, &before);
			run_loop(&run);
			selfmon_evsel_read(meter, &after);
		} else {
			after = step_trace(run_loop, &run, NULL, 0);
		}
		least = after - before < least ? after - before : least;
	}
	return (double)least;
}

static double per_iteration(read_loop *loop, struct subject *subject)
{
	uint64_t times = meter ? 100 : 1;

	return (instructions(loop, subject, 2 * times) - instructions(loop, subject, times)) /
	       (double)times;
}

/* Stepping is so slow that most reads would find the clock past its horizon. */
static void stop_anchors(struct subject *subject)
{
	struct selfmon_set *set =
		subject->set ? subject->set : (struct selfmon_set *)subject->evsel;

	if (set && !meter)
		set->plan.clock.horizon *= 10000;
}

static void print_row(const struct reader *reader)
{
	printf("%-36s", reader->name);
	for (size_t i = 0; i < 3 && reader->loops[i]; i++) {
		struct subject subject;

		if (subject_init(&subject, true, (size_t)1 << i) && reader->open(&subject)) {
			stop_anchors(&subject);
			printf("%7.0f", per_iteration(reader->loops[i], &subject) -
						per_iteration(empty_loop, &subject));
		} else {
			printf("%7s", "-");
		}
		subject_close(&subject);
	}
	putchar('\n');
}

/* Leaves out what makes system calls, whose work in the kernel is not counted. */
static void print_rows(const struct reader *reader)
{
	for (; reader->name; reader++)
		if (!reader->enters_kernel && (meter || reader->on_played_cores))
			print_row(reader);
}

static const char *start(const char *mixed_root)
{
	const struct play_machine mixed = { .user_time = true,
					    .cores = { { .type = 4 }, { .type = 10 } } };
	const char *why;

	if (!mixed_root)
		return selfmon_evsel_open(&meter, "instructions", NULL) ||
				       selfmon_evsel_mmap(meter, 0)
			       ? selfmon_last_error()
			       : NULL;
	selfmon_set_system_root(mixed_root);
	why = play_start(&mixed);
	return why ? why : step_start();
}

int main(int argc, char **argv)
{
	const char *root = argc > 1 ? argv[1] : NULL, *why = start(root);

	if (why) {
		printf("No instruction counts: %s\n", why);
		return 0;
	}
	printf("\nUser instructions per %s read%s, %s\n%-36s%7d%7d%7d\n",
	       selfmon_path_name(SELFMON_PATH_REGISTER),
	       smi_core_type_count() > 1 ? " with mixed cores" : "",
	       root ? "single-stepped on a played PMU" : "counted by the PMU", "events", 1, 2, 4);
	let_papi_count_in_guest();
	print_rows(selfmon_readers);
	/* With mixed cores their reads can fault. */
	if (smi_core_type_count() == 1)
		print_rows(peer_readers);
	return 0;
}
