/* SPDX-License-Identifier: MIT */
#include "checks.h"
#include "result/bucket.h"

TEST(measure_buckets_tile_all_values)
{
	uint64_t next = 0, low, high;

	for (unsigned i = 0; i < SMI_BUCKETS; i++) {
		selfmon_bucket_range(i, &low, &high);
		assert_int_equal(low, next);
		assert_int_equal(smi_bucket_index(low), i);
		assert_int_equal(smi_bucket_index(high), i);
		assert_true(low < 64 ? low == high : high - low < low / 32);
		next = high + 1;
	}
	assert_int_equal(high, UINT64_MAX);
}

static int rising(const void *a, const void *b)
{
	return (*(const uint64_t *)a > *(const uint64_t *)b) -
	       (*(const uint64_t *)a < *(const uint64_t *)b);
}

TEST(measure_percentiles_are_within_two_percent_and_small_counts_exact)
{
	struct selfmon_result *result = fixture_new(0, "node");
	unsigned short seed[3] = { 1, 2, 3 };
	struct selfmon_result_measure measure;
	uint64_t values[1000];

	for (unsigned bits = 1; bits < 50; bits += 3) {
		for (size_t i = 0; i < SMI_LENGTH(values); i++)
			values[i] = (uint64_t)exp2(erand48(seed) * bits);
		fixture_measure(result, &measure, values, SMI_LENGTH(values));
		qsort(values, SMI_LENGTH(values), sizeof(*values), rising);
		for (size_t rank = 1; rank <= SMI_LENGTH(values); rank += 9) {
			double truth = (double)values[rank - 1];
			double told = selfmon_measure_percentile(&measure, (double)rank / 10);

			assert_true(fabs(told - truth) <= (truth < 64 ? 0 : truth / 64));
		}
	}
	selfmon_result_free(result);
}

TEST(measure_net_follows_status_and_noise)
{
	struct selfmon_result_measure measure = {
		.sum = 100, .self = 40, .overhead = 30, .self_overhead = 10, .noise = 5
	};

	assert_near(selfmon_measure_net(&measure), 70);
	assert_near(selfmon_measure_self_net(&measure), 30);
	assert_false(selfmon_measure_in_noise(&measure));
	measure.overhead = 120;
	assert_near(selfmon_measure_net(&measure), 0);
	assert_true(selfmon_measure_in_noise(&measure));
	measure.status = SELFMON_MULTIPLEXED;
	measure.estimate = 200;
	assert_near(selfmon_measure_net(&measure), 80);
	assert_near(selfmon_measure_self_net(&measure), 70);
	measure.status = SELFMON_DENIED;
	assert_true(isnan(selfmon_measure_net(&measure)));
	assert_true(isnan(selfmon_measure_self_net(&measure)));
	assert_true(isnan(selfmon_measure_percentile(&measure, 50)));
}
