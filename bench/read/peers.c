/* SPDX-License-Identifier: MIT */
/* The peers' readers, each on its fastest path. */
#include <papi.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/read/plain.h"
#include "bench/read/readers.h"

#ifdef HAVE_LIBPERF
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <selfmon/libperf.h>
#endif

static bool open_group(struct subject *s)
{
	for (size_t i = 0; i < s->n; i++) {
		struct perf_event_attr attr = s->attrs[i];

		attr.disabled = !i;
		attr.read_format = PERF_FORMAT_GROUP;
		s->fds[i] = (int)syscall(SYS_perf_event_open, &attr, 0, -1, i ? s->fds[0] : -1, 0);
		s->pages[i] = mmap(NULL, 1, PROT_READ, MAP_SHARED, s->fds[i], 0);
		if (s->pages[i] == MAP_FAILED) {
			s->pages[i] = NULL;
			return false;
		}
	}
	return !ioctl(s->fds[0], PERF_EVENT_IOC_ENABLE, 0);
}

static bool open_pages(struct subject *s)
{
	return HAVE_PLAIN_READ && s->hardware && open_group(s) && s->pages[0]->index;
}

/* The loop that <linux/perf_event.h> describes, for the count alone, and with no guard. */
static inline __attribute__((always_inline)) uint64_t
read_page(const struct perf_event_mmap_page *page)
{
	uint64_t count;
	uint32_t lock;

	do {
		uint32_t index;

		lock = page->lock;
		SELFMON_HOT_BARRIER();
		index = page->index;
		count = (uint64_t)page->offset;
		if (page->cap_user_rdpmc && index) {
			int shift = 64 - page->pmc_width;

			count += (uint64_t)((int64_t)(plain_read(index - 1) << shift) >> shift);
		}
		SELFMON_HOT_BARRIER();
	} while (page->lock != lock);
	return count;
}

static inline __attribute__((always_inline)) bool read_pages(struct subject *s, uint64_t *values,
							     size_t n)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < n; i++)
		values[i] = read_page(s->pages[i]);
	return false;
}

#define GROUP_LOOP(name, n)                                                                        \
	READ_LOOP(name, uint64_t values[(n) + 1], read(s->fds[0], values, sizeof(values)) < 0,     \
		  values)
#define PAGE_LOOP(name, n) READ_LOOP(name, uint64_t values[n], read_pages(s, values, n), values)
FOR_1_2_4(GROUP_LOOP, group)
FOR_1_2_4(PAGE_LOOP, pages)

#ifdef HAVE_LIBPERF
static bool open_libperf(struct subject *s)
{
	struct perf_thread_map *thread = perf_thread_map__new_dummy();
	bool opened = true;

	libperf_init(NULL);
	perf_thread_map__set_pid(thread, 0, 0);
	for (size_t i = 0; opened && i < s->n; i++) {
		s->attrs[i].disabled = 1;
		s->libperf[i] = perf_evsel__new(&s->attrs[i]);
		opened = !perf_evsel__open(s->libperf[i], NULL, thread) &&
			 !perf_evsel__mmap(s->libperf[i], 0) && !perf_evsel__enable(s->libperf[i]);
	}
	perf_thread_map__put(thread);
	return opened;
}

static inline __attribute__((always_inline)) bool
read_libperf(struct subject *s, struct perf_counts_values *counts, size_t n)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < n; i++)
		if (perf_evsel__read(s->libperf[i], 0, 0, &counts[i]))
			return true;
	return false;
}

#define LIBPERF_LOOP(name, n)                                                                      \
	READ_LOOP(name, struct perf_counts_values counts[n], read_libperf(s, counts, n), counts)
FOR_1_2_4(LIBPERF_LOOP, libperf)

static void close_libperf(struct subject *s)
{
	selfmon_libperf_close(s->bridge);
	for (size_t i = 0; i < s->n && s->libperf[i]; i++) {
		perf_evsel__munmap(s->libperf[i]);
		perf_evsel__close(s->libperf[i]);
		perf_evsel__delete(s->libperf[i]);
	}
}
#else
#define close_libperf(s) (void)(s)
#endif

/* PAPI 7.0 has rdpmc, and nothing like it on ARM64. */
#ifdef __x86_64__
#define PAPI_READS_REGISTERS true
#else
#define PAPI_READS_REGISTERS false
#endif

static bool open_papi(struct subject *s)
{
	char names[sizeof(s->names)], *rest = strcpy(names, s->names), *name, native[64];

	if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT ||
	    PAPI_create_eventset(&s->papi) != PAPI_OK)
		return false;
	while ((name = strsep(&rest, ","))) {
		snprintf(native, sizeof(native), "perf::%s", name);
		if (PAPI_add_named_event(s->papi, native) != PAPI_OK)
			return false;
	}
	return PAPI_start(s->papi) == PAPI_OK;
}

#define PAPI_LOOP(name, n)                                                                         \
	READ_LOOP(name, long long values[n], PAPI_read(s->papi, values) != PAPI_OK, values)
FOR_1_2_4(PAPI_LOOP, papi)

void close_peers(struct subject *s)
{
	long long values[MAX_READ];

	close_libperf(s);
	for (size_t i = 0; i < s->n; i++) {
		if (s->pages[i])
			munmap(s->pages[i], 1);
		if (s->fds[i] >= 0)
			close(s->fds[i]);
	}
	if (s->papi != PAPI_NULL) {
		PAPI_stop(s->papi, values);
		PAPI_cleanup_eventset(s->papi);
		PAPI_destroy_eventset(&s->papi);
	}
}

const struct reader peer_readers[] = {
	{ "read(2) of a group", open_group, LOOPS_1_2_4(group), .enters_kernel = true },
	{ "unguarded loop", open_pages, .loops = LOOPS_1_2_4(pages) },
#ifdef HAVE_LIBPERF
	{ "libperf", open_libperf, .loops = LOOPS_1_2_4(libperf) },
#endif
	{ "PAPI", open_papi, LOOPS_1_2_4(papi), .enters_kernel = !PAPI_READS_REGISTERS },
	{ 0 },
};
