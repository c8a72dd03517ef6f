/* SPDX-License-Identifier: MIT */
/* A recorder's memory and nodes. All is faulted in when it is mapped, and nothing is ever freed. */
#include <string.h>

#include "base/wiped.h"
#include "region/recorder.h"

enum {
	CHUNK_BYTES = 32 << 10,
	LINE_BYTES = 64,
	ROW_BYTES = SMI_ROW_SIZE * sizeof(uint64_t),
	ROWS_PER_NODE = 16,
	STACK_BYTES = 6 << 10
};

static void *take_from(struct smi_room *room, size_t bytes)
{
	bytes = smi_round_up(bytes, LINE_BYTES);
	if (bytes >= CHUNK_BYTES)
		return smi_map_wiped(bytes, bytes);
	if (bytes > room->bytes) {
		char *chunk = smi_map_wiped(CHUNK_BYTES, CHUNK_BYTES);

		if (!chunk)
			return NULL;
		room->next = chunk;
		room->bytes = CHUNK_BYTES;
	}
	room->next += bytes;
	room->bytes -= bytes;
	return room->next - bytes;
}

void *smi_allocate(struct smi_recorder *recorder, size_t bytes)
{
	return take_from(&recorder->other_room, bytes);
}

/* Spare rows form a queue, linked through their first word. */
static bool add_spare_row(struct smi_recorder *recorder)
{
	uint64_t *row = take_from(&recorder->row_room, ROW_BYTES);

	if (!row)
		return false;
	if (recorder->spare_row_count)
		memcpy(recorder->last_spare_row, &row, sizeof(row));
	else
		recorder->spare_rows = row;
	recorder->last_spare_row = row;
	recorder->spare_row_count++;
	recorder->row_count++;
	return true;
}

bool smi_rows_reserve(struct smi_recorder *recorder, size_t count)
{
	while (recorder->spare_row_count < count ||
	       recorder->row_count < ROWS_PER_NODE * recorder->node_count)
		if (!add_spare_row(recorder))
			return false;
	return true;
}

uint64_t *smi_row_take(struct smi_recorder *recorder)
{
	uint64_t *row = recorder->spare_rows;

	memcpy(&recorder->spare_rows, row, sizeof(recorder->spare_rows));
	recorder->spare_row_count--;
	*row = 0;
	return row;
}

static struct smi_node **chain_of(const struct smi_recorder *recorder,
				  const struct smi_node *parent, uint32_t hash)
{
	uint64_t key = ((uintptr_t)parent + hash) * UINT64_C(0x9e3779b97f4a7c15);

	return &recorder->table[key >> 32 & (recorder->table_size - 1)];
}

struct smi_node *smi_node_find(const struct smi_recorder *recorder, const struct smi_node *parent,
			       uint32_t hash, uint32_t id, const char *text)
{
	struct smi_node *node = *chain_of(recorder, parent, hash);

	while (node && (node->parent != parent ||
			(id ? node->id != id : strcmp(node->rest->name->text, text) != 0)))
		node = node->rest->chain;
	return node;
}

static void chain(struct smi_recorder *recorder, struct smi_node *node)
{
	struct smi_node **head = chain_of(recorder, node->parent, node->rest->name->hash);

	node->rest->chain = *head;
	*head = node;
}

static bool grow_table(struct smi_recorder *recorder)
{
	size_t size = recorder->table_size ? 2 * recorder->table_size : 64;
	struct smi_node **table = smi_allocate(recorder, size * sizeof(struct smi_node *));

	if (!table)
		return false;
	recorder->table = table;
	recorder->table_size = size;
	for (struct smi_node *node = recorder->root; node; node = node->rest->next)
		if (node->parent)
			chain(recorder, node);
	return true;
}

/* A name that has no node yet points at the root, which never matches as a child. */
static bool grow_named(struct smi_recorder *recorder, size_t id)
{
	size_t count = 2 * id + 32;
	struct smi_node **named = smi_allocate(recorder, count * sizeof(struct smi_node *));

	if (!named)
		return false;
	for (size_t i = 0; i < count; i++)
		named[i] = i < recorder->named_count ? recorder->named[i] : recorder->root;
	recorder->named = named;
	recorder->named_count = (uint32_t)count;
	return true;
}

static struct smi_node *add_node(struct smi_recorder *recorder, struct smi_node *parent,
				 const struct smi_name *name)
{
	size_t hardware = smi_config.hardware_count,
	       rows = (smi_config.slots - hardware) * SMI_ROWS;
	struct smi_node *node = take_from(
		&recorder->node_room,
		smi_node_bytes() + (SMI_QUIET_ROWS + hardware * SMI_ROWS) * sizeof(uint64_t *));
	struct smi_node_rest *rest =
		node ? smi_allocate(recorder, smi_rest_bytes() + rows * sizeof(uint64_t *)) : NULL;
	uint64_t **table;

	if (!rest)
		return NULL;
	/* No site has the id of a root. */
	*node = (struct smi_node){ .id = name ? name->id : UINT64_MAX,
				   .parent = parent,
				   .rest = rest };
	rest->name = name;
	rest->index = recorder->node_count++;
	rest->depth = parent ? parent->rest->depth + 1 : 0;
	table = (uint64_t **)((char *)node + smi_node_bytes());
	for (size_t i = 0; i <= smi_config.slots; i++) {
		if (i == 1 + hardware)
			table = (uint64_t **)((char *)rest + smi_rest_bytes());
		table += i == SMI_QUIET ? SMI_QUIET_ROWS : SMI_ROWS;
		node->series[i] =
			(struct smi_series){ .min = UINT64_MAX, .rows = table - (SMI_ROWS - 1) };
	}
	if (recorder->last)
		__atomic_store_n(&recorder->last->rest->next, node, __ATOMIC_RELEASE);
	recorder->last = node;
	return node;
}

_Static_assert(sizeof(struct smi_recorder) + SMI_MAX_SLOTS * sizeof(struct smi_track) <=
		       CHUNK_BYTES,
	       "a recorder fits in its first chunk");

struct smi_recorder *smi_recorder_new(void)
{
	size_t bytes = sizeof(struct smi_recorder) + smi_config.slots * sizeof(struct smi_track);
	struct smi_recorder *recorder = smi_map_wiped(CHUNK_BYTES, CHUNK_BYTES);

	if (!recorder)
		return NULL;
	recorder->other_room =
		(struct smi_room){ (char *)recorder + smi_round_up(bytes, LINE_BYTES),
				   CHUNK_BYTES - smi_round_up(bytes, LINE_BYTES) };
	recorder->root = add_node(recorder, NULL, NULL);
	recorder->strays = add_node(recorder, NULL, NULL);
	recorder->calibration = add_node(recorder, NULL, NULL);
	return recorder->root && recorder->strays && recorder->calibration && grow_table(recorder)
		       ? recorder
		       : NULL;
}

void smi_site_fill(struct selfmon_site *site, const struct smi_name *name)
{
	SMI_STORE(site->hash, name->hash);
	__atomic_store_n(&site->id, name->id, __ATOMIC_RELEASE);
}

/*
 * Faults in the stack now. The end of a loud call goes deeper into it, and must not be charged for
 * that fault.
 */
static SMI_NOINLINE void touch_stack(void)
{
	volatile char below[STACK_BYTES];

	for (size_t i = 0; i < sizeof(below); i += 1024)
		below[i] = 0;
}

struct smi_node *smi_node_get(struct smi_recorder *recorder, struct smi_node *parent,
			      struct selfmon_site *site, const char *text)
{
	struct smi_recorders *process = smi_recorders(false);
	const struct smi_name *name;
	struct smi_node *node;

	pthread_mutex_lock(&process->lock);
	name = smi_name_intern(text);
	pthread_mutex_unlock(&process->lock);
	if (!name)
		return NULL;
	if (site)
		smi_site_fill(site, name);
	touch_stack();
	node = smi_node_find(recorder, parent, name->hash, name->id, text);
	if (node || !smi_has_room(recorder, parent))
		return node;
	if ((name->id >= recorder->named_count && !grow_named(recorder, name->id)) ||
	    (recorder->node_count >= recorder->table_size / 2 && !grow_table(recorder)) ||
	    !smi_rows_reserve(recorder, smi_config.slots + SMI_SPARE_ROWS))
		return NULL;
	node = add_node(recorder, parent, name);
	if (node)
		chain(recorder, node);
	return node;
}
