/* SPDX-License-Identifier: MIT */
/* The order and the nesting of a trace's slices. */
#include <jansson.h>

#include "tests/result/checks.h"

static void add_call(struct selfmon_result *result, const char *name, int tid, uint64_t start_ns,
		     uint64_t ns)
{
	uint64_t *values = selfmon_result_alloc(result, EVENTS, sizeof(*values));

	values[WALL] = ns;
	*SELFMON_RESULT_APPEND(result, result->trace, result->trace_count) =
		(struct selfmon_result_call){
			.name = name, .tid = tid, .start_ns = start_ns, .values = values
		};
}

/* Compares each event's name and phase, in the order of the file, and frees the result. */
static void assert_events(struct selfmon_result *result, const char *expected)
{
	char *text = TEXT_OF(result, TRACE), seen[256] = "";
	json_t *root = json_loads(text, 0, NULL), *event;
	const char *name, *phase;
	size_t i;

	json_array_foreach(json_object_get(root, "traceEvents"), i, event) {
		assert_ok(json_unpack(event, "{ss ss}", "name", &name, "ph", &phase));
		if (*phase != 'M')
			snprintf(seen + strlen(seen), sizeof(seen) - strlen(seen), " %s:%s", name,
				 phase);
	}
	assert_string_equal(seen, expected);
	json_decref(root);
	free(text);
	selfmon_result_free(result);
}

TEST(trace_lists_parents_first)
{
	struct selfmon_result *result = fixture_new(0, "node");

	add_call(result, "leaf", 1, 10, 5);
	add_call(result, "other", 2, 0, 12);
	add_call(result, "twin", 1, 10, 5);
	add_call(result, "next", 1, 15, 5);
	add_call(result, "root", 1, 10, 10);
	assert_events(result, " root:X twin:X leaf:X next:X other:X");
}

TEST(trace_moves_a_call_that_does_not_nest_to_a_track_of_its_own)
{
	struct selfmon_result *result = fixture_new(0, "node");

	add_call(result, "task", 1, 0, 15);
	result->trace->async = true;
	add_call(result, "root", 1, 10, 10);
	add_call(result, "across", 1, 12, 9);
	add_call(result, "leaf", 1, 13, 2);
	add_call(result, "later", 1, 20, 5);
	assert_events(result, " task:b task:e root:X across:b across:e leaf:X later:X");
}

TEST(trace_keeps_the_nanoseconds_of_late_calls)
{
	struct selfmon_result *result = fixture_new(0, "node");

	add_call(result, "late", 1, 31536000000000007, 1040);
	EXPECT(TEXT_OF(result, TRACE), "\"ts\":31536000000000.007,\"dur\":1.04,");
	selfmon_result_free(result);
}
