/* SPDX-License-Identifier: MIT */
/*
 * The bridge that gives a libperf perf_evsel selfmon's read path. The rules of <selfmon/evsel.h>
 * on threads, signals and fork apply. It is a static library, and uses the program's own libperf.
 */
#ifndef SELFMON_LIBPERF_H
#define SELFMON_LIBPERF_H

#include <selfmon/counter.h>
#include <selfmon/hot.h>

SELFMON_BEGIN_DECLS

struct perf_evsel;

/* A reader of one perf_evsel. */
struct selfmon_libperf;

/*
 * Takes the place of perf_evsel__open() and perf_evsel__mmap(): opens an unopened evsel on the
 * calling thread, and maps it with these pages. It counts at once unless its attribute says
 * `disabled`; enable and disable it through libperf. Call libperf_init() first.
 *
 * The attribute gains the bit for user access, and the times and id in its read format. With
 * the id, perf_evsel__read() makes a system call, and so is safe from any thread. The descriptor
 * becomes close-on-exec. An exclusion that would only make the count 0, such as exclude_kernel on
 * context switches or a scheduler tracepoint, is cleared. When locked memory has run out, reads go
 * through read(2).
 */
SELFMON_API int selfmon_libperf_open(struct selfmon_libperf **out, struct perf_evsel *evsel,
				     int pages);

/* This is the part of selfmon_libperf_read() that is not inline. Do not call it yourself. */
SELFMON_API int selfmon_libperf_read_slow(struct selfmon_libperf *reader, uint64_t *value);

/*
 * Reads as selfmon_evsel_read() does. Hardware events are read in user space, and all others
 * through perf_evsel__read().
 */
SELFMON_INLINE int selfmon_libperf_read(struct selfmon_libperf *reader, uint64_t *value)
{
	SELFMON_HOT_READ_ONE_(reader, value, selfmon_libperf_read_slow);
}

/* Reads the count with its times, as selfmon_evsel_count() does. */
SELFMON_API int selfmon_libperf_count(struct selfmon_libperf *reader, struct selfmon_count *count);

/* Describes the counter, as selfmon_evsel_info() does. */
SELFMON_API int selfmon_libperf_info(struct selfmon_libperf *reader, struct selfmon_info *info);

/*
 * Takes the place of perf_evsel__munmap() and perf_evsel__close(), which must not be called on the
 * evsel while it has a reader. The evsel stays the caller's, to delete or to open again.
 */
SELFMON_API void selfmon_libperf_close(struct selfmon_libperf *reader);

SELFMON_END_DECLS

#endif
