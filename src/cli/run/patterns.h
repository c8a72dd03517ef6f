/* SPDX-License-Identifier: MIT */
/* The patterns of -f. Each is a glob over names, with an optional @ and a glob over modules. */
#ifndef SELFMON_CLI_PATTERNS_H
#define SELFMON_CLI_PATTERNS_H

#include "base/array.h"
#include "event/event.h"

struct cli_pattern {
	const char *text;
	char *name, *module; /* the second may be NULL */
	bool has_module, has_match;
	char *plain; /* the name without its wildcards */
	struct smi_nearest nearest;
	char *similar[3]; /* names that contain the plain one */
};

typedef SMI_ARRAY(struct cli_pattern) cli_patterns;

/* Returns 0 or a negative errno. The text must outlive the patterns. */
int cli_patterns_add(cli_patterns *patterns, const char *text);
void cli_patterns_free(cli_patterns *patterns);

/* Whether any pattern applies to the module with this file name. */
bool cli_patterns_cover(cli_patterns *patterns, const char *module);

/* Whether any pattern matches a function. demangled may be NULL. */
bool cli_patterns_match(cli_patterns *patterns, const char *module, const char *name,
			const char *demangled);

/* Says on the standard error which patterns have matched nothing. */
void cli_patterns_explain(const cli_patterns *patterns);

#endif
