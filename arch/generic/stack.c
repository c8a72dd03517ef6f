/* SPDX-License-Identifier: MIT */
#include <ucontext.h>

#include "arch/arch.h"

/* The two contexts are large, so they lie on the other stack too, above the part in use. */
void smi_arch_call_on_stack(void (*function)(void), char *stack, size_t size)
{
	ucontext_t *contexts = (ucontext_t *)(stack + size) - 2;

	if (getcontext(&contexts[0]))
		return;
	contexts[0].uc_stack =
		(stack_t){ .ss_sp = stack, .ss_size = (size_t)((char *)contexts - stack) };
	contexts[0].uc_link = &contexts[1];
	makecontext(&contexts[0], function, 0);
	swapcontext(&contexts[1], &contexts[0]);
}
