/* SPDX-License-Identifier: MIT */
/* Runs `selfmon run -f` on programs that check their own behaviour, and checks the counts. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../sample/cli.h"

#define SUBJECT " -- $BUILT/hook-subject "

static const struct run *last;

static void try_to_wrap(const char *arguments)
{
	char line[512];

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	skip_because("a sanitizer's own calls do not keep the registers");
#endif
	snprintf(line, sizeof(line), "run -o $JSON %s", arguments);
	last = run_selfmon(RUN_WITHOUT_PERF, line);
}

static void wrap(const char *arguments)
{
	try_to_wrap(arguments);
	if (last->status || !last->result)
		fail_msg("status %d: %s%s", last->status, last->output, last->errors);
}

/* Adds up the regions of a name. With a parent's name, it takes only those directly under that. */
static struct selfmon_result_region total(const char *parent, const char *name)
{
	const struct selfmon_result_tree *tree = &last->result->tree;
	struct selfmon_result_region sum = { 0 };

	for (size_t i = 0; i < tree->count; i++) {
		const struct selfmon_result_region *region = &tree->regions[i];

		if (strcmp(region->name, name) != 0 ||
		    (parent && (region->parent == SELFMON_NO_PARENT ||
				strcmp(tree->regions[region->parent].name, parent) != 0)))
			continue;
		sum.calls += region->calls;
		sum.abandoned_calls += region->abandoned_calls;
		sum.unfinished_calls += region->unfinished_calls;
		sum.skipped_calls += region->skipped_calls;
	}
	return sum;
}

static uint64_t dropped(void)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < last->result->dropped_count; i++)
		sum += last->result->dropped[i].count;
	return sum;
}

#define assert_calls(parent, name, count) assert_int_equal(total(parent, name).calls, count)

TEST(arguments_results_and_errno_pass_through)
{
	wrap("-f 'w_*'" SUBJECT "arguments");
	assert_calls(NULL, "w_leaf", 100);
	assert_calls(NULL, "w_many", 100);
	assert_calls(NULL, "w_sum", 100);
}

TEST(every_register_survives)
{
	static const char *const settings[][2] = { { "SELFMON_EVENTS", "" },
						   { "SELFMON_EVENTS", "none" },
						   { "SELFMON_SYSCALL_ONLY", "1" },
						   { "SELFMON_BUDGET", "1%" },
						   { "SELFMON_TRACE", "100" } };

	for (size_t i = 0; i < sizeof(settings) / sizeof(*settings); i++) {
		setenv(settings[i][0], settings[i][1], 1);
		wrap("-f w_nothing" SUBJECT "registers");
		unsetenv(settings[i][0]);
		assert_calls(NULL, "w_nothing", 1000);
	}
}

TEST(first_instructions_are_moved_or_refused)
{
	wrap("-f 'odd_*'" SUBJECT "odd");
	assert_calls(NULL, "odd_data", 4);
	assert_calls("odd_call", "odd_data", 1);
	assert_calls("odd_pointer", "odd_data", 1);
	assert_calls("odd_marked", "odd_data", 1);
	assert_calls(NULL, "odd_branch", 2);
	assert_calls(NULL, "odd_short", 1);
	assert_calls(NULL, "odd_even", 501);
	assert_calls(NULL, "odd_uneven", 500);
	assert_calls(NULL, "odd_intruder", 1);
	assert_contains(last->errors, "jumps back into its first instructions:\n  odd_loop\n");
	assert_contains(last->errors, "leads into its first instructions:\n  odd_entered");
#ifdef __x86_64__
	assert_contains(last->errors, "  odd_entered\n  odd_table");
	assert_contains(last->errors, "shorter than a jump:\n  odd_tight\n");
#endif
}

TEST(calls_past_the_depth_limit_are_counted_as_dropped)
{
	wrap("-f w_deep" SUBJECT "recursion");
	assert_calls(NULL, "w_deep", SELFMON_RESULT_MAX_DEPTH);
	assert_int_equal(dropped(), 2000 - SELFMON_RESULT_MAX_DEPTH);
}

TEST(longjmp_abandons_calls)
{
	wrap("-f 'w_*' -f '*setjmp'" SUBJECT "jumps");
	assert_int_equal(total(NULL, "w_left").abandoned_calls, 100);
	assert_int_equal(total("w_left", "w_jump").abandoned_calls, 100);
	assert_calls("w_jump", "w_leaf", 0);
	assert_contains(last->errors, "returns twice");
}

TEST(wrapped_functions_nest_with_regions)
{
	wrap("-f 'w_*'" SUBJECT "nesting");
	assert_calls("outer", "w_with_region", 10);
	assert_calls("w_with_region", "inner", 10);
	assert_calls("inner", "w_leaf", 10);
}

TEST(each_call_of_a_signal_handler_is_recorded_or_dropped)
{
	wrap("-f 'w_*'" SUBJECT "signals");
	assert_int_equal(total(NULL, "w_handler").calls + dropped(),
			 strtoul(last->output, NULL, 10));
}

TEST(a_forked_child_returns_through_the_thunk)
{
	wrap("-f 'w_*'" SUBJECT "forks");
	assert_calls(NULL, "w_fork", 1);
	assert_calls(NULL, "w_leaf", 2);
}

TEST(malloc_and_free_can_be_wrapped)
{
	wrap("-f allocate -f malloc@libc -f free@libc" SUBJECT "threads");
	assert_calls("allocate", "malloc", 1000);
	assert_calls("allocate", "free", 1000);
}

TEST(all_of_libc_can_be_wrapped)
{
	static const char *const cases[] = { "nesting", "threads", "forks", "signals" };
	char line[256];

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		snprintf(line, sizeof(line), "-f '*'" SUBJECT "%s", cases[i]);
		wrap(line);
		assert_calls(NULL, "main", 1);
		assert_contains(last->result->processes->command, "hook-subject");
	}
}

TEST(calls_on_small_fibers_interleave)
{
	wrap("-f 'w_*'" SUBJECT "fibers");
	assert_calls(NULL, "w_switch", 21);
}

TEST(a_backtrace_passes_through)
{
	wrap("-f 'w_*'" SUBJECT "backtraces");
	assert_calls(NULL, "w_trace", 1);
}

TEST(a_function_that_reads_its_return_address_is_left_alone)
{
	wrap("-f 'w_*'" SUBJECT "plugin $BUILT/.libs/hook-plugin.so");
	assert_calls(NULL, "w_zero", 12);
	assert_contains(last->errors, "looks at its return address:\n");
	assert_contains(last->errors, "  w_caller\n");
	assert_contains(last->errors, "  w_caller_of_large_frame\n");
	assert_contains(last->errors, "  w_caller_of_varying_frame");
	assert_contains(last->errors, "  w_caller_when_cold\n");
	wrap("-f 'w_*'" SUBJECT "callers");
	assert_contains(last->errors, "  w_caller_with_region");
}

TEST(a_tail_call_through_a_pointer_shows_dlsym_the_real_caller)
{
	wrap("-f w_look_up -f w_zero" SUBJECT "plugin $BUILT/.libs/hook-plugin.so");
	assert_calls(NULL, "w_zero", 12);
	assert_int_equal(total(NULL, "w_look_up").abandoned_calls, 3);
}

TEST(a_later_library_is_wrapped_before_its_constructor_each_time)
{
	wrap("-f '*@hook-plugin'" SUBJECT "plugin $BUILT/.libs/hook-plugin.so");
	assert_calls("load", "w_in_plugin", 3);
	assert_calls("plugin_work", "w_in_plugin", 3);
}

TEST(exceptions_and_cancellation_end_calls)
{
	if (access(built_file("hook-throws"), X_OK))
		skip_because("there is no C++ compiler");
	wrap("-f shop::check -f 'shop::[opw]*' -- $BUILT/hook-throws");
	assert_string_equal(last->output, "30000 100 152\n");
	assert_calls("shop::pass_on(int)", "shop::check(int)", 300);
	assert_calls("shop::order(int)", "shop::pass_on(int)", 150);
	assert_calls(NULL, "shop::wait_for_ever()", 1);
	assert_int_equal(total(NULL, "shop::wait_for_ever()").unfinished_calls, 0);
}

TEST(an_exception_passes_through_a_wrapped_unwinder)
{
	if (access(built_file("hook-throws"), X_OK))
		skip_because("there is no C++ compiler");
	wrap("-f '*' -- $BUILT/hook-throws");
	assert_string_equal(last->output, "30000 100 152\n");
	assert_calls("shop::check(int)", "__cxa_throw", 100);
}

TEST(a_real_program_prints_the_same_with_every_function_wrapped)
{
	struct run alone = *run_selfmon(RUN_WITHOUT_PERF, "buildid-list --json $BUILT/selfmon");

	wrap("-f '*' -- $BUILT/selfmon buildid-list --json $BUILT/selfmon");
	assert_contains(alone.output, "selfmon");
	assert_string_equal(last->output, alone.output);
	assert_calls(NULL, "elf_begin", 1);
}

TEST(a_pattern_without_a_match_gets_the_nearest_names)
{
	wrap("-f w_laef -f with_region -f main@libnone" SUBJECT "arguments");
	assert_contains(last->errors, "did you mean \"w_leaf\"?");
	assert_contains(last->errors, "These names contain it: w_with_region");
	assert_contains(last->errors, "Inlined calls are not seen");
	assert_contains(last->errors, "no library or program matches \"main@libnone\"");
	try_to_wrap("-f @libc -- true");
	assert_int_equal(last->status, 2);
}
