/* SPDX-License-Identifier: MIT */
#include <errno.h>

#include "cli/watch/watch.h"
#include "harness/harness.h"

/* A report that cannot be saved should be known before the command has run. */
static void check(struct argp_state *state, const struct cli_watch *watch)
{
	uint64_t lacking = (watch->has_calls ? 0 : SMI_BIT(SELFMON_FORMAT_TRACE)) |
			   (watch->has_stacks ? 0 : SMI_BIT(SELFMON_FORMAT_FOLDED));

	if (!watch->argv && !watch->pid)
		argp_error(state, "give the command to run, after --");
	if (!cli_outputs.count && cli_outputs.opts.format)
		smi_outputs_add(&cli_outputs, "-", SELFMON_FORMAT_AUTO);
	if (smi_outputs_check(&cli_outputs, lacking))
		argp_failure(state, CLI_USAGE, 0, "%s", selfmon_last_error());
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct cli_watch *watch = state->input;

	if (key == 'p') {
		if (watch->pid)
			argp_error(state, "give one process ID");
		watch->pid = (pid_t)cli_parse_count(state, "the process ID", argument, INT32_MAX);
	} else if (key == ARGP_KEY_ARGS) {
		watch->argv = state->argv + state->next;
		state->next = state->argc;
	} else if (key == ARGP_KEY_END) {
		check(state, watch);
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

const struct argp cli_watch_argp = { .parser = parse_option, .children = cli_output_options };

static const struct argp_option attach_options[] = {
	{ "pid", 'p', "PID", 0,
	  "Watch this running process instead of the command, until the command ends. Without one, "
	  "until Ctrl-C or the end of the process",
	  0 },
	{ 0 }
};

const struct argp cli_attach_argp = { .options = attach_options,
				      .parser = parse_option,
				      .children = cli_output_options };

static error_t parse_events(int key, char *argument, struct argp_state *state)
{
	struct cli_events *events = state->input;

	if (key != 'e')
		return ARGP_ERR_UNKNOWN;
	events->length += (size_t)snprintf(events->text + events->length,
					   sizeof(events->text) - events->length, "%s%s",
					   events->given ? "," : "", argument);
	events->given = true;
	if (events->length > SELFMON_MAX_EVENT_TEXT)
		argp_error(state, "the events take more than %d bytes", SELFMON_MAX_EVENT_TEXT);
	return 0;
}

static const struct argp_option event_options[] = {
	{ "event", 'e', "LIST", 0, "Count these events, written as for perf stat. May be repeated",
	  0 },
	{ 0 }
};

const struct argp cli_events_argp = { .options = event_options, .parser = parse_events };

unsigned cli_watch_kernel_flag(void)
{
	struct selfmon_event_list *list;
	int status;

	smi_survive_filter();
	if (selfmon_event_list_parse(&list, "page-faults", SELFMON_PARSE_KERNEL))
		return 0;
	status = selfmon_event_probe(selfmon_event_list_at(list, 0));
	selfmon_event_list_free(list);
	return status ? 0 : SELFMON_PARSE_KERNEL;
}

int cli_watch_fail_to_parse(int error)
{
	cli_fail();
	return error == -EINVAL || error == -E2BIG ? CLI_USAGE : CLI_FAILURE;
}

int cli_watch_report(const struct selfmon_result *result, int status)
{
	struct selfmon_report_opts table = { sizeof(table), SELFMON_FORMAT_TABLE,
					     .rows = cli_outputs.opts.rows };
	bool failed = !smi_outputs_write(&cli_outputs, result);

	/*
	 * The standard output belongs to the command, so the table goes to stderr. It is also
	 * printed if an output failed.
	 */
	if (!cli_outputs.count || failed)
		failed |= selfmon_report_write(result, stderr, &table) != 0;
	return !status && failed ? CLI_FAILURE : status;
}
