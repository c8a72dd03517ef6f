/* SPDX-License-Identifier: MIT */
/* CPU time, switches and faults from the scheduler, where perf events are not to be had. */
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter/rseq.h"
#include "counter/state.h"
#include "tests/counter/work.h"

#define THREE "task-clock,context-switches,page-faults"

/* Defines a test that runs in a child, where perf_event_open is refused. */
#define FORBIDDEN_TEST(name)                                                                       \
	static void name##_body(void);                                                             \
	static void name##_child(void)                                                             \
	{                                                                                          \
		forbid_perf();                                                                     \
		name##_body();                                                                     \
	}                                                                                          \
	TEST(name)                                                                                 \
	{                                                                                          \
		test_in_child(name##_child);                                                       \
	}                                                                                          \
	static void name##_body(void)

static void read_truth(uint64_t truth[3])
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	truth[0] = thread_cpu_ns();
	truth[1] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
	truth[2] = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

static void do_work(void)
{
	touch_pages(map_fresh_pages(50), 50);
	switch_out(5);
	usleep(10000);
	spin_ns(5000000);
}

/* Between two readings that bracket do_work(), and within two truths that bracket those. */
static void assert_counts_work(const uint64_t *first, const uint64_t *last, const uint64_t *before)
{
	const uint64_t least[3] = { 4900000, 5, 50 };
	uint64_t after[3];

	read_truth(after);
	/* Time that was stolen between two anchors may stay in the clock. */
	after[0] += 4000000;
	for (int i = 0; i < 3; i++)
		assert_in_range(last[i] - first[i], least[i], after[i] - before[i]);
}

static void need_rseq_sign(void)
{
	need_fast_path();
	if (!smi_rseq_shows_switches())
		skip_because("this kernel's rseq does not show every switch");
}

FORBIDDEN_TEST(without_perf_a_set_counts_from_the_scheduler)
{
	struct selfmon_set *set = open_set(THREE, NULL);
	uint64_t before[3], first[3], last[3];

	for (size_t i = 0; i < 3; i++) {
		assert_string_equal(info_of(set, i).source, SELFMON_FROM_SCHEDULER);
		assert_int_equal(info_of(set, i).modes, SELFMON_MODE_USER | SELFMON_MODE_KERNEL);
	}
	assert_int_equal(info_of(set, 2).path, SELFMON_PATH_ASKED);
	read_truth(before);
	assert_ok(selfmon_set_read(set, first, 3));
	do_work();
	assert_ok(selfmon_set_read(set, last, 3));
	assert_counts_work(first, last, before);
}

FORBIDDEN_TEST(the_scheduler_stands_in_only_for_what_it_counts)
{
	static const char *const others[] = { "page-faults:u", "page-faults:k", "alignment-faults",
					      "cpu-migrations", "task-clock/period=100000/" };
	struct selfmon_evsel *evsel;

	for (size_t i = 0; i < SMI_LENGTH(others); i++)
		assert_int_equal(selfmon_evsel_open(&evsel, others[i], NULL), -EACCES);
	evsel = open_evsel("major-faults:uk", 1);
	touch_pages(map_fresh_pages(50), 50);
	assert_true(read_evsel(evsel) < 50);
}

FORBIDDEN_TEST(accounts_obey_disable_and_reset)
{
	struct selfmon_set *set = open_set(THREE, NULL);
	struct selfmon_count held[3], counts[3];
	uint64_t zero[3] = { 0 }, before[3], values[3];

	assert_ok(selfmon_set_disable(set));
	assert_ok(selfmon_set_count(set, held, 3));
	do_work();
	assert_ok(selfmon_set_count(set, counts, 3));
	for (int i = 0; i < 3; i++) {
		assert_int_equal(counts[i].value, held[i].value);
		assert_int_equal(counts[i].enabled_ns, held[i].enabled_ns);
		zero[i] = held[i].value;
	}
	for (int round = 0; round < 2; round++) {
		read_truth(before);
		assert_ok(round ? selfmon_set_reset(set) : selfmon_set_enable(set));
		do_work();
		assert_ok(selfmon_set_read(set, values, 3));
		assert_counts_work(zero, values, before);
		memset(zero, 0, sizeof(zero));
	}
}

static struct selfmon_set *shared;
static pthread_barrier_t gate;
static uint64_t owners_values[3];

static void *work_and_wait(void *unused)
{
	prctl(PR_SET_NAME, "a) S 1 2 3 4 5");
	shared = open_set(THREE, NULL);
	do_work();
	assert_ok(selfmon_set_read(shared, owners_values, 3));
	pthread_barrier_wait(&gate);
	pthread_barrier_wait(&gate);
	return unused;
}

static void assert_owners_values(void)
{
	const uint64_t slack[3] = { 3000000, 20, 40 };
	uint64_t values[3];

	assert_ok(selfmon_set_read(shared, values, 3));
	for (int i = 0; i < 3; i++)
		assert_in_range(values[i] + slack[i] - owners_values[i], i ? slack[i] : 0,
				2 * slack[i]);
}

FORBIDDEN_TEST(another_thread_gets_the_owners_accounts_even_after_its_exit)
{
	pthread_t thread;

	pthread_barrier_init(&gate, NULL, 2);
	do_work();
	do_work();
	assert_int_equal(pthread_create(&thread, NULL, work_and_wait, NULL), 0);
	pthread_barrier_wait(&gate);
	assert_owners_values();
	pthread_barrier_wait(&gate);
	pthread_join(thread, NULL);
	usleep(20000);
	assert_owners_values();
}

/* Two sets take turns, so that each would find the word as the other left it. */
static void read_without_the_kernel(void)
{
	struct selfmon_set *sets[2] = { open_set("task-clock,cs", NULL),
					open_set("cs,cpu-clock", NULL) };
	uint64_t values[2];
	int status = 0;

	for (int i = 0; !status && i < 200; i++) {
		if (i == 2)
			refuse_all_calls(SECCOMP_RET_ERRNO | EPERM);
		status = selfmon_set_read(sets[i % 2], values, 2);
	}
	syscall(SYS_exit_group, status);
}

FORBIDDEN_TEST(with_rseq_the_accounts_take_no_system_call)
{
	int status = -1;

	need_rseq_sign();
	for (int tries = 0; status && tries < 200; tries++) {
		pid_t child = fork();

		if (!child)
			read_without_the_kernel();
		assert_int_equal(waitpid(child, &status, 0), child);
	}
	assert_int_equal(status, 0);
}

FORBIDDEN_TEST(a_set_sees_a_switch_after_another_has_armed_the_word_again)
{
	struct selfmon_evsel *first = open_evsel("cs", 0), *second = open_evsel("cs", 0);

	need_rseq_sign();
	assert_int_equal(info_of(second, 0).path, SELFMON_PATH_CACHED);
	for (int i = 0; i < 20; i++) {
		uint64_t before = read_evsel(second);

		switch_out(1);
		read_evsel(first);
		assert_true(read_evsel(second) > before);
	}
}

/* The scheduler's clock is made to fall behind, as it does when a hypervisor steals time. */
static void lose_time(void)
{
	struct selfmon_evsel *evsel;
	uint64_t before, after;

	become_unprivileged();
	forbid_perf();
	evsel = open_evsel("task-clock", 0);
	spin_ns(30000000);
	before = read_evsel(evsel);
	if (info_of(evsel, 0).path != SELFMON_PATH_CLOCK)
		skip_because(info_of(evsel, 0).reason);
	((struct selfmon_set *)evsel)->state->accounts.skipped[SMI_CPU_TIME] += 20000000;
	spin_ns(4000000);
	after = read_evsel(evsel);
	/* It was asked again without a switch, and did not step back. */
	assert_in_range(after, before, before + 2500000);
	spin_ns(4000000);
	assert_true(read_evsel(evsel) - after >= 3900000);
}

TEST(stolen_time_is_not_taken_out_of_a_later_span)
{
	test_in_child(lose_time);
}

static void count_without_privilege(void)
{
	struct selfmon_evsel *evsel;
	uint64_t switches;

	become_unprivileged();
	evsel = open_evsel("context-switches", 0);
	switch_out(7);
	switches = read_evsel(evsel);
	assert_in_range(switches, 7, switches_by_rusage());
	assert_non_null(selfmon_evsel_mmap_base(evsel));
}

PERF_TEST(switches_have_a_page_though_they_come_from_the_scheduler)
{
	test_in_child(count_without_privilege);
}

static void use_in_child(void)
{
	uint64_t values[3];

	assert_int_equal(selfmon_set_read(shared, values, 3), -ECHILD);
	selfmon_set_close(shared);
	shared = open_set(THREE, NULL);
	assert_ok(selfmon_set_read(shared, values, 3));
}

static void play_gvisor(void)
{
	uint64_t values[3];

	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | ENODEV);
	refuse_wipe_on_fork();
	selfmon_set_close(open_set(THREE, NULL));
	shared = open_set(THREE, NULL);
	test_in_child(use_in_child);
	assert_ok(selfmon_set_read(shared, values, 3));
}

TEST(counters_work_without_perf_and_without_wipe_on_fork)
{
	test_in_child(play_gvisor);
}
