/* SPDX-License-Identifier: MIT */
#include "harness/remarks.h"

#include <math.h>

#include "result/result.h"

struct smi_user_counter *smi_user_counter(struct smi_user_counters *counters, const char *name)
{
	struct smi_user_counter *counter = counters->at;

	for (; counter < counters->at + counters->count; counter++)
		if (!strcmp(counter->name, name))
			return counter;
	if (counters->count == SMI_LENGTH(counters->at) || strlen(name) >= sizeof(counter->name))
		return NULL;
	counters->count++;
	*counter = (struct smi_user_counter){ 0 };
	strcpy(counter->name, name);
	return counter;
}

void smi_remarks_average(struct smi_remarks *mean, const struct smi_remarks *call, unsigned calls)
{
	if (calls == 1 || *call->failure) {
		*mean = *call;
		return;
	}
	mean->bytes = call->bytes > 0 ? mean->bytes + (call->bytes - mean->bytes) / calls : 0;
	mean->items = call->items > 0 ? mean->items + (call->items - mean->items) / calls : 0;
	for (unsigned i = 0; i < call->counters.count; i++) {
		const struct smi_user_counter *from = &call->counters.at[i];
		unsigned known = mean->counters.count;
		struct smi_user_counter *to = smi_user_counter(&mean->counters, from->name);

		if (to && mean->counters.count > known)
			*to = *from;
		else if (to)
			to->value += (from->value - to->value) / calls;
	}
}

void smi_remarks_check(struct smi_remarks *remarks)
{
	struct smi_user_counters *counters = &remarks->counters;

	remarks->label[sizeof(remarks->label) - 1] = '\0';
	remarks->failure[sizeof(remarks->failure) - 1] = '\0';
	counters->count = (unsigned)smi_least(counters->count, SMI_LENGTH(counters->at));
	for (unsigned i = 0; i < counters->count; i++)
		counters->at[i].name[SELFMON_BENCH_MAX_COUNTER_NAME] = '\0';
}

void smi_remarks_apply(const struct smi_remarks *remarks, struct selfmon_result *result,
		       struct selfmon_result_benchmark *entry, double wall_ns)
{
	entry->bytes = remarks->bytes;
	entry->items = remarks->items;
	if (*remarks->label)
		entry->label = selfmon_result_copy(result, remarks->label);
	for (unsigned i = 0; !*remarks->failure && i < remarks->counters.count; i++) {
		const struct smi_user_counter *from = &remarks->counters.at[i];
		struct selfmon_result_figure *to;
		double value = from->value;

		if (from->flags & SELFMON_COUNTER_RATE && isnan(wall_ns))
			continue;
		if (from->flags & SELFMON_COUNTER_RATE)
			value *= 1e9 / wall_ns;
		if (from->flags & SELFMON_COUNTER_THREAD_MEAN)
			value /= entry->threads;
		to = SELFMON_RESULT_APPEND(result, entry->counters, entry->counter_count);
		if (to)
			*to = (struct selfmon_result_figure){
				.name = selfmon_result_copy(result, from->name),
				.value = from->flags & SELFMON_COUNTER_INVERSE ? 1 / value : value
			};
	}
}
