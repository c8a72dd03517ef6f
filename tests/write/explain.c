/* SPDX-License-Identifier: MIT */
/* The sentence about a tail. The values of a call are in the order of the fixture's events. */
#include "tests/result/checks.h"

#define START "The slowest 1% of calls took "

/* The last four events take these names, and one that is NULL is not counted. */
static void assert_says(const char *const names[EVENTS - 1], const struct fixture_calls *calls,
			const char *expected)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_region *region =
		fixture_record(result, &result->tree, SELFMON_NO_PARENT, "a", calls);
	char *text, *sentence;

	for (size_t i = 1; i < EVENTS; i++) {
		if (names[i - 1])
			result->events[i].name = names[i - 1];
		else
			region->measures[i].status = SELFMON_NOT_COUNTED;
	}
	text = TEXT_OF(result, JSON);
	sentence = strstr(text, START);
	assert_non_null(sentence);
	sentence[strcspn(sentence, "\"")] = '\0';
	assert_string_equal(sentence + strlen(START), expected);
	free(text);
	selfmon_result_free(result);
}

#define SAYS(expected, names, ...)                                                                 \
	assert_says(names, (const struct fixture_calls[]){ __VA_ARGS__, { 0 } }, expected)

static const char *const usual[] = { "cycles", "instructions", "page-faults", "context-switches" };
static const char *const clocked[] = { "cycles", "instructions", "faults", "task-clock" };
static const char *const cached[] = { "cycles", "instructions", "cache-misses", "task-clock" };
static const char *const only_clock[] = { NULL, NULL, NULL, "cpu-clock" };
static const char *const others[] = { "branches", "branch-misses", NULL, NULL };

TEST(explain_leads_with_the_faults_of_most_calls_and_not_the_time_of_a_few)
{
	SAYS("123 us on average, against 300 ns; most of them took page faults (0.97 a call, "
	     "against 0), and a few were off the CPU.",
	     usual, { 9900, { 300, 900, 1000 } }, { 97, { 3000, 950, 1000, 1 } },
	     { 3, { 4000000, 950, 1000, 0, 1 } });
	SAYS("123 us on average, against 300 ns; most of them took page faults (0.97 a call, "
	     "against 0), and a few were off the CPU.",
	     clocked, { 9900, { 300, 900, 1000, 0, 300 } }, { 97, { 3000, 950, 1000, 1, 3000 } },
	     { 3, { 4000000, 950, 1000, 0, 5000 } });
}

TEST(explain_does_not_blame_a_few_calls_for_the_whole_tail)
{
	SAYS("123 us on average, against 300 ns; nothing that was counted accounts for most of "
	     "them, and a few were off the CPU; try "
	     "SELFMON_EVENTS=page-faults,instructions,cycles,cache-misses next.",
	     only_clock, { 9900, { 300, 0, 0, 0, 300 } }, { 97, { 3000, 0, 0, 0, 3000 } },
	     { 3, { 4000000, 0, 0, 0, 5000 } });
	SAYS("10.3 us on average, against 300 ns; most of them are hardly slower than the rest, "
	     "and a few took page faults.",
	     usual, { 9999, { 300, 900, 1000 } }, { 1, { 1000000, 900, 1000, 500 } });
}

TEST(explain_finds_time_off_the_cpu)
{
	SAYS("50.0 us on average, against 1.00 us; most of them were off the CPU (48.0 us a call, "
	     "against 0 ns).",
	     only_clock, { 990, { 1000, 0, 0, 0, 1000 } }, { 10, { 50000, 0, 0, 0, 2000 } });
	SAYS("50.0 us on average, against 1.00 us; most of them were off the CPU (2 context "
	     "switches a call, against 0).",
	     usual, { 990, { 1000, 900, 900 } }, { 10, { 50000, 900, 900, 0, 2 } });
}

TEST(explain_tells_more_work_from_slower_work)
{
	SAYS("5.00 us on average, against 1.00 us; most of them ran more instructions (30.0 k a "
	     "call, against 6.00 k).",
	     usual, { 990, { 1000, 3000, 6000 } }, { 10, { 5000, 15000, 30000 } });
	SAYS("5.00 us on average, against 1.00 us; most of them had a lower IPC (0.40, against 2); "
	     "try SELFMON_EVENTS=task-clock,cache-misses next.",
	     usual, { 990, { 1000, 3000, 6000 } }, { 10, { 5000, 15000, 6000 } });
	SAYS("5.00 us on average, against 1.00 us; most of them had a lower IPC (0.40, against 2) "
	     "and had more cache-misses (40 a call, against 1); try SELFMON_EVENTS=page-faults "
	     "next.",
	     cached, { 990, { 1000, 3000, 6000, 1, 1000 } },
	     { 10, { 5000, 15000, 6000, 40, 5000 } });
}

TEST(explain_names_the_other_event_that_rose_most)
{
	SAYS("5.00 us on average, against 1.00 us; most of them had more branch-misses (50 a call, "
	     "against 2); try "
	     "SELFMON_EVENTS=page-faults,task-clock,instructions,cycles,cache-misses "
	     "next.",
	     others, { 990, { 1000, 100, 2 } }, { 10, { 5000, 200, 50 } });
}

TEST(explain_says_when_there_is_nothing_to_find)
{
	SAYS("5.00 us on average, against 1.00 us; nothing that was counted accounts for that; try "
	     "SELFMON_EVENTS=cache-misses next.",
	     clocked, { 990, { 1000, 3000, 6000, 0, 1000 } },
	     { 10, { 5000, 3100, 6000, 0, 5000 } });
	SAYS("1.20 us on average, against 1.00 us, and so are hardly slower than the rest.", usual,
	     { 990, { 1000, 3000, 6000 } }, { 10, { 1200, 3600, 6000, 1 } });
}
