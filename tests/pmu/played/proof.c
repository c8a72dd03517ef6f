/* SPDX-License-Identifier: MIT */
/* Whatever happens at whichever instruction of a read, the value is right. */
#define READERS shipped
#include "tests/pmu/played/readers.h"

#include "counter/state.h"
#include "tests/pmu/played/fixture.h"

static void *start(size_t size, const struct selfmon_opts *opts)
{
	step_or_skip();
	PLAY(.counters = MAX_MEMBERS, .user_time = size > 1);
	return open_set(raw_events(size), opts);
}

/* The small cores lack the registers that the events have on the big ones. */
static void *start_mixed(size_t size)
{
	struct selfmon_set *set;

	step_or_skip();
	replay_intel_hybrid();
	PLAY(.still_time = true, .cores = { { .type = 4 }, { .type = 10, .registers = 4 } });
	set = open_set(raw_events(size), NULL);
	if (info_of(set, 0).path != SELFMON_PATH_REGISTER)
		skip_because(info_of(set, 0).reason);
	return set;
}

static void *start_with_software(size_t size, bool mixed)
{
	char events[64];

	need_event("task-clock");
	if (mixed)
		start_mixed(1);
	else
		start(2, NULL);
	snprintf(events, sizeof(events), "%s%s" SOFTWARE_EVENTS, size ? raw_events(size) : "",
		 size ? "," : "");
	return open_set(events, NULL);
}

TEST(step_inline_read_on_every_register_at_every_width)
{
	struct experiment experiment = { .reader = shipped.evsel, .handle = start(1, NULL) };
	const unsigned injections[] = { SWITCH, OVERFLOW, TAKE_OFF, SWITCH | READ_AGAIN };
	const unsigned widths[] = { 32, 40, 48, 64 };
	struct outcome outcome = { 0 };

	for (unsigned i = 0; i < play_registers() * 16; i++) {
		experiment.injection = injections[i % 4];
		experiment.width = widths[i / 4 % 4];
		experiment.first_register = i / 16;
		inject_everywhere(&experiment, &outcome);
	}
	assert_right(&outcome);
	assert_true(play.traps > outcome.reached);
}

TEST(step_inline_reads)
{
	PROVE(shipped.evsel, .handle = start(1, NULL));
	PROVE(shipped.four, .handle = start(4, NULL));
}

TEST(step_exported_reads)
{
	PROVE(exported_evsel, .handle = start(1, NULL));
	PROVE(exported_set, .handle = start(2, NULL));
}

TEST(step_out_of_line_reads)
{
	const struct selfmon_opts fenced = { .size = sizeof(fenced), .fenced = true };

	PROVE(shipped.evsel, .handle = start(1, NULL), .multiplexed = true);
	PROVE(exported_set, .handle = start(2, NULL), .multiplexed = true);
	for (size_t size = 1; size <= 5; size++)
		PROVE(exported_set, .handle = start(size, &fenced));
}

TEST(step_reads_with_software_events)
{
	for (size_t size = 0; size <= 2; size++)
		PROVE(exported_set, .handle = start_with_software(size, false), .software = true);
	PROVE(count_set, .handle = start_with_software(1, false), .software = true, .counts = true);
	PROVE(exported_set, .handle = start_with_software(1, false), .software = true,
	      .stale = true);
}

TEST(step_reads_with_software_events_on_mixed_cores)
{
	PROVE(exported_set, .handle = start_with_software(1, true), .software = true);
}

/* Without /sys the machine looks uniform, and a generic event counts on the big cores alone. */
TEST(step_reads_on_mixed_cores_without_sys)
{
	struct outcome outcome = { 0 };
	struct selfmon_set *set;

	step_or_skip();
	replay_empty();
	PLAY(.cores = { { .type = 4 }, { .type = 10, .registers = 4 } });
	set = open_set("r1", NULL);
	if (info_of(set, 0).path != SELFMON_PATH_REGISTER)
		skip_because(info_of(set, 0).reason);
	try_injection((struct experiment){ .reader = shipped.evsel,
					   .handle = set,
					   .one_type = true,
					   .everywhere = true },
		      MIGRATE, &outcome);
	assert_right(&outcome);
	assert_true(play.aborts);
}

TEST(step_counts)
{
	PROVE(count_evsel, .handle = start(1, NULL), .counts = true);
	PROVE(count_evsel, .handle = start(1, NULL), .counts = true, .multiplexed = true);
	PROVE(count_set, .handle = start(2, NULL), .counts = true);
}

TEST(step_refreshes)
{
	PROVE(shipped.evsel, .handle = start(1, NULL), .stale = true);
	PROVE(exported_set, .handle = start(2, NULL), .stale = true);
	PROVE(count_evsel, .handle = start(1, NULL), .counts = true, .stale = true);
}

TEST(step_reads_on_mixed_cores)
{
	PROVE(shipped.evsel, .handle = start_mixed(1));
	assert_true(play.aborts);
	PROVE(exported_set, .handle = start_mixed(2));
	PROVE(exported_set, .handle = start_mixed(4));
	PROVE(count_evsel, .handle = start_mixed(1), .counts = true);
	PROVE(shipped.evsel, .handle = start_mixed(1), .stale = true);
}

static void assert_caught(step_function *reader, size_t size, unsigned injection, unsigned member,
			  const char *finding)
{
	struct outcome outcome = { 0 };

	inject_everywhere(&(struct experiment){ .reader = reader,
						.handle = start(size, NULL),
						.everywhere = true,
						.width = 48,
						.injection = injection,
						.member = member },
			  &outcome);
	assert_contains(outcome.first_wrong, finding);
}

TEST(step_catches_a_read_without_the_first_lock_check)
{
	assert_caught(no_first_check.evsel, 1, TAKE_OFF, 0, "a register that was given up");
	assert_caught(no_first_check.four, 4, SWITCH, 0, "a register that was given up");
}

TEST(step_catches_a_read_without_the_last_lock_check)
{
	assert_caught(no_last_check.evsel, 1, SWITCH, 0, "the value is wrong");
	assert_caught(no_last_check.evsel, 1, OVERFLOW, 0, "the value is wrong");
	assert_caught(no_last_check.four, 4, TAKE_OFF, 0, "the value is wrong");
}

TEST(step_catches_a_read_without_the_check_of_one_member)
{
	for (unsigned member = 1; member < 4; member++) {
		unchecked.member = member;
		assert_caught(no_member_check.four, 4, OVERFLOW, member, "the value is wrong");
	}
}

TEST(step_catches_a_mixed_read_without_rseq)
{
	struct outcome outcome = { 0 };
	struct selfmon_set *set = start_mixed(1);

	set->plan.rseq_word = NULL;
	smi_plan_outdate(set);
	try_injection(
		(struct experiment){ .reader = shipped.evsel, .handle = set, .everywhere = true },
		MIGRATE, &outcome);
	assert_contains(outcome.first_wrong, "a register that the core lacks");
}

TEST(step_catches_a_read_that_does_not_see_switches)
{
	static const struct perf_event_mmap_page still;
	struct selfmon_set *set = start_with_software(0, false);
	struct outcome outcome = { 0 };

	set->state->switch_page = &still;
	try_injection((struct experiment){ .reader = exported_set,
					   .handle = set,
					   .software = true,
					   .everywhere = true },
		      SLEEP, &outcome);
	assert_contains(outcome.first_wrong, "software");
}
