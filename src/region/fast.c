/* SPDX-License-Identifier: MIT */
/*
 * The fast path: a quiet call of a region that has been seen before. A begin reads the counters
 * last and an end reads them first, so that little of the library lies between. The set is
 * refreshed only while its recorder is held, so the plan's stamp needs no check here.
 */
#include "region/wrapped.h"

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

SMI_ALWAYS_INLINE struct selfmon_scope *begin_slowly(SMI_BEGIN_PARAMETERS)
{
	if (smi_has_wrapped)
		return SMI_KEEPING_VECTORS(smi_begin_missed, plan, scope, node, recorder);
	return smi_begin_missed(plan, scope, node, recorder);
}

SMI_ALWAYS_INLINE void end_slowly(void (*finish)(struct smi_recorder *),
				  struct smi_recorder *recorder)
{
	if (smi_has_wrapped)
		SMI_KEEPING_VECTORS(finish, recorder, NULL, NULL, NULL);
	else
		finish(recorder);
}

/* NOLINTBEGIN(clang-analyzer-core.*): it cannot tell that the set has the configured events */
SMI_ALWAYS_INLINE struct selfmon_scope *begin(SMI_BEGIN_PARAMETERS, struct shape shape)
{
	struct smi_places starts = { &node->series[1].start,
				     sizeof(*node->series) / sizeof(uint64_t) };
	uint64_t ticks = smi_arch_ticks();

	smi_set_state(node, ticks);
	scope->start = ticks;
	if (SMI_UNLIKELY(ticks - recorder->clock.anchor >= recorder->clock.horizon) ||
	    !is_quiet(recorder, shape) || !read_hardware(recorder, plan, shape, starts))
		return begin_slowly(plan, scope, node, recorder);
	smi_hand_back(recorder, node);
	return scope;
}

/* Adds a call, if that changes only sums and buckets. Returns false otherwise. */
SMI_ALWAYS_INLINE bool add_plain(struct smi_recorder *recorder, struct smi_node *node,
				 const uint64_t *edge, size_t count)
{
	uint64_t values[1 + SMI_MAX_REGISTERS], places[1 + SMI_MAX_REGISTERS],
		steps = node->steps + 1;
	struct smi_row *rows[1 + SMI_MAX_REGISTERS];
	unsigned room[1 + SMI_MAX_REGISTERS];
	struct smi_node *parent = node->parent;
	uint64_t *band;

	SMI_UNROLLED_FOR(i, count) {
		struct smi_series seen = node->series[i];

		/* Without this, the compiler delays the second load and cannot pair the two. */
		__asm__("" : "+r"(seen.start), "+r"(seen.rows));
		__asm__("" : "+r"(seen.min), "+r"(seen.window));
		values[i] = i ? edge[i] - seen.start
			      : smi_span_ns(&recorder->clock, edge[0] - seen.start);
		if ((!i && SMI_UNLIKELY(edge[0] - seen.start >= recorder->clock.horizon)) ||
		    SMI_UNLIKELY(values[i] - seen.min >= seen.window))
			return false;
		rows[i] = *smi_series_locate(&seen, values[i], &places[i]);
		room[i] = rows[i]->room[places[i]];
		if (SMI_UNLIKELY(!room[i]))
			return false;
	}
	node->steps = steps;
	SELFMON_HOT_BARRIER();
	smi_set_state(node, SMI_CLOSED);
	smi_node_settle(node, count);
	parent->unsettled = steps;
	SMI_UNROLLED_FOR(i, count) {
		/* This keeps the compiler from computing the address apart. */
		__asm__("" : "+r"(places[i]));
		rows[i]->room[places[i]] = (uint16_t)(room[i] - 1);
		smi_series_sum(&node->series[i], &parent->series[i], values[i]);
	}
	band = &rows[0]->sums[places[0] / SMI_BAND_BUCKETS * (count - 1)];
	SMI_UNROLLED_FOR(i, count - 1)
		band[i] += values[i + 1];
	SELFMON_HOT_BARRIER();
	node->steps = steps + 1;
	smi_hand_back(recorder, parent);
	return true;
}

SMI_ALWAYS_INLINE void end(SMI_END_PARAMETERS, struct shape shape)
{
	uint64_t edge[1 + SMI_MAX_REGISTERS];
	size_t count = 1 + smi_or_else(shape.hardware, recorder->register_count);
	bool quiet;

	if (!read_hardware(recorder, plan, shape, SMI_DENSE(edge + 1))) {
		end_slowly(smi_end_missed, recorder);
		return;
	}
	edge[0] = smi_arch_ticks();
	quiet = is_quiet(recorder, shape);
	if (quiet && add_plain(recorder, node, edge, count))
		return;
	recorder->edge.kind = quiet ? SMI_EDGE_QUIET : SMI_EDGE_LOUD;
	/* A plain copy could become a call of memcpy(), which uses vector registers. */
	SMI_UNROLLED_FOR(i, count)
		SMI_STORE(recorder->edge.values[i], edge[i]);
	end_slowly(smi_finish_slow, recorder);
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
		return begin(plan, scope, node, recorder,                                          \
			     (struct shape){ hardware, watched, guarded });                        \
	}                                                                                          \
	static void end_##hardware##watched##guarded(SMI_END_PARAMETERS)                           \
	{                                                                                          \
		end(recorder, node, plan, (struct shape){ hardware, watched, guarded });           \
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
		recorder->measure_begin = begin_##hardware##watched##guarded;                      \
		recorder->end = end_##hardware##watched##guarded;                                  \
		return;                                                                            \
	}
	SHAPES(CHOOSE_SHAPE)
}
