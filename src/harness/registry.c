/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "harness/cache.h"
#include "harness/registry.h"
#include "result/result.h"

static struct selfmon_bench_family *families, **families_end = &families;

/* Registration runs before main, where nobody could report a failure. */
static struct {
	int error;
	char text[512];
} first_failure;

static int remember(int error)
{
	if (!first_failure.error) {
		first_failure.error = error;
		snprintf(first_failure.text, sizeof(first_failure.text), "%s",
			 selfmon_last_error());
	}
	return error;
}

SELFMON_BENCH_EMPTY_(own_empty)
SELFMON_BENCH_PAUSING_(own_pausing)

int selfmon_bench_register(struct selfmon_bench_family **out, const char *name,
			   selfmon_bench_function *function, selfmon_bench_function *empty,
			   selfmon_bench_function *pausing)
{
	struct selfmon_bench_family *family;

	*out = NULL;
	if (!function || !name || !*name || strpbrk(name, "/,"))
		return remember(smi_fail(EINVAL,
					 "the benchmark \"%.100s\" needs a function, and a name "
					 "without a slash or a comma",
					 name ? name : ""));
	for (family = families; family; family = family->next)
		if (!strcmp(family->name, name))
			return remember(smi_fail(EEXIST, "two benchmarks are named %.100s", name));
	family = calloc(1, sizeof(*family) + strlen(name) + 1);
	if (!family)
		return remember(smi_fail(ENOMEM, "cannot register %.100s: %m", name));
	family->function = function;
	family->empty = empty ? empty : own_empty;
	family->pausing = pausing ? pausing : own_pausing;
	strcpy(family->name, name);
	*out = *families_end = family;
	families_end = &family->next;
	return 0;
}

static int refuse(const struct selfmon_bench_family *family, const char *reason)
{
	return remember(smi_fail(EINVAL, "benchmark %.100s: %s", family ? family->name : "",
				 family ? reason : "its registration failed"));
}

static int add_number(struct selfmon_bench_family *family, struct smi_numbers *numbers,
		      int64_t value)
{
	int64_t *values;

	for (size_t i = 0; i < numbers->count; i++)
		if (numbers->values[i] == value)
			return 0;
	if (numbers->count == SELFMON_BENCH_MAX_ARGUMENTS)
		return remember(smi_fail(E2BIG, "benchmark %.100s has more than %d arguments",
					 family->name, SELFMON_BENCH_MAX_ARGUMENTS));
	values = reallocarray(numbers->values, numbers->count + 1, sizeof(*values));
	if (!values)
		return remember(smi_fail(ENOMEM, "cannot register %.100s: %m", family->name));
	values[numbers->count++] = value;
	numbers->values = values;
	return 0;
}

int selfmon_bench_add_argument(struct selfmon_bench_family *family, int64_t argument)
{
	return family ? add_number(family, &family->arguments, argument) : refuse(family, NULL);
}

static int add_progression(struct selfmon_bench_family *family, int64_t value, int64_t last,
			   int64_t factor, int64_t step)
{
	while (value < last) {
		int error = selfmon_bench_add_argument(family, value);

		if (error)
			return error;
		if (!value && !step)
			value = 1;
		else if (__builtin_mul_overflow(value, factor, &value) ||
			 __builtin_add_overflow(value, step, &value))
			break;
	}
	return selfmon_bench_add_argument(family, last);
}

int selfmon_bench_add_range(struct selfmon_bench_family *family, int64_t first, int64_t last,
			    int64_t factor)
{
	if (first < 0 || last < first || factor < 2)
		return refuse(family, "a range needs 0 <= first <= last and a factor of 2 or more");
	return add_progression(family, first, last, factor, 0);
}

int selfmon_bench_add_steps(struct selfmon_bench_family *family, int64_t first, int64_t last,
			    int64_t step)
{
	if (last < first || step < 1)
		return refuse(family, "steps need first <= last and a step of 1 or more");
	return add_progression(family, first, last, 1, step);
}

int selfmon_bench_add_threads(struct selfmon_bench_family *family, unsigned threads)
{
	_Static_assert(SELFMON_BENCH_MAX_THREADS == 1024, "the message names the limit");

	if (!family || !threads || threads > SELFMON_BENCH_MAX_THREADS)
		return refuse(family, "it may have from 1 to 1024 threads");
	return add_number(family, &family->threads, threads);
}

int selfmon_bench_use_working_sets(struct selfmon_bench_family *family)
{
	if (!family)
		return refuse(family, NULL);
	family->working_sets = true;
	return 0;
}

int selfmon_bench_use_cold_caches(struct selfmon_bench_family *family)
{
	if (!family)
		return refuse(family, NULL);
	family->cold = true;
	return 0;
}

struct expansion {
	struct selfmon_result *result;
	const struct smi_topology *topology;
	struct smi_case *cases;
	size_t count;
};

static void add_case(struct expansion *list, const struct selfmon_bench_family *family,
		     unsigned threads, const int64_t *argument)
{
	struct smi_case *added = SELFMON_RESULT_APPEND(list->result, list->cases, list->count);
	char argument_text[32] = "", threads_text[32] = "";

	if (!added)
		return;
	if (argument)
		snprintf(argument_text, sizeof(argument_text), "/%" PRId64, *argument);
	if (family->threads.count)
		snprintf(threads_text, sizeof(threads_text), "/threads:%u", threads);
	added->family = family;
	added->entry = (struct selfmon_result_benchmark){
		.name = selfmon_result_printf(list->result, "%s%s%s", family->name, argument_text,
					      threads_text),
		.family = selfmon_result_copy(list->result, family->name),
		.has_argument = argument,
		.argument = argument ? *argument : 0,
		.threads = threads,
	};
	if (family->working_sets && argument)
		added->entry.label = smi_cache_label(list->topology, *argument, threads);
}

static void add_cases(struct expansion *list, const struct selfmon_bench_family *family,
		      unsigned threads)
{
	struct smi_numbers arguments = family->arguments;
	int64_t sizes[SMI_CACHE_LEVELS + 1];

	if (family->working_sets && !arguments.count)
		arguments = (struct smi_numbers){ sizes,
						  smi_cache_sweep(list->topology, threads, sizes) };
	for (size_t i = 0; i < arguments.count; i++)
		add_case(list, family, threads, &arguments.values[i]);
	if (!arguments.count)
		add_case(list, family, threads, NULL);
}

int smi_registry_expand(struct smi_case **cases, size_t *count, struct selfmon_result *result,
			const struct smi_topology *topology)
{
	struct expansion list = { .result = result, .topology = topology };

	if (first_failure.error)
		return smi_fail(-first_failure.error, "%s", first_failure.text);
	if (!families)
		return smi_fail(ENOENT, "this program has no benchmarks; define one with "
					"SELFMON_BENCH");
	for (const struct selfmon_bench_family *family = families; family; family = family->next) {
		for (size_t i = 0; i < family->threads.count; i++)
			add_cases(&list, family, (unsigned)family->threads.values[i]);
		if (!family->threads.count)
			add_cases(&list, family, 1);
	}
	*cases = list.cases;
	*count = list.count;
	return smi_result_check(result);
}

void smi_registry_clear(void)
{
	while (families) {
		struct selfmon_bench_family *family = families;

		families = family->next;
		free(family->arguments.values);
		free(family->threads.values);
		free(family);
	}
	families_end = &families;
	first_failure.error = 0;
}
