/* SPDX-License-Identifier: MIT */
/* Measures a few instructive loops, and what a read costs. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include <selfmon/selfmon.h>

#include "cli/cli.h"
#include "cli/demo_loops.h"
#include "cli/timing.h"
#include "harness/harness.h"

#ifdef HAVE_LIBPERF
#include <perf/evsel.h>
#include <perf/threadmap.h>
#include <selfmon/libperf.h>
#endif

#define EVENTS                                                                                     \
	"task-clock,cycles,instructions,branch-misses,cache-misses,page-faults,context-switches"

enum {
	EVENT_COUNT = 7,
	CLOCK = 0,
	INSTRUCTIONS = 2
};

struct demo {
	struct selfmon_set *set;
	struct selfmon_info info[EVENT_COUNT];
	struct selfmon_count counts[DEMO_LOOPS][EVENT_COUNT];
	struct selfmon_evsel *evsel; /* the one whose read is timed */
	struct selfmon_info timed;
	double selfmon_ns, syscall_ns, libperf_ns;
};

static int measure_loop(struct demo *demo, size_t index, void *memory)
{
	const struct demo_loop *loop = &demo_loops()[index];
	struct selfmon_count before[EVENT_COUNT], after[EVENT_COUNT];
	int result;

	if (loop->prepare)
		loop->prepare(memory);
	result = selfmon_set_count(demo->set, before, EVENT_COUNT);
	loop->run(memory);
	if (!result)
		result = selfmon_set_count(demo->set, after, EVENT_COUNT);
	for (size_t i = 0; !result && i < EVENT_COUNT; i++)
		selfmon_count_diff(&demo->counts[index][i], &before[i], &after[i]);
	return result;
}

static int measure_loops(struct demo *demo, void *memory)
{
	/* A ring would make each fault slower, and so inflate the time of the first touch. */
	const struct selfmon_opts opts = {
		.size = sizeof(opts), .fenced = true, .plain_faults = true, .keep_failed = true
	};
	int result = selfmon_set_open(&demo->set, EVENTS, &opts);

	for (size_t i = 0; !result && i < DEMO_LOOPS; i++)
		result = measure_loop(demo, i, memory);
	for (size_t i = 0; !result && i < EVENT_COUNT; i++)
		result = selfmon_set_info(demo->set, i, &demo->info[i]);
	return result ? result : selfmon_set_disable(demo->set);
}

#ifdef HAVE_LIBPERF
static bool read_by_libperf(void *evsel, unsigned times)
{
	struct perf_counts_values counts;

	while (times--)
		if (perf_evsel__read(evsel, 0, 0, &counts))
			return false;
	return true;
}

/* The bridge knows what an attribute needs on this CPU for reads in user space. */
static void allow_user_reads(struct perf_evsel *evsel)
{
	struct selfmon_libperf *reader;

	if (!selfmon_libperf_open(&reader, evsel, 0))
		selfmon_libperf_close(reader);
	/* With an id in the format, libperf would not use the page. */
	perf_evsel__attr(evsel)->read_format = 0;
}

static double time_evsel(struct perf_evsel *evsel)
{
	struct perf_thread_map *thread = perf_thread_map__new_dummy();
	double ns = -1;

	if (!thread)
		return ns;
	allow_user_reads(evsel);
	perf_thread_map__set_pid(thread, 0, 0);
	if (!perf_evsel__open(evsel, NULL, thread) && !perf_evsel__mmap(evsel, 0))
		ns = cli_time(read_by_libperf, evsel);
	perf_evsel__munmap(evsel);
	perf_evsel__close(evsel);
	perf_thread_map__put(thread);
	return ns;
}

static double time_libperf(const char *name)
{
	struct selfmon_event_list *list;
	struct perf_evsel *evsel = NULL;
	double ns = -1;

	if (selfmon_event_list_parse(&list, name, 0))
		return ns;
	libperf_init(NULL);
	/* With mixed cores its unguarded read could fault. */
	if (selfmon_event_list_at(list, 0)->attr_count == 1)
		evsel = perf_evsel__new(selfmon_event_list_at(list, 0)->attrs);
	if (evsel) {
		ns = time_evsel(evsel);
		perf_evsel__delete(evsel);
	}
	selfmon_event_list_free(list);
	return ns;
}
#else
static double time_libperf(const char *name)
{
	(void)name;
	return -1;
}
#endif

static bool has(const struct demo *demo, size_t event)
{
	return demo->info[event].path != SELFMON_PATH_NONE;
}

static bool is_from_perf(const struct selfmon_info *info)
{
	return !strcmp(info->source, SELFMON_FROM_PERF);
}

static int measure_reads(struct demo *demo)
{
	const char *name = demo->info[has(demo, INSTRUCTIONS) ? INSTRUCTIONS : CLOCK].name;
	int result = selfmon_evsel_open(&demo->evsel, name, NULL);

	if (result)
		return result;
	demo->syscall_ns = cli_time(cli_read_evsel, demo->evsel);
	/* If this fails, the path and its reason say so. */
	selfmon_evsel_mmap(demo->evsel, 0);
	demo->selfmon_ns = cli_time(cli_read_evsel, demo->evsel);
	result = selfmon_evsel_info(demo->evsel, &demo->timed);
	if (!result && is_from_perf(&demo->timed))
		demo->libperf_ns = time_libperf(name);
	return result;
}

static void add_count(struct smi_table *table, const struct demo *demo, size_t loop, size_t event)
{
	const struct selfmon_count *count = &demo->counts[loop][event];
	bool is_total = demo->info[event].kind == SELFMON_EVENT_SWITCHES;
	double value = (double)count->estimate / (is_total ? 1 : (double)demo_loops()[loop].items);

	if (!has(demo, event))
		smi_table_cell(table, "%s", "");
	else if (count->status > SELFMON_MULTIPLEXED)
		smi_table_cell(table, "-");
	else
		smi_table_cell(table, "%s%.*f%s", count->status ? "~" : "",
			       is_total || value >= 100 ? 0 : 2, value,
			       event == CLOCK ? " ns" : "");
}

static void print_loops(const struct demo *demo)
{
	struct smi_table table = { 0 };

	smi_table_column(&table, "loop", SMI_NAME_COLUMN);
	smi_table_column(&table, "per", SMI_NAME_COLUMN);
	for (size_t event = 0; event < EVENT_COUNT; event++)
		smi_table_column(&table, demo->info[event].name, 0);
	for (size_t loop = 0; loop < DEMO_LOOPS; loop++) {
		smi_table_cell(&table, "%s", demo_loops()[loop].name);
		smi_table_cell(&table, "%s", demo_loops()[loop].item);
		for (size_t event = 0; event < EVENT_COUNT; event++)
			add_count(&table, demo, loop, event);
	}
	smi_table_show(&table);
	puts("Context switches are totals.\n");
}

static void print_events(const struct demo *demo)
{
	static const char *const titles[] = { "event", "status", "modes", "source", "read path" };
	struct smi_table table = { 0 };

	for (size_t i = 0; i < SMI_LENGTH(titles); i++)
		smi_table_column(&table, titles[i], SMI_COLUMN_LEFT);
	for (size_t event = 0; event < EVENT_COUNT; event++) {
		const struct selfmon_info *info = &demo->info[event];

		if (!has(demo, event) && info->kind == SELFMON_EVENT_CORE &&
		    !has(demo, INSTRUCTIONS))
			continue;
		smi_table_cell(&table, "%s", info->name);
		smi_table_cell(&table, "%s", selfmon_status_name(info->status));
		smi_table_cell(&table, "%s", selfmon_modes_name(info->modes));
		smi_table_cell(&table, "%s", has(demo, event) ? info->source : "");
		smi_table_cell(&table, "%s", has(demo, event) ? selfmon_path_name(info->path) : "");
	}
	smi_table_show(&table);
	for (size_t event = 0; event < EVENT_COUNT; event++) {
		const struct selfmon_info *info = &demo->info[event];

		if (has(demo, event) && info->kind == SELFMON_EVENT_FAULTS)
			puts("Faults are read by a system call here, so that they cost no more "
			     "than usual.");
		else if (has(demo, event) && *info->reason)
			printf("%s: %s\n", info->name, info->reason);
	}
}

static void print_text(const struct demo *demo)
{
	struct selfmon_finding finding;

	if (selfmon_obstacle_check(SELFMON_OBSTACLE_NO_PMU, &finding))
		puts("This machine has no PMU, so these are software events; `selfmon doctor` says "
		     "why.\n");
	else if (!has(demo, INSTRUCTIONS))
		printf("These are software events: %s\n\n", demo->info[INSTRUCTIONS].reason);
	else if (selfmon_obstacle_check(SELFMON_OBSTACLE_DEAD_PMU, &finding))
		printf("Do not trust the hardware counts: %s.\n\n", finding.problem);
	print_loops(demo);
	print_events(demo);
	printf("\nOne read of %s\n", demo->timed.name);
	printf("  selfmon, by %-15s%8.1f ns\n", selfmon_path_name(demo->timed.path),
	       demo->selfmon_ns);
	if (demo->libperf_ns > 0)
		printf("  %-27s%8.1f ns  %5.1fx\n", "libperf perf_evsel__read", demo->libperf_ns,
		       demo->libperf_ns / demo->selfmon_ns);
	printf("  %-27s%8.1f ns  %5.1fx\n",
	       is_from_perf(&demo->timed) ? "read(2)" : "clock_gettime(2)", demo->syscall_ns,
	       demo->syscall_ns / demo->selfmon_ns);
}

static json_t *loop_json(const struct demo *demo, size_t loop)
{
	json_t *events = json_object();

	for (size_t event = 0; event < EVENT_COUNT; event++) {
		const struct selfmon_count *count = &demo->counts[loop][event];
		bool counted = count->status <= SELFMON_MULTIPLEXED;

		json_object_set_new(
			events, demo->info[event].name,
			json_pack("{ss so* so*}", "status", selfmon_status_name(count->status),
				  "value", counted ? json_integer((json_int_t)count->value) : NULL,
				  "estimate",
				  counted ? json_integer((json_int_t)count->estimate) : NULL));
	}
	return json_pack("{ss ss sI so}", "name", demo_loops()[loop].name, "item",
			 demo_loops()[loop].item, "items", (json_int_t)demo_loops()[loop].items,
			 "events", events);
}

static json_t *demo_json(const struct demo *demo)
{
	json_t *events = json_array(), *loops = json_array();

	for (const struct selfmon_info *info = demo->info; info < demo->info + EVENT_COUNT; info++)
		json_array_append_new(
			events, json_pack("{ss ss ss ss ss ss}", "name", info->name, "source",
					  info->source, "status", selfmon_status_name(info->status),
					  "modes", selfmon_modes_name(info->modes), "path",
					  selfmon_path_name(info->path), "reason", info->reason));
	for (size_t loop = 0; loop < DEMO_LOOPS; loop++)
		json_array_append_new(loops, loop_json(demo, loop));
	return json_pack("{so so s{ss ss sf sf so*}}", "events", events, "loops", loops, "read",
			 "event", demo->timed.name, "path", selfmon_path_name(demo->timed.path),
			 "selfmon_ns", demo->selfmon_ns, "syscall_ns", demo->syscall_ns,
			 "libperf_ns", demo->libperf_ns > 0 ? json_real(demo->libperf_ns) : NULL);
}

static int run_demo(int argc, char **argv)
{
	static const struct argp argp = {
		.children = cli_json_option,
		.doc = "Measures three pairs of loops with the best events that this machine has, "
		       "and times one read beside libperf's.\vA value with ~ is an estimate, as "
		       "its event was multiplexed; - was not counted."
	};
	struct demo demo = { 0 };
	int status = 0;
	void *memory;

	argp_parse(&argp, argc, argv, 0, NULL, NULL);
	smi_survive_filter();
	memory = demo_memory_map();
	if (!memory) {
		fprintf(stderr, "selfmon: no memory for the loops: %s\n", strerror(errno));
		return CLI_FAILURE;
	}
	if (measure_loops(&demo, memory) || measure_reads(&demo))
		status = cli_fail();
	else if (cli_wants_json)
		status = cli_print_json(demo_json(&demo));
	else
		print_text(&demo);
	selfmon_evsel_close(demo.evsel);
	selfmon_set_close(demo.set);
	demo_memory_unmap(memory);
	return status;
}

CLI_COMMAND("demo", "Measure a few hot loops, and the cost of a read", run_demo)
