/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/process_args.h"

enum {
	DEFAULT_COUNT = 16,
	MAX_COUNT = 1000000
};

struct arguments {
	struct cli_process process;
	uint64_t address;
	long count;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	if (key == 'n') {
		arguments->count = (long)cli_parse_count(state, "the count", argument, MAX_COUNT);
	} else if (key == ARGP_KEY_ARG && state->arg_num == 1) {
		if (!smi_parse_number(argument, 16, &arguments->address))
			argp_error(state, "\"%s\" is not a hex address", argument);
	} else if (key == ARGP_KEY_END && state->arg_num == 1) {
		argp_error(state, "an address is needed");
	} else {
		return cli_process_option(&arguments->process, key, argument, state);
	}
	return 0;
}

/* With json, appends to that array instead of printing. */
static int show(struct selfmon_machine *machine, const struct selfmon_instruction *instruction,
		json_t *json)
{
	char bytes[3 * sizeof(instruction->bytes) + 1] = "";
	struct selfmon_location at;

	if (selfmon_machine_resolve(machine, instruction->address, &at))
		return cli_fail();
	for (size_t i = 0; i < instruction->size; i++)
		snprintf(bytes + 3 * i, 4, i + 1 < instruction->size ? "%02x " : "%02x",
			 instruction->bytes[i]);
	if (json) {
		json_array_append_new(
			json,
			json_pack("{so so so ss sb ss}", "address", cli_json_address(at.address),
				  "symbol", cli_json_name(at.symbol), "symbol_offset",
				  at.symbol ? cli_json_address(at.symbol_offset) : json_null(),
				  "bytes", bytes, "known", instruction->known, "text",
				  instruction->text));
		return 0;
	}
	printf("%" PRIx64 "\t", at.address);
	cli_put_name(at.symbol ? at.symbol : "??", stdout);
	if (at.symbol)
		printf("+0x%" PRIx64, at.symbol_offset);
	printf("\t%-20s\t%s\n", bytes, instruction->text);
	return 0;
}

static int disassemble(struct selfmon_machine *machine, const struct arguments *arguments,
		       struct selfmon_instruction *instructions)
{
	int count = selfmon_machine_disassemble(machine, arguments->address, instructions,
						(size_t)arguments->count),
	    status = 0;
	json_t *json;

	if (count < 0)
		return cli_fail();
	json = cli_wants_json ? json_array() : NULL;
	for (int i = 0; i < count && !status; i++)
		status = show(machine, &instructions[i], json);
	if (json)
		status |= cli_print_json(json);
	if (count < arguments->count && !fflush(stdout))
		fprintf(stderr, "selfmon: the mapping ends after %d instructions\n", count);
	return count ? status : CLI_FAILURE;
}

static int run_disasm(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "count", 'n', "COUNT", 0, "How many instructions (default 16)", 0 },
		{ "vmlinux", CLI_OPTION_VMLINUX, "FILE", 0,
		  "The running kernel's file, if /proc/kcore cannot be read", 0 },
		{ 0 }
	};
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "PID ADDR",
		.children = cli_json_option,
		.doc = "Decode the x86-64, i386 or ARM64 instructions at a user or kernel "
		       "address.\vEach line has the address, name+offset, the bytes and the "
		       "instruction, with tabs between them."
	};
	struct arguments arguments = { .count = DEFAULT_COUNT };
	struct selfmon_instruction *instructions;
	struct selfmon_machine *machine;
	int status = CLI_FAILURE;

	argp_parse(&parser, argc, argv, 0, NULL, &arguments);
	instructions = calloc((size_t)arguments.count, sizeof(*instructions));
	if (!instructions) {
		perror("selfmon");
		return status;
	}
	machine = cli_process_open(&arguments.process);
	if (machine)
		status = disassemble(machine, &arguments, instructions);
	selfmon_machine_close(machine);
	free(instructions);
	return status;
}

CLI_COMMAND("disasm", "Decode the instructions at an address of a process", run_disasm)
