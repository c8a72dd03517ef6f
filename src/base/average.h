/* SPDX-License-Identifier: MIT */
/* Averages of real numbers. Each is NaN if there are too few, and none calls malloc. */
#ifndef SMI_AVERAGE_H
#define SMI_AVERAGE_H

#include <math.h>

#include "base/array.h"

static inline int smi_compare_reals(const void *left, const void *right)
{
	return SMI_COMPARE(*(const double *)left, *(const double *)right);
}

/* This leaves the values sorted. */
static inline double smi_median(double *values, size_t count)
{
	smi_sort(values, count, sizeof(*values), smi_compare_reals);
	return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

/* Equal values give exactly that value. */
static inline double smi_mean(const double *values, size_t count)
{
	double mean = 0;

	for (size_t i = 0; i < count; i++)
		mean += (values[i] - mean) / (double)(i + 1);
	return count ? mean : NAN;
}

/* Returns the standard deviation of a sample. */
static inline double smi_deviation(const double *values, size_t count)
{
	double mean = smi_mean(values, count), squares = 0;

	for (size_t i = 0; i < count; i++)
		squares += (values[i] - mean) * (values[i] - mean);
	return count > 1 ? sqrt(squares / (double)(count - 1)) : NAN;
}

#endif
