/* SPDX-License-Identifier: MIT */
#ifndef SMI_SAMPLE_PROFILE_H
#define SMI_SAMPLE_PROFILE_H

#include <selfmon/sample.h>

#include "sample/sites.h"

#define SMI_UNKNOWN_NAME "[unknown]"

enum {
	SMI_MAX_DEPTH = 1024
};

/* The samples of one instruction, kept apart where the keys ask for threads or data addresses. */
struct smi_profile_row {
	struct smi_row_key {
		uint64_t data_address, tid;
		const struct smi_site *site;
		const char *thread;
	} key;
	struct smi_tally tally;
};

/*
 * A stack is a path in a tree of calls, so that stacks share their outer frames. The places are
 * sites while samples come in, and functions in the tree that a result is made from.
 */
struct smi_caller {
	struct smi_call_key {
		const struct smi_caller *caller;
		void *place;
	} key;
	struct smi_tally tally;         /* of the samples that end here */
	struct smi_caller *last_callee; /* the likeliest next step, which saves a look-up */
};

struct smi_totals {
	struct smi_tally all;
	uint64_t lost, throttled, unresolved, cut_off;
	uint64_t highest_weight; /* of one function */
	uint64_t first_unresolved_address;
	uint32_t first_unresolved_pid;
};

struct selfmon_profile {
	struct perf_event_attr attr;
	const char *event, *unit;
	unsigned keys, modes;
	uint64_t frequency_asked;
	bool has_stacks;

	struct smi_tasks tasks;
	struct smi_sites sites;
	struct smi_hashmap rows, calls;
	struct smi_caller root;
	struct smi_totals totals;

	/* Room for the stack of one sample, which a thread's own stack may not have. */
	uint64_t addresses[SMI_MAX_DEPTH];
	struct smi_site *path[SMI_MAX_DEPTH + 2];
};

/* Finds or adds a call below another. Returns NULL for a NULL caller, or without memory. */
static inline struct smi_caller *smi_call_find(struct smi_hashmap *calls, struct smi_caller *caller,
					       void *place)
{
	struct smi_call_key key = { caller, place };

	if (caller && (!caller->last_callee || caller->last_callee->key.place != place))
		caller->last_callee = SMI_KEYED(calls, &key, struct smi_caller);
	return caller ? caller->last_callee : NULL;
}

/* Adds the stack of a sample that was taken at this site. */
int smi_stacks_add(struct selfmon_profile *profile, const struct smi_task *task,
		   const struct smi_record *record, struct smi_site *innermost);

/* A function that is hot in the end was so at its last sample, since the total only grows. */
static inline bool smi_is_hot(const struct selfmon_profile *profile,
			      const struct smi_function *function)
{
	return function->tally.samples &&
	       function->tally.weight >= profile->totals.all.weight / 100;
}

/* Keeps what is needed to disassemble a function after its process has ended. */
int smi_hottest_keep(struct smi_task_group *group, const struct smi_site *site, uint64_t address);

/* These fill their parts of result->profile. */
int smi_entries_export(struct selfmon_profile *profile, struct selfmon_result *result);
int smi_stacks_export(struct selfmon_profile *profile, struct selfmon_result *result);
int smi_hottest_export(struct selfmon_profile *profile, struct selfmon_result *result);

/* A copy that belongs to the result; "[unknown]" for NULL. */
static inline const char *smi_export_name(struct selfmon_result *result, const char *name)
{
	return name ? selfmon_result_copy(result, name) : SMI_UNKNOWN_NAME;
}

#endif
