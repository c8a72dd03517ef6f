/* SPDX-License-Identifier: MIT */
/*
 * The histogram's buckets, which are part of the stored format. Row 0 holds 0 to 31, and each later
 * row one power of two. So values below 64 are exact, and any other is within 1/64 of its bucket's
 * middle.
 */
#ifndef SMI_BUCKET_H
#define SMI_BUCKET_H

#include <stdint.h>

enum {
	SMI_ROW_BITS = 5,
	SMI_ROW_SIZE = 1 << SMI_ROW_BITS,
	SMI_ROWS = 65 - SMI_ROW_BITS,
	SMI_BUCKETS = SMI_ROWS * SMI_ROW_SIZE
};

/* The row is index / SMI_ROW_SIZE, and the place in it index % SMI_ROW_SIZE. */
static inline unsigned smi_bucket_index(uint64_t value)
{
	unsigned shift = (63 ^ (unsigned)__builtin_clzll(value | SMI_ROW_SIZE)) - SMI_ROW_BITS;

	return shift * SMI_ROW_SIZE + (unsigned)(value >> shift);
}

static inline uint64_t smi_bucket_width(unsigned index)
{
	return index < SMI_ROW_SIZE ? 1 : UINT64_C(1) << (index / SMI_ROW_SIZE - 1);
}

static inline uint64_t smi_bucket_low(unsigned index)
{
	if (index < SMI_ROW_SIZE)
		return index;
	return (SMI_ROW_SIZE + index % SMI_ROW_SIZE) * smi_bucket_width(index);
}

#endif
