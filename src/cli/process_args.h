/* SPDX-License-Identifier: MIT */
/* What the commands that look into a process share: its ID, addresses and mappings. */
#ifndef SELFMON_CLI_PROCESS_ARGS_H
#define SELFMON_CLI_PROCESS_ARGS_H

#include <selfmon/machine.h>

#include "base/number.h"
#include "cli/cli.h"

enum {
	CLI_OPTION_VMLINUX = 256
};

struct cli_process {
	pid_t pid;
	const char *vmlinux;
};

/* Handles the PID argument and --vmlinux for an argp parser. */
error_t cli_process_option(struct cli_process *process, int key, const char *argument,
			   struct argp_state *state);

/* Returns NULL after printing why. */
struct selfmon_machine *cli_process_open(const struct cli_process *process);

/* Returns a JSON string of hex, as JSON's numbers cannot hold an address. */
json_t *cli_json_address(uint64_t address);

/* A selfmon_map_visitor that appends to a JSON array. */
int cli_append_map(const struct selfmon_map *map, void *array);

/* Gives a text such as "r-xp". */
void cli_map_permissions(const struct selfmon_map *map, char text[5]);

#endif
