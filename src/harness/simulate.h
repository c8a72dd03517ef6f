/* SPDX-License-Identifier: MIT */
/* Counts without a PMU: the program starts itself under Callgrind, as a server of remote.h. */
#ifndef SMI_SIMULATE_H
#define SMI_SIMULATE_H

#include "harness/trial.h"

/* The last cache has 8 MiB in 16 ways. Addresses this far apart compete in every cache. */
#define SMI_SIMULATED_WAY_BYTES (512 << 10)

/* Callgrind's events, in the order in which it writes them. */
enum smi_callgrind_event {
	SMI_INSTRUCTIONS_READ,
	SMI_DATA_READS,
	SMI_DATA_WRITES,
	SMI_L1_INSTRUCTION_MISSES,
	SMI_L1_READ_MISSES,
	SMI_L1_WRITE_MISSES,
	SMI_LAST_INSTRUCTION_MISSES,
	SMI_LAST_READ_MISSES,
	SMI_LAST_WRITE_MISSES,
	SMI_CONDITIONAL_BRANCHES,
	SMI_CONDITIONAL_MISSES,
	SMI_INDIRECT_BRANCHES,
	SMI_INDIRECT_MISSES,
	SMI_CALLGRIND_EVENTS
};

/* Per iteration of one thread. */
struct smi_simulated {
	double counts[SMI_CALLGRIND_EVENTS];
};

/* main.c. How often smi_bench_main() has been called, which tells the phase. */
extern unsigned smi_main_calls;

/* callgrind.c, in the server. dumps is the file to which Callgrind writes. */
struct smi_simulated smi_simulate_case(struct smi_trial *trial, int dumps);

/*
 * heap.c. What malloc costs depends on the free blocks that earlier code has left. This takes them
 * all, and starts the rest of the heap at a fixed place in the cache. The second gives them back.
 */
void *smi_heap_level(void);
void smi_heap_release(void *plugs);

/*
 * simulate.c. Simulates this program's benchmarks into the result of an open run, and sets the
 * run's cases, in the same order. With a pair of names, it takes only the cases that they stand
 * for.
 */
int smi_simulate(struct smi_run *run, const char *pair);

#endif
