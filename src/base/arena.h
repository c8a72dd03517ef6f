/* SPDX-License-Identifier: MIT */
/*
 * An arena hands out memory that is released all at once. It takes the memory from mappings of its
 * own and never calls malloc, so it works at exit even if the program holds malloc's lock.
 *
 * A failed allocation returns NULL, sets the last error and is remembered in the arena. A caller
 * may therefore make many allocations and check once. Only one thread may use an arena at a time.
 */
#ifndef SMI_ARENA_H
#define SMI_ARENA_H

#include <stdarg.h>
#include <stdbool.h>

#include "base/base.h"

/* Start it zeroed. */
struct smi_arena {
	struct smi_arena_block *blocks;
	size_t block_bytes; /* the size of the latest ordinary block */
	bool failed;
};

/* Returns zeroed memory that is aligned to 8 bytes. */
SMI_SHARED void *smi_arena_alloc(struct smi_arena *arena, size_t count, size_t size);

/* Releases all the memory and leaves the arena empty. The arena itself may lie in that memory. */
SMI_SHARED void smi_arena_free(struct smi_arena *arena);

/*
 * Makes room for wanted elements in an array that is NULL or came from the arena, and keeps the
 * first used ones. array is the address of the pointer, which may change. Returns the array.
 */
SMI_SHARED void *smi_arena_reserve(struct smi_arena *arena, void *array, size_t used, size_t wanted,
				   size_t size);

/* Adds a zeroed element to such an array and returns it. */
SMI_SHARED void *smi_arena_append(struct smi_arena *arena, void *array, size_t *count, size_t size);

#define SMI_APPEND(arena, array, count)                                                            \
	((__typeof__(&*(array)))smi_arena_append(arena, &(array), &(count),                        \
						 sizeof(__typeof__(*(array)))))

/* These return a copy. They return NULL, which is no failure, for NULL or an empty array. */
SMI_SHARED void *smi_arena_clone(struct smi_arena *arena, const void *array, size_t count,
				 size_t size);
SMI_SHARED const char *smi_arena_copy(struct smi_arena *arena, const char *text);

SMI_SHARED SMI_PRINTF(2) const
	char *smi_arena_printf(struct smi_arena *arena, const char *format, ...);
SMI_SHARED SMI_VPRINTF(2) const
	char *smi_arena_vprintf(struct smi_arena *arena, const char *format, va_list arguments);

/* Lets the kernel take back the pages of an allocation that will not be read again. */
void smi_arena_discard(void *allocation);

#endif
