/* SPDX-License-Identifier: MIT */
/*
 * Offering a name to each source of events, the cheapest first, and explaining a name that none
 * knows.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "base/thread.h"
#include "event/names.h"
#include "event/nearest.h"

int selfmon_event_for_each(unsigned sources, selfmon_event_visitor *visit, void *context)
{
	SMI_UNCANCELLED;
	int result;

	if (!visit)
		return smi_fail(EINVAL, "cannot list the events: the visitor is NULL");
	result = smi_generic_for_each(sources, visit, context);
	if (!result && sources & SELFMON_SOURCE_SYSFS)
		result = smi_alias_for_each(visit, context);
	if (!result && sources & SELFMON_SOURCE_VENDOR)
		result = smi_vendor_for_each(visit, context);
	if (!result && sources & SELFMON_SOURCE_TRACEPOINT)
		result = smi_tracepoint_for_each(visit, context);
	return result;
}

static int offer_event(const struct selfmon_event_name *event, void *nearest)
{
	smi_nearest_offer(nearest, event->name);
	smi_nearest_offer(nearest, event->alias);
	/* A tracepoint is often written without its system. */
	if (event->source == SELFMON_SOURCE_TRACEPOINT)
		smi_nearest_offer_as(nearest, strchr(event->name, ':') + 1, event->name);
	return 0;
}

static void offer_events(struct smi_nearest *nearest, unsigned sources)
{
	selfmon_event_for_each(sources, offer_event, nearest);
}

/* Tools such as perf measure these themselves. No kernel event stands behind them. */
static int refuse_tool_event(const struct smi_spec *spec, const char *name)
{
	static const struct {
		const char *name, *instead;
	} tools[] = {
		{ SELFMON_WALL_TIME, "regions and benchmarks always record it" },
		{ "duration_time",
		  "reports have the elapsed time, and task-clock is the time on a CPU" },
		{ "user_time",
		  "task-clock is user and system time together; getrusage(2) splits them" },
		{ "system_time",
		  "task-clock is user and system time together; getrusage(2) splits them" },
	};

	for (size_t i = 0; i < SMI_LENGTH(tools); i++)
		if (!strcasecmp(name, tools[i].name))
			return smi_spec_fail(spec, EOPNOTSUPP,
					     "the kernel has no counter for it; %s",
					     tools[i].instead);
	return SMI_UNKNOWN;
}

/* These names are valid everywhere, but sysfs has them only on the CPUs where they work. */
static int refuse_topdown_event(const struct smi_spec *spec, const char *name)
{
	static const char *const names[] = { "slots",
					     "topdown-retiring",
					     "topdown-bad-spec",
					     "topdown-fe-bound",
					     "topdown-be-bound",
					     "topdown-heavy-ops",
					     "topdown-br-mispredict",
					     "topdown-fetch-lat",
					     "topdown-mem-bound" };

	for (size_t i = 0; i < SMI_LENGTH(names); i++) {
		if (strcasecmp(name, names[i]) != 0)
			continue;
		if (!smi_core_type_count())
			return smi_spec_fail_without_pmu(spec);
		return smi_spec_fail(
			spec, EOPNOTSUPP,
			"this CPU lacks this top-down event; Intel's have them from Ice Lake on");
	}
	return SMI_UNKNOWN;
}

static bool names_core_pmu(const char *name)
{
	return !strcasecmp(name, "cpu") || !strncasecmp(name, "cpu_", 4) ||
	       !strncasecmp(name, "armv", 4);
}

static int fail_unknown_pmu(const struct smi_spec *spec)
{
	struct smi_nearest nearest = { .wanted = spec->head };

	if (!smi_core_type_count() && names_core_pmu(spec->head))
		return smi_spec_fail_without_pmu(spec);
	smi_nearest_offer_files(&nearest, "", "");
	offer_events(&nearest, SELFMON_SOURCE_ALL & ~SELFMON_SOURCE_TRACEPOINT);
	return smi_spec_fail(spec, EINVAL, "this machine has no PMU or event called \"%s\"%s",
			     spec->head, nearest.hint);
}

static int fail_unknown_name(const struct smi_spec *spec)
{
	char name[SMI_NAME_SIZE], *colon;
	struct smi_nearest nearest = { .wanted = name };
	const char *events;
	int tracefs_error;
	bool is_vendors;

	snprintf(name, sizeof(name), "%s", spec->head);
	while ((colon = strrchr(name, ':')) && smi_is_modifiers(colon))
		*colon = '\0';
	offer_events(&nearest, SELFMON_SOURCE_ALL & ~SELFMON_SOURCE_TRACEPOINT);
	is_vendors = smi_vendor_has_event(name);
	if (is_vendors && !*nearest.hint)
		return smi_spec_fail(spec, EINVAL,
				     "libpfm4 has no such unit mask or modifier; `selfmon list "
				     "%.*s` shows the choices",
				     (int)strcspn(name, ":."), name);
	/*
	 * Without tracefs, SYSTEM:NAME is taken for a tracepoint, unless it looks like a
	 * misspelling of another event.
	 */
	tracefs_error = smi_tracefs_find(&events);
	if (tracefs_error && colon && !strstr(name, "::") && !is_vendors &&
	    (!*nearest.hint || nearest.distance > 1))
		return smi_spec_fail_without_tracefs(spec, tracefs_error);
	if (colon || !*nearest.hint)
		offer_events(&nearest, SELFMON_SOURCE_TRACEPOINT);
	if (*nearest.hint)
		return smi_fail(EINVAL, "unknown event \"%s\"%s", spec->text, nearest.hint);
	if (smi_vendor_obstacle())
		return smi_fail(EINVAL,
				"unknown event \"%s\"; `selfmon list` shows the names. %s, so "
				"write the CPU vendor's events as rNNN or cpu/event=N,umask=N/",
				spec->text, smi_vendor_obstacle());
	return smi_fail(EINVAL, "unknown event \"%s\"; `selfmon list` shows the names", spec->text);
}

/* Modifiers are added to a copy, since the next source may read the same text otherwise. */
static int try_alias(const struct smi_spec *spec, const char *name, const char *modifiers)
{
	struct smi_spec attempt = *spec;
	int error;

	if (!smi_is_modifiers(modifiers))
		return SMI_UNKNOWN;
	error = smi_modifiers_add(&attempt, modifiers);
	return error ? error : smi_resolve_alias(&attempt, name);
}

int smi_resolve(struct smi_spec *spec)
{
	const char *rest = strchrnul(spec->head, ':'), *name;
	struct perf_event_attr attr = { 0 };
	char first[SMI_NAME_SIZE];
	bool is_generic;
	int result;

	snprintf(first, sizeof(first), "%.*s", (int)(rest - spec->head), spec->head);
	name = smi_trim(first);
	if (!*name)
		return smi_spec_fail(spec, EINVAL, "it does not start with a name");
	/* L1D:REPLACEMENT is a vendor's name, though l1d alone is a generic one. */
	is_generic = smi_generic_find(name, &attr) || smi_raw_find(name, &attr);
	if (is_generic && smi_is_modifiers(rest)) {
		result = smi_modifiers_add(spec, rest);
		return result ? result : smi_generic_emit(spec, &attr);
	}
	if (!strncasecmp(spec->head, "mem:", 4))
		return smi_resolve_breakpoint(spec);
	if (spec->flags & SELFMON_PARSE_WALL_TIME && !strcasecmp(spec->head, SELFMON_WALL_TIME))
		return 0;
	result = refuse_tool_event(spec, name);
	if (result == SMI_UNKNOWN && spec->has_slashes && !*rest)
		result = smi_resolve_pmu(spec);
	if (result == SMI_UNKNOWN)
		result = try_alias(spec, name, rest);
	if (result == SMI_UNKNOWN && smi_is_modifiers(rest))
		result = refuse_topdown_event(spec, name);
	if (result == SMI_UNKNOWN)
		result = smi_resolve_tracepoint(spec);
	if (result == SMI_UNKNOWN)
		result = smi_resolve_vendor(spec);
	if (result != SMI_UNKNOWN)
		return result;
	if (is_generic && !smi_vendor_has_event(spec->head))
		return smi_modifiers_add(spec, rest);
	return spec->has_slashes && !*rest ? fail_unknown_pmu(spec) : fail_unknown_name(spec);
}
