/* SPDX-License-Identifier: MIT */
/* The disassembly of the hot functions, with the samples of each instruction. */
#include <selfmon/instruction.h>

#include "base/text.h"
#include "machine/machine.h"
#include "sample/profile.h"

enum {
	LONGEST_FUNCTION = 256 * 1024,
	NEIGHBOURHOOD = 256, /* bytes on each side of the hottest instruction, for lack of bounds */
	LONGEST_INSTRUCTION = 15,
	BATCH = 256,
	MOST_FUNCTIONS = 32,
	ENOUGH_INSTRUCTIONS = 100000 /* after which no further function is begun */
};

/* Addresses as linked. The last instruction is the one that begins below end. */
struct range {
	uint64_t start, end;
};

static bool is_hosts(const struct smi_function *function)
{
	return function->key.mode == SELFMON_CPU_USER || function->key.mode == SELFMON_CPU_KERNEL;
}

static bool has_bounds(const struct selfmon_location *location)
{
	return location->symbol_size && location->symbol_size <= LONGEST_FUNCTION;
}

static int copy_code(struct smi_code **out, struct selfmon_machine *machine, uint64_t address,
		     size_t size)
{
	struct smi_code *code = malloc(sizeof(*code) + size);
	ssize_t got;

	if (!code)
		return smi_no_memory();
	got = selfmon_machine_fetch(machine, address, code->bytes, size, &code->is_64bit);
	if (got < 0) {
		free(code);
		return (int)got;
	}
	code->size = (size_t)got;
	*out = code;
	return 0;
}

int smi_hottest_keep(struct smi_task_group *group, const struct smi_site *site, uint64_t address)
{
	const struct selfmon_location *location = &site->location;
	struct smi_function *function = site->function;

	if (!is_hosts(function))
		return 0;
	function->bias = address - site->key.address;
	/* If this fails, so does the next try, which then gives the reason. */
	if (location->mode == SELFMON_CPU_USER && !location->internal && has_bounds(location) &&
	    !function->code)
		copy_code(&function->code, group->machine, address - location->symbol_offset,
			  location->symbol_size);
	return smi_machine_excerpt(&function->snapshot, group->machine,
				   location->mode == SELFMON_CPU_USER ? address : 0);
}

/* A sampled address is known to begin an instruction, which a caller's address is not. */
static struct range choose_range(const struct smi_function *function)
{
	const struct smi_site *peak = function->sites;
	struct range range;

	for (const struct smi_site *site = peak->next; site; site = site->next)
		if (site->tally.weight > peak->tally.weight)
			peak = site;
	if (has_bounds(&peak->location)) {
		range.start = peak->key.address - peak->location.symbol_offset;
		range.end = range.start + peak->location.symbol_size;
		return range;
	}
	range = (struct range){ peak->key.address, peak->key.address + 1 };
	for (const struct smi_site *site = function->sites; site; site = site->next) {
		uint64_t address = site->key.address;

		if (!site->tally.samples ||
		    address - peak->key.address + NEIGHBOURHOOD > 2 * NEIGHBOURHOOD)
			continue;
		range.start = address < range.start ? address : range.start;
		range.end = address >= range.end ? address + 1 : range.end;
	}
	return range;
}

static int append_instructions(struct selfmon_result *result, const struct smi_code *code,
			       struct range range)
{
	struct selfmon_instruction *batch = malloc(BATCH * sizeof(*batch));
	struct selfmon_result_profile *out = result->profile;
	int count = batch ? 1 : smi_no_memory();
	size_t at = 0;

	while (count > 0 && at < code->size && range.start + at < range.end) {
		count = selfmon_instructions_decode(smi_native_isa(code->is_64bit),
						    code->bytes + at, code->size - at,
						    range.start + at, batch, BATCH);
		for (int i = 0; i < count && batch[i].address < range.end; i++) {
			struct selfmon_result_instruction *instruction = SELFMON_RESULT_APPEND(
				result, out->instructions, out->instruction_count);

			if (!instruction) {
				count = smi_no_memory();
				break;
			}
			instruction->address = batch[i].address;
			instruction->text = selfmon_result_copy(result, batch[i].text);
			at += batch[i].size;
		}
	}
	free(batch);
	return count < 0 ? count : 0;
}

static int disassemble(struct selfmon_result *result, const struct smi_function *function,
		       struct range range)
{
	struct smi_code *code = NULL;
	int error;

	if (function->code)
		return append_instructions(result, function->code, range);
	error = copy_code(&code, function->snapshot, range.start + function->bias,
			  range.end - range.start + LONGEST_INSTRUCTION);
	if (!code)
		return error;
	error = append_instructions(result, code, range);
	free(code);
	return error;
}

/* Finds the instruction that holds an address. The last one has no successor to bound it. */
static int compare_address(const void *key, const void *element)
{
	const struct selfmon_result_instruction *instruction = element;
	uint64_t address = *(const uint64_t *)key;

	return address < instruction[0].address ? -1 : address >= instruction[1].address;
}

static void share_out(struct selfmon_profile *profile, struct selfmon_result *result, size_t first,
		      const struct smi_site *site)
{
	struct selfmon_result_profile *out = result->profile;
	struct selfmon_result_instruction *instruction =
		bsearch(&site->key.address, out->instructions + first,
			out->instruction_count - first - 1, sizeof(*instruction), compare_address);
	struct selfmon_source source;

	if (!instruction)
		instruction = &out->instructions[out->instruction_count - 1];
	instruction->samples += site->tally.samples;
	instruction->weight += site->tally.weight;
	if (selfmon_machine_source(profile->tasks.root, &site->location, &source, 1) > 0 &&
	    source.file)
		instruction->source =
			selfmon_result_printf(result, "%s:%u", source.file, source.line);
}

/* Appends a function's instructions, or on failure none. */
static int export_function(struct selfmon_profile *profile, struct selfmon_result *result,
			   const struct smi_function *function)
{
	struct selfmon_result_profile *out = result->profile;
	const char *symbol = smi_export_name(result, function->key.symbol);
	const char *module = smi_export_name(result, function->key.module);
	struct range range = choose_range(function);
	size_t first = out->instruction_count;
	int error = disassemble(result, function, range);

	if (error)
		out->instruction_count = first;
	if (out->instruction_count == first)
		return error;
	for (size_t i = first; i < out->instruction_count; i++) {
		out->instructions[i].symbol = symbol;
		out->instructions[i].module = module;
	}
	for (const struct smi_site *site = function->sites; site; site = site->next)
		if (site->tally.samples && site->key.address >= range.start &&
		    site->key.address < range.end)
			share_out(profile, result, first, site);
	return 0;
}

static bool is_hotter(const struct smi_function *a, const struct smi_function *b)
{
	if (a->tally.weight != b->tally.weight)
		return a->tally.weight > b->tally.weight;
	return strcmp(smi_or_empty(a->key.symbol), smi_or_empty(b->key.symbol)) < 0;
}

/* Finds the hot functions, hottest first, and returns how many. There is room for one more. */
static size_t rank(const struct selfmon_profile *profile, const struct smi_function **hot)
{
	const struct smi_function *function;
	size_t count = 0;

	SMI_FOR_EACH_VALUE(function, &profile->sites.functions) {
		size_t at = count;

		if (!function->tally.samples)
			continue;
		for (; at && is_hotter(function, hot[at - 1]); at--)
			hot[at] = hot[at - 1];
		hot[at] = function;
		count += count < MOST_FUNCTIONS;
	}
	while (count > 1 && !smi_is_hot(profile, hot[count - 1]))
		count--;
	return count;
}

int smi_hottest_export(struct selfmon_profile *profile, struct selfmon_result *result)
{
	struct selfmon_result_profile *out = result->profile;
	const struct smi_function *hot[MOST_FUNCTIONS + 1];
	size_t count = rank(profile, hot);
	bool noted = false;

	for (size_t i = 0; i < count && out->instruction_count < ENOUGH_INSTRUCTIONS; i++) {
		int error = hot[i]->snapshot ? export_function(profile, result, hot[i]) : 0;

		if (error == -ENOMEM)
			return error;
		if (!i && out->instruction_count) {
			out->hot_symbol = out->instructions->symbol;
			out->hot_module = out->instructions->module;
		}
		/* Kernel code can seldom be read, which is not worth a note in each profile. */
		if (!error || noted || (i && hot[i]->key.mode != SELFMON_CPU_USER))
			continue;
		noted = true;
		selfmon_result_add_note(result, "%s function, %s, has no disassembly: %s.",
					i ? "A hot" : "The hottest",
					smi_export_name(result, hot[i]->key.symbol),
					selfmon_last_error());
	}
	return 0;
}
