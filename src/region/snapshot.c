/* SPDX-License-Identifier: MIT */
/* Gathers the recorders of the process into a result. */
#include <string.h>

#include "base/clock.h"
#include "base/count.h"
#include "base/sysfs.h"
#include "event/event.h"
#include "region/copy.h"
#include "region/output.h"
#include "result/result.h"

static const char *const drop_names[SMI_DROP_KINDS] = {
	[SMI_DROP_UNENDED] = "calls that were never ended",
	[SMI_DROP_DEEP] = "calls nested too deep",
	[SMI_DROP_LIMIT] = "calls past the limits on names, paths or memory",
	[SMI_DROP_REENTERED] = "calls in a signal handler that interrupted selfmon",
	[SMI_DROP_TRACE] = "calls from the trace, which is full (raise SELFMON_TRACE)",
};

struct snapshot {
	struct smi_copy copy;
	struct smi_track tracks[SMI_MAX_SLOTS];
	enum selfmon_status absent[SMI_MAX_SLOTS]; /* in any thread */
	uint64_t counts[SMI_BUCKETS];
	uint64_t dropped[SMI_DROP_KINDS];
	uint32_t *stray_places; /* for each name's ID, its place in unmatched, counted from 1 */
	bool uncalibrated[SMI_MAX_SLOTS];
};

/* Default hardware events that no thread counts get one line, and no columns. */
static void add_events(struct snapshot *snapshot, struct smi_recorders *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	const char *left_out = smi_config.left_out;

	pthread_mutex_lock(&process->lock);
	if (process->left_out && !process->has_hardware) {
		left_out = process->left_out;
		snapshot->copy.omitted = smi_config.hardware_count;
	}
	pthread_mutex_unlock(&process->lock);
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

/* The lock is held only for this, and nothing is allocated under it. */
static const struct smi_recorder *take_facts(struct snapshot *snapshot,
					     struct smi_recorders *process,
					     const struct smi_recorder *previous,
					     struct smi_recorder *facts)
{
	const struct smi_recorder *recorder;

	pthread_mutex_lock(&process->lock);
	snapshot->copy.start_ns = process->start_ns;
	recorder = previous ? previous->next : process->first;
	for (size_t slot = 0; recorder && slot < smi_config.slots; slot++) {
		const struct smi_track *track = &recorder->tracks[slot];

		snapshot->tracks[slot] = (struct smi_track){ .absent = track->absent,
							     .ringed = track->ringed,
							     .reason = track->reason };
		memcpy(snapshot->tracks[slot].costs, track->costs, sizeof(track->costs));
	}
	if (recorder) {
		facts->tid = recorder->tid;
		facts->threads = recorder->threads;
		facts->retired = recorder->retired;
		memcpy(facts->name, recorder->name, sizeof(facts->name));
	}
	pthread_mutex_unlock(&process->lock);
	return recorder;
}

static void name_thread(struct selfmon_result *result, struct selfmon_result_thread *thread,
			const struct smi_recorder *facts)
{
	char name[sizeof(facts->name) + 1];

	thread->tid = facts->tid;
	if (facts->threads > 1)
		thread->name = selfmon_result_printf(result, "%s and %u earlier threads",
						     facts->name, facts->threads - 1);
	else if (!facts->retired &&
		 smi_sysfs_read(name, sizeof(name), "/proc/self/task/%d/comm", facts->tid) > 0)
		thread->name = selfmon_result_copy(result, name);
	else
		thread->name = selfmon_result_copy(result, facts->name);
}

static void add_stray(struct snapshot *snapshot, const struct smi_node *node)
{
	struct selfmon_result *result = snapshot->copy.result;
	struct selfmon_result_tally *tally;
	uint64_t steps;

	if (!snapshot->stray_places)
		snapshot->stray_places = selfmon_result_alloc(result, SELFMON_REGION_MAX_NAMES + 1,
							      sizeof(uint32_t));
	if (!snapshot->stray_places)
		return;
	if (!snapshot->stray_places[node->id]) {
		tally = SELFMON_RESULT_APPEND(result, result->unmatched, result->unmatched_count);
		if (!tally)
			return;
		tally->name = selfmon_result_copy(result, node->rest->name->text);
		snapshot->stray_places[node->id] = (uint32_t)result->unmatched_count;
	}
	smi_copy_words(&steps, &node->steps, sizeof(steps));
	result->unmatched[snapshot->stray_places[node->id] - 1].count += steps / 2;
}

static void add_thread(struct snapshot *snapshot, const struct smi_recorder *facts)
{
	const struct smi_recorder *recorder = snapshot->copy.recorder;
	struct selfmon_result *result = snapshot->copy.result;
	struct selfmon_result_thread *thread =
		SELFMON_RESULT_APPEND(result, result->threads, result->thread_count);

	if (!thread)
		return;
	name_thread(result, thread, facts);
	smi_copy_tree(&snapshot->copy, &thread->tree);
	for (const struct smi_node *node = recorder->root; node;
	     node = __atomic_load_n(&node->rest->next, __ATOMIC_ACQUIRE))
		if (node->parent == recorder->strays)
			add_stray(snapshot, node);
	for (size_t kind = 0; kind < SMI_DROP_KINDS; kind++)
		snapshot->dropped[kind] += SMI_LOAD(recorder->dropped[kind]);
	for (size_t i = 0; i < result->event_count; i++) {
		const struct smi_track *track = &snapshot->tracks[smi_slot_at(&snapshot->copy, i)];

		snapshot->absent[i] = smi_worse(snapshot->absent[i], track->absent);
		snapshot->uncalibrated[i] |= thread->tree.count && !track->costs[SMI_SLOW].known;
		if (track->reason && !result->events[i].reason)
			result->events[i].reason = selfmon_result_copy(result, track->reason);
	}
}

static void add_trace(struct snapshot *snapshot, struct smi_recorders *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	size_t count = SMI_LOAD(process->trace_taken);

	count = count < smi_config.trace_calls ? count : smi_config.trace_calls;
	result->trace = count ? selfmon_result_alloc(result, count, sizeof(*result->trace)) : NULL;
	for (size_t i = 0; i < result->event_count; i++)
		snapshot->tracks[smi_slot_at(&snapshot->copy, i)].absent = snapshot->absent[i];
	for (size_t i = 0; result->trace && i < count; i++) {
		const struct smi_call *call = smi_call_at(process->trace, i);
		const struct smi_name *name = __atomic_load_n(&call->name, __ATOMIC_ACQUIRE);

		if (!name)
			continue;
		/* Names are never freed, so the result needs no copy for each call. */
		result->trace[result->trace_count].name = name->text;
		smi_copy_call(&snapshot->copy, &result->trace[result->trace_count++], call);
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
	if (!smi_is_hardware(smi_slot_at(&snapshot->copy, i)))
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

static int gather(struct snapshot *snapshot, struct smi_recorders *process)
{
	struct selfmon_result *result = snapshot->copy.result;
	const struct smi_recorder *recorder = NULL;
	struct smi_recorder facts;
	int error;

	add_events(snapshot, process);
	while (!smi_result_check(result) &&
	       (recorder = take_facts(snapshot, process, recorder, &facts))) {
		snapshot->copy.recorder = recorder;
		add_thread(snapshot, &facts);
	}
	if (result->thread_count)
		add_trace(snapshot, process);
	for (size_t kind = 0; kind < SMI_DROP_KINDS; kind++)
		add_dropped(result, drop_names[kind], snapshot->dropped[kind]);
	add_dropped(result, "calls in threads for which memory ran out",
		    SMI_LOAD(process->unrecorded));
	selfmon_result_add_self(result, smi_growth(snapshot->copy.start_ns ? snapshot->copy.start_ns
									   : smi_output_start_ns(),
						   smi_clock_ns(CLOCK_MONOTONIC_RAW)));
	error = selfmon_result_sum_threads(result);
	for (size_t i = 0; !error && i < result->event_count; i++)
		explain_event(snapshot, i);
	return error;
}

int smi_snapshot(struct selfmon_result **out, bool with_warnings)
{
	struct smi_recorders *process = smi_recorders(true);
	struct selfmon_result *result = NULL;
	int error = process ? selfmon_result_new(&result) : -ENOMEM;
	struct snapshot *snapshot =
		error ? NULL : selfmon_result_alloc(result, 1, sizeof(*snapshot));

	smi_config_load();
	if (snapshot) {
		snapshot->copy = (struct smi_copy){ .result = result,
						    .tracks = snapshot->tracks,
						    .counts = snapshot->counts };
		for (size_t i = 0; with_warnings && i < smi_config.warning_count; i++)
			selfmon_result_add_note(result, "%s", smi_config.warnings[i]);
		error = gather(snapshot, process);
	}
	error = error ? error : smi_result_check(result);
	if (error)
		selfmon_result_free(result);
	*out = error ? NULL : result;
	return error;
}

int selfmon_regions_snapshot(struct selfmon_result **out)
{
	struct smi_aside aside;
	int error;

	if (!out)
		return smi_fail(EINVAL, "a snapshot needs a place for the result, but got NULL");
	smi_step_aside(&aside);
	error = smi_snapshot(out, true);
	smi_step_back(&aside);
	return error;
}
