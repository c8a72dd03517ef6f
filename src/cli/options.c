/* SPDX-License-Identifier: MIT */
/* The options that several commands have. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/number.h"
#include "cli/cli.h"

enum {
	OPTION_JSON = 0x1000,
	OPTION_FORMAT,
	OPTION_DETAILS
};

bool cli_wants_json;
struct smi_outputs cli_outputs;

void cli_parse_format(struct argp_state *state, const char *text)
{
	if (selfmon_format_from_name(text, &cli_outputs.opts.format))
		argp_error(state, "%s", selfmon_last_error());
}

uint64_t cli_parse_count(struct argp_state *state, const char *what, const char *text,
			 uint64_t most)
{
	uint64_t count = 0;

	if (!smi_parse_number(text, 10, &count) || !count || count > most)
		argp_error(state, "%s must be a whole number from 1 to %" PRIu64 ", and not \"%s\"",
			   what, most, text);
	return count;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): argp's signature */
static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	if (key == 'j')
		cli_wants_json = true;
	else if (key == OPTION_JSON)
		cli_outputs.opts.format = SELFMON_FORMAT_JSON;
	else if (key == OPTION_FORMAT)
		cli_parse_format(state, argument);
	else if (key == OPTION_DETAILS) /* This reaches the tables of a child process too. */
		return setenv("SELFMON_DETAILS", "1", 1) ? errno : 0;
	else if (key != 'o')
		return ARGP_ERR_UNKNOWN;
	else if (smi_outputs_add(&cli_outputs, argument, SELFMON_FORMAT_AUTO))
		argp_error(state, "%s", selfmon_last_error());
	return 0;
}

static const struct argp_option json[] = { { "json", 'j', NULL, 0, "Print JSON", 0 }, { 0 } };

static const struct argp_option outputs[] = {
	{ "output", 'o', "FILE", 0,
	  "Write the report to FILE, in the format of its extension; - is the standard output. May "
	  "be repeated",
	  0 },
	{ "format", OPTION_FORMAT, "NAME", 0,
	  "Write a table, json, csv, prometheus, trace, html or folded, to the standard output "
	  "unless -o is given",
	  0 },
	{ "json", OPTION_JSON, NULL, 0, "The same as --format json", 0 },
	{ "details", OPTION_DETAILS, NULL, 0,
	  "Show all rows of a table, and for regions each event's percentiles, the slowest calls "
	  "and the imbalance",
	  0 },
	{ 0 }
};

const struct argp_child cli_json_option[] = {
	{ .argp = &(const struct argp){ .options = json, .parser = parse_option } }, { 0 }
};

const struct argp_child cli_output_options[] = {
	{ .argp = &(const struct argp){ .options = outputs, .parser = parse_option } }, { 0 }
};
