/* SPDX-License-Identifier: MIT */
/* Finding out what keeps this process from counting, and how to fix it. */
#ifndef SELFMON_DIAGNOSIS_H
#define SELFMON_DIAGNOSIS_H

#include <selfmon/status.h>

SELFMON_BEGIN_DECLS

enum selfmon_obstacle {
	SELFMON_OBSTACLE_NO_PERF,  /* the kernel has no perf events */
	SELFMON_OBSTACLE_SECCOMP,  /* a filter, often a container's, blocks the system call */
	SELFMON_OBSTACLE_PARANOID, /* perf_event_paranoid forbids events, or kernel mode */
	SELFMON_OBSTACLE_SECURITY_MODULE, /* SELinux or the like forbids events */
	SELFMON_OBSTACLE_DESCRIPTORS,
	SELFMON_OBSTACLE_LOCKED_MEMORY,
	SELFMON_OBSTACLE_NO_PMU,
	SELFMON_OBSTACLE_DEAD_PMU,    /* hardware events open, but miscount a known loop */
	SELFMON_OBSTACLE_USER_ACCESS, /* a setting forbids counter reads in user space */
	SELFMON_OBSTACLE_NMI_WATCHDOG,
	SELFMON_OBSTACLE_TRACEFS, /* not mounted, or not readable */
	SELFMON_OBSTACLE_COUNT
};

struct selfmon_finding {
	enum selfmon_obstacle obstacle;
	char problem[320]; /* a sentence without its full stop */
	char fix[320];     /* a sentence likewise, with commands in `backquotes` */
	uint64_t reserved[4];
};

/* Returns a name such as "no-perf", "seccomp", "paranoid" or "locked-memory". */
SELFMON_API const char *selfmon_obstacle_name(enum selfmon_obstacle obstacle);

/*
 * Looks for one obstacle, by reading settings and opening events; the test of a PMU also runs a
 * loop of about a millisecond. Returns 0 if it is not in the way. Otherwise returns 1, describes
 * it in the finding, which may be NULL, and makes that the last error.
 */
SELFMON_API int selfmon_obstacle_check(enum selfmon_obstacle obstacle,
				       struct selfmon_finding *finding);

SELFMON_END_DECLS

#endif
