/* SPDX-License-Identifier: MIT */
/* A trial holds one benchmark's rounds, gathered over all its visits. */
#ifndef SMI_TRIAL_H
#define SMI_TRIAL_H

#include "harness/run.h"

/*
 * A lane is a choice of batches that are counted in the same round. Rounds go through the lanes in
 * turn.
 */
struct smi_lane {
	uint64_t batches;
	unsigned shrink; /* its rounds have this many times fewer iterations */
	bool timed;      /* its wall time is used */
};

struct smi_rounds {
	struct smi_round *items;
	size_t count;
};

/* The controls measure the harness's own cost. */
enum smi_round_kind {
	SMI_BODY,
	SMI_CONTROL_EMPTY, /* the empty loop, as long as the benchmark's */
	/* the empty loop, with one iteration for each of the benchmark's pauses */
	SMI_CONTROL_SHORT,
	SMI_CONTROL_PAUSING, /* that loop again, with a pause in it */
	SMI_ROUND_KINDS
};

/* It has no pointers, so that it can be sent to another process and back. */
struct smi_trial_state {
	uint64_t wanted_ns;  /* what a round should take */
	uint64_t iterations; /* in a round; set by the first visit, as are the lanes */
	uint64_t period_ns;  /* from the end of a round to the end of the next */
	struct smi_lane lanes[SELFMON_MAX_EVENTS + 1];
	size_t lane_count;
	bool is_fixed; /* the benchmark chose its iterations, and each call is one round */
	bool threaded; /* other threads work beside it, so it is not pinned */
	double pauses; /* per iteration, in the first round that had any */
	unsigned visits, restarts;
	uint64_t spent_ns;  /* in the loop */
	uint64_t set_up_ns; /* the least that a visit has spent outside it */
	struct smi_remarks remarks;
};

struct smi_trial {
	struct smi_run *run;
	const struct smi_case *source;
	struct smi_remote *remote; /* the process that has the case; or NULL for this one */
	struct selfmon_result_benchmark entry;
	bool cold;
	uint64_t long_slice_ns; /* of each visit of a suite, once it has shown bursts */
	struct smi_trial_state state;
	struct smi_rounds rounds[SMI_ROUND_KINDS];
};

/* Fails if the benchmark needs something that the run cannot give it. */
int smi_trial_init(struct smi_trial *trial, struct smi_run *run, const struct smi_case *from,
		   uint64_t round_ns);

/*
 * Calls the function, warms up, and then gathers about slice_ns of rounds, at least one in each
 * lane. A benchmark that fails gets entry.error.
 */
void smi_trial_visit(struct smi_trial *trial, uint64_t slice_ns);

/* course.c. Does that for a benchmark of this process, and leaves a failure in the remarks. */
void smi_trial_visit_here(struct smi_trial *trial, uint64_t slice_ns);

/* Drops the rounds so far, and gives later ones this many iterations. */
void smi_trial_restart(struct smi_trial *trial, uint64_t iterations);

/* Returns false, with the reason in the remarks, if the benchmark cannot run on this machine. */
bool smi_trial_can_run(struct smi_trial *trial);

/* Sets entry.error if the remarks have a failure. */
void smi_trial_note_failure(struct smi_trial *trial);

/* Returns a visit for this trial. The caller still has to say who directs it. */
struct smi_visit smi_trial_new_visit(const struct smi_trial *trial, enum smi_round_kind kind);

/* Takes the remarks of a visit. Returns whether it is the first to show other threads at work. */
bool smi_trial_take_visit(struct smi_trial *trial, struct smi_visit *visit);

/* Returns the iterations and batches for a round in a lane. */
struct smi_order smi_trial_order(const struct smi_trial *trial, size_t lane);

/* Returns the number of values in a round. */
static inline size_t smi_trial_cells(const struct smi_trial *trial, enum smi_round_kind kind)
{
	unsigned threads = kind == SMI_BODY ? trial->entry.threads : 1;

	return (threads > 1 ? threads + 1 : 1) * trial->run->layout.column_count;
}

/* Adds a copy of a round. */
void smi_trial_keep(struct smi_trial *trial, enum smi_round_kind kind,
		    const struct smi_round *round);

/* Adds some rounds to the controls. */
void smi_trial_control(struct smi_trial *trial);

/* What the harness adds to a pass of the loop, and to a pause. */
struct smi_overhead {
	double loop, pause;
};

struct smi_overhead smi_trial_overhead(const struct smi_trial *trial, size_t lane, size_t column);

#endif
