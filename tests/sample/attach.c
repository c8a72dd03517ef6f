/* SPDX-License-Identifier: MIT */
/* Threads that start, work or exit at chosen moments while events are opened on them. */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdarg.h>

#include "base/thread.h"
#include "cli/watch/counting.h"
#include "cli/watch/rings.h"
#include "common.h"

#define FAULTS "{page-faults,minor-faults}"

enum {
	PAGES = 1000, /* far more than the faults that a sanitizer adds */
	CHILDREN = 50
};

struct worker {
	pthread_t thread;
	pid_t tid;
	sem_t asked, done;
	void (*job)(void); /* NULL ends the thread */
};

static struct worker workers[2];
static pid_t ids[2];
static const struct cli_threads threads = { { ids, 2, 2 }, true };
static void (*before_member)(void); /* of the first worker */

/* libperf opens events through this. It takes six arguments however many were passed. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's is reserved */
__attribute__((visibility("default"), no_sanitize("address"))) long syscall(long number, ...)
{
	long (*real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	va_list list;
	long a[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open && before_member && (pid_t)a[1] == workers->tid &&
	    (int)a[3] >= 0)
		before_member();
	return real(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

/* It stays on one CPU, so that it switches straight to its children. */
static void *serve(void *context)
{
	struct worker *worker = context;
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET((size_t)sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	worker->tid = smi_thread_id();
	while (!sem_post(&worker->done) && !sem_wait(&worker->asked) && worker->job)
		worker->job();
	return NULL;
}

static void start_workers(void)
{
	need_event("page-faults");
	cli_libperf_init();
	for (size_t i = 0; i < SMI_LENGTH(workers); i++) {
		assert_ok(sem_init(&workers[i].asked, 0, 0));
		assert_ok(sem_init(&workers[i].done, 0, 0));
		assert_ok(pthread_create(&workers[i].thread, NULL, serve, &workers[i]));
		assert_ok(sem_wait(&workers[i].done));
		ids[i] = workers[i].tid;
	}
}

static void ask(struct worker *worker, void (*job)(void))
{
	worker->job = job;
	assert_ok(sem_post(&worker->asked));
	assert_ok(job ? sem_wait(&worker->done) : pthread_join(worker->thread, NULL));
}

static void *nothing(void *unused)
{
	return unused;
}

static void have_children(void)
{
	pthread_t child;

	for (int i = 0; i < CHILDREN && !pthread_create(&child, NULL, nothing, NULL); i++)
		pthread_join(child, NULL);
}

static void touch(void)
{
	work_touch(PAGES);
}

/*
 * Counts a group on both workers, and has those from the given one on touch their pages. Each event
 * happens so many times for a page at most.
 */
static void check_group(const char *group, uint64_t most, void (*disturb)(void), size_t first_alive)
{
	struct cli_counting counting = { .count = 2 };
	struct selfmon_event_list *list;
	struct selfmon_result *result;
	struct selfmon_count *counts;
	uint64_t pages = (SMI_LENGTH(workers) - first_alive) * PAGES;

	start_workers();
	assert_ok(selfmon_event_list_parse(&list, group, 0));
	for (size_t i = 0; i < counting.count; i++)
		cli_counter_init(&counting.counters[i], selfmon_event_list_at(list, i));
	before_member = disturb;
	assert_ok(cli_counting_open(&counting, &threads));
	before_member = NULL;
	cli_counting_start(&counting);
	for (size_t i = first_alive; i < SMI_LENGTH(workers); i++) {
		ask(&workers[i], touch);
		ask(&workers[i], NULL);
	}
	assert_ok(selfmon_result_new(&result));
	counts = cli_counting_read(&counting, &(struct cli_subject){ 0 }, result);
	for (size_t i = 0; i < counting.count; i++) {
		assert_int_equal(counting.counters[i].status, SELFMON_EXACT);
		assert_int_equal(counts[i].status, SELFMON_EXACT);
		assert_in_range(counts[i].value, pages, pages * most + PAGES - 1);
	}
	selfmon_result_free(result);
	cli_counting_close(&counting);
	selfmon_event_list_free(list);
}

static void start_threads(void)
{
	ask(workers, have_children);
}

TEST(group_opens_on_a_thread_that_starts_others)
{
	check_group(FAULTS, 1, start_threads, 0);
}

TEST(hardware_group_opens_on_a_thread_that_starts_others)
{
	need_event("instructions");
	check_group("{instructions,cycles}", UINT32_MAX, start_threads, 0);
}

static void end_thread(void)
{
	before_member = NULL;
	ask(workers, NULL);
}

TEST(group_opens_on_the_other_threads_when_one_exits)
{
	check_group(FAULTS, 1, end_thread, 1);
}

TEST(profile_leaves_out_the_time_of_attaching_and_outlives_a_thread)
{
	struct selfmon_sample_opts opts = { .size = sizeof(opts), .period = 1 };
	struct selfmon_count count = { 0 };
	struct selfmon_event_list *list;
	struct selfmon_profile *profile;
	struct selfmon_result *result;
	struct cli_rings rings = { 0 };

	start_workers();
	assert_ok(selfmon_event_list_parse(&list, "page-faults", SELFMON_PARSE_SAMPLING));
	assert_true(cli_rings_open(&rings, selfmon_event_list_at(list, 0), &opts, &threads));
	assert_ok(
		selfmon_profile_open(&profile, selfmon_event_list_at(list, 0), &rings.attr, &opts));
	assert_ok(selfmon_profile_add_process(profile, getpid()));
	ask(&workers[0], touch);
	ask(&workers[1], touch);
	assert_ok(cli_rings_start(&rings, profile));
	cli_rings_wait(&rings, 0);
	assert_false(rings.hung_up);
	/* The first thread's events own the rings. */
	ask(&workers[0], NULL);
	while (!rings.hung_up)
		cli_rings_wait(&rings, 1000);
	ask(&workers[1], touch);
	assert_int_equal(cli_rings_stop(&rings, &count), 0);
	assert_true(cli_rings_merge(&rings, profile, INT32_MAX) >= PAGES);
	assert_ok(selfmon_profile_result(profile, &result));
	assert_in_range(samples_of(result, "work_touch"), PAGES, 2 * PAGES - 1);
	assert_int_equal(count.value, result->profile->samples);
	ask(&workers[1], NULL);
	selfmon_result_free(result);
	selfmon_profile_close(profile);
	cli_rings_close(&rings);
	selfmon_event_list_free(list);
}

/* Its threads had all been replaced by the time that the events were opened. */
TEST(process_that_works_unwatched_has_no_exact_zero)
{
	struct cli_subject subject = { .running.pid = 1 };

	assert_false(cli_subject_escaped(&subject, 0));
	subject.running.last.accounts[SMI_CPU_TIME] = 1000000000;
	assert_true(cli_subject_escaped(&subject, 0));
}
