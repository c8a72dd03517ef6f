/* SPDX-License-Identifier: MIT */
/* Takes snapshots of a running process, and shows what happened between each and the next. */
#include "cli/top.h"

#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "cli/process_args.h"
#include "cli/run/remote.h"

enum {
	OPTION_FLAT = 0x200,
	MAX_MISSES = 3 /* intervals in a row whose snapshots do not fit together */
};

#define MIN_DELAY 0.01
#define MAX_DELAY 86400

struct top {
	struct cli_process process;
	uint64_t delay_ns, count; /* a count of 0 is no limit */
	const char *sort;         /* the key that was asked for, until it has been found */
	struct cli_remote *remote;
	struct selfmon_result *snapshot;
	struct cli_top_view view;
	uint64_t intervals;
	bool on_screen;
};

static const struct argp_option options[] = {
	{ "delay", 'd', "SECONDS", 0, "Make each interval this long (default 1)", 0 },
	{ "count", 'n', "COUNT", 0, "Stop after so many intervals", 0 },
	{ "sort", 's', "KEY", 0,
	  "Sort by calls, time (the default), self, mean, p50, p99 or the name of an event", 0 },
	{ "flat", OPTION_FLAT, NULL, 0, "Show one row for each name, whatever its paths", 0 },
	{ 0 }
};

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
	struct top *top = state->input;
	double seconds;

	switch (key) {
	case 'd':
		seconds = smi_parse_seconds(arg);
		if (seconds >= MIN_DELAY && seconds <= MAX_DELAY)
			top->delay_ns = (uint64_t)(seconds * SMI_SECOND);
		else
			argp_error(state, "the delay must be from 10ms to 24h, and not \"%s\"",
				   arg);
		return 0;
	case 'n':
		top->count = cli_parse_count(state, "the count", arg, INT64_MAX);
		return 0;
	case 's':
		top->sort = arg;
		return 0;
	case OPTION_FLAT:
		top->view.flat = true;
		return 0;
	default:
		return cli_process_option(&top->process, key, arg, state);
	}
}

/* The name of an event can be judged only once the process has run a region. */
static int find_key(struct top *top)
{
	const char *name;

	for (size_t key = 0; top->sort && (name = smi_top_key_name(top->snapshot, key)); key++)
		if (!strcmp(name, top->sort)) {
			top->view.key = key;
			top->sort = NULL;
		}
	if (!top->sort || !top->snapshot->tree.count)
		return 0;
	return smi_fail(EINVAL,
			"cannot sort by \"%s\"; use calls, time, self, mean, p50, p99 or an event "
			"that the process counts",
			top->sort);
}

static void release_windows(struct cli_top_view *view)
{
	selfmon_result_free(view->window);
	selfmon_result_free(view->flat_window);
}

/* The screen needs both windows, so that a key can change between them at once. */
static int subtract(struct top *top, const struct selfmon_result *older)
{
	struct cli_top_view view = { .key = top->view.key, .flat = top->view.flat };
	int error = selfmon_result_subtract(&view.window, top->snapshot, older);

	if (!error && (view.flat || top->on_screen)) {
		error = selfmon_result_subtract(&view.flat_window, top->snapshot, older);
		error = error ? error : selfmon_result_flatten(view.flat_window);
	}
	release_windows(error ? &view : &top->view);
	if (!error)
		top->view = view;
	return error;
}

static int wait_until(struct top *top, uint64_t ns)
{
	struct timespec until = smi_timespec_of(ns);

	if (top->on_screen)
		return cli_screen_show(&top->view, ns);
	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
	return 0;
}

/* Two snapshots do not fit after an exec or a step of the clock. The later one then starts anew. */
static int next_interval(struct top *top)
{
	int error = -EINVAL;

	for (int tries = 0; error == -EINVAL && tries < MAX_MISSES; tries++) {
		struct selfmon_result *older = top->snapshot, *newer;

		error = wait_until(top, smi_clock_ns(CLOCK_MONOTONIC) + top->delay_ns);
		error = error ? error : cli_remote_snapshot(top->remote, &newer);
		if (error)
			return error;
		top->snapshot = newer;
		/* Before its first region, a process has no clock to measure the interval by. */
		error = older->process_count || !newer->process_count ? subtract(top, older)
								      : -EINVAL;
		selfmon_result_free(older);
	}
	return error ? error : find_key(top);
}

static int print_table(const struct top *top)
{
	struct smi_arena arena = { 0 };
	struct smi_top_text text;
	int error = smi_top_format(&text, &arena, cli_top_shown(&top->view), top->view.key,
				   smi_terminal_width(STDOUT_FILENO));

	if (!error &&
	    (printf("%s%s%s\n", text.heading, text.table, text.legend) < 0 || fflush(stdout)))
		error = smi_fail(errno, "cannot write the table: %m");
	smi_arena_free(&arena);
	return error;
}

static int finish(const struct top *top, int error)
{
	/* The screen takes its table with it, so the last one is printed again. */
	if (top->on_screen && top->intervals && (!error || error == -ESRCH) && print_table(top))
		return cli_fail();
	if (error == -ESRCH) {
		fprintf(stderr, "selfmon: process %d has ended\n", top->process.pid);
		return top->intervals ? 0 : CLI_FAILURE;
	}
	return error && error != -ECANCELED ? cli_fail() : 0;
}

static int watch(struct top *top)
{
	int error = 0;

	top->on_screen = !cli_outputs.count && isatty(STDOUT_FILENO) && cli_screen_open();
	while (!error && (!top->count || top->intervals < top->count)) {
		error = next_interval(top);
		if (error)
			break;
		top->intervals++;
		if (!smi_outputs_write(&cli_outputs, cli_top_shown(&top->view)))
			return CLI_FAILURE;
		if (!cli_outputs.count && !top->on_screen)
			error = print_table(top);
	}
	if (top->on_screen)
		cli_screen_close();
	return finish(top, error);
}

static int run_top(int argc, char **argv)
{
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "PID",
		.children = cli_output_options,
		.doc = "Show the regions of a running process, one interval at a time."
		       "\vOn a terminal, < and > choose the column to sort by, f changes between "
		       "the tree and the flat view, the arrows scroll, and q quits. Elsewhere it "
		       "prints a plain table for each interval. With --json, --format or -o it "
		       "writes each interval as a result.\n\n"
		       "Example: selfmon top 4242 -d 10 -n 1 -o last.html",
	};
	struct top top = { .delay_ns = SMI_SECOND, .view.key = SMI_TOP_TIME };
	int status;

	argp_parse(&parser, argc, argv, 0, NULL, &top);
	if (!cli_outputs.count && cli_outputs.opts.format)
		smi_outputs_add(&cli_outputs, "-", SELFMON_FORMAT_AUTO);
	status = smi_outputs_check(&cli_outputs, 0);
	if (status) {
		cli_fail();
		return status == -EINVAL ? CLI_USAGE : CLI_FAILURE;
	}
	if (cli_remote_open(&top.remote, top.process.pid))
		return cli_fail();
	if (cli_remote_snapshot(top.remote, &top.snapshot)) {
		status = cli_fail();
	} else if (find_key(&top)) {
		cli_fail();
		status = CLI_USAGE;
	} else {
		status = watch(&top);
	}
	release_windows(&top.view);
	selfmon_result_free(top.snapshot);
	cli_remote_close(top.remote);
	return status;
}

CLI_COMMAND("top", "Show the regions of a running process", run_top)
