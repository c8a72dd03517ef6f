/* SPDX-License-Identifier: MIT */
#include "fixture.h"

#include <stdlib.h>
#include <string.h>

#include "base/base.h"
#include "result/bucket.h"

#define BOTH (SELFMON_MODE_USER | SELFMON_MODE_KERNEL)
#define ALLOC(result, array, count)                                                                \
	((array) = selfmon_result_alloc(result, count, sizeof(*(array))))

struct selfmon_result *fixture_new(int rank, const char *host)
{
	static const struct selfmon_result_event events[] = {
		{ .name = "cycles", .modes = SELFMON_MODE_USER },
		{ .name = "instructions", .modes = SELFMON_MODE_USER },
		{ .name = "page-faults", .modes = SELFMON_MODE_USER },
		{ .name = "context-switches", .modes = BOTH },
	};
	struct selfmon_result *result;

	if (selfmon_result_new(&result) || selfmon_result_add_wall_time(result))
		abort();
	for (size_t i = 0; i < SMI_LENGTH(events); i++)
		selfmon_result_add_event(result, &events[i]);
	*SELFMON_RESULT_APPEND(result, result->processes, result->process_count) =
		(struct selfmon_result_process){ .host = host,
						 .command = "join",
						 .pid = 100 + rank,
						 .rank = rank,
						 .start_ns = UINT64_C(1700000000123456789),
						 .elapsed_ns = 95000000 };
	return result;
}

void fixture_measure(struct selfmon_result *result, struct selfmon_result_measure *measure,
		     const uint64_t *values, size_t count)
{
	uint64_t counts[SMI_BUCKETS] = { 0 };

	*measure = (struct selfmon_result_measure){ .min = count ? UINT64_MAX : 0 };
	for (size_t i = 0; i < count; i++) {
		counts[smi_bucket_index(values[i])]++;
		measure->sum += values[i];
		measure->min = values[i] < measure->min ? values[i] : measure->min;
		measure->max = values[i] > measure->max ? values[i] : measure->max;
	}
	measure->self = measure->sum;
	for (unsigned i = 0; i < SMI_BUCKETS; i++)
		if (counts[i])
			*SELFMON_RESULT_APPEND(result, measure->buckets, measure->bucket_count) =
				(struct selfmon_result_bucket){ i, counts[i] };
}

/* The same for the same arguments, and bell-shaped between 0 and 1020. */
static uint64_t scatter(uint64_t seed, uint64_t step)
{
	uint64_t x = (seed * 31 + step + 1) * UINT64_C(0x9e3779b97f4a7c15);

	x = (x ^ x >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
	return (x >> 56) + (x >> 48 & 255) + (x >> 40 & 255) + (x >> 32 & 255);
}

static uint64_t value_of(size_t event, uint64_t ns, size_t call)
{
	uint64_t work = ns * (500 + scatter(ns, call)) / 1000;
	uint64_t faults = call % 40 == 7 ? scatter(call, ns) / 16 : 0;
	const uint64_t values[EVENTS] = { 30 + work + faults * ns / 8, 60 + 3 * work, 50 + 6 * ns,
					  faults, 0 };

	return values[event];
}

static void add_slowest(struct selfmon_result *result, struct selfmon_result_region *region,
			uint64_t ns)
{
	for (size_t call = 7; call < region->calls && call < 200; call += 40) {
		struct selfmon_result_call *slow =
			SELFMON_RESULT_APPEND(result, region->slowest, region->slowest_count);

		slow->tid = result->processes->pid + (int)result->thread_count;
		slow->start_ns = call * ns * 3;
		ALLOC(result, slow->values, result->event_count);
		for (size_t event = 0; event < EVENTS; event++)
			slow->values[event] = value_of(event, ns, call);
	}
}

struct selfmon_result_region *fixture_region(struct selfmon_result *result,
					     struct selfmon_result_tree *tree, size_t parent,
					     const char *name, size_t calls, uint64_t ns)
{
	struct selfmon_result_region *region =
		SELFMON_RESULT_APPEND(result, tree->regions, tree->count);
	uint64_t *values = calloc(calls + 1, sizeof(*values));

	if (!values)
		abort();
	*region = (struct selfmon_result_region){ .name = selfmon_result_copy(result, name),
						  .parent = parent,
						  .calls = calls };
	ALLOC(result, region->measures, result->event_count);
	for (size_t event = 0; event < EVENTS; event++) {
		struct selfmon_result_measure *measure = &region->measures[event];

		for (size_t call = 0; call < calls; call++)
			values[call] = value_of(event, ns, call);
		fixture_measure(result, measure, values, calls);
		measure->overhead = (double)(calls * value_of(event, 0, 0));
		measure->self_overhead = measure->overhead;
		measure->noise = event < INSTRUCTIONS ? measure->overhead / 10 : 0;
		if (parent != SELFMON_NO_PARENT && tree->regions[parent].calls)
			tree->regions[parent].measures[event].self -=
				measure->sum < tree->regions[parent].measures[event].self
					? measure->sum
					: tree->regions[parent].measures[event].self;
	}
	add_slowest(result, region, ns);
	free(values);
	return region;
}

struct selfmon_result_tree *fixture_thread(struct selfmon_result *result, const char *name)
{
	struct selfmon_result_thread *thread =
		SELFMON_RESULT_APPEND(result, result->threads, result->thread_count);

	thread->name = name;
	thread->tid = result->processes->pid + (int)result->thread_count;
	return &thread->tree;
}

static void add_trace(struct selfmon_result *result, const char *name, uint64_t start, uint64_t ns)
{
	struct selfmon_result_call *call =
		SELFMON_RESULT_APPEND(result, result->trace, result->trace_count);

	*call = (struct selfmon_result_call){ .name = name,
					      .tid = result->threads->tid,
					      .start_ns = start };
	ALLOC(result, call->values, result->event_count);
	call->values[WALL] = ns;
	call->values[CYCLES] = 3 * ns;
	call->values[SWITCHES] = SELFMON_NO_VALUE;
}

void fixture_add_regions(struct selfmon_result *result)
{
	struct selfmon_result_tree *tree = fixture_thread(result, "main");
	struct selfmon_result_region *region;

	fixture_region(result, tree, SELFMON_NO_PARENT, "build", 4, 5000000);
	fixture_region(result, tree, 0, "hash", 200, 40000)->items = 51200;
	fixture_region(result, tree, 0, "nothing", 5, 1);
	fixture_region(result, tree, SELFMON_NO_PARENT, "serve", 0, 0)->open_calls = 1;
	fixture_region(result, tree, 3, "probe", 200, 90000)->inflated = true;
	tree = fixture_thread(result, "worker");
	fixture_region(result, tree, SELFMON_NO_PARENT, "build", 2, 5000000);
	region = fixture_region(result, tree, SELFMON_NO_PARENT, "sort", 10, 700000);
	region->measures[CYCLES].status = SELFMON_MULTIPLEXED;
	region->measures[CYCLES].estimate = 2 * region->measures[CYCLES].sum;
	region->measures[SWITCHES] = (struct selfmon_result_measure){ .status = SELFMON_DENIED };
	result->events[SWITCHES].reason = "perf_event_paranoid is 3";
	add_trace(result, "build", 1000, 9000);
	add_trace(result, "hash", 1500, 2250);
	*SELFMON_RESULT_APPEND(result, result->unmatched, result->unmatched_count) =
		(struct selfmon_result_tally){ .name = "stray", .count = 2 };
	*SELFMON_RESULT_APPEND(result, result->dropped, result->dropped_count) =
		(struct selfmon_result_tally){ .name = "calls nested too deep", .count = 7 };
	selfmon_result_add_note(result, "This result is made up.");
	selfmon_result_sum_threads(result);
}

static struct selfmon_result_benchmark *add_benchmark(struct selfmon_result *result,
						      const char *name, double ns)
{
	enum {
		ROUNDS = 12
	};
	const double medians[EVENTS] = { ns, 3 * ns, 4.5 * ns, 0, 0 };
	struct selfmon_result_benchmark *benchmark =
		SELFMON_RESULT_APPEND(result, result->benchmarks, result->benchmark_count);

	*benchmark = (struct selfmon_result_benchmark){
		.name = name, .threads = 1, .iterations = 1000, .discarded = 2, .stop = "converged"
	};
	ALLOC(result, benchmark->series, result->event_count);
	for (size_t event = 0; event < EVENTS; event++) {
		struct selfmon_result_series *series = &benchmark->series[event];

		series->median = medians[event];
		series->low = medians[event] * 127 / 128;
		series->high = medians[event] * 65 / 64;
		series->round_count = ROUNDS;
		ALLOC(result, series->rounds, ROUNDS);
		for (size_t i = 0; i < ROUNDS; i++)
			series->rounds[i] =
				medians[event] * (double)(3586 + scatter((uint64_t)ns, i)) / 4096;
	}
	return benchmark;
}

void fixture_add_benchmarks(struct selfmon_result *result)
{
	static const char *const levels[] = { "L1", "L2", "L3", "memory" };
	struct selfmon_result_benchmark *benchmark;

	selfmon_result_add_fact(result, "cpu", "Made-up CPU, 2 cores");
	for (int i = 0; i < 4; i++) {
		int size = 16384 << 4 * i;

		benchmark = add_benchmark(result, selfmon_result_printf(result, "sum/%d", size),
					  size * (double)(1 + i * i) / 64);
		benchmark->family = "sum";
		benchmark->has_argument = true;
		benchmark->argument = size;
		benchmark->label = levels[i];
		benchmark->bytes = size;
		benchmark->items = size / 8.0;
	}
	benchmark->warning = "Its body blocks.";
	*SELFMON_RESULT_APPEND(result, benchmark->figures, benchmark->figure_count) =
		(struct selfmon_result_figure){ .name = "drift", .value = 0.25 };
	benchmark = add_benchmark(result, "empty", 0.125);
	benchmark->optimized_away = true;
	benchmark->series[SWITCHES] = (struct selfmon_result_series){ .status = SELFMON_DENIED };
	*SELFMON_RESULT_APPEND(result, result->benchmarks, result->benchmark_count) =
		(struct selfmon_result_benchmark){ .name = "broken", .error = "it has no input" };
}

void fixture_add_command(struct selfmon_result *result)
{
	struct selfmon_result_command *command =
		SELFMON_RESULT_APPEND(result, result->commands, result->command_count);
	const struct selfmon_count counts[EVENTS] = {
		{ .value = 1500000000, .enabled_ns = 1000, .running_ns = 1000 },
		{ .value = 1000000, .enabled_ns = 1000, .running_ns = 250 },
		{ .value = 6000000, .enabled_ns = 1000, .running_ns = 1000 },
		{ .value = 1234, .enabled_ns = 1000, .running_ns = 1000 },
	};

	*command = (struct selfmon_result_command){ .line = "xz -9 data",
						    .exit_status = 3,
						    .signal = 0,
						    .elapsed_ns = 1500000000,
						    .user_ns = 1200000000,
						    .system_ns = 250000000,
						    .counts = NULL };
	memcpy(ALLOC(result, command->counts, result->event_count), counts, sizeof(counts));
	for (size_t i = 0; i < SWITCHES; i++)
		selfmon_count_scale(&command->counts[i]);
	command->counts[SWITCHES] = (struct selfmon_count){ .status = SELFMON_DENIED };
}

static struct selfmon_result_frame frames[] = {
	{ .symbol = "main", .module = "/usr/bin/join", .mode = "user" },
	{ .symbol = "probe", .module = "/usr/bin/join", .mode = "user" },
	{ .symbol = "memcpy", .module = "/lib/libc.so.6", .mode = "user" },
	{ .symbol = "clear_page", .module = "[kernel]", .mode = "kernel" },
	{ .symbol = NULL, .module = "/lib/libz.so.1", .mode = "user" },
};
static uint32_t path[] = { 0, 1, 2, 3 }, other[] = { 0, 4 };
static struct selfmon_result_stack stacks[] = {
	{ .frames = path, .depth = 2, .samples = 40, .weight = 40000 },
	{ .frames = path, .depth = 3, .samples = 20, .weight = 20000 },
	{ .frames = path, .depth = 4, .samples = 10, .weight = 10000 },
	{ .frames = other, .depth = 2, .samples = 8, .weight = 8000 },
	{ .frames = path, .depth = 2, .samples = 20, .weight = 20000 },
};
static struct selfmon_result_entry entries[] = {
	{ .symbol = "probe",
	  .module = "/usr/bin/join",
	  .file = "src/join.c",
	  .line = 42,
	  .address = 0x401000,
	  .data_address = 0x7f0000001000,
	  .thread = "main",
	  .tid = 101,
	  .mode = "user",
	  .samples = 60,
	  .weight = 60000 },
	{ .symbol = "memcpy",
	  .module = "/lib/libc.so.6",
	  .mode = "user",
	  .samples = 20,
	  .weight = 20000 },
	{ .symbol = "clear_page",
	  .module = "[kernel]",
	  .address = UINT64_C(0xffffffff81000010),
	  .mode = "kernel",
	  .samples = 10,
	  .weight = 10000 },
	{ .symbol = NULL,
	  .module = "/lib/libz.so.1",
	  .mode = "user",
	  .samples = 8,
	  .weight = 8000 },
};
static struct selfmon_result_instruction instructions[] = {
	{ .address = 0x401000,
	  .text = "mov rax, qword ptr [rdi]",
	  .source = "src/join.c:42",
	  .samples = 15,
	  .weight = 15000 },
	{ .address = 0x401003,
	  .text = "cmp rax, rsi",
	  .source = "src/join.c:42",
	  .samples = 45,
	  .weight = 45000 },
	{ .address = 0x401006,
	  .text = "ret",
	  .source = "src/join.c:43",
	  .samples = 0,
	  .weight = 0 },
};

void fixture_add_profile(struct selfmon_result *result)
{
	*ALLOC(result, result->profile, 1) = (struct selfmon_result_profile){
		.command = "join data",
		.event = "cpu-clock",
		.unit = "ns",
		.modes = SELFMON_MODE_USER,
		.frequency = 4000,
		.period = 1000,
		.samples = 100,
		.weight = 100000,
		.lost = 3,
		.throttled = 1,
		.unresolved = 2,
		.elapsed_ns = 30000000,
		.user_ns = 25000000,
		.system_ns = 4000000,
		.entries = entries,
		.entry_count = SMI_LENGTH(entries),
		.frames = frames,
		.frame_count = SMI_LENGTH(frames),
		.stacks = stacks,
		.stack_count = SMI_LENGTH(stacks),
		.hot_symbol = "probe",
		.hot_module = "/usr/bin/join",
		.instructions = instructions,
		.instruction_count = SMI_LENGTH(instructions),
	};
}

struct selfmon_result *fixture_everything(void)
{
	struct selfmon_result *result = fixture_new(0, "node1");

	fixture_add_regions(result);
	fixture_add_benchmarks(result);
	fixture_add_command(result);
	fixture_add_profile(result);
	return result;
}

char *fixture_text(const struct selfmon_result *result, struct selfmon_report_opts opts)
{
	char *text = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);
	int error;

	opts.size = sizeof(opts);
	if (!opts.width)
		opts.width = 200;
	error = selfmon_report_write(result, out, &opts);
	fclose(out);
	if (!error)
		return text;
	free(text);
	return NULL;
}
