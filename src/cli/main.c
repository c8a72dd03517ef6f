/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <selfmon/status.h>

#include "cli/cli.h"

static const struct cli_command *commands[32];
static size_t command_count;

void cli_register(const struct cli_command *command)
{
	size_t at = command_count++;

	for (; at && strcmp(commands[at - 1]->name, command->name) > 0; at--)
		commands[at] = commands[at - 1];
	commands[at] = command;
}

static int usage(FILE *out, int status)
{
	fputs("Usage: selfmon COMMAND [ARG...]\n\n", out);
	for (size_t i = 0; i < command_count; i++)
		fprintf(out, "  %-14s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n`selfmon COMMAND --help` describes one; `selfmon --version` prints the version.\n",
	      out);
	return status;
}

static int dispatch(int argc, char **argv)
{
	static char title[64];

	if (argc < 2)
		return usage(stderr, CLI_USAGE);
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help"))
		return usage(stdout, 0);
	if (!strcmp(argv[1], "--version"))
		return printf("selfmon %s\n", selfmon_version()) < 0;
	for (size_t i = 0; i < command_count; i++) {
		if (strcmp(argv[1], commands[i]->name) != 0)
			continue;
		snprintf(title, sizeof(title), "selfmon %s", commands[i]->name);
		argv[1] = title;
		return commands[i]->run(argc - 1, argv + 1);
	}
	fprintf(stderr, "selfmon: there is no command \"%s\"\n", argv[1]);
	return usage(stderr, CLI_USAGE);
}

int main(int argc, char **argv)
{
	int status;

	argp_err_exit_status = CLI_USAGE;
	status = dispatch(argc, argv);
	/* The errno of an earlier failed write is long gone. */
	errno = EIO;
	if (fflush(stdout) || ferror(stdout)) {
		fprintf(stderr, "selfmon: cannot write the output: %s\n", strerror(errno));
		return status ? status : CLI_FAILURE;
	}
	return status;
}
