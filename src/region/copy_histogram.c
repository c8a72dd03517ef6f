/* SPDX-License-Identifier: MIT */
/* Turns the rows of a node into the buckets and the bands of a region. */
#include "region/copy.h"

enum {
	FAST_PERCENT = 85
};

/* The rows of one histogram by their indexes, the wide ones after the others. */
struct rows {
	const struct smi_row *at[2 * SMI_ROWS];
	uint64_t present[2]; /* masks of those that are set */
	unsigned end;        /* of the rows that are not wide */
};

/* The list is the node's own, as a row may have been added since the node was copied. */
static void find_rows(struct rows *rows, struct smi_row *const *head)
{
	const struct smi_row *list = __atomic_load_n(head, __ATOMIC_ACQUIRE);

	rows->present[0] = rows->present[1] = rows->end = 0;
	/* These two fields never change once a row is in the list. */
	for (; list; list = list->next) {
		rows->at[list->index] = list;
		rows->present[list->index / SMI_ROWS] |= SMI_BIT(list->index % SMI_ROWS);
		if (list->index < SMI_ROWS && list->index >= rows->end)
			rows->end = list->index + 1;
	}
}

/* Adds one row's counts to an array of SMI_ROW_SIZE. Returns their sum. */
static uint64_t add_row(uint64_t *counts, const struct rows *rows, unsigned index)
{
	uint64_t wide[SMI_ROW_SIZE], all = 0;
	_Alignas(uint64_t) uint16_t room[SMI_ROW_SIZE];

	if (!(rows->present[0] & SMI_BIT(index)))
		return 0;
	smi_copy_words(room, rows->at[index]->room, sizeof(room));
	for (size_t i = 0; i < SMI_ROW_SIZE; i++) {
		counts[i] += (uint16_t)(SMI_FULL_COUNT - room[i]);
		all += (uint16_t)(SMI_FULL_COUNT - room[i]);
	}
	if (!(rows->present[1] & SMI_BIT(index)))
		return all;
	smi_copy_words(wide, rows->at[SMI_ROWS + index]->sums, sizeof(wide));
	for (size_t i = 0; i < SMI_ROW_SIZE; i++) {
		counts[i] += wide[i];
		all += wide[i];
	}
	return all;
}

/*
 * The buckets are read after the sums, so they may hold a few later calls. Any outside the minimum
 * and maximum are left out.
 */
static void copy_buckets(const struct smi_copy *copy, struct selfmon_result_measure *measure,
			 const struct smi_node_copy *from, size_t slot, const struct rows *quiet)
{
	unsigned first = smi_bucket_index(measure->min), last = smi_bucket_index(measure->max);
	uint64_t *counts = copy->counts, unused[SMI_ROW_SIZE] = { 0 };
	struct rows loud;
	size_t used = 0;

	find_rows(&loud, &from->source->rest->slots[slot].rows);
	for (unsigned row = first / SMI_ROW_SIZE; row <= last / SMI_ROW_SIZE; row++) {
		uint64_t *own = counts + (size_t)row * SMI_ROW_SIZE;

		memset(own, 0, SMI_ROW_SIZE * sizeof(*counts));
		add_row(own, &loud, row);
		if (smi_config.is_clock[slot])
			add_row(own, quiet, row);
	}
	for (unsigned row = 0;
	     !smi_config.is_clock[slot] && !smi_is_hardware(slot) && row < quiet->end; row++)
		counts[0] += add_row(unused, quiet, row);
	if (from->has_open && from->open_values[slot] != SELFMON_NO_VALUE)
		counts[smi_bucket_index(from->open_values[slot])]++;
	for (unsigned i = first; i <= last; i++)
		used += counts[i] != 0;
	measure->buckets = selfmon_result_alloc(copy->result, used, sizeof(*measure->buckets));
	for (unsigned i = first; measure->buckets && i <= last; i++)
		if (counts[i])
			measure->buckets[measure->bucket_count++] =
				(struct selfmon_result_bucket){ i, counts[i] };
}

/* Without a loud call, a clock has the histogram of wall time. */
static void copy_all_buckets(const struct smi_copy *copy, struct selfmon_result_region *region,
			     const struct smi_node_copy *from, const struct rows *quiet)
{
	bool all_quiet = !from->node->rest->loud_calls && !from->has_open;

	for (size_t i = 0; from->node->steps >= 2 && i < copy->result->event_count; i++) {
		struct selfmon_result_measure *measure = &region->measures[i];

		measure->bucket_count = 0;
		if (!smi_has_value(measure->status))
			continue;
		if (i && all_quiet && smi_config.is_clock[smi_slot_at(copy, i)]) {
			measure->buckets = region->measures->buckets;
			measure->bucket_count = region->measures->bucket_count;
		} else {
			copy_buckets(copy, measure, from, smi_slot_at(copy, i), quiet);
		}
	}
}

/* A quiet band has sums only for the hardware events. Its times come from the buckets. */
static void quiet_sums(uint64_t *sums, const struct smi_row *row, const uint64_t *counts,
		       size_t band)
{
	uint64_t ns = 0;

	for (size_t i = band * SMI_BAND_BUCKETS; i < (band + 1) * SMI_BAND_BUCKETS; i++) {
		unsigned index = row->index * SMI_ROW_SIZE + (unsigned)i;

		ns += counts[i] * (smi_bucket_low(index) + (smi_bucket_width(index) - 1) / 2);
	}
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		sums[slot] = smi_config.is_clock[slot] ? ns : 0;
	smi_copy_words(sums + 1, &row->sums[band * smi_config.hardware_count],
		       smi_config.hardware_count * sizeof(*sums));
}

/* The fastest calls are far from any tail, so they share the first band while it has room. */
static void add_band(const struct smi_copy *copy, struct selfmon_result_region *region,
		     struct selfmon_result_band added, const uint64_t *sums)
{
	struct selfmon_result_band *band = region->bands;
	size_t events = copy->result->event_count;

	if (region->band_count != 1 ||
	    band->calls + added.calls > region->calls * FAST_PERCENT / 100) {
		added.sums = selfmon_result_alloc(copy->result, events, sizeof(*sums));
		if (!added.sums)
			return;
		band += region->band_count++;
		*band = (struct selfmon_result_band){ .sums = added.sums };
	}
	band->index = band == region->bands ? 0 : added.index;
	band->calls += added.calls;
	for (size_t i = 0; i < events; i++)
		band->sums[i] = smi_has_value(region->measures[i].status)
					? band->sums[i] + sums[smi_slot_at(copy, i)]
					: SELFMON_NO_VALUE;
}

/* Adds the bands of one row, quiet and loud in turn. */
static void copy_row_bands(const struct smi_copy *copy, struct selfmon_result_region *region,
			   const struct rows kinds[2], unsigned index)
{
	uint64_t counts[2][SMI_ROW_SIZE] = { { 0 } }, sums[SMI_MAX_SLOTS];

	if (!(add_row(counts[0], &kinds[0], index) + add_row(counts[1], &kinds[1], index)))
		return;
	for (unsigned at = 0; at < 2 * SMI_ROW_BANDS; at++) {
		struct selfmon_result_band band = { .index = 2 * SMI_ROW_BANDS * index + at };
		const struct smi_row *row;
		size_t place = at / 2;

		for (size_t i = 0; i < SMI_BAND_BUCKETS; i++)
			band.calls += counts[at % 2][place * SMI_BAND_BUCKETS + i];
		if (!band.calls)
			continue;
		row = kinds[at % 2].at[index];
		if (at % 2)
			smi_copy_words(sums, &row->sums[place * smi_config.slots],
				       smi_config.slots * sizeof(*sums));
		else
			quiet_sums(sums, row, counts[0], place);
		add_band(copy, region, band, sums);
	}
}

/* The bands are collected elsewhere first, so that the result holds no more than it needs. */
static void copy_bands(const struct smi_copy *copy, struct selfmon_result_region *region,
		       const struct rows kinds[2])
{
	region->bands = copy->bands;
	for (unsigned index = 0; index < kinds[0].end || index < kinds[1].end; index++)
		copy_row_bands(copy, region, kinds, index);
	region->bands = smi_arena_clone(smi_result_arena(copy->result), copy->bands,
					region->band_count, sizeof(*region->bands));
	region->band_count = region->bands ? region->band_count : 0;
}

void smi_copy_histograms(const struct smi_copy *copy, struct selfmon_result_region *region,
			 const struct smi_node_copy *from)
{
	struct rows kinds[2];
	uint64_t moves;
	int tries = 0;

	do {
		moves = smi_steps_at(&copy->recorder->moves);
		find_rows(&kinds[0], &from->source->rest->quiet_rows);
		find_rows(&kinds[1], &from->source->rest->slots[0].rows);
		copy_all_buckets(copy, region, from, &kinds[0]);
		region->band_count = 0;
		if (!copy->sums_only)
			copy_bands(copy, region, kinds);
	} while ((moves % 2 || moves != smi_steps_at(&copy->recorder->moves)) && ++tries < 3);
}
