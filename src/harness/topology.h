/* SPDX-License-Identifier: MIT */
/* The machine as hwloc sees it: where threads run, and how large their caches are. */
#ifndef SMI_TOPOLOGY_H
#define SMI_TOPOLOGY_H

#include <hwloc.h>
#include <stdbool.h>

#include <selfmon/result.h>

#define SMI_CACHE_LEVELS 5

struct smi_topology {
	hwloc_topology_t hwloc;
	hwloc_bitmap_t original; /* the caller's binding; NULL for a machine that is not this one */
	hwloc_bitmap_t allowed;
	/* The CPUs in the order that threads take them: whole cores first, fastest kind first. */
	hwloc_obj_t *cpus;
	unsigned cpu_count;
};

/*
 * Loads this machine, or the one in HWLOC_SYNTHETIC or HWLOC_XMLFILE. cpus, if not NULL, narrows
 * the allowed CPUs. The first thread gets the CPU home if that is of the fastest kind; -1 stands
 * for the one that it is on. Close it after a failure too.
 */
int smi_topology_open(struct smi_topology *topology, const char *cpus, int home);
void smi_topology_close(struct smi_topology *topology);

/* Pins the calling thread to the CPU of thread number `thread`. */
int smi_topology_pin(const struct smi_topology *topology, unsigned thread);
void smi_topology_unpin(const struct smi_topology *topology);

/* Lets the calling thread use all the allowed CPUs. */
void smi_topology_loosen(const struct smi_topology *topology);

/* Does that for each thread of the process that has inherited the pin of one of so many threads. */
void smi_topology_free_strays(const struct smi_topology *topology, unsigned threads);

/* Returns the class of one of hwloc's kinds of CPU. Kinds of about the same speed share theirs. */
int smi_topology_class(hwloc_topology_t hwloc, int kind);

/* The data cache of a level, from 1, above the first thread's CPU; or NULL. */
hwloc_obj_t smi_topology_cache(const struct smi_topology *topology, unsigned level);

/* The bytes of that cache for each of so many threads, given how many of them share it; or 0. */
uint64_t smi_topology_cache_share(const struct smi_topology *topology, unsigned level,
				  unsigned threads);

/* Adds the facts of the machine, and a note for each cause of noise. */
int smi_topology_describe(const struct smi_topology *topology, struct selfmon_result *result);

#endif
