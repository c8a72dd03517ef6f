/* SPDX-License-Identifier: MIT */
/* Offers a name to each source, the cheapest first, and words the error if none knows it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "event/parse.h"

/* perf measures these itself, with no event behind them. */
static int refuse_tool_event(const struct smi_spec *spec, const char *name)
{
	static const struct {
		const char *name, *instead;
	} tools[] = {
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
					     "perf works this out itself, and the kernel has no "
					     "counter for it; %s",
					     tools[i].instead);
	return SMI_UNKNOWN;
}

/* These are right wherever they are written, and sysfs has them only where they work. */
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
	smi_nearest_offer_events(&nearest, SELFMON_SOURCE_ALL & ~SELFMON_SOURCE_TRACEPOINT);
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
	smi_nearest_offer_events(&nearest, SELFMON_SOURCE_ALL & ~SELFMON_SOURCE_TRACEPOINT);
	is_vendors = smi_vendor_has_event(name);
	if (is_vendors && !*nearest.hint)
		return smi_spec_fail(spec, EINVAL,
				     "libpfm4 has no such unit mask or modifier; `selfmon list "
				     "%.*s` shows the choices",
				     (int)strcspn(name, ":."), name);
	/*
	 * Without tracefs, SYSTEM:NAME is taken for a tracepoint unless it is all but another name.
	 */
	tracefs_error = smi_tracefs_find(&events);
	if (tracefs_error && colon && !strstr(name, "::") && !is_vendors &&
	    (!*nearest.hint || nearest.distance > 1))
		return smi_spec_fail_without_tracefs(spec, tracefs_error);
	if (colon || !*nearest.hint)
		smi_nearest_offer_events(&nearest, SELFMON_SOURCE_TRACEPOINT);
	if (*nearest.hint)
		return smi_fail(EINVAL, "unknown event \"%s\"%s", spec->text, nearest.hint);
	return smi_fail(EINVAL, "unknown event \"%s\"; `selfmon list` shows the names%s",
			spec->text,
			smi_vendor_knows_cpu() ? ""
					       : ". libpfm4 does not know this CPU, so write its "
						 "vendor's events as rNNN or cpu/event=N,umask=N/");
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
