/* SPDX-License-Identifier: MIT */
#include "counter/rseq.h"

#include <linux/rseq.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <time.h>

#include "base/thread.h"

enum {
	TEST_SLEEP_NS = 10000,
	TEST_TRIES = 8,
	TEST_PASSES = 2
};

/* glibc 2.35 and later. */
extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned __rseq_size __attribute__((weak));

struct empty_section {
	struct rseq_cs descriptor;
	uint32_t signature, abort_handler;
};

/* Any thread's word may point at it after this library is unloaded, so it is never unmapped. */
static struct empty_section *section;
static bool test_failed;
static SMI_TLS uint64_t armings;

uint64_t *smi_rseq_word(void)
{
	struct rseq *area;

	if (!SMI_ARCH_RSEQ_SIGNATURE || !&__rseq_size || !__rseq_size)
		return NULL;
	area = (struct rseq *)(selfmon_arch_thread_pointer() + (uintptr_t)__rseq_offset);
	return (int32_t)SMI_LOAD(area->cpu_id) < 0 ? NULL : (uint64_t *)&area->rseq_cs;
}

/*
 * Tests whether sleeping clears the word, as newer kernels leave it alone at a switch inside a
 * system call. A try counts only if the thread slept and was not preempted. Two tries must pass,
 * since a signal clears the word too.
 */
static bool is_cleared_by_sleep(uint64_t *word, const struct empty_section *tried)
{
	const struct timespec nap = { .tv_nsec = TEST_SLEEP_NS };
	int passes = 0;

	for (int tries = 0; tries < TEST_TRIES && passes < TEST_PASSES; tries++) {
		struct rusage before = { 0 }, after = { 0 };
		bool slept, cleared;

		getrusage(RUSAGE_THREAD, &before);
		SMI_STORE(*word, (uintptr_t)tried);
		slept = !clock_nanosleep(CLOCK_MONOTONIC, 0, &nap, NULL);
		cleared = !SMI_LOAD(*word);
		SMI_STORE(*word, 0);
		getrusage(RUSAGE_THREAD, &after);
		if (!slept || after.ru_nvcsw == before.ru_nvcsw ||
		    after.ru_nivcsw != before.ru_nivcsw)
			continue;
		if (!cleared)
			return false;
		passes++;
	}
	return passes == TEST_PASSES;
}

bool smi_rseq_shows_switches(void)
{
	SMI_UNCANCELLED;
	struct empty_section *tried, *none = NULL;
	uint64_t *word = smi_rseq_word();

	if (!word || SMI_LOAD(test_failed) || __atomic_load_n(&section, __ATOMIC_ACQUIRE))
		return word && __atomic_load_n(&section, __ATOMIC_ACQUIRE);
	tried = mmap(NULL, sizeof(*tried), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1,
		     0);
	if (tried == MAP_FAILED)
		return false;
	tried->signature = SMI_ARCH_RSEQ_SIGNATURE;
	tried->descriptor.start_ip = tried->descriptor.abort_ip = (uintptr_t)&tried->abort_handler;
	if (!is_cleared_by_sleep(word, tried))
		SMI_STORE(test_failed, true);
	else if (__atomic_compare_exchange_n(&section, &none, tried, false, __ATOMIC_ACQ_REL,
					     __ATOMIC_ACQUIRE))
		return true;
	munmap(tried, sizeof(*tried));
	return none;
}

/* A signal handler that comes between the two stores finds the word cleared, and arms it itself. */
uint64_t smi_rseq_arm(uint64_t *word, smi_word *signs[2])
{
	uint64_t armed = (uintptr_t)SMI_LOAD(section);

	if (SMI_LOAD(*word) != armed) {
		SMI_STORE(*word, armed);
		SELFMON_HOT_BARRIER();
		SMI_STORE(armings, SMI_LOAD(armings) + 1);
	}
	signs[0] = word;
	signs[1] = &armings;
	return armed + SMI_LOAD(armings);
}
