/* SPDX-License-Identifier: MIT */
#include <malloc.h>
#include <stdlib.h>

#include "harness/simulate.h"

#ifdef __GLIBC__
enum {
	SMALLEST_BLOCK = 32, /* with its header of 8 bytes */
	/* A thread's cache has up to 16 blocks of each size, which mallinfo() takes for used. */
	CACHED_BLOCKS = 16,
	LARGEST_CACHED = 1040,
	PASSES = 3,
	LARGEST_UNMAPPED = 32 << 20
};

static size_t spare_bytes(void)
{
#if __GLIBC_PREREQ(2, 33)
	struct mallinfo2 heap = mallinfo2();
#else
	struct mallinfo heap = mallinfo();
#endif

	return (size_t)(heap.fordblks - heap.keepcost);
}

static void plug(void ***plugs, size_t block, size_t count)
{
	for (void **next; count-- && (next = malloc(block - 8)); *plugs = next)
		*next = *plugs;
}

/* A plug that fits no free block comes from the top of the heap. Then a smaller size is tried. */
static void plug_large_blocks(void ***plugs)
{
	for (size_t block = 1 << 20, spare = spare_bytes(); block >= 1 << 14;) {
		size_t before = spare;

		if (spare >= block)
			plug(plugs, block, 1);
		spare = spare_bytes();
		block /= spare < before ? 1 : 8;
	}
}

void *smi_heap_level(void)
{
	void **plugs = NULL;

	/* Left to itself, glibc raises these as large blocks are freed. */
	mallopt(M_MMAP_THRESHOLD, LARGEST_UNMAPPED);
	mallopt(M_TRIM_THRESHOLD, 2 * LARGEST_UNMAPPED);
	for (size_t block = SMALLEST_BLOCK; block <= LARGEST_CACHED; block += 16)
		plug(&plugs, block, CACHED_BLOCKS);
	/*
	 * Under valgrind, a heap of more than 8 MiB moves on to a new mapping. That leaves a free
	 * block, and takes other paths in free(). So every heap is made to do it now.
	 */
	for (int pass = 0; pass < PASSES; pass++) {
		void *volatile room = malloc(LARGEST_UNMAPPED / 2);

		free(room);
		plug_large_blocks(&plugs);
		plug(&plugs, SMALLEST_BLOCK, spare_bytes() / SMALLEST_BLOCK + CACHED_BLOCKS);
	}
	plug(&plugs, SMI_SIMULATED_WAY_BYTES + 2048 - (uintptr_t)plugs % SMI_SIMULATED_WAY_BYTES,
	     1);
	return plugs;
}
#else
void *smi_heap_level(void)
{
	return NULL;
}
#endif

void smi_heap_release(void *plugs)
{
	while (plugs) {
		void *next = *(void **)plugs;

		free(plugs);
		plugs = next;
	}
}
