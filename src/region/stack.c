/* SPDX-License-Identifier: MIT */
/* Opening counters takes more stack than a small thread or a fiber may have left. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/thread.h"
#include "region/recorder.h"

enum {
	ENOUGH_BYTES = 64 << 10,
	SPARE_BYTES = 256 << 10
};

/* The main thread's stack grows as needed, and asking about it would read /proc/self/maps. */
static bool has_enough(void)
{
	uintptr_t here = (uintptr_t)__builtin_frame_address(0);
	pthread_attr_t attributes;
	size_t size = 0;
	void *low = NULL;

	if (smi_thread_id() == getpid() || pthread_getattr_np(pthread_self(), &attributes))
		return true;
	pthread_attr_getstack(&attributes, &low, &size);
	pthread_attr_destroy(&attributes);
	return here - (uintptr_t)low >= ENOUGH_BYTES && here - (uintptr_t)low <= size;
}

void smi_run_with_stack(void (*function)(void))
{
	char *spare;

	if (has_enough()) {
		function();
		return;
	}
	spare = mmap(NULL, SPARE_BYTES, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
	if (spare == MAP_FAILED)
		return;
	smi_arch_call_on_stack(function, spare, SPARE_BYTES);
	munmap(spare, SPARE_BYTES);
}
