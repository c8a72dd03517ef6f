/* SPDX-License-Identifier: MIT */
/* All that the other folders use of the harness, beyond the public headers. C++ includes it too. */
#ifndef SMI_HARNESS_H
#define SMI_HARNESS_H

#include <selfmon/bench.h>
#include <selfmon/report.h>

#include "base/base.h"

/*
 * Under a seccomp filter, tries perf_event_open in a child process. If that kills the child, no
 * later open makes the call. It forks, so it is only for benchmark programs and the command.
 */
SMI_SHARED void smi_survive_filter(void);

/*
 * Compares two builds of a benchmark program in paired rounds, over several launches of each. A
 * command ends with NULL. metric names the event that decides, or is NULL for wall time.
 */
SMI_SHARED int smi_compare_builds(struct selfmon_comparison **out, char *const *const commands[2],
				  const struct selfmon_bench_opts *opts, const char *metric);

/* The rest is for the layer that gives Google Benchmark's interface. */

/* One benchmark whose function is told in advance how many iterations each call will run. */
struct smi_bench_spec {
	const char *name, *family;
	selfmon_bench_function *function, *empty, *pausing;
	selfmon_bench_guard_function_ *guard;
	void *context;
	void (*around)(void *context, bool before); /* each call of the function on all threads */
	const int64_t *arguments;
	size_t argument_count;
	unsigned threads;
	unsigned repetitions; /* multiplies the budget, and is the fewest rounds */
	uint64_t iterations;  /* of each call; or 0 to let the harness choose */
	double seconds;       /* replaces the budget, and is spent whole; or 0 */
	double warm_up_seconds;
	bool process_time; /* count the CPU time of all threads too */
};

/* What the spec points at has to last until smi_bench_remove_specs(). */
SMI_SHARED int smi_bench_add_spec(const struct smi_bench_spec *spec);
SMI_SHARED void smi_bench_remove_specs(void);

/* Returns the iterations that this call of such a function has to run. */
SMI_SHARED uint64_t smi_bench_announced(const struct selfmon_bench *bench);

/*
 * Does what selfmon_bench_next() does, for a loop whose passes are batches of iterations. The last
 * batch has gone past the end of the round by extra iterations.
 */
SMI_SHARED uint64_t smi_bench_next_batches(struct selfmon_bench *bench, uint64_t batch,
					   uint64_t extra);

/* Sets the bytes and the items of one iteration, which need not be whole. */
SMI_SHARED void smi_bench_set_amounts(struct selfmon_bench *bench, double bytes, double items);

struct smi_bench_hooks {
	void (*amend)(struct selfmon_result *result); /* before it is written */
	bool failures_pass;                           /* they do not change the exit status */
	enum selfmon_format screen_format;            /* of what goes to stdout */
	const char *path;                             /* a further output, or NULL */
	enum selfmon_format path_format;
};

/* Does what selfmon_bench_main() does. hooks may be NULL. */
SMI_SHARED int smi_bench_main(int argc, char **argv, const struct smi_bench_hooks *hooks);

/* Returns how many words of a command line a long option of the harness takes; 0 for any other. */
SMI_SHARED int smi_bench_option_words(const char *word);

/* Prints the options of the harness. */
SMI_SHARED void smi_bench_print_options(void);

#endif
