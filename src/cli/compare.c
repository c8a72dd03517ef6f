/* SPDX-License-Identifier: MIT */
#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/compare.h>
#include <selfmon/report.h>

#include "base/number.h"
#include "cli/cli.h"
#include "harness/harness.h"
#include "load/load.h"

/* As with diff, status 1 means a regression and 2 means an error. */
enum {
	REGRESSION = 1,
	TROUBLE = 2
};

enum {
	OPTION_MARKDOWN = 256,
	OPTION_HTML,
	OPTION_NOISE,
	OPTION_PER_CALL,
	OPTION_RUN,
	OPTION_TIME,
	OPTION_CPUS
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
	bool runs;
	struct selfmon_bench_opts bench;
	char **arguments; /* for both builds */
	size_t argument_count;
};

static const struct argp_option options[] = {
	{ "metric", 'm', "NAME", 0,
	  "Judge this event or derived metric, or the calls, mean or p99 of regions", 0 },
	{ "threshold", 't', "PERCENT", 0, "A smaller change is the same (default 1)", 0 },
	{ "noise", OPTION_NOISE, "PERCENT", 0,
	  "The least drift of timings between single runs (default 5)", 0 },
	{ "per-call", OPTION_PER_CALL, NULL, 0,
	  "Judge regions by their means, for runs that are bounded by time", 0 },
	{ "markdown", OPTION_MARKDOWN, NULL, 0, "Print Markdown, for a pull request", 0 },
	{ "html", OPTION_HTML, NULL, 0, "Print a page that draws each change with its interval",
	  0 },
	{ NULL, 0, NULL, 0, "Two builds of a benchmark program:", 1 },
	{ "run", OPTION_RUN, NULL, 0, "Run OLD and NEW in paired rounds", 0 },
	{ "filter", 'f', "REGEX", 0, "Take the benchmarks in whose names this is found", 0 },
	{ "events", 'e', "LIST", 0, "Count these beside wall time", 0 },
	{ "time", OPTION_TIME, "SECONDS", 0, "The budget of a benchmark (default 0.35)", 0 },
	{ "cpus", OPTION_CPUS, "LIST", 0, "Choose the core among these CPUs", 0 },
	{ 0 }
};

static void check_request(struct argp_state *state, const struct request *request)
{
	const struct selfmon_bench_opts *bench = &request->bench;

	if (!request->sides[1].path || (request->argument_count && !request->runs))
		argp_error(state,
			   request->runs
				   ? "name OLD and NEW, two builds of a benchmark program"
				   : "name OLD and NEW, each a JSON file or a directory of them");
	if (!request->runs &&
	    (bench->filter || bench->events || bench->seconds != 0 || bench->cpus))
		argp_error(state, "--filter, --events, --time and --cpus go with --run");
	if (request->runs && (request->opts.per_call || request->opts.noise != 0))
		argp_error(state, "--per-call and --noise do not go with --run");
}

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
	case OPTION_HTML:
		request->style = SELFMON_COMPARISON_HTML;
		return 0;
	case OPTION_PER_CALL:
		opts->per_call = true;
		return 0;
	case OPTION_RUN:
		request->runs = true;
		return 0;
	case 'f':
		request->bench.filter = arg;
		return 0;
	case 'e':
		request->bench.events = arg;
		return 0;
	case OPTION_CPUS:
		request->bench.cpus = arg;
		return 0;
	case OPTION_TIME:
		request->bench.seconds = smi_parse_seconds(arg);
		if (!(request->bench.seconds > 0))
			argp_error(state, "\"%s\" is not a time such as 2, 0.5s or 50ms", arg);
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num >= 2)
			return ARGP_ERR_UNKNOWN;
		request->sides[state->arg_num].path = arg;
		return 0;
	case ARGP_KEY_ARGS:
		request->arguments = state->argv + state->next;
		request->argument_count = (size_t)(state->argc - state->next);
		return 0;
	case ARGP_KEY_END:
		check_request(state, request);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int load_run(struct side *side, const char *path)
{
	if (smi_report_load_sums(&side->runs[side->count], path))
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

static int compare_files(struct selfmon_comparison **out, struct request *request)
{
	struct side *old = &request->sides[0], *new = &request->sides[1];

	if (load_side(old) || load_side(new))
		return CLI_FAILURE;
	return selfmon_compare(out, (const struct selfmon_result *const *)old->runs, old->count,
			       (const struct selfmon_result *const *)new->runs, new->count,
			       &request->opts)
		       ? cli_fail()
		       : 0;
}

/* A plain name means the file here if there is one, as it does for saved results. */
static char **make_command(struct smi_arena *arena, const struct request *request, const char *path)
{
	char **command = smi_arena_alloc(arena, request->argument_count + 2, sizeof(*command));

	if (!command)
		return NULL;
	*command = (char *)smi_arena_printf(
		arena, "%s%s", strchr(path, '/') || access(path, F_OK) ? "" : "./", path);
	for (size_t i = 0; i < request->argument_count; i++)
		command[i + 1] = request->arguments[i];
	return command;
}

static int compare_builds(struct selfmon_comparison **out, struct request *request)
{
	struct smi_arena arena = { 0 };
	char *const *const commands[] = { make_command(&arena, request, request->sides[0].path),
					  make_command(&arena, request, request->sides[1].path) };
	int status = 0;

	request->bench.size = sizeof(request->bench);
	request->bench.threshold = request->opts.threshold;
	request->bench.progress = true;
	if (arena.failed ||
	    smi_compare_builds(out, commands, &request->bench, request->opts.metric))
		status = cli_fail();
	smi_arena_free(&arena);
	return status;
}

static int compare(struct request *request)
{
	struct selfmon_comparison *comparison = NULL;
	int status, error;

	if ((request->runs ? compare_builds : compare_files)(&comparison, request) || !comparison)
		return TROUBLE;
	error = selfmon_comparison_write(comparison, stdout,
					 cli_wants_json ? SELFMON_COMPARISON_JSON : request->style);
	if (error && error != -EPIPE)
		cli_fail();
	status = error ? TROUBLE : comparison->regressions ? REGRESSION : 0;
	selfmon_comparison_free(comparison);
	return status;
}

static int run_compare(int argc, char **argv)
{
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "OLD NEW\n--run OLD NEW [-- ARGUMENT...]",
		.children = cli_json_option,
		.doc = "Give a verdict on each benchmark or region of two saved results, or of two "
		       "builds."
		       "\vOLD and NEW are JSON files, or directories with one file for each run. "
		       "They may come from Google Benchmark too. "
		       "Separate runs drift apart: with three or more a side that is measured, and "
		       "with fewer it is estimated. A region is judged by its total.\n\n"
		       "With --run, OLD and NEW are programs, and both get the ARGUMENTs.\n\n"
		       "The exit status is 1 on a regression and 2 on an error.\n\n"
		       "Example: selfmon compare main.json branch.json --threshold 5 --markdown",
	};
	struct request request = { .opts.size = sizeof(request.opts) };
	int status;

	argp_parse(&parser, argc, argv, 0, NULL, &request);
	status = compare(&request);
	for (struct side *side = request.sides; side < request.sides + 2; side++)
		while (side->count)
			selfmon_result_free(side->runs[--side->count]);
	return status;
}

CLI_COMMAND("compare", "Judge new results against old ones", run_compare)
