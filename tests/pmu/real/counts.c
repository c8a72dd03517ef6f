/* SPDX-License-Identifier: MIT */
/* What one thread counts, through the life of a counter. */
#include "tests/pmu/real/fixture.h"

#ifdef HAVE_LIBPERF
#include <perf/core.h>
#include <perf/evsel.h>
#include <perf/threadmap.h>
#endif

#define ROUNDS UINT64_C(100000)

TEST(a_loop_of_known_length_is_counted_on_both_paths)
{
	struct selfmon_evsel *evsel;

	need_pmu();
	evsel = open_mapped("instructions");
	assert_counts_a_loop(evsel);
	selfmon_evsel_munmap(evsel);
	assert_counts_a_loop(evsel);
	selfmon_evsel_close(evsel);
}

/* Each is opened at another time, so no register holds what another does. */
TEST(every_counter_of_the_pmu_is_read)
{
	struct selfmon_evsel *evsels[1 + 32];
	size_t count = 1;
	uint64_t value;

	need_pmu();
	evsels[0] = open_mapped("cycles:D");
	for (; count < SMI_LENGTH(evsels); count++) {
		cpu_loop(ROUNDS);
		evsels[count] = open_mapped("instructions:D");
		if (selfmon_evsel_read(evsels[count], &value)) {
			selfmon_evsel_close(evsels[count]);
			break;
		}
	}
	print_message("%zu counters\n", count);
	assert_true(count >= (in_guest("arm64") ? 7 : in_guest(NULL) ? 4 : 2));
	for (size_t i = 0; i < count; i++) {
		assert_int_equal(path_of(evsels[i]), SELFMON_PATH_REGISTER);
		assert_agrees(evsels[i]);
		if (i)
			assert_counts_a_loop(evsels[i]);
	}
	while (count--)
		selfmon_evsel_close(evsels[count]);
}

TEST(a_pinned_event_that_found_no_counter_is_not_counted_until_a_reset)
{
	struct selfmon_evsel *evsels[32], *last;
	size_t count = 0;
	uint64_t value;

	need_pmu();
	while (!selfmon_evsel_read(last = open_mapped("instructions:D"), &value)) {
		assert_true(count < SMI_LENGTH(evsels));
		evsels[count++] = last;
	}
	while (count--)
		selfmon_evsel_close(evsels[count]);
	assert_ok(selfmon_evsel_disable(last));
	assert_ok(selfmon_evsel_enable(last));
	assert_int_equal(selfmon_evsel_read(last, &value), SELFMON_NOT_COUNTED);
	assert_ok(selfmon_evsel_reset(last));
	assert_counts_a_loop(last);
	selfmon_evsel_close(last);
}

TEST(a_late_map_and_a_remap_keep_the_count)
{
	struct selfmon_evsel *evsel;

	need_pmu();
	assert_ok(selfmon_evsel_open(&evsel, "instructions", NULL));
	for (uint64_t round = 1; round <= 3; round++) {
		cpu_loop(ROUNDS);
		assert_agrees(evsel);
		assert_ok(selfmon_evsel_mmap(evsel, (int)round - 1));
		assert_agrees(evsel);
		assert_true(value_of(evsel) > 2 * ROUNDS * round);
		assert_int_equal(path_of(evsel), SELFMON_PATH_REGISTER);
		selfmon_evsel_munmap(evsel);
	}
	selfmon_evsel_close(evsel);
}

TEST(a_running_counter_is_reset)
{
	struct selfmon_evsel *evsel;
	uint64_t before, value;

	need_pmu();
	evsel = open_mapped("instructions");
	cpu_loop(10 * ROUNDS);
	before = kernel_total(evsel, 0);
	assert_ok(selfmon_evsel_reset(evsel));
	cpu_loop(ROUNDS);
	value = value_of(evsel);
	assert_in_range(value, 2 * ROUNDS, kernel_total(evsel, 0) - before);
	assert_counts_a_loop(evsel);
	selfmon_evsel_close(evsel);
}

TEST(a_disabled_counter_stands_still)
{
	struct selfmon_count held, later;
	struct selfmon_evsel *evsel;

	need_pmu();
	evsel = open_mapped("instructions");
	cpu_loop(ROUNDS);
	assert_ok(selfmon_evsel_disable(evsel));
	assert_ok(selfmon_evsel_count(evsel, &held));
	cpu_loop(ROUNDS);
	usleep(1000);
	assert_ok(selfmon_evsel_count(evsel, &later));
	assert_true(held.value > 2 * ROUNDS);
	assert_int_equal(value_of(evsel), held.value);
	assert_int_equal(later.enabled_ns, held.enabled_ns);
	assert_ok(selfmon_evsel_enable(evsel));
	assert_in_range(value_of(evsel), held.value, held.value + ROUNDS);
	assert_counts_a_loop(evsel);
	selfmon_evsel_close(evsel);
}

TEST(a_count_passes_32_bits)
{
	struct selfmon_evsel *evsel;

	need_pmu();
	if (in_guest(NULL) && !in_guest("arm64"))
		skip_because("x86's counters have 48 bits, and the emulator is slow");
	evsel = open_mapped("instructions");
	for (int step = 0; step < 33; step++) {
		/* An emulator runs these many times faster than it does a tight loop. */
		for (uint64_t i = 0; i < SMI_BIT(27) / 256; i++)
			__asm__ volatile(".rept 256\n\tnop\n\t.endr");
		assert_agrees(evsel);
	}
	assert_in_range(value_of(evsel), 33 * SMI_BIT(27), 34 * SMI_BIT(27));
	selfmon_evsel_close(evsel);
}

static void read_long_counter(const char *event)
{
	struct selfmon_evsel *evsel;

	need_pmu();
	if (cpu.trap_signal != SIGILL)
		skip_because("only ARM64 has a choice of widths");
	need_event(event);
	evsel = open_mapped(event);
	for (int i = 0; i < 10; i++) {
		cpu_loop(ROUNDS);
		assert_agrees(evsel);
	}
	assert_true(value_of(evsel) > ROUNDS);
	/* A core without 64-bit counters chains two, which only the kernel can read. */
	print_message("%s\n", selfmon_path_name(path_of(evsel)));
	if (path_of(evsel) == SELFMON_PATH_REGISTER)
		assert_int_equal(selfmon_evsel_mmap_base(evsel)->pmc_width, 64);
	selfmon_evsel_close(evsel);
}

TEST(the_64_bit_cycle_counter_of_arm64_is_read)
{
	read_long_counter("cycles/config1=1/");
}

TEST(a_64_bit_event_counter_of_arm64_is_read)
{
	read_long_counter("instructions/config1=1/");
}

TEST(times_are_fresh_long_after_the_page_was_written)
{
	struct selfmon_count before, count, after;
	struct selfmon_evsel *evsel;

	need_pmu();
	evsel = open_mapped("instructions");
	assert_ok(selfmon_evsel_count(evsel, &before));
	cpu_loop(100 * ROUNDS);
	assert_ok(selfmon_evsel_count(evsel, &count));
	selfmon_evsel_munmap(evsel);
	assert_ok(selfmon_evsel_count(evsel, &after));
	assert_true(count.enabled_ns - before.enabled_ns > ROUNDS);
	assert_in_range(count.enabled_ns, after.enabled_ns - after.enabled_ns / 10,
			after.enabled_ns + after.enabled_ns / 100);
	assert_int_equal(count.running_ns, count.enabled_ns);
	selfmon_evsel_close(evsel);
}

TEST(with_user_access_off_the_kernel_reads)
{
	struct selfmon_evsel *evsel;
	struct selfmon_info info;
	uint64_t before, after;
	int result;

	need_pmu();
	need_guest();
	set_user_access(false);
	evsel = open_mapped("instructions");
	result = selfmon_evsel_read(evsel, &before);
	cpu_loop(ROUNDS);
	result |= selfmon_evsel_read(evsel, &after);
	result |= selfmon_evsel_info(evsel, &info);
	set_user_access(true);
	assert_ok(result);
	assert_in_range(after - before, 2 * ROUNDS, 3 * ROUNDS);
	assert_int_equal(info.path, SELFMON_PATH_SYSCALL);
	assert_contains(info.reason, USER_ACCESS_FIX);
	/* Now that the setting is on, it must not be blamed, and nor must the PMU. */
	assert_ok(selfmon_evsel_info(evsel, &info));
	if (info.path != SELFMON_PATH_REGISTER)
		assert_contains(info.reason, "when it was opened");
	selfmon_evsel_close(evsel);
}

#ifdef HAVE_LIBPERF
/* Its two reads lie between selfmon's, so it counts a little less. */
TEST(libperf_agrees)
{
	struct perf_event_attr attr = { .config = PERF_COUNT_HW_INSTRUCTIONS,
					.exclude_kernel = 1,
					.exclude_hv = 1 };
	struct perf_counts_values first, last;
	struct perf_thread_map *threads;
	struct selfmon_evsel *ours;
	struct perf_evsel *theirs;
	uint64_t start;

	need_pmu();
	if (smi_core_type_count() > 1)
		skip_because("with mixed cores, libperf counts on one kind only");
	attr.config1 = cpu_grants_access(&attr) ? 0 : 2;
	libperf_init(NULL);
	threads = perf_thread_map__new_dummy();
	perf_thread_map__set_pid(threads, 0, 0);
	theirs = perf_evsel__new(&attr);
	assert_int_equal(perf_evsel__open(theirs, NULL, threads), 0);
	assert_int_equal(perf_evsel__mmap(theirs, 0), 0);
	ours = open_mapped("instructions");
	start = value_of(ours);
	perf_evsel__read(theirs, 0, 0, &first);
	cpu_loop(100 * ROUNDS);
	perf_evsel__read(theirs, 0, 0, &last);
	assert_in_range(value_of(ours) - start - (last.val - first.val), 1, ROUNDS / 10);
	selfmon_evsel_close(ours);
	perf_evsel__munmap(theirs);
	perf_evsel__close(theirs);
	perf_evsel__delete(theirs);
	perf_thread_map__put(threads);
}
#endif
