/* SPDX-License-Identifier: MIT */
/*
 * An evsel (event selector, as perf calls it) is one counter of the thread that opened it.
 *
 * Any thread may read it at any time, and gets the count of the thread that opened it. Reads are
 * async-signal-safe and leave errno alone. Enable, disable and reset may run while other threads
 * read, but only one of them at a time. No other call on the evsel may run during a map, unmap or
 * close. In a forked child every call but close fails with -ECHILD.
 */
#ifndef SELFMON_EVSEL_H
#define SELFMON_EVSEL_H

#include <selfmon/counter.h>
#include <selfmon/hot.h>

SELFMON_BEGIN_DECLS

/* One counter. */
struct selfmon_evsel;

/* Opens one event, enabled and unmapped. Release it with selfmon_evsel_close(). */
SELFMON_API int selfmon_evsel_open(struct selfmon_evsel **out, const char *event,
				   const struct selfmon_opts *opts);

/* Opens an evsel from an attribute. If that has a sample period, the caller must drain the ring. */
SELFMON_API int selfmon_evsel_open_attr(struct selfmon_evsel **out,
					const struct perf_event_attr *attr,
					const struct selfmon_opts *opts);

/*
 * Maps (pages + 1) * page size and turns on reads without a system call. pages is 0 or a power of
 * two up to SELFMON_MAX_PAGES; faults and tracepoints need at least 1. After a failure the evsel
 * still reads, through read(2).
 */
SELFMON_API int selfmon_evsel_mmap(struct selfmon_evsel *evsel, int pages);

/* Returns the kernel's page, or NULL while unmapped. With mixed cores it is the first kind's. */
SELFMON_API const struct perf_event_mmap_page *
selfmon_evsel_mmap_base(const struct selfmon_evsel *evsel);

/* Unmaps the counter, so that it reads through read(2) again. The count is kept. */
SELFMON_API void selfmon_evsel_munmap(struct selfmon_evsel *evsel);

/* This is the part of selfmon_evsel_read() that is not inline. Do not call it yourself. */
SELFMON_HOT_API_ int selfmon_evsel_read_slow(struct selfmon_evsel *evsel, uint64_t *value);

/*
 * Reads the count. Returns 0 if it is exact, a positive enum selfmon_status if it is not, or a
 * negative errno.
 */
SELFMON_INLINE int selfmon_evsel_read(struct selfmon_evsel *evsel, uint64_t *value)
{
	SELFMON_HOT_READ_ONE_(evsel, value, selfmon_evsel_read_slow);
}

/* Reads the count since the open or the last reset, with its times, estimate and status. */
SELFMON_HOT_API_ int selfmon_evsel_count(struct selfmon_evsel *evsel, struct selfmon_count *count);

/* Describes the counter: how it is read now, and why not in a faster way. It makes system calls. */
SELFMON_API int selfmon_evsel_info(struct selfmon_evsel *evsel, struct selfmon_info *info);

/* Starts counting. Does nothing if it counts already. */
SELFMON_API int selfmon_evsel_enable(struct selfmon_evsel *evsel);

/* Stops counting. Reads give the count so far, through read(2). */
SELFMON_API int selfmon_evsel_disable(struct selfmon_evsel *evsel);

/* Restarts the count, the times and the status from zero. */
SELFMON_API int selfmon_evsel_reset(struct selfmon_evsel *evsel);

/* Releases the counter, from any thread or a forked child. Takes NULL. */
SELFMON_API void selfmon_evsel_close(struct selfmon_evsel *evsel);

SELFMON_END_DECLS

#endif
