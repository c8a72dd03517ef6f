/* SPDX-License-Identifier: MIT */
/* Gathers the recorders of the process into a result. */
#include <math.h>

#include "base/clock.h"
#include "base/count.h"
#include "base/sysfs.h"
#include "event/event.h"
#include "region/copy.h"
#include "region/output.h"
#include "region/store.h"
#include "result/result.h"
#include "write/write.h"

/* A report names the budget if measuring took more than this share of a thread's time. */
#define DEAR_SHARE 0.1

static const char *const drop_names[SMI_DROP_KINDS] = {
	[SMI_DROP_DEEP] = "calls nested too deep",
	[SMI_DROP_LIMIT] = "calls for which there was no room",
	[SMI_DROP_REENTERED] = "calls in a signal handler that interrupted selfmon",
	[SMI_DROP_TRACE] = "calls from the trace, which is full (raise SELFMON_TRACE)",
	[SMI_DROP_MISUSED] = "uses of a task that was running on another thread",
};

struct snapshot {
	struct smi_copy copy;
	struct smi_foreign_view *visit;    /* NULL for this process */
	const struct smi_recorder *paused; /* the calling thread's, whose totals are up to date */
	struct selfmon_count readings[SELFMON_MAX_EVENTS];
	struct selfmon_result_band bands[2 * SMI_ROWS * SMI_ROW_BANDS];
	enum selfmon_status absent[SMI_MAX_SLOTS]; /* in any thread */
	uint64_t counts[SMI_BUCKETS];
	uint64_t dropped[SMI_DROP_KINDS];
	struct smi_index strays; /* places in unmatched */
	double overhead_ns, most_overhead_ns;
	uint64_t skipped_calls, abandoned_calls;
	bool crossed_threads, uncalibrated[SMI_MAX_SLOTS];
};

/* Default hardware events that no thread counts get one line, and no columns. */
static void add_events(struct snapshot *snapshot, struct smi_recorders *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	const char *left_out = smi_config.left_out;

	{
		SMI_LOCKED(&process->lock);
		if (*process->left_out && !process->has_hardware) {
			left_out = selfmon_result_copy(result, process->left_out);
			snapshot->copy.omitted = smi_config.hardware_count;
		}
	}
	if (left_out)
		selfmon_result_add_note(result,
					"Hardware events are left out, as %s; "
					"SELFMON_EVENTS=cycles,instructions asks for them.",
					left_out);
	selfmon_result_add_wall_time(result);
	for (size_t i = snapshot->copy.omitted; i < smi_config.event_count; i++) {
		const struct selfmon_event *event = smi_config.events[i];
		bool scheduled = smi_config.scheduled & SMI_BIT(i);
		struct selfmon_result_event described = {
			.name = event->name,
			.unit = event->unit,
			.scale = event->scale,
			.modes = scheduled ? SMI_BOTH_MODES : event->modes,
			.source = scheduled ? SELFMON_FROM_SCHEDULER : SELFMON_FROM_PERF,
		};

		selfmon_result_add_event(result, &described);
	}
}

/* The tracks change only while their thread holds the recorder. */
static void copy_tracks(struct smi_recorder *facts, const struct smi_recorder *recorder,
			bool settled)
{
	const uint64_t *last_reading = &recorder->tracks[0].raw.value;
	int tries = 0;

	do {
		smi_copy_words(facts->tracks, recorder->tracks,
			       smi_config.slots * sizeof(*facts->tracks));
		smi_copy_words(&facts->clock, &recorder->clock, sizeof(facts->clock));
		smi_arch_fence();
	} while (settled &&
		 (!smi_innermost(recorder) ||
		  smi_steps_at(last_reading) != facts->tracks[0].raw.value) &&
		 smi_try_again(tries++));
}

/*
 * A process that did not exit has left no last totals. Its open calls then have their wall time,
 * and their other events up to their thread's last reading.
 */
static void take_last_totals(struct smi_copy *copy, const struct smi_foreign_view *visit)
{
	const struct smi_track *tracks = copy->facts->tracks;
	bool exited = visit->process.exit_ns && !copy->facts->retired && tracks->last_total.value;

	copy->now_ns = visit->process.exit_ns ? visit->process.exit_ns : visit->foreign->end_ns;
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		copy->now[slot] = exited ? tracks[slot].last_total : tracks[slot].total;
	if (!exited && !copy->facts->retired)
		copy->now[0].value += smi_growth(tracks[0].raw.value, copy->now_ns);
}

static const struct smi_recorder *next_recorder(struct snapshot *snapshot,
						const struct smi_recorders *process)
{
	if (snapshot->visit)
		return snapshot->visit->next(snapshot->visit);
	return snapshot->copy.recorder ? snapshot->copy.recorder->next : process->first;
}

/*
 * Moves on to the next recorder. The lock is held only for this, and nothing is allocated under it.
 */
static bool take_facts(struct snapshot *snapshot, struct smi_recorders *process)
{
	SMI_LOCKED(&process->lock);
	struct smi_copy *copy = &snapshot->copy;
	const struct smi_recorder *recorder = next_recorder(snapshot, process);
	struct smi_recorder *facts = copy->facts;
	bool is_paused = recorder && (recorder == snapshot->paused || recorder->retired);

	copy->start_ns = process->start_ns;
	if (!recorder)
		return false;
	copy->recorder = recorder;
	copy_tracks(facts, recorder, copy->counts_open_calls && !is_paused && !snapshot->visit);
	facts->tid = recorder->tid;
	facts->threads = recorder->threads;
	facts->retired = recorder->retired;
	memcpy(facts->name, recorder->name, sizeof(facts->name));
	if (copy->counts_open_calls && snapshot->visit)
		take_last_totals(copy, snapshot->visit);
	else if (copy->counts_open_calls)
		smi_copy_read_now(copy, snapshot->readings, is_paused);
	return true;
}

static void name_thread(struct selfmon_result *result, struct selfmon_result_thread *thread,
			const struct smi_recorder *facts, bool is_own)
{
	char name[sizeof(facts->name) + 1];
	bool is_live =
		is_own && !facts->retired &&
		smi_sysfs_read(name, sizeof(name), "/proc/self/task/%d/comm", facts->tid) > 0;

	thread->tid = facts->tid;
	thread->earlier_threads = facts->threads - 1;
	thread->name = selfmon_result_copy(result, is_live ? name : facts->name);
}

static void add_stray(struct snapshot *snapshot, const struct smi_node *node)
{
	struct selfmon_result *result = snapshot->copy.result;
	size_t place = smi_index_place(&snapshot->strays, node->id, NULL, result->unmatched_count);

	if (place == SMI_INDEX_FAILED)
		smi_result_fail(result);
	if (place == result->unmatched_count)
		SELFMON_RESULT_APPEND(result, result->unmatched, result->unmatched_count);
	if (place >= result->unmatched_count)
		return;
	result->unmatched[place].name = node->rest->name->text;
	result->unmatched[place].count += smi_steps_at(&node->steps) / 2;
}

static void add_thread(struct snapshot *snapshot)
{
	const struct smi_recorder *facts = snapshot->copy.facts;
	const struct smi_recorder *recorder = snapshot->copy.recorder;
	struct selfmon_result *result = snapshot->copy.result;
	struct selfmon_result_thread *thread =
		SELFMON_RESULT_APPEND(result, result->threads, result->thread_count);

	if (!thread)
		return;
	name_thread(result, thread, facts, !snapshot->visit);
	snapshot->copy.overhead_ns = 0;
	smi_copy_tree(&snapshot->copy, &thread->tree);
	snapshot->overhead_ns += snapshot->copy.overhead_ns;
	snapshot->most_overhead_ns = fmax(snapshot->most_overhead_ns, snapshot->copy.overhead_ns);
	for (size_t i = 0; i < thread->tree.count; i++) {
		snapshot->skipped_calls += thread->tree.regions[i].skipped_calls;
		snapshot->abandoned_calls += thread->tree.regions[i].abandoned_calls;
	}
	for (const struct smi_node *node = recorder->root; node; node = smi_next_node(node)) {
		if (node->parent == recorder->strays)
			add_stray(snapshot, node);
		snapshot->crossed_threads |= SMI_LOAD(node->rest->ended_elsewhere) != 0;
	}
	for (size_t kind = 0; kind < SMI_DROP_KINDS; kind++)
		snapshot->dropped[kind] += SMI_LOAD(recorder->dropped[kind]);
	for (size_t i = 0; i < result->event_count; i++) {
		const struct smi_track *track = &facts->tracks[smi_slot_at(&snapshot->copy, i)];

		snapshot->absent[i] = smi_worse(snapshot->absent[i], track->absent);
		snapshot->uncalibrated[i] |= thread->tree.count && !track->costs[SMI_SLOW].known;
		if (track->reason && !result->events[i].reason)
			result->events[i].reason = selfmon_result_copy(result, track->reason);
	}
}

/* The calls that are still open may be in the result already. */
static void add_trace(struct snapshot *snapshot, struct smi_recorders *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	size_t taken = SMI_LOAD(process->trace_taken),
	       count = smi_least(taken, smi_config.trace_calls);
	uint64_t words[sizeof(struct smi_call) / sizeof(uint64_t) + SMI_MAX_SLOTS];
	const struct smi_call *seen = (const void *)words;

	if (!count ||
	    !smi_arena_reserve(smi_result_arena(result), &result->trace, result->trace_count,
			       result->trace_count + count, sizeof(*result->trace)))
		return;
	for (size_t i = 0; i < result->event_count; i++)
		snapshot->copy.facts->tracks[smi_slot_at(&snapshot->copy, i)].absent =
			snapshot->absent[i];
	for (size_t i = 0; i < count; i++) {
		const struct smi_call *call = smi_call_at(
			process->trace, smi_config.trace_last ? (taken + i) % count : i);

		if (!__atomic_load_n(&call->name, __ATOMIC_ACQUIRE))
			continue;
		smi_copy_words(words, call, smi_call_bytes());
		smi_arch_fence();
		if (!seen->name || !SMI_LOAD(call->name) ||
		    smi_steps_at(&call->start_ns) != seen->start_ns)
			continue;
		result->trace[result->trace_count].name = seen->name->text;
		smi_copy_call(&snapshot->copy, &result->trace[result->trace_count++], seen);
	}
}

static void add_dropped(struct selfmon_result *result, const char *name, uint64_t count)
{
	struct selfmon_result_tally *tally =
		count ? SELFMON_RESULT_APPEND(result, result->dropped, result->dropped_count)
		      : NULL;

	if (tally)
		*tally = (struct selfmon_result_tally){ .name = selfmon_result_copy(result, name),
							.count = count };
}

static void explain_event(const struct snapshot *snapshot, size_t i)
{
	struct selfmon_result *result = snapshot->copy.result;
	struct selfmon_result_event *event = &result->events[i];
	enum selfmon_status worst = SELFMON_EXACT;

	for (size_t at = 0; at < result->tree.count; at++)
		worst = smi_worse(worst, result->tree.regions[at].measures[i].status);
	if (event->reason || !worst)
		return;
	if (worst == SELFMON_SAMPLED)
		return;
	if (worst == SELFMON_SHARED)
		event->reason = "some calls overlapped others without nesting; a task counts "
				"asynchronous work exactly";
	else if (snapshot->crossed_threads)
		event->reason = "some calls ended on another thread, which only a task may do";
	else if (!smi_is_hardware(smi_slot_at(&snapshot->copy, i)))
		event->reason =
			smi_has_value(worst)
				? "it took turns with other events"
				: "a read failed: the program may have closed its descriptor";
	else if (smi_config.events[snapshot->copy.omitted + i - 1]->attr_count <
		 smi_core_type_count())
		event->reason = "it counts on only some kinds of core, and a thread ran on another "
				"or other events took its counter";
	else if (!smi_has_value(worst))
		event->reason = "it never had a counter, or the program closed its descriptor";
	else
		event->reason = "more events are open than the PMU has counters, so they take "
				"turns; count fewer at a time";
	if (snapshot->uncalibrated[i])
		selfmon_result_add_note(
			result,
			"%s was off the PMU while selfmon measured its own cost, so "
			"its net figures still include that cost.",
			event->name);
}

static void note_overhead(const struct snapshot *snapshot, struct selfmon_result_process *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	double share = snapshot->most_overhead_ns / (double)process->elapsed_ns;

	process->overhead_ns = (uint64_t)snapshot->overhead_ns;
	process->skipped_overhead_ns = (uint64_t)snapshot->copy.skipped_overhead_ns;
	if (snapshot->skipped_calls)
		selfmon_result_add_note(result,
					"Under the budget, measured calls cost %s, and %s skipped "
					"calls another %s.",
					smi_human((double)process->overhead_ns, "ns").text,
					smi_grouped(snapshot->skipped_calls).text,
					smi_human((double)process->skipped_overhead_ns, "ns").text);
	else if (share > DEAR_SHARE && smi_config.budget == 0)
		selfmon_result_add_note(
			result,
			"Measuring took %.0f%% of the run. With SELFMON_BUDGET=2%%, "
			"hot regions measure only some of their calls.",
			100 * fmin(share, 1));
}

static void note_overflow(struct selfmon_result *result)
{
	for (size_t i = 0; i < result->tree.count; i++)
		if (result->tree.regions[i].parent == SELFMON_NO_PARENT &&
		    !strcmp(result->tree.regions[i].name, SMI_OVERFLOW))
			selfmon_result_add_note(result,
						"The calls under " SMI_OVERFLOW " were past the "
						"limits on names and paths.");
}

static void add_process(struct snapshot *snapshot)
{
	const struct smi_copy *copy = &snapshot->copy;
	const struct smi_foreign_view *visit = snapshot->visit;
	uint64_t start_ns = copy->start_ns ? copy->start_ns : smi_output_start_ns();
	struct selfmon_result_process *process;

	if (selfmon_result_add_self(copy->result,
				    smi_growth(start_ns, smi_clock_ns(CLOCK_MONOTONIC_RAW))) ||
	    !visit)
		return;
	process = copy->result->processes;
	process->pid = visit->foreign->pid;
	process->command = selfmon_result_copy(copy->result, visit->description->command);
	process->rank = visit->description->rank;
	if (copy->counts_open_calls)
		process->elapsed_ns = smi_growth(start_ns, copy->now_ns);
}

static int gather(struct snapshot *snapshot, struct smi_recorders *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	int error;

	add_events(snapshot, process);
	while (!smi_result_check(result) && take_facts(snapshot, process))
		add_thread(snapshot);
	smi_index_free(&snapshot->strays);
	if (result->thread_count)
		add_trace(snapshot, process);
	add_dropped(result, "calls that were never ended", snapshot->abandoned_calls);
	for (size_t kind = 0; kind < SMI_DROP_KINDS; kind++)
		add_dropped(result, drop_names[kind], snapshot->dropped[kind]);
	add_dropped(result, "calls in threads for which memory ran out",
		    SMI_LOAD(process->unrecorded));
	add_process(snapshot);
	error = selfmon_result_sum_threads(result);
	for (size_t i = 0; !error && i < result->event_count; i++)
		explain_event(snapshot, i);
	if (!error) {
		note_overhead(snapshot, result->processes);
		note_overflow(result);
	}
	return error;
}

static struct snapshot *start(struct selfmon_result *result, struct smi_foreign_view *visit,
			      unsigned flags)
{
	struct snapshot *snapshot = selfmon_result_alloc(result, 1, sizeof(*snapshot));
	struct smi_recorder *facts = selfmon_result_alloc(
		result, 1, sizeof(*facts) + smi_config.slots * sizeof(*facts->tracks));

	if (!snapshot || !facts)
		return NULL;
	snapshot->copy = (struct smi_copy){ .result = result,
					    .facts = facts,
					    .counts = snapshot->counts,
					    .bands = snapshot->bands,
					    .sums_only = visit && visit->foreign->sums_only,
					    .counts_open_calls = flags & SMI_COUNT_OPEN_CALLS };
	snapshot->visit = visit;
	snapshot->paused = smi_paused_recorder();
	return snapshot;
}

int smi_gather(struct selfmon_result *result, struct smi_foreign_view *visit, unsigned flags)
{
	SMI_PLAIN_LOCALE;
	struct smi_recorders *process = visit ? &visit->process : smi_recorders(true);
	struct snapshot *snapshot = process ? start(result, visit, flags) : NULL;
	int error;

	if (!snapshot)
		return -ENOMEM;
	for (size_t i = 0; flags & SMI_WITH_WARNINGS && i < smi_config.warning_count; i++)
		selfmon_result_add_note(result, "%s", smi_config.warnings[i]);
	error = gather(snapshot, process);
	return error ? error : smi_result_check(result);
}

int smi_snapshot(struct selfmon_result **out, unsigned flags)
{
	int error = selfmon_result_new(out);

	smi_config_load();
	if (!error)
		error = smi_gather(*out, NULL, flags);
	if (error) {
		selfmon_result_free(*out);
		*out = NULL;
	}
	return error;
}

void smi_leave_last_totals(void)
{
	struct smi_recorders *process = smi_recorders(false);
	struct selfmon_result *result;
	struct snapshot *snapshot =
		selfmon_result_new(&result) ? NULL : start(result, NULL, SMI_COUNT_OPEN_CALLS);

	while (snapshot && take_facts(snapshot, process)) {
		struct smi_recorder *recorder = (void *)(uintptr_t)snapshot->copy.recorder;

		for (size_t slot = 0; slot < smi_config.slots; slot++)
			recorder->tracks[slot].last_total = snapshot->copy.now[slot];
		process->exit_ns = snapshot->copy.now_ns;
	}
	selfmon_result_free(result);
}

SMI_NOINLINE int selfmon_regions_snapshot(struct selfmon_result **out)
{
	struct smi_aside aside;
	int error;

	if (!out)
		return smi_fail(EINVAL, "a snapshot needs a place for the result, but got NULL");
	smi_step_aside(&aside, SMI_ARCH_CALLERS_STACK());
	error = smi_snapshot(out, SMI_WITH_WARNINGS);
	smi_step_back(&aside);
	return error;
}
