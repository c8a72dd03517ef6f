/* SPDX-License-Identifier: MIT */
/* A profile as a result: its totals, and the notes on what they leave out. */
#include <inttypes.h>

#include "sample/profile.h"

static void export_totals(const struct selfmon_profile *profile, struct selfmon_result *result)
{
	const struct perf_event_attr *attr = &profile->attr;
	const struct smi_totals *totals = &profile->totals;

	*result->profile = (struct selfmon_result_profile){
		.event = selfmon_result_copy(result, profile->event),
		.unit = selfmon_result_copy(result, profile->unit),
		.modes = profile->modes,
		.frequency = attr->freq ? attr->sample_freq : 0,
		.period = attr->freq ? 0 : attr->sample_period,
		.samples = totals->all.samples,
		.weight = totals->all.weight,
		.lost = totals->lost,
		.throttled = totals->throttled,
		.unresolved = totals->unresolved,
	};
}

/* A module that holds at least one sample in a hundred is worth a note. */
static void note_unreadable(const struct selfmon_profile *profile, struct selfmon_result *result)
{
	const struct smi_function *function;

	SMI_FOR_EACH_VALUE(function, &profile->sites.functions) {
		const struct smi_site *site = function->sites;

		if (site && site->location.naming == SELFMON_UNREADABLE &&
		    function->tally.samples > profile->totals.all.samples / 100)
			selfmon_result_add_note(result, "The code of %s has no names: %s.",
						smi_export_name(result, function->key.module),
						site->location.reason);
	}
}

/* Call it last, since debug information is read only when a part of the result needs it. */
static int note_debug_problems(const struct selfmon_profile *profile, struct selfmon_result *result)
{
	const struct smi_function *function;
	struct smi_hashmap noted = { 0 };
	int error = 0;

	SMI_FOR_EACH_VALUE(function, &profile->sites.functions) {
		const char *module = function->key.module;
		const char *problem =
			function->tally.samples
				? smi_machine_debug_problem(profile->tasks.root,
							    &function->sites->location)
				: NULL;

		if (error || !problem || smi_hashmap_find(&noted, (uintptr_t)module, NULL, NULL))
			continue;
		error = smi_hashmap_add(&noted, (uintptr_t)module, (void *)module);
		selfmon_result_add_note(result,
					"Source lines or inlined frames of %s are missing: %s.",
					module, problem);
	}
	smi_hashmap_free(&noted, NULL);
	return error;
}

static void add_notes(const struct selfmon_profile *profile, struct selfmon_result *result)
{
	const struct smi_totals *totals = &profile->totals;
	bool dwarf = profile->attr.sample_type & PERF_SAMPLE_STACK_USER;

	if (totals->unresolved)
		selfmon_result_add_note(
			result,
			"Skipped %" PRIu64 " of %" PRIu64 " samples, which lay in no "
			"known mapping; the first was at %#" PRIx64 " in process %u.",
			totals->unresolved, totals->all.samples, totals->first_unresolved_address,
			totals->first_unresolved_pid);
	if (totals->cut_off)
		selfmon_result_add_note(
			result, "%" PRIu64 " of %" PRIu64 " stacks begin with [cut off]: %s.",
			totals->cut_off, totals->all.samples,
			dwarf ? "they go past the copied bytes, or through code with neither "
				"unwind information nor frame pointers"
			      : "they are deeper than kernel.perf_event_max_stack");
	if (profile->attr.freq && profile->frequency_asked > profile->attr.sample_freq)
		selfmon_result_add_note(result,
					"The frequency was lowered from %" PRIu64 " Hz to the "
					"kernel's limit; see kernel.perf_event_max_sample_rate.",
					profile->frequency_asked);
	note_unreadable(profile, result);
}

static int export_all(struct selfmon_profile *profile, struct selfmon_result *result)
{
	int error;

	result->profile = selfmon_result_alloc(result, 1, sizeof(*result->profile));
	if (!result->profile)
		return smi_no_memory();
	export_totals(profile, result);
	add_notes(profile, result);
	error = smi_entries_export(profile, result);
	if (!error)
		error = smi_stacks_export(profile, result);
	if (!error)
		error = smi_hottest_export(profile, result);
	return error ? error : note_debug_problems(profile, result);
}

int selfmon_profile_result(struct selfmon_profile *profile, struct selfmon_result **out)
{
	int error;

	if (out)
		*out = NULL;
	if (!profile || !out)
		return smi_fail(EINVAL, "selfmon_profile_result needs a profile and a result");
	error = selfmon_result_new(out);
	if (!error)
		error = export_all(profile, *out);
	if (error) {
		selfmon_result_free(*out);
		*out = NULL;
	}
	return error;
}
