/* SPDX-License-Identifier: MIT */
/* How `stat` and `profile` both treat their command, and their outputs. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"
#include "cli/watch/child.h"
#include "machine/recheck.h"

#define FOR_BOTH(run, flags, arguments)                                                            \
	for (int i = 0;                                                                            \
	     i < 2 && ((run) = run_selfmon(flags, i ? "profile " arguments : "stat " arguments));  \
	     i++)

TEST(command_gives_its_exit_status_and_keeps_its_output)
{
	const struct run *run;

	FOR_BOTH(run, 0, "sh -c 'echo \"$1\"; exit 7' - -o")
	{
		assert_int_equal(run->status, 7);
		assert_string_equal(run->output, "-o\n");
		assert_contains(run->errors, "sh -c 'echo \"$1\"; exit 7' - -o");
	}
	FOR_BOTH(run, 0, "-o $JSON -- sh -c 'kill -KILL $$'")
	{
		assert_int_equal(run->status, 128 + SIGKILL);
		assert_non_null(run->result);
	}
}

TEST(command_that_cannot_run_has_a_shells_status_and_no_report)
{
	const struct run *run;

	FOR_BOTH(run, 0, "-o $JSON -- $DIR/absent")
	{
		assert_int_equal(run->status, 127);
		assert_contains(run->errors, "No such file");
		assert_null(run->result);
	}
	FOR_BOTH(run, 0, "-- $DIR")
	assert_int_equal(run->status, 126);
}

TEST(command_inherits_no_perf_descriptor)
{
	const struct run *run;

	FOR_BOTH(run, 0, "-- $W descriptors 0")
	assert_int_equal(run->status, 0);
}

static void assert_interrupted(const struct run *run, int signal)
{
	assert_int_equal(run->status, 128 + signal);
	assert_non_null(run->result);
	if (run->result->profile)
		assert_true(samples_of(run->result, "work_heavy") > 0);
	else
		assert_true(run->result->commands->counts->value > 1000000);
}

TEST(command_is_reported_after_ctrl_c)
{
	const struct run *run;

	FOR_BOTH(run, RUN_CTRL_C, "-o $JSON -- $W linger $((STEPS / 4))")
	{
		assert_interrupted(run, SIGINT);
		assert_true(run->interrupted);
	}
	FOR_BOTH(run, RUN_CTRL_C, "-o $JSON -- sh -c 'trap \"exit 5\" INT; \"$0\" linger 1000' $W")
	assert_int_equal(run->status, 5);
}

/*
 * A FIFO holds selfmon in its report when the second signal comes. With `true` last, the subshell
 * keeps the output open, and the test waiting, until the copy is complete.
 */
TEST(command_is_reported_when_a_signal_comes_twice)
{
	const struct run *run;

	assert_int_equal(run_selfmon(0, "stat mkfifo $DIR/fifo")->status, 0);
	FOR_BOTH(run, 0,
		 "--json -o $DIR/fifo -- sh -c '(while kill -0 $$; do sleep 0.02; done; sleep 0.1; "
		 "kill $PPID; timeout 10 cat \"$0\" >\"$1\"; true) & kill $PPID; exec sleep 20' "
		 "$DIR/fifo $JSON")
	{
		assert_int_equal(run->status, 128 + SIGTERM);
		assert_non_null(run->result);
	}
}

/* The inner selfmon writes its messages into a pipe that has no reader left. */
TEST(command_is_reported_when_nobody_reads_the_messages)
{
	assert_non_null(run_for_result(0, "stat -- sh -c '\"$0\" profile -o \"$1\" -- sh -c "
					  "\"while (echo) do :; done\" 2>&1 | true' "
					  "$BUILT/selfmon $JSON")
				->profile);
}

TEST(command_gets_a_signal_that_was_sent_to_selfmon)
{
	const struct run *run;

	FOR_BOTH(run, RUN_TERMINATE, "-o $JSON -- $W linger $((STEPS / 4))")
	assert_interrupted(run, SIGTERM);
}

TEST(command_gets_the_signals_that_do_not_end_it)
{
	const struct run *run;

	FOR_BOTH(run, 0,
		 "-o $JSON -- sh -c 'for s in USR1 USR2 ALRM WINCH XCPU URG; do got=; "
		 "trap got=$s $s; kill -$s $PPID; "
		 "for i in $(seq 400); do [ $got ] || sleep 0.05; done; echo $got; done'")
	{
		assert_int_equal(run->status, 0);
		assert_string_equal(run->output, "USR1\nUSR2\nALRM\nWINCH\nXCPU\nURG\n");
		assert_non_null(run->result);
	}
}

static bool elapsed_time_leaves_out_a_late_look(void)
{
	char *argv[] = { (char[]){ "sleep" }, (char[]){ "0.05" }, NULL };
	struct cli_child child;
	siginfo_t info;
	uint64_t ended_ns;

	if (cli_child_fork(&child, argv) || cli_child_start(&child))
		return false;
	cli_child_wait(&child, 0);
	waitid(P_PID, (id_t)child.pid, &info, WEXITED | WNOWAIT);
	usleep(20000); /* for the signal to arrive */
	ended_ns = smi_clock_ns(CLOCK_MONOTONIC);
	usleep(20000);
	return cli_child_wait(&child, 0) && child.elapsed_ns >= 50000000 &&
	       child.elapsed_ns <= ended_ns - child.start_ns;
}

TEST(command_time_ends_at_its_exit_although_selfmon_is_busy)
{
	pid_t pid = fork(); /* since it changes the handling of signals */
	int status;

	if (!pid)
		_exit(!elapsed_time_leaves_out_a_late_look());
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

/* The kernel treats a program that its user cannot read like one that is set-user-ID. */
TEST(command_that_sheds_its_events_is_not_counted)
{
	const struct run *run;

	need_paranoid_2();
	assert_int_equal(
		run_selfmon(0, "stat sh -c 'cp \"$0\" \"$1\"; chmod 100 \"$1\"' $W $DIR/secret")
			->status,
		0);
	FOR_BOTH(run, RUN_UNPRIVILEGED, "-o $JSON -- $DIR/secret deep $((STEPS + 30000000))")
	{
		const struct selfmon_result *result = run->result;

		assert_int_equal(run->status, 0);
		if (result->profile) {
			assert_int_equal(result->profile->status, SELFMON_NOT_COUNTED);
			continue;
		}
		/* The scheduler's accounts still have the whole command. */
		assert_string_equal(result->events[0].source, SELFMON_FROM_SCHEDULER);
		assert_true(result->commands->counts->value > result->commands->user_ns / 2);
		for (size_t k = 0; k < result->event_count; k++)
			if (!strcmp(result->events[k].source, SELFMON_FROM_PERF))
				assert_true(result->commands->counts[k].status >=
					    SELFMON_NOT_COUNTED);
	}
}

TEST(command_does_not_run_after_a_usage_error)
{
	static const char *const mistakes[][2] = {
		{ "stat -e cyclez", "cyclez" },
		{ "stat -o $DIR/no/such.json", "such.json" },
		{ "stat --format yaml", "yaml" },
		{ "stat -o $DIR/counts.folded", "only regions and profiles" },
		{ "profile --format trace", "trace" },
		{ "profile -e faults,cs", "one event" },
		{ "profile -F 0", "frequency" },
		{ "profile -F 10k", "10k" },
		{ "profile -F 5 -c 5", "not both" },
		{ "profile -m 3", "power of two" },
		{ "profile --call-graph lbr", "lbr" },
		{ "profile --sort colour", "colour" },
	};
	char arguments[128];

	for (size_t i = 0; i < sizeof(mistakes) / sizeof(*mistakes); i++) {
		const struct run *run;

		snprintf(arguments, sizeof(arguments), "%s -- echo ran", mistakes[i][0]);
		run = run_selfmon(0, arguments);
		assert_int_equal(run->status, 2);
		assert_contains(run->errors, mistakes[i][1]);
		assert_string_equal(run->output, "");
	}
	assert_int_equal(run_selfmon(0, "stat")->status, 2);
}

TEST(command_report_goes_to_the_terminal_when_its_file_fails)
{
	const struct run *run;

	FOR_BOTH(run, 0, "--json -o /dev/full -- true")
	{
		assert_int_equal(run->status, 1);
		assert_contains(run->errors, "No space left");
		assert_contains(run->errors, "elapsed");
	}
}
