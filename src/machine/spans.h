/* SPDX-License-Identifier: MIT */
/* An index from addresses to the items that cover them: symbols, units, inlined calls. */
#ifndef SMI_MACHINE_SPANS_H
#define SMI_MACHINE_SPANS_H

#include "base/array.h"
#include "base/error.h"
#include "base/hashmap.h"

struct smi_span {
	uint64_t start, end;
	uint32_t item;
	uint32_t rank; /* where spans overlap, the highest wins */
};

/* Start it zeroed. Add spans in any order, finish once, then find. */
struct smi_spans {
	SMI_ARRAY(struct smi_span) list;
	/* For each equal slice of the whole range, the first span that ends after its start. */
	uint32_t *slices;
	uint64_t low, width;
	unsigned shift;
};

/* Ignores a span that is empty or wraps around. */
int smi_spans_add(struct smi_spans *spans, struct smi_span span);
int smi_spans_finish(struct smi_spans *spans);
void smi_spans_free(struct smi_spans *spans);

/* Constant time where spans are spread evenly, and logarithmic at worst. */
static inline const struct smi_span *smi_spans_find(const struct smi_spans *spans, uint64_t address)
{
	const struct smi_span *first;
	const uint32_t *slice;

	if (address - spans->low >= spans->width)
		return NULL;
	slice = &spans->slices[(address - spans->low) >> spans->shift];
	first = &spans->list.items[slice[0]];
	for (size_t left = slice[1] - slice[0] + 1; left > 1; left -= left / 2)
		first += first[left / 2 - 1].end <= address ? left / 2 : 0;
	return first->start <= address ? first : NULL;
}

#endif
