/* SPDX-License-Identifier: MIT */
/* A saved result has only the names of its events, which people write in many ways. */
#include <strings.h>

#include "result/model.h"

/* Other spellings of generic events: perf's, then those of Arm's architectural events. */
static const char *const aliases[][2] = {
	{ "cycles", "cpu-cycles" },
	{ "branches", "branch-instructions" },
	{ "task-clock", "cpu-clock" },
	{ "page-faults", "faults" },
	{ "context-switches", "cs" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend" },
	{ "stalled-cycles-backend", "idle-cycles-backend" },
	{ "cycles", "cpu_cycles" },
	{ "instructions", "inst_retired" },
	{ "branches", "br_retired" },
	{ "stalled-cycles-frontend", "stall_frontend" },
	{ "stalled-cycles-backend", "stall_backend" },
};

struct smi_spelling smi_spelling_of(const char *text)
{
	const char *slash = strchr(text, '/'), *colon = strchr(text, ':');
	struct smi_spelling spelling = { text, text, 0, strlen(text), 0 };
	const char *modifiers = "";

	if (slash) {
		spelling.name = slash + 1;
		spelling.length = strcspn(spelling.name, "/");
		modifiers = spelling.name + spelling.length;
		/*
		 * "cpu" is the whole machine, like no PMU at all; any other may be one core type.
		 */
		if (strncasecmp(text, "cpu/", 4) != 0)
			spelling.pmu_length = (size_t)(slash - text);
	} else if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWeb")]) {
		spelling.length = (size_t)(colon - text);
		modifiers = colon;
	}
	for (const char *filter = "GHI"; *filter; filter++)
		spelling.filters = 2 * spelling.filters + (strchr(modifiers, *filter) != NULL);
	return spelling;
}

static bool reads(const struct smi_spelling *spelling, const char *name)
{
	return strlen(name) == spelling->length &&
	       !strncasecmp(spelling->name, name, spelling->length);
}

bool smi_spelling_is(const struct smi_spelling *spelling, const char *generic)
{
	for (size_t i = 0; i < SMI_LENGTH(aliases); i++)
		if (reads(spelling, aliases[i][1]) && !strcmp(aliases[i][0], generic))
			return true;
	return reads(spelling, generic);
}
