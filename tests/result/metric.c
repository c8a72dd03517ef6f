/* SPDX-License-Identifier: MIT */
#include <selfmon/metric.h>

#include "checks.h"

enum {
	USER = SELFMON_MODE_USER,
	BOTH = SELFMON_MODE_USER | SELFMON_MODE_KERNEL
};

static const char *metric_of(const char *a, unsigned a_modes, const char *b, unsigned b_modes)
{
	struct selfmon_result_event events[] = { { .name = a, .modes = a_modes },
						 { .name = b, .modes = b_modes } };
	struct selfmon_result result = { .events = events, .event_count = 2 };
	struct selfmon_metric_use uses[SELFMON_MAX_METRICS];

	return selfmon_metric_find(&result, uses) ? uses->metric->name : "none";
}

TEST(metric_each_is_found_from_its_operands)
{
	size_t count = 0;

	for (const struct selfmon_metric *m; (m = selfmon_metric_at(count)); count++)
		assert_string_equal(metric_of(m->denominator, USER, m->numerator, USER), m->name);
	assert_true(count >= 6);
}

TEST(metric_needs_the_same_modes_and_cores)
{
	assert_string_equal(metric_of("cycles", USER, "task-clock", BOTH), "none");
	assert_string_equal(metric_of("cycles:uk", BOTH, "task-clock", BOTH), "ghz");
	assert_string_equal(metric_of("cycles:k", SELFMON_MODE_KERNEL, "instructions", USER),
			    "none");
	assert_string_equal(metric_of("cpu_core/cycles/", USER, "instructions", USER), "none");
	assert_string_equal(metric_of("cpu_core/cycles/", USER, "cpu_atom/instructions/", USER),
			    "none");
	assert_string_equal(metric_of("cpu_core/cycles/u", USER, "cpu_core/instructions/", USER),
			    "ipc");
}

TEST(metric_takes_other_spellings_but_not_other_events)
{
	assert_string_equal(metric_of("CPU-Cycles:u", USER, "cpu/instructions/", USER), "ipc");
	assert_string_equal(metric_of("cpu/cycles,cmask=2/", USER, "instructions", USER), "none");
	assert_string_equal(metric_of("cycles", USER, "INST_RETIRED:NOP", USER), "none");
	assert_string_equal(metric_of("ref-cycles", USER, "instructions", USER), "none");
	assert_string_equal(metric_of("cycles:G", USER, "instructions:H", USER), "none");
}

TEST(metric_has_no_value_without_a_denominator)
{
	assert_near(selfmon_metric_value(selfmon_metric_at(0), 6, 4), 1.5);
	assert_true(isnan(selfmon_metric_value(selfmon_metric_at(0), 6, 0)));
	assert_true(isnan(selfmon_metric_value(selfmon_metric_at(0), NAN, 4)));
}

/* Returns the description of the one metric that the two events give on these CPUs. */
static const char *meaning_on(const char *vendor, const char *other_cpu, const char *part,
			      const char *whole)
{
	struct selfmon_result_event events[] = { { .name = part }, { .name = whole } };
	struct selfmon_result_process processes[] = { { .vendor = vendor }, { .cpu = other_cpu } };
	struct selfmon_result result = { .events = events,
					 .event_count = 2,
					 .processes = processes,
					 .process_count = other_cpu ? 2 : 1 };
	struct selfmon_metric_use uses[SELFMON_MAX_METRICS];

	return selfmon_metric_find(&result, uses) ? uses->metric->description : "none";
}

TEST(metric_means_what_the_vendors_events_do)
{
	const char *misses = "cache-misses", *references = "cache-references";

	assert_contains(meaning_on("GenuineIntel", NULL, misses, references), "last-level");
	assert_contains(meaning_on("AuthenticAMD", "AMD EPYC", misses, references), "L2");
	assert_contains(meaning_on("implementer 0x41", NULL, misses, references), "L1 data");
	assert_string_equal(meaning_on("GenuineIntel", "AMD EPYC", misses, references), "none");
	assert_contains(meaning_on("GenuineIntel", NULL, "dTLB-load-misses", "dTLB-loads"), "TLB");
	assert_string_equal(meaning_on("AuthenticAMD", NULL, "dTLB-load-misses", "dTLB-loads"),
			    "none");
	assert_contains(meaning_on("GenuineIntel", "AMD EPYC", "instructions", "cycles"), "cycle");
}
