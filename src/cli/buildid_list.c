/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/process_args.h"

struct arguments {
	bool kernel, kernel_maps;
	char **files;
	int file_count;
};

static error_t parse_option(int key, char *argument __attribute__((unused)),
			    struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case 'k':
		arguments->kernel = true;
		return 0;
	case 'm':
		arguments->kernel_maps = true;
		return 0;
	case ARGP_KEY_ARGS:
		arguments->files = state->argv + state->next;
		arguments->file_count = state->argc - state->next;
		return 0;
	case ARGP_KEY_END:
		if (arguments->kernel + arguments->kernel_maps + (arguments->file_count > 0) != 1)
			argp_error(state, "give one of -k, -m, or a list of files");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static int print_map(const struct selfmon_map *map, void *context)
{
	(void)context;
	printf("%s %16" PRIx64 " %16" PRIx64 " ", map->build_id, map->start, map->end);
	cli_put_name(map->path, stdout);
	putchar('\n');
	return 0;
}

/* With json, these append to that array instead of printing. */
static int list_kernel_maps(json_t *json)
{
	struct selfmon_machine *machine;
	int result = selfmon_machine_open_recorded(&machine, 0, NULL);

	if (!result)
		result = selfmon_machine_for_each_kernel_map(
			machine, json ? cli_append_map : print_map, json);
	selfmon_machine_close(machine);
	return result ? cli_fail() : 0;
}

static int list_file(const char *path, bool with_path, json_t *json)
{
	char *id;

	if (selfmon_build_id_read(&id, path))
		return cli_fail();
	if (json) {
		json_array_append_new(json,
				      json_pack("{ss so}", "build_id", id, "path",
						cli_json_name(path ? path : "[kernel.kallsyms]")));
	} else {
		printf(with_path ? "%s " : "%s", id);
		cli_put_name(with_path ? path : "", stdout);
		putchar('\n');
	}
	free(id);
	return 0;
}

static int run_buildid_list(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "kernel", 'k', NULL, 0, "The running kernel's build ID", 0 },
		{ "kernel-maps", 'm', NULL, 0,
		  "The kernel and each module, with text range and path", 0 },
		{ 0 }
	};
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "-k\n-m\nFILE...",
		.children = cli_json_option,
		.doc = "Print build IDs as `perf buildid-list` does.\vWith several files, each ID "
		       "is followed by its file. The exit status is 1 if any file is damaged or "
		       "has no build ID."
	};
	struct arguments arguments = { 0 };
	json_t *json;
	int status = 0;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	json = cli_wants_json ? json_array() : NULL;
	if (arguments.kernel_maps)
		status = list_kernel_maps(json);
	if (arguments.kernel)
		status = list_file(NULL, false, json);
	for (int i = 0; i < arguments.file_count; i++)
		status |= list_file(arguments.files[i], arguments.file_count > 1, json);
	return cli_wants_json ? cli_print_json(json) | status : status;
}

CLI_COMMAND("buildid-list", "Print the build IDs of the kernel, its modules, or files",
	    run_buildid_list)
