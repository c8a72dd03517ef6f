/* SPDX-License-Identifier: MIT */
/* Works out the library's own part of each figure, from the costs that a thread has measured. */
#include <math.h>

#include "region/copy.h"

/* What a region's children add up to, in one event. */
struct children {
	double sum, net;
	bool sampled;
};

static void add_cost(const struct smi_cost *cost, double calls, struct selfmon_result_measure *own,
		     struct selfmon_result_measure *parent, double share)
{
	own->overhead += calls * cost->inner;
	own->self_overhead += calls * cost->inner;
	own->noise += calls * cost->inner_noise;
	if (!parent)
		return;
	parent->overhead += share * calls * cost->outer;
	parent->self_overhead += share * calls * (cost->outer - cost->inner);
	parent->noise += share * calls * cost->outer_noise;
}

/* Returns the share of a region's nested calls that ran inside its finished calls. */
static double finished_share(const struct smi_share *share)
{
	return share->nested[0] < share->children_ns ? share->nested[0] / share->children_ns : 1;
}

static void count_calls(double calls[SMI_WAYS], const struct selfmon_result_region *region,
			const struct smi_share *share)
{
	double fast = (double)(region->calls - region->skipped_calls) - share->slow_calls;

	memset(calls, 0, SMI_WAYS * sizeof(*calls));
	calls[SMI_SLOW] = share->slow_calls;
	calls[SMI_WEIGHTED | share->way] = fmin(share->weighted_calls, fast);
	calls[SMI_SKIPPED | share->way] = (double)region->skipped_calls;
	fast -= calls[SMI_WEIGHTED | share->way];
	calls[SMI_BY_NAME_AND_TEXT] = fmin(share->searches, fast);
	calls[share->way] += fast - fmin(share->searches, fast) + share->resumptions;
}

/*
 * An estimate holds the cost of measuring the skipped calls too, which nobody has paid. Measuring a
 * call also disturbs it, which no number of samples can make up for.
 */
static void add_imagined_cost(struct selfmon_result_measure *own, const struct smi_cost *costs,
			      const double calls[SMI_WAYS], enum smi_way way)
{
	const struct smi_cost *cost =
		&costs[calls[SMI_SLOW] > calls[SMI_WEIGHTED | way] ? SMI_SLOW : SMI_WEIGHTED | way];

	add_cost(cost, calls[SMI_SKIPPED | way], own, NULL, 0);
	own->margin += calls[SMI_SKIPPED | way] * cost->inner_noise;
}

/* Where calls were skipped, the estimates of the children take the place of their sums. */
static void estimate_self(struct selfmon_result_measure *own, const struct children *children,
			  double nested, double share)
{
	double in_tasks = fmax(0, nested - share * children->sum);
	double self = fmax(0, selfmon_measure_net(own) - share * children->net - in_tasks);

	if (selfmon_measure_total(own) > 0)
		own->self = (uint64_t)fmin((self + own->self_overhead) * (double)own->sum /
						   selfmon_measure_total(own),
					   (double)own->sum);
}

/*
 * This works from the leaves up, so that the cost of nested calls is known before their parent's.
 */
static void add_costs(const struct smi_copy *copy, struct selfmon_result_tree *tree,
		      const struct smi_share *shares, size_t event, struct children *children)
{
	const struct smi_cost *costs = copy->facts->tracks[smi_slot_at(copy, event)].costs;

	memset(children, 0, tree->count * sizeof(*children));
	for (size_t at = tree->count; at--;) {
		const struct selfmon_result_region *region = &tree->regions[at];
		size_t up = region->parent;
		struct selfmon_result_measure *own = &region->measures[event];
		struct selfmon_result_measure *parent =
			up == SELFMON_NO_PARENT ? NULL : &tree->regions[up].measures[event];
		double share = parent && tree->regions[up].calls ? finished_share(&shares[up]) : 0;
		double calls[SMI_WAYS];

		if (parent) {
			parent->overhead += share * own->overhead;
			parent->noise += share * own->noise;
		}
		count_calls(calls, region, &shares[at]);
		for (unsigned way = 0; way < SMI_WAYS; way++)
			if (calls[way] > 0)
				add_cost(&costs[way], calls[way], own, parent, share);
		if (!smi_has_value(own->status))
			continue;
		add_imagined_cost(own, costs, calls, shares[at].way);
		if (region->skipped_calls || children[at].sampled)
			estimate_self(own, &children[at],
				      shares[at].nested[smi_slot_at(copy, event)],
				      finished_share(&shares[at]));
		if (!parent)
			continue;
		children[up].sum += (double)own->sum;
		children[up].net += selfmon_measure_net(own);
		children[up].sampled |= region->skipped_calls != 0;
	}
}

void smi_copy_costs(struct smi_copy *copy, struct selfmon_result_tree *tree,
		    const struct smi_share *shares, struct smi_arena *arena)
{
	struct children *children = smi_arena_alloc(arena, tree->count, sizeof(*children));
	double calls[SMI_WAYS];

	for (size_t i = 0; children && i < copy->result->event_count; i++)
		add_costs(copy, tree, shares, i, children);
	for (size_t at = 0; at < tree->count; at++) {
		count_calls(calls, &tree->regions[at], &shares[at]);
		for (unsigned way = 0; way < SMI_WAYS; way++)
			*(smi_way_kind(way) == SMI_SKIPPED ? &copy->skipped_overhead_ns
							   : &copy->overhead_ns) +=
				calls[way] * copy->facts->tracks[0].costs[way].outer;
	}
}
