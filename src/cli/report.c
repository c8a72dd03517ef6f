/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <limits.h>

#include <selfmon/report.h>

#include "base/error.h"
#include "cli/cli.h"

enum {
	OPTION_WIDTH = 256,
	OPTION_ROWS,
	OPTION_FLAT,
	OPTION_SINCE
};

struct request {
	const char *const *files;
	size_t file_count;
	const char *since;
	bool flat;
};

static const struct argp_option options[] = {
	{ NULL, 'f', "NAME", 0, "The same as --format", 0 },
	{ "threads", 't', NULL, 0, "Show each thread of a single file as well", 0 },
	{ "flat", OPTION_FLAT, NULL, 0, "Show one row for each name, whatever its paths", 0 },
	{ "since", OPTION_SINCE, "OLD", 0,
	  "Show only the calls that ended after OLD, an earlier result of the same processes", 0 },
	{ "width", OPTION_WIDTH, "COLUMNS", 0, "Fit tables to this width", 0 },
	{ "rows", OPTION_ROWS, "COUNT", 0,
	  "Show so many regions (default 40) or rows of a profile (30)", 0 },
	{ 0 }
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;

	switch (key) {
	case 'f':
		cli_parse_format(state, arg);
		return 0;
	case 't':
		cli_outputs.opts.per_thread = true;
		return 0;
	case OPTION_FLAT:
		request->flat = true;
		return 0;
	case OPTION_SINCE:
		if (request->since)
			argp_error(state, "--since takes one file; merge the old ones first");
		request->since = arg;
		return 0;
	case OPTION_WIDTH:
		cli_outputs.opts.width =
			(unsigned)cli_parse_count(state, "the width", arg, INT_MAX);
		return 0;
	case OPTION_ROWS:
		cli_outputs.opts.rows =
			(unsigned)cli_parse_count(state, "the number of rows", arg, INT_MAX);
		return 0;
	case ARGP_KEY_ARGS:
		request->files = (const char *const *)state->argv + state->next;
		request->file_count = (size_t)(state->argc - state->next);
		return 0;
	case ARGP_KEY_END:
		if (!request->file_count)
			argp_error(state,
				   "name at least one JSON file, or - for the standard input");
		if (cli_outputs.opts.per_thread && request->file_count > 1)
			argp_error(
				state,
				"--threads takes one file: a merge keeps processes, not threads");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int load(struct selfmon_result **out, const struct request *request)
{
	struct selfmon_result *newer = NULL, *older = NULL;
	int error = selfmon_report_merge(request->since ? &newer : out, request->files,
					 request->file_count);

	if (error || !request->since)
		return error;
	error = selfmon_report_load(&older, request->since);
	if (!error) {
		error = selfmon_result_subtract(out, newer, older);
		if (error)
			smi_prefix_error("cannot subtract %s", request->since);
	}
	selfmon_result_free(older);
	selfmon_result_free(newer);
	return error;
}

static int run_report(int argc, char **argv)
{
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "FILE...",
		.children = cli_output_options,
		.doc = "Merge or subtract saved JSON results, and convert them to another format."
		       "\vRegions are matched by path and added up, histograms included, and the "
		       "report names the process that the others waited for. The "
		       "extensions are .txt, .json, .csv, .prom, .trace.json, .html and "
		       ".folded.\n\n"
		       "Example: selfmon report rank-*.json -o all.html",
	};
	struct request request = { 0 };
	struct selfmon_result *result;
	int status;

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	if (!cli_outputs.count)
		smi_outputs_add(&cli_outputs, "-", SELFMON_FORMAT_AUTO);
	status = smi_outputs_check(&cli_outputs, 0);
	if (status) {
		cli_fail();
		return status == -EINVAL ? CLI_USAGE : CLI_FAILURE;
	}
	if (load(&result, &request))
		return cli_fail();
	if (request.flat && selfmon_result_flatten(result))
		status = cli_fail();
	else
		status = smi_outputs_write(&cli_outputs, result) ? 0 : CLI_FAILURE;
	selfmon_result_free(result);
	return status;
}

CLI_COMMAND("report", "Merge, subtract and convert results", run_report)
