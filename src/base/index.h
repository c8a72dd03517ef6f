/* SPDX-License-Identifier: MIT */
/* An index finds the place in an array that belongs to a key. It never calls malloc. */
#ifndef SMI_INDEX_H
#define SMI_INDEX_H

#include "base/hashmap.h"

#define SMI_INDEX_FAILED SIZE_MAX

/* Start it zeroed, and release it with smi_index_free(). */
struct smi_index {
	struct smi_hashmap map;
	struct smi_arena arena;
};

/*
 * Returns the place of the key that a number and some bytes make. A new key is copied, and gets the
 * place next. Returns SMI_INDEX_FAILED when memory has run out.
 */
SMI_SHARED size_t smi_index_place_bytes(struct smi_index *index, size_t number, const void *bytes,
					size_t size, size_t next);

/* Does the same for a number and a name, which may be NULL. */
static inline size_t smi_index_place(struct smi_index *index, size_t number, const char *name,
				     size_t next)
{
	return smi_index_place_bytes(index, number, name ? name : "", name ? strlen(name) : 0,
				     next);
}

static inline void smi_index_free(struct smi_index *index)
{
	smi_arena_free(&index->arena);
	index->map = (struct smi_hashmap){ 0 };
}

#endif
