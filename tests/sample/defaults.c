/* SPDX-License-Identifier: MIT */
/* Every public function that takes options takes NULL for them. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <selfmon/bench.h>
#include <selfmon/compare.h>
#include <selfmon/machine.h>
#include <selfmon/selfmon.h>

#include "tests/support/test.h"

/* Returns a list of one event, or skips the test where perf events are forbidden. */
static struct selfmon_event_list *need(const char *name)
{
	struct selfmon_event_list *list;

	assert_ok(selfmon_event_list_parse(&list, name, SELFMON_PARSE_SAMPLING));
	if (selfmon_event_probe(selfmon_event_list_at(list, 0))) {
		selfmon_event_list_free(list);
		skip_because(selfmon_last_error());
	}
	return list;
}

TEST(counters_take_null_options)
{
	struct selfmon_event_list *list = need("page-faults");
	struct selfmon_evsel *evsel;
	struct selfmon_set *set;
	uint64_t value;

	assert_ok(selfmon_evsel_open(&evsel, "page-faults", NULL));
	assert_ok(selfmon_evsel_read(evsel, &value));
	selfmon_evsel_close(evsel);
	assert_ok(selfmon_evsel_open_attr(&evsel, selfmon_event_list_at(list, 0)->attrs, NULL));
	assert_ok(selfmon_evsel_read(evsel, &value));
	selfmon_evsel_close(evsel);
	assert_ok(selfmon_set_open(&set, "page-faults", NULL));
	assert_ok(selfmon_set_read(set, &value, 1));
	selfmon_set_close(set);
	selfmon_event_list_free(list);
}

TEST(sampling_takes_null_options)
{
	struct selfmon_event_list *list = need("page-faults");
	const struct selfmon_event *event = selfmon_event_list_at(list, 0);
	struct perf_event_attr attr = *event->attrs;
	struct selfmon_profile *profile;
	struct selfmon_sampler *sampler;
	struct selfmon_result *result;
	struct selfmon_evsel *evsel;

	assert_ok(selfmon_sample_attr(&attr, event, NULL));
	assert_int_equal(attr.sample_period, 1);
	assert_ok(selfmon_profile_open(&profile, event, &attr, NULL));
	selfmon_profile_close(profile);
	assert_ok(selfmon_evsel_open_attr(&evsel, &attr, NULL));
	assert_ok(selfmon_evsel_mmap(evsel, 1));
	assert_ok(selfmon_sampler_attach(&sampler, evsel, NULL));
	selfmon_sampler_close(sampler);
	selfmon_evsel_close(evsel);
	assert_ok(selfmon_sampler_open(&sampler, NULL, NULL));
	assert_ok(selfmon_sampler_result(sampler, &result));
	assert_in_range(result->profile->frequency, 1, 4000);
	selfmon_result_free(result);
	selfmon_sampler_close(sampler);
	selfmon_event_list_free(list);
}

TEST(reports_take_null_options)
{
	struct selfmon_result *result, *loaded;
	char path[4096], *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	assert_ok(selfmon_result_new(&result));
	assert_ok(selfmon_result_add_note(result, "A note."));
	assert_ok(selfmon_report_write(result, out, NULL));
	fclose(out);
	assert_contains(text, "A note.");
	free(text);
	snprintf(path, sizeof(path), "%s/a.json", test_directory());
	assert_ok(selfmon_report_check_path(path, NULL));
	assert_ok(selfmon_report_save(result, path, NULL));
	assert_ok(selfmon_report_load(&loaded, path));
	assert_string_equal(loaded->notes[0], "A note.");
	selfmon_result_free(loaded);
	selfmon_result_free(result);
}

static void count_up(struct selfmon_bench *b)
{
	SELFMON_LOOP(b) {
		for (unsigned i = 0; i < 100; i++)
			SELFMON_KEEP(i);
	}
}

SELFMON_BENCH(first, b)
{
	count_up(b);
}

SELFMON_BENCH(second, b)
{
	count_up(b);
}

TEST(benchmarks_and_comparisons_take_null_options)
{
	struct selfmon_comparison *comparison;
	const struct selfmon_result *runs[1];
	struct selfmon_result *result;

	if (in_guest(NULL))
		skip_because("the default time of a benchmark is too long under emulation");
	assert_ok(selfmon_bench_list(&result, NULL));
	assert_int_equal(result->benchmark_count, 2);
	selfmon_result_free(result);
	assert_ok(selfmon_bench_run(&result, NULL));
	assert_non_null(selfmon_bench_find(result, "second"));
	runs[0] = result;
	assert_ok(selfmon_compare(&comparison, runs, 1, runs, 1, NULL));
	selfmon_comparison_free(comparison);
	selfmon_result_free(result);
	assert_ok(selfmon_bench_compare(&comparison, NULL, "first", "second", NULL));
	selfmon_comparison_free(comparison);
}
