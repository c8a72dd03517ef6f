/* SPDX-License-Identifier: MIT */
#include <errno.h>

#include <perf/threadmap.h>

#include "cli/watch/evlist.h"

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
		struct perf_evsel *evsel;

		attr.inherit = 1;
		attr.disabled = attr.enable_on_exec = i == 0;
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

int cli_evlist_open(struct perf_evlist **out, const struct perf_event_attr *attrs, size_t count,
		    struct perf_cpu_map *cpus, pid_t pid)
{
	struct perf_thread_map *threads = perf_thread_map__new_dummy();
	struct perf_evlist *evlist = perf_evlist__new();
	int error = threads && evlist && cpus ? add_evsels(evlist, attrs, count) : -ENOMEM;

	if (!error) {
		perf_thread_map__set_pid(threads, 0, pid);
		perf_evlist__set_maps(evlist, cpus, threads);
		error = perf_evlist__open(evlist);
	}
	perf_thread_map__put(threads);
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

uint64_t cli_evsel_add_count(struct perf_evsel *evsel, struct selfmon_count *sum)
{
	uint64_t lost = 0;

	for (int cpu = 0; cpu < perf_cpu_map__nr(perf_evsel__cpus(evsel)); cpu++) {
		struct perf_counts_values values;

		/* A pinned event that lost its counter reads as nothing, and adds no time. */
		if (perf_evsel__read(evsel, cpu, 0, &values))
			continue;
		sum->value += values.val;
		sum->running_ns += values.run;
		if (values.ena > sum->enabled_ns)
			sum->enabled_ns = values.ena;
		lost += values.lost;
	}
	selfmon_count_scale(sum);
	if (!sum->running_ns)
		sum->status = SELFMON_NOT_COUNTED;
	return lost;
}
