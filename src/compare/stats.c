/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <stdlib.h>

#include "base/average.h"
#include "compare/stats.h"

#define STRETCHES 10

void smi_stats_sort(double *values, size_t count)
{
	if (count > 1)
		qsort(values, count, sizeof(*values), smi_compare_reals);
}

double smi_stats_quantile(const double *sorted, size_t count, double share)
{
	double place, part;
	size_t below;

	if (!count)
		return NAN;
	place = share * (double)(count - 1);
	below = (size_t)place;
	part = place - (double)below;
	/* Equal neighbours may be infinite. */
	if (part == 0 || sorted[below] == sorted[below + 1])
		return sorted[below];
	return sorted[below] * (1 - part) + sorted[below + 1] * part;
}

/* How many values at each end lie outside the interval: the number below the median is binomial. */
static size_t outside(size_t count, double confidence)
{
	double log_term = -(double)count * M_LN2, tail = exp(log_term);
	size_t left_out = 0;

	for (;; left_out++) {
		log_term += log((double)(count - left_out) / (double)(left_out + 1));
		tail += exp(log_term);
		if (2 * tail > 1 - confidence)
			return left_out;
	}
}

struct smi_estimate smi_stats_median(const double *sorted, size_t count, double confidence)
{
	size_t left_out;

	if (!count)
		return (struct smi_estimate){ NAN, NAN, NAN };
	left_out = outside(count, confidence);
	return (struct smi_estimate){ smi_stats_quantile(sorted, count, 0.5), sorted[left_out],
				      sorted[count - 1 - left_out] };
}

struct smi_estimate smi_stats_series(double *rounds, size_t count)
{
	size_t stretches = count < STRETCHES ? count : STRETCHES;
	struct smi_estimate slow, all;
	double medians[STRETCHES];

	for (size_t i = 0; i < stretches; i++) {
		size_t first = count * i / stretches, length = count * (i + 1) / stretches - first;

		smi_stats_sort(rounds + first, length);
		medians[i] = smi_stats_quantile(rounds + first, length, 0.5);
	}
	smi_stats_sort(medians, stretches);
	smi_stats_sort(rounds, count);
	slow = smi_stats_median(medians, stretches, 0.95);
	all = smi_stats_median(rounds, count, 0.95);
	return (struct smi_estimate){ all.value, fmin(all.low, slow.low),
				      fmax(all.high, slow.high) };
}

/* The probability that |T| < sqrt(freedom) * tan(angle): a finite series in the angle's cosine. */
static double student_within(double angle, unsigned freedom)
{
	double term = freedom % 2 ? cos(angle) : 1, sum = 0;

	for (unsigned power = freedom % 2; power + 2 <= freedom; power += 2) {
		sum += term;
		term *= cos(angle) * cos(angle) * (power + 1) / (power + 2);
	}
	return freedom % 2 ? M_2_PI * (angle + sin(angle) * sum) : sin(angle) * sum;
}

double smi_stats_student(double confidence, unsigned freedom)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < 32; i++) {
		double middle = (low + high) / 2;

		*(student_within(middle, freedom) < confidence ? &low : &high) = middle;
	}
	return sqrt(freedom) * tan(high);
}

struct smi_estimate smi_stats_mean(const double *values, size_t count, double confidence)
{
	double mean = smi_mean(values, count), reach = 0;

	if (count > 1)
		reach = smi_stats_student(confidence, (unsigned)count - 1) *
			smi_deviation(values, count) / sqrt((double)count);
	return (struct smi_estimate){ mean, mean - reach, mean + reach };
}

struct smi_estimate smi_stats_series_mean(const double *rounds, size_t count)
{
	size_t stretches = smi_least(count, STRETCHES);
	double means[STRETCHES], mean = smi_mean(rounds, count);
	struct smi_estimate slow;

	for (size_t i = 0; i < stretches; i++) {
		size_t first = count * i / stretches;

		means[i] = smi_mean(rounds + first, count * (i + 1) / stretches - first);
	}
	slow = smi_stats_mean(means, stretches, 0.95);
	return (struct smi_estimate){ mean, fmax(mean - (slow.value - slow.low), 0),
				      mean + (slow.high - slow.value) };
}
