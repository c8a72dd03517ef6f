/* SPDX-License-Identifier: MIT */
#include "harness/registry.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "base/index.h"
#include "base/text.h"

static struct selfmon_bench_family *families, **families_end = &families;
static struct smi_arena arena;
static struct smi_index names;
static size_t name_count;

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

static int check_memory(void)
{
	return arena.failed ? remember(smi_no_memory()) : 0;
}

static struct selfmon_bench_family *add_family(const struct smi_bench_spec *spec)
{
	struct selfmon_bench_family *family = smi_arena_alloc(&arena, 1, sizeof(*family));

	if (!family)
		return NULL;
	*family = (struct selfmon_bench_family){ .spec = *spec };
	*families_end = family;
	families_end = &family->next;
	return family;
}

static int claim(const char *name)
{
	if (!name || !*name)
		return remember(smi_fail(EINVAL, "a benchmark needs a name"));
	if (smi_index_place(&names, 0, name, name_count) < name_count)
		return remember(smi_fail(EEXIST, "two benchmarks are named %.100s", name));
	name_count++;
	return 0;
}

int selfmon_bench_register_guarded_(selfmon_bench_guard_function_ *guard,
				    struct selfmon_bench_family **out, const char *name,
				    selfmon_bench_function *function, selfmon_bench_function *empty,
				    selfmon_bench_function *pausing)
{
	int error = claim(name);

	*out = NULL;
	if (error)
		return error;
	if (!function)
		return remember(smi_fail(EINVAL, "the benchmark %.100s needs a function", name));
	*out = add_family(&(struct smi_bench_spec){ .name = smi_arena_copy(&arena, name),
						    .function = function,
						    .empty = empty ? empty : own_empty,
						    .pausing = pausing ? pausing : own_pausing,
						    .guard = guard,
						    .threads = 1 });
	return check_memory();
}

int selfmon_bench_register(struct selfmon_bench_family **out, const char *name,
			   selfmon_bench_function *function, selfmon_bench_function *empty,
			   selfmon_bench_function *pausing)
{
	return selfmon_bench_register_guarded_(NULL, out, name, function, empty, pausing);
}

static int refuse(const struct selfmon_bench_family *family, const char *reason)
{
	return remember(smi_fail(EINVAL, "benchmark %.100s: %s", family ? family->spec.name : "",
				 family ? reason : "its registration failed"));
}

static int check_threads(const struct selfmon_bench_family *family, unsigned threads)
{
	_Static_assert(SELFMON_BENCH_MAX_THREADS == 1024, "the message names the limit");

	if (!family || !threads || threads > SELFMON_BENCH_MAX_THREADS)
		return refuse(family, "it may have from 1 to 1024 threads");
	return 0;
}

int smi_bench_add_spec(const struct smi_bench_spec *spec)
{
	struct selfmon_bench_family *family = add_family(spec);

	if (!family)
		return check_memory();
	family->is_spec = true;
	return check_threads(family, spec->threads);
}

void smi_bench_remove_specs(void)
{
	for (families_end = &families; *families_end;)
		if ((*families_end)->is_spec)
			*families_end = (*families_end)->next;
		else
			families_end = &(*families_end)->next;
}

int selfmon_bench_set_name(struct selfmon_bench_family *family, const char *name)
{
	int error = !family                                  ? refuse(family, NULL)
		    : smi_same_text(name, family->spec.name) ? 0
							     : claim(name);

	if (error)
		return error;
	name = smi_arena_copy(&arena, name);
	family->spec.name = name ? name : family->spec.name;
	return check_memory();
}

int selfmon_bench_set_context(struct selfmon_bench_family *family, void *context)
{
	if (!family)
		return refuse(family, NULL);
	family->spec.context = context;
	return 0;
}

int selfmon_bench_add_arguments(struct selfmon_bench_family *family, const int64_t *arguments,
				size_t count)
{
	struct smi_arguments *added;

	if (!family || !arguments || !count)
		return refuse(family, "a list of arguments must not be empty");
	for (size_t i = 0; i < family->row_count; i++)
		if (family->rows[i].count == count &&
		    !memcmp(family->rows[i].values, arguments, count * sizeof(*arguments)))
			return 0;
	if (family->row_count == SELFMON_BENCH_MAX_ARGUMENTS)
		return remember(smi_fail(E2BIG, "benchmark %.100s has more than %d arguments",
					 family->spec.name, SELFMON_BENCH_MAX_ARGUMENTS));
	arguments = smi_arena_clone(&arena, arguments, count, sizeof(*arguments));
	if (arguments && (added = SMI_APPEND(&arena, family->rows, family->row_count)))
		*added = (struct smi_arguments){ arguments, count };
	return check_memory();
}

int selfmon_bench_add_argument(struct selfmon_bench_family *family, int64_t argument)
{
	return selfmon_bench_add_arguments(family, &argument, 1);
}

int selfmon_bench_name_arguments(struct selfmon_bench_family *family, const char *const *given,
				 size_t count)
{
	if (!family || (count && !given))
		return refuse(family, "the names of its arguments are missing");
	family->name_count = 0;
	for (size_t i = 0; i < count; i++) {
		const char **added = SMI_APPEND(&arena, family->argument_names, family->name_count);

		if (added)
			*added = smi_arena_copy(&arena, smi_or_empty(given[i]));
	}
	return check_memory();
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
	int error = check_threads(family, threads);
	unsigned *added;

	if (error)
		return error;
	for (size_t i = 0; i < family->thread_count; i++)
		if (family->threads[i] == threads)
			return 0;
	added = SMI_APPEND(&arena, family->threads, family->thread_count);
	if (added)
		*added = threads;
	return check_memory();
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

const struct selfmon_bench_family *smi_registry_families(int *error)
{
	*error = 0;
	if (first_failure.error)
		*error = smi_fail(-first_failure.error, "%s", first_failure.text);
	else if (!families)
		*error = smi_fail(ENOENT, "this program has no benchmarks; define one with "
					  "SELFMON_BENCH");
	return *error ? NULL : families;
}

void smi_registry_clear(void)
{
	smi_arena_free(&arena);
	smi_index_free(&names);
	families = NULL;
	families_end = &families;
	first_failure.error = 0;
}
