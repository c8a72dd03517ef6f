/* SPDX-License-Identifier: MIT */
/* Decides whether two results are an earlier and a later snapshot of the same processes. */
#include <math.h>

#include "base/clock.h"
#include "base/error.h"
#include "result/window.h"

/*
 * Each snapshot works out its process's start anew, from the wall clock, which NTP speeds up and
 * slows down by at most half this share.
 */
#define CLOCK_DRIFT 0.001

static bool same_event(const struct selfmon_result_event *a, const struct selfmon_result_event *b)
{
	return smi_same_text(a->name, b->name) && smi_same_text(a->unit, b->unit) &&
	       a->modes == b->modes && smi_event_scale(a) == smi_event_scale(b);
}

static int match_events(const struct selfmon_result *newer, const struct selfmon_result *older)
{
	/* Which events a process counts is settled only by its first region. */
	if (!older->tree.count)
		return 0;
	if (newer->event_count != older->event_count)
		return smi_fail(EINVAL, "the results have different events: %zu and %zu of them",
				newer->event_count, older->event_count);
	for (size_t i = 0; i < newer->event_count; i++)
		if (!same_event(&newer->events[i], &older->events[i]))
			return smi_fail(EINVAL,
					"the results have different events: %.100s in %s mode, and "
					"%.100s in %s mode",
					smi_or_empty(newer->events[i].name),
					selfmon_modes_name(newer->events[i].modes),
					smi_or_empty(older->events[i].name),
					selfmon_modes_name(older->events[i].modes));
	return 0;
}

static int find_opening(struct smi_window_process *pair, const struct selfmon_result_process *newer,
			bool older_is_empty)
{
	const struct selfmon_result_process *older = pair->older;
	int64_t moved_ns = (int64_t)(older->start_ns - newer->start_ns);
	/* The start of a process moves when it runs its first region. */
	uint64_t opens_ns = older->elapsed_ns + (older_is_empty ? (uint64_t)moved_ns : 0);
	double longest_ns = fmax((double)newer->elapsed_ns, (double)older->elapsed_ns);

	if (!older_is_empty && fabs((double)moved_ns) > SMI_SECOND + CLOCK_DRIFT * longest_ns)
		return smi_fail(EINVAL,
				"the results are of different processes: both have the pid %d, but "
				"they started at different times",
				newer->pid);
	pair->opens_ns = (int64_t)opens_ns;
	if (pair->opens_ns > 0 && opens_ns > newer->elapsed_ns)
		return smi_fail(EINVAL, "the old result was taken after the new one; swap them");
	return 0;
}

/* Processes in different containers may share a host and a pid, so the nearest start decides. */
static size_t find_process(const struct selfmon_result *result, const bool *taken,
			   const struct selfmon_result_process *wanted)
{
	size_t found = SIZE_MAX;
	double nearest = INFINITY;

	for (size_t i = 0; i < result->process_count; i++) {
		const struct selfmon_result_process *process = &result->processes[i];
		double distance = fabs((double)process->start_ns - (double)wanted->start_ns);

		if (process->pid == wanted->pid && !taken[i] && distance < nearest &&
		    smi_same_text(process->host, wanted->host)) {
			found = i;
			nearest = distance;
		}
	}
	return found;
}

static int match_processes(struct smi_window *window)
{
	const struct selfmon_result *newer = window->newer, *older = window->older;
	bool *taken = selfmon_result_alloc(window->scratch, older->process_count, sizeof(*taken));
	int error;

	window->processes = selfmon_result_alloc(window->scratch, newer->process_count,
						 sizeof(*window->processes));
	error = smi_result_check(window->scratch);
	if (error || (!older->process_count && !older->tree.count))
		return error;
	if (newer->process_count != older->process_count)
		return smi_fail(EINVAL,
				"the results are of different processes: the new one has %zu, and "
				"the old one %zu",
				newer->process_count, older->process_count);
	for (size_t i = 0; !error && i < newer->process_count; i++) {
		const struct selfmon_result_process *process = &newer->processes[i];
		size_t found = find_process(older, taken, process);

		if (found == SIZE_MAX)
			return smi_fail(EINVAL,
					"the results are of different processes: the old one lacks "
					"pid %d on %.100s",
					process->pid, smi_or_empty(process->host));
		taken[found] = true;
		window->processes[i].older = &older->processes[found];
		error = find_opening(&window->processes[i], process, !older->tree.count);
	}
	return error;
}

static int check_snapshot(const struct selfmon_result *result)
{
	if (result->benchmark_count || result->command_count || result->profile)
		return smi_fail(EINVAL, "only regions can be subtracted, and not benchmarks, "
					"commands or profiles");
	return smi_trees_check(result);
}

int smi_window_match(struct smi_window *window)
{
	int error = check_snapshot(window->newer);

	error = error ? error : check_snapshot(window->older);
	error = error ? error : match_processes(window);
	return error ? error : match_events(window->newer, window->older);
}
