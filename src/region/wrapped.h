/* SPDX-License-Identifier: MIT */
/*
 * entry.c and fast.c are compiled to use general registers only. In a process with wrapped
 * functions, they reach all other code through a call that saves the other registers.
 */
#ifndef SMI_REGION_WRAPPED_H
#define SMI_REGION_WRAPPED_H

#include "arch/thunk.h"
#include "region/recorder.h"
#include "region/region.h"

extern bool smi_has_wrapped __attribute__((visibility("hidden")));

#define SMI_KEEPING_VECTORS(function, a, b, c, d)                                                  \
	smi_arch_call_keeping_vectors(a, b, c, d, (void (*)(void))(function))

/* The slow paths. The first returns the scope, or NULL if there is nothing to end. */
struct selfmon_scope *smi_wrapped_begin_slow(struct smi_wrapped *function,
					     struct selfmon_scope *scope, uintptr_t stack);
void smi_wrapped_end_slow(struct selfmon_scope *scope);

#endif
