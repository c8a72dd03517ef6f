/* SPDX-License-Identifier: MIT */
/* In a build without libpfm4, no name is a vendor's. */
#include "event/names.h"

int smi_vendor_term(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
		    const char *name, struct perf_event_attr *attr)
{
	(void)spec, (void)cores, (void)core, (void)name, (void)attr;
	return SMI_UNKNOWN;
}

bool smi_vendor_has_event(const char *name)
{
	(void)name;
	return false;
}

const char *smi_vendor_obstacle(void)
{
	return "selfmon was built without libpfm4";
}

int smi_vendor_for_each(selfmon_event_visitor *visit, void *context)
{
	(void)visit, (void)context;
	return 0;
}

int smi_resolve_vendor(struct smi_spec *spec)
{
	(void)spec;
	return SMI_UNKNOWN;
}
