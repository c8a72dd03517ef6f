/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include <perf/threadmap.h>

#include "cli/watch/evlist.h"

enum {
	ENABLE_PAUSE_US = 1000,
	MOST_RETRIES = 100 /* with the same threads */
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

static int add_evsels(struct perf_evlist *evlist, const struct perf_event_attr *attrs, size_t count,
		      bool running)
{
	for (size_t i = 0; i < count; i++) {
		struct perf_event_attr attr = attrs[i];
		struct perf_evsel *evsel;

		attr.inherit = 1;
		/*
		 * A thread that starts while an event is being enabled may stay disabled, and pass
		 * that on to its parent. Only a group has to wait, for its members.
		 */
		attr.disabled = i == 0 && (!running || count > 1);
		attr.enable_on_exec = i == 0 && !running;
		attr.read_format |= PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
		/* The kernel takes these from a leader only. */
		if (i)
			attr.pinned = attr.exclusive = 0;
		evsel = perf_evsel__new(&attr);
		if (!evsel)
			return -ENOMEM;
		perf_evlist__add(evlist, evsel);
	}
	perf_evlist__set_leader(evlist);
	return 0;
}

static int open_on_all(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		       struct perf_cpu_map *cpus, const struct cli_threads *threads)
{
	struct perf_thread_map *map =
		perf_thread_map__new_array((int)threads->ids.count, threads->ids.items);
	struct perf_evlist *evlist = perf_evlist__new();
	int error = map && evlist && cpus ? add_evsels(evlist, attrs, count, threads->running)
					  : -ENOMEM;

	if (!error) {
		perf_evlist__set_maps(evlist, cpus, map);
		error = perf_evlist__open(evlist);
	}
	/* The second time is for a thread that started during the first. */
	for (int i = 0; !error && threads->running && count > 1 && i < 2; i++) {
		usleep(ENABLE_PAUSE_US);
		error = perf_evsel__enable(perf_evlist__next(evlist, NULL)) ? -errno : 0;
	}
	perf_thread_map__put(map);
	if (error)
		cli_evlist_close(evlist);
	*out = error ? NULL : evlist;
	return error;
}

/* The kernel refuses a thread from the start of its exit, while /proc still shows it as running. */
static bool takes_events(pid_t tid)
{
	struct cli_threads one = { { &tid, 1, 1 }, true };
	struct perf_cpu_map *any = perf_cpu_map__new_any_cpu();
	struct perf_evlist *evlist;
	int error = open_on_all(&evlist, &cli_dummy_event, 1, any, &one);

	cli_evlist_close(evlist);
	perf_cpu_map__put(any);
	return error != -ESRCH && error != -EACCES;
}

/*
 * Whether a thread's start or exit can give this error. Either may come between the leader of a
 * group and a member, and some kernels deny access to a thread that has let go of its memory.
 */
static bool may_pass(int error, size_t count)
{
	return error == -ESRCH || error == -EACCES ||
	       (count > 1 && (error == -ENODEV || error == -EINVAL));
}

/* libperf opens on all the threads or on none, and does not say which one has gone. */
int cli_evlist_open(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		    struct perf_cpu_map *cpus, const struct cli_threads *threads)
{
	struct cli_threads left = { .running = threads->running };
	int error = open_on_all(out, attrs, count, cpus, threads);

	if (!threads->running || !may_pass(error, count))
		return error;
	if (!SMI_RESERVE(&left.ids, threads->ids.count))
		return -ENOMEM;
	for (int retries = 0; may_pass(error, count); threads = &left) {
		size_t before = threads->ids.count, kept = 0;

		for (size_t i = 0; i < before; i++)
			if (takes_events(threads->ids.items[i]))
				left.ids.items[kept++] = threads->ids.items[i];
		left.ids.count = kept;
		if (!kept || (kept == before && (error == -EACCES || ++retries > MOST_RETRIES)))
			break;
		error = open_on_all(out, attrs, count, cpus, &left);
	}
	free(left.ids.items);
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

/* Returns the time for which the thread had the event enabled. */
static uint64_t add_thread(struct perf_evsel *evsel, int thread, struct selfmon_count *sum,
			   uint64_t *lost)
{
	uint64_t enabled_ns = 0;

	for (int cpu = 0; cpu < perf_cpu_map__nr(perf_evsel__cpus(evsel)); cpu++) {
		struct perf_counts_values values;

		/* A pinned event that lost its counter reads as nothing, and adds no time. */
		if (perf_evsel__read(evsel, cpu, thread, &values))
			continue;
		sum->value += values.val;
		sum->running_ns += values.run;
		if (values.ena > enabled_ns)
			enabled_ns = values.ena;
		*lost += values.lost;
	}
	return enabled_ns;
}

uint64_t cli_evsel_add_count(struct perf_evsel *evsel, struct selfmon_count *sum)
{
	uint64_t lost = 0, enabled_ns = 0;

	for (int thread = 0; thread < perf_thread_map__nr(perf_evsel__threads(evsel)); thread++)
		enabled_ns += add_thread(evsel, thread, sum, &lost);
	if (enabled_ns > sum->enabled_ns)
		sum->enabled_ns = enabled_ns;
	selfmon_count_scale(sum);
	if (!sum->running_ns)
		sum->status = SELFMON_NOT_COUNTED;
	return lost;
}
