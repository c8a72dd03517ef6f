/* SPDX-License-Identifier: MIT */
/* Each way to read 1, 2 or 4 counters, as a loop that checks every result. */
#ifndef BENCH_READ_READERS_H
#define BENCH_READ_READERS_H

#include <stdlib.h>

#include <selfmon/selfmon.h>

enum {
	MAX_READ = 4
};

/* The events, and whatever a reader has open for them. */
struct subject {
	size_t n;
	char names[256];
	struct perf_event_attr attrs[MAX_READ]; /* with user access asked for */
	bool hardware;
	struct selfmon_set *set;
	struct selfmon_evsel *evsel;
	struct selfmon_libperf *bridge;
	struct perf_evsel *libperf[MAX_READ];
	int fds[MAX_READ];
	struct perf_event_mmap_page *pages[MAX_READ];
	int papi;
};

typedef void read_loop(struct subject *subject, uint64_t times);

struct reader {
	const char *name;
	bool (*open)(struct subject *subject); /* false if it cannot read these events here */
	read_loop *loops[3];                   /* for 1, 2 and 4 events; NULL where it has none */
	bool enters_kernel, on_played_cores;
};

/* Both end with a reader that has no name. */
extern const struct reader selfmon_readers[], peer_readers[];

/* Chooses the first n software events, or hardware events that work here. */
bool subject_init(struct subject *subject, bool hardware, size_t n);
void subject_close(struct subject *subject);
void close_peers(struct subject *subject);

read_loop empty_loop;

/*
 * Defines a loop that evaluates `failed`, which does the read, and then needs `keep` in a register.
 */
#define READ_LOOP(name, declarations, failed, keep)                                                \
	__attribute__((noinline, aligned(64))) void name(struct subject *s, uint64_t times)        \
	{                                                                                          \
		declarations;                                                                      \
                                                                                                   \
		for (; times; times--) {                                                           \
			__asm__ volatile("" : "+r"(times));                                        \
			if (failed)                                                                \
				abort();                                                           \
			__asm__ volatile("" : : "r"(keep) : "memory");                             \
		}                                                                                  \
	}

/* Instantiates a macro that takes a name and a constant n. */
#define FOR_1_2_4(define, name)                                                                    \
	static define(name##_1, 1) static define(name##_2, 2) static define(name##_4, 4)
#define LOOPS_1_2_4(name)                                                                          \
	{                                                                                          \
		name##_1, name##_2, name##_4                                                       \
	}

#endif
