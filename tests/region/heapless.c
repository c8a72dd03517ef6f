/* SPDX-License-Identifier: MIT */
/*
 * A host whose heap may not be touched, but to fill a result and to start a thread. Both threads
 * have their first regions, the result is saved to each file that is named, and the report of the
 * regions is left to the exit.
 */
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <selfmon/selfmon.h>

#include "tests/result/fixture.h"

#define REPLACES __attribute__((visibility("default")))

static bool heap_is_locked;

static void check_heap(void)
{
	static const char complaint[] = "the heap was used\n";

	if (heap_is_locked)
		_exit(write(STDERR_FILENO, complaint, sizeof(complaint) - 1) < 0 ? 98 : 99);
}

/* Memory is never reused, so it is zeroed and a block may be read past its end. */
static void *allocate(size_t size)
{
	static _Alignas(16) char heap[64 << 20];
	static _Atomic size_t used;

	check_heap();
	size = (size + 16) & ~(size_t)15;
	return heap + atomic_fetch_add(&used, size);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
REPLACES void *malloc(size_t size)
{
	return allocate(size);
}

REPLACES void *calloc(size_t count, size_t size)
{
	return allocate(count * size);
}

REPLACES void *realloc(void *old, size_t size)
{
	void *block = allocate(size);

	return old ? memmove(block, old, size) : block;
}

REPLACES void free(void *block)
{
	if (block)
		check_heap();
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static pthread_barrier_t gate;

static void *work(void *in_thread)
{
	if (in_thread)
		pthread_barrier_wait(&gate);
	for (int i = 0; i < 150; i++) {
		SELFMON_REGION("outer");
		SELFMON_REGION("inner");

		selfmon_task_end(selfmon_task_begin("task"));
		usleep(1);
	}
	while (in_thread)
		pthread_barrier_wait(&gate);
	return NULL;
}

int main(int argc, char **argv)
{
	struct selfmon_result *result = fixture_everything();
	pthread_t thread;

	heap_is_locked = true;
	work(NULL);
	heap_is_locked = false;
	pthread_barrier_init(&gate, NULL, 2);
	pthread_create(&thread, NULL, work, &gate);
	heap_is_locked = true;
	pthread_barrier_wait(&gate);
	pthread_barrier_wait(&gate);
	for (int i = 1; i < argc; i++)
		if (selfmon_report_save(result, argv[i], NULL))
			return 1;
	return 0;
}
