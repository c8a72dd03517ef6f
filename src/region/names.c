/* SPDX-License-Identifier: MIT */
/*
 * Sites keep their IDs across a fork, so the names have to survive it too. Another thread may fork
 * at any moment, so every step leaves them usable. Signal handlers come here, so nothing calls
 * malloc.
 */
#include "region/names.h"

#include <selfmon/region.h>

#include "base/arena.h"

enum {
	CHAINS = 4096,
	LITERAL_RESERVE = 1 << 20
};

static const struct smi_name *chains[CHAINS];
static struct smi_arena arena;
static uint32_t last_id;

static const struct smi_name *find(const struct smi_given *given)
{
	const struct smi_name *name =
		__atomic_load_n(&chains[given->hash % CHAINS], __ATOMIC_ACQUIRE);

	while (name &&
	       !(name->hash == given->hash && smi_name_is(name, given->text, given->length)))
		name = name->next;
	return name;
}

bool smi_name_fits(const struct smi_given *given, bool literal)
{
	uint32_t limit = SELFMON_REGION_MAX_NAMES + (literal ? LITERAL_RESERVE : 0);

	return given->length <= SELFMON_REGION_MAX_NAME &&
	       (SMI_LOAD(last_id) < limit || find(given));
}

const struct smi_name *smi_name_intern(const struct smi_given *given)
{
	const struct smi_name **chain = &chains[given->hash % CHAINS], *known = find(given);
	struct smi_name *added =
		known ? NULL : smi_arena_alloc(&arena, 1, sizeof(*added) + given->length + 1);

	if (!added)
		return known;
	SMI_STORE(last_id, last_id + 1);
	*added = (struct smi_name){ *chain, last_id, given->hash, given->length };
	memcpy(added->text, given->text, given->length);
	__atomic_store_n(chain, added, __ATOMIC_RELEASE);
	return added;
}

void smi_names_release(void)
{
	smi_arena_free(&arena);
}
