/* SPDX-License-Identifier: MIT */
/* The events that a PMU names in its sysfs directory, with their scale and unit. */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "event/names.h"

static int parse_scale(const char *text, double *scale)
{
	char *end;

	*scale = strtod(text, &end);
	return !*end && isfinite(*scale) && *scale > 0 ? 0 : -EBADMSG;
}

static int read_scale_and_unit(const struct smi_pmu *pmu, const char *file, struct smi_draft *draft)
{
	char scale[128];
	int result = (int)smi_sysfs_read(draft->unit, sizeof(draft->unit),
					 SMI_PMUS "/%s/events/%s.unit", pmu->name, file);

	if (result < 0 && result != -ENOENT)
		return result;
	draft->scale = 1;
	result = (int)smi_sysfs_read(scale, sizeof(scale), SMI_PMUS "/%s/events/%s.scale",
				     pmu->name, file);
	if (result < 0)
		return result == -ENOENT ? 0 : result;
	return parse_scale(smi_trim(scale), &draft->scale);
}

/* An alias writes "key=?" for a value that the user has to give. */
static int require_term(const struct smi_spec *spec, const char *key)
{
	for (unsigned i = 0; i < spec->terms.count; i++)
		if (!strcasecmp(spec->terms.at[i].key, key))
			return 0;
	return smi_spec_fail(spec, EINVAL, "it needs a value for the term \"%s\"", key);
}

static int apply_definition(const struct smi_spec *spec, const struct smi_pmu *pmu, char *text,
			    struct perf_event_attr *attr)
{
	struct smi_terms terms;
	int error = smi_terms_split(spec, text, &terms);

	for (unsigned i = 0; i < terms.count && !error; i++) {
		const struct smi_term *term = &terms.at[i];

		if (term->value && !strcmp(term->value, "?"))
			error = require_term(spec, term->key);
		else
			error = smi_term_apply(spec, pmu, term, attr);
	}
	return error;
}

/* The draft takes the scale and unit, and may be NULL. */
int smi_alias_apply(const struct smi_spec *spec, const struct smi_pmu *pmu, const char *name,
		    struct perf_event_attr *attr, struct smi_draft *draft)
{
	char file[NAME_MAX + 1], text[SMI_NAME_SIZE];
	int result = smi_entry_find(file, name, SMI_PMUS "/%s/events", pmu->name);

	if (result ? !smi_is_shortage(result) : !smi_alias_is_event(file))
		return SMI_UNKNOWN;
	if (!result)
		result = (int)smi_sysfs_read(text, sizeof(text), SMI_PMUS "/%s/events/%s",
					     pmu->name, file);
	if (!result && !*text)
		result = -ENODATA;
	if (result > 0)
		result = draft ? read_scale_and_unit(pmu, file, draft) : 0;
	return result ? smi_spec_fail_to_read(spec, result)
		      : apply_definition(spec, pmu, text, attr);
}

static int for_each_of_pmu(const char *pmu, selfmon_event_visitor *visit, void *context)
{
	char name[2 * NAME_MAX + 3], definition[SMI_NAME_SIZE];
	struct smi_entries files;
	int result = 0;

	smi_entries_read(&files, SMI_PMUS "/%s/events", pmu);
	for (size_t i = 0; i < files.count && !result; i++) {
		const char *file = files.at[i].name;

		if (!smi_alias_is_event(file))
			continue;
		snprintf(name, sizeof(name), "%s/%s/", pmu, file);
		smi_sysfs_read(definition, sizeof(definition), SMI_PMUS "/%s/events/%s", pmu, file);
		result = visit(&(struct selfmon_event_name){ name, file, definition,
							     SELFMON_SOURCE_SYSFS },
			       context);
	}
	smi_entries_free(&files);
	return result;
}

struct number_search {
	uint64_t wanted;
	bool any_alias;
};

static int has_number(const struct selfmon_event_name *alias, void *context)
{
	struct number_search *search = context;
	uint64_t number;

	search->any_alias = true;
	return !strncmp(alias->description, "event=", strlen("event=")) &&
	       smi_parse_number(alias->description + strlen("event="), 10, &number) &&
	       number == search->wanted;
}

/*
 * An Arm core opens any event number, and counts 0 for one that it lacks. It does report which of
 * the first 64 architectural events it has, and the kernel gives those an alias.
 */
bool smi_arm_core_lacks(const struct smi_pmu *pmu, uint64_t config)
{
	struct number_search search = { .wanted = config & 0xffff };

	return !strncmp(pmu->name, "armv", 4) && search.wanted < 64 &&
	       !for_each_of_pmu(pmu->name, has_number, &search) && search.any_alias;
}

int smi_alias_for_each(selfmon_event_visitor *visit, void *context)
{
	struct smi_entries pmus;
	int result = 0;

	smi_entries_read(&pmus, SMI_PMUS);
	for (size_t i = 0; i < pmus.count && !result; i++)
		result = for_each_of_pmu(pmus.at[i].name, visit, context);
	smi_entries_free(&pmus);
	return result;
}
