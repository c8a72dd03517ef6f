/* SPDX-License-Identifier: MIT */
/* The inline backend for x86-64. Include <selfmon/selfmon.h> instead. */
#ifndef SELFMON_ARCH_X86_H
#define SELFMON_ARCH_X86_H

#include <stdint.h>

/* The asm constraint of a floating-point register, and the widest vector that one holds. */
#define SELFMON_ARCH_REAL_REGISTER "x"
#if defined(__AVX512F__)
#define SELFMON_ARCH_VECTOR_BYTES 64
#elif defined(__AVX__)
#define SELFMON_ARCH_VECTOR_BYTES 32
#else
#define SELFMON_ARCH_VECTOR_BYTES 16
#endif

struct selfmon_arch_counter {
	uint64_t sign;   /* the counter's top bit */
	uint64_t mask;   /* all its bits */
	uint64_t offset; /* the kernel's offset, minus sign */
	uint32_t number; /* for rdpmc */
};

static __inline__ uintptr_t selfmon_arch_thread_pointer(void)
{
	uintptr_t pointer;

	/* Volatile, because a fiber may resume on another thread. */
	__asm__ __volatile__("{mov %%fs:0, %0|mov %0, qword ptr fs:[0]}" : "=r"(pointer));
	return pointer;
}

/*
 * Gives a value that tells this function's call from others: its return address. `selfmon run -f`
 * leaves alone a function that uses the compiler's built-in for that, so this reads it otherwise.
 */
#define SELFMON_ARCH_CALLER() selfmon_arch_word_below(__builtin_dwarf_cfa())

static __inline__ const void *selfmon_arch_word_below(const void *address)
{
	const void *word;

	__asm__("{mov -8(%1), %0|mov %0, [%1 - 8]}" : "=r"(word) : "r"(address));
	return word;
}

static __inline__ int selfmon_arch_is_this_thread(const uintptr_t *pointer)
{
	int equal;

	__asm__ __volatile__("{cmp %%fs:0, %1|cmp %1, qword ptr fs:[0]}"
			     : "=@cce"(equal)
			     : "r"(__atomic_load_n(pointer, __ATOMIC_RELAXED)));
	return equal;
}

/* Adding the top bit and masking extends the sign without a variable shift. */
static __inline__ uint64_t selfmon_arch_counter_value(const struct selfmon_arch_counter *counter,
						      uint64_t offset, uint64_t low, uint64_t high)
{
	uint64_t value = (((high << 32) + low + counter->sign) & counter->mask) + offset;

	/*
	 * This makes the compiler add now. If it waited until after the lock check, it would have
	 * to keep all the operands in registers.
	 */
	__asm__ __volatile__("" : "+r"(value));
	return value;
}

static __inline__ uint64_t selfmon_arch_counter_read(const struct selfmon_arch_counter *counter)
{
	/*
	 * The offset is loaded before the counter, because after a reset a signal handler may
	 * change it while the lock stays the same.
	 */
	uint64_t offset = counter->offset, low, high;

	__asm__ __volatile__("rdpmc" : "=a"(low), "=d"(high) : "c"(counter->number) : "memory");
	return selfmon_arch_counter_value(counter, offset, low, high);
}

#endif
