/* SPDX-License-Identifier: MIT */
/* The server's side of remote.h. */
#include <alloca.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/number.h"
#include "base/session.h"
#include "harness/remote.h"

struct server {
	int socket;
	struct smi_greeting greeting;
	struct smi_run run;
	struct smi_trial **trials; /* one for each case; NULL until it is asked for */
	struct smi_text reply;
};

/* The programs that a benchmark starts must not take themselves for servers. */
int smi_serve_socket(void)
{
	uint64_t socket;
	bool has_socket =
		smi_parse_number(smi_or_empty(secure_getenv(SMI_SERVE_VARIABLE)), 10, &socket);

	if (!has_socket || socket > INT_MAX)
		return -1;
	unsetenv(SMI_SERVE_VARIABLE);
	return fcntl((int)socket, F_SETFD, FD_CLOEXEC) ? -1 : (int)socket;
}

static void put(struct server *server, const void *bytes, size_t size)
{
	if (size)
		smi_put_bytes(&server->reply, bytes, size);
}

static bool send_reply(struct server *server)
{
	size_t size = server->reply.length;

	return !server->run.scratch.failed &&
	       smi_session_send(server->socket, smi_text_take(&server->reply), size);
}

static void put_case(struct server *server, const struct smi_case *item)
{
	const char *label = smi_or_empty(item->entry.label);
	const void *parts[] = { item->entry.name, item->entry.family, label,
				item->arguments.values };
	struct smi_listing listing = {
		{ (uint32_t)strlen(item->entry.name), (uint32_t)strlen(item->entry.family),
		  (uint32_t)strlen(label), (uint32_t)(item->arguments.count * sizeof(int64_t)) },
		item->entry.threads
	};

	put(server, &listing, sizeof(listing));
	for (size_t i = 0; i < SMI_LENGTH(parts); i++)
		put(server, parts[i], listing.sizes[i]);
}

static int open_run(struct server *server, struct selfmon_bench_opts opts, bool wants_simulation)
{
	struct smi_greeting *greeting = &server->greeting;
	bool simulates = greeting->dumps >= 0;
	int error;

	greeting->events[sizeof(greeting->events) - 1] = '\0';
	opts.events = simulates ? "" : greeting->has_events ? greeting->events : NULL;
	opts.unpinned = greeting->home < 0;
	opts.cpus = opts.unpinned ? NULL : opts.cpus;
	opts.progress = false;
	error = smi_run_open(&server->run, &opts, 1, greeting->home);
	if (!error && wants_simulation && !simulates)
		error = smi_fail(EINVAL,
				 "simulated counts need no paired rounds; save those of each "
				 "build with --json, and compare the files");
	if (!error)
		error = smi_run_find_cases(&server->run);
	if (!error)
		error = smi_run_start(&server->run, false);
	server->run.layout.simulated = simulates;
	/* Whether the CPU's clock is trusted may differ between runs, and so would the code. */
	if (simulates)
		server->run.meter.tick_ns = 0;
	server->trials = smi_arena_alloc(&server->run.scratch, server->run.case_count + 1,
					 sizeof(struct smi_trial *));
	return error;
}

static bool welcome(struct server *server, int error)
{
	struct smi_welcome answer = { SMI_PROTOCOL, "", server->run.layout.column_count,
				      error ? 0 : server->run.case_count };

	if (error)
		snprintf(answer.failure, sizeof(answer.failure), "%s", selfmon_last_error());
	put(server, &answer, sizeof(answer));
	for (size_t i = 0; i < answer.case_count; i++)
		put_case(server, &server->run.cases[i]);
	return send_reply(server) && !error;
}

static struct smi_trial *trial_of(struct server *server, struct smi_errand *errand)
{
	struct smi_trial **trial = &server->trials[errand->place];
	struct smi_remarks *remarks = &errand->state.remarks;

	if (!*trial && (*trial = smi_arena_alloc(&server->run.scratch, 1, sizeof(**trial))) &&
	    smi_trial_init(*trial, &server->run, &server->run.cases[errand->place], 0))
		snprintf(remarks->failure, sizeof(remarks->failure), "%s", selfmon_last_error());
	return *trial;
}

static void answer(struct server *server, struct smi_trial *trial, struct smi_errand *errand)
{
	size_t known[SMI_ROUND_KINDS];

	if (trial->state.restarts != errand->state.restarts)
		smi_trial_restart(trial, 0);
	trial->state = errand->state;
	for (int kind = 0; kind < SMI_ROUND_KINDS; kind++)
		known[kind] = trial->rounds[kind].count;
	if (!*trial->state.remarks.failure && server->greeting.dumps >= 0)
		errand->simulated = smi_simulate_case(trial, server->greeting.dumps);
	else if (!*trial->state.remarks.failure)
		smi_trial_visit(trial, errand->slice_ns);
	if (trial->state.restarts != errand->state.restarts)
		memset(known, 0, sizeof(known));
	errand->state = trial->state;
	for (int kind = 0; kind < SMI_ROUND_KINDS; kind++)
		errand->new_rounds[kind] = trial->rounds[kind].count - known[kind];
	put(server, errand, sizeof(*errand));
	for (int kind = 0; kind < SMI_ROUND_KINDS; kind++) {
		for (size_t i = known[kind]; i < trial->rounds[kind].count; i++) {
			const struct smi_round *round = &trial->rounds[kind].items[i];

			put(server, round, sizeof(*round));
			put(server, round->values, smi_trial_cells(trial, kind) * sizeof(double));
		}
	}
}

static SMI_NOINLINE int serve(int socket, const struct selfmon_bench_opts *opts,
			      const struct smi_greeting *greeting, bool wants_simulation)
{
	struct server server = { socket, *greeting, .reply.arena = &server.run.scratch };
	int error = open_run(&server, *opts, wants_simulation);
	struct smi_errand errand;
	struct smi_trial *trial;

	for (bool more = welcome(&server, error); more; more = send_reply(&server)) {
		if (!smi_session_receive(socket, &errand, sizeof(errand)) ||
		    errand.place >= server.run.case_count || !(trial = trial_of(&server, &errand)))
			break;
		answer(&server, trial, &errand);
	}
	return smi_run_close(&server.run, error, NULL);
}

/*
 * The stack starts below the environment and the arguments. Simulated misses must not depend on
 * their lengths, so a simulation moves down to a fixed place in the cache.
 */
int smi_serve(int socket, const struct selfmon_bench_opts *opts, bool wants_simulation)
{
	struct smi_greeting greeting = { 0 };
	int error = -EPROTO;
	void *gap;

	if (smi_session_receive(socket, &greeting.protocol, sizeof(greeting.protocol)) &&
	    greeting.protocol != SMI_PROTOCOL) {
		smi_session_send(socket, &(uint64_t){ SMI_PROTOCOL }, sizeof(uint64_t));
	} else if (smi_session_receive(socket, &greeting.home,
				       sizeof(greeting) - offsetof(struct smi_greeting, home))) {
		gap = alloca(greeting.dumps < 0
				     ? 1
				     : 1 + (uintptr_t)&greeting % SMI_SIMULATED_WAY_BYTES);
		SELFMON_KEEP(gap);
		error = serve(socket, opts, &greeting, wants_simulation);
		SELFMON_KEEP(gap);
	}
	close(socket);
	return error;
}
