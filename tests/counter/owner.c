/* SPDX-License-Identifier: MIT */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "counter/counter.h"
#include "tests/counter/work.h"

#define THREE "task-clock,context-switches,page-faults"

struct visit {
	struct selfmon_set *set;
	uint64_t values[3];
	int result;
};

/* Works harder than the owner, on a set of its own too, before it reads the owner's. */
static void *visit_set(void *argument)
{
	struct visit *visit = argument;
	struct selfmon_set *own;

	visit->result = selfmon_set_open(&own, THREE, NULL);
	touch_pages(map_fresh_pages(2000), 2000);
	spin_ns(20000000);
	visit->result |= selfmon_set_read(visit->set, visit->values, 3);
	selfmon_set_close(own);
	return NULL;
}

static void *count_and_exit(void *argument)
{
	struct visit *visit = argument;

	visit->result = selfmon_set_open(&visit->set, THREE, NULL);
	touch_pages(map_fresh_pages(100), 100);
	switch_out(5);
	visit->result |= selfmon_set_read(visit->set, visit->values, 3);
	return NULL;
}

static void read_across_threads(void)
{
	struct visit visit = { .set = open_set(THREE, NULL) };
	uint64_t before[3], after[3];

	switch_out(3);
	assert_ok(selfmon_set_read(visit.set, before, 3));
	in_thread(visit_set, &visit);
	assert_ok(visit.result);
	assert_ok(selfmon_set_read(visit.set, after, 3));
	for (int i = 0; i < 3; i++)
		assert_in_range(visit.values[i], before[i], after[i]);
	selfmon_set_close(visit.set);

	/* The second thread gets the first one's stack, and so its thread pointer. */
	in_thread(count_and_exit, &visit);
	assert_ok(visit.result);
	memcpy(before, visit.values, sizeof(before));
	in_thread(visit_set, &visit);
	assert_ok(visit.result);
	assert_ok(selfmon_set_read(visit.set, after, 3));
	for (int i = 0; i < 3; i++)
		assert_in_range(visit.values[i], before[i], after[i]);
	assert_true(after[1] >= 5);
	assert_in_range(after[2], 100, 1000);
	assert_ok(selfmon_set_reset(visit.set));
	selfmon_set_close(visit.set);
}

static void read_across_threads_unprivileged(void)
{
	become_unprivileged();
	read_across_threads();
}

PERF_TEST(other_threads_get_the_owners_count_even_after_its_exit)
{
	read_across_threads();
	test_in_child(read_across_threads_unprivileged);
}

/* Returns the number of the first check that fails. */
static int use_in_child(struct selfmon_set *set, struct selfmon_evsel *evsel, void *page)
{
	char *reused = mmap(page, 1, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
	size_t others = open_descriptors() - 1 - smi_set_descriptor_count(set);
	struct selfmon_count count;
	uint64_t values[3];

	if (selfmon_set_read(set, values, 3) != -ECHILD ||
	    selfmon_set_read(set, values, 0) != -ECHILD ||
	    selfmon_evsel_read(evsel, values) != -ECHILD ||
	    selfmon_evsel_count(evsel, &count) != -ECHILD)
		return 1;
	if (selfmon_evsel_disable(evsel) != -ECHILD || selfmon_evsel_reset(evsel) != -ECHILD ||
	    selfmon_evsel_mmap(evsel, 0) != -ECHILD || selfmon_evsel_mmap_base(evsel) ||
	    selfmon_set_size(set))
		return 2;
	selfmon_evsel_munmap(evsel);
	selfmon_evsel_close(evsel);
	selfmon_set_close(set);
	*(volatile char *)reused = 1;
	return open_descriptors() == others ? 0 : 3;
}

/* glibc has it from 2.34.
 * NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl*,readability-redundant-*) */
extern pid_t _Fork(void) __attribute__((weak));

static pid_t raw_clone(void)
{
	return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

PERF_TEST(a_child_of_any_fork_gets_an_error_and_leaves_the_parent_alone)
{
	pid_t (*const forks[])(void) = { fork, _Fork ? _Fork : fork, raw_clone };
	struct selfmon_evsel *evsel = open_evsel("task-clock", 0);
	struct selfmon_set *set = open_set(THREE, NULL);
	void *page = (void *)selfmon_evsel_mmap_base(evsel);

	for (size_t i = 0; i < 3; i++) {
		uint64_t before = read_evsel(evsel);
		pid_t child = forks[i]();
		int status;

		if (!child)
			_exit(use_in_child(set, evsel, page));
		assert_int_equal(waitpid(child, &status, 0), child);
		assert_int_equal(status, 0);
		spin_ns(1000000);
		switch_out(1);
		assert_true(read_evsel(evsel) >= before + 1000000);
	}
	selfmon_set_close(set);
	selfmon_evsel_close(evsel);
}

static void open_and_look_at_flags(void)
{
	bool was_open[2048];
	unsigned added = 0;

	for (int fd = 0; fd < 2048; fd++)
		was_open[fd] = fcntl(fd, F_GETFD) >= 0;
	become_unprivileged();
	open_set("cpu-migrations,dummy," THREE, NULL);
	for (int fd = 0; fd < 2048; fd++) {
		if (was_open[fd] || fcntl(fd, F_GETFD) < 0)
			continue;
		assert_int_equal(fcntl(fd, F_GETFD), FD_CLOEXEC);
		added++;
	}
	assert_true(added >= 3);
}

PERF_TEST(no_descriptor_survives_exec)
{
	test_in_child(open_and_look_at_flags);
}

static void *use_and_unload(void *path)
{
	void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
	__typeof__(selfmon_set_open) *open_one;
	__typeof__(selfmon_set_read_slow) *read_twin;
	struct selfmon_set *set;
	uint64_t value = 0;

	assert_non_null(library);
	open_one = dlsym(library, "selfmon_set_open");
	read_twin = dlsym(library, "selfmon_set_read");
	assert_int_equal(open_one(&set, "no-such-event", NULL), -EINVAL);
	assert_int_equal(open_one(&set, "task-clock", NULL), 0);
	spin_ns(100000);
	assert_int_equal(read_twin(set, &value, 1), 0);
	assert_true(value >= 90000);
	assert_int_equal(dlclose(library), 0);
	switch_out(2);
	return NULL;
}

static char library_path[4096];

static void unload_before_thread_exit(void)
{
	in_thread(use_and_unload, library_path);
}

PERF_TEST(a_thread_may_outlive_a_dlclose)
{
	/* The second is a plugin with the library linked in, which really is unloaded. */
	static const char *const libraries[] = { ".libs/libselfmon-core.so",
						 "tests/counter/.libs/plugin.so" };
	const char *build = getenv("SELFMON_TEST_BUILDDIR");

	for (size_t i = 0; i < 2; i++) {
		snprintf(library_path, sizeof(library_path), "%s/%s", build ? build : ".",
			 libraries[1 - i]);
		if (access(library_path, R_OK) && !i)
			skip_because("shared libraries were not built");
		if (!access(library_path, R_OK))
			test_in_child(unload_before_thread_exit);
	}
}
