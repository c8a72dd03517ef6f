/* SPDX-License-Identifier: MIT */
/* Opens and maps the rings. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/watch/rings.h"
#include "event/event.h"

enum {
	RING_BYTES = 512 << 10, /* what perf_event_mlock_kb grants for each CPU by default */
	LARGEST_RING_BYTES = 16 << 20,
	ALL_RINGS_BYTES = 128 << 20,
	SAMPLE_BYTES = 160, /* with a call chain of common depth */
	GUESSED_RATE = 100000,
	SMALLEST_RING_BYTES = 128 << 10 /* holds the longest record */
};

static bool fail(struct cli_rings *rings, const char *sentence)
{
	snprintf(rings->error, sizeof(rings->error), "%s", sentence);
	return false;
}

static bool fail_to_open(struct cli_rings *rings, const struct selfmon_event *event, int error)
{
	int status = selfmon_event_probe(event);

	if (error == -ESRCH)
		return fail(rings, "the process has exited");
	if (!status && (error == -EINVAL || error == -EOPNOTSUPP)) {
		snprintf(
			rings->error, sizeof(rings->error),
			"cannot sample \"%s\": it counts, but its PMU refuses to sample it in this "
			"way (%s); try -e cpu-clock",
			event->name, strerror(-error));
		return false;
	}
	if (!status)
		selfmon_event_explain(event, -error);
	return fail(rings, selfmon_last_error());
}

static void ask_for_tracking(struct perf_event_attr *attr)
{
	attr->sample_type |= PERF_SAMPLE_TIME;
	attr->sample_id_all = 1;
	attr->mmap = attr->mmap2 = 1;
	((struct smi_new_attr *)attr)->build_id = 1;
	attr->comm = attr->comm_exec = attr->task = 1;
	attr->read_format |= PERF_FORMAT_LOST;
	attr->watermark = 1;
}

/* Kernels before 6.0 do not count losses, and those before 5.12 give no build IDs. */
static int open_on(struct perf_evlist **out, struct perf_event_attr attr, struct perf_cpu_map *cpus,
		   const struct cli_threads *threads)
{
	int error = cli_evlist_open(out, &attr, 1, cpus, threads);

	if (error != -EINVAL)
		return error;
	attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	((struct smi_new_attr *)&attr)->build_id = 0;
	return cli_evlist_open(out, &attr, 1, cpus, threads);
}

static bool is_covered(const struct cli_rings *rings, struct perf_cpu cpu)
{
	for (size_t i = 0; i < rings->evlist_count; i++)
		if (perf_cpu_map__has(perf_evsel__cpus(perf_evlist__next(rings->evlists[i], NULL)),
				      cpu))
			return true;
	return false;
}

static int open_on_list(struct perf_evlist **out, const struct perf_event_attr *attr,
			const char *list, const struct cli_threads *threads)
{
	struct perf_cpu_map *cpus = perf_cpu_map__new(list);
	int error = open_on(out, *attr, cpus, threads);

	perf_cpu_map__put(cpus);
	return error;
}

/*
 * Opens an attribute on those CPUs without an evlist yet that take it: the ones of its core type.
 */
static int open_where_possible(struct cli_rings *rings, const struct perf_event_attr *attr,
			       struct perf_cpu_map *online, const struct cli_threads *threads)
{
	char *list = calloc((size_t)perf_cpu_map__nr(online), sizeof(",2147483647")), *end = list;
	int error = list ? 0 : -ENOMEM;

	for (int i = 0; !error && i < perf_cpu_map__nr(online); i++) {
		struct perf_cpu cpu = perf_cpu_map__cpu(online, i);
		struct perf_evlist *trial;
		int length;

		if (is_covered(rings, cpu))
			continue;
		length = sprintf(end, ",%d", cpu.cpu);
		error = open_on_list(&trial, attr, end + 1, threads);
		cli_evlist_close(trial);
		end += error ? 0 : length;
		*end = '\0';
		error = error == -ENOENT ? 0 : error;
	}
	if (!error && end != list) {
		error = open_on_list(&rings->evlists[rings->evlist_count], attr, list + 1, threads);
		rings->evlist_count += !error;
	}
	free(list);
	return error;
}

/* A CPU without the event still has to report the forks and mappings that happen on it. */
static int open_by_core_type(struct cli_rings *rings, const struct perf_event_attr *attrs,
			     unsigned count, struct perf_cpu_map *online,
			     const struct cli_threads *threads)
{
	struct perf_event_attr tracker = attrs[0];

	for (unsigned i = 0; i < count; i++) {
		int error = open_where_possible(rings, &attrs[i], online, threads);

		if (error)
			return error;
	}
	rings->sampling_count = rings->evlist_count;
	if (!rings->sampling_count)
		return -ENOENT;
	tracker.type = PERF_TYPE_SOFTWARE;
	tracker.config = PERF_COUNT_SW_DUMMY;
	tracker.config1 = tracker.config2 = tracker.precise_ip = 0;
	return open_where_possible(rings, &tracker, online, threads);
}

static int open_evlists(struct cli_rings *rings, const struct perf_event_attr *attrs,
			unsigned count, const struct cli_threads *threads)
{
	struct perf_cpu_map *online = perf_cpu_map__new_online_cpus();
	int error = online ? -ENOENT : -ENOMEM;

	if (online && count == 1)
		error = open_on(rings->evlists, *attrs, online, threads);
	if (!error)
		rings->evlist_count = rings->sampling_count = 1;
	if (error == -ENOENT)
		error = open_by_core_type(rings, attrs, count, online, threads);
	if (!error) {
		rings->rings = calloc((size_t)perf_cpu_map__nr(online), sizeof(*rings->rings));
		error = rings->rings ? 0 : -ENOMEM;
	}
	perf_cpu_map__put(online);
	return error;
}

static int map_evlists(struct cli_rings *rings, int pages)
{
	for (size_t i = 0; i < rings->evlist_count; i++) {
		struct perf_cpu_map *cpus =
			perf_evsel__cpus(perf_evlist__next(rings->evlists[i], NULL));
		struct perf_mmap *map;
		int index = 0;

		if (perf_evlist__mmap(rings->evlists[i], pages))
			return errno ? -errno : -ENOMEM;
		perf_evlist__for_each_mmap(rings->evlists[i], map, false)
			rings->rings[rings->count++] =
				(struct cli_ring){ .map = map,
						   .cpu = perf_cpu_map__cpu(cpus, index++).cpu };
	}
	return 0;
}

/*
 * A ring should hold a quarter of a second of samples, as nothing drains it while symbols are being
 * read. With a period instead of a frequency, the rate can only be guessed.
 */
static long default_bytes(const struct perf_event_attr *attr)
{
	uint64_t rate = attr->freq ? attr->sample_freq : GUESSED_RATE;
	uint64_t wanted =
		rate * (attr->sample_stack_user ? attr->sample_stack_user : SAMPLE_BYTES) / 4;
	long bytes = RING_BYTES, cpus = sysconf(_SC_NPROCESSORS_ONLN);

	while ((uint64_t)bytes < wanted && bytes < LARGEST_RING_BYTES &&
	       2 * bytes * cpus <= ALL_RINGS_BYTES)
		bytes *= 2;
	return bytes;
}

static bool fail_to_map(struct cli_rings *rings, int pages, int error)
{
	snprintf(rings->error, sizeof(rings->error),
		 "cannot map a ring of %d pages for each CPU: %s", pages,
		 error == -EPERM
			 ? "that is more locked memory than this user has left; lower "
			   "--mmap-pages, or raise `ulimit -l` or kernel.perf_event_mlock_kb"
			 : strerror(-error));
	return false;
}

bool cli_rings_open(struct cli_rings *rings, const struct selfmon_event *event,
		    const struct selfmon_sample_opts *opts, const struct cli_threads *threads)
{
	struct perf_event_attr attrs[SELFMON_MAX_CORE_TYPES] = { 0 };
	struct selfmon_event fitted = *event;
	long page_size = sysconf(_SC_PAGESIZE);
	int pages, error;

	fitted.attrs = attrs;
	for (unsigned i = 0; i < event->attr_count; i++) {
		attrs[i] = event->attrs[i];
		if (selfmon_sample_attr(&attrs[i], event, opts))
			return fail(rings, selfmon_last_error());
	}
	/*
	 * The event is tried first. libperf must not call into a seccomp filter that kills, and
	 * cannot retry an attribute in another form.
	 */
	if ((event->kind == SELFMON_EVENT_CORE || smi_perf_call_error()) && smi_event_fit(&fitted))
		return fail_to_open(rings, event, smi_perf_call_error() ? -EPERM : -EOPNOTSUPP);
	for (unsigned i = 0; i < fitted.attr_count; i++)
		ask_for_tracking(&attrs[i]);
	/* A failed map leaves libperf's list of descriptors to poll half made, so open again. */
	for (pages = opts->pages ? opts->pages : (int)(default_bytes(attrs) / page_size);;
	     pages /= 2) {
		for (unsigned i = 0; i < event->attr_count; i++)
			attrs[i].wakeup_watermark = (uint32_t)(pages * page_size / 8);
		error = open_evlists(rings, attrs, fitted.attr_count, threads);
		if (error)
			return fail_to_open(rings, event, error);
		rings->attr = attrs[0];
		sched_getaffinity(0, sizeof(rings->allowed), &rings->allowed);
		error = map_evlists(rings, pages);
		if (!error)
			return true;
		if (opts->pages || pages * page_size <= SMALLEST_RING_BYTES)
			return fail_to_map(rings, pages, error);
		cli_rings_close(rings);
	}
}

void cli_rings_close(struct cli_rings *rings)
{
	for (size_t i = 0; i < rings->evlist_count; i++)
		cli_evlist_close(rings->evlists[i]);
	if (CPU_COUNT(&rings->chosen))
		sched_setaffinity(0, sizeof(rings->allowed), &rings->allowed);
	free(rings->rings);
	*rings = (struct cli_rings){ 0 };
}

void cli_rings_wait(struct cli_rings *rings, int milliseconds)
{
	/*
	 * libperf polls one evlist at a time, so with several the others are checked every
	 * millisecond.
	 */
	cli_evlist_wait(rings->evlists[0], &rings->hung_up,
			rings->sampling_count > 1 ? 1 : milliseconds);
}

uint64_t cli_rings_stop(struct cli_rings *rings, struct selfmon_count *count)
{
	uint64_t lost = 0;

	for (size_t i = 0; i < rings->evlist_count; i++) {
		struct selfmon_count tracked = { 0 };

		perf_evlist__disable(rings->evlists[i]);
		lost += cli_member_add_count((struct cli_member){ rings->evlists[i], 0, 1 },
					     i < rings->sampling_count ? count : &tracked);
	}
	cli_count_leave_out(count, &rings->start);
	return lost;
}
