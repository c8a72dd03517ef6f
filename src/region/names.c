/* SPDX-License-Identifier: MIT */
/*
 * Sites keep their IDs across a fork, so the names have to survive it too. Another thread may fork
 * at any moment, so every step leaves them usable. Signal handlers come here, so nothing calls
 * malloc.
 */
#include "region/names.h"

#include <string.h>

#include <selfmon/region.h>

#include "base/arena.h"

enum {
	CHAINS = 4096
};

static const struct smi_name *chains[CHAINS];
static struct smi_arena arena;
static uint32_t last_id;

uint32_t smi_name_hash(const char *text)
{
	const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
	size_t left = strlen(text);
	uint64_t hash = left, word;

	for (; left >= sizeof(word); text += sizeof(word), left -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		hash = (hash ^ word) * odd;
		hash ^= hash >> 32;
	}
	for (word = 0; left; left--)
		word = word << 8 | (unsigned char)*text++;
	return (uint32_t)((hash ^ word) * odd >> 32);
}

const struct smi_name *smi_name_intern(const char *text)
{
	uint32_t hash = smi_name_hash(text);
	const struct smi_name **chain = &chains[hash % CHAINS];
	size_t length = strlen(text);
	struct smi_name *added;

	for (const struct smi_name *name = *chain; name; name = name->next)
		if (name->hash == hash && !strcmp(name->text, text))
			return name;
	if (length > SELFMON_REGION_MAX_NAME || last_id == SELFMON_REGION_MAX_NAMES)
		return NULL;
	added = smi_arena_alloc(&arena, 1, sizeof(*added) + length + 1);
	if (!added)
		return NULL;
	*added = (struct smi_name){ *chain, ++last_id, hash };
	memcpy(added->text, text, length + 1);
	__atomic_store_n(chain, added, __ATOMIC_RELEASE);
	return added;
}
