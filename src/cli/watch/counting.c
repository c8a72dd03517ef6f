/* SPDX-License-Identifier: MIT */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cli/watch/counting.h"
#include "event/event.h"

/* The PMUs are numbered by kind of core, and these come after them. */
enum {
	SOFTWARE_PMU = SELFMON_MAX_CORE_TYPES,
	TOPDOWN_PMU,
	PMU_COUNT
};

enum {
	/* Before Linux 6.2, hardware and software events take their times at different moments. */
	CLOCK_SKEW_NS = 100000,
	CLOCK_SKEW_SHARE = 1000
};

/* The attributes that go into one evlist. */
struct batch {
	struct perf_event_attr attrs[CLI_LARGEST_GROUP];
	struct cli_counter *counters[CLI_LARGEST_GROUP]; /* NULL for a leader of our own */
	unsigned indexes[CLI_LARGEST_GROUP];             /* among the event's attributes */
	size_t count;
};

void cli_counter_init(struct cli_counter *counter, const struct selfmon_event *event)
{
	*counter->event = *event;
	counter->event->attrs = counter->attrs;
	for (unsigned i = 0; i < event->attr_count; i++) {
		counter->attrs[i] = event->attrs[i];
		counter->attrs[i].sample_period = counter->attrs[i].freq = 0;
	}
}

static bool is_on_some_cores_only(const struct cli_counter *counter)
{
	return !counter->status && smi_is_hardware_event(counter->event) &&
	       counter->event->attr_count < smi_core_type_count();
}

static unsigned pmu_of(const struct selfmon_event *event, unsigned index)
{
	if (event->kind == SELFMON_EVENT_TOPDOWN)
		return TOPDOWN_PMU;
	return event->kind == SELFMON_EVENT_CORE ? event->core_types[index] : SOFTWARE_PMU;
}

/* Top-down events share one register, so they are one group however they were written. */
static bool belong_together(const struct cli_counter *a, const struct cli_counter *b)
{
	if (a->event->kind == SELFMON_EVENT_TOPDOWN || b->event->kind == SELFMON_EVENT_TOPDOWN)
		return a->event->kind == b->event->kind;
	return a == b || (a->event->group && a->event->group == b->event->group);
}

static void put(struct batch *batch, size_t at, struct cli_counter *counter, unsigned index)
{
	batch->attrs[at] = counter->event->attrs[index];
	batch->counters[at] = counter;
	batch->indexes[at] = index;
}

/*
 * Makes slots the leader of a batch of top-down events. If the user did not ask for it, it is not
 * shown.
 */
static void lead_with_slots(struct batch *batch)
{
	struct perf_event_attr slots = { 0 };
	size_t at = 0;

	while (at < batch->count && !smi_event_topdown_leader(batch->counters[at]->event, &slots))
		at++;
	struct cli_counter *leader = at < batch->count ? batch->counters[at] : NULL;

	batch->count += !leader;
	for (; at; at--)
		put(batch, at, batch->counters[at - 1], batch->indexes[at - 1]);
	if (leader)
		put(batch, 0, leader, 0);
	batch->counters[0] = leader;
	batch->attrs[0].config = slots.config;
}

static void gather(struct batch *batch, struct cli_counting *counting, size_t first, unsigned pmu)
{
	batch->count = 0;
	for (size_t i = first; i < counting->count; i++) {
		struct cli_counter *counter = &counting->counters[i];

		if (counter->status || !belong_together(&counting->counters[first], counter))
			continue;
		for (unsigned index = 0; index < counter->event->attr_count; index++)
			if (!counter->members[index].evlist &&
			    pmu_of(counter->event, index) == pmu) {
				put(batch, batch->count++, counter, index);
				break;
			}
	}
	if (pmu == TOPDOWN_PMU && batch->count)
		lead_with_slots(batch);
}

static int open_batch(struct cli_counting *counting, const struct batch *batch,
		      const struct cli_threads *threads)
{
	struct perf_cpu_map *any = perf_cpu_map__new_any_cpu();
	struct perf_evlist *evlist;
	int error = cli_evlist_open(&evlist, batch->attrs, batch->count, any, threads);

	perf_cpu_map__put(any);
	if (error)
		return error;
	counting->evlists[counting->evlist_count++] = evlist;
	for (size_t i = 0; i < batch->count; i++)
		if (batch->counters[i])
			batch->counters[i]->members[batch->indexes[i]] =
				(struct cli_member){ evlist, i, batch->count };
	return 0;
}

/* Takes what selfmon_event_explain() returns. */
static int refuse(struct cli_counter *counter, int status)
{
	if (status > 0) {
		counter->status = (enum selfmon_status)status;
		/* The report names the event itself, and can then give one reason for several. */
		counter->reason = strdup(smi_last_cause());
	}
	return status;
}

/*
 * An evlist opens completely or not at all. This blames the members that also fail alone, or all of
 * them if none does.
 */
static int blame(const struct batch *batch, int error)
{
	int status = 0;
	bool found = false;

	for (size_t i = 0; status >= 0 && i < batch->count; i++)
		if (batch->counters[i]) {
			status = refuse(batch->counters[i],
					selfmon_event_probe(batch->counters[i]->event));
			found |= status != 0;
		}
	for (size_t i = 0; status >= 0 && !found && i < batch->count; i++)
		if (batch->counters[i])
			status = refuse(batch->counters[i],
					selfmon_event_explain(batch->counters[i]->event, -error));
	return status < 0 ? status : 0;
}

static int open_group(struct cli_counting *counting, size_t first, unsigned pmu,
		      const struct cli_threads *threads)
{
	struct batch batch;
	int error;

	do {
		gather(&batch, counting, first, pmu);
		error = batch.count ? open_batch(counting, &batch, threads) : 0;
		if (!error)
			return 0;
		if (error == -ESRCH)
			return smi_fail(ESRCH, "the process has exited");
		error = blame(&batch, error);
	} while (!error);
	return error;
}

/*
 * Opens an event that counts nothing on each CPU of one kind, to learn how long the command ran
 * there. A failure leaves it unopened.
 */
static void open_core_clock(struct cli_counting *counting, unsigned type,
			    const struct cli_threads *threads)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new(smi_core_type_cpus(type));
	struct perf_evlist *evlist;

	if (!cli_evlist_open(&evlist, &cli_dummy_event, 1, cpus, threads)) {
		counting->evlists[counting->evlist_count++] = evlist;
		counting->core_clocks[type] = (struct cli_member){ evlist, 0, 1 };
	}
	perf_cpu_map__put(cpus);
}

int cli_counting_open(struct cli_counting *counting, const struct cli_threads *threads)
{
	int error = 0;

	/*
	 * Each event is tried first, so that libperf never calls into a seccomp filter that kills.
	 * Tracepoints are not, as closing one is too slow.
	 */
	for (size_t i = 0; error >= 0 && i < counting->count; i++) {
		struct cli_counter *counter = &counting->counters[i];

		if (smi_is_hardware_event(counter->event) || !counter->event->attr_count ||
		    smi_perf_call_error())
			error = refuse(counter, smi_event_fit(counter->event));
	}
	error = error < 0 ? error : 0;
	for (size_t i = 0; !error && i < counting->count; i++) {
		const struct cli_counter *counter = &counting->counters[i];

		for (unsigned pmu = 0; !error && pmu < PMU_COUNT; pmu++)
			error = open_group(counting, i, pmu, threads);
		for (unsigned k = 0;
		     is_on_some_cores_only(counter) && k < counter->event->attr_count; k++)
			if (!counting->core_clocks[counter->event->core_types[k]].evlist)
				open_core_clock(counting, counter->event->core_types[k], threads);
	}
	return error;
}

static struct selfmon_count read_counter(const struct cli_counter *counter)
{
	struct selfmon_count count = { .status = counter->status };

	for (unsigned i = 0; !counter->status && i < counter->event->attr_count; i++)
		cli_member_add_count(counter->members[i], &count);
	return count;
}

void cli_counting_start(struct cli_counting *counting)
{
	for (size_t i = 0; i < counting->count; i++)
		counting->counters[i].start = read_counter(&counting->counters[i]);
	for (size_t i = 0; i < SELFMON_MAX_CORE_TYPES; i++)
		if (counting->core_clocks[i].evlist)
			cli_member_add_count(counting->core_clocks[i], &counting->core_starts[i]);
}

static const char *reason_for(const struct cli_counter *counter, enum selfmon_status status)
{
	if (status == SELFMON_MULTIPLEXED)
		return "it had a counter for only part of the time; ask for fewer events";
	if (status == SELFMON_NOT_COUNTED)
		return "it never had a counter: its group needs more than are free, or the command "
		       "did not run on a core that has it";
	return counter->reason;
}

/* Time on a kind of core that lacks the event was not missed, and must not be scaled for. */
static const char *limit_to_cores(const struct cli_counting *counting,
				  const struct selfmon_event *event, struct selfmon_count *count,
				  struct selfmon_result *result)
{
	struct selfmon_count there = { 0 };
	const char *names = "";

	for (unsigned i = 0; names && i < event->attr_count; i++) {
		if (!counting->core_clocks[event->core_types[i]].evlist)
			return NULL;
		cli_member_add_count(counting->core_clocks[event->core_types[i]], &there);
		cli_count_leave_out(&there, &counting->core_starts[event->core_types[i]]);
		names = selfmon_result_printf(result, "%s%s%s", names, i ? "," : "",
					      smi_core_type_name(event->core_types[i]));
	}
	if (count->running_ns) {
		uint64_t skew = CLOCK_SKEW_NS + there.running_ns / CLOCK_SKEW_SHARE;

		count->enabled_ns = there.running_ns > count->running_ns + skew ? there.running_ns
										: count->running_ns;
		selfmon_count_scale(count);
	}
	return names;
}

static void take_from_scheduler(const struct cli_subject *subject, enum smi_account account,
				struct selfmon_count *count, struct selfmon_result_event *shown)
{
	*count = (struct selfmon_count){ .value = cli_subject_account(subject, account) };
	count->enabled_ns = count->running_ns = cli_subject_account(subject, SMI_CPU_TIME);
	selfmon_count_scale(count);
	shown->modes = SMI_BOTH_MODES;
	shown->source = SELFMON_FROM_SCHEDULER;
	shown->reason = NULL;
}

/* Returns the longest time for which any event was enabled. */
static uint64_t read_events(struct cli_counting *counting, struct selfmon_count *counts)
{
	uint64_t watched_ns = 0;

	for (size_t i = 0; i < counting->evlist_count; i++)
		perf_evlist__disable(counting->evlists[i]);
	for (size_t i = 0; i < counting->count; i++) {
		const struct cli_counter *counter = &counting->counters[i];

		counts[i] = read_counter(counter);
		cli_count_leave_out(&counts[i], &counter->start);
		watched_ns = counts[i].enabled_ns > watched_ns ? counts[i].enabled_ns : watched_ns;
	}
	return watched_ns;
}

struct selfmon_count *cli_counting_read(struct cli_counting *counting,
					const struct cli_subject *subject,
					struct selfmon_result *result)
{
	struct selfmon_count *counts =
		selfmon_result_alloc(result, counting->count, sizeof(*counts));
	uint64_t watched_ns = counts ? read_events(counting, counts) : 0;
	bool escaped = cli_subject_escaped(subject, watched_ns);
	/* Only a running process can be watched for a time in which it never has a CPU. */
	bool slept = subject->running.pid && !watched_ns;

	for (size_t i = 0; counts && i < counting->count; i++) {
		const struct cli_counter *counter = &counting->counters[i];
		const struct selfmon_event *event = counter->event;
		struct selfmon_result_event shown = { .name = event->name,
						      .unit = event->unit,
						      .scale = event->scale,
						      .modes = event->modes,
						      .source = SELFMON_FROM_PERF };

		if (is_on_some_cores_only(counter))
			shown.cores = limit_to_cores(counting, event, &counts[i], result);
		if (slept && !counter->status && !event->attrs->pinned)
			counts[i].status = SELFMON_EXACT;
		shown.reason = reason_for(counter, counts[i].status);
		/*
		 * The command escaped the events, so their counts cover only its start and must not
		 * be shown.
		 */
		if (escaped && !counter->status) {
			counts[i] = (struct selfmon_count){ .status = SELFMON_NOT_COUNTED };
			shown.reason = CLI_ESCAPE_REASON;
		}
		if ((escaped || counter->status) &&
		    cli_subject_has_account(subject, smi_account_of(event)))
			take_from_scheduler(subject, smi_account_of(event), &counts[i], &shown);
		if (selfmon_result_add_event(result, &shown))
			return NULL;
	}
	return counts;
}

void cli_counting_close(struct cli_counting *counting)
{
	for (size_t i = 0; i < counting->evlist_count; i++)
		cli_evlist_close(counting->evlists[i]);
	for (size_t i = 0; i < counting->count; i++)
		free(counting->counters[i].reason);
}
