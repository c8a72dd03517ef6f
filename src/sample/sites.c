/* SPDX-License-Identifier: MIT */
#include "sample/sites.h"

struct smi_function *smi_sites_function(struct smi_sites *sites, const char *symbol,
					const char *module, enum selfmon_cpu_mode mode)
{
	struct smi_function_key key = { symbol, module, mode };

	return SMI_KEYED(&sites->functions, &key, struct smi_function);
}

static struct smi_site *site_at(struct smi_sites *sites, const struct selfmon_location *location)
{
	struct smi_function *function =
		smi_sites_function(sites, location->symbol, location->module, location->mode);
	/* Code that is in no file has no linked address, so its address in memory is used. */
	bool linked = location->mode == SELFMON_CPU_USER ? location->internal != NULL
							 : location->module != NULL;
	struct smi_site_key key = { linked ? location->module_address : location->address,
				    (uintptr_t)function };
	struct smi_site *site = function ? SMI_KEYED(&sites->sites, &key, struct smi_site) : NULL;

	if (site && !site->function) {
		site->function = function;
		site->location = *location;
		site->next = function->sites;
		function->sites = site;
	}
	return site;
}

struct smi_site *smi_sites_label(struct smi_sites *sites, const char *name)
{
	return site_at(sites, &(struct selfmon_location){ .symbol = name });
}

struct smi_site *smi_sites_resolve(struct smi_sites *sites, struct smi_task_group *group,
				   enum selfmon_cpu_mode mode, uint64_t address)
{
	struct selfmon_location location;
	struct smi_site *site;

	if (selfmon_machine_resolve_sample(group->machine, mode, address, &location) ||
	    smi_stripped_name(&location))
		return NULL;
	/*
	 * In the other modes nothing more than the mode may be known, so they do not count as
	 * unresolved.
	 */
	if (!location.module && (mode == SELFMON_CPU_USER || mode == SELFMON_CPU_UNKNOWN))
		return &sites->unresolved;
	site = site_at(sites, &location);
	/* Without a mode, an address could be any process's. */
	if (!site || mode == SELFMON_CPU_UNKNOWN)
		return site;
	/*
	 * A JIT compiler names its code late and reuses its memory, and no record tells of either.
	 */
	if (mode == SELFMON_CPU_USER && !location.internal)
		return site;
	return smi_hashmap_add(smi_sites_cache(sites, group, mode), address, site) ? NULL : site;
}

void smi_sites_reset(struct smi_sites *sites)
{
	struct smi_function *function;
	struct smi_site *site;

	SMI_FOR_EACH_VALUE(function, &sites->functions)
		function->tally = (struct smi_tally){ 0 };
	SMI_FOR_EACH_VALUE(site, &sites->sites)
		site->tally = (struct smi_tally){ 0 };
}

static void free_function(void *value)
{
	struct smi_function *function = value;

	selfmon_machine_close(function->snapshot);
	free(function->code);
	free(function);
}

static void free_site(void *value)
{
	struct smi_site *site = value;

	free(site->inlined);
	free(site);
}

void smi_sites_close(struct smi_sites *sites)
{
	for (size_t i = 0; i < SMI_LENGTH(sites->shared); i++)
		smi_hashmap_free(&sites->shared[i], NULL);
	smi_hashmap_free(&sites->sites, free_site);
	smi_hashmap_free(&sites->functions, free_function);
}
