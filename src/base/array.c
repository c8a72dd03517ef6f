/* SPDX-License-Identifier: MIT */
#include "base/array.h"

#include <stdlib.h>

void *smi_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	size_t wanted = *capacity ? 2 * *capacity : 8;

	if (items && needed <= *capacity)
		return items;
	if (wanted < needed)
		wanted = needed;
	items = reallocarray(items, wanted, item_size);
	if (items)
		*capacity = wanted;
	return items;
}

static void swap(void *a, void *b, size_t size)
{
	typedef uint32_t word __attribute__((may_alias));

	for (word *x = a, *y = b; size; size -= sizeof(word), x++, y++) {
		word kept = *x;

		*x = *y;
		*y = kept;
	}
}

/* Heapsort: the first part of the loop builds the heap, and the second empties it. */
void smi_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
	char *bytes = items;

	for (size_t top = count / 2; count > 1;) {
		if (top)
			top--;
		else
			swap(bytes, bytes + --count * size, size);
		for (size_t at = top, child; (child = 2 * at + 1) < count; at = child) {
			child += child + 1 < count &&
				 compare(bytes + child * size, bytes + (child + 1) * size) < 0;
			if (compare(bytes + at * size, bytes + child * size) >= 0)
				break;
			swap(bytes + at * size, bytes + child * size, size);
		}
	}
}
