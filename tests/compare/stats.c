/* SPDX-License-Identifier: MIT */
#include "compare/compare.h"
#include "tests/harness/fixture.h"

static double counting[2000];

static struct smi_estimate median_of_first(size_t count, double confidence)
{
	for (size_t i = 0; i < count; i++)
		counting[i] = (double)i + 1;
	return smi_stats_median(counting, count, confidence);
}

TEST(the_interval_of_a_median_has_the_tabulated_ranks)
{
	static const double table[][3] = { { 1, 0.95, 1 },   { 6, 0.95, 1 },     { 10, 0.95, 2 },
					   { 20, 0.95, 6 },  { 100, 0.95, 40 },  { 100, 0.99, 37 },
					   { 12, 0.999, 1 }, { 2000, 0.95, 956 } };

	for (size_t i = 0; i < sizeof(table) / sizeof(*table); i++) {
		double count = table[i][0], rank = table[i][2];
		struct smi_estimate median = median_of_first((size_t)count, table[i][1]);

		assert_between(median.value, (count + 1) / 2, (count + 1) / 2);
		assert_between(median.low, rank, rank);
		assert_between(median.high, count + 1 - rank, count + 1 - rank);
	}
	assert_true(isnan(median_of_first(0, 0.95).value));
}

TEST(students_t_has_the_tabulated_values)
{
	assert_between(smi_stats_student(0.95, 1), 12.70, 12.71);
	assert_between(smi_stats_student(0.95, 4), 2.776, 2.777);
	assert_between(smi_stats_student(0.99, 5), 4.032, 4.033);
	assert_between(smi_stats_student(0.999, 30), 3.645, 3.647);
}

TEST(a_quantile_of_infinite_changes_is_infinite)
{
	assert_true(isinf(smi_stats_quantile((double[]){ INFINITY, INFINITY }, 2, 0.5)));
}

/* The true median is 0.5. Each value lasts for 50 rounds, as a neighbour's load would. */
TEST(the_interval_covers_the_median_when_noise_comes_in_spells)
{
	unsigned short seed[3] = { 1, 2, 3 };
	unsigned covered = 0;

	for (int run = 0; run < 100; run++) {
		struct smi_estimate median;

		for (size_t i = 0; i < 500; i++)
			counting[i] = i % 50 ? counting[i - 1] : erand48(seed);
		median = smi_stats_series(counting, 500);
		covered += median.low <= 0.5 && 0.5 <= median.high;
	}
	assert_in_range(covered, 93, 100);
}
