/* SPDX-License-Identifier: MIT */
#include "compare/compare.h"
#include "result/result.h"

static const char *fact(const struct selfmon_result *run, const char *name)
{
	for (size_t i = 0; i < run->fact_count; i++)
		if (!strcmp(smi_or_empty(run->facts[i].name), name))
			return run->facts[i].value;
	return NULL;
}

static void check(struct selfmon_comparison *comparison, const char *what, const char *first,
		  const char *other)
{
	if (!first || !other || !strcmp(first, other))
		return;
	comparison->machines_differ = true;
	smi_comparison_note(comparison,
			    "The machines differ, which may explain a change: %s is \"%.200s\" "
			    "in one run and \"%.200s\" in another.",
			    what, first, other);
}

void smi_compare_machines(struct selfmon_comparison *comparison, const struct selfmon_result *first,
			  const struct selfmon_result *other)
{
	static const char *const names[] = { "cpu",        "architecture", "kernel", "topology",
					     "core kinds", "caches",       "smt",    "governor",
					     "turbo",      "hypervisor" };

	for (size_t i = 0; i < SMI_LENGTH(names); i++)
		check(comparison, names[i], fact(first, names[i]), fact(other, names[i]));
	if (!smi_same_text(fact(first, SMI_HARNESS_FACT), fact(other, SMI_HARNESS_FACT)))
		smi_comparison_note(comparison,
				    "The runs come from different harnesses. selfmon "
				    "subtracts the loop and its pauses, and others may not.");
	if (!first->process_count || !other->process_count)
		return;
	/*
	 * Benchmark results have facts, which cover this. Other results have only their processes.
	 */
	if (!fact(first, "cpu") || !fact(other, "cpu")) {
		check(comparison, "cpu", first->processes->cpu, other->processes->cpu);
		check(comparison, "kernel", first->processes->kernel, other->processes->kernel);
	}
	check(comparison, "the host", first->processes->host, other->processes->host);
}
