/* SPDX-License-Identifier: MIT */
#include "tests/counter/work.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

uint64_t thread_cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

void spin_ns(uint64_t ns)
{
	for (uint64_t end = thread_cpu_ns() + ns; thread_cpu_ns() < end;)
		for (volatile int i = 0; i < 2000; i++)
			continue;
}

uint64_t switches_by_rusage(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
}

void switch_out(unsigned times)
{
	for (uint64_t end = switches_by_rusage() + times; switches_by_rusage() < end;)
		usleep(20);
}

static bool pin(size_t cpu)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return !sched_setaffinity(0, sizeof(one), &one);
}

void pin_here(void)
{
	assert_true(pin((size_t)sched_getcpu()));
}

bool migrate(unsigned times)
{
	for (; times; times--) {
		size_t here = (size_t)sched_getcpu(), cpu = 0;

		while (cpu < CPU_SETSIZE && (cpu == here || !pin(cpu)))
			cpu++;
		if (cpu == CPU_SETSIZE)
			return false;
	}
	return true;
}

char *map_fresh_pages(size_t pages)
{
	size_t bytes = pages * (size_t)getpagesize();
	char *memory =
		mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	assert_ptr_not_equal(memory, MAP_FAILED);
	madvise(memory, bytes, MADV_NOHUGEPAGE);
	touch_pages(memory, 0);
	return memory;
}

/* A sanitizer's shadow memory would take faults of its own. */
__attribute__((no_sanitize("address", "thread"))) void touch_pages(char *memory, size_t pages)
{
	size_t page_size = (size_t)getpagesize();

	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page_size] = 1;
}

void become_unprivileged(void)
{
	int fd;

	/*
	 * Debian's kernels forbid all events without privilege. Only the guest is ours to change.
	 */
	if (in_guest(NULL) && !geteuid() &&
	    (fd = open("/proc/sys/kernel/perf_event_paranoid", O_WRONLY)) >= 0) {
		assert_int_equal(write(fd, "2", 1), 1);
		close(fd);
	}
	/* A user of its own, as all of a user's processes share one allowance of locked memory. */
	if (!geteuid() && setuid(100000 + (uid_t)getpid()))
		skip_because("root cannot become another user here");
	prctl(PR_SET_DUMPABLE, 1);
	fd = reference_open(PERF_COUNT_SW_DUMMY, true);
	if (fd < 0)
		skip_because("perf_event_open is forbidden without privilege");
	close(fd);
}

bool mount_tracefs(void)
{
	if (geteuid())
		return false;
	return !access("/sys/kernel/tracing/events", R_OK) ||
	       (!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
		!mount("tracefs", "/sys/kernel/tracing", "tracefs", 0, NULL));
}

void need_tracepoints(void)
{
	int status;

	if (!fork())
		_exit(!mount_tracefs() || access("/sys/kernel/tracing/events/syscalls", R_OK));
	wait(&status);
	if (status)
		skip_because("it takes root, tracefs and the system call tracepoints");
}

uint64_t tracepoint_id(const char *name)
{
	struct selfmon_event_list *list;
	uint64_t id;

	assert_ok(selfmon_event_list_parse(&list, name, 0));
	id = selfmon_event_list_at(list, 0)->attrs->config;
	selfmon_event_list_free(list);
	return id;
}

void in_thread(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	assert_int_equal(pthread_create(&thread, NULL, function, argument), 0);
	assert_int_equal(pthread_join(thread, NULL), 0);
}

int reference_open(uint64_t software_config, bool exclude_kernel)
{
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = PERF_TYPE_SOFTWARE,
					.config = software_config,
					.exclude_kernel = exclude_kernel };

	return (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

uint64_t reference_read(int fd)
{
	uint64_t value = 0;

	assert_int_equal(read(fd, &value, sizeof(value)), sizeof(value));
	return value;
}

void need_perf_events(void)
{
	int fd = reference_open(PERF_COUNT_SW_DUMMY, true);

	if (fd < 0)
		skip_because("perf_event_open is forbidden here");
	close(fd);
}

void forbid_perf(void)
{
	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
}

void need_cancellation(void)
{
	if (!dlopen("libgcc_s.so.1", RTLD_NOW))
		skip_because("pthread_cancel needs libgcc_s, which is missing");
}

struct selfmon_set *open_set(const char *events, const struct selfmon_opts *opts)
{
	struct selfmon_set *set;

	assert_ok(selfmon_set_open(&set, events, opts));
	return set;
}

struct selfmon_evsel *open_evsel(const char *event, int pages)
{
	struct selfmon_evsel *evsel;

	assert_ok(selfmon_evsel_open(&evsel, event, NULL));
	if (pages >= 0)
		assert_ok(selfmon_evsel_mmap(evsel, pages));
	return evsel;
}

uint64_t read_evsel(struct selfmon_evsel *evsel)
{
	uint64_t value;

	assert_ok(selfmon_evsel_read(evsel, &value));
	return value;
}

struct selfmon_info info_of(void *set_or_evsel, size_t index)
{
	struct selfmon_info info;

	assert_ok(selfmon_set_info(set_or_evsel, index, &info));
	return info;
}
