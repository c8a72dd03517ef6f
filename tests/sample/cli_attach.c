/* SPDX-License-Identifier: MIT */
/* `stat -p` and `profile -p`. */
#include <fcntl.h>
#include <linux/securebits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli.h"

/* Has the server do its work, and waits for that. */
#define ASK "-p $SERVER -o $JSON -- sh -c 'echo >&8; read line <&9'"

static pid_t server;

/* Starts the workload with pipes at descriptors 8 and 9, which the commands inherit. */
static void start_server(void)
{
	int in[2], out[2];
	char text[16];

	need_event("page-faults");
	if (fcntl(8, F_GETFD) >= 0 || fcntl(9, F_GETFD) >= 0)
		skip_because("descriptors 8 and 9 are in use");
	assert_true(dup2(STDERR_FILENO, 8) == 8 && dup2(STDERR_FILENO, 9) == 9);
	assert_ok(pipe2(in, O_CLOEXEC));
	assert_ok(pipe2(out, O_CLOEXEC));
	server = fork();
	if (!server) {
		/* Only a process without capabilities can be watched from one without. */
		prctl(PR_SET_SECUREBITS, SECBIT_NOROOT);
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		execl(built_file("sample-workload"), "workload", "serve", "1000", (char *)NULL);
		_exit(1);
	}
	assert_true(dup2(in[1], 8) == 8 && dup2(out[0], 9) == 9);
	for (int i = 0; i < 2; i++) {
		close(in[i]);
		close(out[i]);
	}
	assert_int_equal(read(9, text, sizeof(text)), strlen("ready\n"));
	snprintf(text, sizeof(text), "%d", server);
	setenv("SERVER", text, 1);
}

static void end_server(void)
{
	close(8);
	close(9);
	kill(server, SIGKILL);
	assert_int_equal(waitpid(server, NULL, 0), server);
}

static void check_faults(unsigned flags)
{
	const struct selfmon_result *result;
	struct selfmon_count faults;

	start_server();
	result = run_for_result(flags, "stat -e faults " ASK);
	end_server();
	faults = result->commands->counts[0];
	assert_int_equal(faults.status, SELFMON_EXACT);
	/* A sanitizer makes faults of its own for each thread. */
	assert_in_range(faults.value, 2000, 2900);
	assert_string_equal(result->commands->line, "workload serve 1000");
	assert_int_equal(result->processes->pid, server);
	assert_true(result->commands->user_ns + result->commands->system_ns > 0);
}

TEST(attached_stat_counts_old_and_new_threads)
{
	check_faults(0);
}

TEST(attached_stat_needs_no_privilege)
{
	need_paranoid_2();
	check_faults(RUN_UNPRIVILEGED);
}

TEST(attached_profile_names_the_code_and_threads_that_were_there)
{
	const struct selfmon_result *result;
	uint64_t old_thread = 0;

	start_server();
	result = run_for_result(0, "profile -e faults:u -s symbol,thread " ASK);
	end_server();
	for (size_t i = 0; i < result->profile->entry_count; i++) {
		const struct selfmon_result_entry *entry = &result->profile->entries[i];

		if (!strcmp(entry->symbol, "work_touch") && !strcmp(entry->thread, "waiting"))
			old_thread += entry->samples;
	}
	assert_in_range(old_thread, 1000, 1002);
	assert_in_range(samples_of(result, "work_touch"), 2000, 2004);
	assert_int_equal(result->profile->unresolved, 0);
}

TEST(attached_process_that_has_gone_is_an_error_and_no_command_runs)
{
	for (int i = 0; i < 2; i++) {
		const struct run *run = run_selfmon(0, i ? "stat -p 5000000 -- echo ran"
							 : "profile -p 5000000 -- echo ran");

		assert_int_equal(run->status, 1);
		assert_contains(run->errors, "does not exist");
		assert_string_equal(run->output, "");
	}
	assert_int_equal(run_selfmon(0, "stat -p me")->status, 2);
}
