/* SPDX-License-Identifier: MIT */
/*
 * The slow path: every begin and end that the fast path gives up on. The recorder is held on entry.
 */
#include <string.h>

#include "region/recorder.h"

struct selfmon_site smi_no_site;

/* The scope of a call that has no node. */
static struct smi_node skipped_scope;

static struct selfmon_scope *skip(struct smi_recorder *recorder, struct smi_node *parent)
{
	smi_drop(recorder,
		 parent->rest->depth == SELFMON_RESULT_MAX_DEPTH ? SMI_DROP_DEEP : SMI_DROP_LIMIT);
	recorder->skipped++;
	SMI_STORE(selfmon_regions_idle_, 0);
	recorder->begin = smi_begin_slow;
	recorder->end = smi_end_slow;
	smi_hand_back(recorder, parent);
	return (struct selfmon_scope *)&skipped_scope;
}

static struct selfmon_scope *begin_loud(struct smi_recorder *recorder, struct smi_node *node)
{
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		node->rest->slots[slot].start = recorder->tracks[slot].total;
	node->rest->start_ns = recorder->tracks[0].raw.value;
	node->rest->slow = true;
	node->series[SMI_QUIET].start = SMI_LOUD_START;
	SMI_STORE(recorder->at, node);
	smi_hand_back(recorder, node);
	return (struct selfmon_scope *)node;
}

struct selfmon_scope *smi_begin_slow(SMI_BEGIN_PARAMETERS)
{
	if (recorder->skipped) {
		node->items.now = node->items.settled;
		return skip(recorder, node->parent);
	}
	SMI_STORE(recorder->at, node->parent);
	recorder->edge.kind = SMI_EDGE_NONE;
	smi_totals_update(recorder);
	return begin_loud(recorder, node);
}

/*
 * The fast path is tried again only once, because under a tracer every try meets a context switch.
 */
struct selfmon_scope *smi_begin_missed(SMI_BEGIN_PARAMETERS)
{
	bool again = recorder->missed == node && recorder->missed_steps == node->steps;

	smi_fast_peek(recorder);
	SMI_STORE(recorder->at, node->parent);
	smi_totals_update(recorder);
	smi_skip_own_work(recorder);
	if (again || !recorder->armed)
		return begin_loud(recorder, node);
	recorder->missed = node;
	recorder->missed_steps = node->steps;
	return recorder->begin(recorder->plan, name, node, recorder);
}

static struct smi_node *make_node(struct smi_recorder *recorder, struct smi_node *parent,
				  struct selfmon_site *site, const char *name)
{
	struct smi_node *node;

	smi_pause(recorder);
	node = smi_node_get(recorder, parent, site, name);
	smi_resume(recorder);
	return node;
}

struct selfmon_scope *smi_begin_lookup(struct selfmon_site *site, const char *name, uint64_t items,
				       struct smi_recorder *recorder, struct smi_node *parent)
{
	uint32_t id = site ? __atomic_load_n(&site->id, __ATOMIC_ACQUIRE) : 0;
	struct smi_node *node = NULL;

	if (recorder->skipped)
		return skip(recorder, parent);
	name = name ? name : SMI_NULL_NAME;
	if (id || !site)
		node = smi_node_find(recorder, parent,
				     id ? SMI_LOAD(site->hash) : smi_name_hash(name), id, name);
	if (!node && (smi_has_room(recorder, parent) || (site && !id))) {
		SMI_STORE(recorder->at, parent);
		smi_fast_peek(recorder);
		node = make_node(recorder, parent, site, name);
	}
	if (!node)
		return skip(recorder, parent);
	recorder->named[node->id] = node;
	node->rest->by_text = !site;
	smi_node_add_items(node, items);
	return recorder->begin(recorder->plan, name, node, recorder);
}

void smi_unwind(struct smi_recorder *recorder, const struct smi_node *node)
{
	for (struct smi_node *open = recorder->at; open != node; open = open->parent) {
		for (size_t i = 0; i <= smi_config.slots; i++)
			open->series[i].nested.now = open->series[i].nested.settled;
		open->items.now = open->items.settled;
		smi_drop(recorder, SMI_DROP_UNENDED);
		SMI_STORE(recorder->at, open->parent);
	}
}

static struct smi_node *find_open(struct smi_node *node, const void *key, const char *name)
{
	uint32_t id;

	if (!name || node == key) {
		while (node->parent && node != key)
			node = node->parent;
	} else {
		id = SMI_LOAD(((const struct selfmon_site *)key)->id);
		while (node->parent &&
		       (id ? node->id != id : strcmp(node->rest->name->text, name) != 0))
			node = node->parent;
	}
	return node->parent ? node : NULL;
}

static void count_stray(struct smi_recorder *recorder, const void *key, const char *name)
{
	const struct smi_node *scope = key;
	struct smi_node *node;

	/*
	 * A zeroed scope began before a fork. An end by name is not unmatched while regions are
	 * off, as its begin was skipped.
	 */
	if (name ? !SELFMON_IS_ON_() : !scope->rest)
		return;
	name = name ? name : scope->rest->name->text;
	node = smi_node_find(recorder, recorder->strays, smi_name_hash(name), 0, name);
	if (!node && smi_has_room(recorder, recorder->strays))
		node = make_node(recorder, recorder->strays, NULL, name);
	if (node)
		node->steps += 2;
	else
		smi_drop(recorder, SMI_DROP_LIMIT);
}

static bool is_quiet(const struct smi_recorder *recorder, const struct smi_node *node)
{
	return recorder->edge.kind == SMI_EDGE_QUIET &&
	       recorder->edge.values[0] - node->series[SMI_QUIET].start < recorder->clock.horizon;
}

static void end_call(struct smi_recorder *recorder, struct smi_node *node)
{
	smi_unwind(recorder, node);
	if (recorder->spare_row_count < smi_config.slots) {
		/* The memory ran out earlier, and has not come back. */
		smi_unwind(recorder, node->parent);
		return;
	}
	if (is_quiet(recorder, node)) {
		smi_record_quiet(recorder);
	} else {
		smi_totals_update(recorder);
		smi_record_loud(recorder);
		smi_skip_own_work(recorder);
	}
	SMI_STORE(recorder->at, node->parent);
}

/* Prepares for the next call, without charging the work to any region. */
static void tidy_up(struct smi_recorder *recorder, struct selfmon_site *site,
		    const struct smi_node *node)
{
	smi_fast_peek(recorder);
	smi_pause(recorder);
	if (site)
		smi_site_fill(site, node->rest->name);
	smi_rows_reserve(recorder, smi_config.slots + SMI_SPARE_ROWS);
	smi_resume(recorder);
}

void smi_finish_slow(void *key, const char *name, struct smi_recorder *recorder,
		     struct smi_node *node)
{
	struct selfmon_site *site = name && key != node && key != &smi_no_site ? key : NULL;

	SMI_STORE(recorder->at, node);
	node = find_open(node, key, name);
	if (!node) {
		count_stray(recorder, key, name);
	} else {
		node->rest->by_name = name;
		end_call(recorder, node);
		site = site && !SMI_LOAD(site->id) ? site : NULL;
		if (site || recorder->spare_row_count < smi_config.slots)
			tidy_up(recorder, site, node);
	}
	if (recorder->edge.reread)
		smi_totals_update(recorder);
	smi_hand_back(recorder, recorder->at);
}

void smi_end_missed(void *key, const char *name, struct smi_recorder *recorder,
		    struct smi_node *node)
{
	smi_reread_edge(recorder);
	smi_finish_slow(key, name, recorder, node);
}

void smi_end_slow(void *key, const char *name, struct smi_recorder *recorder, struct smi_node *node,
		  struct smi_plan *plan)
{
	(void)plan;
	recorder->edge.kind = SMI_EDGE_NONE;
	if (key == &skipped_scope || (name && recorder->skipped)) {
		if (recorder->skipped && !--recorder->skipped)
			smi_arm(recorder);
		smi_hand_back(recorder, node);
		return;
	}
	/* A longjmp has left the skipped calls. */
	recorder->skipped = 0;
	smi_finish_slow(key, name, recorder, node);
}
