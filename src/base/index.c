/* SPDX-License-Identifier: MIT */
#include "base/index.h"

/* The key's number is not stored, as it is the salt of the hash. */
struct item {
	size_t place, size;
	char bytes[];
};

static bool matches(const void *value, const void *context)
{
	const struct smi_key *key = context;
	const struct item *item = value;

	return item->size == key->size && !memcmp(item->bytes, key->bytes, key->size);
}

size_t smi_index_place_bytes(struct smi_index *index, size_t number, const void *bytes, size_t size,
			     size_t next)
{
	uint64_t hash = smi_hash(bytes, size, number);
	struct smi_hashed *found =
		smi_hashmap_find(&index->map, hash, matches, &(struct smi_key){ bytes, size });
	struct item *item;

	if (found)
		return ((struct item *)found->value)->place;
	item = smi_arena_alloc(&index->arena, 1, sizeof(*item) + size);
	index->map.arena = &index->arena;
	if (!item || smi_hashmap_add(&index->map, hash, item))
		return SMI_INDEX_FAILED;
	*item = (struct item){ next, size };
	memcpy(item->bytes, bytes, size);
	return next;
}
