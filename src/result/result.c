/* SPDX-License-Identifier: MIT */
/* The parts of a result that every producer fills: events, facts, notes and the process. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/number.h"
#include "base/sysfs.h"
#include "result/model.h"

int selfmon_result_find_event(const struct selfmon_result *result, const char *name)
{
	for (size_t i = 0; i < result->event_count; i++)
		if (smi_same_text(result->events[i].name, name))
			return (int)i;
	return -1;
}

uint64_t selfmon_result_count_threads(const struct selfmon_result *result)
{
	uint64_t count = result->thread_count;

	for (size_t i = 0; i < result->thread_count; i++)
		count = smi_add(count, result->threads[i].earlier_threads);
	return count;
}

int selfmon_result_add_event(struct selfmon_result *result,
			     const struct selfmon_result_event *event)
{
	const char *name = selfmon_result_copy(result, smi_or_empty(event->name));
	struct selfmon_result_event *added;

	if (result->event_count >= SELFMON_RESULT_MAX_EVENTS)
		return smi_fail(E2BIG, "a result holds at most %d events",
				SELFMON_RESULT_MAX_EVENTS);
	for (int n = 2; name && selfmon_result_find_event(result, name) >= 0; n++)
		name = selfmon_result_printf(result, "%s#%d", smi_or_empty(event->name), n);
	added = SELFMON_RESULT_APPEND(result, result->events, result->event_count);
	if (added)
		*added = (struct selfmon_result_event){
			.name = name,
			.unit = selfmon_result_copy(result, smi_or_empty(event->unit)),
			.scale = smi_event_scale(event),
			.modes = event->modes,
			.reason = selfmon_result_copy(result, event->reason),
			.source = selfmon_result_copy(result, event->source),
			.cores = selfmon_result_copy(result, event->cores),
		};
	return smi_result_check(result);
}

int selfmon_result_add_wall_time(struct selfmon_result *result)
{
	static const struct selfmon_result_event wall_time = {
		.name = SELFMON_WALL_TIME,
		.unit = "ns",
		.modes = SELFMON_MODE_USER | SELFMON_MODE_KERNEL,
	};

	return selfmon_result_add_event(result, &wall_time);
}

int selfmon_result_add_fact(struct selfmon_result *result, const char *name, const char *value)
{
	struct selfmon_result_fact *fact =
		SELFMON_RESULT_APPEND(result, result->facts, result->fact_count);

	if (fact) {
		fact->name = selfmon_result_copy(result, name);
		fact->value = selfmon_result_copy(result, value);
	}
	return smi_result_check(result);
}

int smi_notes_add(struct smi_arena *arena, const char ***notes, size_t *count, const char *format,
		  va_list arguments)
{
	const char *text = smi_arena_vprintf(arena, format, arguments), **note;

	for (size_t i = 0; text && i < *count; i++)
		if (smi_same_text((*notes)[i], text))
			return 0;
	note = text ? SMI_APPEND(arena, *notes, *count) : NULL;
	if (!note)
		return -ENOMEM;
	*note = text;
	return 0;
}

int selfmon_result_add_note(struct selfmon_result *result, const char *format, ...)
{
	va_list arguments;
	int error;

	va_start(arguments, format);
	error = smi_notes_add(smi_result_arena(result), &result->notes, &result->note_count, format,
			      arguments);
	va_end(arguments);
	return error;
}

static int compare_names(const char *a, const char *b)
{
	return strcmp(smi_or_empty(a), smi_or_empty(b));
}

/* Ties are broken by the keys, so that the same samples always give the same table. */
static int heaviest_first(const void *left, const void *right)
{
	const struct selfmon_result_entry *a = left, *b = right;
	int order = SMI_COMPARE(b->weight, a->weight);

	order = order ? order : SMI_COMPARE(b->samples, a->samples);
	order = order ? order : compare_names(a->symbol, b->symbol);
	order = order ? order : compare_names(a->module, b->module);
	order = order ? order : compare_names(a->file, b->file);
	order = order ? order : SMI_COMPARE(a->line, b->line);
	order = order ? order : SMI_COMPARE(a->address, b->address);
	order = order ? order : SMI_COMPARE(a->data_address, b->data_address);
	order = order ? order : SMI_COMPARE(a->tid, b->tid);
	return order ? order : compare_names(a->mode, b->mode);
}

void smi_profile_sort(struct selfmon_result_profile *profile)
{
	if (profile->entry_count)
		qsort(profile->entries, profile->entry_count, sizeof(*profile->entries),
		      heaviest_first);
}

/* An outer launcher may have set the last two, which all the ranks then inherit. */
int selfmon_result_own_rank(void)
{
	static const char *const names[] = { "OMPI_COMM_WORLD_RANK", "MV2_COMM_WORLD_RANK",
					     "PMI_RANK", "PMIX_RANK", "SLURM_PROCID" };
	uint64_t rank;

	for (size_t i = 0; i < SMI_LENGTH(names); i++)
		if (smi_parse_number(smi_or_empty(secure_getenv(names[i])), 10, &rank) &&
		    rank < INT_MAX)
			return (int)rank;
	return -1;
}

static const char *cpuinfo_value(struct selfmon_result *result, const char *text, const char *key)
{
	const char *value = strstr(text, key);

	if (!value || !(value = strchr(value, ':')))
		return NULL;
	value += strspn(value, ": ");
	return selfmon_result_printf(result, "%.*s", (int)strcspn(value, "\n"), value);
}

/* Describes the first CPU. ARM64 has numbers in place of a name. */
static void describe_cpu(struct selfmon_result *result, struct selfmon_result_process *process)
{
	const char *maker, *part;
	char text[2048];

	if (smi_sysfs_read(text, sizeof(text), "/proc/cpuinfo") <= 0)
		return;
	maker = cpuinfo_value(result, text, "CPU implementer");
	part = cpuinfo_value(result, text, "CPU part");
	process->vendor = cpuinfo_value(result, text, "vendor_id");
	process->cpu = maker && part ? selfmon_result_printf(result, "implementer %s, part %s",
							     maker, part)
				     : cpuinfo_value(result, text, "model name");
}

int selfmon_result_add_self(struct selfmon_result *result, uint64_t elapsed_ns)
{
	struct selfmon_result_process *process =
		SELFMON_RESULT_APPEND(result, result->processes, result->process_count);
	struct utsname system;
	uint64_t now_ns = smi_clock_ns(CLOCK_REALTIME);

	if (!process)
		return -ENOMEM;
	if (!uname(&system)) {
		process->host = selfmon_result_copy(result, system.nodename);
		process->kernel =
			selfmon_result_printf(result, "%s %s", system.release, system.machine);
	}
	describe_cpu(result, process);
	process->command = selfmon_result_copy(result, program_invocation_short_name);
	process->pid = getpid();
	process->rank = selfmon_result_own_rank();
	process->start_ns = now_ns > elapsed_ns ? now_ns - elapsed_ns : 0;
	process->elapsed_ns = elapsed_ns;
	return smi_result_check(result);
}

const char *selfmon_verdict_name(enum selfmon_verdict verdict)
{
	static const char *const names[] = { "same",    "better", "worse",
					     "unknown", "added",  "removed" };

	return names[(size_t)verdict < SMI_LENGTH(names) ? verdict : SELFMON_UNKNOWN];
}
