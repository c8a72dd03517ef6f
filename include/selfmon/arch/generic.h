/* SPDX-License-Identifier: MIT */
/* The inline backend for any other CPU, where every read is a read(2). */
#ifndef SELFMON_ARCH_GENERIC_H
#define SELFMON_ARCH_GENERIC_H

#include <stdint.h>

#define SELFMON_ARCH_REAL_REGISTER "m"
#define SELFMON_ARCH_VECTOR_BYTES 0

struct selfmon_arch_counter {
	uint64_t offset;
};

/* This backend never reads inline, so no owner is ever set, and any value but 0 will do. */
static __inline__ uintptr_t selfmon_arch_thread_pointer(void)
{
	return 1;
}

#define SELFMON_ARCH_CALLER() __builtin_return_address(0)

static __inline__ int selfmon_arch_is_this_thread(const uintptr_t *pointer)
{
	return __atomic_load_n(pointer, __ATOMIC_RELAXED) == selfmon_arch_thread_pointer();
}

static __inline__ uint64_t selfmon_arch_counter_read(const struct selfmon_arch_counter *counter)
{
	return counter->offset;
}

#endif
