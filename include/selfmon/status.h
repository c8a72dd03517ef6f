/* SPDX-License-Identifier: MIT */
/* What every part shares: the status of a count, and the last error. */
#ifndef SELFMON_STATUS_H
#define SELFMON_STATUS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SELFMON_BEGIN_DECLS extern "C" {
#define SELFMON_END_DECLS }
#else
#define SELFMON_BEGIN_DECLS
#define SELFMON_END_DECLS
#endif

#define SELFMON_API __attribute__((visibility("default")))

/*
 * Thread-local storage that is never allocated on first use, so that a signal handler may touch it.
 * With musl all of it is so, and dlopen() would refuse the attribute.
 */
#ifdef __GLIBC__
#define SELFMON_TLS_ __thread __attribute__((tls_model("initial-exec")))
#else
#define SELFMON_TLS_ __thread
#endif

/*
 * One source file of the library defines this as SELFMON_API, to export the inline functions too.
 */
#ifndef SELFMON_INLINE
#define SELFMON_INLINE static inline __attribute__((always_inline))
#endif

SELFMON_BEGIN_DECLS

/* Ordered from best to worst, so that the status of a sum is the maximum of its terms. */
enum selfmon_status {
	SELFMON_EXACT = 0,
	SELFMON_SAMPLED,     /* measured in a random part of the calls */
	SELFMON_SIMULATED,   /* counted by a model of the CPU */
	SELFMON_SHARED,      /* includes the work of other code */
	SELFMON_MULTIPLEXED, /* counted for part of the time */
	SELFMON_NOT_COUNTED, /* opened, but never given a counter */
	SELFMON_UNSUPPORTED, /* this machine lacks the event */
	SELFMON_DENIED       /* this process may not count it */
};

/* The CPU modes that a count covers, as a mask. */
enum selfmon_mode {
	SELFMON_MODE_KERNEL = 1,
	SELFMON_MODE_USER = 2
};

/*
 * These say where a count comes from. The scheduler keeps its own counts of CPU time, context
 * switches and page faults, which need no permission. They differ a little from the perf events of
 * the same names.
 */
#define SELFMON_FROM_PERF "perf"
#define SELFMON_FROM_SCHEDULER "scheduler"

/* This is the source of simulated counts. */
#define SELFMON_FROM_CALLGRIND "callgrind"

/* A count with its times. */
struct selfmon_count {
	uint64_t value;      /* as counted */
	uint64_t estimate;   /* scaled to the whole enabled time; equals value when exact */
	uint64_t enabled_ns; /* time that the thread ran with the event enabled */
	uint64_t running_ns; /* the part of it in which the event was counted */
	enum selfmon_status status;
	uint32_t reserved[3];
};

/* Returns the word that reports use, such as "exact", "multiplexed" or "not-counted". */
SELFMON_API const char *selfmon_status_name(enum selfmon_status status);

/* Returns "user", "kernel", "user+kernel" or "none". */
SELFMON_API const char *selfmon_modes_name(unsigned modes);

/* Sets estimate and status from value, enabled_ns and running_ns. */
SELFMON_API void selfmon_count_scale(struct selfmon_count *count);

/* Computes the count between two readings of one event, with a status for that span alone. */
SELFMON_API void selfmon_count_diff(struct selfmon_count *span, const struct selfmon_count *before,
				    const struct selfmon_count *after);

/*
 * Returns this thread's last failure as a sentence: what failed, why, and what would fix it. The
 * text is valid until the thread's next call into selfmon.
 */
SELFMON_API const char *selfmon_last_error(void);

/*
 * Reads /sys and /proc below another directory, to replay a machine; NULL restores the real ones.
 * The string is not copied. Call it while no other thread is in selfmon.
 */
SELFMON_API void selfmon_set_system_root(const char *directory);

/* Returns the version of the library, such as "0.2.0". */
SELFMON_API const char *selfmon_version(void);

SELFMON_END_DECLS

#endif
