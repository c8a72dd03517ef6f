/* SPDX-License-Identifier: MIT */
/* Mixed cores, on replayed sysfs trees. */
#include <sched.h>

#include "counter/rseq.h"
#include "tests/pmu/played/fixture.h"

#define NO_RSEQ "GLIBC_TUNABLES=glibc.pthread.rseq=0"

static void play_hybrid(uint64_t small_cores_lack)
{
	replay_intel_hybrid();
	PLAY(.still_time = true, .user_time = true,
	     .cores = { { .type = 4 }, { .type = 10, .registers = 4, .lacks = small_cores_lack } });
}

static void need_rseq(void)
{
	if (!smi_rseq_word())
		skip_because("the C library has registered no rseq area");
}

static void assert_sums(const char *events, unsigned config)
{
	struct selfmon_evsel *evsel = open_evsel(events);

	need_rseq();
	for (unsigned turn = 1; turn <= 4; turn++) {
		struct selfmon_count count;

		play_migrate(turn % 2);
		play_time(100000 * MS);
		play_work(100);
		count_of(evsel);
		play.reads = 0;
		count = count_of(evsel);
		assert_int_equal(play.reads, 0);
		assert_int_equal(count.value, turn * 100 * (1 + config));
		assert_int_equal(count.status, SELFMON_EXACT);
		assert_int_equal(count.running_ns / (100000 * MS), turn);
	}
	assert_int_equal(play.events[0].count, play.events[1].count);
	assert_int_equal(play.faults, 0);
	assert_int_equal(info_of(evsel, 0).path, SELFMON_PATH_REGISTER);
}

TEST(mixed_intel_cores_are_summed)
{
	play_hybrid(0);
	assert_sums("instructions", PERF_COUNT_HW_INSTRUCTIONS);
}

TEST(mixed_arm_cores_are_summed_with_the_extended_type)
{
	replay_big_little("6.12.0\n");
	PLAY(.still_time = true, .user_time = true, .cores = { { .type = 8 }, { .type = 9 } });
	assert_sums("instructions", PERF_COUNT_HW_INSTRUCTIONS);
}

TEST(mixed_arm_cores_are_summed_without_it)
{
	replay_big_little("6.1.0\n");
	PLAY(.still_time = true, .user_time = true, .cores = { { .type = 8 }, { .type = 9 } });
	assert_sums("instructions", 0x08);
}

TEST(mixed_cores_do_not_call_a_short_span_exact_if_it_was_never_counted)
{
	struct selfmon_evsel *evsel;

	play_hybrid(0);
	play_take_counters(play.machine.counters);
	evsel = open_evsel("instructions");
	play_time(5000);
	play_work(100);
	assert_int_equal(count_of(evsel).status, SELFMON_NOT_COUNTED);
}

TEST(mixed_cores_show_multiplexing_on_either_type)
{
	play_hybrid(0);
	need_rseq();
	for (unsigned core = 0; core < 2; core++) {
		struct selfmon_set *set;

		play_migrate(0);
		set = open_set(raw_events(2), NULL);
		play_migrate(core);
		play_time(MS);
		play_work(100);
		assert_reads(set, SELFMON_EXACT, 2);
		play_take_counters(play.machine.counters);
		play_time(4 * MS);
		assert_reads(set, SELFMON_MULTIPLEXED, 2);
		play_migrate(!core);
		play_take_counters(0);
		play_work(100);
		assert_reads(set, SELFMON_MULTIPLEXED, 2);
		assert_reads(set, SELFMON_MULTIPLEXED, 0);
	}
}

/* The core types are enabled one after the other, so their enabled times drift apart. */
TEST(skew_between_core_types_is_not_taken_for_multiplexing)
{
	struct selfmon_evsel *evsel;

	play_hybrid(0);
	need_rseq();
	evsel = open_evsel("r1");
	play_time(MS);
	play.events[1].enabled_ns += 100000 * MS;
	for (unsigned core = 0; core < 2; core++) {
		play_migrate(core);
		play_work(100);
		assert_int_equal(count_of(evsel).status, SELFMON_EXACT);
		assert_true(count_of(evsel).enabled_ns < 50000 * MS);
		assert_reads(evsel, SELFMON_EXACT, 0);
	}
}

TEST(an_event_that_one_core_type_lacks_is_exact_until_the_thread_goes_there)
{
	struct selfmon_count counts[2];
	struct selfmon_set *set;

	play_hybrid(SMI_BIT(PERF_COUNT_HW_CACHE_REFERENCES));
	set = open_set("instructions,cache-references", NULL);
	for (unsigned core = 0; core < 2; core++) {
		play_migrate(core);
		play_work(100);
		play_time(1000000 * MS);
		assert_ok(selfmon_set_count(set, counts, 2));
		assert_int_equal(counts[0].status, SELFMON_EXACT);
		assert_int_equal(counts[0].value, 200 * (core + 1));
		assert_int_equal(counts[1].status, core ? SELFMON_MULTIPLEXED : SELFMON_EXACT);
		assert_int_equal(counts[1].value, 300);
	}
	assert_contains(info_of(set, 1).reason, "only some kinds of core");
	assert_int_equal(play.faults, 0);
}

TEST(an_event_of_the_other_core_type_is_not_counted)
{
	struct selfmon_evsel *evsel;

	play_hybrid(0);
	evsel = open_evsel("cpu_atom/event=1/");
	play_work(100);
	play_time(MS);
	assert_reads(evsel, SELFMON_NOT_COUNTED, 1);
	assert_contains(info_of(evsel, 0).reason, "only some kinds of core");
}

TEST(without_rseq_an_unpinned_thread_asks_the_kernel)
{
	struct selfmon_evsel *evsel;

	replay_intel_hybrid();
	/* No CPU that the thread may run on is of either type. */
	test_write_file(PMUS "cpu_core/cpus", "1022\n");
	test_write_file(PMUS "cpu_atom/cpus", "1023\n");
	PLAY(.still_time = true, .cores = { { .type = 4 }, { .type = 10 } });
	if (!in_own_process(__func__, NO_RSEQ))
		return;
	evsel = open_evsel("r1");
	play_work(100);
	play_migrate(1);
	play_work(100);
	assert_reads(evsel, SELFMON_EXACT, 2);
	assert_int_equal(play.traps, 0);
	assert_contains(info_of(evsel, 0).reason, "rseq");
}

TEST(without_rseq_a_pinned_thread_reads_the_register)
{
	struct selfmon_evsel *evsel;
	cpu_set_t one = { 0 };
	char cpu[16];

	replay_intel_hybrid();
	snprintf(cpu, sizeof(cpu), "%d\n", sched_getcpu());
	test_write_file(PMUS "cpu_core/cpus", cpu);
	test_write_file(PMUS "cpu_atom/cpus", "1023\n");
	PLAY(.still_time = true, .cores = { { .type = 4 }, { .type = 10, .registers = 4 } });
	if (!in_own_process(__func__, NO_RSEQ))
		return;
	CPU_SET(strtoul(cpu, NULL, 10), &one);
	assert_int_equal(sched_setaffinity(0, sizeof(one), &one), 0);
	play_switch(5);
	evsel = open_evsel("r1");
	play_work(100);
	assert_reads(evsel, SELFMON_EXACT, 0);
	/* Moved between two reads, it still gets the sum and no fault. */
	play_migrate(1);
	play_work(100);
	assert_reads(evsel, SELFMON_EXACT, 2);
}

TEST(the_watchdog_is_not_blamed_for_the_wrong_core_type)
{
	struct selfmon_evsel *evsel;

	replay_intel_hybrid();
	test_write_file(PMUS "cpu_core/cpus", "0-1022\n");
	test_write_file(PMUS "cpu_atom/cpus", "1023\n");
	PLAY(.watchdog = true, .cores = { { .type = 4 }, { .type = 10 } });
	evsel = open_evsel("cpu_atom/event=1/");
	assert_contains(info_of(evsel, 0).reason, "the thread is on another");
	evsel = open_evsel("cpu_core/event=1/");
	play_take_counters(play.machine.counters);
	assert_ok(selfmon_evsel_reset(evsel));
	assert_contains(info_of(evsel, 0).reason, "watchdog");
}

TEST(an_event_that_one_core_type_lacks_passes_the_probe)
{
	play_hybrid(SMI_BIT(PERF_COUNT_HW_CACHE_REFERENCES));
	assert_int_equal(selfmon_event_probe(parse_one("cache-references")), 0);
	play.machine.cores[0].lacks = play.machine.cores[1].lacks;
	assert_int_equal(selfmon_event_probe(parse_one("cache-references")), SELFMON_UNSUPPORTED);
}
