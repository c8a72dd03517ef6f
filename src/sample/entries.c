/* SPDX-License-Identifier: MIT */
/* Adds up the sampled instructions by the keys asked for. Source lines are looked up only now. */
#include "result/result.h"
#include "sample/profile.h"

struct sum {
	struct sum_key {
		uint64_t address, data_address, tid, line;
		const char *symbol, *module, *file, *thread, *mode;
	} key;
	struct smi_tally tally;
};

static int add_up(struct selfmon_profile *profile, struct smi_hashmap *sums,
		  const struct smi_profile_row *row)
{
	const struct smi_site *site = row->key.site;
	struct selfmon_source source;
	struct sum_key key;
	struct sum *sum;

	memset(&key, 0, sizeof(key));
	key.data_address = row->key.data_address;
	key.tid = row->key.tid;
	key.thread = row->key.thread;
	if (profile->keys & SELFMON_KEY_SYMBOL)
		key.symbol = site->location.symbol;
	if (profile->keys & SELFMON_KEY_MODULE)
		key.module = site->location.module;
	if (profile->keys & SELFMON_KEY_INSTRUCTION)
		key.address = site->key.address;
	if (profile->keys & SELFMON_KEY_MODE)
		key.mode = selfmon_cpu_mode_name(site->location.mode);
	if (profile->keys & SELFMON_KEY_LINE &&
	    selfmon_machine_source(profile->tasks.root, &site->location, &source, 1) > 0) {
		key.file = source.file;
		key.line = source.line;
	}
	sum = SMI_KEYED(sums, &key, struct sum);
	if (!sum)
		return smi_no_memory();
	smi_tally_add(&sum->tally, row->tally);
	return 0;
}

static int add_up_all(struct selfmon_profile *profile, struct smi_hashmap *sums)
{
	struct smi_site *site;
	struct smi_profile_row *row;

	if (profile->keys & (SELFMON_KEY_THREAD | SELFMON_KEY_DATA)) {
		SMI_FOR_EACH_VALUE(row, &profile->rows)
			if (add_up(profile, sums, row))
				return -ENOMEM;
		return 0;
	}
	SMI_FOR_EACH_VALUE(site, &profile->sites.sites) {
		struct smi_profile_row whole = { .key.site = site, .tally = site->tally };

		if (site->tally.samples && add_up(profile, sums, &whole))
			return -ENOMEM;
	}
	return 0;
}

static struct selfmon_result_entry entry_of(struct selfmon_result *result, unsigned keys,
					    const struct sum *sum)
{
	const struct sum_key *key = &sum->key;

	return (struct selfmon_result_entry){
		.symbol = keys & SELFMON_KEY_SYMBOL ? smi_export_name(result, key->symbol) : NULL,
		.module = keys & SELFMON_KEY_MODULE ? smi_export_name(result, key->module) : NULL,
		.file = keys & SELFMON_KEY_LINE ? smi_export_name(result, key->file) : NULL,
		.thread = keys & SELFMON_KEY_THREAD ? smi_export_name(result, key->thread) : NULL,
		.line = (unsigned)key->line,
		.address = key->address,
		.data_address = key->data_address,
		.tid = (int)key->tid,
		.mode = key->mode,
		.samples = sum->tally.samples,
		.weight = sum->tally.weight,
	};
}

static int export_sums(struct selfmon_result *result, unsigned keys, const struct smi_hashmap *sums)
{
	struct selfmon_result_profile *out = result->profile;
	struct sum *sum;

	out->entries = selfmon_result_alloc(result, sums->count, sizeof(*out->entries));
	if (!out->entries)
		return smi_no_memory();
	SMI_FOR_EACH_VALUE(sum, sums)
		out->entries[out->entry_count++] = entry_of(result, keys, sum);
	smi_profile_sort(out);
	return 0;
}

int smi_entries_export(struct selfmon_profile *profile, struct selfmon_result *result)
{
	struct smi_hashmap sums = { 0 };
	int error = add_up_all(profile, &sums);

	if (!error && sums.count)
		error = export_sums(result, profile->keys, &sums);
	smi_hashmap_free(&sums, free);
	return error;
}
