/* SPDX-License-Identifier: MIT */
/*
 * A series is the sum, minimum, maximum and histogram of one value over a node's calls.
 *
 * A histogram is a list of rows, one for each power of two in use. Its counts are short, to save
 * memory. One that fills up moves to a wide row, which has the same buckets. A row of wall time is
 * also divided into bands, and holds the other events' sums over the calls in each band.
 */
#ifndef SMI_REGION_SERIES_H
#define SMI_REGION_SERIES_H

#include "result/result.h"

enum {
	SMI_FULL_COUNT = UINT16_MAX,
	SMI_BAND_BUCKETS = 4,
	SMI_ROW_BANDS = SMI_ROW_SIZE / SMI_BAND_BUCKETS,
	/* The fast path finds this many rows through a table. That is plenty for a call of 2 ms. */
	SMI_TABLE_ROWS = 26
};

#define SMI_TABLE_LIMIT SMI_BIT(SMI_TABLE_ROWS - 1 + SMI_ROW_BITS)

struct smi_row {
	uint16_t room[SMI_ROW_SIZE]; /* SMI_FULL_COUNT less each count, as 0 is quicker to test for
				      */
	struct smi_row *next;
	unsigned index;  /* in the histogram; SMI_ROWS more for a wide row */
	uint64_t sums[]; /* per band and event; in a wide row, the counts */
};

/* A total that nested calls or items add to, and its value when the node's last call ended. */
struct smi_running {
	uint64_t now, settled;
};

struct smi_series {
	uint64_t start; /* raw: ticks, or a hardware count */
	/* The table, with the highest row first. Only the fast path's series have one. */
	struct smi_row **rows;
	/* a value from min to min + window changes only the sum and a bucket */
	uint64_t min, window;
	struct smi_running nested;
	uint64_t sum;
	uint64_t max;
};

/* This stands in the table for a row that does not exist yet. It has no room. */
extern const struct smi_row smi_no_row __attribute__((visibility("hidden")));

static inline struct smi_row **smi_series_row(const struct smi_series *series, size_t row)
{
	return series->rows + (SMI_ROWS - 2) - row;
}

/* Finds the row and place that smi_bucket_index() would give, in fewer instructions. */
SMI_ALWAYS_INLINE struct smi_row **smi_series_locate(const struct smi_series *series,
						     uint64_t value, uint64_t *place)
{
	int64_t zeros = __builtin_clzll(value | SMI_ROW_SIZE);
	uint64_t aligned = value << zeros;

	*place = (aligned >> (63 - SMI_ROW_BITS)) % SMI_ROW_SIZE;
	return series->rows + (zeros + ((int64_t)aligned >> 63));
}

/* Adds a call's value to its own sum and to its parent's nested one. */
static inline void smi_series_sum(struct smi_series *series, struct smi_series *parent,
				  uint64_t value)
{
	series->sum += value;
	parent->nested.now += value;
}

static inline void smi_series_widen(struct smi_series *series, uint64_t value)
{
	series->min = value < series->min ? value : series->min;
	series->max = value > series->max ? value : series->max;
}

/* Takes away and returns what an open call has added to a running total. */
static inline uint64_t smi_running_take(struct smi_running *running)
{
	uint64_t added = running->now - running->settled;

	running->now = running->settled;
	return added;
}

/* Adds the share of a call that has ended, while another may be open. */
static inline void smi_running_add(struct smi_running *running, uint64_t value)
{
	running->now += value;
	running->settled += value;
}

#endif
