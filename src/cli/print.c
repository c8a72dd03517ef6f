/* SPDX-License-Identifier: MIT */
/* What the commands print in the same way. */
#include "cli/cli.h"

static const char *clean(const char *name, enum smi_keep keep)
{
	static struct smi_arena arena;
	static struct smi_text text = { .arena = &arena };

	smi_put_name(&text, name, keep);
	return smi_text_take(&text);
}

void cli_put_name(const char *name, FILE *out)
{
	fputs_unlocked(clean(name, SMI_KEEP_PRINTABLE), out);
}

json_t *cli_json_name(const char *name)
{
	return name && *name ? json_string_nocheck(clean(name, SMI_KEEP_UNICODE)) : json_null();
}

int cli_fail(void)
{
	smi_complain(selfmon_last_error());
	return CLI_FAILURE;
}

int cli_print_json(json_t *value)
{
	if (!value) {
		fputs("selfmon: cannot build the JSON output\n", stderr);
		return CLI_FAILURE;
	}
	json_dumpf(value, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
	putchar('\n');
	json_decref(value);
	return 0;
}
