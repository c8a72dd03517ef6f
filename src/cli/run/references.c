/* SPDX-License-Identifier: MIT */
/*
 * A jump into the middle of a splice would run half an instruction, and a loop back to its start
 * would count as a call. Decoding a whole module takes too long. So the backend offers all bytes
 * that look like references, and only those that would matter are decoded.
 */
#include <inttypes.h>
#include <stdio.h>

#include "cli/run/module.h"

#define ENTERED "other code leads into its first instructions"

enum {
	/* Without a symbol, decoding starts this far back, and falls into step on the way. */
	RUN_UP_BYTES = 1024
};

/* Returns the last function that starts at or before an address, or NULL. */
static struct cli_function *function_before(const struct cli_module *module, uint64_t address)
{
	struct cli_function *first = module->functions.items;
	const struct smi_splice *last = &first[module->functions.count - 1].splice;

	if (address < first->splice.start || address > last->start + last->size + SMI_MAX_PATCH)
		return NULL;
	for (size_t left = module->functions.count; left > 1; left -= left / 2)
		first += first[left / 2].splice.start <= address ? left / 2 : 0;
	return first;
}

static bool holds(const struct cli_function *function, uint64_t address)
{
	return address - function->splice.start < function->splice.size;
}

/* Whether an address is in a function, or in the part of it that the compiler has moved away. */
static bool owns(const struct cli_module *module, const struct cli_function *function,
		 uint64_t address)
{
	const struct smi_symbol *symbol = cli_module_symbol(module, address);
	const char *name = symbol ? smi_symbol_name(&module->image->symbols, symbol) : "";
	size_t length = function->linkage_name ? strlen(function->linkage_name) : 0;

	return holds(function, address) ||
	       (length && !strncmp(name, function->linkage_name, length) &&
		!strncmp(name + length, ".cold", strlen(".cold")));
}

/* Whether the instruction that covers an address branches to a target, or might. */
static bool is_branch(const struct cli_module *module, uint64_t from, uint64_t to)
{
	const struct smi_code *code = cli_module_segment(module, from);
	const struct smi_symbol *symbol = cli_module_symbol(module, from);
	uint64_t at = from - smi_least(from - code->address, RUN_UP_BYTES);
	struct selfmon_instruction batch[32];
	char target[24];

	if (symbol && smi_code_at(code, 1, symbol->start + module->offer.bias))
		at = symbol->start + module->offer.bias;
	snprintf(target, sizeof(target), "0x%" PRIx64, to);
	for (;;) {
		int count = selfmon_instructions_decode(
			smi_arch_splice_isa, code->bytes + (at - code->address), from + 16 - at, at,
			batch, SMI_LENGTH(batch));

		if (count <= 0)
			return true;
		for (int i = 0; i < count; i++) {
			at += batch[i].size;
			if (at > from)
				return strstr(batch[i].text, target);
		}
	}
}

static bool is_inside(const struct smi_splice *splice, uint64_t address)
{
	return address > splice->start && address < splice->address + splice->length;
}

static bool is_moved_instruction(const struct smi_splice *splice, uint64_t address)
{
	return is_inside(splice, address) && address >= splice->address &&
	       splice->boundaries >> (address - splice->address) & 1;
}

/* The function that a tail call reaches would take the thunk for its caller. So would a cold part.
 */
static void check_tail_call(struct cli_module *module, uint64_t from, uint64_t to)
{
	struct cli_function *function = function_before(module, from);
	struct selfmon_location location;

	if (function && !function->refusal && !function->role && holds(function, from) &&
	    !holds(function, to) && cli_module_segment(module, to) &&
	    !selfmon_machine_resolve(module->machine, to, &location) &&
	    location.naming == SELFMON_NAMED &&
	    (!location.symbol_offset || owns(module, function, to)) &&
	    (cli_minds_return_address(location.linkage_name) ||
	     cli_reads_return_address(module, to)) &&
	    is_branch(module, from, to))
		function->refusal = "it jumps to code that looks at its caller";
}

static void visit(void *context, enum smi_reference_kind kind, uint64_t from, uint64_t to)
{
	struct cli_module *module = context;
	struct cli_function *function = function_before(module, to);

	if (kind == SMI_BY_JUMP)
		check_tail_call(module, from, to);
	if (!function || function->refusal)
		return;
	if (kind == SMI_BY_ADDRESS || kind == SMI_BY_TABLE) {
		if (is_moved_instruction(&function->splice, to) &&
		    (kind == SMI_BY_ADDRESS || owns(module, function, from)))
			function->refusal = ENTERED;
	} else if (is_inside(&function->splice, to) && is_branch(module, from, to)) {
		function->refusal = owns(module, function, from)
					    ? "it jumps back into its first instructions"
					    : ENTERED;
	} else if (to == function->splice.start && kind == SMI_BY_JUMP &&
		   owns(module, function, from) && is_branch(module, from, to)) {
		function->refusal = "it jumps back into its first instructions";
	}
}

/* A table of addresses may not have been relocated yet. */
static void check_words(struct cli_module *module, const struct smi_code *segment)
{
	for (uint64_t at = -segment->address % 8; at + 8 <= segment->size; at += 8) {
		uint64_t word;

		memcpy(&word, segment->bytes + at, sizeof(word));
		visit(module, SMI_BY_ADDRESS, 0, word);
		visit(module, SMI_BY_ADDRESS, 0, word + module->offer.bias);
	}
}

static void check_symbols(const struct cli_module *module)
{
	const struct smi_symbols *table = &module->image->symbols;

	for (size_t i = 0; i < table->list.count; i++) {
		uint64_t address = table->list.items[i].start + module->offer.bias;
		struct cli_function *function = function_before(module, address - 1);

		if (function && is_inside(&function->splice, address))
			cli_refuse(function, ENTERED);
	}
}

static void check_code(struct cli_module *module, const struct smi_code *code)
{
	smi_arch_find_references(module->segments, module->offer.segment_count, code, visit,
				 module);
}

/* The functions that selfmon watches are plain C, into which only their own loops can jump. */
static void check_watched(struct cli_module *module, const struct smi_splice *splice)
{
	const struct smi_code *segment = cli_module_segment(module, splice->start);

	check_code(module,
		   &(struct smi_code){ splice->start, splice->size,
				       segment->bytes + (splice->start - segment->address), true });
}

static bool has_measured(const struct cli_module *module)
{
	for (size_t i = 0; i < module->functions.count; i++)
		if (!module->functions.items[i].refusal && !module->functions.items[i].role)
			return true;
	return false;
}

void cli_module_check_code(struct cli_module *module)
{
	check_symbols(module);
	for (size_t i = 0; i < module->functions.count; i++) {
		const struct cli_function *function = &module->functions.items[i];

		if (!function->refusal && function->role)
			check_watched(module, &function->splice);
	}
	for (size_t i = 0; i < module->offer.segment_count; i++) {
		if (module->segments[i].executable && has_measured(module)) {
			check_words(module, &module->segments[i]);
			check_code(module, &module->segments[i]);
		}
	}
}

void cli_module_check_data(struct cli_module *module)
{
	for (size_t i = 0; i < module->offer.segment_count; i++)
		if (!module->segments[i].executable && has_measured(module))
			check_words(module, &module->segments[i]);
}
