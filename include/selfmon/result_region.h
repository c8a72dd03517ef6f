/* SPDX-License-Identifier: MIT */
/* Regions in the result model. See <selfmon/result.h>. */
#ifndef SELFMON_RESULT_REGION_H
#define SELFMON_RESULT_REGION_H

#include <stdbool.h>

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

#define SELFMON_NO_PARENT SIZE_MAX
#define SELFMON_NO_VALUE UINT64_MAX /* the event was not counted here */

#define SELFMON_RESULT_MAX_DEPTH 1024 /* regions in one path */
#define SELFMON_RESULT_SLOWEST 5      /* how many of a region's slowest calls are kept */

/* A bucket of a histogram. Values below 64 have one each, and each power of two above has 32. */
struct selfmon_result_bucket {
	unsigned index;
	uint64_t count;
};

/*
 * One event in one region. With a status worse than SELFMON_MULTIPLEXED, the figures mean nothing.
 */
struct selfmon_result_measure {
	enum selfmon_status status;
	uint64_t sum;         /* raw, nested regions included */
	uint64_t self;        /* raw, without nested regions */
	uint64_t min, max;    /* of one call */
	uint64_t estimate;    /* the sum scaled to the whole; used unless the status is exact */
	double overhead;      /* the library's own part of sum, over all calls */
	double self_overhead; /* the library's own part of self */
	double noise;         /* the uncertainty of overhead; a net within it is marked */
	struct selfmon_result_bucket *buckets; /* those in use, by rising index */
	size_t bucket_count;
	double margin; /* if calls were skipped: half the width of the estimate's 95% interval */
	uint64_t reserved[3];
};

/* One call of a region, with all its counts. */
struct selfmon_result_call {
	const char *name; /* of the region; only in the trace */
	size_t process;   /* index in result->processes */
	int tid;
	bool async; /* in the trace: it was suspended, or did not nest among its thread's calls */
	uint64_t start_ns; /* since the start of the process */
	uint64_t *values;  /* per event: raw, or SELFMON_NO_VALUE */
	uint64_t reserved[1];
};

/* Calls that took about the same wall time. A region's tail is worked out from its bands. */
struct selfmon_result_band {
	unsigned index; /* bands of the same index are added up when regions are */
	uint64_t calls;
	uint64_t *sums; /* per event: raw, or SELFMON_NO_VALUE */
};

/* The calls of one name under one parent. */
struct selfmon_result_region {
	const char *name;
	size_t parent;       /* a lower index in the same tree, or SELFMON_NO_PARENT */
	uint64_t calls;      /* the calls that have ended */
	uint64_t open_calls; /* the calls still running, which are in no figure */
	uint64_t items;
	bool inflated;                           /* counting its faults added over 1% to its time */
	struct selfmon_result_measure *measures; /* per event */
	struct selfmon_result_call *slowest;     /* by wall time; in a sum, slowest first */
	size_t slowest_count;
	uint64_t abandoned_calls;  /* never ended, as after a longjmp; they are in no figure */
	uint64_t unfinished_calls; /* among calls: counted up to the end of the process */
	uint64_t skipped_calls;    /* among calls: not measured, to keep within a budget */
	struct selfmon_result_band *bands; /* by rising index */
	size_t band_count;
	/* In a thread's root region that joined a path of the sum: 1 + its index there. Else 0. */
	size_t joined;
	uint64_t reserved[2];
};

/* A call tree, with parents before their children. */
struct selfmon_result_tree {
	struct selfmon_result_region *regions;
	size_t count;
};

/* A thread and its own regions. */
struct selfmon_result_thread {
	const char *name;
	size_t process;
	int tid;
	struct selfmon_result_tree tree; /* empty after merging */
	uint64_t earlier_threads;        /* ended threads whose calls are in this tree too */
	uint64_t reserved[3];
};

/* What one process added to one region. */
struct selfmon_result_part {
	size_t region; /* index in result->tree */
	uint64_t calls;
	uint64_t *values; /* per event: selfmon_measure_total(), or SELFMON_NO_VALUE */
	uint64_t reserved[1];
};

/* One event in the slowest hundredth of a region's calls, and in the others. */
struct selfmon_tail {
	uint64_t calls, rest_calls;
	double mean, rest; /* raw, per call */
	uint64_t reserved[2];
};

struct selfmon_result;

/*
 * Works out a region's tail for the event of this index. Returns false if the event or wall time
 * was not counted, if the region has fewer than 200 calls, or if no call was skipped and its bands
 * hold less than 90% of the calls.
 */
SELFMON_API bool selfmon_result_tail(const struct selfmon_result *result,
				     const struct selfmon_result_region *region, size_t event,
				     struct selfmon_tail *out);

/*
 * Returns the sum, or its estimate if it is not exact. This function and the next three return NaN
 * if the measure has no value.
 */
SELFMON_API double selfmon_measure_total(const struct selfmon_result_measure *measure);

/*
 * These return the total, and the part outside nested regions, less the library's own cost. Neither
 * is ever negative.
 */
SELFMON_API double selfmon_measure_net(const struct selfmon_result_measure *measure);
SELFMON_API double selfmon_measure_self_net(const struct selfmon_result_measure *measure);
SELFMON_API bool selfmon_measure_in_noise(const struct selfmon_result_measure *measure);

/* Returns the raw value that this percentage of the calls (0 to 100) did not exceed, within 2%. */
SELFMON_API double selfmon_measure_percentile(const struct selfmon_result_measure *measure,
					      double percent);

/* Gives the lowest and the highest value of a bucket. */
SELFMON_API void selfmon_bucket_range(unsigned index, uint64_t *low, uint64_t *high);

SELFMON_END_DECLS

#endif
