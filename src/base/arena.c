/* SPDX-License-Identifier: MIT */
#include "base/arena.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/error.h"

enum {
	FIRST_BLOCK_BYTES = 64 << 10,
	LARGEST_BLOCK_BYTES = 4 << 20,
	/* An allocation of this size gets a block to itself. */
	LARGE_BYTES = 32 << 10
};

/*
 * Each allocation follows a word that holds its size, so that an array knows how much room it has.
 */
struct smi_arena_block {
	struct smi_arena_block *next;
	size_t used, bytes; /* both include this header */
	uint64_t words[];
};

static void *fail(struct smi_arena *arena)
{
	arena->failed = true;
	smi_set_static_error("out of memory");
	return NULL;
}

/* A block is complete before it is linked in, as another thread may fork at any moment. */
static struct smi_arena_block *add_block(struct smi_arena_block **link, size_t bytes)
{
	struct smi_arena_block *block =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (block == MAP_FAILED)
		return NULL;
	*block = (struct smi_arena_block){ *link, sizeof(*block), bytes };
	__atomic_store_n(link, block, __ATOMIC_RELEASE);
	return block;
}

/* The first block is the one that is being filled, so a large one goes behind it. */
static struct smi_arena_block *find_room(struct smi_arena *arena, size_t bytes)
{
	struct smi_arena_block *first = arena->blocks;

	if (bytes > LARGE_BYTES)
		return add_block(first ? &first->next : &arena->blocks, sizeof(*first) + bytes);
	if (first && first->bytes - first->used >= bytes)
		return first;
	if (arena->block_bytes < LARGEST_BLOCK_BYTES)
		arena->block_bytes =
			arena->block_bytes ? 2 * arena->block_bytes : FIRST_BLOCK_BYTES;
	return add_block(&arena->blocks, arena->block_bytes);
}

void *smi_arena_alloc(struct smi_arena *arena, size_t count, size_t size)
{
	struct smi_arena_block *block;
	size_t bytes, taken;
	uint64_t *start;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 4)
		return fail(arena);
	taken = sizeof(*start) + smi_round_up(bytes, sizeof(*start));
	block = find_room(arena, taken);
	if (!block)
		return fail(arena);
	start = (uint64_t *)((uintptr_t)block + block->used);
	block->used += taken;
	*start = bytes;
	return start + 1;
}

void smi_arena_free(struct smi_arena *arena)
{
	struct smi_arena_block *block = arena->blocks, *next;

	*arena = (struct smi_arena){ 0 };
	for (; block; block = next) {
		next = block->next;
		munmap(block, block->bytes);
	}
}

void smi_arena_discard(void *allocation)
{
	uint64_t *size = (uint64_t *)allocation - 1;
	struct smi_arena_block *block = (struct smi_arena_block *)size - 1, header;

	if (*size <= LARGE_BYTES)
		return;
	header = *block;
	madvise(block, header.bytes, MADV_DONTNEED);
	*block = header;
}

void *smi_arena_reserve(struct smi_arena *arena, void *array, size_t used, size_t wanted,
			size_t size)
{
	uint64_t *old, *room;

	memcpy(&old, array, sizeof(old));
	if (old && old[-1] >= wanted * size)
		return old;
	room = smi_arena_alloc(arena, wanted > 2 * used ? wanted : 2 * used, size);
	if (!room)
		return NULL;
	if (old)
		memcpy(room, old, used * size);
	memcpy(array, &room, sizeof(room));
	return room;
}

void *smi_arena_append(struct smi_arena *arena, void *array, size_t *count, size_t size)
{
	char *room = smi_arena_reserve(arena, array, *count, *count + 1, size);

	return room ? memset(room + (*count)++ * size, 0, size) : NULL;
}

void *smi_arena_clone(struct smi_arena *arena, const void *array, size_t count, size_t size)
{
	void *copy = array && count ? smi_arena_alloc(arena, count, size) : NULL;

	return copy ? memcpy(copy, array, count * size) : NULL;
}

const char *smi_arena_copy(struct smi_arena *arena, const char *text)
{
	return text ? smi_arena_clone(arena, text, strlen(text) + 1, 1) : NULL;
}

const char *smi_arena_vprintf(struct smi_arena *arena, const char *format, va_list arguments)
{
	char first[256], *text;
	va_list again;
	size_t size;

	va_copy(again, arguments);
	size = (size_t)vsnprintf(first, sizeof(first), format, arguments) + 1;
	text = size ? smi_arena_alloc(arena, size, 1) : fail(arena);
	if (text && size <= sizeof(first))
		memcpy(text, first, size);
	else if (text)
		vsnprintf(text, size, format, again);
	va_end(again);
	return text;
}

const char *smi_arena_printf(struct smi_arena *arena, const char *format, ...)
{
	va_list arguments;
	const char *text;

	va_start(arguments, format);
	text = smi_arena_vprintf(arena, format, arguments);
	va_end(arguments);
	return text;
}
