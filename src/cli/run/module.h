/* SPDX-License-Identifier: MIT */
/* One module of one process, while selfmon decides which of its functions to wrap. */
#ifndef SELFMON_CLI_MODULE_H
#define SELFMON_CLI_MODULE_H

#include "arch/splice.h"
#include "cli/run/patterns.h"
#include "hook/hook.h"
#include "machine/machine.h"

#define CLI_MINDS_CALLER "it returns twice or elsewhere, or looks at its return address"

struct cli_function {
	const char *name, *linkage_name;
	enum smi_role role;
	const char *refusal; /* why it is left alone, or NULL */
	struct smi_splice splice;
};

enum {
	CLI_LINKS = 1, /* it is the dynamic linker */
	CLI_HAS_GO = 2,
	CLI_COPIES_STACKS = 4
};

/* What is known of a file, for all the processes that load it. Start it with only the key. */
struct cli_file {
	struct cli_file_key {
		const struct smi_image *image;
		size_t symbol_count; /* A file that one process hides may be found through the next.
				      */
	} key;
	bool is_matched;
	unsigned traits;
	struct cli_function *matches; /* at their addresses as linked */
	size_t match_count;
	const char **refusals; /* of each match, in a process whose code has that hash; or NULL */
	uint64_t code_hash;
	struct smi_arena arena;
};

struct cli_module {
	struct selfmon_machine *machine;
	struct smi_module_offer offer;
	struct smi_image *image;
	const char *name;
	struct cli_file *file;
	struct smi_code segments[SMI_MAX_SEGMENTS];
	SMI_ARRAY(struct cli_function) functions; /* in the order of their addresses */
	struct smi_arena arena;
};

static inline const struct smi_code *cli_module_segment(const struct cli_module *module,
							uint64_t address)
{
	return smi_code_at(module->segments, module->offer.segment_count, address);
}

static inline const struct smi_symbol *cli_module_symbol(const struct cli_module *module,
							 uint64_t address)
{
	return smi_symbols_find(&module->image->symbols, address - module->offer.bias);
}

static inline void cli_refuse(struct cli_function *function, const char *reason)
{
	function->refusal = function->refusal ? function->refusal : reason;
}

/* choose.c. Lists the functions that match, and refuses those that cannot be spliced. */
int cli_module_choose(struct cli_module *module, cli_patterns *patterns);

/* matches.c. Gives the module's file its traits and matches. */
int cli_module_match(const struct cli_module *module, cli_patterns *patterns);

#define CLI_GLOBS(...) ((const char *const[]){ __VA_ARGS__, NULL })
bool cli_is_among(const char *name, const char *const *globs);

/* callers.c. Whether a function depends on where it returns to, by its name or by the code around
 * an address. */
bool cli_minds_return_address(const char *name);
bool cli_reads_return_address(struct cli_module *module, uint64_t address);

/*
 * references.c. These refuse the functions whose first instructions are reached by more than calls:
 * from the code, and from the data, which may differ in each process.
 */
void cli_module_check_code(struct cli_module *module);
void cli_module_check_data(struct cli_module *module);

/* stubs.c. Takes the conversation of hook/hook.h from step 2 on. Returns false if it broke. */
bool cli_module_send(struct cli_module *module, int socket);

#endif
