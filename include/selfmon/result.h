/* SPDX-License-Identifier: MIT */
/*
 * A result holds what regions, microbenchmarks, `stat` and `profile` produce. Every writer in
 * <selfmon/report.h> takes one. It is plain data, which you may fill and read directly. Parts that
 * are not used stay zero, and any string may be NULL.
 *
 * An array "per event" has result->event_count elements, in the order of result->events, so add the
 * events first. Values are raw counts, not yet multiplied by the event's scale. Later versions turn
 * "reserved" fields into real ones, so take the structs zeroed from selfmon_result_alloc() or
 * selfmon_result_append().
 */
#ifndef SELFMON_RESULT_H
#define SELFMON_RESULT_H

#include <stdbool.h>

#include <selfmon/event.h>
#include <selfmon/result_bench.h>
#include <selfmon/result_change.h>
#include <selfmon/result_profile.h>
#include <selfmon/result_region.h>

SELFMON_BEGIN_DECLS

/* A result has at most this many events. */
#define SELFMON_RESULT_MAX_EVENTS 256

/* What was counted. */
struct selfmon_result_event {
	const char *name;   /* unique in the result */
	const char *unit;   /* the unit of count * scale */
	double scale;       /* 0 stands for 1 */
	unsigned modes;     /* mask of enum selfmon_mode */
	const char *reason; /* why some value of it is not exact */
	const char *source; /* SELFMON_FROM_PERF or SELFMON_FROM_SCHEDULER; NULL for wall time */
	const char *cores;  /* the one kind of core that it covers, if the CPU has several */
	uint64_t reserved[4];
};

/* One line of the machine's description, such as "cpu" or "governor". */
struct selfmon_result_fact {
	const char *name;
	const char *value;
	uint64_t reserved[1];
};

/* How often something happened. */
struct selfmon_result_tally {
	const char *name;
	uint64_t count;
	uint64_t reserved[2];
};

/* A process that made the result, or one of those that were merged into it. */
struct selfmon_result_process {
	const char *host;
	const char *cpu;    /* its model; NULL if unknown */
	const char *kernel; /* release and architecture */
	const char *command;
	int pid;
	int rank;          /* -1 outside MPI */
	uint64_t start_ns; /* since 1970; the start times of its calls count from here */
	uint64_t elapsed_ns;
	/* What the process added to each region. Only merging fills this. */
	struct selfmon_result_part *parts;
	size_t part_count;
	const char *vendor; /* of the CPU, such as "GenuineIntel"; NULL if unknown */
	/* The library's time in all threads, for the calls that it measured and that it skipped. */
	uint64_t overhead_ns, skipped_overhead_ns;
	uint64_t cpus;    /* of the machine; 0 if unknown */
	const char *file; /* that a merge took it from; or NULL */
	uint64_t reserved[2];
};

/* A whole command, children included. */
struct selfmon_result_command {
	const char *line;
	int exit_status;
	int signal; /* the signal that ended it, or 0 */
	/* If an event leaves out the kernel, reports show system_ns as time that was missed. */
	uint64_t elapsed_ns, user_ns, system_ns;
	struct selfmon_count *counts; /* per event */
	uint64_t reserved[4];
};

/* A result. Only selfmon_result_new() and the functions that read files make one. */
struct selfmon_result {
	struct selfmon_result_event *events;
	size_t event_count;
	struct selfmon_result_process *processes;
	size_t process_count;
	struct selfmon_result_fact *facts;
	size_t fact_count;
	const char **notes; /* whole sentences, shown by every writer that has room for them */
	size_t note_count;

	struct selfmon_result_tree tree; /* summed over threads and processes */
	struct selfmon_result_thread *threads;
	size_t thread_count;
	struct selfmon_result_call *trace; /* individual calls, in any order */
	size_t trace_count;
	struct selfmon_result_tally *unmatched; /* ends without a begin, by region name */
	size_t unmatched_count;
	/* counts of what was lost, such as "calls nested too deep" */
	struct selfmon_result_tally *dropped;
	size_t dropped_count;

	struct selfmon_result_benchmark *benchmarks;
	size_t benchmark_count;
	struct selfmon_result_command *commands;
	size_t command_count;
	struct selfmon_result_profile *profile;
	struct selfmon_comparison_row *changes; /* the verdicts, if the run was a comparison */
	size_t change_count;
};

/* Makes an empty result. Release it with selfmon_result_free(). */
SELFMON_API int selfmon_result_new(struct selfmon_result **out);
SELFMON_API void selfmon_result_free(struct selfmon_result *result);

/*
 * These allocate memory that lives as long as the result. A failure gives NULL or -ENOMEM, and the
 * result remembers it and then cannot be written. So a caller that only stores a string need not
 * check it.
 */
SELFMON_API void *selfmon_result_alloc(struct selfmon_result *result, size_t count, size_t size);
SELFMON_API const char *selfmon_result_copy(struct selfmon_result *result, const char *text);
SELFMON_API __attribute__((format(printf, 2, 3))) const char *
selfmon_result_printf(struct selfmon_result *result, const char *format, ...);

/*
 * Adds a zeroed element to an array that is NULL or came from this result, and returns it. The
 * array may move. array is the address of the pointer.
 */
SELFMON_API void *selfmon_result_append(struct selfmon_result *result, void *array, size_t *count,
					size_t size);
#define SELFMON_RESULT_APPEND(result, array, count)                                                \
	((__typeof__(&*(array)))selfmon_result_append(result, &(array), &(count),                  \
						      sizeof(__typeof__(*(array)))))

/* These copy their strings. A repeated event name becomes "NAME#2". A repeated note is left out. */
SELFMON_API int selfmon_result_add_event(struct selfmon_result *result,
					 const struct selfmon_result_event *event);
SELFMON_API int selfmon_result_add_wall_time(struct selfmon_result *result);
SELFMON_API int selfmon_result_add_fact(struct selfmon_result *result, const char *name,
					const char *value);
SELFMON_API __attribute__((format(printf, 2, 3))) int
selfmon_result_add_note(struct selfmon_result *result, const char *format, ...);

/* Adds the calling process, with its machine, name and MPI rank, and the time that it ran. */
SELFMON_API int selfmon_result_add_self(struct selfmon_result *result, uint64_t elapsed_ns);

/* Returns the rank that an MPI launcher or Slurm gave this process, or -1. */
SELFMON_API int selfmon_result_own_rank(void);

/* Returns the index of the event with this name, or -1. */
SELFMON_API int selfmon_result_find_event(const struct selfmon_result *result, const char *name);

/* Returns how many threads there were: the entries of result->threads and their earlier threads. */
SELFMON_API uint64_t selfmon_result_count_threads(const struct selfmon_result *result);

/*
 * Builds result->tree from the trees of the threads, matching regions by path. Add the processes
 * first: a thread is a worker if its tid is not the pid of its process.
 *
 * A worker's root region joins a path, with all below it, when exactly one path of another thread
 * ends in its name. The roots of that name in other workers do not count as paths if they are free
 * to join too. A root is not free if its own thread also has the name below another root. No root
 * of a name joins if one of them would pass SELFMON_RESULT_MAX_DEPTH.
 */
SELFMON_API int selfmon_result_sum_threads(struct selfmon_result *result);

/*
 * Replaces the sum, and the tree of each thread, by one root region for each name. A region inside
 * another of its name adds its calls and its self figure to the row, but not its total.
 */
SELFMON_API int selfmon_result_flatten(struct selfmon_result *result);

/*
 * Makes a result of the calls that ended between two snapshots of the same process, or between two
 * merges of the same processes. Release it with selfmon_result_free(); it needs neither snapshot.
 *
 * Regions are matched by path, and their histograms are subtracted too, so percentiles are those of
 * the window. The minimum and the maximum are as exact as a percentile. A region with no call in
 * the window is left out, and one with earlier calls has no tail. Each process starts when the
 * window opens.
 *
 * Returns -EINVAL if the processes or the events differ, if older is the later one, or if either
 * result has benchmarks, commands or a profile.
 */
SELFMON_API int selfmon_result_subtract(struct selfmon_result **out,
					const struct selfmon_result *newer,
					const struct selfmon_result *older);

SELFMON_END_DECLS

#endif
