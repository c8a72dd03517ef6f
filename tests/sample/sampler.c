/* SPDX-License-Identifier: MIT */
/* Self-sampling on the running kernel. */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/sysfs.h"
#include "common.h"

#define OPEN(event, ...) open_sampler(event, (struct selfmon_sample_opts){ __VA_ARGS__ })

static struct selfmon_sampler *open_sampler(const char *event, struct selfmon_sample_opts opts)
{
	struct selfmon_sampler *sampler;

	need_event(event ? event : "cpu-clock");
	opts.size = sizeof(opts);
	assert_ok(selfmon_sampler_open(&sampler, event, &opts));
	assert_ok(selfmon_sampler_start(sampler));
	return sampler;
}

static struct selfmon_result *finish(struct selfmon_sampler *sampler)
{
	struct selfmon_result *result;

	assert_ok(selfmon_sampler_stop(sampler));
	assert_ok(selfmon_sampler_result(sampler, &result));
	selfmon_sampler_close(sampler);
	assert_adds_up(result);
	return result;
}

static void touch(size_t pages)
{
	munmap(work_touch(pages), pages * (size_t)sysconf(_SC_PAGESIZE));
}

TEST(sampler_finds_the_three_to_one_split)
{
	struct selfmon_sampler *sampler = OPEN(test_event(), .period = test_period());
	struct selfmon_result *result;

	work_split(test_steps());
	result = finish(sampler);
	assert_split(result);
	assert_int_equal(result->profile->modes, SELFMON_MODE_USER);
	assert_int_equal(result->profile->status, SELFMON_EXACT);
	assert_int_equal(result->profile->unresolved, 0);
	assert_few_lost(result);
	selfmon_result_free(result);
}

TEST(sampler_picks_an_event_that_works_and_samples_only_while_started)
{
	struct selfmon_sampler *sampler = OPEN(NULL, 0);
	struct selfmon_result *result;

	work_heavy(test_steps() / 4);
	assert_ok(selfmon_sampler_stop(sampler));
	work_light(test_steps() / 4);
	result = finish(sampler);
	if (in_guest(NULL) || !can_count("cycles", 0))
		assert_string_equal(result->profile->event, test_event());
	assert_true(samples_of(result, "work_heavy") > 5);
	assert_int_equal(samples_of(result, "work_light"), 0);
	selfmon_result_free(result);
}

static void check_stacks(enum selfmon_call_graph how)
{
	struct selfmon_sampler *sampler = OPEN(test_event(), .period = 10 * test_period(),
					       .call_graph = how, .stack_bytes = 4096);
	struct selfmon_result *result;

	work_split(test_steps() / 2);
	result = finish(sampler);
	assert_true(samples_of(result, "work_heavy") > 10);
	assert_true(samples_of_work(result, "work_split;work_turn;work_heavy") >=
		    samples_of(result, "work_heavy") - 2);
	selfmon_result_free(result);
}

TEST(sampler_follows_frame_pointers)
{
	check_stacks(SELFMON_CALL_GRAPH_FP);
}

TEST(sampler_unwinds_with_dwarf)
{
	need_dwarf();
	check_stacks(SELFMON_CALL_GRAPH_DWARF);
}

TEST(sampler_gives_the_data_address_of_each_fault)
{
	struct selfmon_sampler *sampler =
		OPEN("page-faults", .keys = SELFMON_KEY_SYMBOL | SELFMON_KEY_DATA);
	size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = work_touch(60);
	struct selfmon_result *result = finish(sampler);
	uint64_t seen = 0;

	for (size_t i = 0; i < result->profile->entry_count; i++) {
		const struct selfmon_result_entry *entry = &result->profile->entries[i];
		uint64_t offset = entry->data_address - (uintptr_t)memory;

		if (offset >= 60 * page_size)
			continue;
		assert_string_equal(entry->symbol, "work_touch");
		assert_int_equal(entry->samples, 1);
		seen |= 1ULL << offset / page_size;
	}
	assert_int_equal(seen, (1ULL << 60) - 1);
	munmap(memory, 60 * page_size);
	selfmon_result_free(result);
}

TEST(sampler_keeps_a_software_events_period)
{
	struct selfmon_sampler *sampler = OPEN("page-faults", .period = 10);
	struct selfmon_result *result;

	touch(1000);
	result = finish(sampler);
	assert_in_range(samples_of(result, "work_touch"), 99, 101);
	assert_int_equal(result->profile->weight, 10 * result->profile->samples);
	selfmon_result_free(result);
}

TEST(sampler_samples_a_tracepoint)
{
	struct selfmon_sampler *sampler = OPEN("syscalls:sys_enter_getppid", 0);
	struct selfmon_result *result;

	for (int i = 0; i < 123; i++)
		syscall(SYS_getppid);
	result = finish(sampler);
	assert_int_equal(result->profile->samples, 123);
	assert_int_equal(result->profile->entries->samples, 123);
	selfmon_result_free(result);
}

TEST(sampler_names_kernel_code)
{
	struct selfmon_sampler *sampler =
		OPEN("context-switches", .call_graph = SELFMON_CALL_GRAPH_FP,
		     .keys = SELFMON_KEY_SYMBOL | SELFMON_KEY_MODE);
	struct selfmon_result *result;

	for (int i = 0; i < 5; i++)
		usleep(2000);
	result = finish(sampler);
	assert_true(result->profile->samples >= 3);
	assert_string_equal(result->profile->entries->mode, "kernel");
	if (!notes_with(result, "has no names"))
		assert_contains(result->profile->entries->symbol, "sched");
	selfmon_result_free(result);
}

TEST(sampler_loses_nothing_when_a_small_ring_is_drained_in_time)
{
	struct selfmon_sampler *sampler =
		OPEN("page-faults", .pages = 1, .keys = SELFMON_KEY_SYMBOL | SELFMON_KEY_DATA);
	struct selfmon_result *result;

	/* The samples have 40 bytes, so many lie across the ring's end. */
	for (int i = 0; i < 80; i++) {
		assert_ok(selfmon_sampler_start(sampler));
		touch(25);
		assert_ok(selfmon_sampler_stop(sampler));
		assert_ok(selfmon_sampler_drain(sampler));
	}
	result = finish(sampler);
	assert_in_range(samples_of(result, "work_touch"), 2000, 2002);
	assert_int_equal(result->profile->lost, 0);
	selfmon_result_free(result);
}

static long thread_count(void)
{
	char status[4096];

	assert_true(smi_sysfs_read(status, sizeof(status), "/proc/self/status") > 0);
	return strtol(strstr(status, "Threads:") + strlen("Threads:"), NULL, 10);
}

/* The default ring holds 16,384 of these samples. The pauses leave the CPU to the drainer. */
TEST(sampler_covers_a_phase_that_is_longer_than_its_ring)
{
	struct selfmon_sampler *sampler = OPEN("page-faults", 0);
	struct selfmon_result *result;

	/* Symbols are read now, which is slow under emulation. */
	touch(1);
	assert_ok(selfmon_sampler_drain(sampler));
	for (int i = 0; i < 80; i++) {
		touch(250);
		usleep(20000);
	}
	result = finish(sampler);
	assert_int_equal(result->profile->lost, 0);
	assert_in_range(samples_of(result, "work_touch"), 20001, 20010);
	selfmon_result_free(result);
}

TEST(sampler_has_a_thread_only_while_it_runs_with_a_default_ring)
{
	struct selfmon_sampler *sampler = OPEN("page-faults", 0), *manual;
	long running = thread_count();

	manual = OPEN("page-faults", .pages = 1);
	assert_true(thread_count() <= running);
	selfmon_sampler_close(manual);
	assert_ok(selfmon_sampler_stop(sampler));
	for (int i = 0; i < 2000 && thread_count() >= running; i++)
		usleep(10000);
	assert_true(thread_count() < running);
	selfmon_sampler_close(sampler);
}

TEST(sampler_counts_each_lost_sample_once_and_in_its_phase)
{
	struct selfmon_sampler *sampler = OPEN("page-faults", .pages = 1);
	struct selfmon_result *result;

	/* The kernel reports the first loss in the second phase, and the second never. */
	for (int phase = 0; phase < 2; phase++) {
		struct rusage before, after; /* which also see a sanitizer's faults */

		assert_ok(selfmon_sampler_reset(sampler));
		getrusage(RUSAGE_THREAD, &before);
		assert_ok(selfmon_sampler_start(sampler));
		touch(3000);
		assert_ok(selfmon_sampler_stop(sampler));
		getrusage(RUSAGE_THREAD, &after);
		assert_ok(selfmon_sampler_result(sampler, &result));
		assert_true(result->profile->lost > 0);
		assert_in_range(result->profile->samples + result->profile->lost, 3000,
				(uint64_t)(after.ru_minflt - before.ru_minflt) + 30);
		selfmon_result_free(result);
	}
	selfmon_sampler_close(sampler);
}

TEST(sampler_counts_the_times_that_it_was_throttled)
{
	long limit = kernel_setting("perf_event_max_sample_rate");
	struct selfmon_sampler *sampler;
	struct selfmon_result *result;

	if (!in_guest(NULL) || geteuid())
		skip_because("only the guest's limit on the sample rate may be lowered");
	set_in_guest("perf_event_max_sample_rate", 1000);
	sampler = OPEN("cycles", .period = test_period());
	work_heavy(2 * test_steps());
	set_in_guest("perf_event_max_sample_rate", limit);
	result = finish(sampler);
	assert_true(result->profile->throttled > 0);
	selfmon_result_free(result);
}

static struct selfmon_sampler *shared;
static bool done;

static void *work_in_thread(void *unused)
{
	struct selfmon_sample_opts opts = { .size = sizeof(opts),
					    .period = test_period(),
					    .keys = SELFMON_KEY_SYMBOL | SELFMON_KEY_THREAD };
	struct selfmon_sampler *sampler;

	prctl(PR_SET_NAME, "sampled");
	if (!selfmon_sampler_open(&sampler, test_event(), &opts) &&
	    !selfmon_sampler_start(sampler)) {
		__atomic_store_n(&shared, sampler, __ATOMIC_RELEASE);
		work_split(test_steps());
	}
	__atomic_store_n(&done, true, __ATOMIC_RELEASE);
	return unused;
}

TEST(sampler_is_drained_by_another_thread_on_one_cpu_or_smp)
{
	struct selfmon_result *result;
	pthread_t thread;

	need_event(test_event());
	shared = NULL;
	done = false;
	assert_ok(pthread_create(&thread, NULL, work_in_thread, NULL));
	while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE)) {
		struct selfmon_sampler *sampler = __atomic_load_n(&shared, __ATOMIC_ACQUIRE);

		if (sampler)
			assert_ok(selfmon_sampler_drain(sampler));
		usleep(5000);
	}
	pthread_join(thread, NULL);
	result = finish(shared);
	assert_split(result);
	assert_string_equal(result->profile->entries->thread, "sampled");
	selfmon_result_free(result);
}

static void use_inherited_sampler(void)
{
	struct selfmon_result *result;

	assert_int_equal(selfmon_sampler_stop(shared), -ECHILD);
	assert_int_equal(selfmon_sampler_drain(shared), -ECHILD);
	assert_int_equal(selfmon_sampler_reset(shared), -ECHILD);
	assert_int_equal(selfmon_sampler_result(shared, &result), -ECHILD);
	selfmon_sampler_close(shared);
}

TEST(sampler_fails_in_a_forked_child_and_goes_on_in_the_parent)
{
	struct selfmon_result *result;

	shared = OPEN("page-faults", 0);
	test_in_child(use_inherited_sampler);
	touch(50);
	result = finish(shared);
	assert_in_range(samples_of(result, "work_touch"), 50, 52);
	selfmon_result_free(result);
}

TEST(sampler_names_a_library_that_came_and_went)
{
	struct selfmon_sampler *sampler = OPEN(test_event(), .period = test_period());
	struct selfmon_result *result;
	void *library;

	work_light(test_steps() / 50);
	assert_ok(selfmon_sampler_drain(sampler));
	library = dlopen(built_file(".libs/sample-plugin.so"), RTLD_NOW);
	assert_non_null(library);
	((void (*)(uint64_t))dlsym(library, "work_plugin"))(test_steps() / 4);
	assert_ok(selfmon_sampler_stop(sampler));
	assert_ok(selfmon_sampler_drain(sampler));
	dlclose(library);
	result = finish(sampler);
	assert_true(samples_of(result, "work_plugin") > 50);
	selfmon_result_free(result);
}

TEST(sampler_attaches_to_an_evsel_with_a_period_and_a_ring)
{
	struct selfmon_sampler *sampler;
	struct selfmon_result *result;
	struct selfmon_evsel *evsel;
	uint64_t faults;

	need_event("page-faults");
	assert_ok(selfmon_evsel_open(&evsel, "page-faults/period=2/", NULL));
	assert_int_equal(selfmon_sampler_attach(&sampler, evsel, NULL), -EINVAL);
	assert_contains(selfmon_last_error(), "selfmon_evsel_mmap");
	assert_ok(selfmon_evsel_mmap(evsel, 16));
	assert_ok(selfmon_sampler_attach(&sampler, evsel, NULL));
	touch(200);
	result = finish(sampler);
	assert_in_range(samples_of(result, "work_touch"), 99, 101);
	assert_ok(selfmon_evsel_read(evsel, &faults));
	assert_true(faults >= 200);
	selfmon_evsel_close(evsel);
	selfmon_result_free(result);

	assert_ok(selfmon_evsel_open(&evsel, "page-faults", NULL));
	assert_ok(selfmon_evsel_mmap(evsel, 1));
	assert_int_equal(selfmon_sampler_attach(&sampler, evsel, NULL), -EINVAL);
	assert_contains(selfmon_last_error(), "period");
	selfmon_evsel_close(evsel);
}

static void lose_descriptors(void)
{
	struct selfmon_sampler *sampler = OPEN("page-faults", .period = 1);
	int taken = take_over_descriptors();
	unsigned descriptors = open_descriptors();
	struct selfmon_result *result = NULL;

	touch(10);
	assert_int_equal(selfmon_sampler_stop(sampler), -EBADF);
	assert_ok(selfmon_sampler_result(sampler, &result));
	assert_int_equal(samples_of(result, "work_touch"), 10);
	selfmon_result_free(result);
	selfmon_sampler_close(sampler);
	assert_untouched(taken, descriptors);
}

TEST(sampler_leaves_alone_the_descriptors_that_became_the_programs)
{
	test_in_child(lose_descriptors);
}
