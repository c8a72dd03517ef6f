/* SPDX-License-Identifier: MIT */
#include "harness/match.h"

#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "harness/pairs.h"
#include "harness/simulate.h"
#include "result/result.h"

#define DEFAULT_SECONDS 0.4

static bool is_named(const struct smi_case *item, const char *name)
{
	return !strcmp(item->entry.name, name) || !strcmp(item->entry.family, name);
}

static int count_named(const struct smi_run *run, const char *name, size_t *count)
{
	*count = 0;
	for (size_t i = 0; i < run->case_count; i++)
		*count += is_named(&run->cases[i], name);
	if (!*count)
		return smi_fail(ENOENT, "no benchmark%s is named \"%.100s\"; --list shows them",
				run->opts.filter ? " that the filter leaves" : "", name);
	return 0;
}

static bool correspond(const struct smi_case *a, const struct smi_case *b)
{
	size_t size = a->arguments.count * sizeof(*a->arguments.values);

	return a->entry.threads == b->entry.threads && a->arguments.count == b->arguments.count &&
	       (!size || !memcmp(a->arguments.values, b->arguments.values, size));
}

static int match_names(struct smi_run *run, const char *a, const char *b,
		       struct smi_matches *matches)
{
	const struct smi_case *end = run->cases + run->case_count;
	size_t a_count, b_count;
	int error = count_named(run, a, &a_count);

	if (error || (error = count_named(run, b, &b_count)))
		return error;
	for (const struct smi_case *left = run->cases; left < end; left++) {
		for (const struct smi_case *right = is_named(left, a) ? run->cases : end;
		     right < end; right++) {
			struct smi_match *match;

			if (!is_named(right, b) ||
			    (a_count * b_count > 1 && !correspond(left, right)))
				continue;
			match = SMI_APPEND(&run->scratch, matches->at, matches->count);
			if (!match)
				return -ENOMEM;
			*match = (struct smi_match){ { left, right } };
		}
	}
	if (!matches->count)
		return smi_fail(EINVAL,
				"%.100s and %.100s have no argument and thread count in common; "
				"name one benchmark of each, as --list shows them",
				a, b);
	return 0;
}

int smi_match_pair(struct smi_run *run, const char *pair, struct smi_matches *matches)
{
	size_t commas = 0;
	int error = -ENOENT;

	for (const char *comma = pair; error == -ENOENT && (comma = strchr(comma, ','));
	     comma++, commas++) {
		char *a = (char *)smi_arena_copy(&run->scratch, pair);

		if (!a)
			return -ENOMEM;
		a[comma - pair] = '\0';
		error = match_names(run, smi_trim(a), smi_trim(a + (comma - pair) + 1), matches);
	}
	if (error == -ENOENT && commas != 1)
		return smi_fail(ENOENT,
				"--compare takes two names with a comma between them; --list "
				"shows the names");
	return error;
}

bool smi_matches_have(const struct smi_matches *matches, const struct smi_case *item)
{
	for (size_t i = 0; i < matches->count; i++)
		if (matches->at[i].cases[0] == item || matches->at[i].cases[1] == item)
			return true;
	return false;
}

static int compare_times(struct smi_run *run, const struct smi_matches *matches,
			 struct selfmon_comparison **comparison)
{
	int error = smi_comparison_new(comparison, run->opts.threshold);

	if (error || (error = smi_run_start(run, true)))
		return error;
	smi_verdict_copy_notes(*comparison, run->result);
	for (size_t i = 0; !error && i < matches->count; i++)
		error = smi_paired_compare(run, matches->at[i].cases, *comparison);
	return error;
}

/* Simulated counts need no pairs. Each side becomes a run of its own, under the same names. */
static int compare_counts(struct smi_run *run, const struct smi_matches *matches,
			  struct selfmon_comparison **comparison)
{
	struct selfmon_compare_opts opts = { .size = sizeof(opts) };
	struct selfmon_result sides[2] = { *run->result, *run->result };

	opts.threshold = run->opts.threshold > 0 ? run->opts.threshold : -1;
	for (int side = 0; side < 2; side++) {
		sides[side].benchmark_count = matches->count;
		sides[side].benchmarks =
			smi_arena_alloc(&run->scratch, matches->count, sizeof(*sides->benchmarks));
		if (!sides[side].benchmarks)
			return -ENOMEM;
		for (size_t i = 0; i < matches->count; i++) {
			const struct smi_case *const *cases = matches->at[i].cases;
			struct selfmon_result_benchmark *entry = &sides[side].benchmarks[i];

			*entry = run->result->benchmarks[cases[side] - run->cases];
			if (entry->error)
				return smi_fail_for(entry);
			entry->name = smi_arena_printf(&run->scratch, "%s -> %s",
						       cases[0]->entry.name, cases[1]->entry.name);
		}
	}
	return selfmon_compare(comparison, &(const struct selfmon_result *){ &sides[0] }, 1,
			       &(const struct selfmon_result *){ &sides[1] }, 1, &opts);
}

static int finish(struct smi_run *run, int error, struct selfmon_comparison *comparison,
		  struct selfmon_comparison **out, struct selfmon_result **result)
{
	if (!error && smi_comparison_arena(comparison)->failed)
		error = smi_no_memory();
	if (!error && comparison)
		smi_result_add_changes(run->result, comparison->rows, comparison->row_count);
	return smi_comparison_finish(comparison, smi_run_close(run, error, result), out);
}

int smi_compare_pair(struct selfmon_comparison **out, struct selfmon_result **result,
		     const char *pair, const struct selfmon_bench_opts *opts, bool simulates)
{
	struct selfmon_comparison *comparison = NULL;
	struct smi_matches matches = { 0 };
	struct smi_run run;
	int error = smi_run_open(&run, opts, DEFAULT_SECONDS, -1);

	if (!error)
		error = simulates ? smi_simulate(&run, pair) : smi_run_find_cases(&run);
	if (!error)
		error = smi_match_pair(&run, pair, &matches);
	if (!error)
		error = (simulates ? compare_counts : compare_times)(&run, &matches, &comparison);
	return finish(&run, error, comparison, out, result);
}

int selfmon_bench_compare(struct selfmon_comparison **out, struct selfmon_result **result,
			  const char *a, const char *b, const struct selfmon_bench_opts *opts)
{
	struct selfmon_comparison *comparison = NULL;
	struct smi_matches matches = { 0 };
	struct smi_run run;
	int error = smi_run_open(&run, opts, DEFAULT_SECONDS, -1);

	if (!error)
		error = smi_run_find_cases(&run);
	if (!error)
		error = match_names(&run, smi_or_empty(a), smi_or_empty(b), &matches);
	if (!error)
		error = compare_times(&run, &matches, &comparison);
	return finish(&run, error, comparison, out, result);
}
