/* SPDX-License-Identifier: MIT */
#include "tests/result/checks.h"

static void save(struct selfmon_result *result, const char *name)
{
	assert_ok(selfmon_report_save(result, test_path(name), NULL));
	selfmon_result_free(result);
}

static int merge(struct selfmon_result **out, const char *a, const char *b, const char *c)
{
	const char *paths[] = { test_path(a), test_path(b), c ? test_path(c) : NULL };

	return selfmon_report_merge(out, paths, c ? 3 : 2);
}

/* One region "a" whose calls took these times. */
static struct selfmon_result *timed(int rank, const char *host, const uint64_t *times, size_t count)
{
	struct selfmon_result *result = fixture_new(rank, host);

	fixture_measure(result,
			fixture_region(result, &result->tree, SELFMON_NO_PARENT, "a", count, 1000)
				->measures,
			times, count);
	return result;
}

TEST(merge_equals_recording_everything_in_one_process)
{
	struct selfmon_result_measure whole, *sum;
	unsigned short seed[3] = { 4, 5, 6 };
	struct selfmon_result *result;
	uint64_t times[600];

	for (size_t i = 0; i < SMI_LENGTH(times); i++)
		times[i] = (uint64_t)exp2(erand48(seed) * (i < 200 ? 10 : 20));
	save(timed(0, "n", times, 200), "0.json");
	save(timed(1, "n", times + 200, 390), "1.json");
	save(timed(2, "n", times + 590, 10), "2.json");
	assert_ok(merge(&result, "0.json", "1.json", "2.json"));
	fixture_measure(result, &whole, times, SMI_LENGTH(times));
	sum = result->tree.regions->measures;
	assert_int_equal(result->tree.regions->calls, 600);
	assert_true(sum->sum == whole.sum && sum->min == whole.min && sum->max == whole.max);
	assert_int_equal(sum->bucket_count, whole.bucket_count);
	for (size_t i = 0; i < whole.bucket_count; i++) {
		assert_int_equal(sum->buckets[i].index, whole.buckets[i].index);
		assert_int_equal(sum->buckets[i].count, whole.buckets[i].count);
	}
	assert_int_equal(result->tree.regions->slowest_count, SELFMON_RESULT_SLOWEST);
	for (size_t i = 1; i < SELFMON_RESULT_SLOWEST; i++)
		assert_true(result->tree.regions->slowest[i - 1].values[WALL] >=
			    result->tree.regions->slowest[i].values[WALL]);
	selfmon_result_free(result);
}

TEST(merge_shows_imbalance_and_can_be_done_in_stages)
{
	struct selfmon_result *result;
	char *at_once, *staged, *table;

	save(timed(0, "fast", (uint64_t[]){ 100 }, 1), "0.json");
	save(timed(1, "fast", (uint64_t[]){ 200 }, 1), "1.json");
	save(timed(2, "slow", (uint64_t[]){ 600 }, 1), "2.json");
	assert_ok(merge(&result, "0.json", "1.json", "2.json"));
	at_once = TEXT_OF(result, JSON);
	table = TEXT_OF(result, TABLE, .details = true);
	assert_contains(table, "100 ns  300 ns  600 ns    +100.0%  rank 2 on slow  rank 0 on fast");
	assert_contains(table, "150 ns  375 ns  600 ns     +60.0%  slow  fast");
	selfmon_result_free(result);
	assert_ok(merge(&result, "1.json", "2.json", NULL));
	save(result, "12.json");
	assert_ok(merge(&result, "0.json", "12.json", NULL));
	staged = TEXT_OF(result, JSON);
	assert_string_equal(staged, at_once);
	assert_string_equal(result->processes[0].file, test_path("0.json"));
	assert_string_equal(result->processes[2].file, test_path("2.json"));
	free(at_once);
	free(staged);
	free(table);
	selfmon_result_free(result);
}

TEST(merge_gives_no_sum_for_an_event_that_a_file_lacks)
{
	struct selfmon_result *result = fixture_everything();
	char *text;

	result->events[FAULTS].name = "minor-faults";
	save(result, "0.json");
	save(fixture_everything(), "1.json");
	assert_ok(merge(&result, "0.json", "1.json", NULL));
	assert_int_equal(result->event_count, EVENTS + 1);
	assert_int_equal(result->tree.regions->measures[INSTRUCTIONS].sum, 2 * 180000300);
	assert_int_equal(result->tree.regions->measures[FAULTS].status, SELFMON_NOT_COUNTED);
	assert_int_equal(result->tree.regions->measures[EVENTS].status, SELFMON_NOT_COUNTED);
	assert_int_equal(result->commands[0].counts[EVENTS].status, SELFMON_NOT_COUNTED);
	assert_int_equal(result->commands[1].counts[EVENTS].value, 1234);
	assert_int_equal(result->benchmarks[0].series[EVENTS].status, SELFMON_NOT_COUNTED);
	assert_int_equal(result->trace[0].values[EVENTS], SELFMON_NO_VALUE);
	text = TEXT_OF(result, TABLE);
	assert_contains(text, "minor-faults, page-faults: only some of the merged files have it");
	free(text);
	selfmon_result_free(result);
}

TEST(merge_adds_every_part_and_notes_a_repeated_process)
{
	struct selfmon_result *result;

	save(fixture_everything(), "0.json");
	assert_ok(merge(&result, "0.json", "0.json", NULL));
	assert_int_equal(result->unmatched->count, 4);
	assert_int_equal(result->dropped->count, 14);
	assert_int_equal(result->fact_count, 1);
	assert_int_equal(result->note_count, 2);
	assert_contains(result->notes[1], "counted more than once");
	assert_int_equal(result->trace[3].process, 1);
	assert_string_equal(result->benchmarks[6].name, "sum/16384#2");
	assert_int_equal(result->profile->samples, 200);
	assert_int_equal(result->profile->entry_count, 4);
	assert_int_equal(result->profile->entries->samples, 120);
	assert_int_equal(result->profile->stack_count, 4);
	assert_int_equal(result->profile->stacks->weight, 120000);
	assert_int_equal(result->profile->instructions[1].samples, 90);
	selfmon_result_free(result);
}

/* Lists two instructions of each function, whose name is a letter. The second has the samples. */
static struct selfmon_result *listed(const char *functions, uint64_t base, uint64_t samples)
{
	struct selfmon_result *result = fixture_everything();
	struct selfmon_result_profile *profile = result->profile;

	profile->instructions = NULL;
	profile->instruction_count = 0;
	for (size_t i = 0; i < 2 * strlen(functions); i++)
		*SELFMON_RESULT_APPEND(result, profile->instructions, profile->instruction_count) =
			(struct selfmon_result_instruction){
				.address = base + 4 * i,
				.symbol = selfmon_result_printf(result, "%c", functions[i / 2]),
				.module = "m",
				.samples = i % 2 * samples,
			};
	return result;
}

TEST(merge_keeps_the_instructions_of_every_function)
{
	struct selfmon_result *result = listed("dcb", 0x9000, 5);
	const struct selfmon_result_instruction *all;

	result->profile->instructions[1].address++;
	result->profile->instructions[5].source = "b.c:7";
	save(result, "1.json");
	save(listed("abd", 0x1000, 3), "0.json");
	save(fixture_everything(), "unnamed.json");
	assert_ok(merge(&result, "0.json", "1.json", NULL));
	all = result->profile->instructions;
	assert_int_equal(result->profile->instruction_count, 6);
	assert_string_equal(result->profile->hot_symbol, "b");
	assert_true(all[1].samples == 8 && all[1].address == 0x100c);
	assert_string_equal(all[1].source, "b.c:7");
	assert_true(!strcmp(all[3].symbol, "c") && all[3].samples == 5);
	assert_true(!strcmp(all[5].symbol, "a") && all[5].samples == 3);
	EXPECT(TEXT_OF(result, JSON), "different code for d, so");
	selfmon_result_free(result);
	assert_ok(merge(&result, "0.json", "unnamed.json", NULL));
	assert_string_equal(result->profile->instructions->symbol, "probe");
	assert_string_equal(result->profile->hot_module, "/usr/bin/join");
	selfmon_result_free(result);
}

TEST(merge_refuses_what_does_not_add_up)
{
	struct selfmon_result *result = fixture_everything();

	save(fixture_everything(), "0.json");
	result->events[CYCLES].modes |= SELFMON_MODE_KERNEL;
	save(result, "modes.json");
	result = fixture_everything();
	result->profile->event = "cycles";
	save(result, "event.json");
	assert_int_equal(merge(&result, "0.json", "modes.json", "none.json"), -EINVAL);
	assert_contains(selfmon_last_error(), "modes.json: it counts cycles in user+kernel mode");
	assert_int_equal(merge(&result, "0.json", "event.json", NULL), -EINVAL);
	assert_contains(selfmon_last_error(), "event.json: it samples cycles");
	assert_int_equal(merge(&result, "0.json", "none.json", "0.json"), -ENOENT);
	assert_contains(selfmon_last_error(), "none.json");
	assert_null(result);
}

TEST(merge_says_when_an_event_had_several_sources)
{
	struct selfmon_result *result = fixture_everything();

	save(fixture_everything(), "perf.json");
	result->events[CYCLES].source = SELFMON_FROM_SCHEDULER;
	save(result, "scheduler.json");
	assert_ok(merge(&result, "scheduler.json", "scheduler.json", NULL));
	assert_string_equal(result->events[CYCLES].source, SELFMON_FROM_SCHEDULER);
	selfmon_result_free(result);
	assert_ok(merge(&result, "perf.json", "scheduler.json", NULL));
	assert_string_equal(result->events[CYCLES].source, "several");
	selfmon_result_free(result);
}

TEST(merge_of_threads_keeps_estimates_and_ignores_unfinished_calls)
{
	struct selfmon_result *result = fixture_new(0, "node");
	const uint64_t cycles[][1] = { { 0 }, { 100 }, { 50 } };
	struct selfmon_result_measure *measure = NULL;

	for (size_t i = 0; i < 3; i++) {
		measure = &fixture_region(result, fixture_thread(result, "t"), SELFMON_NO_PARENT,
					  "a", i == 0 ? 0 : 1, 1)
				   ->measures[CYCLES];
		fixture_measure(result, measure, cycles[i], i == 0 ? 0 : 1);
	}
	measure->status = SELFMON_MULTIPLEXED;
	measure->estimate = 200;
	assert_ok(selfmon_result_sum_threads(result));
	measure = &result->tree.regions->measures[CYCLES];
	assert_int_equal(measure->status, SELFMON_MULTIPLEXED);
	assert_true(measure->sum == 150 && measure->estimate == 300 && measure->min == 50);
	selfmon_result_free(result);
}

static struct selfmon_result *with_tail(int rank, uint64_t slow_ns)
{
	struct selfmon_result *result = fixture_new(rank, "node");

	RECORD(result, fixture_thread(result, "t"), SELFMON_NO_PARENT, "a", { 990, { 100, 7 } },
	       { 10, { slow_ns, 9, 0, 1 } });
	result->threads->earlier_threads = 2;
	assert_ok(selfmon_result_sum_threads(result));
	return result;
}

TEST(merge_keeps_a_tail_for_the_events_that_all_files_have_and_counts_threads)
{
	struct selfmon_result *result = with_tail(1, 3000);
	struct selfmon_tail tail;

	result->events[CYCLES].name = "branches";
	save(result, "1.json");
	save(with_tail(0, 1000), "0.json");
	assert_ok(merge(&result, "0.json", "1.json", NULL));
	assert_true(selfmon_result_tail(result, result->tree.regions, WALL, &tail));
	assert_true(tail.calls == 20 && tail.mean == 2000 && tail.rest == 100);
	assert_true(selfmon_result_tail(result, result->tree.regions, FAULTS, &tail));
	assert_true(tail.mean == 1 && tail.rest == 0);
	assert_false(selfmon_result_tail(result, result->tree.regions, CYCLES, &tail));
	/* The band in the middle is the first file's own, and was there before the added event. */
	assert_int_equal(result->tree.regions->band_count, 3);
	assert_int_equal(result->tree.regions->bands[1].sums[EVENTS], SELFMON_NO_VALUE);
	EXPECT(TEXT_OF(result, TABLE), "2 processes on 1 host, 6 threads", "took page faults");
	selfmon_result_free(result);
}

TEST(merge_can_be_flattened_with_the_parts_of_its_processes)
{
	struct selfmon_result *result;
	const struct selfmon_result_process *second;

	for (int rank = 0; rank < 2; rank++) {
		result = fixture_new(rank, "node");
		fixture_paths(result, false, "a a/x a/x/x b b/x", rank ? 300 : 100);
		assert_ok(selfmon_result_sum_threads(result));
		save(result, rank ? "1.json" : "0.json");
	}
	assert_ok(merge(&result, "0.json", "1.json", NULL));
	assert_ok(selfmon_result_flatten(result));
	second = &result->processes[1];
	assert_int_equal(second->part_count, 3);
	assert_string_equal(result->tree.regions[second->parts[1].region].name, "x");
	assert_int_equal(second->parts[1].calls, 3);
	assert_int_equal(second->parts[1].values[WALL], 900);
	EXPECT(TEXT_OF(result, TABLE, .details = true),
	       "300 ns  600 ns  900 ns     +50.0%  rank 1");
	selfmon_result_free(result);
}
