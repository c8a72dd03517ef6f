/* SPDX-License-Identifier: MIT */
/*
 * A benchmark program can serve another process, which then decides what runs when. That is how two
 * builds take turns, and how benchmarks run under Callgrind. The server finds its socket in the
 * environment, and the two then say this:
 *
 *   1. The client sends a struct smi_greeting.
 *   2. The server sends a struct smi_welcome, and for each case a struct smi_listing.
 *   3. The client sends a struct smi_errand. The server sends it back with the state brought up to
 *      date, and then the new rounds. This step repeats until the client stops sending.
 *   4. The program goes on to its end. If it comes to run benchmarks again, it sends one byte.
 *
 * Each time that a program runs benchmarks is a phase. A launch serves one, and skips the others.
 */
#ifndef SMI_REMOTE_H
#define SMI_REMOTE_H

#include "base/text.h"
#include "harness/simulate.h"

#define SMI_SERVE_VARIABLE "SELFMON_BENCH_SOCKET"
/* Raise the first number when the meaning of a message changes. */
#define SMI_PROTOCOL                                                                               \
	(SMI_BIT(32) * 1 + (sizeof(struct smi_round) << 20) + sizeof(struct smi_errand))

struct smi_greeting {
	uint64_t protocol;
	uint64_t phase;
	int home;  /* the CPU of the first thread; or -1 for no pinning */
	int dumps; /* under Callgrind, the file to which it writes; else -1 */
	bool has_events;
	char events[4096];
};

struct smi_welcome {
	uint64_t protocol;
	char failure[512];
	uint64_t column_count, case_count;
};

/* The name, the family, the label and the arguments follow. */
struct smi_listing {
	uint32_t sizes[4], threads;
};

struct smi_errand {
	uint64_t place, slice_ns;
	struct smi_trial_state state;
	uint64_t new_rounds[SMI_ROUND_KINDS];
	struct smi_simulated simulated;
};

/* A server, as its client sees it. */
struct smi_remote {
	const char *name;
	pid_t pid;
	int socket; /* -1 once it has ended */
	struct smi_case *cases;
	size_t case_count;
	bool is_in_step;          /* it is waiting for an errand */
	bool has_later_phase;     /* known once it is closed */
	struct smi_phrase ending; /* "was killed by Segmentation fault" or the like */
};

/*
 * Starts a command, with one more NAME=VALUE in its environment. It gets the calling thread's CPUs.
 * Close the remote after a failure too.
 */
int smi_remote_spawn(struct smi_remote *remote, char *const *command, const char *variable);

/*
 * Waits until it is ready, and lists its cases in memory of the run. If an earlier launch has
 * listed them, they have to be the same. The rest is as in the greeting.
 */
int smi_remote_greet(struct smi_remote *remote, struct smi_run *run, unsigned phase, int dumps);
void smi_remote_close(struct smi_remote *remote);

/* Has the server do a visit. If the server dies, that is the trial's failure. */
void smi_remote_visit(struct smi_trial *trial, uint64_t slice_ns);

/* Has a server under Callgrind simulate the trial's case. */
struct smi_simulated smi_remote_simulate(struct smi_trial *trial);

/*
 * serve.c. Serves or skips a phase, and returns true, if this process was started as a server.
 */
bool smi_serve(unsigned phase, const struct selfmon_bench_opts *opts, bool wants_simulation);

#endif
