/* SPDX-License-Identifier: MIT */
/* The instructions of merged profiles. A function keeps them if any of the profiles lists it. */
#include "base/array.h"
#include "load/merge.h"

/* Its strings are in the sum. */
struct smi_merged_code {
	const char *symbol, *module;
	struct selfmon_result_instruction *instructions;
	size_t count, order;
	uint64_t samples, weight;
	bool differs; /* two profiles have other code under its name */
};

/* Returns the instructions from the first on that are of one function. */
static struct smi_merged_code listing_at(const struct selfmon_result_profile *profile, size_t first)
{
	struct selfmon_result_instruction *all = &profile->instructions[first];
	bool named = *smi_or_empty(all->symbol);
	struct smi_merged_code listing = { .symbol = named ? all->symbol : profile->hot_symbol,
					   .module = named ? all->module : profile->hot_module,
					   .instructions = all };

	while (first + listing.count < profile->instruction_count &&
	       smi_same_text(all[listing.count].symbol, all->symbol) &&
	       smi_same_text(all[listing.count].module, all->module))
		listing.count++;
	return listing;
}

/* A function may be loaded elsewhere in each process, so instructions match by their offset. */
static bool same_code(const struct smi_merged_code *a, const struct smi_merged_code *b)
{
	for (size_t i = 0; a->count == b->count && i < a->count; i++)
		if (a->instructions[i].address - a->instructions->address !=
		    b->instructions[i].address - b->instructions->address)
			return false;
	return a->count == b->count;
}

static void start_listing(struct smi_merge *merge, const struct smi_merged_code *from)
{
	struct selfmon_result *into = merge->sum.into;
	struct smi_merged_code to = {
		.symbol = selfmon_result_copy(into, from->symbol),
		.module = selfmon_result_copy(into, from->module),
		.instructions =
			smi_arena_alloc(&merge->arena, from->count, sizeof(*to.instructions)),
		.count = from->count,
		.order = merge->listing_count,
	};

	if (!to.instructions || !SMI_APPEND(&merge->arena, merge->listings, merge->listing_count)) {
		smi_result_fail(into);
		return;
	}
	for (size_t i = 0; i < to.count; i++)
		to.instructions[i] = (struct selfmon_result_instruction){
			.address = from->instructions[i].address,
			.text = selfmon_result_copy(into, from->instructions[i].text),
			.symbol = to.symbol,
			.module = to.module,
		};
	merge->listings[to.order] = to;
}

static void add_listing(struct selfmon_result *into, struct smi_merged_code *to,
			const struct smi_merged_code *from)
{
	to->differs |= !same_code(to, from);
	for (size_t i = 0; !to->differs && i < to->count; i++) {
		const struct selfmon_result_instruction *added = &from->instructions[i];
		struct selfmon_result_instruction *sum = &to->instructions[i];

		sum->samples = smi_add(sum->samples, added->samples);
		sum->weight = smi_add(sum->weight, added->weight);
		to->samples = smi_add(to->samples, added->samples);
		to->weight = smi_add(to->weight, added->weight);
		/* A profile may give the source only where it has samples. */
		if (!sum->source)
			sum->source = selfmon_result_copy(into, added->source);
	}
}

void smi_merge_listings(struct smi_merge *merge, const struct selfmon_result_profile *from)
{
	for (size_t at = 0; at < from->instruction_count;) {
		struct smi_merged_code listing = listing_at(from, at);
		size_t place =
			smi_merge_place(merge, &merge->functions, merge->listing_count, "%s\xff%s",
					smi_or_empty(listing.symbol), smi_or_empty(listing.module));

		if (smi_merge_is_new(merge, place, merge->listing_count))
			start_listing(merge, &listing);
		if (place < merge->listing_count)
			add_listing(merge->sum.into, &merge->listings[place], &listing);
		at += listing.count;
	}
}

static int heaviest_first(const void *left, const void *right)
{
	const struct smi_merged_code *a = left, *b = right;

	if (a->weight != b->weight)
		return SMI_COMPARE(b->weight, a->weight);
	return a->samples != b->samples ? SMI_COMPARE(b->samples, a->samples)
					: SMI_COMPARE(a->order, b->order);
}

int smi_merge_end_listings(struct smi_merge *merge)
{
	struct selfmon_result *into = merge->sum.into;
	struct selfmon_result_profile *to = into->profile;

	to->hot_symbol = to->hot_module = NULL;
	smi_sort(merge->listings, merge->listing_count, sizeof(*merge->listings), heaviest_first);
	for (size_t i = 0; i < merge->listing_count; i++) {
		const struct smi_merged_code *listing = &merge->listings[i];

		if (listing->differs) {
			selfmon_result_add_note(into,
						"The merged profiles list different code for %s, "
						"so it has no disassembly.",
						smi_or_empty(listing->symbol));
			continue;
		}
		if (!to->instruction_count) {
			to->hot_symbol = listing->symbol;
			to->hot_module = listing->module;
		}
		for (size_t j = 0; j < listing->count; j++)
			if (SELFMON_RESULT_APPEND(into, to->instructions, to->instruction_count))
				to->instructions[to->instruction_count - 1] =
					listing->instructions[j];
	}
	return smi_result_check(into);
}
