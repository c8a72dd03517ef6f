/* SPDX-License-Identifier: MIT */
#include "cli/watch/subject.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/cli.h"

enum {
	MOST_ATTEMPTS = 4,
	LOOK_MS = 50, /* at a running process, which sends selfmon no signal when it ends */
	/*
	 * The events stop before a process has finished exiting, which can be half of a short one's
	 * time.
	 */
	UNWATCHED_FACTOR = 5,
	UNWATCHED_SLACK_NS = 50 * 1000 * 1000
};

static int find_threads(struct cli_subject *subject, pid_t pid)
{
	struct cli_threads *threads = &subject->threads;
	int error;

	if (pid) {
		error = cli_running_open(&subject->running, pid);
		return error ? error : cli_running_list(&subject->running, threads);
	}
	if (!SMI_RESERVE(&threads->ids, 1))
		return smi_no_memory();
	threads->ids.items[threads->ids.count++] = subject->child.pid;
	return 0;
}

int cli_subject_open(struct cli_subject *subject, char **argv, pid_t pid)
{
	int status = cli_child_fork(&subject->child, argv);

	if (status || find_threads(subject, pid) >= 0)
		return status;
	cli_child_abandon(&subject->child);
	smi_complain(selfmon_last_error());
	return CLI_FAILURE;
}

bool cli_subject_has_new_threads(struct cli_subject *subject)
{
	subject->unsettled =
		subject->running.pid && cli_running_list(&subject->running, &subject->threads) > 0;
	return subject->unsettled && ++subject->attempts < MOST_ATTEMPTS;
}

int cli_subject_start(struct cli_subject *subject)
{
	if (subject->running.pid) {
		cli_running_look(&subject->running);
		subject->running.first = subject->running.last;
	}
	return cli_child_start(&subject->child);
}

bool cli_subject_wait(struct cli_subject *subject, int milliseconds)
{
	struct cli_child *child = &subject->child;

	if (!subject->running.pid || child->ended)
		return cli_child_wait(child, milliseconds);
	cli_child_wait(child, milliseconds < 0 || milliseconds > LOOK_MS ? LOOK_MS : milliseconds);
	/* A look costs the kernel a pass over all the threads. */
	if (child->ended || smi_clock_ns(CLOCK_MONOTONIC) - subject->running.looked_ns >=
				    LOOK_MS * SMI_SECOND / 1000)
		cli_running_look(&subject->running);
	if (subject->running.ended && !child->argv && !child->ended)
		cli_child_stop_waiting(child);
	return child->ended;
}

static void put_shell_word(struct smi_text *out, const char *word)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";

	if (out->length)
		smi_put_char(out, ' ');
	if (*word && !word[strspn(word, plain)]) {
		smi_put(out, word);
		return;
	}
	smi_put_char(out, '\'');
	for (; *word; word++)
		if (*word == '\'')
			smi_put(out, "'\\''");
		else
			smi_put_char(out, *word);
	smi_put_char(out, '\'');
}

static const char *command_line(struct selfmon_result *result, const struct cli_subject *subject)
{
	struct smi_text line = { .arena = smi_result_arena(result) };

	if (subject->running.pid)
		for (const char *word = subject->running.arguments; *word; word += strlen(word) + 1)
			put_shell_word(&line, word);
	else
		for (char **word = subject->child.argv; *word; word++)
			put_shell_word(&line, *word);
	return smi_text_take(&line);
}

/* The scheduler's clock is exact, and its ticks say how that time divides. */
static void describe_running(const struct cli_subject *subject, struct selfmon_result *result,
			     struct selfmon_result_command *command)
{
	const struct cli_running *running = &subject->running;
	uint64_t used_ns = cli_subject_account(subject, SMI_CPU_TIME);
	uint64_t user = smi_growth(running->first.user_ticks, running->last.user_ticks);
	uint64_t system = smi_growth(running->first.system_ticks, running->last.system_ticks);

	if (system)
		command->system_ns =
			(uint64_t)((double)used_ns * (double)system / (double)(user + system));
	command->user_ns = smi_growth(command->system_ns, used_ns);
	if (running->ended)
		selfmon_result_add_note(
			result,
			"Process %d ended while it was watched; the user and system "
			"times may lack its last %d ms.",
			running->pid, LOOK_MS);
	if (subject->unsettled)
		selfmon_result_add_note(
			result, "Threads kept starting while selfmon attached, and those of "
				"that moment may be missing.");
}

struct selfmon_result_command cli_subject_describe(const struct cli_subject *subject,
						   struct selfmon_result *result)
{
	const struct cli_child *child = &subject->child;
	struct selfmon_result_command command = { .line = command_line(result, subject),
						  .elapsed_ns = child->elapsed_ns };

	if (subject->running.pid) {
		describe_running(subject, result, &command);
	} else {
		command.exit_status = cli_child_status(child);
		command.signal = WIFSIGNALED(child->wait_status) ? WTERMSIG(child->wait_status) : 0;
		command.user_ns = smi_timeval_ns(child->usage.ru_utime);
		command.system_ns = smi_timeval_ns(child->usage.ru_stime);
	}
	if (!selfmon_result_add_self(result, child->elapsed_ns)) {
		result->processes->pid = subject->running.pid ? subject->running.pid : child->pid;
		result->processes->command = command.line;
	}
	return command;
}

bool cli_subject_has_account(const struct cli_subject *subject, enum smi_account account)
{
	return account &&
	       (!subject->running.pid || (account != SMI_SWITCHES && !subject->running.ended));
}

uint64_t cli_subject_account(const struct cli_subject *subject, enum smi_account account)
{
	const struct cli_running *running = &subject->running;
	uint64_t before[SMI_ACCOUNTS], after[SMI_ACCOUNTS];

	if (running->pid)
		return smi_growth(running->first.accounts[account],
				  running->last.accounts[account]);
	smi_accounts_of_usage(&subject->child.before_exec, before);
	smi_accounts_of_usage(&subject->child.usage, after);
	return smi_growth(before[account], after[account]);
}

bool cli_subject_escaped(const struct cli_subject *subject, uint64_t watched_ns)
{
	return (watched_ns || subject->running.pid) &&
	       cli_subject_account(subject, SMI_CPU_TIME) >
		       UNWATCHED_FACTOR * watched_ns + UNWATCHED_SLACK_NS;
}

void cli_subject_close(struct cli_subject *subject)
{
	cli_running_close(&subject->running);
	free(subject->threads.ids.items);
	cli_child_finish(&subject->child);
}
