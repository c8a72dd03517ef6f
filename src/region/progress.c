/* SPDX-License-Identifier: MIT */
/* Lifting an open call out of its node, and the memory for that. */
#include "region/progress.h"

__attribute__((no_sanitize("thread"))) void smi_copy_words(void *to, const void *from, size_t bytes)
{
	typedef uint64_t word __attribute__((may_alias));

	for (size_t i = 0; i < bytes / sizeof(word); i++)
		((word *)to)[i] = ((const volatile word *)from)[i];
}

void smi_progress_clear(struct smi_progress *progress)
{
	smi_set_use(progress, SMI_UNUSED);
	memset(&progress->next, 0, smi_progress_bytes() - offsetof(struct smi_progress, next));
}

static struct smi_progress *make(struct smi_recorder *recorder)
{
	struct smi_progress *progress = smi_take_room(recorder, smi_progress_bytes());

	if (!progress) {
		smi_pause_now(recorder);
		progress = smi_allocate(recorder, smi_progress_bytes());
		smi_resume(recorder);
	}
	smi_keep_row_room(recorder);
	if (!progress)
		return NULL;
	progress->owner = recorder;
	progress->next_owned = recorder->owned;
	__atomic_store_n(&recorder->owned, progress, __ATOMIC_RELEASE);
	return progress;
}

struct smi_progress *smi_progress_new(struct smi_recorder *recorder)
{
	struct smi_progress *progress = recorder->unused;

	if (!progress)
		progress = __atomic_exchange_n(&recorder->returned, NULL, __ATOMIC_ACQUIRE);
	if (!progress)
		return make(recorder);
	recorder->unused = progress->next;
	SELFMON_HOT_BARRIER();
	smi_progress_clear(progress);
	return progress;
}

/* It goes back to its owner, or a thread that only begins tasks would need ever more memory. */
void smi_progress_free(struct smi_progress *progress)
{
	struct smi_recorder *owner = progress->owner;

	smi_set_use(progress, SMI_UNUSED);
	if (owner == smi_recorder) {
		progress->next = owner->unused;
		SELFMON_HOT_BARRIER();
		owner->unused = progress;
		return;
	}
	progress->next = SMI_LOAD(owner->returned);
	while (!__atomic_compare_exchange_n(&owner->returned, &progress->next, progress, true,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED))
		continue;
}

void smi_total_add(struct smi_total *sum, const struct smi_total *start,
		   const struct smi_total *end)
{
	uint64_t running = smi_growth(start->running, end->running);

	sum->value += smi_growth(start->value, end->value);
	sum->enabled +=
		running + smi_growth(start->enabled - start->running, end->enabled - end->running);
	sum->running += running;
	sum->failures += end->failures - start->failures;
}

static void add_quiet_span(const struct smi_recorder *recorder, const struct smi_node *node,
			   struct smi_progress *progress, struct smi_node *credit)
{
	const uint64_t *edge = recorder->edge.values;
	uint64_t ns = smi_span_ns(&recorder->clock, edge[0] - smi_state_of(node));

	if (!progress->start_ns)
		progress->start_ns = smi_ticks_to_ns(&recorder->clock, smi_state_of(node));
	progress->quiet_ns += ns;
	credit->series[SMI_QUIET].nested.now += ns;
	for (size_t slot = 1; slot <= recorder->register_count; slot++) {
		progress->parts[slot].total.value += edge[slot] - node->series[slot].start;
		credit->series[slot].nested.now += edge[slot] - node->series[slot].start;
	}
}

static void add_loud_span(const struct smi_recorder *recorder, const struct smi_node *node,
			  struct smi_progress *progress, struct smi_node *credit)
{
	if (!progress->start_ns)
		progress->start_ns = node->rest->start_ns;
	progress->slow |= node->rest->slow;
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		struct smi_total *sum = &progress->parts[slot].total;
		struct smi_total end = recorder->tracks[slot].total;
		uint64_t before = sum->value;

		end.value -= recorder->tracks[slot].late;
		smi_total_add(sum, &node->rest->slots[slot].start, &end);
		credit->series[smi_series_of(slot)].nested.now += sum->value - before;
	}
}

static void take_nested(struct smi_node *node, struct smi_progress *progress)
{
	node->unsettled = 0;
	progress->items += smi_running_take(&node->items);
	progress->quiet_nested += smi_running_take(&node->series[SMI_QUIET].nested);
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		progress->parts[slot].nested +=
			smi_running_take(&node->series[smi_series_of(slot)].nested);
}

void smi_progress_identify(struct smi_progress *progress, struct smi_node *node)
{
	SMI_STORE(progress->node, node);
	progress->origin = node;
	progress->scope = smi_variable_of(node);
	progress->hash = node->rest->name->hash;
	progress->weight = smi_state_of(node) == SMI_UNMEASURED ? 0 : node->rest->weight;
}

struct smi_progress *smi_lift(struct smi_recorder *recorder, struct smi_node *node,
			      struct smi_progress *fresh, struct smi_node *credit)
{
	struct smi_node_rest *rest = node->rest;
	struct smi_progress *progress = rest->carried ? rest->carried : fresh;
	uint64_t state = smi_state_of(node);

	/* The root of tasks serves as a dummy, as nothing reads its sums. */
	credit = credit ? credit : recorder->tasks;
	credit->unsettled = 1;
	if (!rest->carried)
		smi_progress_identify(progress, node);
	if (state == SMI_LOUD)
		add_loud_span(recorder, node, progress, credit);
	else if (state < SMI_CLOSED)
		add_quiet_span(recorder, node, progress, credit);
	if (node->unsettled)
		take_nested(node, progress);
	rest->carried = NULL;
	smi_set_state(node, SMI_CLOSED);
	return progress;
}

void smi_progress_spread(struct smi_progress *progress)
{
	for (size_t slot = 0; slot < smi_config.slots; slot++) {
		struct smi_part *part = &progress->parts[slot];

		part->total.enabled += progress->quiet_ns;
		part->total.running += progress->quiet_ns;
		if (smi_config.is_clock[slot]) {
			part->total.value += progress->quiet_ns;
			part->nested += progress->quiet_nested;
		}
	}
	progress->quiet_ns = progress->quiet_nested = 0;
}
