/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <string.h>

#include "cli/watch.h"
#include "harness/filter.h"

enum {
	OPTION_JSON = 0x100,
	OPTION_FORMAT
};

static const struct argp_option options[] = {
	{ "output", 'o', "FILE", 0,
	  "Write the report to FILE, in the format of its extension; - is the standard output. "
	  "May be repeated",
	  0 },
	{ "json", OPTION_JSON, NULL, 0, "Write JSON, to the standard output unless -o is given",
	  0 },
	{ "format", OPTION_FORMAT, "NAME", 0,
	  "Write a table, json, csv, prometheus, html or (from a profile) folded, to the standard "
	  "output unless -o is given",
	  0 },
	{ 0 }
};

static bool is_stdout(const char *path)
{
	return !strcmp(path, "-");
}

/* A report that cannot be saved should be known before the command has run. */
static void check_output(struct argp_state *state, const struct cli_watch *watch, const char *path)
{
	enum selfmon_format format = watch->report.format;

	if (!is_stdout(path) && (selfmon_report_check_path(path, &watch->report) ||
				 (!format && selfmon_format_from_path(path, &format))))
		argp_failure(state, CLI_USAGE, 0, "%s", selfmon_last_error());
	if (format == SELFMON_FORMAT_TRACE)
		argp_failure(state, CLI_USAGE, 0, "only regions can be written as a trace");
	if (format == SELFMON_FORMAT_FOLDED && !watch->has_stacks)
		argp_failure(state, CLI_USAGE, 0, "counts have no stacks; use `selfmon profile`");
}

static void check(struct argp_state *state, struct cli_watch *watch)
{
	if (!watch->argv)
		argp_error(state, "give the command to run, after --");
	if (!watch->output_count && watch->report.format)
		watch->outputs[watch->output_count++] = "-";
	for (size_t i = 0; i < watch->output_count; i++)
		check_output(state, watch, watch->outputs[i]);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct cli_watch *watch = state->input;

	switch (key) {
	case ARGP_KEY_INIT:
		watch->report.size = sizeof(watch->report);
		return 0;
	case 'o':
		if (watch->output_count == CLI_MAX_OUTPUTS)
			argp_error(state, "there can be %d outputs at most", CLI_MAX_OUTPUTS);
		else
			watch->outputs[watch->output_count++] = argument;
		return 0;
	case OPTION_JSON:
		watch->report.format = SELFMON_FORMAT_JSON;
		return 0;
	case OPTION_FORMAT:
		if (selfmon_format_from_name(argument, &watch->report.format))
			argp_error(state, "%s", selfmon_last_error());
		return 0;
	case ARGP_KEY_ARGS:
		watch->argv = state->argv + state->next;
		state->next = state->argc;
		return 0;
	case ARGP_KEY_END:
		check(state, watch);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp cli_watch_argp = { .options = options, .parser = parse_option };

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

int cli_watch_report(const struct cli_watch *watch, const struct selfmon_result *result, int status)
{
	bool failed = false;

	for (size_t i = 0; i < watch->output_count; i++) {
		const char *path = watch->outputs[i];

		if (is_stdout(path) ? selfmon_report_write(result, stdout, &watch->report)
				    : selfmon_report_save(result, path, &watch->report))
			failed = cli_fail();
	}
	clearerr(stdout); /* its failure has been reported, with the cause */
	/* The standard output is the command's. The table also saves what a failed output lost. */
	if (!watch->output_count || failed) {
		struct selfmon_report_opts table = watch->report;

		table.format = SELFMON_FORMAT_TABLE;
		failed |= selfmon_report_write(result, stderr, &table) != 0;
	}
	return !status && failed ? CLI_FAILURE : status;
}
