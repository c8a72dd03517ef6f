/* SPDX-License-Identifier: MIT */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "common.h"

long kernel_setting(const char *name)
{
	long value;

	return smi_sysfs_read_long(&value, "/proc/sys/kernel/%s", name) ? -2 : value;
}

void set_in_guest(const char *name, long value)
{
	char path[128];
	FILE *file;

	if (!in_guest(NULL) || geteuid())
		return;
	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	file = fopen(path, "we");
	assert_non_null(file);
	fprintf(file, "%ld", value);
	assert_ok(fclose(file));
}

uint64_t test_steps(void)
{
	return in_guest(NULL) ? 4000000 : 200000000;
}

uint64_t test_period(void)
{
	return in_guest(NULL) ? 20011 : 100003;
}

const char *test_event(void)
{
	return in_guest(NULL) ? "cycles" : "cpu-clock";
}

bool can_count(const char *event, unsigned flags)
{
	struct selfmon_event_list *list;
	bool works = !selfmon_event_list_parse(&list, event, flags) &&
		     !selfmon_event_probe(selfmon_event_list_at(list, 0));

	selfmon_event_list_free(list);
	return works;
}

void need_event(const char *event)
{
	if (!can_count(event, 0))
		skip_because(selfmon_last_error());
}

void need_dwarf(void)
{
	if (!selfmon_stack_sample_mask())
		skip_because("this backend has no DWARF unwinding");
}

const char *built_file(const char *name)
{
	static char paths[4][PATH_MAX];
	static unsigned next;
	const char *build = getenv("SELFMON_TEST_BUILDDIR");
	char *path = paths[next++ % 4];

	snprintf(path, PATH_MAX, "%s/tests/%s", build ? build : ".", name);
	return path;
}

static struct selfmon_result_entry sum_of(const struct selfmon_result *result, const char *symbol)
{
	struct selfmon_result_entry sum = { 0 };

	for (size_t i = 0; i < result->profile->entry_count; i++) {
		const struct selfmon_result_entry *entry = &result->profile->entries[i];

		if (!symbol || (entry->symbol && !strcmp(entry->symbol, symbol))) {
			sum.samples += entry->samples;
			sum.weight += entry->weight;
		}
	}
	return sum;
}

uint64_t samples_of(const struct selfmon_result *result, const char *symbol)
{
	return sum_of(result, symbol).samples;
}

double share_of(const struct selfmon_result *result, const char *symbol)
{
	return 100 * (double)sum_of(result, symbol).weight / (double)result->profile->weight;
}

static bool ends_in(const struct selfmon_result_profile *profile,
		    const struct selfmon_result_stack *stack, const char *ending)
{
	const char *end = ending + strlen(ending);

	for (size_t depth = stack->depth; depth--;) {
		const char *symbol = profile->frames[stack->frames[depth]].symbol;
		const char *separator = memrchr(ending, ';', (size_t)(end - ending));
		const char *name = separator ? separator + 1 : ending;

		if (strlen(symbol) != (size_t)(end - name) ||
		    strncmp(symbol, name, strlen(symbol)) != 0)
			return false;
		if (!separator)
			return true;
		end = separator;
	}
	return false;
}

uint64_t samples_of_stack(const struct selfmon_result *result, const char *ending)
{
	const struct selfmon_result_profile *profile = result->profile;
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->stack_count; i++)
		if (ends_in(profile, &profile->stacks[i], ending))
			samples += profile->stacks[i].samples;
	return samples;
}

uint64_t samples_of_work(const struct selfmon_result *result, const char *ending)
{
	char longer[256];

	snprintf(longer, sizeof(longer), "%s;spin", ending);
	return samples_of_stack(result, ending) + samples_of_stack(result, longer);
}

uint64_t samples_under(const struct selfmon_result *result, const char *root)
{
	const struct selfmon_result_profile *profile = result->profile;
	uint64_t samples = 0;

	for (size_t i = 0; i < profile->stack_count; i++)
		if (!root || !strcmp(profile->frames[profile->stacks[i].frames[0]].symbol, root))
			samples += profile->stacks[i].samples;
	return samples;
}

size_t notes_with(const struct selfmon_result *result, const char *text)
{
	size_t count = 0;

	for (size_t i = 0; i < result->note_count; i++)
		count += strstr(result->notes[i], text) != NULL;
	return count;
}

void assert_split(const struct selfmon_result *result)
{
	double heavy = share_of(result, "work_heavy"), light = share_of(result, "work_light");

	print_message("%s: %.1f%% and %.1f%% of %llu samples\n", result->profile->event, heavy,
		      light, (unsigned long long)result->profile->samples);
	assert_true(samples_of(result, "work_heavy") > 200);
	assert_true(heavy + light > 60);
	/* With two CPUs, the guest's cycles include the other one's instructions. */
	if (!in_guest(NULL) || sysconf(_SC_NPROCESSORS_ONLN) == 1)
		assert_in_range(1000 * heavy / (heavy + light), 720, 780);
}

void assert_few_lost(const struct selfmon_result *result)
{
	if (strstr(result->profile->event, "clock"))
		return;
	assert_true(result->profile->lost < 10);
}

void assert_adds_up(const struct selfmon_result *result)
{
	const struct selfmon_result_profile *profile = result->profile;

	assert_int_equal(samples_of(result, NULL) + profile->unresolved, profile->samples);
	if (profile->stack_count)
		assert_int_equal(samples_under(result, NULL) + profile->unresolved,
				 profile->samples);
}
