/* SPDX-License-Identifier: MIT */
#include "base/hashmap.h"

#include <sys/auxv.h>

#include "base/error.h"

/* Each round mixes every bit into every other, so that a difference cannot be cancelled later. */
static uint64_t mix(uint64_t hash, uint64_t secret)
{
	hash = (hash ^ hash >> 32) * (secret | 1);
	hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U;
	return hash ^ hash >> 32;
}

uint64_t smi_hash(const void *bytes, size_t size, uint64_t salt)
{
	static uint64_t known_secret;
	uint64_t secret = SMI_LOAD(known_secret), hash, word;

	if (!secret) {
		uint64_t random[2];

		memcpy(random, (const void *)getauxval(AT_RANDOM), sizeof(random));
		secret = mix(random[0], random[1]) | 1;
		SMI_STORE(known_secret, secret);
	}
	hash = mix(secret + size, secret);
	for (size_t at = 0; at < size; at += sizeof(word)) {
		word = 0;
		if (size - at >= sizeof(word))
			memcpy(&word, (const char *)bytes + at, sizeof(word));
		else
			memcpy(&word, (const char *)bytes + at, size - at);
		hash = mix(hash ^ word, secret);
	}
	/*
	 * The mixing can be undone, so the same bytes with another salt never have the same hash.
	 */
	return mix(hash ^ salt, secret);
}

static void place(struct smi_hashmap *map, struct smi_hashed entry)
{
	size_t at = smi_hashmap_home(map, entry.hash);

	while (map->entries[at].value)
		at = (at + 1) & (map->capacity - 1);
	map->entries[at] = entry;
	map->count++;
}

static int enlarge(struct smi_hashmap *map)
{
	struct smi_hashmap larger = { .capacity = map->capacity ? 2 * map->capacity : 64,
				      .arena = map->arena };

	larger.entries =
		map->arena ? smi_arena_alloc(map->arena, larger.capacity, sizeof(*map->entries))
			   : calloc(larger.capacity, sizeof(*map->entries));
	if (!larger.entries)
		return smi_no_memory();
	for (size_t i = 0; i < map->capacity; i++)
		if (map->entries[i].value)
			place(&larger, map->entries[i]);
	if (!map->arena)
		free(map->entries);
	*map = larger;
	return 0;
}

int smi_hashmap_add(struct smi_hashmap *map, uint64_t hash, void *value)
{
	if (2 * map->count >= map->capacity && enlarge(map))
		return -ENOMEM;
	place(map, (struct smi_hashed){ hash, value });
	return 0;
}

void smi_hashmap_free(struct smi_hashmap *map, void (*release)(void *))
{
	for (size_t i = 0; release && i < map->capacity; i++)
		if (map->entries[i].value)
			release(map->entries[i].value);
	free(map->entries);
	*map = (struct smi_hashmap){ 0 };
}

static bool same_text(const void *value, const void *key)
{
	return !strcmp(value, key);
}

const char *smi_intern_salted(struct smi_hashmap *pool, const char *text, uint64_t salt)
{
	uint64_t hash = smi_hash(text, strlen(text), salt);
	struct smi_hashed *entry = smi_hashmap_find(pool, hash, same_text, text);
	char *copy;

	if (entry)
		return entry->value;
	copy = strdup(text);
	if (copy && !smi_hashmap_add(pool, hash, copy))
		return copy;
	free(copy);
	return NULL;
}

const char *smi_intern_error(struct smi_hashmap *pool)
{
	const char *copy = smi_intern(pool, selfmon_last_error());

	return copy ? copy : "out of memory";
}
