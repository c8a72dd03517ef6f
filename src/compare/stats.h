/* SPDX-License-Identifier: MIT */
/* Statistics for timings. The medians assume no distribution, and outliers do not move them. */
#ifndef SMI_COMPARE_STATS_H
#define SMI_COMPARE_STATS_H

#include "base/base.h"

struct smi_estimate {
	double value, low, high;
};

/* No value may be NaN. */
SMI_SHARED void smi_stats_sort(double *values, size_t count);

/* The value at a share (0 to 1) of sorted values, interpolated. NaN if there are none. */
SMI_SHARED double smi_stats_quantile(const double *sorted, size_t count, double share);

/*
 * The median of sorted, independent values, and the order statistics that enclose the true one
 * with this confidence. With too few values for that, the interval is their range.
 */
SMI_SHARED struct smi_estimate smi_stats_median(const double *sorted, size_t count,
						double confidence);

/*
 * The median of rounds in the order measured, with a 95% interval. Neighbouring rounds share their
 * noise, so the interval also covers that of the medians of ten stretches. Leaves them sorted.
 */
SMI_SHARED struct smi_estimate smi_stats_series(double *rounds, size_t count);

/* The mean of independent values, with its interval by Student's t. */
SMI_SHARED struct smi_estimate smi_stats_mean(const double *values, size_t count,
					      double confidence);

/* The mean of rounds in the order measured, with a 95% interval from the means of ten stretches. */
SMI_SHARED struct smi_estimate smi_stats_series_mean(const double *rounds, size_t count);

/* Student's t that is exceeded, on either side, with a probability of 1 - confidence. */
double smi_stats_student(double confidence, unsigned freedom);

#endif
