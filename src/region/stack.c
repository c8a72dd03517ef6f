/* SPDX-License-Identifier: MIT */
/*
 * Opening counters and writing a report take more stack than a fiber, a signal handler or a small
 * thread may have left. Nothing tells how much that is, so they always get a stack of their own.
 */
#include <sys/mman.h>

#include "base/valgrind.h"
#include "region/recorder.h"

enum {
	STACK_BYTES = 512 << 10,
	/* Unless it is told, Valgrind takes a smaller move of the stack pointer for a frame. */
	MARGIN_BYTES = 2 << 20,
	ALL_BYTES = STACK_BYTES + 2 * MARGIN_BYTES
};

bool smi_run_with_stack(void (*function)(void))
{
	char *all =
		mmap(NULL, ALL_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	bool has_stack = all != MAP_FAILED &&
			 !mprotect(all + MARGIN_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE);

	if (has_stack) {
		char *stack = all + MARGIN_BYTES;
		unsigned id = VALGRIND_STACK_REGISTER(stack, stack + STACK_BYTES);

		smi_arch_call_on_stack(function, stack, STACK_BYTES);
		VALGRIND_STACK_DEREGISTER(id);
	}
	if (all != MAP_FAILED)
		munmap(all, ALL_BYTES);
	return has_stack;
}
