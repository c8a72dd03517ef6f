/* SPDX-License-Identifier: MIT */
/* See arch/registers.h. This backend stores no registers. */
#ifndef SMI_ARCH_GENERIC_CAPTURE_H
#define SMI_ARCH_GENERIC_CAPTURE_H

#define SMI_ARCH_DEFINE_CAPTURE(name, finish)                                                      \
	int name(struct selfmon_stack *stack, void *buffer, size_t size)                           \
	{                                                                                          \
		return finish(stack, buffer, size);                                                \
	}

#endif
