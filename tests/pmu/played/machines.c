/* SPDX-License-Identifier: MIT */
/* Uniform PMUs that are full, odd or dear. */
#include "counter/state.h"
#include "tests/pmu/cpu.h"
#include "tests/pmu/played/fixture.h"

static void assert_only_the_kernel_reads(struct selfmon_evsel *evsel, const char *reason)
{
	play_switch(0);
	play_work(10);
	play.traps = 0;
	assert_reads(evsel, SELFMON_EXACT, 1);
	assert_int_equal(play.traps, 0);
	assert_int_equal(info_of(evsel, 0).path, SELFMON_PATH_SYSCALL);
	assert_contains(info_of(evsel, 0).reason, reason);
}

TEST(an_unknown_index_or_width_goes_to_the_kernel)
{
	struct selfmon_evsel *evsel;

	PLAY(.width = 48);
	evsel = open_evsel("r1");
	for (size_t i = 0; i < SMI_LENGTH(cpu.unknown_indexes); i++) {
		play.machine.index = cpu.unknown_indexes[i];
		assert_only_the_kernel_reads(evsel, "does not know");
	}
	play.machine.index = 0;
	for (play.machine.width = 0; play.machine.width < 70; play.machine.width += 65)
		assert_only_the_kernel_reads(evsel, "does not know");
	play.machine.width = 48;
	play_switch(0);
	assert_reads(evsel, SELFMON_EXACT, 0);
}

TEST(an_index_without_the_capability_is_not_read)
{
	PLAY(.no_rdpmc = true);
	assert_only_the_kernel_reads(open_evsel("r1"), "does not offer");
}

TEST(sets_of_every_size_that_fits_read_without_the_kernel)
{
	PLAY(.counters = SMI_MAX_REGISTERS);
	for (size_t size = 1; size <= SMI_MAX_REGISTERS; size++) {
		struct selfmon_set *set = open_set(raw_events(size), NULL);

		play_switch((unsigned)size);
		play_work(SMI_BIT(33));
		assert_reads(set, SELFMON_EXACT, 0);
		play_overflow(&play.events[size - 1]);
		assert_reads(set, SELFMON_EXACT, 0);
	}
}

/* Opens the events, and asserts the sizes of their groups and that each group gets its turn. */
static void assert_split(size_t size, size_t per_group)
{
	struct selfmon_set *set = open_set(raw_events(size), NULL);
	size_t groups = (size + per_group - 1) / per_group, open = 0;

	for (size_t i = 0; i < size; i++)
		assert_int_equal(info_of(set, i).group, i / per_group);
	for (size_t i = 0; i < PLAY_MAX_EVENTS; i++)
		open += !!play.events[i].page;
	assert_int_equal(open, size);
	for (size_t turn = 0; turn < 2 * groups; turn++) {
		play_work(100);
		play_time(4 * MS);
		play_rotate();
	}
	for (unsigned i = 0; i < size; i++)
		assert_true(truth_of(i + 1));
	assert_reads(set, groups > 1 ? SELFMON_MULTIPLEXED : SELFMON_EXACT,
		     groups > 1 ? groups : 0);
}

TEST(a_large_set_is_split_into_groups_that_fit)
{
	PLAY(.counters = 4);
	assert_split(4, 4);
	assert_split(5, 4);
	assert_split(SELFMON_MAX_EVENTS, 4);
}

TEST(groups_leave_a_counter_for_the_watchdog)
{
	PLAY(.counters = 4, .watchdog = true);
	assert_split(3, 3);
	assert_split(4, 3);
	assert_split(SELFMON_MAX_EVENTS, 3);
}

static void assert_never_runs(struct selfmon_set *set, const char *reason)
{
	struct selfmon_count counts[4];

	play_work(100);
	play_time(MS);
	assert_reads(set, SELFMON_NOT_COUNTED, 1);
	assert_ok(selfmon_set_count(set, counts, 4));
	for (size_t i = 0; i < 4; i++) {
		assert_int_equal(counts[i].status, SELFMON_NOT_COUNTED);
		assert_int_equal(info_of(set, i).status, SELFMON_NOT_COUNTED);
		assert_contains(info_of(set, i).reason, reason);
	}
}

TEST(a_group_that_never_runs_is_not_counted)
{
	PLAY(.counters = 4, .watchdog = true);
	assert_never_runs(open_set("{r1,r2,r3,r4}", NULL), "NMI watchdog");
	PLAY(.counters = 4);
	play_take_counters(1);
	assert_never_runs(open_set("{r1,r2,r3,r4}", NULL), "other events hold");
}

TEST(a_written_group_that_cannot_fit_is_refused_whole)
{
	struct selfmon_set *set;

	PLAY(.counters = 2);
	assert_true(selfmon_set_open(&set, "{r1,r2,r3}", NULL) < 0);
	assert_contains(selfmon_last_error(), "group");
	for (size_t i = 0; i < PLAY_MAX_EVENTS; i++)
		assert_null(play.events[i].page);
}

TEST(a_pinned_event_in_error_is_not_counted_until_a_reset)
{
	struct selfmon_evsel *evsel;
	uint64_t value;

	PLAY(.counters = 4);
	evsel = open_evsel("r1:D");
	play_work(100);
	assert_reads(evsel, SELFMON_EXACT, 0);
	play_take_counters(4);
	play_take_counters(0);
	assert_int_equal(selfmon_evsel_read(evsel, &value), SELFMON_NOT_COUNTED);
	assert_int_equal(count_of(evsel).status, SELFMON_NOT_COUNTED);
	assert_int_equal(info_of(evsel, 0).status, SELFMON_NOT_COUNTED);
	assert_ok(selfmon_evsel_disable(evsel));
	assert_ok(selfmon_evsel_enable(evsel));
	assert_int_equal(selfmon_evsel_read(evsel, &value), SELFMON_NOT_COUNTED);
	assert_contains(info_of(evsel, 0).reason, "reset");
	assert_ok(selfmon_evsel_reset(evsel));
	play_work(100);
	assert_int_equal(selfmon_evsel_read(evsel, &value), SELFMON_EXACT);
	assert_int_equal(value, 200);
}

TEST(top_down_events_follow_slots_and_go_to_the_kernel)
{
	struct selfmon_set *set;
	uint64_t values[3];

	replay_intel_hybrid();
	PLAY(.cores = { { .type = 4 }, { .type = 10 } });
	set = open_set("topdown-retiring,slots,topdown-mem-bound", NULL);
	assert_int_equal(play.events[0].attr.config, 0x400);
	assert_null(play.events[3].page);
	for (size_t i = 0; i < 3; i++) {
		assert_ptr_equal(play.events[i].leader, play.events);
		play.events[i].count = play.events[i].attr.config;
		assert_int_equal(info_of(set, i).path, SELFMON_PATH_SYSCALL);
		assert_contains(info_of(set, i).reason, "top-down");
	}
	play.reads = 0;
	assert_ok(selfmon_set_read(set, values, 3));
	assert_memory_equal(values, ((uint64_t[]){ 0x8000, 0x400, 0x8700 }), sizeof(values));
	assert_int_equal(play.reads, 1);
	assert_int_equal(play.traps, 0);
}

TEST(hardware_and_software_events_share_a_set)
{
	uint64_t before[3], after[3];
	struct selfmon_set *set;

	need_event("task-clock");
	PLAY(.counters = 4);
	set = open_set("r1,task-clock,r2", NULL);
	assert_ok(selfmon_set_read(set, before, 3));
	play.reads = 0;
	play_work(100);
	play_switch(3);
	assert_ok(selfmon_set_read(set, after, 3));
	assert_int_equal(after[0] - before[0], 200);
	assert_true(after[1] > before[1]);
	assert_int_equal(after[2] - before[2], 300);
	assert_int_equal(play.reads, 0);
}

/* The verdict lasts as long as the process. */
TEST(a_trapped_instruction_stays_in_use_while_it_is_the_cheaper)
{
	struct selfmon_evsel *evsel;

	PLAY(.dear_trap = false);
	evsel = open_evsel("r1");
	play_work(10);
	assert_reads(evsel, SELFMON_EXACT, 0);
	assert_int_equal(info_of(evsel, 0).path, SELFMON_PATH_REGISTER);
	assert_contains(info_of(evsel, 0).reason, "traps");
}

TEST(a_trapped_instruction_gives_way_to_a_cheaper_system_call)
{
	PLAY(.dear_trap = true);
	if (in_own_process(__func__, NULL))
		assert_only_the_kernel_reads(open_evsel("r1"), "traps");
}

TEST(the_paths_are_compared_even_if_the_first_counter_opens_off_the_pmu)
{
	struct selfmon_evsel *evsel;
	uint64_t value;

	PLAY(.dear_trap = true);
	if (!in_own_process(__func__, NULL))
		return;
	play_take_counters(play.machine.counters);
	evsel = open_evsel("r1");
	play_take_counters(0);
	assert_int_equal(selfmon_evsel_read(evsel, &value), SELFMON_MULTIPLEXED);
	play.traps = 0;
	assert_reads(evsel, SELFMON_MULTIPLEXED, 1);
	assert_int_equal(play.traps, 0);
}
