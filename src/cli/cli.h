/* SPDX-License-Identifier: MIT */
/* What the commands share. Each command defines one CLI_COMMAND, in the file of its name. */
#ifndef SELFMON_CLI_H
#define SELFMON_CLI_H

#include <argp.h>
#include <jansson.h>

#include "write/write.h"

enum {
	CLI_FAILURE = 1,
	CLI_USAGE = 2
};

struct cli_command {
	const char *name;
	const char *summary;
	/* argv[0] is "selfmon NAME", for argp. Returns the exit status. */
	int (*run)(int argc, char **argv);
};

void cli_register(const struct cli_command *command);

#define CLI_COMMAND(name, summary, run)                                                            \
	__attribute__((constructor)) static void register_##run(void)                              \
	{                                                                                          \
		static const struct cli_command command = { name, summary, run };                  \
		cli_register(&command);                                                            \
	}

/* A command that has these children takes --json, which sets cli_wants_json. */
extern const struct argp_child cli_json_option[];
extern bool cli_wants_json;

/* A command that has these children takes --output, --format and --json, which fill cli_outputs. */
extern const struct argp_child cli_output_options[];
extern struct smi_outputs cli_outputs;

/* These two exit with a usage error if the text is wrong. */
void cli_parse_format(struct argp_state *state, const char *text);
uint64_t cli_parse_count(struct argp_state *state, const char *what, const char *text,
			 uint64_t most);

/* Prints a name from a file or a process in a form that is safe for a terminal. */
void cli_put_name(const char *name, FILE *out);

/* Returns a JSON string, in which bytes that are not UTF-8 read \xNN; or null for NULL and "". */
json_t *cli_json_name(const char *name);

/* Returns a string member of an object, or "". */
static inline const char *cli_text(const json_t *object, const char *key)
{
	return smi_or_empty(json_string_value(json_object_get(object, key)));
}

/* Prints the library's last error and returns CLI_FAILURE. */
int cli_fail(void);

/* Prints a JSON value on stdout and releases it. Returns the exit status. */
int cli_print_json(json_t *value);

#endif
