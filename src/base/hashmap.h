/* SPDX-License-Identifier: MIT */
/*
 * A hash map of pointers, and two uses of it: items that start with their key, and a pool of
 * strings.
 */
#ifndef SMI_HASHMAP_H
#define SMI_HASHMAP_H

#include <stdlib.h>
#include <string.h>

#include "base/arena.h"

struct smi_hashed {
	uint64_t hash;
	void *value; /* NULL in a free entry */
};

/* Start it zeroed. */
struct smi_hashmap {
	struct smi_hashed *entries;
	size_t count, capacity;
	struct smi_arena *arena; /* for the entries; NULL for the heap */
};

/* Visits the values of a map, in no order. The body must not add to the map. */
#define SMI_FOR_EACH_VALUE(item, map)                                                              \
	for (size_t item##_at = 0; item##_at < (map)->capacity; item##_at++)                       \
		if (((item) = (map)->entries[item##_at].value))

/* The hash depends on a secret of the process, so no file can be made to cause collisions. */
SMI_SHARED uint64_t smi_hash(const void *bytes, size_t size, uint64_t salt);

typedef bool smi_hashmap_match(const void *value, const void *key);

static inline size_t smi_hashmap_home(const struct smi_hashmap *map, uint64_t hash)
{
	return (size_t)((hash * 0x9e3779b97f4a7c15U) >> 32) & (map->capacity - 1);
}

/* Without a match function, the hash is the whole key. Returns NULL if there is no such entry. */
static inline struct smi_hashed *smi_hashmap_find(const struct smi_hashmap *map, uint64_t hash,
						  smi_hashmap_match *match, const void *key)
{
	if (!map->count)
		return NULL;
	for (size_t at = smi_hashmap_home(map, hash);; at = (at + 1) & (map->capacity - 1)) {
		struct smi_hashed *entry = &map->entries[at];

		if (!entry->value)
			return NULL;
		if (entry->hash == hash && (!match || match(entry->value, key)))
			return entry;
	}
}

SMI_SHARED int smi_hashmap_add(struct smi_hashmap *map, uint64_t hash, void *value);

/* Empties a map that is on the heap. release, unless it is NULL, is called on each value. */
SMI_SHARED void smi_hashmap_free(struct smi_hashmap *map, void (*release)(void *));

struct smi_key {
	const void *bytes;
	size_t size;
};

static inline bool smi_starts_with_key(const void *item, const void *context)
{
	const struct smi_key *key = context;

	return !memcmp(item, key->bytes, key->size);
}

/*
 * Finds the item that starts with a key, or adds one from calloc. The key is a struct of pointers
 * and integers, with no padding. Yields NULL when memory has run out.
 */
#define SMI_KEYED(map, key, type) ((type *)smi_keyed(map, key, sizeof(*(key)), sizeof(type)))

SMI_ALWAYS_INLINE void *smi_keyed(struct smi_hashmap *map, const void *words, size_t key_size,
				  size_t item_size)
{
	struct smi_key key = { words, key_size };
	struct smi_hashed *entry;
	uint64_t hash = 0;
	uintptr_t word;
	void *item;

	for (size_t at = 0; at < key_size; at += sizeof(word)) {
		memcpy(&word, (const char *)words + at, sizeof(word));
		hash = (hash << 27 | hash >> 37) * 0xff51afd7ed558ccdU + word;
	}
	entry = smi_hashmap_find(map, hash, smi_starts_with_key, &key);
	if (SMI_LIKELY(entry))
		return entry->value;
	item = calloc(1, item_size);
	if (item && !smi_hashmap_add(map, hash, item))
		return memcpy(item, words, key_size);
	free(item);
	return NULL;
}

/*
 * Returns the pool's one copy of a text, or NULL when memory has run out. Equal texts with
 * different salts have different copies. Release the pool with smi_hashmap_free(pool, free).
 */
SMI_SHARED const char *smi_intern_salted(struct smi_hashmap *pool, const char *text, uint64_t salt);

static inline const char *smi_intern(struct smi_hashmap *pool, const char *text)
{
	return smi_intern_salted(pool, text, 0);
}

/* Returns a pooled copy of the last error, to be given as a reason later. It is never NULL. */
SMI_SHARED const char *smi_intern_error(struct smi_hashmap *pool);

#endif
