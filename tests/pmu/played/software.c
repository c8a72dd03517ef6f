/* SPDX-License-Identifier: MIT */
#include "tests/pmu/played/software.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "tests/pmu/played/fixture.h"

enum {
	CLOCK,
	SWITCHES,
	FAULTS,
	EVENTS,
	SLEEP_US = 400,
	/* The extrapolation lags a little, and two clock events differ at each switch. */
	CLOCK_SLACK_NS = 150000
};

static uint64_t marked[EVENTS], noted[EVENTS], injected[EVENTS];

/* From a perf event of its own and from getrusage(), so that it shares nothing with the set. */
static void read_truth(uint64_t truth[EVENTS])
{
	static const struct perf_event_attr clock = { .type = PERF_TYPE_SOFTWARE,
						      .config = PERF_COUNT_SW_TASK_CLOCK,
						      .exclude_kernel = 1 };
	static int fd = -1;
	struct rusage usage;

	fd = fd < 0 ? smi_open_attribute(&clock, -1) : fd;
	assert_int_equal(read(fd, &truth[CLOCK], sizeof(*truth)), sizeof(*truth));
	getrusage(RUSAGE_THREAD, &usage);
	truth[SWITCHES] = (uint64_t)(usage.ru_nvcsw + usage.ru_nivcsw);
	truth[FAULTS] = (uint64_t)(usage.ru_minflt + usage.ru_majflt);
}

static uint64_t value_of(const struct reading *reading, bool counts, size_t event)
{
	size_t slot = reading->size - EVENTS + event;

	return counts ? reading->counts[slot].value : reading->values[slot];
}

void software_mark(void)
{
	read_truth(marked);
	memset(injected, 0, sizeof(injected));
}

void software_note(const struct reading *reading, bool counts)
{
	for (size_t i = 0; i < EVENTS; i++)
		noted[i] = value_of(reading, counts, i);
}

void software_disturb(void)
{
	volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	uint64_t before[EVENTS], after[EVENTS];

	read_truth(before);
	usleep(SLEEP_US);
	*page = 1;
	read_truth(after);
	munmap((void *)page, 1);
	injected[SWITCHES] += after[SWITCHES] - before[SWITCHES];
	injected[FAULTS]++;
}

const char *software_judge(const struct reading *reading, bool counts, bool complete)
{
	uint64_t truth[EVENTS];

	read_truth(truth);
	for (size_t i = 0; i < EVENTS; i++) {
		uint64_t grown = value_of(reading, counts, i) - noted[i];

		if (grown > truth[i] - marked[i] + (i == CLOCK ? CLOCK_SLACK_NS : 0))
			return "a software event went back, or counted too much";
		if (complete && grown < injected[i])
			return "a software event missed what had happened";
	}
	return NULL;
}
