/* SPDX-License-Identifier: MIT */
/* What every source file needs. Internal names start with smi_. */
#ifndef SMI_BASE_H
#define SMI_BASE_H

#include <stdbool.h>

#include <selfmon/status.h>

/* Marks an internal function that selfmon's other shared libraries call. */
#define SMI_SHARED SELFMON_API

#define SMI_TLS SELFMON_TLS_

#define SMI_ALWAYS_INLINE static inline __attribute__((always_inline))
#define SMI_NOINLINE __attribute__((noinline))

/* These mark parameter n as a printf format, which is followed by arguments or by a va_list. */
#define SMI_PRINTF(n) __attribute__((format(printf, n, (n) + 1)))
#define SMI_VPRINTF(n) __attribute__((format(printf, n, 0)))

/* For a word that the kernel, a signal handler or another thread may touch. No order is implied. */
#define SMI_LOAD(word) __atomic_load_n(&(word), __ATOMIC_RELAXED)
#define SMI_STORE(word, value) __atomic_store_n(&(word), value, __ATOMIC_RELAXED)

#define SMI_BIT(n) (UINT64_C(1) << (n))
#define SMI_LENGTH(array) (sizeof(array) / sizeof(*(array)))
#define SMI_LIKELY(x) __builtin_expect(!!(x), 1)
#define SMI_UNLIKELY(x) __builtin_expect(!!(x), 0)

/* Visits the numbers of the bits set in a 64-bit mask, lowest first. */
#define SMI_FOR_EACH_BIT(bit, mask)                                                                \
	for (uint64_t bit##_left = (mask), bit;                                                    \
	     bit##_left && ((bit) = (uint64_t)__builtin_ctzll(bit##_left), 1);                     \
	     bit##_left &= bit##_left - 1)

/* Returns a difference, or 0 in place of a negative one. */
static inline uint64_t smi_growth(uint64_t before, uint64_t after)
{
	return after > before ? after - before : 0;
}

static inline uint64_t smi_least(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline size_t smi_round_up(size_t value, size_t unit)
{
	return (value + unit - 1) / unit * unit;
}

/*
 * Copies between two versions of a struct that grows at its end, and zeroes what the source lacks.
 * Returns false if the source has a field set that the destination lacks.
 */
bool smi_copy_struct(void *to, size_t to_size, const void *from, size_t from_size);

/*
 * Copies a caller's options, which start with their size_t size, over zeroed defaults. NULL leaves
 * the defaults. Fails if the size is unset, or if a newer caller set a field unknown here.
 */
SMI_SHARED int smi_copy_options(void *known, size_t known_size, const void *given);

#endif
