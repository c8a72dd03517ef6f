/* SPDX-License-Identifier: MIT */
/*
 * The code that runs around a wrapped function. The function's first instructions jump to its stub
 * (see arch/splice.h), which passes the function's record to smi_arch_thunk. The thunk keeps all
 * general registers, and leaves the stack as the caller made it.
 */
#ifndef SMI_ARCH_THUNK_H
#define SMI_ARCH_THUNK_H

#include "arch/arch.h"

/* The part of a call's frame that the thunk and the unwinder read. */
struct smi_link {
	const void *return_address;
	struct smi_link *saved; /* the caller's value of the register that points at the frame */
	uintptr_t resume;       /* the function's moved first instructions */
};

/* The thunk, and the address in it to which a wrapped function returns. */
extern const char smi_arch_thunk[] __attribute__((visibility("hidden")));
extern const char smi_arch_thunk_return[] __attribute__((visibility("hidden")));

/* Returns why this process cannot have its functions wrapped, as an errno value, or 0. */
int smi_arch_thunk_obstacle(void);

/*
 * The thunk calls these, which must not touch vector registers. A record starts with the address at
 * which its function resumes. stack is the caller's stack pointer. The first returns the address of
 * the call's link. If it returns 0, the thunk jumps to the function and does not see it return. If
 * it returns the negated address of a link, the thunk first puts back what that link holds.
 */
struct smi_hooked;
intptr_t smi_hook_enter(struct smi_hooked *function, uintptr_t stack, const void *return_address,
			struct smi_link *saved);
void smi_hook_leave(struct smi_link *link);

/* Call this once before the next. It finds out which registers the CPU has. */
void smi_arch_measure_vectors(void);

/* Calls a function of up to four words, and keeps all vector and floating-point state. */
void *smi_arch_call_keeping_vectors(const void *a, const void *b, const void *c, const void *d,
				    void (*function)(void));

#endif
