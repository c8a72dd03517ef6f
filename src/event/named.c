/* SPDX-License-Identifier: MIT */
/* Events of a PMU that sysfs describes: pmu/terms/, and an alias written without its PMU. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#include "event/names.h"

/* What is being encoded, and the PMUs that have taken it so far. */
struct search {
	const struct smi_spec *spec;
	const struct smi_cores *cores;
	const char *alias; /* NULL if the event is among the terms */
	struct smi_draft draft;
};

/* As in perf, "imc" stands for uncore_imc_0, and a name may be a glob. */
static bool pmu_matches(const char *written, const char *name)
{
	char numbered[SMI_NAME_SIZE + 16];

	snprintf(numbered, sizeof(numbered), "%s_[0-9]*", written);
	if (!fnmatch(written, name, FNM_CASEFOLD) || !fnmatch(numbered, name, FNM_CASEFOLD))
		return true;
	if (strncmp(name, "uncore_", 7) != 0)
		return false;
	return !fnmatch(written, name + 7, FNM_CASEFOLD) ||
	       !fnmatch(numbered, name + 7, FNM_CASEFOLD);
}

static int check_counts_threads(const struct smi_spec *spec, const struct smi_pmu *pmu)
{
	static const char *const tracers[] = { "intel_pt", "intel_bts", "cs_etm", "arm_spe" };
	int uncore;

	for (size_t i = 0; i < SMI_LENGTH(tracers); i++)
		if (pmu_matches(tracers[i], pmu->name))
			return smi_spec_fail(
				spec, EOPNOTSUPP,
				"%s writes a trace and counts nothing; use `perf record`",
				pmu->name);
	uncore = smi_pmu_has(pmu, "cpumask");
	if (uncore < 0)
		return smi_spec_fail_to_read(spec, uncore);
	return uncore ? smi_spec_fail_uncore(spec, pmu->name) : 0;
}

/* A word between the slashes that names the event: an alias, rNNN, a generic or a vendor name. */
static int apply_event_word(struct search *search, const struct smi_pmu *pmu, const char *word,
			    struct perf_event_attr *attr)
{
	int core = smi_cores_find(search->cores, pmu->type);
	int result = smi_alias_apply(search->spec, pmu, word, attr, &search->draft);
	struct perf_event_attr found = { 0 };

	if (result != SMI_UNKNOWN || search->alias)
		return result;
	if (smi_raw_find(word, &found)) {
		attr->config = found.config;
		return 0;
	}
	if (core < 0)
		return SMI_UNKNOWN;
	if (!smi_generic_find(word, &found) || found.type == PERF_TYPE_SOFTWARE)
		return smi_vendor_term(search->spec, search->cores, (unsigned)core, word, attr);
	*attr = found;
	return smi_generic_for_core(search->spec, search->cores, (unsigned)core, attr);
}

/* Finds the term that names an event, also when written as event=NAME. */
static int find_event_term(const struct smi_spec *spec, const struct smi_pmu *pmu,
			   const struct smi_term **found)
{
	for (const struct smi_term *term = spec->terms.at;
	     term < spec->terms.at + spec->terms.count; term++) {
		int setting = term->value
				      ? strcasecmp(term->key, "event") != 0 || *term->value <= '9'
				      : smi_term_is_setting(pmu, term->key);

		if (setting < 0)
			return smi_spec_fail_to_read(spec, setting);
		if (setting)
			continue;
		if (*found)
			return smi_spec_fail(spec, EINVAL,
					     "\"%s\" and \"%s\" are not both terms of %s, and two "
					     "events cannot share one pair of slashes",
					     (*found)->key, term->key, pmu->name);
		*found = term;
	}
	return 0;
}

/* The event comes first wherever it was written, so that the other terms refine it. */
static int encode(struct search *search, const struct smi_pmu *pmu, struct perf_event_attr *attr)
{
	const struct smi_spec *spec = search->spec;
	const struct smi_term *event = NULL;
	int result = search->alias ? apply_event_word(search, pmu, search->alias, attr)
				   : find_event_term(spec, pmu, &event);

	if (event && !result) {
		result = apply_event_word(search, pmu, event->value ? event->value : event->key,
					  attr);
		/* This sets the error message, which is used if no other PMU has the event. */
		if (result == SMI_UNKNOWN)
			smi_term_apply(spec, pmu, event, attr);
	}
	for (const struct smi_term *term = spec->terms.at;
	     !result && term < spec->terms.at + spec->terms.count; term++)
		if (term != event)
			result = smi_term_apply(spec, pmu, term, attr);
	return result;
}

static int try_pmu(struct search *search, const struct smi_pmu *pmu)
{
	struct perf_event_attr attr = { .type = pmu->type };
	int core = smi_cores_find(search->cores, pmu->type);
	double earlier_scale = search->draft.scale;
	int result = encode(search, pmu, &attr);

	if (!result && core < 0)
		result = check_counts_threads(search->spec, pmu);
	if (result)
		return result;
	if (search->draft.count && earlier_scale != search->draft.scale)
		return smi_spec_fail(
			search->spec, EOPNOTSUPP,
			"its scale differs between the kinds of core; name one PMU, such as %s",
			pmu->name);
	smi_draft_add(&search->draft, &attr, core < 0 ? 0 : (unsigned)core);
	return 0;
}

/* "cpu" stands for the core PMUs, whatever their names. Sets *matched if the pattern fits one. */
static int try_cores(struct search *search, const char *pattern, bool *matched)
{
	for (unsigned i = 0; i < search->cores->count; i++) {
		const struct smi_pmu *pmu = &search->cores->pmus[i];
		int result;

		if (strcasecmp(pattern, "cpu") != 0 && !pmu_matches(pattern, pmu->name))
			continue;
		*matched = true;
		result = try_pmu(search, pmu);
		if (result < 0)
			return result;
	}
	return search->draft.count ? 0 : SMI_UNKNOWN;
}

static int try_others(struct search *search, const char *pattern, bool *matched)
{
	struct smi_entries names;
	struct smi_pmu pmu;
	int error = smi_entries_read(&names, SMI_PMUS), result = SMI_UNKNOWN;

	for (size_t i = 0; i < names.count && result == SMI_UNKNOWN && !smi_is_shortage(error);
	     i++) {
		if (!pmu_matches(pattern, names.at[i].name))
			continue;
		error = smi_pmu_load(&pmu, names.at[i].name);
		if (error || smi_cores_find(search->cores, pmu.type) >= 0)
			continue;
		*matched = true;
		result = try_pmu(search, &pmu);
	}
	smi_entries_free(&names);
	return smi_is_shortage(error) ? smi_spec_fail_to_read(search->spec, error) : result;
}

static int search_pmus(const struct smi_spec *spec, const char *pattern, const char *alias)
{
	struct search search = { .spec = spec, .alias = alias };
	bool matched = false;
	int result = smi_cores_get(&search.cores);

	if (result)
		return smi_spec_fail_to_read(spec, result);
	result = try_cores(&search, pattern, &matched);
	if (result == SMI_UNKNOWN)
		result = try_others(&search, pattern, &matched);
	if (result == SMI_UNKNOWN && matched && !alias)
		return -EINVAL;
	return result ? result : smi_emit(spec, &search.draft);
}

int smi_resolve_pmu(struct smi_spec *spec)
{
	return search_pmus(spec, spec->head, NULL);
}

int smi_resolve_alias(struct smi_spec *spec, const char *name)
{
	return search_pmus(spec, "*", name);
}
