/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <hwloc/linux.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#include "base/directory.h"
#include "base/error.h"
#include "base/thread.h"
#include "harness/topology.h"

/* The cores of one chip differ this much in their highest frequency, by the luck of their making.
 */
#define SAME_SPEED 0.9

/* The keys by which CPUs are sorted, the most important first. Lower values come first. */
enum {
	SIBLING,  /* the allowed CPUs before it in its core */
	SLOWNESS, /* the kind of core, negated: hwloc ranks the fastest highest */
	DISTANCE, /* from the first thread's CPU */
	NUMBER,
	KEYS
};

struct place {
	int keys[KEYS];
	hwloc_obj_t cpu;
};

static int by_keys(const void *left, const void *right)
{
	const struct place *a = left, *b = right;

	for (int i = 0; i < KEYS; i++)
		if (a->keys[i] != b->keys[i])
			return a->keys[i] < b->keys[i] ? -1 : 1;
	return 0;
}

static const char *kind_info(hwloc_topology_t hwloc, int kind, const char *name)
{
	struct hwloc_info_s *infos;
	unsigned count = 0;

	hwloc_cpukinds_get_info(hwloc, (unsigned)kind, NULL, NULL, &count, &infos, 0);
	for (unsigned i = 0; i < count; i++)
		if (!strcmp(infos[i].name, name))
			return infos[i].value;
	return "";
}

static bool are_alike(hwloc_topology_t hwloc, int a, int b)
{
	static const char *const speeds[] = { "FrequencyMaxMHz", "FrequencyBaseMHz",
					      "LinuxCapacity" };
	bool is_known = false;

	for (size_t i = 0; i < SMI_LENGTH(speeds); i++) {
		double first = (double)strtol(kind_info(hwloc, a, speeds[i]), NULL, 10);
		double second = (double)strtol(kind_info(hwloc, b, speeds[i]), NULL, 10);

		if (fmin(first, second) < SAME_SPEED * fmax(first, second))
			return false;
		is_known |= first > 0;
	}
	return is_known &&
	       !strcmp(kind_info(hwloc, a, "CoreType"), kind_info(hwloc, b, "CoreType"));
}

/* hwloc lists the fastest kind last. A class has the number of its fastest kind. */
int smi_topology_class(hwloc_topology_t hwloc, int kind)
{
	int class = hwloc_cpukinds_get_nr(hwloc, 0) - 1;

	for (int next = class - 1; next >= kind; next--)
		if (!are_alike(hwloc, class, next))
			class = next;
	return class;
}

static int slowness(hwloc_topology_t hwloc, hwloc_obj_t cpu)
{
	int kind = hwloc_cpukinds_get_by_cpuset(hwloc, cpu->cpuset, 0), rank = -1;

	if (kind >= 0)
		hwloc_cpukinds_get_info(hwloc, (unsigned)smi_topology_class(hwloc, kind), NULL,
					&rank, NULL, NULL, 0);
	return -rank;
}

static int sibling(hwloc_topology_t hwloc, hwloc_const_bitmap_t allowed, hwloc_obj_t cpu,
		   hwloc_obj_t home)
{
	hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, cpu);
	int before = 0;

	if (!core || cpu == home)
		return 0;
	for (int n = hwloc_bitmap_first(core->cpuset); n >= 0;
	     n = hwloc_bitmap_next(core->cpuset, n))
		if (hwloc_bitmap_isset(allowed, (unsigned)n))
			before += (unsigned)n < cpu->os_index || (unsigned)n == home->os_index;
	return before;
}

/*
 * The first thread stays on the CPU where the scheduler put it, if that is of the fastest kind.
 * Runs that were started together then do not all pick the same CPU.
 */
static hwloc_obj_t choose_home(const struct smi_topology *topology, hwloc_const_bitmap_t allowed,
			       int wanted)
{
	int here = wanted < 0 && topology->original ? sched_getcpu() : wanted;
	hwloc_topology_t hwloc = topology->hwloc;
	hwloc_obj_t cpu = NULL, home = NULL;

	while ((cpu = hwloc_get_next_obj_inside_cpuset_by_type(hwloc, allowed, HWLOC_OBJ_PU,
							       cpu))) {
		int slower = home ? slowness(hwloc, cpu) - slowness(hwloc, home) : -1;

		if (slower < 0 || (!slower && (int)cpu->os_index == here))
			home = cpu;
	}
	return home;
}

static int order_cpus(struct smi_topology *topology, hwloc_const_bitmap_t allowed, int wanted)
{
	size_t most = (size_t)hwloc_bitmap_weight(allowed);
	hwloc_obj_t cpu = NULL, home = choose_home(topology, allowed, wanted);
	struct place *places = calloc(most, sizeof(*places));
	hwloc_topology_t hwloc = topology->hwloc;

	topology->cpus = calloc(most, sizeof(*topology->cpus));
	if (!places || !topology->cpus || !home) {
		free(places);
		return smi_fail(ENOMEM, "cannot list the CPUs: %m");
	}
	while ((cpu = hwloc_get_next_obj_inside_cpuset_by_type(hwloc, allowed, HWLOC_OBJ_PU, cpu)))
		places[topology->cpu_count++] = (struct place){
			{ [SIBLING] = sibling(hwloc, allowed, cpu, home),
			  [SLOWNESS] = slowness(hwloc, cpu),
			  [DISTANCE] = -hwloc_get_common_ancestor_obj(hwloc, cpu, home)->depth,
			  [NUMBER] = (int)cpu->logical_index },
			cpu
		};
	qsort(places, topology->cpu_count, sizeof(*places), by_keys);
	for (unsigned i = 0; i < topology->cpu_count; i++)
		topology->cpus[i] = places[i].cpu;
	free(places);
	return 0;
}

/* hwloc's parser reads "x" as nothing, and would take gigabytes for a huge number. */
static bool is_cpu_list(const char *text)
{
	for (const char *at = text;; at++) {
		size_t digits = strspn(at, "0123456789");

		at += digits;
		if (!digits || digits > 6 || (*at && *at != ',' && *at != '-'))
			return false;
		if (!*at)
			return true;
	}
}

static int narrow(hwloc_bitmap_t allowed, const char *cpus)
{
	hwloc_bitmap_t asked = hwloc_bitmap_alloc();
	char list[256];
	int error = 0;

	hwloc_bitmap_list_snprintf(list, sizeof(list), allowed);
	if (!asked || !is_cpu_list(cpus) || hwloc_bitmap_list_sscanf(asked, cpus))
		error = smi_fail(EINVAL, "\"%.100s\" is not a list of CPUs such as 2,4-7", cpus);
	else if (hwloc_bitmap_and(allowed, allowed, asked) || hwloc_bitmap_iszero(allowed))
		error = smi_fail(EINVAL, "this process may run on CPUs %s, and on none of %.100s",
				 list, cpus);
	hwloc_bitmap_free(asked);
	return error;
}

static int load(struct smi_topology *topology)
{
	if (hwloc_topology_init(&topology->hwloc)) {
		topology->hwloc = NULL;
		return smi_fail(ENOMEM, "cannot start hwloc: %m");
	}
	/* Its x86 probe moves the thread to every CPU in turn, and waits at each busy one. */
	hwloc_topology_set_components(topology->hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST,
				      "x86");
	if (hwloc_topology_load(topology->hwloc))
		return smi_fail(errno, "hwloc cannot find the machine's topology: %m");
	if (!hwloc_topology_is_thissystem(topology->hwloc))
		return 0;
	topology->original = hwloc_bitmap_alloc();
	if (!topology->original ||
	    hwloc_get_cpubind(topology->hwloc, topology->original, HWLOC_CPUBIND_THREAD))
		return smi_fail(errno, "cannot find the CPUs that this thread may run on: %m");
	return 0;
}

int smi_topology_open(struct smi_topology *topology, const char *cpus, int home)
{
	hwloc_bitmap_t allowed;
	int error;

	*topology = (struct smi_topology){ 0 };
	error = load(topology);
	if (error)
		return error;
	allowed = hwloc_bitmap_dup(hwloc_topology_get_allowed_cpuset(topology->hwloc));
	if (!allowed ||
	    (topology->original && hwloc_bitmap_and(allowed, allowed, topology->original)))
		error = smi_fail(ENOMEM, "cannot list the CPUs: %m");
	else if (hwloc_bitmap_iszero(allowed))
		error = smi_fail(ENODEV, "hwloc sees none of the CPUs that this thread may run on");
	else if (cpus)
		error = narrow(allowed, cpus);
	if (!error)
		error = order_cpus(topology, allowed, home);
	topology->allowed = allowed;
	return error;
}

void smi_topology_close(struct smi_topology *topology)
{
	if (topology->hwloc)
		hwloc_topology_destroy(topology->hwloc);
	hwloc_bitmap_free(topology->original);
	hwloc_bitmap_free(topology->allowed);
	free(topology->cpus);
	*topology = (struct smi_topology){ 0 };
}

int smi_topology_pin(const struct smi_topology *topology, unsigned thread)
{
	hwloc_obj_t cpu = topology->cpus[thread % topology->cpu_count];

	if (hwloc_set_cpubind(topology->hwloc, cpu->cpuset, HWLOC_CPUBIND_THREAD))
		return smi_fail(errno, "cannot pin a thread to CPU %u: %m; run with --no-pin",
				cpu->os_index);
	return 0;
}

void smi_topology_unpin(const struct smi_topology *topology)
{
	if (topology->original)
		hwloc_set_cpubind(topology->hwloc, topology->original, HWLOC_CPUBIND_THREAD);
}

void smi_topology_loosen(const struct smi_topology *topology)
{
	hwloc_set_cpubind(topology->hwloc, topology->allowed, HWLOC_CPUBIND_THREAD);
}

void smi_topology_free_strays(const struct smi_topology *topology, unsigned threads)
{
	hwloc_bitmap_t own = hwloc_bitmap_alloc();
	struct smi_entries tasks;

	smi_entries_read(&tasks, "/proc/self/task");
	for (size_t i = 0; own && i < tasks.count; i++) {
		pid_t tid = (pid_t)strtol(tasks.at[i].name, NULL, 10);

		if (tid == smi_thread_id() ||
		    hwloc_linux_get_tid_cpubind(topology->hwloc, tid, own))
			continue;
		for (unsigned thread = 0; thread < smi_least(threads, topology->cpu_count);
		     thread++)
			if (hwloc_bitmap_isequal(own, topology->cpus[thread]->cpuset))
				hwloc_linux_set_tid_cpubind(topology->hwloc, tid,
							    topology->allowed);
	}
	smi_entries_free(&tasks);
	hwloc_bitmap_free(own);
}

hwloc_obj_t smi_topology_cache(const struct smi_topology *topology, unsigned level)
{
	for (hwloc_obj_t at = topology->cpus[0]; at; at = at->parent)
		if (hwloc_obj_type_is_dcache(at->type) && at->attr->cache.depth == level)
			return at->attr->cache.size ? at : NULL;
	return NULL;
}

uint64_t smi_topology_cache_share(const struct smi_topology *topology, unsigned level,
				  unsigned threads)
{
	hwloc_obj_t cache = smi_topology_cache(topology, level);
	unsigned sharers = 1;

	if (!cache)
		return 0;
	for (unsigned i = 1; i < threads; i++)
		sharers += !!hwloc_bitmap_isset(cache->cpuset,
						topology->cpus[i % topology->cpu_count]->os_index);
	return cache->attr->cache.size / sharers;
}
