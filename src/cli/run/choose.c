/* SPDX-License-Identifier: MIT */
/* Decides which of a file's matching functions can be wrapped in one process. */
#include "base/error.h"
#include "cli/run/module.h"

static int count_thread(pid_t tid, const char *name, void *count)
{
	(void)tid, (void)name;
	++*(size_t *)count;
	return 0;
}

static const char *refusal_of_module(struct cli_module *module)
{
	size_t threads = 0;

	if (module->offer.obstacle == EOPNOTSUPP)
		return "the process has a shadow stack";
	if (module->offer.obstacle)
		return smi_arena_printf(&module->arena, "the process could not prepare: %s",
					strerror(module->offer.obstacle));
	if (module->offer.has_text_relocations)
		return "the dynamic linker rewrites its code";
	if (module->file->traits & CLI_HAS_GO)
		return "it is in a module with Go code, whose stacks move";
	if (module->file->traits & CLI_COPIES_STACKS)
		return "its module copies stacks";
	if (module->offer.at_start)
		selfmon_machine_for_each_thread(module->machine, count_thread, &threads);
	return threads > 1 ? "other threads had started, and may have been running it" : NULL;
}

static bool fetch(struct cli_module *module, const struct smi_offered_segment *segment,
		  struct smi_code *code)
{
	uint8_t *bytes = segment->size < SMI_BIT(32)
				 ? smi_arena_alloc(&module->arena, segment->size + 32, 1)
				 : NULL;
	ssize_t got = 0;

	*code = (struct smi_code){ segment->address, segment->size, bytes, segment->executable };
	for (uint64_t done = 0; bytes && done < segment->size; done += (uint64_t)got) {
		got = selfmon_machine_fetch(module->machine, segment->address + done, bytes + done,
					    segment->size - done, NULL);
		if (got <= 0)
			return false;
	}
	return bytes;
}

/* The stub has no place yet, so this tries one beside the function. */
static const char *try_splice(const struct cli_module *module, struct smi_splice *splice)
{
	const struct smi_code *segment = cli_module_segment(module, splice->start);

	if (!segment || !segment->executable ||
	    splice->size > segment->address + segment->size - splice->start)
		return "its symbol does not lie in code";
	splice->stub = splice->start;
	return smi_arch_splice(segment, splice);
}

static uint64_t hash_code(const struct cli_module *module)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < module->offer.segment_count; i++) {
		const struct smi_code *segment = &module->segments[i];

		hash += smi_hash(segment->bytes, segment->executable ? segment->size : 0,
				 segment->address - module->offer.bias + segment->size);
	}
	return hash;
}

/* The search is slow, so it is repeated only for a process whose code differs. */
static void check_code(struct cli_module *module)
{
	struct cli_function *functions = module->functions.items;
	struct cli_file *file = module->file;
	uint64_t hash = hash_code(module);

	if (file->refusals && file->code_hash == hash) {
		for (size_t i = 0; i < file->match_count; i++)
			cli_refuse(&functions[i], file->refusals[i]);
		return;
	}
	for (size_t i = 0; i < file->match_count; i++)
		if (!functions[i].refusal && !functions[i].role &&
		    cli_reads_return_address(module, functions[i].splice.start))
			functions[i].refusal = CLI_MINDS_CALLER;
	cli_module_check_code(module);
	file->code_hash = hash;
	if (!file->refusals)
		file->refusals = smi_arena_alloc(&file->arena, file->match_count, sizeof(char *));
	for (size_t i = 0; file->refusals && i < file->match_count; i++)
		file->refusals[i] = functions[i].refusal;
}

static void check(struct cli_module *module)
{
	const char *refusal = refusal_of_module(module);

	for (size_t i = 0; !refusal && i < module->offer.segment_count; i++)
		if (!fetch(module, &module->offer.segments[i], &module->segments[i]))
			refusal = "its code cannot be read";
	for (size_t i = 0; i < module->functions.count; i++) {
		struct cli_function *function = &module->functions.items[i];

		cli_refuse(function, refusal);
		if (!function->refusal)
			function->refusal = try_splice(module, &function->splice);
	}
	if (refusal)
		return;
	check_code(module);
	cli_module_check_data(module);
}

int cli_module_choose(struct cli_module *module, cli_patterns *patterns)
{
	const struct cli_file *file = module->file;
	int error = file->is_matched ? 0 : cli_module_match(module, patterns);

	if (error || !file->match_count)
		return error;
	if (!SMI_RESERVE(&module->functions, file->match_count))
		return smi_no_memory();
	for (size_t i = 0; i < file->match_count; i++) {
		module->functions.items[i] = file->matches[i];
		module->functions.items[i].splice.start += module->offer.bias;
	}
	module->functions.count = file->match_count;
	check(module);
	return 0;
}
