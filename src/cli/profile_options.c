/* SPDX-License-Identifier: MIT */
/* The command line of `selfmon profile`. */
#include <string.h>

#include <selfmon/counter.h>

#include "cli/profile_options.h"

enum {
	OPTION_CALL_GRAPH = 0x200,
	OPTION_GUEST_KALLSYMS,
	OPTION_VMLINUX
};

static void parse_call_graph(struct argp_state *state, struct selfmon_sample_opts *sample,
			     const char *text)
{
	static const char with_size[] = "dwarf,";

	sample->call_graph = SELFMON_CALL_GRAPH_DWARF;
	if (!strcmp(text, "fp"))
		sample->call_graph = SELFMON_CALL_GRAPH_FP;
	else if (!strncmp(text, with_size, strlen(with_size)))
		sample->stack_bytes = (unsigned)cli_parse_count(
			state, "the stack size", text + strlen(with_size), SELFMON_MAX_STACK_BYTES);
	else if (strcmp(text, "dwarf") != 0)
		argp_error(state, "--call-graph takes fp, dwarf or dwarf,BYTES, and not \"%s\"",
			   text);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct cli_profile_options *options = state->input;
	struct selfmon_sample_opts *sample = &options->sample;

	switch (key) {
	case ARGP_KEY_INIT:
		state->child_inputs[0] = &options->watch;
		break;
	case 'e':
		if (options->event)
			argp_error(state, "a profile has one event");
		options->event = argument;
		break;
	case 'F':
		sample->frequency = cli_parse_count(state, "the frequency", argument, INT32_MAX);
		break;
	case 'c':
		sample->period = cli_parse_count(state, "the period", argument, INT64_MAX);
		break;
	case 'g':
		if (!sample->call_graph)
			sample->call_graph = SELFMON_CALL_GRAPH_DWARF;
		break;
	case OPTION_CALL_GRAPH:
		parse_call_graph(state, sample, argument);
		break;
	case 's':
		if (selfmon_keys_parse(&sample->keys, argument))
			argp_error(state, "%s", selfmon_last_error());
		break;
	case 'n':
		cli_outputs.opts.rows =
			(unsigned)cli_parse_count(state, "the number of rows", argument, INT32_MAX);
		break;
	case 'm':
		sample->pages =
			(int)cli_parse_count(state, "the pages", argument, SELFMON_MAX_PAGES);
		if (sample->pages & (sample->pages - 1))
			argp_error(state, "the pages must be a power of two, and not %s", argument);
		break;
	case OPTION_GUEST_KALLSYMS:
		sample->guest_kallsyms = argument;
		break;
	case OPTION_VMLINUX:
		sample->vmlinux = argument;
		break;
	case ARGP_KEY_END:
		if (sample->frequency && sample->period)
			argp_error(state, "give -F or -c, and not both");
		break;
	default:
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp_option option_list[] = {
	{ "event", 'e', "EVENT", 0, "Sample this event (default: cycles, or else cpu-clock)", 0 },
	{ "freq", 'F', "HZ", 0, "Samples a second (default: 4000, or 1000 with DWARF stacks)", 0 },
	{ "count", 'c', "N", 0,
	  "Sample every Nth event (default for faults, tracepoints and breakpoints: 1)", 0 },
	{ NULL, 'g', NULL, 0, "Record stacks, unwound with DWARF", 0 },
	{ "call-graph", OPTION_CALL_GRAPH, "HOW", 0,
	  "Record stacks: fp follows frame pointers; dwarf[,BYTES] unwinds a copy of the stack "
	  "(default: 16384 bytes)",
	  0 },
	{ "sort", 's', "KEYS", 0,
	  "Key the histogram by any of symbol, module, line, instruction, thread, mode and data "
	  "(default: symbol,module)",
	  0 },
	{ "rows", 'n', "N", 0, "Show N rows in the table (default: 30)", 0 },
	{ "mmap-pages", 'm', "PAGES", 0, "The size of each CPU's ring, a power of two", 0 },
	{ "guest-kallsyms", OPTION_GUEST_KALLSYMS, "FILE", 0,
	  "Name a guest kernel's code from this copy of its /proc/kallsyms", 0 },
	{ "vmlinux", OPTION_VMLINUX, "FILE", 0, "Take the kernel's code and lines from FILE", 0 },
	{ 0 }
};

static const struct argp parser = {
	.options = option_list,
	.parser = parse_option,
	.args_doc = CLI_ATTACH_USAGE,
	.doc = "Samples a command or a running process, its threads and its children, and shows "
	       "where the samples fell.\v"
	       "The kernel is sampled too where that is permitted. The table goes to the standard "
	       "error, also after Ctrl-C. An output named *.html has a flame graph, and one named "
	       "*.folded has folded stacks.\n\n"
	       "The exit status is the command's, or 128 plus the signal that ended it; 127 if it "
	       "was not found, 126 if it could not be run, and 2 for a usage error.",
	.children = (const struct argp_child[]){ { .argp = &cli_attach_argp }, { 0 } },
};

void cli_profile_options_parse(struct cli_profile_options *options, int argc, char **argv)
{
	*options = (struct cli_profile_options){ .watch.has_stacks = true,
						 .sample.size = sizeof(options->sample) };
	argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, options);
}
