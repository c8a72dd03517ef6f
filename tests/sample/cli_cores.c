/* SPDX-License-Identifier: MIT */
/* Mixed cores, played by an event that has a software attribute for each of two core types. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/watch/counting.h"
#include "cli/watch/rings.h"
#include "common.h"

static struct perf_event_attr attrs[2];
static const struct selfmon_event mixed = { .name = "mixed",
					    .kind = SELFMON_EVENT_CORE,
					    .group = 1,
					    .attr_count = 2,
					    .attrs = attrs,
					    .core_types = { 0, 1 } };

static pid_t child;
static int gate[2];

static void prepare(uint64_t first, uint64_t second)
{
	char nothing;

	need_event("page-faults");
	cli_libperf_init();
	attrs[0] = attrs[1] = (struct perf_event_attr){ .size = sizeof(*attrs),
							.type = PERF_TYPE_SOFTWARE,
							.exclude_kernel = 1,
							.exclude_hv = 1 };
	attrs[0].config = first;
	attrs[1].config = second;
	assert_ok(pipe(gate));
	child = fork();
	if (child)
		return;
	close(gate[1]);
	if (!read(gate[0], &nothing, 1))
		execl(built_file("sample-workload"), "workload", "faults", "100", (char *)NULL);
	_exit(1);
}

static void run_child(void)
{
	int status;

	close(gate[0]);
	close(gate[1]);
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
}

static const struct cli_threads threads = { .ids = { &child, 1, 1 } };

TEST(cores_have_an_evlist_each_and_their_counts_are_summed)
{
	struct selfmon_event single = mixed;
	struct cli_counting counting = { .count = 2 };
	struct selfmon_result *result;
	struct selfmon_count *counts;

	single.attr_count = 1;
	prepare(PERF_COUNT_SW_PAGE_FAULTS, PERF_COUNT_SW_PAGE_FAULTS);
	/* Real mixed cores would add an evlist that times the single event. */
	selfmon_set_system_root(test_directory());
	cli_counter_init(&counting.counters[0], &mixed);
	cli_counter_init(&counting.counters[1], &single);
	assert_ok(cli_counting_open(&counting, &threads));
	assert_int_equal(counting.evlist_count, 2);
	run_child();
	assert_ok(selfmon_result_new(&result));
	counts = cli_counting_read(&counting, &(struct cli_subject){ 0 }, result);
	assert_true(counts[1].value >= 300);
	assert_int_equal(counts[0].value, 2 * counts[1].value);
	assert_int_equal(counts[0].running_ns, 2 * counts[1].running_ns);
	assert_int_equal(counts[0].enabled_ns, counts[1].enabled_ns);
	cli_counting_close(&counting);
	selfmon_result_free(result);
}

/* The first attribute gives ENOENT on every CPU, as one does on the other type of core. */
TEST(cores_are_each_sampled_with_the_attribute_that_they_take)
{
	struct selfmon_sample_opts opts = { .size = sizeof(opts), .period = 1 };
	struct selfmon_profile *profile;
	struct selfmon_result *result;
	struct cli_rings rings = { 0 };

	prepare(999, PERF_COUNT_SW_PAGE_FAULTS);
	assert_true(cli_rings_open(&rings, &mixed, &opts, &threads));
	assert_int_equal(rings.count, sysconf(_SC_NPROCESSORS_ONLN));
	assert_ok(selfmon_profile_open(&profile, &mixed, &rings.attr, &opts));
	run_child();
	assert_true(cli_rings_merge(&rings, profile, INT32_MAX) > 300);
	assert_ok(selfmon_profile_result(profile, &result));
	assert_in_range(samples_of(result, "work_touch"), 300, 310);
	selfmon_result_free(result);
	selfmon_profile_close(profile);
	cli_rings_close(&rings);
}
