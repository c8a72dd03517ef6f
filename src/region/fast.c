/* SPDX-License-Identifier: MIT */
/*
 * The entry points, and the fast path: a quiet call of a region that has been seen before. A begin
 * reads the counters last and an end reads them first, so that little of the library lies between.
 * The set is refreshed only while its recorder is held, so the plan's stamp needs no check here.
 */
#include "region/recorder.h"

/* The numbers of hardware events and of watched words, or SMI_ANY; and whether cores are mixed. */
struct shape {
	size_t hardware, watched, guarded;
};

#define ANY_SHAPE ((struct shape){ SMI_ANY, SMI_ANY, SMI_ANY })

SMI_ALWAYS_INLINE bool read_hardware(const struct smi_recorder *recorder, struct smi_plan *plan,
				     struct shape shape, struct smi_places out)
{
	size_t count = smi_or_else(shape.hardware, recorder->register_count);

	return !count || smi_plan_read_own_registers(plan, count, shape.guarded, out);
}

SMI_ALWAYS_INLINE bool is_quiet(const struct smi_recorder *recorder, struct shape shape)
{
	const struct smi_watch *watch = &recorder->watch;

	return smi_words_stand_still(watch->words, smi_or_else(shape.watched, watch->count),
				     &watch->sum);
}

/* NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that the set has the configured events */
SMI_ALWAYS_INLINE struct selfmon_scope *begin(SMI_BEGIN_PARAMETERS, struct shape shape)
{
	struct smi_places starts = { &node->series[1].start,
				     sizeof(*node->series) / sizeof(uint64_t) };
	uint64_t ticks = smi_arch_ticks();

	node->series[SMI_QUIET].start = ticks;
	if (SMI_UNLIKELY(ticks - recorder->clock.anchor >= recorder->clock.horizon) ||
	    !is_quiet(recorder, shape) || !read_hardware(recorder, plan, shape, starts))
		return smi_begin_missed(plan, name, node, recorder);
	smi_hand_back(recorder, node);
	return (struct selfmon_scope *)node;
}

/* Adds a call, if that changes only sums and buckets. Returns false otherwise. */
SMI_ALWAYS_INLINE bool add_plain(struct smi_recorder *recorder, struct smi_node *node,
				 const uint64_t *edge, size_t count)
{
	uint64_t values[1 + SMI_MAX_REGISTERS];
	uint64_t *buckets[1 + SMI_MAX_REGISTERS], steps = node->steps + 1;
	struct smi_node *parent = node->parent;

	SMI_UNROLLED_FOR(i, count) {
		struct smi_series seen = node->series[i];

		/* Without this, the compiler delays the second load and cannot pair the two. */
		__asm__("" : "+r"(seen.start), "+r"(seen.rows));
		values[i] = i ? edge[i] - seen.start
			      : smi_span_ns(&recorder->clock, edge[0] - seen.start);
		if (!i && SMI_UNLIKELY(edge[0] - seen.start >= recorder->clock.horizon))
			return false;
		buckets[i] = smi_series_bucket(&seen, values[i]);
		if (SMI_UNLIKELY(!buckets[i]))
			return false;
	}
	node->steps = steps;
	SELFMON_HOT_BARRIER();
	smi_node_settle(node, count);
	parent->unsettled = steps;
	SMI_UNROLLED_FOR(i, count) {
		smi_series_sum(&node->series[i], &parent->series[i], values[i]);
		++*buckets[i];
	}
	SELFMON_HOT_BARRIER();
	node->steps = steps + 1;
	smi_hand_back(recorder, parent);
	return true;
}

SMI_ALWAYS_INLINE void end(void *key, const char *name, struct smi_recorder *recorder,
			   struct smi_node *node, struct smi_plan *plan, struct shape shape)
{
	uint64_t edge[1 + SMI_MAX_REGISTERS];
	size_t count = 1 + smi_or_else(shape.hardware, recorder->register_count);
	bool quiet;

	if (!read_hardware(recorder, plan, shape, SMI_DENSE(edge + 1))) {
		smi_end_missed(key, name, recorder, node);
		return;
	}
	edge[0] = smi_arch_ticks();
	quiet = is_quiet(recorder, shape);
	if (quiet && SMI_LIKELY(key == node) && add_plain(recorder, node, edge, count))
		return;
	recorder->edge.kind = quiet ? SMI_EDGE_QUIET : SMI_EDGE_LOUD;
	SMI_UNROLLED_FOR(i, count)
		recorder->edge.values[i] = edge[i];
	smi_finish_slow(key, name, recorder, node);
}

/* NOLINTEND(clang-analyzer-core.*) */

bool smi_fast_read(const struct smi_recorder *recorder, uint64_t *values)
{
	return read_hardware(recorder, recorder->plan, ANY_SHAPE, SMI_DENSE(values));
}

void smi_fast_peek(struct smi_recorder *recorder)
{
	struct smi_edge *edge = &recorder->edge;

	edge->kind = SMI_EDGE_NONE;
	if (!recorder->armed)
		return;
	if (!smi_fast_read(recorder, edge->values + 1)) {
		smi_reread_edge(recorder);
		return;
	}
	edge->values[0] = smi_arch_ticks();
	edge->kind = is_quiet(recorder, ANY_SHAPE) ? SMI_EDGE_QUIET : SMI_EDGE_LOUD;
}

/* The shapes that get code of their own. A watch is padded, so it also fits a longer shape. */
#define SOFTWARE_SHAPES(X) X(0, 2, 0) X(0, 4, 0)
#define HARDWARE_SHAPES(X) X(1, 2, 0) X(2, 0, 0) X(2, 2, 0) X(3, 2, 0) X(4, 2, 0) X(2, 2, 1)
#define SHAPES(X) SOFTWARE_SHAPES(X) HARDWARE_SHAPES(X) X(any, any, any)

static const size_t any = SMI_ANY;

#define DEFINE_SHAPE(hardware, watched, guarded)                                                   \
	static struct selfmon_scope *begin_##hardware##watched##guarded(SMI_BEGIN_PARAMETERS)      \
	{                                                                                          \
		return begin(plan, name, node, recorder,                                           \
			     (struct shape){ hardware, watched, guarded });                        \
	}                                                                                          \
	static void end_##hardware##watched##guarded(void *key, const char *name,                  \
						     struct smi_recorder *recorder,                \
						     struct smi_node *node, struct smi_plan *plan) \
	{                                                                                          \
		end(key, name, recorder, node, plan,                                               \
		    (struct shape){ hardware, watched, guarded });                                 \
	}

SHAPES(DEFINE_SHAPE)

static bool fits(const struct smi_recorder *recorder, struct shape shape)
{
	size_t count = recorder->register_count;

	return shape.hardware == SMI_ANY ||
	       (shape.hardware == count && shape.watched >= recorder->watch.count &&
		shape.guarded == (count && smi_plan_is_guarded(recorder->plan)));
}

void smi_fast_choose(struct smi_recorder *recorder)
{
#define CHOOSE_SHAPE(hardware, watched, guarded)                                                   \
	if (fits(recorder, (struct shape){ hardware, watched, guarded })) {                        \
		recorder->begin = begin_##hardware##watched##guarded;                              \
		recorder->end = end_##hardware##watched##guarded;                                  \
		return;                                                                            \
	}
	SHAPES(CHOOSE_SHAPE)
}

static SMI_NOINLINE struct selfmon_scope *begin_first(struct selfmon_site *site, const char *name,
						      uint64_t items)
{
	struct smi_node *parent = smi_attach() ? smi_take(smi_recorder) : NULL;

	if (parent)
		return smi_begin_lookup(site, name, items, smi_recorder, parent);
	if (smi_recorder->root)
		smi_drop(smi_recorder, SMI_DROP_REENTERED);
	return NULL;
}

/*
 * This is a separate function with this order of parameters, so that the fast path moves no
 * registers for it.
 */
static SMI_NOINLINE struct selfmon_scope *begin_by_text(uint64_t items, const char *name,
							struct smi_node *parent,
							struct smi_recorder *recorder)
{
	return smi_begin_lookup(NULL, name, items, recorder, parent);
}

SMI_ALWAYS_INLINE struct selfmon_scope *enter(struct selfmon_site *site, const char *name,
					      uint64_t items)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *parent = smi_take(recorder), *node;
	uint32_t id;

	if (SMI_UNLIKELY(!parent))
		return begin_first(site, name, items);
	if (SMI_UNLIKELY(!site))
		return begin_by_text(items, name, parent, recorder);
	id = SMI_LOAD(site->id);
	if (SMI_UNLIKELY(id >= recorder->named_count))
		return smi_begin_lookup(site, name, items, recorder, parent);
	node = recorder->named[id];
	if (SMI_UNLIKELY(node->parent != parent))
		return smi_begin_lookup(site, name, items, recorder, parent);
	smi_node_add_items(node, items);
	return recorder->begin(recorder->plan, name, node, recorder);
}

struct selfmon_scope *selfmon_site_begin(struct selfmon_site *site, const char *name)
{
	return enter(site, name, 0);
}

struct selfmon_scope *selfmon_site_begin_items(struct selfmon_site *site, const char *name,
					       uint64_t items)
{
	return enter(site, name, items);
}

void selfmon_region_begin(const char *name)
{
	if (SELFMON_IS_ON_())
		enter(NULL, name, 0);
}

void selfmon_scope_end(struct selfmon_scope *scope)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_take(recorder);

	if (SMI_LIKELY(node))
		recorder->end(scope, NULL, recorder, node, recorder->plan);
}

static SMI_NOINLINE void end_first(struct selfmon_site *site, const char *name)
{
	struct smi_node *node = smi_attach() ? smi_take(smi_recorder) : NULL;

	if (node)
		smi_end_slow(site, name, smi_recorder, node, smi_recorder->plan);
	else if (!SELFMON_IS_ON_() && !smi_is_at_work())
		SMI_STORE(selfmon_regions_idle_, 1);
}

/* While regions are off, an end matters only to a call that began before. */
static SMI_NOINLINE void end_by_search(struct selfmon_site *site, const char *name,
				       struct smi_recorder *recorder, struct smi_node *node)
{
	if (SMI_LIKELY(node->parent) || recorder->skipped || SELFMON_IS_ON_()) {
		recorder->end(site, name, recorder, node, recorder->plan);
		return;
	}
	/* The next begin calls smi_arm(), which clears selfmon_regions_idle_. */
	SMI_STORE(selfmon_regions_idle_, 1);
	recorder->begin = smi_begin_missed;
	smi_hand_back(recorder, node);
}

void selfmon_site_end(struct selfmon_site *site, const char *name)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = smi_take(recorder);

	if (SMI_UNLIKELY(!node))
		end_first(site, name);
	else if (SMI_UNLIKELY(SMI_LOAD(site->id) != node->id))
		end_by_search(site, name, recorder, node);
	else
		recorder->end(node, name, recorder, node, recorder->plan);
}

void selfmon_region_end(const char *name)
{
	selfmon_site_end(&smi_no_site, name ? name : SMI_NULL_NAME);
}

void selfmon_region_add_items(uint64_t items)
{
	struct smi_recorder *recorder = smi_recorder;
	struct smi_node *node = SMI_LOAD(recorder->current);

	if (node && !recorder->skipped && SELFMON_IS_ON_())
		smi_node_add_items(node, items);
}
