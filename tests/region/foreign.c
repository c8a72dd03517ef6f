/* SPDX-License-Identifier: MIT */
/* Reading the records of another process, as they are and with any of their bytes changed. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "region/region.h"
#include "region/store.h"
#include "tests/region/fixture.h"

static struct smi_foreign foreign;
static char own_path[4096];
static unsigned short seed[3] = { 1, 2, 3 };
static long one_in; /* so many words are read for each that is changed; 0 changes none */

static void *work(void *unused)
{
	for (int i = 0; i < 3000; i++) {
		SELFMON_REGION_ITEMS("outer", 2);
		SELFMON_REGION("inner");
		if (i % 500 == 0)
			usleep(10);
	}
	SELFMON_END("stray");
	return unused;
}

/* It has every kind of record. */
static __attribute__((noreturn)) void run_subject(int to_parent)
{
	struct selfmon_task *task;
	uint64_t records;

	setenv("SELFMON_TRACE", "20", 1);
	setenv("SELFMON_BUDGET", "2%", 1);
	in_thread(work, NULL);
	work(NULL);
	task = selfmon_task_begin("waiting");
	SELFMON_BEGIN("read");
	selfmon_task_suspend(task);
	SELFMON_BEGIN("open");
	selfmon_task_begin("running");
	records = (uintptr_t)smi_recorders(false);
	if (!selfmon_regions_report(own_path) && write(to_parent, &records, sizeof(records)) > 0)
		pause();
	_exit(1);
}

/* A word becomes a number, a small one, or another word that was read, such as a pointer. */
static void change(void *bytes, size_t size)
{
	static uint64_t seen[64];

	for (size_t at = 0; one_in && at + sizeof(*seen) <= size; at += sizeof(*seen)) {
		uint64_t *kept = &seen[(size_t)nrand48(seed) % SMI_LENGTH(seen)], word;

		memcpy(&word, (char *)bytes + at, sizeof(word));
		if (nrand48(seed) % one_in == 0) {
			long kind = nrand48(seed) % 3;

			word = kind == 0   ? (uint64_t)jrand48(seed) << nrand48(seed) % 33
			       : kind == 1 ? (uint64_t)nrand48(seed) % 130
					   : *kept;
			memcpy((char *)bytes + at, &word, sizeof(word));
		} else if (word > UINT32_MAX) {
			*kept = word;
		}
	}
}

static bool read_subject(void *context, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };

	(void)context;
	if (process_vm_readv(foreign.pid, &here, 1, &there, 1, 0) != (ssize_t)size)
		return false;
	change(bytes, size);
	return true;
}

static void with_subject(void (*check)(void))
{
	uint64_t word;
	int ends[2];

	snprintf(own_path, sizeof(own_path), "%s/own.json", test_directory());
	assert_int_equal(pipe(ends), 0);
	foreign = (struct smi_foreign){ .read = read_subject, .pid = fork() };
	if (!foreign.pid) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		run_subject(ends[1]);
	}
	close(ends[1]);
	assert_int_equal(read(ends[0], &foreign.records, sizeof(word)), sizeof(word));
	close(ends[0]);
	one_in = 0;
	if (read_subject(NULL, foreign.records, &word, sizeof(word)))
		check();
	else
		one_in = -1;
	kill(foreign.pid, SIGKILL);
	waitpid(foreign.pid, NULL, 0);
	if (one_in < 0)
		skip_because("a process may not read its child's memory here");
}

static void assert_same_regions(const struct selfmon_result *a, const struct selfmon_result *b)
{
	assert_int_equal(a->tree.count, b->tree.count);
	assert_int_equal(a->event_count, b->event_count);
	for (size_t i = 0; i < a->tree.count; i++) {
		const struct selfmon_result_region *x = &a->tree.regions[i],
						   *y = &b->tree.regions[i];

		assert_string_equal(x->name, y->name);
		assert_int_equal(x->calls, y->calls);
		assert_int_equal(x->open_calls, y->open_calls);
		assert_int_equal(x->items, y->items);
		assert_int_equal(x->slowest_count, y->slowest_count);
		for (size_t event = 0; x->calls && event < a->event_count; event++) {
			assert_int_equal(x->measures[event].status, y->measures[event].status);
			assert_int_equal(smi_measure_count(&x->measures[event]),
					 smi_measure_count(&y->measures[event]));
			assert_int_equal(x->measures[event].self, y->measures[event].self);
			assert_int_equal(bucket_total(&x->measures[event]),
					 bucket_total(&y->measures[event]));
		}
	}
}

static void check_snapshot(void)
{
	struct selfmon_result *own, *seen;
	uint64_t unfinished = 0;

	/* A forked child puts its pid into the name. */
	snprintf(own_path, sizeof(own_path), "%s/own.%d.json", test_directory(), (int)foreign.pid);
	assert_ok(selfmon_report_load(&own, own_path));
	assert_ok(smi_foreign_snapshot(&seen, &foreign));
	assert_same_regions(own, seen);
	assert_int_equal(seen->processes->pid, foreign.pid);
	assert_int_equal(seen->thread_count, 2);
	assert_int_equal(seen->trace_count, 20);
	assert_int_equal(seen->unmatched->count, 2);
	selfmon_result_free(seen);
	selfmon_result_free(own);
	foreign.end_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);
	assert_ok(smi_foreign_snapshot(&seen, &foreign));
	for (size_t i = 0; i < seen->tree.count; i++)
		unfinished += seen->tree.regions[i].unfinished_calls;
	assert_int_equal(unfinished, 4);
	selfmon_result_free(seen);
}

TEST(another_process_reads_as_it_sees_itself)
{
	with_subject(check_snapshot);
}

static void check_changed(void)
{
	const char *rounds = getenv("ROUNDS");
	long all = rounds ? strtol(rounds, NULL, 10) : in_guest(NULL) ? 20 : 500, results = 0;

	for (long round = 0; round < all; round++) {
		struct selfmon_result *result;

		one_in = 20L << round % 7;
		foreign.end_ns = round % 2 ? smi_clock_ns(CLOCK_MONOTONIC_RAW) : 0;
		if (smi_foreign_snapshot(&result, &foreign))
			continue;
		results++;
		assert_ok(selfmon_report_save(result, "/dev/null", NULL));
		assert_ok(selfmon_report_save(
			result, "/dev/null",
			&(struct selfmon_report_opts){ .size = sizeof(struct selfmon_report_opts),
						       .format = SELFMON_FORMAT_JSON }));
		selfmon_result_free(result);
	}
	assert_true(results > all / 4);
}

TEST(damaged_records_give_a_result_or_an_error)
{
	with_subject(check_changed);
}
