/* SPDX-License-Identifier: MIT */
#include "checks.h"

TEST(arena_appends_keep_what_was_there)
{
	struct selfmon_result *result = fixture_new(0, "node");
	uint64_t *array = selfmon_result_alloc(result, 3, sizeof(*array));
	const char *neighbour = selfmon_result_copy(result, "next door");
	size_t count = 3;

	for (uint64_t i = 3; i < 20000; i++)
		*SELFMON_RESULT_APPEND(result, array, count) = i;
	for (uint64_t i = 0; i < 20000; i++)
		assert_int_equal(array[i], i < 3 ? 0 : i);
	assert_string_equal(neighbour, "next door");
	selfmon_result_free(result);
}

TEST(arena_failure_keeps_the_result_from_being_written)
{
	struct selfmon_result *result = test_named("a");

	assert_null(selfmon_result_alloc(result, SIZE_MAX / 2, 4));
	assert_null(TEXT_OF(result, JSON));
	assert_contains(selfmon_last_error(), "incomplete");
	selfmon_result_free(result);
}

TEST(arena_keeps_events_apart_and_notes_once)
{
	struct selfmon_result *result = fixture_new(0, "node");
	struct selfmon_result_event event = { .name = "cycles" };

	assert_ok(selfmon_result_add_event(result, &event));
	assert_int_equal(selfmon_result_find_event(result, "cycles#2"), EVENTS);
	assert_ok(selfmon_result_add_note(result, "once %d", 1));
	assert_ok(selfmon_result_add_note(result, "once 1"));
	assert_int_equal(result->note_count, 1);
	selfmon_result_free(result);
}

static void describe_self(void)
{
	struct selfmon_result *result;

	clearenv();
	assert_int_equal(selfmon_result_own_rank(), -1);
	setenv("PMI_RANK", "3x", 1);
	assert_int_equal(selfmon_result_own_rank(), -1);
	setenv("OMPI_COMM_WORLD_RANK", "7", 1);
	assert_ok(selfmon_result_new(&result));
	assert_ok(selfmon_result_add_self(result, 5));
	assert_int_equal(result->processes->rank, 7);
	assert_contains(result->processes->command, "test-report");
	selfmon_result_free(result);
}

TEST(arena_result_knows_its_process)
{
	test_in_child(describe_self);
}
