/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <sys/mman.h>

#include "base/error.h"
#include "harness/cache.h"

const char *smi_cache_label(const struct smi_topology *topology, int64_t bytes, unsigned threads)
{
	static const char *const names[SMI_CACHE_LEVELS] = { "L1", "L2", "L3", "L4", "L5" };
	bool known = false;

	for (unsigned level = 1; level <= SMI_CACHE_LEVELS; level++) {
		int64_t size = (int64_t)smi_topology_cache_share(topology, level, threads);

		if (size && bytes <= size)
			return names[level - 1];
		known |= size > 0;
	}
	return known ? "memory" : NULL;
}

size_t smi_cache_sweep(const struct smi_topology *topology, unsigned threads,
		       int64_t sizes[SMI_CACHE_LEVELS + 1])
{
	int64_t largest = 0;
	size_t count = 0;

	for (unsigned level = 1; level <= SMI_CACHE_LEVELS; level++) {
		int64_t size = (int64_t)smi_topology_cache_share(topology, level, threads);
		/*
		 * A large outer cache is shared with other cores and other guests, so only part of
		 * it is counted on.
		 */
		int64_t inside = largest && size / 2 > 8 * largest ? 8 * largest : size / 2;

		if (inside > largest)
			sizes[count++] = inside;
		if (size > largest)
			largest = size;
	}
	if (largest)
		sizes[count++] = 4 * largest;
	return count;
}

int smi_evictor_open(struct smi_evictor *evictor, const struct smi_topology *topology)
{
	hwloc_obj_t first = smi_topology_cache(topology, 1);
	size_t size = 0;
	void *memory;

	if (evictor->memory)
		return 0;
	/*
	 * The size covers all levels together, as they may hold different lines. It has a margin
	 * too, as no cache always replaces its oldest line.
	 */
	for (unsigned level = 1; level <= SMI_CACHE_LEVELS; level++)
		size += 2 * smi_topology_cache_share(topology, level, 1);
	if (!size)
		return smi_fail(ENODATA, "the caches cannot be emptied, as this machine does not "
					 "tell their sizes; describe it in HWLOC_XMLFILE");
	memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (memory == MAP_FAILED)
		return smi_fail(errno, "cannot get %zu MiB to empty the caches: %m", size >> 20);
	madvise(memory, size, MADV_HUGEPAGE);
	evictor->memory = memory;
	evictor->size = size;
	evictor->line = first && first->attr->cache.linesize ? first->attr->cache.linesize : 64;
	/*
	 * Each page gets different contents. The kernel may merge pages that are equal or were
	 * never written.
	 */
	for (size_t at = 0; at + sizeof(size_t) <= size; at += 4096)
		*(size_t *)(evictor->memory + at) = at + 1;
	return 0;
}

void smi_evictor_run(const struct smi_evictor *evictor)
{
	const volatile unsigned char *memory = evictor->memory;

	for (size_t at = 0, size = evictor->size, line = evictor->line; at < size; at += line)
		(void)memory[at];
}

void smi_evictor_close(struct smi_evictor *evictor)
{
	if (evictor->memory)
		munmap(evictor->memory, evictor->size);
	evictor->memory = NULL;
}
