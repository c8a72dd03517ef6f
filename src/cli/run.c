/* SPDX-License-Identifier: MIT */
/* selfmon run: one report of the regions of all the processes of a command. */
#include <stdlib.h>

#include "cli/run/functions.h"
#include "cli/run/records.h"
#include "cli/watch/child.h"
#include "cli/watch/watch.h"

struct session {
	struct cli_watch watch;
	struct cli_events events;
	struct cli_server server;
	struct cli_records records;
	struct cli_functions functions;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct session *session = state->input;

	if (key == 'f') {
		if (cli_patterns_add(&session->functions.patterns, argument))
			argp_error(state, "%s", selfmon_last_error());
		return 0;
	}
	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = &session->events;
	state->child_inputs[1] = &session->watch;
	return 0;
}

static const struct argp_option options[] = {
	{ "function", 'f', "PATTERN", 0,
	  "Make a region of each function whose name matches this glob; NAME@LIBRARY looks in one "
	  "library. May be repeated",
	  0 },
	{ 0 }
};

static const struct argp parser = {
	.options = options,
	.parser = parse_option,
	.args_doc = "-- COMMAND [ARG...]",
	.doc = "Runs a command, and gives one report of the regions of all its processes, however "
	       "they end.\v"
	       "The events are those of SELFMON_EVENTS, or else the default ones of regions. "
	       "SELFMON_BUDGET and the variables of the trace apply too. The table goes to the "
	       "standard error, also after Ctrl-C.\n\n" CLI_WATCH_STATUS_HELP,
	.children = (const struct argp_child[]){ { .argp = &cli_events_argp },
						 { .argp = &cli_watch_argp },
						 { 0 } },
};

static void answer(void *context, enum smi_session_request request, int socket,
		   const struct ucred *peer)
{
	struct session *session = context;

	if (request == SMI_WANT_FUNCTIONS)
		cli_functions_answer(&session->functions, socket, peer->pid);
	else
		cli_records_answer(&session->records, request, socket, peer);
}

/* A list that does not parse is refused here, before the command has run. */
static int pass_events(const struct cli_events *events)
{
	struct selfmon_event_list *list = NULL;
	int error = 0;

	if (!events->given)
		return 0;
	if (strcmp(events->text, "none") != 0)
		error = selfmon_event_list_parse(&list, events->text,
						 SELFMON_PARSE_KEEP | SELFMON_PARSE_WALL_TIME);
	selfmon_event_list_free(list);
	if (error)
		return cli_watch_fail_to_parse(error);
	setenv("SELFMON_EVENTS", events->text, 1);
	return 0;
}

static int report(struct session *session, const struct cli_child *child)
{
	struct selfmon_result *result;
	int status;

	if (cli_records_collect(&session->records, &result))
		return cli_fail();
	status = cli_watch_report(result, cli_child_status(child));
	selfmon_result_free(result);
	cli_functions_explain(&session->functions);
	return status;
}

static int run_command(struct session *session)
{
	struct cli_child child;
	int status = cli_child_fork(&child, session->watch.argv);

	if (status)
		return status;
	if (cli_server_start(&session->server)) {
		cli_child_abandon(&child);
		return cli_fail();
	}
	status = cli_child_start(&child);
	while (!status && !cli_child_wait(&child, -1))
		continue;
	cli_server_close(&session->server);
	if (status)
		return status;
	status = report(session, &child);
	cli_child_finish(&child);
	return status;
}

static int run_session(struct session *session)
{
	int status = pass_events(&session->events);

	if (status)
		return status;
	if (cli_functions_preload(&session->functions, session->watch.argv[0]) ||
	    cli_server_open(&session->server, answer, session) ||
	    cli_records_open(&session->records))
		return cli_fail();
	return run_command(session);
}

static int run_run(int argc, char **argv)
{
	struct session session = { .watch = { .has_stacks = true, .has_calls = true } };
	int status;

	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &session);
	status = run_session(&session);
	cli_functions_free(&session.functions);
	return status;
}

CLI_COMMAND("run", "Report the regions of a command and its children", run_run)
