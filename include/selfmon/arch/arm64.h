/* SPDX-License-Identifier: MIT */
/* The inline backend for ARM64. Include <selfmon/selfmon.h> instead. */
#ifndef SELFMON_ARCH_ARM64_H
#define SELFMON_ARCH_ARM64_H

#include <stdint.h>

/* The asm constraint of a floating-point register, and the widest vector that one holds. */
#define SELFMON_ARCH_REAL_REGISTER "w"
#define SELFMON_ARCH_VECTOR_BYTES 16

/*
 * mrs takes its register as an immediate, so each counter and width has a stub in the library.
 * A stub adds the sign-extended counter to x17, and changes x16 and nothing else.
 */
struct selfmon_arch_counter {
	uint64_t offset;
	uintptr_t stub;
};

static __inline__ uintptr_t selfmon_arch_thread_pointer(void)
{
	uintptr_t pointer;

	/* Volatile, because a fiber may resume on another thread. */
	__asm__ __volatile__("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

/*
 * Gives a value that tells this function's call from others: its return address. `selfmon run -f`
 * leaves alone a function that uses the compiler's built-in for that, so this reads it otherwise.
 */
#define SELFMON_ARCH_CALLER() (((const void *const *)__builtin_frame_address(0))[1])

static __inline__ int selfmon_arch_is_this_thread(const uintptr_t *pointer)
{
	return __atomic_load_n(pointer, __ATOMIC_RELAXED) == selfmon_arch_thread_pointer();
}

static __inline__ uint64_t selfmon_arch_counter_read(const struct selfmon_arch_counter *counter)
{
	uint64_t offset = counter->offset;
	uintptr_t stub = counter->stub;
	register uint64_t value __asm__("x17") = offset;

	__asm__ __volatile__("blr %1" : "+r"(value) : "r"(stub) : "x16", "x30", "memory");
	return value;
}

#endif
