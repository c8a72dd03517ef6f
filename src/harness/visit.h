/* SPDX-License-Identifier: MIT */
/*
 * A visit is one call of a benchmark's function on each of its threads. Between rounds, a callback
 * called the director gives an order, which says what the next round is to be.
 */
#ifndef SMI_VISIT_H
#define SMI_VISIT_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/resource.h>

#include <selfmon/bench.h>

#include "harness/cache.h"
#include "harness/meter.h"
#include "harness/registry.h"
#include "harness/remarks.h"

struct smi_order {
	uint64_t iterations; /* 0 ends the loop */
	uint64_t batches;    /* as for smi_meter_select() */
};

/* What a round gave. */
struct smi_round {
	/*
	 * Per iteration, the harness's own part included. The first row of columns is the mean of
	 * the threads, with the wall time of them all; with several threads, a row for each
	 * follows.
	 */
	double *values;
	uint64_t iterations; /* of the thread that ran the most */
	double pauses;       /* per iteration */
	double passes;       /* of the loop, per iteration; below 1 if it runs in batches */
	double waited;       /* per iteration: the wall time in which others had a thread's CPU */
	double pace;         /* smi_meter_pace() just after it, of the slowest thread */
	uint64_t period_ns;  /* since the end of the round before */
	uint64_t busy_ns;    /* of the average thread, pauses included */
	bool blocked;        /* a thread gave up its CPU */
	bool disturbed;      /* a thread was preempted or moved */
	unsigned lane, visit;
};

/*
 * done is the round that has just ended, or NULL before the first. Its values are valid only during
 * the call. Any of the threads may make the call.
 */
typedef struct smi_order smi_director(void *context, const struct smi_round *done);

struct smi_visit {
	struct smi_bench_spec spec;
	const struct selfmon_bench_family *family; /* NULL for a control */
	struct smi_arguments arguments;
	uint64_t announced; /* the iterations that the loop has to run; or 0 */
	unsigned threads;
	struct smi_meter *meter; /* the calling thread's */
	const struct smi_topology *topology;
	bool pinned;
	const struct smi_evictor *evictor; /* run before each round; or NULL */
	smi_director *direct;
	void *context;

	/* What came of it. */
	struct smi_remarks remarks;
	uint64_t iterations;
	double measured_cpu_ns; /* of its threads, outside their pauses */
	struct smi_company {
		uint64_t wall_ns, iterations;
		double own_ns,
			others_ns; /* the CPU time of its threads, and of the process's others */
	} company;                 /* over most of the loop */
	bool is_settled;           /* the loop was long enough for that to mean something */

	/* Where the threads meet. */
	struct selfmon_bench *team;
	pthread_mutex_t lock;
	pthread_cond_t turn;
	unsigned started, waiting, generation;
	bool deserted; /* a thread has left and will not come again */
	atomic_uint ready;
	struct smi_order order;
	uint64_t ordered_ns;
	double *values;
};

enum smi_bench_state {
	SMI_BENCH_BEFORE,
	SMI_BENCH_RUNNING,
	SMI_BENCH_PAUSED,
	SMI_BENCH_AFTER
};

/* A cache line of its own keeps one thread's pauses from slowing another. */
struct selfmon_bench {
	_Alignas(128) enum smi_bench_state state;
	struct smi_meter *meter, own_meter;
	uint64_t pauses;
	struct smi_visit *visit;
	unsigned thread;
	pthread_t handle, self; /* as its creator and as it itself has stored it */
	double bytes, items;
	uint64_t iterations;                /* of the loop so far */
	struct smi_user_counters *counters; /* NULL until it sets one */
	bool manual;

	/* The last round. */
	uint64_t batch, extra; /* as for smi_bench_next_batches() */
	double manual_ns;
	uint64_t cpu_ns;
	struct rusage usage;
	int cpu;
	uint64_t start_ns, end_ns;
	double pace;
	bool blocked, disturbed;
};

/* Runs the function on the caller and on threads - 1 more. Then look at visit->remarks.failure. */
void smi_visit_run(struct smi_visit *visit);

/* Records a failure, unless there is one already. The loops end after the current round. */
void smi_visit_fail(struct smi_visit *visit, const char *reason, bool skipped);

/* Waits until every thread has ended its round, and returns the next order. */
struct smi_order smi_visit_meet(struct selfmon_bench *bench);

/* Lets the threads start a round at the same instant. */
void smi_visit_line_up(struct smi_visit *visit);

#endif
