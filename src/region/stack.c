/* SPDX-License-Identifier: MIT */
/*
 * Opening counters and writing a report take more stack than a fiber, a signal handler or a small
 * thread may have left. Nothing tells how much that is, so they always get a stack of their own.
 */
#include <sys/mman.h>

#include "region/recorder.h"

enum {
	STACK_BYTES = 512 << 10,
	/* Valgrind takes a smaller move of the stack pointer for a large frame. */
	MARGIN_BYTES = 2 << 20,
	ALL_BYTES = STACK_BYTES + 2 * MARGIN_BYTES
};

void smi_run_with_stack(void (*function)(void))
{
	char *all =
		mmap(NULL, ALL_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);

	if (all == MAP_FAILED)
		return;
	if (!mprotect(all + MARGIN_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
		smi_arch_call_on_stack(function, all + MARGIN_BYTES, STACK_BYTES);
	munmap(all, ALL_BYTES);
}
