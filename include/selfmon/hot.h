/* SPDX-License-Identifier: MIT */
/*
 * The inline part of a read. Programs use it through <selfmon/evsel.h> and <selfmon/set.h>.
 *
 * Each counter has a page that the kernel writes. The page's "lock" is a sequence number, which the
 * kernel increases whenever it reprograms or moves the counter. The library caches each counter's
 * register and offset, and the cache is valid as long as the locks are unchanged.
 */
#ifndef SELFMON_HOT_H
#define SELFMON_HOT_H

#include <stdbool.h>

#include <selfmon/arch/select.h>
#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

#define SELFMON_HOT_INLINE 8 /* larger sets are read out of line */

#define SELFMON_HOT_FUNCTION static __inline__ __attribute__((always_inline))

#define SELFMON_HOT_UNROLL_ _Pragma("GCC unroll 8")

/* A call without the PLT is shorter, and never runs the dynamic linker inside a measurement. */
#if defined(__clang__)
#define SELFMON_HOT_API_ SELFMON_API
#else
#define SELFMON_HOT_API_ SELFMON_API __attribute__((noplt))
#endif

/*
 * The kernel updates a page by interrupting this thread on its own CPU, so a compiler barrier is
 * enough to order the loads.
 */
#define SELFMON_HOT_BARRIER() __asm__ __volatile__("" ::: "memory")

/* Every evsel and set starts with this. A forked child finds it zeroed. */
struct selfmon_hot {
	/*
	 * owner[n - 1] is the owner's thread pointer while n exact counters can be read inline, so
	 * one comparison checks the thread, the process, n and the status.
	 */
	uintptr_t owner[SELFMON_HOT_INLINE];
	uint32_t first_lock, lock_sum;
	const uint32_t *locks[SELFMON_HOT_INLINE];
	struct selfmon_arch_counter counters[SELFMON_HOT_INLINE];
};

/*
 * Checks the first counter's lock before the registers are read, as reading a stale register can
 * fault. One lock is enough here: anything that makes a register unreadable, such as a context
 * switch, takes all the counters off the PMU and so changes every lock.
 */
SELFMON_HOT_FUNCTION bool selfmon_hot_enter(const uint32_t *first, uint32_t first_lock)
{
	SELFMON_HOT_BARRIER();
	if (*first != first_lock)
		return false;
	SELFMON_HOT_BARRIER();
	return true;
}

/*
 * Checks all the locks after the registers were read, because one counter can overflow or move
 * alone. Locks only increase, so it is enough to compare their sum. The caller loads the expected
 * sum before the reads, as a signal handler may refresh the cache in between.
 */
SELFMON_HOT_FUNCTION bool selfmon_hot_leave(const uint32_t *const *locks, const uint32_t *first,
					    size_t n, uint32_t lock_sum)
{
	uint32_t sum;

	SELFMON_HOT_BARRIER();
	sum = *first;
	SELFMON_HOT_UNROLL_
	for (size_t i = 1; i < n; i++)
		sum += *locks[i];
	return sum == lock_sum;
}

/* Returns false if the read has to be done out of line. */
SELFMON_HOT_FUNCTION bool selfmon_hot_read(const void *handle, uint64_t *values, size_t n)
{
	const struct selfmon_hot *hot = (const struct selfmon_hot *)handle;
	const uint32_t *first;
	uint32_t first_lock, lock_sum;

	if (__builtin_expect(n - 1 >= SELFMON_HOT_INLINE, 0) ||
	    __builtin_expect(!selfmon_arch_is_this_thread(&hot->owner[n - 1]), 0))
		return false;
	SELFMON_HOT_BARRIER();
	first = hot->locks[0];
	first_lock = hot->first_lock;
	lock_sum = n == 1 ? first_lock : hot->lock_sum;
	if (__builtin_expect(!selfmon_hot_enter(first, first_lock), 0))
		return false;
	SELFMON_HOT_UNROLL_
	for (size_t i = 0; i < n; i++)
		values[i] = selfmon_arch_counter_read(&hot->counters[i]);
	return __builtin_expect(selfmon_hot_leave(hot->locks, first, n, lock_sum), 1);
}

/*
 * The body of a function that reads one value. The slow path writes to a local variable, so that
 * the compiler can keep the caller's variable in a register.
 */
#define SELFMON_HOT_READ_ONE_(handle, value, read_slow)                                            \
	do {                                                                                       \
		uint64_t selfmon_slow;                                                             \
		int selfmon_result;                                                                \
                                                                                                   \
		if (selfmon_hot_read(handle, value, 1))                                            \
			return 0;                                                                  \
		selfmon_result = read_slow(handle, &selfmon_slow);                                 \
		*(value) = selfmon_result < 0 ? 0 : selfmon_slow;                                  \
		return selfmon_result;                                                             \
	} while (0)

SELFMON_END_DECLS

#endif
