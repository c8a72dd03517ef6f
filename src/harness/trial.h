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

/* The kinds of control round, which measure the harness's own cost. */
enum smi_control {
	SMI_CONTROL_EMPTY, /* the empty loop, as long as the benchmark's */
	/* the empty loop, with one iteration for each of the benchmark's pauses */
	SMI_CONTROL_SHORT,
	SMI_CONTROL_PAUSING, /* that loop again, with a pause in it */
	SMI_CONTROLS
};

struct smi_trial {
	struct smi_run *run;
	const struct selfmon_bench_family *family;
	struct selfmon_result_benchmark entry;
	bool cold;

	uint64_t iterations; /* in a round; set by the first visit, as are the lanes */
	uint64_t round_ns;   /* what a round should take, then what it took */
	struct smi_lane *lanes;
	size_t lane_count;

	struct smi_rounds rounds, controls[SMI_CONTROLS];
	size_t blocked; /* how many of the rounds blocked */
	double pauses;  /* per iteration, in the first round that had any */
	unsigned visits;
	uint64_t spent_ns;  /* in the loop */
	uint64_t set_up_ns; /* the least that a visit has spent outside it */
};

/* Fails if the benchmark needs something that the run cannot give it. */
int smi_trial_init(struct smi_trial *trial, struct smi_run *run, const struct smi_case *from,
		   uint64_t round_ns);

/*
 * Calls the function, warms up, and then gathers rounds for slice_ns, at least one in each lane.
 * A benchmark that fails gets entry.error.
 */
void smi_trial_visit(struct smi_trial *trial, uint64_t slice_ns);

/* Drops the rounds so far, and gives later ones this many iterations. */
void smi_trial_restart(struct smi_trial *trial, uint64_t iterations);

/* Returns a visit for this trial. The caller still has to say what to run and who directs it. */
struct smi_visit smi_trial_new_visit(const struct smi_trial *trial);

/* Returns the iterations and batches for a round in a lane. */
struct smi_order smi_trial_order(const struct smi_trial *trial, size_t lane);

/* Adds a copy of a round, with so many rows of values. */
void smi_trial_keep(struct smi_trial *trial, struct smi_rounds *rounds,
		    const struct smi_round *round, size_t lane, size_t rows);

/* Adds some rounds to the controls. */
void smi_trial_control(struct smi_trial *trial);

/* What the harness adds to an iteration, and to a pause. */
struct smi_overhead {
	double loop, pause;
};

struct smi_overhead smi_trial_overhead(const struct smi_trial *trial, size_t lane, size_t column);

#endif
