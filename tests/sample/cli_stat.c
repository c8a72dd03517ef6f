/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <string.h>

#include <selfmon/metric.h>

#include "cli.h"

static struct selfmon_count count_of(const struct selfmon_result *result, const char *event)
{
	int index = selfmon_result_find_event(result, event);

	assert_true(index >= 0);
	return result->commands->counts[index];
}

TEST(stat_counts_threads_and_children)
{
	uint64_t few =
		count_of(run_for_result(0, "stat -o $JSON -- $W faults 1"), "page-faults").value;
	const struct selfmon_result *result = run_for_result(
		0, "stat -e '{task-clock,faults}' -e minor-faults -o $JSON -- $W faults 1001");

	assert_int_equal(result->event_count, 3);
	assert_int_equal(count_of(result, "faults").status, SELFMON_EXACT);
	assert_in_range(count_of(result, "faults").value, few + 2950, few + 3050);
	assert_in_range(count_of(result, "minor-faults").value, few + 2900, few + 3050);
}

TEST(stat_takes_wall_time_as_regions_and_benchmarks_do)
{
	const struct selfmon_result *result =
		run_for_result(0, "stat -e wall-time,faults -o $JSON -- $W sleeps 2");

	assert_true(count_of(result, "faults").value && result->commands->elapsed_ns);
	assert_true(run_for_result(0, "stat -e wall-time -o $JSON -- true")->commands->elapsed_ns);
}

TEST(stat_counts_context_switches_truly_where_it_may)
{
	need_event("context-switches");
	assert_true(
		count_of(run_for_result(0, "stat -e cs -o $JSON -- $W sleeps 20"), "cs").value >=
		15);
}

TEST(stat_unprivileged_counts_user_mode_and_says_what_is_denied)
{
	const struct selfmon_result *result;

	need_paranoid_2();
	result = run_for_result(
		RUN_UNPRIVILEGED,
		"stat -e 'faults,{cs,task-clock},migrations,faults:k' -o $JSON -- $W faults 100");
	assert_true(count_of(result, "faults").value >= 300);
	assert_int_equal(result->events[0].modes, SELFMON_MODE_USER);
	assert_true(count_of(result, "task-clock").value > 0);
	assert_int_equal(count_of(result, "cs").status, SELFMON_EXACT);
	assert_string_equal(result->events[1].source, SELFMON_FROM_SCHEDULER);
	assert_string_equal(result->events[2].source, SELFMON_FROM_PERF);
	assert_int_equal(count_of(result, "migrations").status, SELFMON_DENIED);
	assert_int_equal(count_of(result, "faults:k").status, SELFMON_DENIED);
	assert_contains(result->events[3].reason, "perf_event_paranoid");
}

static void count_without_perf(void)
{
	const struct selfmon_result *result;
	uint64_t few;

	refuse_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	few = count_of(run_for_result(RUN_WITHOUT_PERF, "stat -o $JSON -- $W faults 1"),
		       "page-faults")
		      .value;
	result = run_for_result(RUN_WITHOUT_PERF, "stat -o $JSON -- $W faults 1001");
	assert_in_range(count_of(result, "page-faults").value, few + 2950, few + 3050);
	assert_string_equal(result->events[3].source, SELFMON_FROM_SCHEDULER);
	assert_int_equal(count_of(result, "cpu-migrations").status, SELFMON_DENIED);
	assert_in_range(count_of(result, "task-clock").value, 1,
			result->commands->user_ns + result->commands->system_ns);
	result = run_for_result(RUN_WITHOUT_PERF, "stat -e cs,faults:u -o $JSON -- $W sleeps 20");
	assert_in_range(count_of(result, "cs").value, 15, 200);
	assert_int_equal(count_of(result, "faults:u").status, SELFMON_DENIED);
	assert_contains(run_selfmon(RUN_WITHOUT_PERF, "profile -- true")->errors,
			"seccomp filter kills");
}

TEST(stat_counts_from_the_scheduler_under_a_filter_that_kills)
{
	test_directory();
	test_in_child(count_without_perf);
}

TEST(stat_does_not_scale_a_count_of_one_kind_of_core)
{
	const struct selfmon_result *result;
	const struct selfmon_count *counts;

	if (!in_guest("alderlake"))
		skip_because("it needs the guest with mixed cores");
	result = run_for_result(
		0, "stat -e instructions,cpu_core/instructions/,cpu_atom/instructions/,"
		   "L1-dcache-load-misses,L1-dcache-loads -o $JSON -- sh -c "
		   "'taskset 1 $0 deep 3000000; taskset 2 $0 deep 1000000' $W");
	counts = result->commands->counts;
	for (size_t i = 0; i < 5; i++) {
		assert_int_equal(counts[i].status, SELFMON_EXACT);
		assert_int_equal(counts[i].estimate, counts[i].value);
	}
	assert_in_range(1000 * (counts[1].value + counts[2].value) / counts[0].value, 995, 1005);
	assert_string_equal(result->events[2].cores, "cpu_atom");
	/* The small cores lack this event, so it has no rate over the loads of both kinds. */
	assert_string_equal(result->events[3].cores, "cpu_core");
	assert_int_equal(selfmon_metric_find(result, (struct selfmon_metric_use[32]){ 0 }), 0);
	assert_contains(run_selfmon(0, "list L1-dcache-load-misses")->output, "1 of 1 available");
}

TEST(stat_leads_top_down_events_with_slots)
{
	static const char *const lists[] = { "topdown-retiring,topdown-fe-bound",
					     "topdown-retiring,slots,topdown-fe-bound" };

	if (!in_guest("icelake"))
		skip_because("it needs the guest with top-down events");
	for (size_t i = 0; i < 2; i++) {
		const struct selfmon_result *result;
		char arguments[128];

		snprintf(arguments, sizeof(arguments), "stat -e %s -o $JSON -- $W deep 100000",
			 lists[i]);
		result = run_for_result(0, arguments);
		assert_int_equal(result->event_count, 2 + i);
		/* The emulator's shares are 20 and 30%, in steps of 1/255. */
		assert_in_range(100 * count_of(result, "topdown-retiring").value /
					count_of(result, "topdown-fe-bound").value,
				64, 69);
	}
}

TEST(stat_keeps_the_rest_of_a_group_when_one_event_is_missing)
{
	const struct selfmon_result *result =
		run_for_result(0, "stat -e '{software/config=999/,faults}' -o $JSON -- true");

	assert_int_equal(result->commands->counts[0].status, SELFMON_UNSUPPORTED);
	assert_true(count_of(result, "faults").value > 0);
}

TEST(stat_counts_instructions_and_derives_metrics)
{
	uint64_t one, two;

	if (!in_guest(NULL))
		skip_because("only the guest's PMU counts exactly");
	one = count_of(run_for_result(0, "stat -e instructions:u -o $JSON -- $W deep 1000000"),
		       "instructions:u")
		      .value;
	two = count_of(run_for_result(0, "stat -e instructions:u -o $JSON -- $W deep 2000000"),
		       "instructions:u")
		      .value;
	assert_in_range(two - one, 2900000, 5100000);
	assert_in_range((two - one + 1000) % 1000000, 0, 2000);
	assert_contains(run_selfmon(0, "stat -e '{cycles,instructions}' true")->errors, "ipc");
}

TEST(stat_estimates_multiplexed_events_and_refuses_a_group_too_large)
{
	const struct selfmon_result *result;
	double alone;
	char arguments[2048], *end = stpcpy(arguments, "stat -e '");
	size_t size;

	if (!in_guest(NULL) || in_guest("alderlake"))
		skip_because("it needs a guest's PMU, with one kind of core");
	size = free_counters() - 1;
	for (size_t i = 0; i < 3; i++)
		end += sprintf(end, "{%s},", many_instructions(i < 2 ? size : 2 * size));
	strcpy(end - 1, "' -o $JSON -- $W split 30000000");
	result = run_for_result(0, "stat -e instructions -o $JSON -- $W split 30000000");
	alone = (double)result->commands->counts->value;
	result = run_for_result(0, arguments);
	for (size_t i = 0; i < 4 * size; i++) {
		const struct selfmon_count *count = &result->commands->counts[i];

		assert_int_equal(count->status,
				 i < 2 * size ? SELFMON_MULTIPLEXED : SELFMON_UNSUPPORTED);
		if (i < 2 * size)
			assert_in_range(100 * (double)count->estimate / alone, 95, 105);
	}
	assert_contains(result->events[2 * size].reason, "split the group");
}

TEST(stat_writes_json_to_the_standard_output)
{
	const struct run *run = run_selfmon(0, "stat --json true >$JSON");

	assert_non_null(run->result);
	assert_string_equal(run->result->commands->line, "true");
	assert_string_equal(run->errors, "");
}
