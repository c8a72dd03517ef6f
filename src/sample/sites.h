/* SPDX-License-Identifier: MIT */
/* Each distinct instruction and function, the same in every process that maps it. */
#ifndef SMI_SAMPLE_SITES_H
#define SMI_SAMPLE_SITES_H

#include "machine/machine.h"
#include "sample/tasks.h"

struct smi_tally {
	uint64_t samples, weight;
};

struct smi_function_key {
	const char *symbol, *module; /* either may be NULL */
	uintptr_t mode;
};

struct smi_code {
	size_t size;
	bool is_64bit;
	uint8_t bytes[];
};

/* All of a module's code that has neither a symbol nor bounds counts as one function. */
struct smi_function {
	struct smi_function_key key;
	struct smi_tally tally;
	struct smi_site *sites;
	/* For a function that has been hot: the mapping that holds its code, and its bias. */
	struct selfmon_machine *snapshot;
	uint64_t bias;
	struct smi_code *code; /* a copy, if it is in no file and so may not last */
	uint32_t frame;        /* its place in the result that is being made, plus 1 */
};

struct smi_site_key {
	uint64_t address; /* as linked */
	uint64_t function;
};

struct smi_site {
	struct smi_site_key key;
	struct smi_function *function;
	struct smi_tally tally;
	struct smi_site *next; /* in its function */
	struct selfmon_location location;
	/* The functions that are inlined here, innermost first, once a result has needed them. */
	struct smi_function **inlined;
	unsigned inlined_count;
	bool inlined_known;
};

struct smi_sites {
	struct smi_hashmap functions, sites;
	/* By address, for the modes that belong to no process. */
	struct smi_hashmap shared[SELFMON_CPU_GUEST_USER + 1];
	struct smi_site unresolved;
};

static inline void smi_tally_add(struct smi_tally *tally, struct smi_tally more)
{
	tally->samples += more.samples;
	tally->weight += more.weight;
}

struct smi_function *smi_sites_function(struct smi_sites *sites, const char *symbol,
					const char *module, enum selfmon_cpu_mode mode);

/* The site of a frame that is no code, such as a thread's name; or NULL without memory. */
struct smi_site *smi_sites_label(struct smi_sites *sites, const char *name);

struct smi_site *smi_sites_resolve(struct smi_sites *sites, struct smi_task_group *group,
				   enum selfmon_cpu_mode mode, uint64_t address);

static inline struct smi_hashmap *
smi_sites_cache(struct smi_sites *sites, struct smi_task_group *group, enum selfmon_cpu_mode mode)
{
	return mode == SELFMON_CPU_USER ? &group->sites : &sites->shared[mode];
}

/*
 * Finds or adds the site of an address. Returns &sites->unresolved, which has no function, if
 * nothing is mapped there; or NULL if memory has run out.
 */
static inline struct smi_site *smi_sites_find(struct smi_sites *sites, struct smi_task_group *group,
					      enum selfmon_cpu_mode mode, uint64_t address)
{
	struct smi_hashed *slot =
		smi_hashmap_find(smi_sites_cache(sites, group, mode), address, NULL, NULL);

	return SMI_LIKELY(slot) ? slot->value : smi_sites_resolve(sites, group, mode, address);
}

/* Forgets every sample, and keeps the names. */
void smi_sites_reset(struct smi_sites *sites);
void smi_sites_close(struct smi_sites *sites);

#endif
