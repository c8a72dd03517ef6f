/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include <perf/threadmap.h>

#include "cli/watch/evlist.h"

enum {
	PAUSE_US = 2000
};

const struct perf_event_attr cli_dummy_event = { .size = sizeof(cli_dummy_event),
						 .type = PERF_TYPE_SOFTWARE,
						 .config = PERF_COUNT_SW_DUMMY,
						 .exclude_kernel = 1 };

/* libperf also returns each failure as a code, from which the caller makes a better message. */
static int print_nothing(enum libperf_print_level level __attribute__((unused)),
			 const char *format __attribute__((unused)),
			 va_list arguments __attribute__((unused)))
{
	return 0;
}

void cli_libperf_init(void)
{
	libperf_init(print_nothing);
}

static int add_evsels(struct perf_evlist *evlist, const struct perf_event_attr *attrs, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct perf_event_attr attr = attrs[i];
		struct perf_evsel *evsel = perf_evsel__new(&attr);

		if (!evsel)
			return -ENOMEM;
		perf_evlist__add(evlist, evsel);
	}
	perf_evlist__set_leader(evlist);
	return 0;
}

/* Opens the attributes, just as they are, as a group on one thread. */
static int open_group(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		      struct perf_cpu_map *cpus, pid_t tid)
{
	struct perf_thread_map *thread = perf_thread_map__new_array(1, &tid);
	struct perf_evlist *evlist = perf_evlist__new();
	int error = thread && evlist && cpus ? add_evsels(evlist, attrs, count) : -ENOMEM;

	if (!error) {
		perf_evlist__set_maps(evlist, cpus, thread);
		error = perf_evlist__open(evlist);
	}
	perf_thread_map__put(thread);
	if (error)
		cli_evlist_close(evlist);
	*out = error ? NULL : evlist;
	return error;
}

/*
 * When a thread and its child have all their events in common, the kernel lets them swap those
 * at a context switch. The leader of a group may thus leave a thread before the members come, and
 * they are refused. An event that is not inherited prevents this for as long as it is open.
 */
static int open_anchor(struct perf_evlist **out, const struct perf_event_attr *leader, pid_t tid)
{
	/* Before Linux 6.2, a thread's hardware events are swapped apart from its others. */
	bool soft = leader->type == PERF_TYPE_SOFTWARE || leader->type == PERF_TYPE_TRACEPOINT ||
		    leader->type == PERF_TYPE_BREAKPOINT;
	struct perf_event_attr attr = soft ? cli_dummy_event : *leader;
	struct perf_cpu_map *any = perf_cpu_map__new_any_cpu();
	int error;

	attr.inherit = 0;
	error = open_group(out, &attr, 1, any, tid);
	perf_cpu_map__put(any);
	return error;
}

/* From the start of its exit a thread gives one of these errors, while /proc still shows it. */
static bool takes_events(pid_t tid)
{
	struct perf_evlist *anchor;
	int error = open_anchor(&anchor, &cli_dummy_event, tid);

	cli_evlist_close(anchor);
	return error != -ESRCH && error != -EACCES;
}

static int add_thread(struct perf_evlist *evlist, const struct perf_event_attr *attrs, size_t count,
		      struct perf_cpu_map *cpus, pid_t tid)
{
	bool enable_now = attrs->disabled && !attrs->enable_on_exec;
	struct perf_evlist *anchor = NULL, *group = NULL;
	struct perf_evsel *evsel;
	int error = enable_now ? open_anchor(&anchor, attrs, tid) : 0;

	if (!error)
		error = open_group(&group, attrs, count, cpus, tid);
	if (!error && enable_now && perf_evsel__enable(perf_evlist__next(group, NULL)))
		error = -errno;
	while (!error && (evsel = perf_evlist__next(group, NULL))) {
		perf_evlist__remove(group, evsel);
		perf_evlist__add(evlist, evsel);
	}
	cli_evlist_close(group);
	cli_evlist_close(anchor);
	return error;
}

static void complete(struct perf_event_attr *attrs, size_t count, bool running)
{
	for (size_t i = 0; i < count; i++) {
		attrs[i].inherit = 1;
		/* In a running process only a leader waits, and only for its members. */
		attrs[i].disabled = i == 0 && (!running || count > 1);
		attrs[i].enable_on_exec = i == 0 && !running;
		attrs[i].read_format |=
			PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		/* The kernel takes these from a leader only. */
		if (i)
			attrs[i].pinned = attrs[i].exclusive = 0;
	}
}

/*
 * libperf opens an evsel on all its threads or on none, and threads come and go. So each thread
 * has evsels of its own, and to the evlist they all stand for one thread.
 */
int cli_evlist_open(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		    struct perf_cpu_map *cpus, const struct cli_threads *threads)
{
	struct perf_event_attr group[CLI_LARGEST_GROUP];
	struct perf_thread_map *one = perf_thread_map__new_dummy();
	struct perf_evlist *evlist = perf_evlist__new();
	int error = one && evlist && cpus ? 0 : -ENOMEM, refusal = -ESRCH;

	complete(memcpy(group, attrs, count * sizeof(*attrs)), count, threads->running);
	if (!error)
		perf_evlist__set_maps(evlist, cpus, one);
	for (size_t i = 0; !error && i < threads->ids.count; i++) {
		error = add_thread(evlist, group, count, cpus, threads->ids.items[i]);
		refusal = error == -EACCES ? error : refusal;
		if (error == -ESRCH ||
		    (error && threads->running && !takes_events(threads->ids.items[i])))
			error = 0;
	}
	if (!error && !perf_evlist__next(evlist, NULL))
		error = refusal;
	perf_thread_map__put(one);
	if (error)
		cli_evlist_close(evlist);
	*out = error ? NULL : evlist;
	return error;
}

void cli_evlist_close(struct perf_evlist *evlist)
{
	if (!evlist)
		return;
	perf_evlist__munmap(evlist);
	perf_evlist__close(evlist);
	/* Deleting an evsel does not release its references to the maps. */
	perf_evlist__set_maps(evlist, NULL, NULL);
	perf_evlist__delete(evlist);
}

void cli_evlist_wait(struct perf_evlist *evlist, bool *hung_up, int milliseconds)
{
	if (*hung_up) {
		usleep(PAUSE_US);
	} else if (perf_evlist__poll(evlist, milliseconds) > 0) {
		int all = perf_evlist__filter_pollfd(evlist, 0);

		*hung_up = perf_evlist__filter_pollfd(evlist, POLLHUP | POLLERR) < all;
	}
}

/* Returns the time for which the evsel's thread had the event enabled. */
static uint64_t add_count(struct perf_evsel *evsel, struct selfmon_count *sum, uint64_t *lost)
{
	uint64_t enabled_ns = 0;

	for (int cpu = 0; cpu < perf_cpu_map__nr(perf_evsel__cpus(evsel)); cpu++) {
		struct perf_counts_values values;

		/* A pinned event that lost its counter reads as nothing, and adds no time. */
		if (perf_evsel__read(evsel, cpu, 0, &values))
			continue;
		sum->value += values.val;
		sum->running_ns += values.run;
		if (values.ena > enabled_ns)
			enabled_ns = values.ena;
		*lost += values.lost;
	}
	return enabled_ns;
}

uint64_t cli_member_add_count(struct cli_member member, struct selfmon_count *sum)
{
	uint64_t lost = 0, enabled_ns = 0;
	struct perf_evsel *evsel;
	size_t at = 0;

	perf_evlist__for_each_evsel(member.evlist, evsel)
		if (at++ % member.group_size == member.index)
			enabled_ns += add_count(evsel, sum, &lost);
	if (enabled_ns > sum->enabled_ns)
		sum->enabled_ns = enabled_ns;
	selfmon_count_scale(sum);
	if (!sum->running_ns)
		sum->status = SELFMON_NOT_COUNTED;
	return lost;
}

void cli_count_leave_out(struct selfmon_count *count, const struct selfmon_count *start)
{
	if (!start->enabled_ns)
		return;
	count->value = smi_growth(start->value, count->value);
	count->enabled_ns = smi_growth(start->enabled_ns, count->enabled_ns);
	count->running_ns = smi_growth(start->running_ns, count->running_ns);
	selfmon_count_scale(count);
	if (!count->running_ns)
		count->status = SELFMON_NOT_COUNTED;
}
