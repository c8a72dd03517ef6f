/* SPDX-License-Identifier: MIT */
/* The client's side of remote.h. */
#include "harness/remote.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/session.h"
#include "result/result.h"

#define MAX_TEXT (1 << 20)

static bool has_same_name(const char *a, const char *b)
{
	return !strncmp(a, b, strcspn(b, "=") + 1);
}

/* What the program prints would be repeated for each launch, so only its errors are shown. */
static int spawn(struct smi_remote *remote, char *const *command, char *own[2])
{
	posix_spawn_file_actions_t actions;
	size_t count = 0;
	char **variables;
	int error;

	while (environ[count])
		count++;
	variables = calloc(count + 3, sizeof(*variables));
	if (!variables || posix_spawn_file_actions_init(&actions)) {
		free(variables);
		return ENOMEM;
	}
	variables[0] = own[0];
	variables[1] = own[1];
	count = 2;
	for (char **at = environ; *at; at++)
		if (!has_same_name(*at, own[0]) && !has_same_name(*at, own[1]))
			variables[count++] = *at;
	error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	if (!error)
		error = posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null",
							 O_WRONLY, 0);
	if (!error)
		error = posix_spawnp(&remote->pid, *command, &actions, NULL, command, variables);
	posix_spawn_file_actions_destroy(&actions);
	free(variables);
	return error;
}

int smi_remote_spawn(struct smi_remote *remote, char *const *command, const char *variable)
{
	char socket_variable[sizeof(SMI_SERVE_VARIABLE) + 16];
	int ends[2], inherited, error;

	*remote = (struct smi_remote){ .name = *command,
				       .socket = -1,
				       .cases = remote->cases,
				       .case_count = remote->case_count };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return smi_fail(errno, "cannot start %s: %m", *command);
	remote->socket = ends[0];
	inherited = fcntl(ends[1], F_DUPFD, 3);
	snprintf(socket_variable, sizeof(socket_variable), SMI_SERVE_VARIABLE "=%05d", inherited);
	error = inherited < 0
			? errno
			: spawn(remote, command, (char *[]){ socket_variable, (char *)variable });
	close(ends[1]);
	if (inherited >= 0)
		close(inherited);
	remote->pid = error ? 0 : remote->pid;
	return error ? smi_fail(error, "cannot start %s: %m", *command) : 0;
}

static void await(struct smi_remote *remote)
{
	struct smi_phrase *ending = &remote->ending;
	int status;

	if (SMI_RETRY(waitpid(remote->pid, &status, 0)) < 0)
		strcpy(ending->text, "ended");
	else if (WIFSIGNALED(status))
		snprintf(ending->text, sizeof(ending->text), "died of signal %d (%s)",
			 WTERMSIG(status), strsignal(WTERMSIG(status)));
	else
		snprintf(ending->text, sizeof(ending->text), "exited with status %d",
			 WEXITSTATUS(status));
	remote->pid = 0;
}

/* A server that was not heard out may be waiting to send, so it loses the socket first. */
void smi_remote_close(struct smi_remote *remote)
{
	char byte;

	if (remote->socket >= 0)
		shutdown(remote->socket, remote->is_in_step ? SHUT_WR : SHUT_RDWR);
	if (remote->pid > 0)
		await(remote);
	if (remote->socket < 0)
		return;
	remote->has_later_phase =
		remote->is_in_step && recv(remote->socket, &byte, 1, MSG_DONTWAIT) == 1;
	close(remote->socket);
	remote->socket = -1;
}

/* Returns the bytes with a zero after them, or NULL. */
static void *receive_part(struct smi_remote *remote, struct smi_arena *arena, size_t size)
{
	char *part = size < MAX_TEXT ? smi_arena_alloc(arena, size + 1, 1) : NULL;

	return part && smi_session_receive(remote->socket, part, size) ? part : NULL;
}

static bool receive_case(struct smi_remote *remote, struct smi_arena *arena, struct smi_case *added)
{
	struct smi_listing listing;
	void *parts[SMI_LENGTH(listing.sizes)];

	if (!added || !smi_session_receive(remote->socket, &listing, sizeof(listing)) ||
	    listing.threads - 1 >= SELFMON_BENCH_MAX_THREADS)
		return false;
	for (size_t i = 0; i < SMI_LENGTH(parts); i++)
		if (!(parts[i] = receive_part(remote, arena, listing.sizes[i])))
			return false;
	added->arguments = (struct smi_arguments){ parts[3], listing.sizes[3] / sizeof(int64_t) };
	added->entry = (struct selfmon_result_benchmark){
		.name = parts[0],
		.family = parts[1],
		.label = listing.sizes[2] ? parts[2] : NULL,
		.has_argument = added->arguments.count,
		.argument = added->arguments.count ? *added->arguments.values : 0,
		.threads = listing.threads
	};
	return true;
}

static int fail_to_greet(struct smi_remote *remote)
{
	smi_remote_close(remote);
	return smi_fail(
		EPROTO,
		"%s %s without offering its benchmarks; it has to call selfmon_bench_main(), "
		"or be linked with selfmon-gbench",
		remote->name, remote->ending.text);
}

static int list_cases(struct smi_remote *remote, struct smi_run *run, uint64_t count)
{
	while (remote->case_count < count)
		if (!receive_case(remote, smi_result_arena(run->result),
				  SMI_APPEND(&run->scratch, remote->cases, remote->case_count)))
			return fail_to_greet(remote);
	return 0;
}

/* An errand names a case by its place, so each launch has to list them in the same order. */
static int check_cases(struct smi_remote *remote, uint64_t count)
{
	bool same = count == remote->case_count, connected = true;
	struct smi_arena arena = { 0 };
	struct smi_case again;

	for (size_t i = 0; same && i < count; i++) {
		connected = receive_case(remote, &arena, &again);
		same = connected && !strcmp(again.entry.name, remote->cases[i].entry.name);
	}
	smi_arena_free(&arena);
	if (!connected)
		return fail_to_greet(remote);
	return same ? 0
		    : smi_fail(EPROTO,
			       "%s has other benchmarks, or another order of them, each time that "
			       "it "
			       "starts",
			       remote->name);
}

int smi_remote_greet(struct smi_remote *remote, struct smi_run *run, unsigned phase, int dumps)
{
	struct smi_greeting greeting = { SMI_PROTOCOL, phase, -1, dumps, run->opts.events, "" };
	struct smi_welcome welcome;
	int error;

	if (run->pinned)
		greeting.home = (int)run->topology.cpus[0]->os_index;
	if (!memccpy(greeting.events, smi_or_empty(run->opts.events), 0, sizeof(greeting.events)))
		return smi_fail(E2BIG, "the list of events is too long");
	if (!smi_session_send(remote->socket, &greeting, sizeof(greeting)) ||
	    !smi_session_receive(remote->socket, &welcome.protocol, sizeof(welcome.protocol)))
		return fail_to_greet(remote);
	if (welcome.protocol != SMI_PROTOCOL)
		return smi_fail(EPROTO, "%s has another version of selfmon; link it with this one",
				remote->name);
	if (!smi_session_receive(remote->socket, welcome.failure,
				 sizeof(welcome) - offsetof(struct smi_welcome, failure)))
		return fail_to_greet(remote);
	if (*welcome.failure)
		return smi_fail(ECANCELED, "%s: %.511s", remote->name, welcome.failure);
	if (dumps < 0 && welcome.column_count != run->layout.column_count)
		return smi_fail(EPROTO,
				"%s can count other events than selfmon; choose with --events",
				remote->name);
	error = remote->cases ? check_cases(remote, welcome.case_count)
			      : list_cases(remote, run, welcome.case_count);
	remote->is_in_step = !error;
	return error;
}

static bool receive_rounds(struct smi_trial *trial, enum smi_round_kind kind, uint64_t count)
{
	size_t size = smi_trial_cells(trial, kind) * sizeof(double);
	double *values = malloc(size);
	struct smi_round round;

	for (; values && count; count--) {
		if (!smi_session_receive(trial->remote->socket, &round, sizeof(round)) ||
		    !smi_session_receive(trial->remote->socket, values, size) ||
		    round.lane >= trial->state.lane_count)
			break;
		round.values = values;
		smi_trial_keep(trial, kind, &round);
	}
	free(values);
	return !count;
}

static bool exchange(struct smi_trial *trial, struct smi_errand *errand)
{
	int socket = trial->remote->socket;

	errand->place = (uint64_t)(trial->source - trial->remote->cases);
	errand->state = trial->state;
	if (!smi_session_send(socket, errand, sizeof(*errand)) ||
	    !smi_session_receive(socket, errand, sizeof(*errand)) ||
	    errand->state.lane_count > SMI_LENGTH(errand->state.lanes))
		return false;
	if (errand->state.restarts != trial->state.restarts)
		smi_trial_restart(trial, 0);
	trial->state = errand->state;
	smi_remarks_check(&trial->state.remarks);
	for (enum smi_round_kind kind = 0; kind < SMI_ROUND_KINDS; kind++)
		if (!receive_rounds(trial, kind, errand->new_rounds[kind]))
			return false;
	return true;
}

static void run_errand(struct smi_trial *trial, struct smi_errand *errand)
{
	struct smi_remarks *remarks = &trial->state.remarks;

	trial->remote->is_in_step = exchange(trial, errand);
	if (trial->remote->is_in_step)
		return;
	smi_remote_close(trial->remote);
	remarks->skipped = false;
	snprintf(remarks->failure, sizeof(remarks->failure), "the program %s",
		 trial->remote->ending.text);
}

void smi_remote_visit(struct smi_trial *trial, uint64_t slice_ns)
{
	run_errand(trial, &(struct smi_errand){ .slice_ns = slice_ns });
}

struct smi_simulated smi_remote_simulate(struct smi_trial *trial)
{
	struct smi_errand errand = { 0 };

	run_errand(trial, &errand);
	return errand.simulated;
}
