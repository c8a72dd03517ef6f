/* SPDX-License-Identifier: MIT */
/* Arrays that grow on the heap, and sorting. base/arena.h has the arrays that avoid malloc. */
#ifndef SMI_ARRAY_H
#define SMI_ARRAY_H

#include "base/base.h"

/* Returns items with room for needed of them, or NULL with items left as they were. */
SMI_SHARED void *smi_grow(void *items, size_t *capacity, size_t needed, size_t item_size);

#define SMI_ARRAY(type)                                                                            \
	struct {                                                                                   \
		type *items;                                                                       \
		size_t count, capacity;                                                            \
	}

/* Makes room for more items in an SMI_ARRAY. Yields false when memory has run out. */
#define SMI_RESERVE(array, more)                                                                   \
	__extension__({                                                                            \
		void *smi_grown = smi_grow((array)->items, &(array)->capacity,                     \
					   (array)->count + (more), sizeof(*(array)->items));      \
		if (smi_grown)                                                                     \
			(array)->items = smi_grown;                                                \
		smi_grown != NULL;                                                                 \
	})

/* Gives -1, 0 or 1, for a comparison function. */
#define SMI_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Does what qsort() does, but never calls malloc. The size of an item is a multiple of 4. */
SMI_SHARED void smi_sort(void *items, size_t count, size_t size,
			 int (*compare)(const void *, const void *));

#endif
