/* SPDX-License-Identifier: MIT */
/* selfmon stat: counts a command and its children. */
#include <stdio.h>

#include "cli/watch/child.h"
#include "cli/watch/counting.h"
#include "cli/watch/watch.h"

#define DEFAULT_EVENTS                                                                             \
	"task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"     \
	"branch-misses"

struct arguments {
	struct cli_watch watch;
	struct cli_events events;
};

static error_t parse_option(int key, char *argument __attribute__((unused)),
			    struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key != ARGP_KEY_INIT)
		return ARGP_ERR_UNKNOWN;
	state->child_inputs[0] = &arguments->events;
	state->child_inputs[1] = &arguments->watch;
	return 0;
}

static const struct argp parser = {
	.parser = parse_option,
	.args_doc = "-- COMMAND [ARG...]",
	.doc = "Counts events in a command, its threads and its children.\v"
	       "The default events are task-clock, context-switches, cpu-migrations, page-faults, "
	       "cycles, instructions, branches and branch-misses. They include the kernel where "
	       "that is permitted. Without perf events, CPU time, context switches and faults come "
	       "from the scheduler. An event that cannot be counted is shown with the reason. The "
	       "table goes to the standard error, also after Ctrl-C.\n\n" CLI_WATCH_STATUS_HELP,
	.children = (const struct argp_child[]){ { .argp = &cli_events_argp },
						 { .argp = &cli_watch_argp },
						 { 0 } },
};

static int report(struct cli_counting *counting, const struct cli_child *child)
{
	struct selfmon_result_command *command;
	struct selfmon_result *result;
	struct selfmon_count *counts;
	int status;

	if (selfmon_result_new(&result))
		return cli_fail();
	counts = cli_counting_read(counting, child, result);
	command = SELFMON_RESULT_APPEND(result, result->commands, result->command_count);
	if (counts && command) {
		*command = cli_child_describe(child, result);
		command->counts = counts;
	}
	status = cli_watch_report(result, cli_child_status(child));
	selfmon_result_free(result);
	return status;
}

static int count_command(const struct cli_watch *watch, struct cli_counting *counting)
{
	struct cli_child child;
	int status = cli_child_fork(&child, watch->argv);

	if (status)
		return status;
	if (cli_counting_open(counting, child.pid)) {
		cli_child_abandon(&child);
		return cli_fail();
	}
	status = cli_child_start(&child);
	if (status)
		return status;
	while (!cli_child_wait(&child, -1))
		continue;
	status = report(counting, &child);
	cli_child_finish(&child);
	return status;
}

static int run_stat(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct cli_counting counting = { 0 };
	struct selfmon_event_list *list;
	int status;

	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
	status = selfmon_event_list_parse(
		&list, arguments.events.given ? arguments.events.text : DEFAULT_EVENTS,
		SELFMON_PARSE_KEEP | SELFMON_PARSE_WALL_TIME | cli_watch_kernel_flag());
	if (status)
		return cli_watch_fail_to_parse(status);
	counting.count = selfmon_event_list_size(list);
	for (size_t i = 0; i < counting.count; i++)
		cli_counter_init(&counting.counters[i], selfmon_event_list_at(list, i));
	cli_libperf_init();
	status = count_command(&arguments.watch, &counting);
	cli_counting_close(&counting);
	selfmon_event_list_free(list);
	return status;
}

CLI_COMMAND("stat", "Count events in a command and its children", run_stat)
