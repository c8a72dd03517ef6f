/* SPDX-License-Identifier: MIT */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/process_args.h"
#include "machine/machine.h"

enum {
	OPTION_NO_LINES = 512,
	MAX_FRAMES = 128
};

struct job {
	struct cli_process process;
	bool inlines, no_lines;
	char **addresses;
	int address_count;
	struct selfmon_machine *machine;
	json_t *json;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct job *job = state->input;
	uint64_t address;

	if (key == 'i') {
		job->inlines = true;
	} else if (key == OPTION_NO_LINES) {
		job->no_lines = true;
	} else if (key == ARGP_KEY_ARGS) {
		job->addresses = state->argv + state->next;
		job->address_count = state->argc - state->next;
		for (int i = 0; i < job->address_count; i++)
			if (!smi_parse_number(job->addresses[i], 16, &address))
				argp_error(state, "\"%s\" is not a hex address", job->addresses[i]);
	} else {
		return cli_process_option(&job->process, key, argument, state);
	}
	return 0;
}

static void print_line_of(const struct selfmon_source *frame)
{
	cli_put_name(frame->file ? frame->file : "??", stdout);
	printf(":%u", frame->line);
}

static void print_text(const struct job *job, const struct selfmon_location *location,
		       const struct selfmon_source *frames, int count)
{
	cli_put_name(location->symbol ? location->symbol : "??", stdout);
	if (location->symbol)
		printf("+0x%" PRIx64, location->symbol_offset);
	putchar('\t');
	cli_put_name(location->module ? location->module : "??", stdout);
	if (location->module && !location->symbol)
		printf("+0x%" PRIx64, location->file_offset);
	putchar('\t');
	print_line_of(count ? frames : &(struct selfmon_source){ 0 });
	for (int i = 1; i < count && job->inlines; i++) {
		putchar('\t');
		cli_put_name(frames[i - 1].function ? frames[i - 1].function : "??", stdout);
		fputs(" inlined at ", stdout);
		print_line_of(&frames[i]);
	}
	if (!location->symbol) {
		fputs("\t(", stdout);
		cli_put_name(location->reason, stdout);
		putchar(')');
	}
	putchar('\n');
}

static json_t *address_if(const void *known, uint64_t address)
{
	return known ? cli_json_address(address) : json_null();
}

static json_t *to_json(const struct selfmon_location *at, const struct selfmon_source *frames,
		       int count)
{
	json_t *list = json_array();

	for (int i = 0; i < count; i++)
		json_array_append_new(list, json_pack("{so so sI sb}", "function",
						      cli_json_name(frames[i].function), "file",
						      cli_json_name(frames[i].file), "line",
						      (json_int_t)frames[i].line, "inlined",
						      frames[i].inlined));
	return json_pack("{so ss so so so so so so so so so}", "address",
			 cli_json_address(at->address), "mode", selfmon_cpu_mode_name(at->mode),
			 "module", cli_json_name(at->module), "build_id",
			 cli_json_name(at->build_id), "file_offset",
			 address_if(at->module, at->file_offset), "module_address",
			 address_if(at->module, at->module_address), "symbol",
			 cli_json_name(at->symbol), "linkage_name", cli_json_name(at->linkage_name),
			 "symbol_offset", address_if(at->symbol, at->symbol_offset), "reason",
			 cli_json_name(at->reason), "frames", list);
}

/* Says it once for a run of addresses in one module. */
static void note_debug_problem(const struct job *job, const struct selfmon_location *location)
{
	static const char *noted;
	const char *problem = smi_machine_debug_problem(job->machine, location);

	if (!problem || location->module == noted)
		return;
	noted = location->module;
	fputs("selfmon: source lines or inlined frames of ", stderr);
	cli_put_name(location->module, stderr);
	fprintf(stderr, " are missing: %s\n", problem);
}

static int emit(const struct job *job, const struct selfmon_location *location)
{
	struct selfmon_source frames[MAX_FRAMES];
	int count = job->no_lines
			    ? 0
			    : selfmon_machine_source(job->machine, location, frames,
						     job->inlines || job->json ? MAX_FRAMES : 1);

	if (count < 0)
		return cli_fail();
	if (!job->no_lines)
		note_debug_problem(job, location);
	if (job->json)
		json_array_append_new(job->json, to_json(location, frames, count));
	else
		print_text(job, location, frames, count);
	return 0;
}

/* A bad word gets a line of output too, so that the answers stay in step with the input. */
static int resolve_word(const struct job *job, const char *word, size_t line)
{
	struct selfmon_location location = { .reason = "not a hex address" };
	uint64_t address;

	if (smi_parse_number(word, 16, &address))
		return selfmon_machine_resolve(job->machine, address, &location)
			       ? cli_fail()
			       : emit(job, &location);
	fprintf(stderr, "selfmon: line %zu: \"", line);
	cli_put_name(word, stderr);
	fputs("\" is not a hex address\n", stderr);
	emit(job, &location);
	return CLI_FAILURE;
}

/* A program that asks through a pipe gets its answers before we wait for more questions. */
static ssize_t flush_and_read(void *cookie, char *buffer, size_t size)
{
	(void)cookie;
	return fflush(stdout) ? 0 : SMI_RETRY(read(STDIN_FILENO, buffer, size));
}

static int resolve_line(const struct job *job, char *text, size_t line)
{
	char *rest = text + (strncmp(text, "\xef\xbb\xbf", 3) != 0 ? 0 : 3);
	int status = 0;

	for (const char *word; (word = strtok_r(NULL, " \t\r\n,", &rest));)
		status |= resolve_word(job, word, line);
	return status;
}

static int resolve_input(const struct job *job)
{
	FILE *input = fopencookie(NULL, "r", (cookie_io_functions_t){ .read = flush_and_read });
	size_t capacity = 0, line = 0;
	char *text = NULL;
	int status = 0;

	for (ssize_t length; input && (length = getline(&text, &capacity, input)) > 0;) {
		if (memchr(text, '\0', (size_t)length)) {
			fputs("selfmon: the input has null bytes; if it is UTF-16, save it as "
			      "UTF-8\n",
			      stderr);
			status = CLI_FAILURE;
			break;
		}
		status |= resolve_line(job, text, ++line);
	}
	if (!input || ferror(input)) {
		perror("selfmon: cannot read the addresses");
		status = CLI_FAILURE;
	}
	free(text);
	if (input)
		fclose(input);
	return status;
}

static int run_resolve(int argc, char **argv)
{
	static const struct argp_option options[] = {
		{ "inlines", 'i', NULL, 0, "Add a field for each inlined call, innermost first",
		  0 },
		{ "no-lines", OPTION_NO_LINES, NULL, 0, "Do not read debug information", 0 },
		{ "vmlinux", CLI_OPTION_VMLINUX, "FILE", 0,
		  "The running kernel's file, for its lines", 0 },
		{ 0 }
	};
	static const struct argp parser = {
		.options = options,
		.parser = parse_option,
		.args_doc = "PID [ADDR...]",
		.children = cli_json_option,
		.doc = "Name user or kernel addresses of a process.\vAddresses are hex, with or "
		       "without 0x, and are read from standard input if none is given. Each gets "
		       "one line with tabs between name+offset, module and file:line. One without "
		       "a name gets \"??\", module+offset and the reason, and is no error."
	};
	struct job job = { 0 };
	int status;

	argp_parse(&parser, argc, argv, 0, NULL, &job);
	job.machine = cli_process_open(&job.process);
	if (!job.machine)
		return CLI_FAILURE;
	job.json = cli_wants_json ? json_array() : NULL;
	status = job.address_count ? 0 : resolve_input(&job);
	for (int i = 0; i < job.address_count; i++)
		status |= resolve_word(&job, job.addresses[i], 0);
	selfmon_machine_close(job.machine);
	return cli_wants_json ? cli_print_json(job.json) | status : status;
}

CLI_COMMAND("resolve", "Name addresses of a process: symbol, module and line", run_resolve)
