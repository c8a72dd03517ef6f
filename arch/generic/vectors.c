/* SPDX-License-Identifier: MIT */
/* This backend wraps no functions, so nothing has to be kept. */
#include "arch/thunk.h"

typedef void *four_words(const void *, const void *, const void *, const void *);

void smi_arch_measure_vectors(void)
{
}

void *smi_arch_call_keeping_vectors(const void *a, const void *b, const void *c, const void *d,
				    void (*function)(void))
{
	return ((four_words *)function)(a, b, c, d);
}
