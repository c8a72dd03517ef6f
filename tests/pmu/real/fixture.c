/* SPDX-License-Identifier: MIT */
#include "tests/pmu/real/fixture.h"

#include <sched.h>

#include "counter/state.h"

enum {
	BATCH = 100
};

static cpu_set_t allowed;

__attribute__((constructor)) static void note_allowed_cpus(void)
{
	sched_getaffinity(0, sizeof(allowed), &allowed);
}

void unpin(void)
{
	assert_int_equal(sched_setaffinity(0, sizeof(allowed), &allowed), 0);
}

void move_thread(pthread_t thread, int cpu_number)
{
	cpu_set_t one = { 0 };

	CPU_SET((size_t)cpu_number, &one);
	pthread_setaffinity_np(thread, sizeof(one), &one);
}

void need_pmu(void)
{
	static char reason[1024];
	struct selfmon_evsel *evsel;
	struct selfmon_info info;

	need_event("instructions");
	evsel = open_mapped("instructions");
	assert_ok(selfmon_evsel_info(evsel, &info));
	snprintf(reason, sizeof(reason), "%s", info.reason);
	selfmon_evsel_close(evsel);
	/* The guest is there for these tests, so it must not pass by skipping them. */
	if (in_guest(NULL) && cpu.registers)
		assert_int_equal(info.path, SELFMON_PATH_REGISTER);
	if (info.path != SELFMON_PATH_REGISTER || info.status)
		skip_because(reason);
}

void need_two_cpus(int cpus[2])
{
	int found = 0;

	need_pmu();
	for (size_t i = 0; i < CPU_SETSIZE && found < 2; i++)
		if (CPU_ISSET(i, &allowed))
			cpus[found++] = (int)i;
	if (found < 2)
		skip_because("it needs two CPUs");
}

struct selfmon_evsel *open_mapped(const char *event)
{
	struct selfmon_evsel *evsel;

	assert_ok(selfmon_evsel_open(&evsel, event, NULL));
	assert_ok(selfmon_evsel_mmap(evsel, 0));
	return evsel;
}

uint64_t value_of(struct selfmon_evsel *evsel)
{
	uint64_t value;

	assert_ok(selfmon_evsel_read(evsel, &value));
	return value;
}

enum selfmon_path path_of(void *set_or_evsel)
{
	struct selfmon_info info;

	assert_ok(selfmon_set_info(set_or_evsel, 0, &info));
	return info.path;
}

uint64_t kernel_total(void *set_or_evsel, size_t index)
{
	const struct smi_state *state = ((struct selfmon_set *)set_or_evsel)->state;
	uint64_t data[8 + 2 * SELFMON_MAX_EVENTS], total = 0;

	for (unsigned type = 0; type < state->core_types; type++) {
		const struct smi_counter *counter = &state->members[index].counters[type];

		if (!counter->leader ||
		    read(counter->leader->descriptor.number, data, sizeof(data)) <= 0)
			continue;
		total += counter->grouped ? 0 : data[0];
		for (uint64_t i = 0; counter->grouped && i < data[0]; i++)
			total += data[4 + 2 * i] == counter->id ? data[3 + 2 * i] : 0;
	}
	return total;
}

void assert_agrees(struct selfmon_evsel *evsel)
{
	uint64_t before = kernel_total(evsel, 0), value;

	assert_true(selfmon_evsel_read(evsel, &value) >= 0);
	assert_in_range(value, before, kernel_total(evsel, 0));
}

/* The least of a few tries, as the read after a context switch is a longer one. */
static __attribute__((noinline)) uint64_t count_loop(struct selfmon_evsel *evsel, uint64_t rounds)
{
	uint64_t least = UINT64_MAX;

	for (int i = 0; i < 10; i++) {
		uint64_t before, after;
		int result = selfmon_evsel_read(evsel, &before);

		cpu_loop(rounds);
		assert_ok(result | selfmon_evsel_read(evsel, &after));
		least = after - before < least ? after - before : least;
	}
	return least;
}

void assert_counts_a_loop(struct selfmon_evsel *evsel)
{
	/* A physical CPU counts some interrupts as instructions, and reads out of order. */
	bool exact = in_guest(NULL) && sysconf(_SC_NPROCESSORS_ONLN) == 1;
	uint64_t slack = exact ? 0 : 1000, base = count_loop(evsel, 1000);

	for (uint64_t rounds = exact ? 1 : 10000; rounds <= 100000; rounds *= 10)
		assert_in_range(count_loop(evsel, 1000 + rounds) - base, 2 * rounds - slack,
				2 * rounds + slack);
}

static uint32_t sum_of_locks(const struct selfmon_set *set)
{
	uint32_t sum = 0;

	for (size_t i = 0; i < set->plan.size; i++)
		for (size_t type = 0; type < SELFMON_MAX_CORE_TYPES; type++) {
			const struct perf_event_mmap_page *page =
				set->state->members[i].counters[type].page;

			sum += page ? SMI_LOAD(page->lock) : 0;
		}
	return sum;
}

void read_a_batch(void *set_or_evsel, struct stress *stress)
{
	struct selfmon_set *set = set_or_evsel;
	uint64_t last[SELFMON_HOT_INLINE], values[SELFMON_HOT_INLINE];
	size_t size = set->plan.size;
	uint32_t locks;

	for (size_t i = 0; i < size; i++)
		last[i] = kernel_total(set, i);
	locks = sum_of_locks(set);
	for (int round = 0; round < BATCH; round++) {
		int result = size == 1 ? selfmon_evsel_read(set_or_evsel, values)
				       : selfmon_set_read(set, values, size);

		stress->inexact += result > 0;
		for (size_t i = 0; i < size; i++) {
			stress->wrong += result < 0 || values[i] < last[i];
			last[i] = values[i];
		}
	}
	stress->lock_changes += sum_of_locks(set) != locks;
	for (size_t i = 0; i < size; i++)
		stress->wrong += kernel_total(set, i) < last[i];
	stress->reads += BATCH;
}

static void *keep_calling(void *argument)
{
	struct companion *companion = argument;

	while (!SMI_LOAD(companion->stop)) {
		if (companion->function)
			companion->function(companion->argument);
		SMI_STORE(companion->calls, companion->calls + 1);
		usleep(100);
	}
	return NULL;
}

void companion_start(struct companion *companion)
{
	assert_int_equal(pthread_create(&companion->thread, NULL, keep_calling, companion), 0);
}

void companion_stop(struct companion *companion)
{
	SMI_STORE(companion->stop, true);
	pthread_join(companion->thread, NULL);
}
