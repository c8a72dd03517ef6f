/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <string.h>

#include "harness/remote.h"
#include "result/result.h"

/*
 * Rounds with several threads are this much longer, as threads take tens of microseconds to meet.
 */
#define TEAM_ROUND_FACTOR 4
/* Other threads belong to a benchmark if they add this share to its CPU time, and this much. */
#define COMPANY_SHARE 0.05
#define COMPANY_NS 100000

int smi_trial_init(struct smi_trial *trial, struct smi_run *run, const struct smi_case *from,
		   uint64_t round_ns)
{
	*trial = (struct smi_trial){
		.run = run,
		.source = from,
		.entry = from->entry,
		.cold = run->opts.cold || (from->family && from->family->cold),
		.state = { .iterations = 1,
			   .wanted_ns =
				   round_ns * (from->entry.threads > 1 ? TEAM_ROUND_FACTOR : 1),
			   .set_up_ns = UINT64_MAX },
	};
	return trial->cold && from->family ? smi_evictor_open(&run->evictor, &run->topology) : 0;
}

struct smi_order smi_trial_order(const struct smi_trial *trial, size_t lane)
{
	const struct smi_trial_state *state = &trial->state;
	unsigned shrink = state->is_fixed ? 1 : state->lanes[lane].shrink;

	return (struct smi_order){ (state->iterations + shrink - 1) / shrink,
				   state->lanes[lane].batches };
}

void smi_trial_keep(struct smi_trial *trial, enum smi_round_kind kind,
		    const struct smi_round *round)
{
	struct smi_arena *scratch = &trial->run->scratch;
	struct smi_rounds *rounds = &trial->rounds[kind];
	double *values = smi_arena_clone(scratch, round->values, smi_trial_cells(trial, kind),
					 sizeof(*values));
	struct smi_round *kept = values ? SMI_APPEND(scratch, rounds->items, rounds->count) : NULL;

	if (!kept)
		return;
	*kept = *round;
	kept->values = values;
}

struct smi_visit smi_trial_new_visit(const struct smi_trial *trial, enum smi_round_kind kind)
{
	const struct selfmon_bench_family *family = trial->source->family;
	struct smi_visit visit = { .threads = 1,
				   .meter = &trial->run->meter,
				   .topology = &trial->run->topology,
				   .pinned = trial->run->pinned && !trial->state.threaded };

	if (kind != SMI_BODY) {
		visit.spec.function =
			kind == SMI_CONTROL_PAUSING ? family->spec.pausing : family->spec.empty;
		return visit;
	}
	visit.spec = family->spec;
	visit.arguments = trial->source->arguments;
	visit.family = family;
	visit.threads = trial->entry.threads;
	visit.evictor = trial->cold ? &trial->run->evictor : NULL;
	return visit;
}

bool smi_trial_take_visit(struct smi_trial *trial, struct smi_visit *visit)
{
	const struct smi_company *company = &visit->company;
	struct smi_trial_state *state = &trial->state;
	bool has_run = !*visit->remarks.failure && company->iterations;
	bool is_new = has_run && !state->threaded && visit->is_settled &&
		      company->others_ns >= fmax(COMPANY_NS, COMPANY_SHARE * company->own_ns);

	state->threaded |= is_new;
	if (has_run && (state->threaded || visit->spec.process_time) &&
	    !trial->run->layout.simulated) {
		struct smi_user_counter *counter =
			smi_user_counter(&visit->remarks.counters, SMI_PROCESS_TIME_COUNTER);

		if (counter)
			counter->value = visit->measured_cpu_ns / (double)visit->iterations +
					 fmax(company->others_ns, 0) / (double)company->iterations;
	}
	smi_remarks_average(&state->remarks, &visit->remarks, state->visits + 1);
	return is_new;
}

bool smi_trial_can_run(struct smi_trial *trial)
{
	struct smi_remarks *remarks = &trial->state.remarks;

	if (!trial->source->family->working_sets || trial->entry.has_argument)
		return true;
	strcpy(remarks->failure, "this machine does not tell its cache sizes");
	remarks->skipped = true;
	return false;
}

void smi_trial_note_failure(struct smi_trial *trial)
{
	const struct smi_remarks *remarks = &trial->state.remarks;

	trial->entry.skipped = remarks->skipped;
	if (*remarks->failure)
		trial->entry.error = selfmon_result_copy(trial->run->result, remarks->failure);
	if (trial->run->scratch.failed || smi_result_check(trial->run->result))
		trial->entry.error = "memory ran out";
}

void smi_trial_visit(struct smi_trial *trial, uint64_t slice_ns)
{
	if (trial->remote)
		smi_remote_visit(trial, slice_ns);
	else
		smi_trial_visit_here(trial, slice_ns);
	smi_trial_note_failure(trial);
}

void smi_trial_restart(struct smi_trial *trial, uint64_t iterations)
{
	if (!trial->state.is_fixed)
		trial->state.iterations = iterations;
	trial->state.visits = 0;
	trial->state.restarts++;
	memset(trial->rounds, 0, sizeof(trial->rounds));
}
