/* SPDX-License-Identifier: MIT */
/* selfmon stat: counts a command or a running process, and its children. */
#include <stdio.h>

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
	.args_doc = CLI_ATTACH_USAGE,
	.doc = "Counts events in a command or a running process, its threads and its children.\v"
	       "The default events are task-clock, context-switches, cpu-migrations, page-faults, "
	       "cycles, instructions, branches and branch-misses. They include the kernel where "
	       "that is permitted. Without perf events, CPU time, context switches and faults come "
	       "from the scheduler. An event that cannot be counted is shown with the reason. The "
	       "table goes to the standard error, also after Ctrl-C.\n\n" CLI_WATCH_STATUS_HELP,
	.children = (const struct argp_child[]){ { .argp = &cli_events_argp },
						 { .argp = &cli_attach_argp },
						 { 0 } },
};

static int report(struct cli_counting *counting, const struct cli_subject *subject)
{
	struct selfmon_result_command *command;
	struct selfmon_result *result;
	struct selfmon_count *counts;
	int status;

	if (selfmon_result_new(&result))
		return cli_fail();
	counts = cli_counting_read(counting, subject, result);
	command = SELFMON_RESULT_APPEND(result, result->commands, result->command_count);
	if (counts && command) {
		*command = cli_subject_describe(subject, result);
		command->counts = counts;
	}
	status = cli_watch_report(result, cli_child_status(&subject->child));
	selfmon_result_free(result);
	return status;
}

static int open_events(struct cli_counting *counting, const struct selfmon_event_list *list,
		       struct cli_subject *subject)
{
	int error;

	do {
		cli_counting_close(counting);
		*counting = (struct cli_counting){ .count = selfmon_event_list_size(list) };
		for (size_t i = 0; i < counting->count; i++)
			cli_counter_init(&counting->counters[i], selfmon_event_list_at(list, i));
		error = cli_counting_open(counting, &subject->threads);
	} while (!error && cli_subject_has_new_threads(subject));
	return error;
}

static int count(struct cli_counting *counting, const struct selfmon_event_list *list,
		 struct cli_subject *subject)
{
	int status;

	if (open_events(counting, list, subject)) {
		cli_child_abandon(&subject->child);
		return cli_fail();
	}
	if (subject->threads.running)
		cli_counting_start(counting);
	status = cli_subject_start(subject);
	if (status)
		return status;
	while (!cli_subject_wait(subject, -1))
		continue;
	return report(counting, subject);
}

static int run_stat(int argc, char **argv)
{
	struct arguments arguments = { 0 };
	struct cli_counting counting = { 0 };
	struct cli_subject subject = { 0 };
	struct selfmon_event_list *list;
	int status;

	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &arguments);
	status = selfmon_event_list_parse(
		&list, arguments.events.given ? arguments.events.text : DEFAULT_EVENTS,
		SELFMON_PARSE_KEEP | SELFMON_PARSE_WALL_TIME | cli_watch_kernel_flag());
	if (status)
		return cli_watch_fail_to_parse(status);
	cli_libperf_init();
	status = cli_subject_open(&subject, arguments.watch.argv, arguments.watch.pid);
	if (!status)
		status = count(&counting, list, &subject);
	cli_counting_close(&counting);
	selfmon_event_list_free(list);
	cli_subject_close(&subject);
	return status;
}

CLI_COMMAND("stat", "Count events in a command or a running process", run_stat)
