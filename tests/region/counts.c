/* SPDX-License-Identifier: MIT */
/* Work of known size gives known figures. */
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>

#include "region/progress.h"
#include "tests/region/fixture.h"

static void fault(size_t pages)
{
	char *memory = map_fresh_pages(pages + 1);

	touch_pages(memory + pages * (size_t)getpagesize(), 1);
	SELFMON_REGION("faults");
	touch_pages(memory, pages);
}

static void check_faults(void)
{
	const struct selfmon_result_measure *faults;

	for (size_t i = 0; i < 100; i++)
		fault(i == 50 ? 40 : i % 2 * 3);
	snapshot();
	faults = measure_of("faults", "page-faults");
	assert_int_equal(faults->status, SELFMON_EXACT);
	assert_in_range(faults->sum, 190, SANITIZED ? 400 : 190);
	assert_int_equal(bucket_total(faults), 100);
	if (SANITIZED)
		return;
	assert_int_equal(faults->min, 0);
	assert_int_equal(faults->max, 40);
	assert_true(selfmon_measure_percentile(faults, 49) == 0);
	assert_true(selfmon_measure_percentile(faults, 99) == 3);
}

REGION_TEST(faults_are_exact, "page-faults,task-clock")
{
	check_faults();
}

REGION_TEST(faults_are_exact_without_a_ring, "page-faults,task-clock")
{
	setenv("SELFMON_PLAIN_FAULTS", "1", 1);
	check_faults();
	assert_false(region_at("faults")->inflated);
}

REGION_TEST(a_slow_call_shows_its_faults_and_is_flagged, "page-faults")
{
	const struct selfmon_result_region *region;

	for (int i = 0; i < 50; i++)
		fault(i == 20 ? 2000 : 0);
	snapshot();
	region = region_at("faults");
	assert_int_equal(region->slowest_count, SELFMON_RESULT_SLOWEST);
	assert_int_equal(region->slowest->values[0], region->measures->max);
	assert_true(region->slowest[0].values[1] >= 2000 || region->slowest[1].values[1] >= 2000);
	/* Time off the CPU dilutes the ring's share. */
	if (smi_recorder->tracks[1].ringed && region->measures->sum < 60000000)
		assert_true(region->inflated);
}

REGION_TEST(set_up_is_charged_to_no_region, "page-faults")
{
	char name[16];

	snprintf(name, sizeof(name), "%d", 0);
	SELFMON_BEGIN("outer");
	for (int i = 0; i < 500; i++) {
		snprintf(name, sizeof(name), "%d", i);
		SELFMON_REGION(name);
	}
	SELFMON_END("outer");
	snapshot();
	assert_in_range(measure_of("outer", "page-faults")->sum, 0, SANITIZED ? 1000 : 0);
}

REGION_TEST(a_sleep_is_wall_time_and_a_switch, "task-clock,context-switches")
{
	uint64_t cpu;

	SELFMON_BEGIN("warm");
	SELFMON_END("warm");
	for (int i = 0; i < 5; i++) {
		SELFMON_REGION("sleep");
		usleep(10000);
	}
	cpu = thread_cpu_ns();
	SELFMON_BEGIN("spin");
	spin_ns(20000000);
	SELFMON_END("spin");
	cpu = thread_cpu_ns() - cpu;
	snapshot();
	assert_true(measure_of("sleep", SELFMON_WALL_TIME)->min >= 9990000);
	assert_true(measure_of("sleep", "task-clock")->min < 2000000);
	assert_true(measure_of("sleep", "context-switches")->min >= 1);
	assert_in_range(measure_of("spin", "task-clock")->sum, cpu * 8 / 10,
			measure_of("spin", SELFMON_WALL_TIME)->sum + 100000);
}

/* Puts a value through the path of a loud call. */
static void record_everywhere(uint64_t value)
{
	struct smi_recorder *recorder;
	struct smi_node *node;

	SELFMON_BEGIN("made up");
	recorder = smi_recorder;
	node = smi_take(recorder);
	smi_totals_update(recorder);
	assert_true(smi_reserve_rows(recorder));
	smi_progress_clear(recorder->scratch);
	smi_lift(recorder, node, recorder->scratch, NULL);
	for (size_t slot = 0; slot < smi_config.slots; slot++)
		recorder->scratch->parts[slot].total = (struct smi_total){ .value = value };
	smi_record(recorder, node, recorder->scratch, 0);
	smi_hand_back(recorder, node->parent);
}

REGION_TEST(percentiles_are_within_two_percent, "none")
{
	for (uint64_t i = 1; i <= 1000; i++)
		record_everywhere(i * i * i * 977);
	snapshot();
	for (int percent = 1; percent < 100; percent++) {
		double value = selfmon_measure_percentile(region_at("made up")->measures, percent);

		assert_true(fabs(value / (pow(percent * 10, 3) * 977) - 1) < 0.02);
	}
}

TEST(a_series_has_the_buckets_of_the_format)
{
	struct smi_row *table[SMI_ROWS];
	uint64_t place;
	struct smi_series series = { .rows = table + 1 };

	for (uint64_t low = 0; low < 200; low++)
		for (unsigned shift = 0; shift < 64; shift++) {
			uint64_t value = (low << shift) - shift % 2;
			unsigned index = smi_bucket_index(value);

			assert_ptr_equal(smi_series_locate(&series, value, &place),
					 smi_series_row(&series, index / SMI_ROW_SIZE));
			assert_int_equal(place, index % SMI_ROW_SIZE);
		}
}

/* Wall time spans them too; quiet calls would take eight rows more. */
REGION_TEST(eight_octaves_of_four_events_fit_in_8_kib,
	    "task-clock,page-faults,minor-faults,major-faults")
{
	size_t rows = 0, bytes;

	SELFMON_BEGIN("first");
	SELFMON_END("first");
	for (unsigned i = 0; i < 800; i++)
		record_everywhere(((100 + i / 8) << i % 8) * 128 / 100);
	for (size_t slot = 0; slot < 5; slot++)
		for (struct smi_row *row = smi_recorder->last->rest->slots[slot].rows; row;
		     row = row->next)
			rows++;
	assert_int_equal(rows, 5 * 8);
	bytes = smi_node_bytes() + smi_rest_bytes() + SMI_TABLE_ROWS * sizeof(void *) +
		rows * sizeof(struct smi_row) + sizeof(uint64_t[8][SMI_ROW_BANDS][5]);
	assert_true(bytes <= 8192);
}

REGION_TEST(a_bucket_counts_past_its_width, "none")
{
	for (unsigned i = 0; i < 3 * SMI_FULL_COUNT; i++)
		record_everywhere(i % 100 ? 1000 : 5000);
	for (unsigned i = 0; i < 3000000; i++) {
		SELFMON_REGION("empty");
	}
	snapshot();
	assert_int_equal(region_at("made up")->measures->buckets[0].count,
			 3 * SMI_FULL_COUNT - 1967);
	assert_int_equal(region_at("made up")->measures->buckets[1].count, 1967);
	assert_int_equal(bucket_total(region_at("empty")->measures), 3000000);
}

static size_t bytes_taken(void)
{
	FILE *file = fopen("/proc/self/smaps_rollup", "re");
	char line[128];
	size_t kib = 0;

	assert_non_null(file);
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, "Anonymous:", 10))
			kib = strtoul(line + 10, NULL, 10);
	fclose(file);
	return kib << 10;
}

static void check_resident(void)
{
	enum {
		REGIONS = 48,
		MOST = 2048
	};
	char *memory = map_fresh_pages(MOST), name[16];
	size_t before;

	SELFMON_BEGIN("first");
	SELFMON_END("first");
	before = bytes_taken();
	for (int i = 0; i < REGIONS; i++)
		for (size_t pages = MOST >> 7; pages <= MOST; pages *= 2) {
			snprintf(name, sizeof(name), "%d", i);
			SELFMON_BEGIN(name);
			touch_pages(memory, pages);
			SELFMON_END(name);
			madvise(memory, pages * (size_t)getpagesize(), MADV_DONTNEED);
		}
	before = (bytes_taken() - before) / REGIONS;
	print_message("a region holds %zu bytes\n", before);
	assert_in_range(before, 4096, 16384);
	snapshot();
	assert_int_equal(measure_of("7", "minor-faults")->bucket_count, 8);
}

/* Faults and their time span the octaves in two counts and two clocks. */
TEST(eight_octaves_of_real_work_fit_in_16_kib)
{
	if (SANITIZED || in_guest(NULL))
		skip_because("a sanitizer adds memory of its own, and the guest faults too slowly");
	run_with_events(check_resident, "task-clock,cpu-clock,page-faults,minor-faults");
}

REGION_TEST(an_empty_region_has_a_measured_cost, NULL)
{
	const struct selfmon_result_measure *inner, *outer;

	SELFMON_BEGIN("outer");
	for (int i = 0; i < 1000; i++) {
		SELFMON_REGION("empty");
	}
	SELFMON_END("outer");
	snapshot();
	inner = measure_of("outer/empty", SELFMON_WALL_TIME);
	outer = measure_of("outer", SELFMON_WALL_TIME);
	assert_true(inner->overhead > 0 && inner->noise > 0);
	assert_true(outer->overhead >= inner->overhead);
	assert_true(fabs(outer->overhead - outer->self_overhead - inner->overhead) < 1);
}

#define NOPS(count) __asm__ volatile(".rept " #count "\n\tnop\n\t.endr")

static __attribute__((noinline)) void thousand(void)
{
	SELFMON_REGION("scope");
	NOPS(1000);
}

static void check_net(const char *path, double expected, double within)
{
	double net = selfmon_measure_net(measure_of(path, "instructions")) /
		     (double)region_at(path)->calls;

	print_message("%s nets %.2f instructions\n", path, net);
	assert_true(fabs(net - expected) <= within);
}

static void check_thousand(void)
{
	SELFMON_BEGIN("once");
	NOPS(1000);
	SELFMON_END("once");
	SELFMON_BEGIN("outer");
	for (int i = 0; i < 2000; i++) {
		thousand();
		SELFMON_BEGIN("named");
		NOPS(1000);
		SELFMON_END("named");
	}
	SELFMON_END("outer");
	for (int i = 0; i < 2000; i++) {
		SELFMON_REGION("empty");
	}
	snapshot();
	check_net("once", 1000, 4);
	check_net("outer/scope", 1000, 4);
	check_net("outer/named", 1000, 4);
	check_net("outer", 2000 * 2000, 2000 * 60);
	assert_true(selfmon_measure_in_noise(measure_of("empty", "instructions")));
	assert_false(selfmon_measure_in_noise(measure_of("outer/scope", "instructions")));
}

static void check_made_names(void)
{
	char scope[] = "made scope", named[] = "made named";

	SELFMON_BEGIN("scopes");
	for (int i = 0; i < 2000; i++) {
		SELFMON_REGION(scope);
		NOPS(1000);
	}
	SELFMON_END("scopes");
	SELFMON_BEGIN("ends");
	for (int i = 0; i < 2000; i++) {
		SELFMON_BEGIN(named);
		NOPS(1000);
		SELFMON_END(named);
	}
	SELFMON_END("ends");
	snapshot();
	check_net("scopes/made scope", 1000, 4);
	check_net("ends/made named", 1000, 4);
	check_net("scopes", 2000 * 1000, 2000 * 30);
	check_net("ends", 2000 * 1000, 2000 * 30);
}

static void check_sleep(void)
{
	SELFMON_BEGIN("outer");
	for (int i = 0; i < 100; i++) {
		static const struct timespec naps[] = { { 0, 100000 }, { 0, 5000000 } };

		SELFMON_BEGIN("sleeps");
		syscall(SYS_nanosleep, &naps[i % 2], NULL);
		NOPS(1000);
		SELFMON_END("sleeps");
		syscall(SYS_nanosleep, &naps[i % 2], NULL);
	}
	SELFMON_END("outer");
	snapshot();
	/* The C library's syscall() and its arguments take about 20. */
	check_net("outer/sleeps", 1020, 40);
	check_net("outer", 100 * 1045, 100 * 200);
}

static void check_in_guest(void (*check)(void), const char *events)
{
	if (!in_guest(NULL))
		skip_because("only the guest counts instructions exactly");
	run_with_events(check, events);
}

TEST(a_thousand_instructions_net_a_thousand)
{
	check_in_guest(check_thousand, "cycles,instructions");
	check_in_guest(check_thousand, NULL);
	check_in_guest(check_thousand, "page-faults,instructions,minor-faults,cpu-clock,cycles");
}

TEST(a_context_switch_leaves_none_of_the_librarys_work_in_the_net)
{
	/* The first call of syscall() binds it. */
	syscall(SYS_getpid);
	check_in_guest(check_sleep, NULL);
	check_in_guest(check_sleep, "instructions,page-faults");
}

TEST(the_cost_of_a_name_made_at_run_time_is_left_out_of_the_net)
{
	check_in_guest(check_made_names, "cycles,instructions");
}

static void check_turns(void)
{
	const struct selfmon_result_measure *measure;

	for (int i = 0; i < 3; i++) {
		SELFMON_REGION("long");
		for (int k = 0; k < 15000; k++)
			NOPS(1000);
	}
	snapshot();
	measure = measure_of("long", "instructions");
	assert_int_equal(measure->status, SELFMON_MULTIPLEXED);
	assert_true(measure->sum < 40000000);
	assert_in_range(measure->estimate, 42000000, 48000000);
	assert_int_equal(measure_of("long", "task-clock")->status, SELFMON_EXACT);
}

TEST(events_that_take_turns_are_estimated)
{
	char events[1024] = "";

	if (in_guest(NULL))
		snprintf(events, sizeof(events), "task-clock,%s",
			 many_instructions(2 * free_counters()));
	check_in_guest(check_turns, events);
}
