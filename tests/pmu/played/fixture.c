/* SPDX-License-Identifier: MIT */
#include "tests/pmu/played/fixture.h"

#include <sys/wait.h>

#include "base/sysfs.h"

static struct selfmon_set *opened;

void close_opened(void)
{
	selfmon_set_close(opened);
	opened = NULL;
}

void play_or_skip(const struct play_machine *machine)
{
	const char *obstacle;

	close_opened();
	if (!*smi_sysfs_root())
		replay_amd();
	test_write_file("proc/sys/kernel/nmi_watchdog", machine->watchdog ? "1\n" : "0\n");
	test_write_file("sys/devices/system/clocksource/clocksource0/available_clocksource",
			"tsc arch_sys_counter\n");
	obstacle = play_start(machine);
	/* The guests are there for these tests, so they must not pass by skipping them. */
	if (obstacle && in_guest(NULL))
		fail_msg("%s", obstacle);
	if (obstacle)
		skip_because(obstacle);
}

void step_or_skip(void)
{
	const char *obstacle = step_start();

	if (obstacle)
		skip_because(obstacle);
}

struct selfmon_set *open_set(const char *events, const struct selfmon_opts *opts)
{
	close_opened();
	assert_ok(selfmon_set_open(&opened, events, opts));
	return opened;
}

struct selfmon_evsel *open_evsel(const char *event)
{
	struct selfmon_evsel *evsel;

	close_opened();
	assert_ok(selfmon_evsel_open(&evsel, event, NULL));
	opened = (struct selfmon_set *)evsel;
	assert_ok(selfmon_evsel_mmap(evsel, 0));
	return evsel;
}

const char *raw_events(size_t count)
{
	static char text[4 * SELFMON_MAX_EVENTS + 1];
	char *end = text;

	for (size_t i = 1; i <= count; i++)
		end += sprintf(end, ",r%zx", i);
	return text + 1;
}

struct selfmon_info info_of(void *set_or_evsel, size_t index)
{
	struct selfmon_info info;

	assert_ok(selfmon_set_info(set_or_evsel, index, &info));
	return info;
}

struct selfmon_count count_of(struct selfmon_evsel *evsel)
{
	struct selfmon_count count;

	assert_ok(selfmon_evsel_count(evsel, &count));
	return count;
}

uint64_t truth_of(unsigned config)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < PLAY_MAX_EVENTS; i++)
		if (play.events[i].page && (play.events[i].attr.config & 0xff) == config)
			sum += play.events[i].count;
	return sum;
}

void assert_reads(void *set_or_evsel, int status, unsigned long system_calls)
{
	uint64_t values[SELFMON_MAX_EVENTS];
	size_t size = selfmon_set_size(set_or_evsel);
	unsigned long before = play.reads;

	assert_int_equal(selfmon_set_read(set_or_evsel, values, size), status);
	assert_int_equal(play.reads - before, system_calls);
	assert_int_equal(play.faults, 0);
	for (unsigned i = 0; i < size; i++)
		assert_int_equal(values[i], truth_of(i + 1));
}

bool in_own_process(const char *test, const char *variable)
{
	int status;
	pid_t child;

	if (getenv("SELFMON_TEST_ALONE"))
		return true;
	fflush(NULL);
	child = fork();
	assert_true(child >= 0);
	if (!child) {
		setenv("SELFMON_TEST_ALONE", "1", 1);
		if (variable)
			putenv(strdup(variable));
		execl("/proc/self/exe", program_invocation_name, test, NULL);
		_exit(127);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_int_equal(status, 0);
	return false;
}
