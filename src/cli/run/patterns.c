/* SPDX-License-Identifier: MIT */
#include "cli/run/patterns.h"

#include <fnmatch.h>
#include <stdlib.h>

#include <selfmon/region.h>

#include "base/error.h"
#include "cli/cli.h"

static char *without_wildcards(const char *glob)
{
	char *plain = strdup(glob), *end = plain;

	for (; plain && *glob; glob++)
		if (!strchr("*?", *glob))
			*end++ = *glob;
	if (plain)
		*end = '\0';
	return plain;
}

int cli_patterns_add(cli_patterns *patterns, const char *text)
{
	const char *at = strchrnul(text, '@');
	struct cli_pattern *pattern;

	if (at == text || (*at && !at[1]))
		return smi_fail(EINVAL, "\"%s\" is no pattern: write NAME or NAME@LIBRARY", text);
	if (!SMI_RESERVE(patterns, 1))
		return smi_no_memory();
	pattern = &patterns->items[patterns->count++];
	*pattern = (struct cli_pattern){ .text = text, .name = strdup(text) };
	if (!pattern->name)
		return smi_no_memory();
	pattern->name[at - text] = '\0';
	pattern->module = *at ? pattern->name + (at - text) + 1 : NULL;
	pattern->plain = without_wildcards(pattern->name);
	pattern->nearest.wanted = pattern->plain;
	return pattern->plain ? 0 : smi_no_memory();
}

void cli_patterns_free(cli_patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++) {
		free(patterns->items[i].name);
		free(patterns->items[i].plain);
		for (size_t j = 0; j < SMI_LENGTH(patterns->items[i].similar); j++)
			free(patterns->items[i].similar[j]);
	}
	free(patterns->items);
}

/* Whether a glob matches a text, or the part of it before any one of some characters. */
static bool matches_start(const char *glob, const char *text, const char *ends)
{
	char start[SELFMON_REGION_MAX_NAME + 1];

	for (const char *end = text; (end = strpbrk(end, ends)); end++) {
		size_t length = (size_t)(end - text);

		if (length >= sizeof(start))
			break;
		*(char *)mempcpy(start, text, length) = '\0';
		if (!fnmatch(glob, start, 0))
			return true;
	}
	return !fnmatch(glob, text, 0);
}

static bool covers(const struct cli_pattern *pattern, const char *module)
{
	return !pattern->module || matches_start(pattern->module, module, ".");
}

bool cli_patterns_cover(cli_patterns *patterns, const char *module)
{
	bool any = false;

	for (size_t i = 0; i < patterns->count; i++) {
		if (covers(&patterns->items[i], module))
			any = patterns->items[i].has_module = true;
	}
	return any;
}

static void offer(struct cli_pattern *pattern, const char *name)
{
	smi_nearest_offer(&pattern->nearest, name);
	if (!strcasestr(name, pattern->plain))
		return;
	for (size_t i = 0; i < SMI_LENGTH(pattern->similar); i++) {
		if (!pattern->similar[i])
			pattern->similar[i] = strdup(name);
		if (smi_same_text(pattern->similar[i], name))
			break;
	}
}

bool cli_patterns_match(cli_patterns *patterns, const char *module, const char *name,
			const char *demangled)
{
	bool any = false;

	for (size_t i = 0; i < patterns->count; i++) {
		struct cli_pattern *pattern = &patterns->items[i];

		if (!covers(pattern, module))
			continue;
		if (!fnmatch(pattern->name, name, 0) ||
		    (demangled && (!strcmp(pattern->name, demangled) ||
				   matches_start(pattern->name, demangled, "(["))))
			any = pattern->has_match = true;
		else if (!pattern->has_match)
			offer(pattern, demangled ? demangled : name);
	}
	return any;
}

static void explain(const struct cli_pattern *pattern)
{
	if (!pattern->has_module) {
		fprintf(stderr, "selfmon: no library or program matches \"%s\"\n", pattern->text);
		return;
	}
	fprintf(stderr, "selfmon: no function matches \"%s\"", pattern->text);
	cli_put_name(pattern->nearest.hint, stderr);
	for (size_t i = 0; i < SMI_LENGTH(pattern->similar) && pattern->similar[i]; i++) {
		fputs(i ? ", " : "\n  These names contain it: ", stderr);
		cli_put_name(pattern->similar[i], stderr);
	}
	fputs("\n  Inlined calls are not seen, and a stripped file has only its exported names.\n",
	      stderr);
}

void cli_patterns_explain(const cli_patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++)
		if (!patterns->items[i].has_match)
			explain(&patterns->items[i]);
}
