/* SPDX-License-Identifier: MIT */
/* Writes down what a process counts, for another that reads its records. */
#include <stdio.h>
#include <sys/auxv.h>

#include "base/text.h"
#include "region/store.h"

#define COPY(array, text) snprintf(array, sizeof(array), "%s", smi_or_empty(text))

/* A wrapped function may run before the C library has set its name for the program. */
static const char *program_name(void)
{
	if (*smi_or_empty(program_invocation_short_name))
		return program_invocation_short_name;
	return smi_base_name(smi_or_empty((const char *)getauxval(AT_EXECFN)));
}

void smi_describe(struct smi_recorders *process, struct smi_recorder *recorder)
{
	struct smi_description *description =
		smi_allocate(recorder, sizeof(*description) + smi_config.event_count *
								      sizeof(*description->events));

	if (!description)
		return;
	description->config = smi_config;
	COPY(description->left_out, smi_config.left_out);
	COPY(description->command, program_name());
	description->rank = selfmon_result_own_rank();
	for (size_t i = 0; i < smi_config.event_count; i++) {
		const struct selfmon_event *event = smi_config.events[i];
		struct smi_described_event *described = &description->events[i];

		COPY(described->name, event->name);
		COPY(described->unit, event->unit);
		described->scale = event->scale;
		described->modes = event->modes;
		described->attr_count = event->attr_count;
	}
	process->description = description;
}
