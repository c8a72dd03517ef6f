/* SPDX-License-Identifier: MIT */
/* Turns the families into their benchmarks, each with a name of its own. */
#include <inttypes.h>

#include "base/index.h"
#include "harness/cache.h"
#include "harness/registry.h"
#include "result/result.h"

struct expansion {
	struct selfmon_result *result;
	const struct smi_topology *topology;
	struct smi_index names;
	struct smi_text text;
	struct smi_case *cases;
	size_t count;
};

static void put_name(struct smi_text *text, const struct selfmon_bench_family *family,
		     unsigned threads, struct smi_arguments arguments)
{
	smi_put(text, family->spec.name);
	for (size_t i = 0; !family->is_spec && i < arguments.count; i++) {
		const char *name = i < family->name_count ? family->argument_names[i] : "";

		smi_putf(text, "/%s%s%" PRId64, name, *name ? ":" : "", arguments.values[i]);
	}
	if (family->thread_count)
		smi_putf(text, "/threads:%u", threads);
}

/* Any text is a name, so two cases may come out alike. The later one then gets "#2". */
static const char *name_case(struct expansion *list, const struct selfmon_bench_family *family,
			     unsigned threads, struct smi_arguments arguments)
{
	for (unsigned copy = 1;; copy++) {
		const char *name;

		put_name(&list->text, family, threads, arguments);
		if (copy > 1)
			smi_putf(&list->text, "#%u", copy);
		name = smi_text_take(&list->text);
		if (smi_index_place(&list->names, 0, name, list->count) >= list->count ||
		    smi_result_check(list->result))
			return selfmon_result_copy(list->result, name);
	}
}

static void add_case(struct expansion *list, const struct selfmon_bench_family *family,
		     unsigned threads, struct smi_arguments arguments)
{
	const char *name = name_case(list, family, threads, arguments);
	struct smi_case *added = SELFMON_RESULT_APPEND(list->result, list->cases, list->count);

	if (!added)
		return;
	added->family = family;
	added->arguments.count = arguments.count;
	added->arguments.values = smi_arena_clone(list->text.arena, arguments.values,
						  arguments.count, sizeof(*arguments.values));
	added->entry = (struct selfmon_result_benchmark){
		.name = name,
		.family = selfmon_result_copy(list->result, family->is_spec ? family->spec.family
									    : family->spec.name),
		.has_argument = arguments.count,
		.argument = arguments.count ? *arguments.values : 0,
		.threads = threads,
		.repetitions = family->spec.repetitions,
	};
	if (family->working_sets && arguments.count)
		added->entry.label = smi_cache_label(list->topology, *arguments.values, threads);
}

static void add_cases(struct expansion *list, const struct selfmon_bench_family *family,
		      unsigned threads)
{
	int64_t sizes[SMI_CACHE_LEVELS + 1];
	size_t size_count = 0;

	if (family->working_sets && !family->row_count)
		size_count = smi_cache_sweep(list->topology, threads, sizes);
	for (size_t i = 0; i < size_count; i++)
		add_case(list, family, threads, (struct smi_arguments){ &sizes[i], 1 });
	for (size_t i = 0; i < family->row_count; i++)
		add_case(list, family, threads, family->rows[i]);
	if (!size_count && !family->row_count)
		add_case(list, family, threads,
			 (struct smi_arguments){ family->spec.arguments,
						 family->spec.argument_count });
}

int smi_registry_expand(struct smi_case **cases, size_t *count, struct selfmon_result *result,
			const struct smi_topology *topology)
{
	struct expansion list = { result, topology, .text.arena = smi_result_arena(result) };
	int error;

	for (const struct selfmon_bench_family *family = smi_registry_families(&error); family;
	     family = family->next) {
		for (size_t i = 0; i < family->thread_count; i++)
			add_cases(&list, family, family->threads[i]);
		if (!family->thread_count)
			add_cases(&list, family, family->spec.threads);
	}
	smi_index_free(&list.names);
	*cases = list.cases;
	*count = list.count;
	return error ? error : smi_result_check(result);
}
