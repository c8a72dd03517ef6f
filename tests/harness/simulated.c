/* SPDX-License-Identifier: MIT */
/* Bodies with known counts. BY_COLUMNS in the environment makes `walk` miss, with the same code. */
#include <stdlib.h>

#include <selfmon/bench.h>

#define NOPS(count) __asm__ volatile(".rept " #count "\nnop\n.endr")

SELFMON_BENCH(hundred, b)
{
	SELFMON_LOOP(b)
		NOPS(100);
}

SELFMON_BENCH(paused, b)
{
	SELFMON_LOOP(b) {
		selfmon_bench_pause(b);
		NOPS(500);
		selfmon_bench_resume(b);
		NOPS(101);
	}
}

/* This is an AVX-512 instruction, or one of SVE. */
SELFMON_BENCH(modern, b)
{
	SELFMON_LOOP(b)
#ifdef __x86_64__
		__asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0");
#else
		__asm__ volatile(".inst 0x04a03000");
#endif
}

SELFMON_BENCH(walk, b)
{
	static volatile char table[1000 * 64];
	size_t stride = getenv("BY_COLUMNS") ? 64 : 1;

	SELFMON_LOOP(b)
		for (size_t i = 0; i < 1000; i++) {
			SELFMON_HIDE(stride);
			SELFMON_KEEP(table[i * stride]);
		}
}

SELFMON_BENCH_WITH(stack, b, SELFMON_WORKING_SETS)
{
	size_t size = (size_t)selfmon_bench_argument(b);
	volatile char *heap = calloc(size, 1), near[20000] = { 0 };

	SELFMON_LOOP(b)
		for (size_t at = 0; heap && at < size; at += 64)
			heap[at] = near[at % sizeof(near)];
	free((void *)heap);
}

/* The first leaves holes in the heap, which must not change what the second costs. */
SELFMON_BENCH(littering, b)
{
	static void *blocks[2000];

	for (size_t i = 0; i < 2000; i++)
		blocks[i] = malloc(100 + i);
	for (size_t i = 0; i < 2000; i += 2)
		free(blocks[i]);
	SELFMON_LOOP(b)
		SELFMON_KEEP(blocks);
}

SELFMON_BENCH(allocating, b)
{
	SELFMON_LOOP(b) {
		void *block = malloc(2000);

		SELFMON_KEEP(block);
		free(block);
	}
}

SELFMON_BENCH_MAIN()
