/* SPDX-License-Identifier: MIT */
/* The description of the machine, and what makes it noisy. */
#include <ctype.h>
#include <string.h>
#include <sys/utsname.h>

#include <selfmon/bench_run.h>

#include "base/host.h"
#include "base/sysfs.h"
#include "harness/topology.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu"

static const char *plural(int count)
{
	return count == 1 ? "" : "s";
}

static const char *info(hwloc_obj_t cpu, const char *name)
{
	const char *value = NULL;

	for (hwloc_obj_t at = cpu; at && !value; at = at->parent)
		value = hwloc_obj_get_info_by_name(at, name);
	return value;
}

static void add_cpu(const struct smi_topology *topology, struct selfmon_result *result)
{
	const char *model = info(topology->cpus[0], "CPUModel");
	const char *maker = info(topology->cpus[0], "CPUImplementer");
	const char *part = info(topology->cpus[0], "CPUPart");
	struct utsname system;
	size_t length;

	if (!model && maker && part)
		model = selfmon_result_printf(result, "implementer %s, part %s", maker, part);
	length = model ? strlen(model) : 0;
	while (length && isspace((unsigned char)model[length - 1]))
		length--;
	selfmon_result_add_fact(result, "cpu",
				length ? selfmon_result_printf(result, "%.*s", (int)length, model)
				       : "unknown");
	if (uname(&system))
		return;
	selfmon_result_add_fact(result, "architecture", system.machine);
	selfmon_result_add_fact(result, "kernel", system.release);
}

static void add_shape(const struct smi_topology *topology, struct selfmon_result *result)
{
	int packages = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_PACKAGE);
	int nodes = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_NUMANODE);
	int cores = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_CORE);
	int cpus = hwloc_get_nbobjs_by_type(topology->hwloc, HWLOC_OBJ_PU);

	selfmon_result_add_fact(
		result, "topology",
		selfmon_result_printf(result, "%d package%s, %d NUMA node%s, %d core%s, %d CPU%s",
				      packages, plural(packages), nodes, plural(nodes), cores,
				      plural(cores), cpus, plural(cpus)));
}

static void add_kinds(const struct smi_topology *topology, struct selfmon_result *result)
{
	int kinds = hwloc_cpukinds_get_nr(topology->hwloc, 0), rank = -1;
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc(), class = hwloc_bitmap_alloc();
	bool is_mixed = kinds > 1 && smi_topology_class(topology->hwloc, 0) != kinds - 1;
	const char *text = "";
	char list[256];

	for (int kind = kinds - 1; cpus && class && text && is_mixed && kind >= 0; kind--) {
		hwloc_cpukinds_get_info(topology->hwloc, (unsigned)kind, cpus, &rank, NULL, NULL,
					0);
		hwloc_bitmap_or(class, class, cpus);
		if (kind && smi_topology_class(topology->hwloc, kind - 1) != kind - 1)
			continue;
		hwloc_bitmap_list_snprintf(list, sizeof(list), class);
		hwloc_bitmap_zero(class);
		text = selfmon_result_printf(result, "%s%sCPUs %s", text, *text ? "; " : "", list);
	}
	hwloc_bitmap_free(class);
	hwloc_bitmap_free(cpus);
	if (!text || !*text)
		return;
	selfmon_result_add_fact(result, "core kinds",
				selfmon_result_printf(result, "%s (%s)", text,
						      rank < 0 ? "unranked" : "fastest first"));
	if (rank < 0)
		selfmon_result_add_note(result, "hwloc cannot tell which kind of core is fastest, "
						"so runs may land on either; choose with --cpus.");
}

static void add_caches(const struct smi_topology *topology, struct selfmon_result *result)
{
	const char *text = "";

	for (unsigned level = 1; text && level <= SMI_CACHE_LEVELS; level++) {
		unsigned long long size = smi_topology_cache_share(topology, level, 1);
		bool large = size % (1 << 20) == 0;

		if (size)
			text = selfmon_result_printf(
				result, "%s%sL%u %llu %s", text, *text ? ", " : "", level,
				size >> (large ? 20 : 10), large ? "MiB" : "KiB");
	}
	selfmon_result_add_fact(result, "caches", text && *text ? text : "unknown");
}

static void add_smt(const struct smi_topology *topology, struct selfmon_result *result)
{
	hwloc_obj_t core =
		hwloc_get_ancestor_obj_by_type(topology->hwloc, HWLOC_OBJ_CORE, topology->cpus[0]);
	/* A sibling outside the cpuset disturbs as much as one inside. */
	bool shared = core && hwloc_bitmap_weight(core->complete_cpuset) > 1;

	selfmon_result_add_fact(result, "smt", shared ? "on" : "off");
	if (shared)
		selfmon_result_add_note(
			result, "SMT is on, so work on a core's other thread slows "
				"this one; for steady timings write \"off\" to " CPU_DIRECTORY
				"/smt/control.");
}

static void add_frequency(const struct smi_topology *topology, struct selfmon_result *result)
{
	const char *file = "cpufreq/boost";
	long value, off = 0;
	char governor[64];

	if (smi_sysfs_read(governor, sizeof(governor),
			   CPU_DIRECTORY "/cpu%u/cpufreq/scaling_governor",
			   topology->cpus[0]->os_index) <= 0)
		*governor = '\0';
	selfmon_result_add_fact(result, "governor", *governor ? governor : "none");
	if (*governor && strcmp(governor, "performance") != 0)
		selfmon_result_add_note(result,
					"The %s governor varies the clock; for steady timings run "
					"`cpupower frequency-set -g performance`.",
					governor);
	if (smi_sysfs_read_long(&value, CPU_DIRECTORY "/%s", file)) {
		file = "intel_pstate/no_turbo";
		off = 1;
		if (smi_sysfs_read_long(&value, CPU_DIRECTORY "/%s", file))
			return;
	}
	selfmon_result_add_fact(result, "turbo", value == off ? "off" : "on");
	if (value != off)
		selfmon_result_add_note(result,
					"Turbo makes the clock follow heat and load; for steady "
					"timings write %ld to " CPU_DIRECTORY "/%s.",
					off, file);
}

int smi_topology_describe(const struct smi_topology *topology, struct selfmon_result *result)
{
	const char *hypervisor = smi_hypervisor();

	add_cpu(topology, result);
	add_shape(topology, result);
	add_kinds(topology, result);
	add_caches(topology, result);
	add_smt(topology, result);
	add_frequency(topology, result);
	if (hypervisor)
		selfmon_result_add_note(result, "This is a virtual machine, so other guests may "
						"slow it unseen; paired rounds (--compare) cancel "
						"that.");
	/* A result remembers any earlier failure, so only the last call needs to be checked. */
	return selfmon_result_add_fact(result, "hypervisor", hypervisor ? hypervisor : "none seen");
}

int selfmon_bench_describe_machine(struct selfmon_result *result)
{
	struct smi_topology topology;
	int error = smi_topology_open(&topology, NULL, -1);

	if (!error)
		error = smi_topology_describe(&topology, result);
	smi_topology_close(&topology);
	return error;
}
