/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "compare/compare.h"
#include "harness/run.h"
#include "result/result.h"
#include "write/write.h"

#define DEFAULT_PRECISION 0.005
#define PROGRESS_INTERVAL_NS 100000000
#define CLEAR_LINE "\r\033[K"

static int take_options(struct selfmon_bench_opts *opts, const struct selfmon_bench_opts *given,
			double default_seconds)
{
	int error = smi_copy_options(opts, sizeof(*opts), given);

	if (error)
		return error;
	if (!(opts->seconds >= 0 && opts->seconds <= SELFMON_BENCH_MAX_SECONDS))
		return smi_fail(EINVAL, "the time budget must be between 0 and %d seconds",
				SELFMON_BENCH_MAX_SECONDS);
	if (!(opts->precision <= 1))
		return smi_fail(EINVAL, "the precision must be at most 100%%");
	if (opts->unpinned && opts->cpus)
		return smi_fail(EINVAL, "CPUs cannot be chosen for threads that are not pinned");
	if (opts->seconds == 0)
		opts->seconds = default_seconds;
	if (opts->precision == 0)
		opts->precision = DEFAULT_PRECISION;
	opts->progress = opts->progress && isatty(STDERR_FILENO);
	return smi_compare_threshold(&opts->threshold);
}

static int compile_filter(struct smi_run *run)
{
	regex_t *filter = smi_arena_alloc(&run->scratch, 1, sizeof(*filter));
	int error =
		filter ? regcomp(filter, run->opts.filter, REG_EXTENDED | REG_NOSUB) : REG_ESPACE;
	char reason[128];

	if (!error) {
		run->filter = filter;
		return 0;
	}
	regerror(error, NULL, reason, sizeof(reason));
	return smi_fail(EINVAL, "the filter \"%.100s\" is not a regular expression: %s",
			run->opts.filter, reason);
}

int smi_run_open(struct smi_run *run, const struct selfmon_bench_opts *opts, double default_seconds,
		 int home)
{
	int error;

	*run = (struct smi_run){ .start_ns = smi_clock_ns(CLOCK_MONOTONIC) };
	error = take_options(&run->opts, opts, default_seconds);
	if (!error)
		error = selfmon_result_new(&run->result);
	if (!error)
		error = smi_topology_open(&run->topology, run->opts.cpus, home);
	if (!error && run->opts.filter)
		error = compile_filter(run);
	return error;
}

bool smi_run_wants(const struct smi_run *run, const char *name)
{
	return !run->filter || !regexec(run->filter, name, 0, NULL, 0);
}

int smi_run_find_cases(struct smi_run *run)
{
	int error = smi_registry_expand(&run->cases, &run->case_count, run->result, &run->topology);
	size_t kept = 0;

	for (size_t i = 0; !error && i < run->case_count; i++)
		if (smi_run_wants(run, run->cases[i].entry.name))
			run->cases[kept++] = run->cases[i];
	run->case_count = kept;
	if (error || kept)
		return error;
	return smi_fail(ENOENT, "the filter \"%.100s\" matches no benchmark; --list shows them",
			run->opts.filter);
}

/* The first pinning has shown that both are allowed. */
void smi_run_pin(struct smi_run *run, bool pins)
{
	if (!run->pinned || pins == run->is_bound)
		return;
	run->is_bound = pins;
	if (pins)
		smi_topology_pin(&run->topology, 0);
	else
		smi_topology_loosen(&run->topology);
}

static int pin(struct smi_run *run)
{
	const char *place = "no";

	/* With a topology that describes another machine, there are no CPUs to pin to. */
	if (!run->opts.unpinned && run->topology.original) {
		int error = smi_topology_pin(&run->topology, 0);

		if (error)
			return error;
		run->pinned = run->is_bound = true;
		place = smi_arena_printf(&run->scratch, "CPU %u", run->topology.cpus[0]->os_index);
	}
	return selfmon_result_add_fact(run->result, "pinned", place);
}

static int describe(struct smi_run *run)
{
	time_t now = time(NULL);
	char date[32] = "";
	struct tm parts;

	if (gmtime_r(&now, &parts))
		strftime(date, sizeof(date), "%FT%T+00:00", &parts);
	selfmon_result_add_fact(run->result, "date", date);
	return smi_topology_describe(&run->topology, run->result);
}

int smi_run_start(struct smi_run *run, bool describes)
{
	int error = describes ? describe(run) : 0;

	if (!error)
		error = pin(run);
	if (!error)
		error = smi_layout_open(&run->layout, run->opts.events, run->result);
	if (!error)
		error = smi_meter_open(&run->meter, &run->layout);
	return error;
}

int smi_run_close(struct smi_run *run, int error, struct selfmon_result **out)
{
	if (run->shown_ns)
		fputs(CLEAR_LINE, stderr);
	if (!error && run->scratch.failed)
		error = smi_no_memory();
	if (!error)
		error = selfmon_result_add_self(run->result,
						smi_clock_ns(CLOCK_MONOTONIC) - run->start_ns);
	if (!error)
		run->result->processes->cpus = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
	if (run->filter)
		regfree(run->filter);
	if (run->pinned)
		smi_topology_unpin(&run->topology);
	smi_evictor_close(&run->evictor);
	smi_meter_close(&run->meter);
	smi_layout_close(&run->layout);
	smi_topology_close(&run->topology);
	smi_arena_free(&run->scratch);
	if (out)
		*out = error ? NULL : run->result;
	if (error || !out)
		selfmon_result_free(run->result);
	return error;
}

void smi_run_progress(struct smi_run *run, const char *name, double share_done)
{
	uint64_t now = smi_clock_ns(CLOCK_MONOTONIC);
	struct smi_text line = { .arena = &run->scratch };
	const char *text;
	size_t columns;

	if (!run->opts.progress || (run->shown_ns && now - run->shown_ns < PROGRESS_INTERVAL_NS))
		return;
	run->shown_ns = now;
	smi_putf(&line, "%3d%% ", (int)(share_done * 100));
	smi_put_name(&line, name, SMI_KEEP_PRINTABLE);
	text = smi_text_take(&line);
	/* A line that wraps cannot be cleared again. */
	fprintf(stderr, CLEAR_LINE "%.*s",
		(int)smi_text_fit(text, smi_terminal_width(STDERR_FILENO) - 1, &columns), text);
}
