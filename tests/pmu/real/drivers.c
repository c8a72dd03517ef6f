/* SPDX-License-Identifier: MIT */
/* What the kernel's drivers do to sampled counters, to groups, and without /sys. */
#include <fcntl.h>
#include <sched.h>
#include <sys/wait.h>

#include "base/count.h"
#include "counter/rseq.h"
#include "counter/state.h"
#include "tests/pmu/real/fixture.h"

/* A tick that finds the thread in the kernel adjusts the period, and restarts the counter. */
TEST(a_counter_with_a_frequency_agrees_after_its_period_was_adjusted)
{
	static char buffer[1 << 22];
	struct selfmon_evsel *evsel;
	int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);

	need_pmu();
	assert_ok(selfmon_evsel_open(&evsel, "cycles/freq=1000/", NULL));
	assert_ok(selfmon_evsel_mmap(evsel, 1));
	for (int i = 0; i < 5; i++) {
		uint64_t value;

		cpu_loop(1000000);
		assert_true(read(fd, buffer, sizeof(buffer)) > 0);
		assert_true(selfmon_evsel_read(evsel, &value) >= 0);
		assert_in_range(value, 1000000, kernel_total(evsel, 0));
	}
	close(fd);
	selfmon_evsel_close(evsel);
}

static void fork_a_sleeper(void *unused)
{
	(void)unused;
	if (!fork()) {
		usleep(20000);
		_exit(0);
	}
	while (waitpid(-1, NULL, WNOHANG) > 0)
		continue;
}

/* A child that is forked during the open keeps the watchdog's spare event in the group. */
TEST(values_keep_their_places_when_another_thread_forks_during_the_open)
{
	struct companion forker = { .function = fork_a_sleeper };
	unsigned wrong = 0;

	need_pmu();
	if (!smi_nmi_watchdog_is_on())
		skip_because("without the NMI watchdog an open needs no spare event");
	companion_start(&forker);
	for (int i = 0; i < 150; i++) {
		struct selfmon_set *set;
		uint64_t values[2];

		assert_ok(selfmon_set_open(&set, "branch-misses,instructions", NULL));
		cpu_loop(10000);
		assert_ok(selfmon_set_disable(set));
		wrong += !selfmon_set_read(set, values, 2) && values[1] < 20000;
		selfmon_set_close(set);
	}
	companion_stop(&forker);
	while (wait(NULL) > 0)
		continue;
	assert_int_equal(wrong, 0);
}

static int cpus[2];

static void move_reader(void *reader)
{
	static unsigned turn;

	move_thread(*(pthread_t *)reader, cpus[++turn % 2]);
}

/* The last of these events is on a register that the small cores lack. */
TEST(smp_without_sys_a_read_survives_migrations)
{
	pthread_t reader = pthread_self();
	struct companion mover = { .function = move_reader, .argument = &reader };
	uint64_t values[SELFMON_HOT_INLINE];
	struct selfmon_set *set;
	size_t size;

	need_two_cpus(cpus);
	move_thread(reader, cpus[0]);
	size = smi_least(free_counters() - 1, SELFMON_HOT_INLINE);
	replay_empty();
	assert_ok(selfmon_set_open(&set, many_instructions(size), NULL));
	companion_start(&mover);
	while (SMI_LOAD(mover.calls) < 300)
		assert_in_range(selfmon_set_read(set, values, size), 0, SELFMON_MULTIPLEXED);
	companion_stop(&mover);
	unpin();
	selfmon_set_close(set);
}

/* Both use the rseq word: the one to guard its registers, and the other to see switches. */
static void read_beside_accounts(void)
{
	struct selfmon_evsel *hardware, *switches;
	uint64_t refreshes;

	replay_empty();
	hardware = open_mapped("instructions");
	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
	switches = open_mapped("context-switches");
	if (!smi_rseq_shows_switches())
		skip_because("this kernel's rseq does not show every switch");
	refreshes = ((struct selfmon_set *)switches)->plan.refreshes;
	for (int i = 0; i < 1000; i++) {
		uint64_t before = value_of(switches), value;

		if (i % 100 == 0)
			usleep(1000);
		assert_true(selfmon_evsel_read(hardware, &value) >= 0);
		assert_true(value_of(switches) >= before + (i % 100 == 0));
	}
	assert_in_range(((struct selfmon_set *)switches)->plan.refreshes - refreshes, 10, 100);
}

TEST(a_guarded_read_keeps_the_sign_of_switches_and_hides_none)
{
	need_pmu();
	test_directory();
	test_in_child(read_beside_accounts);
}
