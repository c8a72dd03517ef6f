/* SPDX-License-Identifier: MIT */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>

#include <selfmon/compare.h>
#include <selfmon/report.h>

#include "cli/cli.h"

/* As with diff, status 1 means a regression and 2 means an error. */
enum {
	REGRESSION = 1,
	TROUBLE = 2
};

enum {
	OPTION_MARKDOWN = 256,
	OPTION_NOISE
};

struct side {
	const char *path;
	struct selfmon_result *runs[SELFMON_COMPARE_MAX_RUNS];
	size_t count;
};

struct request {
	struct selfmon_compare_opts opts;
	enum selfmon_comparison_style style;
	struct side sides[2];
};

static const struct argp_option options[] = {
	{ "metric", 'm', "NAME", 0, "Judge this event or derived metric instead of the times", 0 },
	{ "threshold", 't', "PERCENT", 0, "A smaller change is the same (default 1)", 0 },
	{ "noise", OPTION_NOISE, "PERCENT", 0,
	  "The least drift of timings between single runs (default 5)", 0 },
	{ "markdown", OPTION_MARKDOWN, NULL, 0, "Print Markdown, for a pull request", 0 },
	{ 0 }
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct request *request = state->input;
	struct selfmon_compare_opts *opts = &request->opts;

	switch (key) {
	case 'm':
		opts->metric = arg;
		return 0;
	case 't':
	case OPTION_NOISE:
		if (selfmon_parse_percent(arg, key == 't' ? &opts->threshold : &opts->noise))
			argp_error(state, "%s", selfmon_last_error());
		return 0;
	case OPTION_MARKDOWN:
		request->style = SELFMON_COMPARISON_MARKDOWN;
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num < 2)
			request->sides[state->arg_num].path = arg;
		return 0;
	case ARGP_KEY_END:
		if (state->arg_num != 2)
			argp_error(state,
				   "name OLD and NEW, each a JSON file or a directory of them");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int load_run(struct side *side, const char *path)
{
	if (selfmon_report_load(&side->runs[side->count], path))
		return cli_fail();
	side->count++;
	return 0;
}

static int is_result(const struct dirent *entry)
{
	enum selfmon_format format;

	return *entry->d_name != '.' && !selfmon_format_from_path(entry->d_name, &format) &&
	       format == SELFMON_FORMAT_JSON;
}

static int load_side(struct side *side)
{
	struct dirent **entries;
	int count = strcmp(side->path, "-") ? scandir(side->path, &entries, is_result, versionsort)
					    : -1;
	int status = 0;

	if (count < 0)
		return load_run(side, side->path);
	if (!count || count > SELFMON_COMPARE_MAX_RUNS) {
		fprintf(stderr, "selfmon: %s has %d .json files; it needs from 1 to %d\n",
			side->path, count, SELFMON_COMPARE_MAX_RUNS);
		status = CLI_FAILURE;
	}
	for (int i = 0; i < count; i++) {
		char path[2 * PATH_MAX];

		snprintf(path, sizeof(path), "%s/%s", side->path, entries[i]->d_name);
		status = status ? status : load_run(side, path);
		free(entries[i]);
	}
	free(entries);
	return status;
}

static int compare(const struct request *request)
{
	const struct side *old = &request->sides[0], *new = &request->sides[1];
	struct selfmon_comparison *comparison;
	int status;

	if (selfmon_compare(&comparison, (const struct selfmon_result *const *)old->runs,
			    old->count, (const struct selfmon_result *const *)new->runs, new->count,
			    &request->opts)) {
		cli_fail();
		return TROUBLE;
	}
	status = comparison->regressions ? REGRESSION : 0;
	if (selfmon_comparison_write(comparison, stdout,
				     cli_wants_json ? SELFMON_COMPARISON_JSON : request->style)) {
		cli_fail();
		status = TROUBLE;
	}
	selfmon_comparison_free(comparison);
	return status;
}

static int run_compare(int argc, char **argv)
{
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "OLD NEW",
		.children = cli_json_option,
		.doc = "Give a verdict on each benchmark or region of two saved results."
		       "\vOLD and NEW are JSON files, or directories with one file for each run. "
		       "Separate runs drift apart: with three or more a side that is measured, and "
		       "with fewer it is estimated.\n\n"
		       "The exit status is 1 on a regression and 2 on an error.\n\n"
		       "Example: selfmon compare main.json branch.json --threshold 5 --markdown",
	};
	struct request request = { .opts.size = sizeof(request.opts) };
	int status;

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	status = load_side(&request.sides[0]) || load_side(&request.sides[1]) ? TROUBLE
									      : compare(&request);
	for (struct side *side = request.sides; side < request.sides + 2; side++)
		while (side->count)
			selfmon_result_free(side->runs[--side->count]);
	return status;
}

CLI_COMMAND("compare", "Judge new results against old ones", run_compare)
