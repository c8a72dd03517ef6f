/* SPDX-License-Identifier: MIT */
/* What evsels and sets have in common: options, and the description of a counter. */
#ifndef SELFMON_COUNTER_H
#define SELFMON_COUNTER_H

#include <stdbool.h>

#include <selfmon/event.h>

SELFMON_BEGIN_DECLS

/* One counter maps at most this many data pages. */
#define SELFMON_MAX_PAGES 65536

/* How to open an evsel or a set. NULL, like a field left false, means the default. */
struct selfmon_opts {
	size_t size;       /* sizeof(struct selfmon_opts) */
	bool fenced;       /* earlier instructions finish before a read, later ones start after */
	bool syscall_only; /* never read a counter in user space */
	bool plain_faults; /* a set counts faults and tracepoints without a ring, by read(2) */
	bool keep_failed;  /* an event that cannot be counted stays, with its status */
	bool disabled;     /* open without enabling */
	bool reserved[3];
};

/* Where a read gets its value. */
enum selfmon_path {
	SELFMON_PATH_NONE,     /* not counted at all */
	SELFMON_PATH_SYSCALL,  /* read(2) */
	SELFMON_PATH_REGISTER, /* rdpmc or mrs */
	SELFMON_PATH_CLOCK,    /* the CPU's clock, set again after each context switch */
	SELFMON_PATH_CACHED,   /* a value that holds until the next context switch */
	SELFMON_PATH_RING,     /* the head of a ring buffer */
	SELFMON_PATH_ASKED     /* a system call such as getrusage(2), to the scheduler */
};

/* The description of a counter. The strings belong to the evsel or set. */
struct selfmon_info {
	const char *name;
	const char *unit; /* the unit of count * scale; may be "" */
	double scale;
	enum selfmon_event_kind kind;
	unsigned modes; /* mask of enum selfmon_mode */
	unsigned group; /* events with the same number are on the PMU together */
	enum selfmon_status status;
	enum selfmon_path path;
	const char *reason; /* why the path is not faster or the status not exact; or "" */
	const char *source; /* SELFMON_FROM_PERF or SELFMON_FROM_SCHEDULER */
	uint64_t reserved[3];
};

/* Returns "none", "read(2)", "rdpmc" or "mrs", "clock", "cached", "ring" or "syscall". */
SELFMON_API const char *selfmon_path_name(enum selfmon_path path);

SELFMON_END_DECLS

#endif
