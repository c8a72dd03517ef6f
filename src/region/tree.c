/* SPDX-License-Identifier: MIT */
/* Finding and making the nodes of a recorder. */
#include "region/progress.h"
#include "region/store.h"

enum {
	STACK_BYTES = 3 << 10
};

static void chain(struct smi_recorder *recorder, struct smi_node *node)
{
	struct smi_node **head = smi_chain_of(recorder, node->parent, node->rest->name->hash);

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

/* The tables of rows follow the node. */
static void start_series(struct smi_node *node, size_t with_tables)
{
	struct smi_row **table = (struct smi_row **)((char *)node + smi_node_bytes());

	for (size_t i = 0; i <= smi_config.slots; i++)
		node->series[i].min = UINT64_MAX;
	for (size_t i = 0; i < with_tables; i++) {
		for (size_t row = 0; row < SMI_TABLE_ROWS; row++)
			*table++ = (struct smi_row *)(uintptr_t)&smi_no_row;
		node->series[i].rows = table - (SMI_ROWS - 1);
	}
	smi_set_state(node, SMI_CLOSED);
}

static struct smi_node *add_node(struct smi_recorder *recorder, struct smi_node *parent,
				 const struct smi_name *name)
{
	size_t tables = parent ? 1 + smi_config.hardware_count : 0;
	size_t sampling = smi_config.budget > 0 ? smi_sampling_bytes() : 0;
	struct smi_node *node = smi_allocate_hot(
		recorder, smi_node_bytes() + tables * SMI_TABLE_ROWS * sizeof(struct smi_row *));
	struct smi_node_rest *rest =
		node ? smi_allocate(recorder, smi_rest_bytes() + sampling) : NULL;

	if (!rest)
		return NULL;
	/* No site has the id of a root. */
	*node = (struct smi_node){ .id = name ? name->id : UINT32_MAX,
				   .parent = parent,
				   .rest = rest,
				   .frame = SMI_NO_FRAME,
				   .own = { .node = node } };
	*rest = (struct smi_node_rest){
		.name = name,
		.recorder = recorder,
		.index = (uint32_t)recorder->node_count++,
		.depth = parent ? parent->rest->depth + 1 : 0,
		.sampling = sampling ? (void *)((char *)rest + smi_rest_bytes()) : NULL,
		.weight = 1,
	};
	start_series(node, tables);
	if (recorder->last)
		__atomic_store_n(&recorder->last->rest->next, node, __ATOMIC_RELEASE);
	recorder->last = node;
	return node;
}

struct smi_recorder *smi_recorder_new(void)
{
	struct smi_recorder *recorder = smi_recorder_map();

	if (!recorder)
		return NULL;
	recorder->root = recorder->first = recorder->at = add_node(recorder, NULL, NULL);
	recorder->tasks = add_node(recorder, NULL, NULL);
	recorder->strays = add_node(recorder, NULL, NULL);
	recorder->calibration = add_node(recorder, NULL, NULL);
	recorder->scratch = smi_allocate(recorder, smi_progress_bytes());
	recorder->counts = smi_allocate(recorder, smi_config.slots * sizeof(*recorder->counts));
	if (recorder->root && recorder->tasks && recorder->strays && recorder->calibration &&
	    recorder->scratch && recorder->counts && grow_table(recorder))
		return recorder;
	smi_recorder_unmap(recorder);
	return NULL;
}

void smi_site_fill(struct smi_recorder *recorder, struct selfmon_site *site,
		   const struct smi_name *name)
{
	if (SMI_LOAD(site->id))
		return;
	smi_pause_now(recorder);
	SMI_STORE(site->hash, name->hash);
	__atomic_store_n(&site->id, name->id, __ATOMIC_RELEASE);
	smi_resume(recorder);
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

static struct smi_node *make_node(struct smi_recorder *recorder, struct smi_node *parent,
				  const struct smi_given *given)
{
	SMI_UNINTERRUPTED;
	pthread_mutex_t *lock = &smi_recorders(false)->lock;
	const struct smi_name *name;
	struct smi_node *node;

	pthread_mutex_lock(lock);
	name = smi_name_intern(given);
	pthread_mutex_unlock(lock);
	/* The list of names stays private, as a forked child needs it. */
	if (name && smi_recorders(false)->is_shared) {
		size_t bytes = sizeof(*name) + name->length + 1;
		void *copy = smi_allocate(recorder, bytes);

		name = copy ? memcpy(copy, name, bytes) : NULL;
	}
	if (!name || (name->id >= recorder->named_count && !grow_named(recorder, name->id)) ||
	    (recorder->node_count >= recorder->table_size / 2 && !grow_table(recorder)))
		return NULL;
	node = add_node(recorder, parent, name);
	if (node)
		chain(recorder, node);
	smi_reserve_rows(recorder);
	return node;
}

struct smi_node *smi_node_get(struct smi_recorder *recorder, struct smi_node *parent,
			      const struct smi_given *name)
{
	struct smi_node *node = parent ? smi_node_find(recorder, parent, 0, name) : NULL;

	if (node || !parent)
		return node;
	smi_pause_now(recorder);
	node = make_node(recorder, parent, name);
	touch_stack();
	smi_resume(recorder);
	return node;
}

bool smi_node_fits(const struct smi_recorder *recorder, const struct smi_given *name, bool literal)
{
	return !smi_tree_is_full(recorder) && smi_name_fits(name, literal);
}

struct smi_node *smi_overflow_node(struct smi_recorder *recorder, const struct smi_given *name,
				   bool literal)
{
	struct smi_given overflow = smi_give(SMI_OVERFLOW, SMI_TO_ZERO);
	struct smi_given other = smi_give(SMI_OTHER, SMI_TO_ZERO);

	return smi_node_get(recorder, smi_node_get(recorder, recorder->root, &overflow),
			    literal && smi_name_fits(name, true) ? name : &other);
}

struct smi_node *smi_node_within_limits(struct smi_recorder *recorder, struct smi_node *parent,
					const struct smi_name *name)
{
	struct smi_given given = smi_given_of(name);
	struct smi_node *node = parent ? smi_node_find(recorder, parent, name->id, &given) : NULL;

	if (node || !parent)
		return node;
	return smi_tree_is_full(recorder) ? smi_overflow_node(recorder, &given, false)
					  : smi_node_get(recorder, parent, &given);
}
