/* SPDX-License-Identifier: MIT */
/* Finds the functions of a file that match, and refuses those that their symbols rule out. */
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
static int consider(const struct cli_module *module, cli_patterns *patterns,
		    const struct smi_symbol *symbols, size_t count)
{
	struct cli_function function = { .splice.start = symbols->start };
	struct cli_file *file = module->file;

	for (const struct smi_symbol *symbol = symbols; symbol < symbols + count; symbol++) {
		const char *name = smi_symbol_name(&module->image->symbols, symbol);
		char *demangled = symbol->function && patterns ? smi_demangled(name) : NULL;

		if (symbol->function && patterns &&
		    cli_patterns_match(patterns, module->name, name, demangled)) {
			function.name = demangled ? smi_arena_copy(&file->arena, demangled) : name;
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
	if (file->arena.failed || !SMI_APPEND(&file->arena, file->matches, file->match_count))
		return smi_no_memory();
	file->matches[file->match_count - 1] = function;
	return 0;
}

static unsigned traits_of(const struct smi_symbols *table)
{
	/* greenlet, libco and libaco copy stacks. */
	static const struct {
		const char *name;
		unsigned trait;
	} signs[] = {
		{ "_dl_debug_state", CLI_LINKS },         { "runtime.morestack", CLI_HAS_GO },
		{ "runtime.morestack.abi0", CLI_HAS_GO }, { "PyInit__greenlet", CLI_COPIES_STACKS },
		{ "coctx_swap", CLI_COPIES_STACKS },      { "acosw", CLI_COPIES_STACKS }
	};
	unsigned traits = 0;

	for (size_t i = 0; i < table->list.count; i++) {
		const char *name = smi_symbol_name(table, &table->list.items[i]);

		for (size_t j = 0; j < SMI_LENGTH(signs); j++)
			if (*name == *signs[j].name && !strcmp(name, signs[j].name))
				traits |= signs[j].trait;
	}
	return traits;
}

int cli_module_match(const struct cli_module *module, cli_patterns *patterns)
{
	const struct smi_symbol *symbols = module->image->symbols.list.items;
	size_t count = module->image->symbols.list.count;
	struct cli_file *file = module->file;
	int error = 0;

	file->traits = traits_of(&module->image->symbols);
	file->match_count = 0;
	/*
	 * The recorder must not measure itself, and the dynamic linker runs before threads are
	 * ready.
	 */
	if (!strncmp(module->name, "libselfmon", strlen("libselfmon")) || *module->name == '[' ||
	    (file->traits & CLI_LINKS) || !cli_patterns_cover(patterns, module->name))
		patterns = NULL;
	for (size_t first = 0, end = 0; !error && first < count; first = end) {
		while (end < count && symbols[end].start == symbols[first].start)
			end++;
		error = consider(module, patterns, symbols + first, end - first);
	}
	file->is_matched = !error;
	return error;
}
