/* SPDX-License-Identifier: MIT */
/* What the cache sizes are used for: working sets, and cold caches. */
#ifndef SMI_CACHE_H
#define SMI_CACHE_H

#include "harness/topology.h"

/*
 * Returns the first level that holds this many bytes for each thread: "L1" and so on, or "memory".
 */
const char *smi_cache_label(const struct smi_topology *topology, int64_t bytes, unsigned threads);

/*
 * Stores a size well inside each cache level, and one well past the last. Returns how many, which
 * is 0 if the sizes are unknown.
 */
size_t smi_cache_sweep(const struct smi_topology *topology, unsigned threads,
		       int64_t sizes[SMI_CACHE_LEVELS + 1]);

/*
 * An evictor is a buffer so large that reading it pushes everything else out of the caches. Start
 * it zeroed.
 */
struct smi_evictor {
	unsigned char *memory;
	size_t size, line;
};

/* Does nothing if it is open already. */
int smi_evictor_open(struct smi_evictor *evictor, const struct smi_topology *topology);
void smi_evictor_run(const struct smi_evictor *evictor);
void smi_evictor_close(struct smi_evictor *evictor);

#endif
