/* SPDX-License-Identifier: MIT */
#include "event/pmu.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "base/unload.h"
#include "event/event.h"

/* Entries never change once published, so readers need no lock and a fork finds none held. */
struct known_root {
	struct known_root *next;
	struct smi_arena arena; /* that holds this entry */
	struct smi_cores cores;
	char root[];
};

static struct known_root *known_roots;

bool smi_alias_is_event(const char *file)
{
	static const char *const properties[] = { "*.scale", "*.unit", "*.per-pkg", "*.snapshot" };

	for (size_t i = 0; i < SMI_LENGTH(properties); i++)
		if (!fnmatch(properties[i], file, 0))
			return false;
	return true;
}

int smi_pmu_load(struct smi_pmu *pmu, const char *name)
{
	long type = 0;
	int error = smi_sysfs_read_long(&type, SMI_PMUS "/%s/type", name);

	snprintf(pmu->name, sizeof(pmu->name), "%s", name);
	pmu->type = (uint32_t)type;
	return error;
}

int smi_pmu_has(const struct smi_pmu *pmu, const char *file)
{
	int fd = smi_sysfs_open(SMI_PMUS "/%s/%s", pmu->name, file);

	if (fd < 0)
		return smi_is_shortage(fd) ? fd : 0;
	close(fd);
	return 1;
}

static void insert_core(struct smi_cores *cores, const struct smi_pmu *pmu, const char *cpus)
{
	unsigned at = cores->count++;
	uint64_t first, last;

	for (; at && cores->pmus[at - 1].type > pmu->type; at--) {
		cores->pmus[at] = cores->pmus[at - 1];
		cores->cpus[at] = cores->cpus[at - 1];
	}
	cores->pmus[at] = *pmu;
	snprintf(cores->cpus[at].list, sizeof(cores->cpus[at].list), "%s", cpus);
	CPU_ZERO(&cores->cpus[at].set);
	while (smi_take_range(&cpus, &first, &last))
		for (; first <= last && first < CPU_SETSIZE; first++)
			CPU_SET(first, &cores->cpus[at].set);
}

/* A core PMU lists its CPUs in "cpus"; one that serves a whole socket has "cpumask" instead. */
static int add_if_core(struct smi_cores *cores, const char *name, unsigned *seen)
{
	char cpus[sizeof(cores->cpus->list)];
	struct smi_pmu pmu;
	int error = (int)smi_sysfs_read(cpus, sizeof(cpus), SMI_PMUS "/%s/cpus", name);

	if (error >= 0 || !strcmp(name, "cpum_cf"))
		error = smi_pmu_load(&pmu, name);
	if (error)
		return smi_is_shortage(error) ? error : 0;
	++*seen;
	/* Intel keeps the PMU of a kind of core that is all offline, and refuses events on it. */
	if ((*cpus || !strcmp(name, "cpum_cf")) && cores->count < SELFMON_MAX_CORE_TYPES)
		insert_core(cores, &pmu, cpus);
	return 0;
}

/* Intel's mixed PMUs came with the extended type; Arm's gained it in Linux 6.6. */
static int find_extended_type(struct smi_cores *cores)
{
	char release[128];
	int length = (int)smi_sysfs_read(release, sizeof(release), "/proc/sys/kernel/osrelease");

	cores->extended_type =
		!strncmp(cores->pmus[0].name, "cpu_", 4) || strverscmp(release, "6.6") >= 0;
	return smi_is_shortage(length) ? length : 0;
}

static int discover(struct smi_cores *cores)
{
	struct smi_entries entries;
	unsigned seen = 0;
	int error = smi_pmu_load(&cores->pmus[0], "cpu");

	if (!error) {
		cores->count = 1;
		cores->listed = true;
		return 0;
	}
	if (!smi_is_shortage(error))
		error = smi_entries_read(&entries, SMI_PMUS);
	if (error)
		return smi_is_shortage(error) ? error : 0;
	cores->listed = true;
	for (size_t i = 0; i < entries.count && !error; i++)
		error = add_if_core(cores, entries.at[i].name, &seen);
	smi_entries_free(&entries);
	cores->mixed = seen > 1 && cores->count;
	return error || !cores->mixed ? error : find_extended_type(cores);
}

int smi_cores_get(const struct smi_cores **cores)
{
	/* This is not const, so that its 18 KB of zeroes take no room in the file. */
	static struct smi_cores none;
	struct known_root *head = __atomic_load_n(&known_roots, __ATOMIC_ACQUIRE), *entry;
	const char *root = smi_sysfs_root();
	size_t size = strlen(root) + 1;
	struct smi_arena arena = { 0 };
	int error;

	for (entry = head; entry; entry = entry->next) {
		*cores = &entry->cores;
		if (!strcmp(entry->root, root))
			return 0;
	}
	*cores = &none;
	entry = smi_arena_alloc(&arena, 1, sizeof(*entry) + size);
	error = entry ? discover(&entry->cores) : -ENOMEM;
	if (error) {
		smi_arena_free(&arena);
		return error;
	}
	entry->arena = arena;
	memcpy(entry->root, root, size);
	do
		entry->next = head;
	while (!__atomic_compare_exchange_n(&known_roots, &head, entry, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE));
	*cores = &entry->cores;
	return 0;
}

SMI_AT_UNLOAD static void forget_roots(void)
{
	while (known_roots && smi_is_unloading()) {
		struct known_root *entry = known_roots;

		known_roots = entry->next;
		smi_arena_free(&entry->arena);
	}
}

int smi_cores_find(const struct smi_cores *cores, uint32_t type)
{
	for (unsigned i = 0; i < cores->count; i++)
		if (cores->pmus[i].type == type)
			return (int)i;
	return -1;
}

unsigned smi_core_type_count(void)
{
	const struct smi_cores *cores;

	smi_cores_get(&cores);
	return cores->count;
}

const char *smi_core_type_name(unsigned type)
{
	const struct smi_cores *cores;

	smi_cores_get(&cores);
	return cores->pmus[type].name;
}

const char *smi_core_type_cpus(unsigned type)
{
	const struct smi_cores *cores;

	smi_cores_get(&cores);
	return cores->cpus[type].list;
}

int smi_current_core_type(void)
{
	const struct smi_cores *cores;
	int cpu = sched_getcpu();

	smi_cores_get(&cores);
	for (unsigned type = 0; cpu >= 0 && type < cores->count; type++)
		if (CPU_ISSET((size_t)cpu, &cores->cpus[type].set))
			return (int)type;
	return -1;
}

bool smi_thread_on_one_core_type(void)
{
	const struct smi_cores *cores;
	cpu_set_t allowed, common;

	if (smi_cores_get(&cores))
		return false;
	if (cores->count == 1)
		return true;
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	if (CPU_COUNT(&allowed) == 1 && !cores->count)
		return true;
	for (unsigned i = 0; i < cores->count; i++) {
		CPU_AND(&common, &allowed, &cores->cpus[i].set);
		if (CPU_EQUAL(&common, &allowed))
			return true;
	}
	return false;
}
