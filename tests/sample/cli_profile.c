/* SPDX-License-Identifier: MIT */
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli.h"

#define PROFILE "profile -e $EVENT:u -o $JSON "

TEST(profile_command_finds_the_three_to_one_split)
{
	const struct selfmon_result *result =
		run_for_result(0, PROFILE "-c $PERIOD -- $W split $STEPS");

	assert_split(result);
	assert_int_equal(result->profile->status, SELFMON_EXACT);
	assert_int_equal(result->profile->unresolved, 0);
	assert_few_lost(result);
	if (selfmon_stack_sample_mask())
		assert_string_equal(result->profile->hot_symbol, "work_heavy");
}

TEST(profile_command_tells_the_functions_of_a_stripped_program_apart)
{
	const struct selfmon_result *result =
		run_for_result(0, PROFILE "-c $PERIOD -- $W-stripped split $STEPS");
	const struct selfmon_result_entry *entries = result->profile->entries;

	assert_true(result->profile->entry_count >= 2);
	assert_contains(entries[0].symbol, "[sample-workload-stripped+0x");
	assert_contains(entries[1].symbol, "[sample-workload-stripped+0x");
	assert_in_range(100 * entries[0].weight / (entries[0].weight + entries[1].weight), 72, 77);
}

TEST(profile_command_works_unprivileged)
{
	const struct selfmon_result *result;

	need_paranoid_2();
	result = run_for_result(RUN_UNPRIVILEGED, "profile -c $PERIOD -o $JSON -- $W split $STEPS");
	assert_split(result);
	assert_int_equal(result->profile->modes, SELFMON_MODE_USER);
	assert_contains(run_selfmon(RUN_UNPRIVILEGED, "profile -e cs -- true")->errors, "paranoid");
}

TEST(profile_command_includes_the_kernel_where_it_may)
{
	const struct selfmon_result *result;

	need_event("page-faults:k");
	result = run_for_result(0, "profile -s mode -o $JSON -- $W faults 8000");
	assert_int_equal(result->profile->modes, SELFMON_MODE_USER | SELFMON_MODE_KERNEL);
	assert_true(result->profile->entry_count > 0);
	assert_string_equal(result->profile->entries[result->profile->entries->mode[0] == 'u'].mode,
			    "kernel");
}

static void assert_called_from_main(const struct selfmon_result *result)
{
	assert_true(samples_of(result, "work_heavy") > 10);
	assert_true(samples_of_work(result, "main;split;work_split;work_turn;work_heavy") >=
		    samples_of(result, "work_heavy") - 2);
}

TEST(profile_command_unwinds_code_without_frame_pointers)
{
	const struct selfmon_result *result;

	need_dwarf();
	result = run_for_result(0, PROFILE "-c $((PERIOD * 10)) -g -- $W split $((STEPS / 2))");
	assert_called_from_main(result);
	assert_true(samples_under(result, "_start") >= samples_of(result, "work_heavy"));
}

TEST(profile_command_follows_frame_pointers)
{
	assert_called_from_main(run_for_result(
		0, PROFILE "-c $((PERIOD * 10)) --call-graph fp -- $FP split $((STEPS / 2))"));
}

TEST(profile_command_takes_stacks_unprivileged)
{
	need_paranoid_2();
	assert_called_from_main(run_for_result(RUN_UNPRIVILEGED,
					       "profile -c $((PERIOD * 10)) -o $JSON "
					       "--call-graph fp -- $FP split $((STEPS / 2))"));
	need_dwarf();
	assert_called_from_main(run_for_result(
		RUN_UNPRIVILEGED,
		"profile -c $((PERIOD * 10)) -o $JSON -g -- $W split $((STEPS / 2))"));
}

TEST(profile_command_says_when_threads_were_too_short_to_sample)
{
	const struct selfmon_result *result =
		run_for_result(0, "profile -e faults:u -c 100 -o $JSON -- $W swarm 300");

	assert_int_equal(notes_with(result, "within one period"), 1);
	result = run_for_result(0, "profile -e faults:u -c 50 -o $JSON -- $W faults 2000");
	assert_int_equal(notes_with(result, "within one period"), 0);
}

TEST(profile_command_marks_stacks_deeper_than_their_copy)
{
	const struct selfmon_result *result;

	need_dwarf();
	result = run_for_result(0, PROFILE "-c $((PERIOD * 10)) --call-graph dwarf,4096 -- $W deep "
					   "$((STEPS / 4))");
	assert_true(samples_of_work(result, "work_deep;work_deep;work_heavy") > 5);
	assert_true(samples_under(result, "[cut off]") >= samples_of(result, "work_heavy"));
	assert_int_equal(notes_with(result, "[cut off]"), 1);
}

static const char *thread_of(const struct selfmon_result *result, const char *symbol)
{
	for (size_t i = 0; i < result->profile->entry_count; i++)
		if (!strcmp(result->profile->entries[i].symbol, symbol))
			return result->profile->entries[i].thread;
	return "";
}

TEST(profile_command_follows_threads_forks_exec_and_dlopen)
{
	const struct selfmon_result *result = run_for_result(
		0, PROFILE "-c $PERIOD -s symbol,thread -- $W family $((STEPS / 3)) $PLUGIN");

	assert_true(share_of(result, "work_heavy") > 15);
	assert_true(share_of(result, "work_light") > 15);
	assert_true(share_of(result, "work_plugin") > 15);
	assert_string_equal(thread_of(result, "work_light"), "lighter");
	assert_string_equal(thread_of(result, "work_plugin"), "sample-workload");
	assert_int_equal(result->profile->unresolved, 0);
}

TEST(profile_command_names_a_program_that_was_deleted)
{
	const struct selfmon_result *result = run_for_result(
		0, PROFILE "-c $PERIOD -- sh -c 'cp \"$0\" \"$1\"; \"$1\" split $2; rm \"$1\"' "
			   "$W $DIR/brief $((STEPS / 4))");

	assert_true(samples_of(result, "work_heavy") > 50);
	if (selfmon_stack_sample_mask() && !in_guest(NULL))
		assert_string_equal(result->profile->hot_symbol, "work_heavy");
}

TEST(profile_command_merges_the_rings_in_time_order_smp)
{
	const struct selfmon_result *result;

	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		skip_because("one CPU has one ring");
	result = run_for_result(0, PROFILE "-c $PERIOD -- $W hop $((STEPS / 100)) $PLUGIN");
	assert_true(samples_of(result, "work_plugin") > 50);
	assert_int_equal(result->profile->status, SELFMON_EXACT);
	assert_int_equal(result->profile->unresolved, 0);
}

TEST(profile_command_leaves_the_commands_cpu_smp)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) || CPU_COUNT(&cpus) < 2)
		skip_because("there is no other CPU to go to");
	assert_int_equal(run_selfmon(0, PROFILE "-- $W crowd 10")->status, 0);
}

TEST(profile_command_loses_nothing_with_its_default_rings)
{
	const struct selfmon_result *result =
		run_for_result(0, "profile -e faults:u -c 1 -o $JSON -- $W flood 5000");

	assert_int_equal(result->profile->lost, 0);
	assert_true(result->profile->samples >= 5000);
}

TEST(profile_command_accounts_for_every_fault_when_rings_overflow)
{
	const struct selfmon_result *result =
		run_for_result(0, "profile -e faults:u -m 4 -o $JSON -- $W flood 1");
	uint64_t others = result->profile->samples + result->profile->lost;

	result = run_for_result(0, "profile -e faults:u -m 4 -o $JSON -- $W flood 10001");
	assert_true(result->profile->lost > 0);
	assert_in_range(result->profile->samples + result->profile->lost, others + 9950,
			others + 10050);
	assert_int_equal(notes_with(result, "lost"), 1);
}

TEST(profile_command_raises_its_own_priority_and_not_the_commands)
{
	int own = getpriority(PRIO_PROCESS, 0);
	char wanted[32];

	if (setpriority(PRIO_PROCESS, 0, PRIO_MIN))
		skip_because("this user may not raise priorities");
	assert_ok(setpriority(PRIO_PROCESS, 0, own));
	snprintf(wanted, sizeof(wanted), "%d\n%d\n", PRIO_MIN, own);
	assert_string_equal(
		run_selfmon(0, "profile sh -c 'cut -d\" \" -f19 /proc/$PPID/stat /proc/$$/stat'")
			->output,
		wanted);
}

TEST(profile_command_writes_folded_stacks)
{
	const struct run *run = run_selfmon(
		0,
		"profile -e $EVENT:u --call-graph fp --format folded -- $FP split $((STEPS / 2))");

	assert_contains(run->output, ";main;split;work_split;work_turn;work_heavy;spin ");
}

TEST(profile_command_lowers_a_frequency_that_the_kernel_would_refuse)
{
	const struct selfmon_result *result =
		run_for_result(0, "profile -e faults:u -F 2000000000 -o $JSON -- true");

	assert_in_range(result->profile->frequency, 1, 1000000);
	assert_int_equal(notes_with(result, "lowered"), 1);
}
