/* SPDX-License-Identifier: MIT */
/* What particular drivers and host programs do to a counter. */
#include "counter/state.h"
#include "tests/pmu/played/fixture.h"

TEST(an_offset_that_the_kernel_leaves_too_low_is_put_right)
{
	for (unsigned width = 32; width <= 48; width += 16) {
		struct selfmon_evsel *evsel;

		PLAY(.width = width);
		evsel = open_evsel("r1/period=100000/");
		/* In the end the count is so high that a wrong offset is no longer negative. */
		for (int i = 0; i < 12; i++) {
			play_work(SMI_BIT(width - 3));
			assert_reads(evsel, SELFMON_EXACT, 0);
			play_restart(play.events);
			assert_reads(evsel, SELFMON_EXACT, 0);
		}
	}
}

TEST(a_low_offset_is_found_after_hours_without_a_read)
{
	struct selfmon_evsel *evsel;

	PLAY(.still_time = true);
	evsel = open_evsel("r1/period=100000/");
	play_work(SMI_BIT(49));
	play_time(100000000 * MS);
	play_restart(play.events);
	assert_reads(evsel, SELFMON_EXACT, 1);
}

TEST(a_spare_event_that_a_fork_keeps_shifts_no_value_and_takes_no_counter)
{
	struct selfmon_set *set;

	PLAY(.counters = 4, .watchdog = true, .forked = true);
	set = open_set(raw_events(3), NULL);
	play_work(100);
	assert_ok(selfmon_set_disable(set));
	for (unsigned i = 0; i < 3; i++) {
		struct selfmon_count counts[3];

		assert_ok(selfmon_set_count(set, counts, 3));
		assert_int_equal(counts[i].status, SELFMON_EXACT);
		assert_int_equal(counts[i].value, 100 * (i + 2));
	}
}

TEST(events_exclude_guests_where_a_mediated_pmu_insists)
{
	struct selfmon_evsel *evsel;

	PLAY(.mediated = true);
	assert_int_equal(selfmon_event_probe(parse_one("r1")), 0);
	open_set(raw_events(2), NULL);
	assert_true(play.events[0].attr.exclude_guest && play.events[1].attr.exclude_guest);
	/* Guests were asked for in so many words, and must not be left out in silence. */
	assert_int_equal(selfmon_evsel_open(&evsel, "r1:GH", NULL), -EOPNOTSUPP);
}

TEST(a_precise_event_includes_guests_where_ibs_insists)
{
	struct selfmon_evsel *evsel;

	PLAY(.ibs = true);
	open_evsel("cycles/period=100000/ukp");
	assert_false(play.events[0].attr.exclude_guest);
	assert_int_equal(play.events[0].attr.precise_ip, 1);
	assert_int_equal(selfmon_evsel_open(&evsel, "cycles/period=100000/ukpH", NULL),
			 -EOPNOTSUPP);
}

TEST(a_mapped_counter_goes_on_without_its_descriptor)
{
	struct selfmon_count count;
	struct selfmon_evsel *evsel;

	PLAY(.user_time = true);
	evsel = open_evsel("r1");
	close(((struct selfmon_set *)evsel)->state->members->counters->descriptor.number);
	play_work(100);
	play_switch(3);
	assert_reads(evsel, SELFMON_EXACT, 0);
	play_take_counters(play.machine.counters);
	play_time(1000 * MS);
	assert_reads(evsel, SELFMON_MULTIPLEXED, 0);
	play_take_counters(0);
	play_work(100);
	count = count_of(evsel);
	assert_int_equal(count.value, 400);
	assert_true(count.enabled_ns - count.running_ns >= 1000 * MS);
	assert_int_equal(selfmon_evsel_disable(evsel), -EBADF);
	assert_int_equal(info_of(evsel, 0).path, SELFMON_PATH_REGISTER);
}
