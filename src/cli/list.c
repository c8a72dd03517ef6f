/* SPDX-License-Identifier: MIT */
/* selfmon list: events and metrics, and whether each works here. */
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include <selfmon/diagnosis.h>
#include <selfmon/event.h>
#include <selfmon/metric.h>

#include "base/error.h"
#include "cli/cli.h"
#include "event/event.h"
#include "harness/harness.h"
#include "result/result.h"

struct section {
	const char *key, *short_key, *title;
	unsigned source; /* 0 for the metrics */
	bool is_long;    /* its events are only counted, unless a pattern asks for them */
};

static const struct section sections[] = {
	{ "hardware", "hw", "Hardware events", SELFMON_SOURCE_HARDWARE, false },
	{ "cache", "hwcache", "Cache events", SELFMON_SOURCE_CACHE, false },
	{ "software", "sw", "Software events", SELFMON_SOURCE_SOFTWARE, false },
	{ "sysfs", "pmu", "Events named in sysfs", SELFMON_SOURCE_SYSFS, false },
	{ "vendor", "pfm", "Vendor events, from libpfm4", SELFMON_SOURCE_VENDOR, true },
	{ "tracepoint", "tracepoints", "Tracepoints", SELFMON_SOURCE_TRACEPOINT, true },
	{ "metric", "metrics", "Metrics", 0, false },
};
static const struct section *const sections_end = sections + sizeof(sections) / sizeof(*sections);

struct listing {
	const char *pattern;
	const struct section *only;    /* the section that the pattern names, if any */
	const struct section *section; /* being filled */
	json_t *rows;
	bool tracepoint_opened[2]; /* by exclude_kernel */
};

static bool text_matches(const char *pattern, const char *text)
{
	return strcasestr(text, pattern) || !fnmatch(pattern, text, FNM_CASEFOLD);
}

static bool is_wanted(const struct listing *listing, const char *name, const char *alias)
{
	return !listing->pattern || listing->only || text_matches(listing->pattern, name) ||
	       text_matches(listing->pattern, alias);
}

/* Closing a tracepoint takes tens of milliseconds, so only one of each kind is tried. */
static int probe(struct listing *listing, const struct selfmon_event *event)
{
	bool *opened = &listing->tracepoint_opened[event->attrs->exclude_kernel];
	int result;

	if (smi_account_of(event))
		return 0;
	if (event->attrs->type != PERF_TYPE_TRACEPOINT)
		return selfmon_event_probe(event);
	result = *opened ? 0 : selfmon_event_probe(event);
	*opened = !result;
	return result;
}

/* Adds the status and the reason to a row, and the row to the listing. */
static int add_row(struct listing *listing, json_t *row, const char *events)
{
	struct selfmon_event_list *list;
	int result = selfmon_event_list_parse(&list, events, SELFMON_PARSE_KEEP);
	const char *status;

	for (size_t i = 0; !result && i < selfmon_event_list_size(list); i++)
		result = probe(listing, selfmon_event_list_at(list, i));
	selfmon_event_list_free(list);
	status = result < 0 ? "error"
		 : result   ? selfmon_status_name((enum selfmon_status)result)
			    : "available";
	json_object_set_new(row, "status", json_string(status));
	json_object_set_new(row, "reason", json_string(result ? smi_last_cause() : ""));
	json_array_append_new(listing->rows, row);
	return 0;
}

static int add_event(const struct selfmon_event_name *event, void *context)
{
	struct listing *listing = context;

	if (!is_wanted(listing, event->name, event->alias))
		return 0;
	return add_row(listing,
		       json_pack("{ss ss ss ss}", "name", event->name, "source",
				 listing->section->key, "alias", event->alias, "description",
				 event->description),
		       event->name);
}

static void add_metrics(struct listing *listing)
{
	char operands[SELFMON_MAX_EVENT_NAME];
	struct selfmon_result *here = NULL;

	if (!selfmon_result_new(&here))
		selfmon_result_add_self(here, 0);
	for (size_t i = 0; here && selfmon_metric_at(i); i++) {
		const struct selfmon_metric *metric = smi_metric_in(here, selfmon_metric_at(i));

		if (!metric || !is_wanted(listing, metric->name, ""))
			continue;
		snprintf(operands, sizeof(operands), "%s,%s", metric->numerator,
			 metric->denominator);
		add_row(listing,
			json_pack("{ss ss ss ss}", "name", metric->name, "unit", metric->unit,
				  "events", operands, "description", metric->description),
			operands);
	}
	selfmon_result_free(here);
}

static void print_row(const json_t *row, int width, bool show_alias)
{
	const char *description = cli_text(row, "description"), *alias = cli_text(row, "alias");

	printf("  %-*s  %s", width, cli_text(row, "name"), cli_text(row, "status"));
	if (*description)
		printf("%*s%s", 13 - (int)strlen(cli_text(row, "status")), "", description);
	if (show_alias && *alias)
		printf(" (also %s)", alias);
	if (*cli_text(row, "events"))
		printf(" (needs %s)", cli_text(row, "events"));
	putchar('\n');
}

/* Gathers each distinct reason, with the first name that it applies to. */
static void print_section(const struct listing *listing, json_t *reasons)
{
	const struct section *section = listing->section;
	size_t index, available = 0, width = 24;
	json_t *row;

	json_array_foreach(listing->rows, index, row) {
		size_t length = strlen(cli_text(row, "name"));

		if (!*cli_text(row, "reason"))
			available++;
		else if (!json_object_get(reasons, cli_text(row, "reason")))
			json_object_set(reasons, cli_text(row, "reason"), row);
		width = length > width && length <= 48 ? length : width;
	}
	printf("%s: %zu of %zu available", section->title, available,
	       json_array_size(listing->rows));
	if (!listing->pattern &&
	    (section->is_long || (section->source == SELFMON_SOURCE_CACHE && !available))) {
		printf("; `selfmon list %s` shows them\n\n", section->key);
		return;
	}
	putchar('\n');
	json_array_foreach(listing->rows, index, row)
		print_row(row, (int)width, section->source < SELFMON_SOURCE_SYSFS);
	putchar('\n');
}

/* Without tracefs there is no name to attach the reason to. */
static void explain_empty_tracepoints(struct listing *listing)
{
	if (!json_array_size(listing->rows) &&
	    (!listing->pattern || listing->only || strchr(listing->pattern, ':'))) {
		struct selfmon_finding finding;

		if (selfmon_obstacle_check(SELFMON_OBSTACLE_TRACEFS, &finding) > 0)
			fprintf(cli_wants_json ? stderr : stdout, "Tracepoints: %s; %s\n\n",
				finding.problem, finding.fix);
	}
}

static void fill_section(struct listing *listing, const struct section *section)
{
	listing->section = section;
	listing->rows = json_array();
	if (section->source)
		selfmon_event_for_each(section->source, add_event, listing);
	else
		add_metrics(listing);
	if (section->source == SELFMON_SOURCE_TRACEPOINT)
		explain_empty_tracepoints(listing);
}

static int list(struct listing *listing)
{
	json_t *all = json_pack("{s[] s[]}", "events", "metrics"), *reasons = json_object(), *row;
	const char *reason;
	size_t total = 0;
	int status = 0;

	for (const struct section *section = sections; section < sections_end; section++) {
		if (listing->only && listing->only != section)
			continue;
		fill_section(listing, section);
		total += json_array_size(listing->rows);
		if (!cli_wants_json && json_array_size(listing->rows))
			print_section(listing, reasons);
		json_array_extend(json_object_get(all, section->source ? "events" : "metrics"),
				  listing->rows);
		json_decref(listing->rows);
	}
	json_object_foreach(reasons, reason, row)
		printf("%s (%s and the like): %s\n", cli_text(row, "status"), cli_text(row, "name"),
		       reason);
	if (cli_wants_json)
		status = cli_print_json(json_incref(all));
	json_decref(all);
	json_decref(reasons);
	if (!total)
		fputs("selfmon: no event or metric matches the pattern\n", stderr);
	return total ? status : CLI_FAILURE;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct listing *listing = state->input;

	if (key != ARGP_KEY_ARG || listing->pattern)
		return ARGP_ERR_UNKNOWN;
	listing->pattern = argument;
	for (const struct section *section = sections; section < sections_end; section++)
		if (!strcasecmp(argument, section->key) ||
		    !strcasecmp(argument, section->short_key))
			listing->only = section;
	return 0;
}

static int run_list(int argc, char **argv)
{
	static const struct argp argp = {
		.parser = parse_option,
		.args_doc = "[PATTERN]",
		.children = cli_json_option,
		.doc = "List events and metrics, and whether this user can count each here.\v"
		       "PATTERN is a part of a name, a glob, or one of the sections hardware, "
		       "cache, software, sysfs, vendor, tracepoint and metric. "
		       "Letter case does not matter. JSON has every match. The exit status is 1 if "
		       "nothing matches.",
	};
	struct listing listing = { 0 };

	argp_parse(&argp, argc, argv, 0, NULL, &listing);
	smi_survive_filter();
	return list(&listing);
}

CLI_COMMAND("list", "Events and metrics, and whether each works here", run_list)
