/* SPDX-License-Identifier: MIT */
#include "cli/process_args.h"

#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

error_t cli_process_option(struct cli_process *process, int key, const char *argument,
			   struct argp_state *state)
{
	uint64_t pid = 0;

	if (key == CLI_OPTION_VMLINUX) {
		process->vmlinux = argument;
	} else if (key == ARGP_KEY_NO_ARGS) {
		argp_error(state, "a process ID is needed");
	} else if (key == ARGP_KEY_ARG && !state->arg_num) {
		if (!smi_parse_number(argument, 10, &pid) || !pid || pid > INT_MAX)
			argp_error(state, "\"%s\" is not a process ID", argument);
		process->pid = (pid_t)pid;
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

struct selfmon_machine *cli_process_open(const struct cli_process *process)
{
	struct selfmon_machine *machine;

	if (!selfmon_machine_open_live(&machine, process->pid, true) &&
	    (!process->vmlinux || !selfmon_machine_set_vmlinux(machine, process->vmlinux)))
		return machine;
	cli_fail();
	selfmon_machine_close(machine);
	return NULL;
}

json_t *cli_json_address(uint64_t address)
{
	return json_sprintf("0x%" PRIx64, address);
}

void cli_map_permissions(const struct selfmon_map *map, char text[5])
{
	snprintf(text, 5, "%c%c%c%c", map->protection & PROT_READ ? 'r' : '-',
		 map->protection & PROT_WRITE ? 'w' : '-', map->protection & PROT_EXEC ? 'x' : '-',
		 map->shared ? 's' : 'p');
}

int cli_append_map(const struct selfmon_map *map, void *array)
{
	char permissions[5];

	cli_map_permissions(map, permissions);
	json_array_append_new(array, json_pack("{so so ss so so so sb}", "start",
					       cli_json_address(map->start), "end",
					       cli_json_address(map->end), "permissions",
					       permissions, "offset", cli_json_address(map->offset),
					       "build_id", cli_json_name(map->build_id), "path",
					       cli_json_name(map->path), "deleted", map->deleted));
	return 0;
}
