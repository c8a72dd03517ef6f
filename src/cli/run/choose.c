/* SPDX-License-Identifier: MIT */
/* Finds the functions of a module that are to be wrapped, and leaves out what cannot work. */
#include <fnmatch.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/run/module.h"

bool cli_is_among(const char *name, const char *const *globs)
{
	for (; *globs; globs++)
		if (!fnmatch(*globs, name, 0))
			return true;
	return false;
}

static const char *refusal_of(const struct smi_symbol *symbol, const char *name)
{
	if (symbol->resolver)
		return "it only chooses among other functions; name those";
	if (cli_is_among(name, CLI_GLOBS("*.cold", "*.cold.*")))
		return "it is a part of another function";
	if (cli_is_among(name, CLI_GLOBS("_start", "__restore_rt", "__start_context",
					 "thread_start", "__morestack*", "__x86_*_thunk*",
					 "OUTLINED_FUNCTION_*", "*_fcontext", "__*_veneer")))
		return "it is not called as functions are";
	if (cli_is_among(name, CLI_GLOBS("pthread_sigmask", "sigfillset", "sigdelset")))
		return "selfmon needs it to keep its own calls out";
	if (cli_minds_return_address(name))
		return CLI_MINDS_CALLER;
	return symbol->size ? NULL : "its symbol has no size";
}

static enum smi_role role_of(const char *name)
{
	if (!strcmp(name, "_dl_debug_state"))
		return SMI_MODULES_CHANGE;
	/* A tail call through a pointer may reach these, and no search of the code can tell. */
	if (!strncmp(name, "dl", 2) &&
	    cli_is_among(name, CLI_GLOBS("dlopen", "dlmopen", "dlsym", "dlvsym")))
		return SMI_MINDS_CALLER;
	return strcmp(name, "__call_tls_dtors") != 0 ? SMI_MEASURED : SMI_THREAD_ENDS;
}

/* Takes the symbols at one address. The best of their names comes last. */
static int consider(struct cli_module *module, cli_patterns *patterns,
		    const struct smi_symbol *symbols, size_t count)
{
	struct cli_function function = { .splice.start = symbols->start + module->offer.bias };

	for (const struct smi_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		const char *name = smi_symbol_name(&module->image->symbols, symbol);
		char *demangled = symbol->function && patterns ? smi_demangled(name) : NULL;

		if (symbol->function && patterns &&
		    cli_patterns_match(patterns, module->name, name, demangled)) {
			function.name =
				demangled ? smi_arena_copy(&module->arena, demangled) : name;
			function.linkage_name = name;
		}
		free(demangled);
		function.role = function.role ? function.role : role_of(name);
	}
	if (!function.name && !function.role)
		return 0;
	function.splice.size = symbols->size;
	for (const struct smi_symbol *symbol = symbols; symbol < symbols + count; symbol++)
		if (symbol->function && (symbol->size || !symbols->size) &&
		    function.role != SMI_MINDS_CALLER)
			cli_refuse(&function,
				   refusal_of(symbol,
					      smi_symbol_name(&module->image->symbols, symbol)));
	if (!SMI_RESERVE(&module->functions, 1))
		return smi_no_memory();
	module->functions.items[module->functions.count++] = function;
	return 0;
}

static bool defines(const struct cli_module *module, const char *name)
{
	const struct smi_symbols *table = &module->image->symbols;

	for (size_t i = 0; i < table->list.count; i++)
		if (!strcmp(smi_symbol_name(table, &table->list.items[i]), name))
			return true;
	return false;
}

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
	if (defines(module, "runtime.morestack") || defines(module, "runtime.morestack.abi0"))
		return "it is in a module with Go code, whose stacks move";
	if (module->copies_stacks)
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
		if (!function->refusal && !function->role &&
		    cli_reads_return_address(module, function->splice.start))
			function->refusal = CLI_MINDS_CALLER;
	}
	if (!refusal)
		cli_module_check_references(module);
}

int cli_module_choose(struct cli_module *module, cli_patterns *patterns)
{
	const struct smi_symbol *symbols = module->image->symbols.list.items;
	size_t count = module->image->symbols.list.count;
	int error = 0;

	/* The recorder must not measure itself, and the dynamic linker runs before threads are
	 * ready. */
	if (!strncmp(module->name, "libselfmon", strlen("libselfmon")) || *module->name == '[' ||
	    defines(module, "_dl_debug_state") || !cli_patterns_cover(patterns, module->name))
		patterns = NULL;
	/* These are greenlet, libco and libaco. */
	module->copies_stacks = defines(module, "PyInit__greenlet") ||
				defines(module, "coctx_swap") || defines(module, "acosw");
	for (size_t first = 0, end = 0; !error && first < count; first = end) {
		while (end < count && symbols[end].start == symbols[first].start)
			end++;
		error = consider(module, patterns, symbols + first, end - first);
	}
	if (!error && module->functions.count)
		check(module);
	return error;
}
