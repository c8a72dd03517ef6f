/* SPDX-License-Identifier: MIT */
/*
 * A host whose heap may not be touched once main() has filled a result: it saves that result to
 * each file that is named, and then leaves the report of its regions to the exit.
 */
#include <malloc.h>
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

int main(int argc, char **argv)
{
	struct selfmon_result *result = fixture_everything();

	for (int i = 0; i < 300; i++) {
		SELFMON_REGION("outer");
		SELFMON_REGION("inner");

		usleep(1);
	}
	heap_is_locked = true;
	for (int i = 1; i < argc; i++)
		if (selfmon_report_save(result, argv[i], NULL))
			return 1;
	return 0;
}
