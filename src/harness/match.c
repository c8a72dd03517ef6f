/* SPDX-License-Identifier: MIT */
/* Finds the benchmarks that two names stand for, and compares them. */
#include <errno.h>
#include <string.h>

#include "base/error.h"
#include "compare/compare.h"
#include "harness/paired.h"
#include "result/result.h"

#define DEFAULT_SECONDS 0.4

struct match {
	const struct smi_case *a, *b;
};

static bool is_named(const struct smi_case *item, const char *name)
{
	return !strcmp(item->entry.name, name) || !strcmp(item->family->name, name);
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

static bool correspond(const struct selfmon_result_benchmark *a,
		       const struct selfmon_result_benchmark *b)
{
	return a->has_argument == b->has_argument && a->argument == b->argument &&
	       a->threads == b->threads;
}

static int find_matches(struct smi_run *run, const char *a, const char *b, struct match **matches,
			size_t *count)
{
	const struct smi_case *end = run->cases + run->case_count;
	size_t a_count, b_count;
	int error = count_named(run, a, &a_count);

	if (error || (error = count_named(run, b, &b_count)))
		return error;
	for (const struct smi_case *left = run->cases; left < end; left++) {
		for (const struct smi_case *right = is_named(left, a) ? run->cases : end;
		     right < end; right++) {
			struct match *match;

			if (!is_named(right, b) ||
			    (a_count * b_count > 1 && !correspond(&left->entry, &right->entry)))
				continue;
			match = SMI_APPEND(&run->scratch, *matches, *count);
			if (!match)
				return -ENOMEM;
			*match = (struct match){ left, right };
		}
	}
	if (!*count)
		return smi_fail(EINVAL,
				"%.100s and %.100s have no argument and thread count in common; "
				"name one benchmark of each, as --list shows them",
				a, b);
	return 0;
}

/* What was not counted, and why, matters as much to the reader of a comparison. */
static void copy_notes(struct selfmon_comparison *to, const struct selfmon_result *from)
{
	for (size_t i = 0; i < from->note_count; i++)
		smi_comparison_note(to, "%s", from->notes[i]);
	for (size_t i = 0; i < from->event_count; i++)
		if (from->events[i].reason)
			smi_comparison_note(to, "%s", from->events[i].reason);
}

int selfmon_bench_compare(struct selfmon_comparison **out, struct selfmon_result **result,
			  const char *a, const char *b, const struct selfmon_bench_opts *opts)
{
	struct selfmon_comparison *comparison = NULL;
	struct match *matches = NULL;
	struct smi_run run;
	size_t count = 0;
	int error = smi_run_open(&run, opts, DEFAULT_SECONDS);

	if (!error)
		error = find_matches(&run, smi_or_empty(a), smi_or_empty(b), &matches, &count);
	if (!error)
		error = smi_comparison_new(&comparison, run.opts.threshold);
	if (!error)
		error = smi_run_start(&run);
	if (!error)
		copy_notes(comparison, run.result);
	for (size_t i = 0; !error && i < count; i++)
		error = smi_paired_compare(&run, matches[i].a, matches[i].b, comparison);
	if (!error && smi_comparison_arena(comparison)->failed)
		error = smi_no_memory();
	return smi_comparison_finish(comparison, smi_run_close(&run, error, result), out);
}
