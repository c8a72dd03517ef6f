/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "cli/process_args.h"

struct arguments {
	struct cli_process process;
	bool threads;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key != 't')
		return cli_process_option(&arguments->process, key, argument, state);
	arguments->threads = true;
	return 0;
}

static int print_map(const struct selfmon_map *map, void *context)
{
	char permissions[5];

	(void)context;
	cli_map_permissions(map, permissions);
	printf("%08" PRIx64 "-%08" PRIx64 " %s %08" PRIx64 " %-*s%s", map->start, map->end,
	       permissions, map->offset, *map->path ? 40 : 0, *map->build_id ? map->build_id : "-",
	       *map->path ? " " : "");
	cli_put_name(map->path, stdout);
	puts(map->deleted ? " (deleted)" : "");
	return 0;
}

static int print_thread(pid_t tid, const char *name, void *context)
{
	(void)context;
	printf("%d ", tid);
	cli_put_name(name, stdout);
	putchar('\n');
	return 0;
}

static int append_thread(pid_t tid, const char *name, void *array)
{
	json_array_append_new(array, json_pack("{si so}", "tid", tid, "name", cli_json_name(name)));
	return 0;
}

static int print_json(struct selfmon_machine *machine, pid_t pid)
{
	json_t *top = json_pack("{si s[] s[]}", "pid", pid, "threads", "maps");

	if (!selfmon_machine_for_each_thread(machine, append_thread,
					     json_object_get(top, "threads")) &&
	    !selfmon_machine_for_each_map(machine, cli_append_map, json_object_get(top, "maps")))
		return cli_print_json(top);
	json_decref(top);
	return cli_fail();
}

static int run_maps(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "threads", 't', NULL, 0, "List the threads instead", 0 }, { 0 }
	};
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "PID",
		.children = cli_json_option,
		.doc = "List the mappings of a process.\vEach line has the range, the permissions, "
		       "the offset in the file, the build ID or \"-\", and the path."
	};
	struct arguments arguments = { 0 };
	struct selfmon_machine *machine;
	int status;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	machine = cli_process_open(&arguments.process);
	if (!machine)
		return CLI_FAILURE;
	if (cli_wants_json)
		status = print_json(machine, arguments.process.pid);
	else if (arguments.threads)
		status = selfmon_machine_for_each_thread(machine, print_thread, NULL) ? cli_fail()
										      : 0;
	else
		status = selfmon_machine_for_each_map(machine, print_map, NULL) ? cli_fail() : 0;
	selfmon_machine_close(machine);
	return status;
}

CLI_COMMAND("maps", "List the mappings of a process, with build IDs", run_maps)
