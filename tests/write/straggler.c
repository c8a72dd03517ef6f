/* SPDX-License-Identifier: MIT */
/* Which process a merged report blames. */
#include "tests/result/checks.h"

/* Each rank has a step of 1,000 ns, with two regions in it. A time of 0 leaves a region out. */
struct ranks {
	size_t count;
	const char *names[2];
	uint64_t times[2][4];
};

static void add_part(struct selfmon_result *result, struct selfmon_result_process *process,
		     size_t region, uint64_t ns)
{
	struct selfmon_result_part *part =
		SELFMON_RESULT_APPEND(result, process->parts, process->part_count);

	*part = (struct selfmon_result_part){ .region = region, .calls = 1 };
	part->values = selfmon_result_alloc(result, EVENTS, sizeof(*part->values));
	part->values[WALL] = ns;
}

static struct selfmon_result *merged(struct ranks ranks, bool in_step)
{
	struct selfmon_result *result = fixture_new(0, "node");

	fixture_region(result, &result->tree, SELFMON_NO_PARENT, "step", 1, 1000);
	for (size_t i = 0; i < 2; i++)
		fixture_region(result, &result->tree, in_step ? 0 : SELFMON_NO_PARENT,
			       ranks.names[i], 1, 100);
	while (result->process_count < ranks.count)
		assert_non_null(
			SELFMON_RESULT_APPEND(result, result->processes, result->process_count));
	for (size_t rank = 0; rank < ranks.count; rank++) {
		struct selfmon_result_process *process = &result->processes[rank];

		process->rank = (int)rank;
		process->host = "node";
		process->file = rank == 3 ? "last.json" : NULL;
		add_part(result, process, 0, 1000);
		for (size_t i = 0; i < 2; i++)
			if (ranks.times[i][rank])
				add_part(result, process, i + 1, ranks.times[i][rank]);
	}
	return result;
}

static void expect_blamed(struct ranks ranks, const char *sentence)
{
	for (int turn = 0; turn < 2; turn++) {
		struct selfmon_result *result = merged(ranks, true);
		struct ranks turned = { ranks.count,
					{ ranks.names[1], ranks.names[0] },
					{ { 0 } } };

		EXPECT(TEXT_OF(result, TABLE, .width = 200), sentence);
		EXPECT(TEXT_OF(result, JSON), sentence);
		selfmon_result_free(result);
		memcpy(turned.times[0], ranks.times[1], sizeof(turned.times[0]));
		memcpy(turned.times[1], ranks.times[0], sizeof(turned.times[0]));
		ranks = turned;
	}
}

TEST(straggler_is_named_by_rank_host_and_file)
{
	expect_blamed(
		(struct ranks){
			4, { "a", "b" }, { { 200, 200, 200, 600 }, { 700, 700, 700, 300 } } },
		"The straggler is rank 3 on node (last.json). It spent 600 ns in a, against a mean "
		"of 300 ns; the others waited in b.");
}

TEST(straggler_is_told_from_those_that_waited_as_long_as_it_worked)
{
	expect_blamed((struct ranks){ 2, { "a", "b" }, { { 400, 800 }, { 500, 100 } } },
		      "is rank 1 on node. It spent 800 ns in a,");
	expect_blamed((struct ranks){ 4,
				      { "a", "b" },
				      { { 200, 400, 600, 800 }, { 610, 410, 210, 10 } } },
		      "is rank 3 on node (last.json). It spent 800 ns in a,");
	/* One rank with little to do waits for all the others. */
	expect_blamed(
		(struct ranks){ 4, { "a", "b" }, { { 200, 790, 800, 790 }, { 610, 20, 10, 20 } } },
		"is rank 2 on node. It spent 800 ns in a,");
	/* Only the name tells this pair apart from one with the roles exchanged. */
	expect_blamed((struct ranks){ 2, { "a", "MPI_Allreduce" }, { { 100, 200 }, { 800, 700 } } },
		      "is rank 1 on node. It spent 200 ns in a,");
	expect_blamed((struct ranks){ 3, { "a", "b" }, { { 500, 0, 0 }, { 100, 600, 600 } } },
		      "is rank 0 on node. It spent 500 ns in a, which no other process entered;");
}

TEST(straggler_may_lose_its_time_in_several_regions)
{
	struct selfmon_result *result = merged(
		(struct ranks){ 3, { "a", "b" }, { { 200, 200, 260 }, { 600, 600, 450 } } }, true);
	struct selfmon_result_process *last = &result->processes[2];

	/* Of the 150 ns that the others wait, it loses 60 in a, 50 in c and 40 in the step itself.
	 */
	fixture_region(result, &result->tree, 0, "c", 1, 100);
	for (struct selfmon_result_process *process = result->processes; process <= last; process++)
		add_part(result, process, 3, process == last ? 150 : 100);
	EXPECT(TEXT_OF(result, JSON), "is rank 2 on node. It spent 260 ns in a,", "waited in b.");
	selfmon_result_free(result);
}

TEST(straggler_that_worked_outside_regions_is_the_one_that_waited_least)
{
	struct selfmon_result *result = merged(
		(struct ranks){ 3, { "a", "barrier" }, { { 0 }, { 700, 100, 700 } } }, false);

	EXPECT(TEXT_OF(result, JSON), "\"process\":1,\"region\":2,\"wait\":2,",
	       "is rank 1 on node. It waited only 100 ns in barrier, against a mean of 500 ns.");
	selfmon_result_free(result);
}

/* In "xz | xz -d | wc", wc sleeps in read() for as long as the first xz works. */
TEST(straggler_of_a_pipeline_is_not_the_process_that_slept)
{
	static const char *const commands[] = { "wc", "unxz", "xz" };
	struct selfmon_result *result = merged(
		(struct ranks){ 3, { "read", "code" }, { { 780, 1, 2 }, { 0, 40, 760 } } }, false);

	result->events[CYCLES].name = "task-clock";
	for (size_t i = 0; i < SMI_LENGTH(commands); i++) {
		struct selfmon_result_process *process = &result->processes[i];

		process->rank = -1;
		process->pid = 10 + (int)i;
		process->command = commands[i];
		for (size_t part = 0; part < process->part_count; part++)
			process->parts[part].values[CYCLES] =
				i ? process->parts[part].values[WALL] : 1;
	}
	EXPECT(TEXT_OF(result, JSON), "is pid 12 on node (xz). It spent 760 ns in code,",
	       "the others waited in read.");
	selfmon_result_free(result);
}

TEST(straggler_is_not_named_in_a_balanced_run)
{
	struct selfmon_result *result =
		merged((struct ranks){ 2, { "a", "b" }, { { 800, 810 }, { 20, 10 } } }, true);
	char *text = TEXT_OF(result, TABLE);

	assert_lacks(text, "straggler");
	free(text);
	selfmon_result_free(result);
}
