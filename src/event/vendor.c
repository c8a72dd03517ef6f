/* SPDX-License-Identifier: MIT */
/* The CPU vendors' own event names, through libpfm4. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "event/libpfm.h"
#include "event/names.h"

struct encoding {
	struct perf_event_attr attr;
	pfm_pmu_info_t pmu;
};

static struct smi_libpfm pfm;
static bool loaded;

/* If libpfm4 fails to start, so does every later call into it, and only its names are lost. */
static void load(void)
{
	if (&smi_libpfm_linked)
		pfm = smi_libpfm_linked;
	loaded = &smi_libpfm_linked || (smi_libpfm_load && smi_libpfm_load(&pfm));
	if (loaded)
		pfm.pfm_initialize();
}

static bool has_libpfm(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load);
	return loaded;
}

static bool get_core_pmu(pfm_pmu_t id, pfm_pmu_info_t *pmu)
{
	*pmu = (pfm_pmu_info_t){ .size = sizeof(*pmu) };
	return has_libpfm() && pfm.pfm_get_pmu_info(id, pmu) == PFM_SUCCESS && pmu->is_present &&
	       pmu->type == PFM_PMU_TYPE_CORE;
}

static int encode(const char *name, int default_modes, struct encoding *encoding)
{
	/* libpfm4 writes the attribute as its own header declares it, which may be longer. */
	union {
		struct perf_event_attr attr;
		char room[256];
	} out = { .room = { 0 } };
	pfm_perf_encode_arg_t argument = { .attr = &out.attr, .size = sizeof(argument) };
	pfm_event_info_t event = { .size = sizeof(event) };
	int result =
		pfm.pfm_get_os_event_encoding(name, default_modes, PFM_OS_PERF_EVENT, &argument);

	*encoding = (struct encoding){ .attr = out.attr, .pmu.size = sizeof(encoding->pmu) };
	if (result == PFM_SUCCESS)
		result = pfm.pfm_get_event_info(argument.idx, PFM_OS_NONE, &event);
	return result == PFM_SUCCESS ? pfm.pfm_get_pmu_info(event.pmu, &encoding->pmu) : result;
}

static struct perf_event_attr identity(const struct perf_event_attr *attr)
{
	return (struct perf_event_attr){ .type = attr->type,
					 .config = attr->config,
					 .config1 = attr->config1,
					 .config2 = attr->config2 };
}

static int check_implemented(const struct smi_spec *spec, const struct smi_pmu *pmu,
			     const struct perf_event_attr *attr)
{
	if (!smi_arm_core_lacks(pmu, attr->config))
		return 0;
	return smi_spec_fail(spec, EOPNOTSUPP,
			     "this core says that it lacks the event, which would count 0; to try "
			     "all the same, write its number as rNNN");
}

/* On a mixed machine, only an encoding with the type of a core PMU is known to be for that core. */
static int encode_for_core(const struct smi_cores *cores, unsigned core, const char *name,
			   struct perf_event_attr *attr)
{
	char qualified[SMI_NAME_SIZE + 64];
	struct encoding encoding;
	pfm_pmu_info_t pmu;

	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		if (!get_core_pmu(id, &pmu))
			continue;
		snprintf(qualified, sizeof(qualified), "%s::%s", pmu.name, name);
		if (encode(strstr(name, "::") ? name : qualified, PFM_PLM3, &encoding) !=
		    PFM_SUCCESS)
			continue;
		if (!cores->mixed || encoding.attr.type == cores->pmus[core].type) {
			*attr = identity(&encoding.attr);
			return 0;
		}
	}
	return SMI_UNKNOWN;
}

static int emit_for_cores(const struct smi_spec *spec, const char *name,
			  const struct encoding *encoding)
{
	struct perf_event_attr attr = identity(&encoding->attr);
	struct smi_draft draft = { 0 };
	const struct smi_cores *cores;
	int error = smi_cores_get(&cores);

	if (error)
		return smi_spec_fail_to_read(spec, error);
	if (!cores->count)
		return smi_emit_one(spec, &attr, &draft);
	for (unsigned core = 0; core < cores->count && !error; core++) {
		if (cores->mixed && encode_for_core(cores, core, name, &attr))
			continue;
		error = check_implemented(spec, &cores->pmus[core], &attr);
		if (!error)
			error = smi_terms_apply(spec, &cores->pmus[core], &attr);
		smi_draft_add(&draft, &attr, core);
	}
	if (!draft.count)
		return smi_spec_fail(spec, EOPNOTSUPP,
				     "libpfm4 does not say which kind of core it is for; write it "
				     "as %s/event=NUMBER/",
				     cores->pmus[0].name);
	return error ? error : smi_emit(spec, &draft);
}

/*
 * libpfm4 reads modes among the unit masks. The name has some if changing the default modes changes
 * nothing.
 */
static bool has_modes(const char *name)
{
	struct encoding user, kernel;

	return encode(name, PFM_PLM3, &user) == PFM_SUCCESS &&
	       encode(name, PFM_PLM0, &kernel) == PFM_SUCCESS &&
	       user.attr.exclude_user == kernel.attr.exclude_user &&
	       user.attr.exclude_kernel == kernel.attr.exclude_kernel;
}

static void take_modes(struct smi_spec *spec, const char *name, const struct perf_event_attr *attr)
{
	spec->modifiers.guest |= attr->exclude_host;
	if (!has_modes(name))
		return;
	spec->modifiers.user |= !attr->exclude_user;
	spec->modifiers.kernel |= !attr->exclude_kernel;
	spec->modifiers.hypervisor |= attr->exclude_user && attr->exclude_kernel;
}

/* A name between the slashes of a PMU, where modes have no place. */
int smi_vendor_term(const struct smi_spec *spec, const struct smi_cores *cores, unsigned core,
		    const char *name, struct perf_event_attr *attr)
{
	int result = encode_for_core(cores, core, name, attr);

	if (!result && has_modes(name))
		return smi_spec_fail(spec, EINVAL, "modifiers go after the closing \"/\"");
	return result ? result : check_implemented(spec, &cores->pmus[core], attr);
}

/*
 * A last part such as :DSB or :e may be a unit mask, so only plain modifiers are cut off at once.
 */
static int encode_without_modifiers(char *name, struct encoding *encoding)
{
	char *colon = strrchr(name, ':');
	int result = PFM_ERR_ATTR;

	if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "ukhpGHP")])
		result = encode(name, PFM_PLM3, encoding);
	if (result == PFM_SUCCESS || !colon || !smi_is_modifiers(colon))
		return result;
	*colon = '\0';
	return encode(name, PFM_PLM3, encoding);
}

int smi_resolve_vendor(struct smi_spec *spec)
{
	char name[SMI_NAME_SIZE];
	struct encoding encoding;
	struct perf_event_attr attr;
	int result;

	if (!has_libpfm())
		return SMI_UNKNOWN;
	snprintf(name, sizeof(name), "%s", spec->head);
	result = encode_without_modifiers(name, &encoding);
	if (result == PFM_ERR_UMASK || result == PFM_ERR_FEATCOMB || result == PFM_ERR_ATTR_VAL ||
	    result == PFM_ERR_ATTR_SET)
		return smi_spec_fail(spec, EINVAL,
				     "libpfm4 says: %s; `selfmon list %.*s` shows the choices",
				     pfm.pfm_strerror(result), (int)strcspn(name, ":."), name);
	if (result != PFM_SUCCESS || encoding.attr.type == PERF_TYPE_TRACEPOINT)
		return SMI_UNKNOWN;
	if (encoding.pmu.type == PFM_PMU_TYPE_UNCORE)
		return smi_spec_fail_uncore(spec, encoding.pmu.name);
	result = smi_modifiers_add(spec, spec->head + strlen(name));
	if (result)
		return result;
	take_modes(spec, name, &encoding.attr);
	if (encoding.pmu.type == PFM_PMU_TYPE_CORE)
		return emit_for_cores(spec, name, &encoding);
	attr = identity(&encoding.attr);
	return smi_generic_emit(spec, &attr);
}

/* Whether the name is one of this CPU's, up to its unit masks. */
bool smi_vendor_has_event(const char *name)
{
	const char *after_pmu = strstr(name, "::") ? strstr(name, "::") + 2 : name;
	pfm_event_info_t event = { .size = sizeof(event) };
	char bare[SMI_NAME_SIZE];
	pfm_pmu_info_t pmu;

	snprintf(bare, sizeof(bare), "%.*s", (int)(after_pmu + strcspn(after_pmu, ":.") - name),
		 name);
	return has_libpfm() &&
	       pfm.pfm_get_event_info(pfm.pfm_find_event(bare), PFM_OS_NONE, &event) ==
		       PFM_SUCCESS &&
	       get_core_pmu(event.pmu, &pmu);
}

const char *smi_vendor_obstacle(void)
{
	pfm_pmu_info_t pmu;

	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++)
		if (get_core_pmu(id, &pmu) && id != PFM_PMU_INTEL_X86_ARCH)
			return NULL;
	return has_libpfm() ? "libpfm4 does not know this CPU" : "libpfm4 could not be loaded";
}

/* An event with unit masks is visited once for each. */
static int visit_event(const pfm_event_info_t *event, selfmon_event_visitor *visit, void *context)
{
	char name[SMI_NAME_SIZE], dotted[SMI_NAME_SIZE];
	struct selfmon_event_name entry = { event->name, "", event->desc ? event->desc : "",
					    SELFMON_SOURCE_VENDOR };
	int result = 0;

	for (int i = 0; i < event->nattrs && !result; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm.pfm_get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
		    mask.type != PFM_ATTR_UMASK)
			continue;
		snprintf(name, sizeof(name), "%s:%s", event->name, mask.name);
		snprintf(dotted, sizeof(dotted), "%s.%s", event->name, mask.name);
		entry = (struct selfmon_event_name){ name, dotted, mask.desc ? mask.desc : "",
						     SELFMON_SOURCE_VENDOR };
		result = visit(&entry, context);
	}
	return entry.name == name ? result : visit(&entry, context);
}

int smi_vendor_for_each(selfmon_event_visitor *visit, void *context)
{
	pfm_pmu_info_t pmu;
	int result = 0;

	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		if (!get_core_pmu(id, &pmu))
			continue;
		for (int i = pmu.first_event; i != -1 && !result; i = pfm.pfm_get_event_next(i)) {
			pfm_event_info_t event = { .size = sizeof(event) };

			if (pfm.pfm_get_event_info(i, PFM_OS_NONE, &event) == PFM_SUCCESS)
				result = visit_event(&event, visit, context);
		}
	}
	return result;
}
