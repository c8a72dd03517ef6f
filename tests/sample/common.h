/* SPDX-License-Identifier: MIT */
#ifndef TESTS_SAMPLE_COMMON_H
#define TESTS_SAMPLE_COMMON_H

#include <selfmon/machine.h>

#include "tests/support/test.h"
#include "work.h"

/* A number in /proc/sys/kernel, or -2 if it cannot be read. */
long kernel_setting(const char *name);

/* Changes one in the guest, whose kernel is the tests' own. Elsewhere it does nothing. */
void set_in_guest(const char *name, long value);

/* Enough work for a few thousand samples at test_period(). */
uint64_t test_steps(void);
uint64_t test_period(void);

/* cycles in the guest, and cpu-clock elsewhere. */
const char *test_event(void);

bool can_count(const char *event, unsigned flags);

/* Skips the test unless the event can be counted. */
void need_event(const char *event);

/* Skips the test on a CPU that has no DWARF unwinding. */
void need_dwarf(void);

/* A file in the build directory's tests/. The last four results stay valid. */
const char *built_file(const char *name);

/* The samples, and the percentage of the weight, of all entries with this symbol. */
uint64_t samples_of(const struct selfmon_result *result, const char *symbol);
double share_of(const struct selfmon_result *result, const char *symbol);

/* The samples of the stacks that end in these frames, written as "outer;inner". */
uint64_t samples_of_stack(const struct selfmon_result *result, const char *ending);

/* Those, and the samples of the stacks that go on into spin(), which the last frame inlines. */
uint64_t samples_of_work(const struct selfmon_result *result, const char *ending);

/* The samples of the stacks with this outermost frame. */
uint64_t samples_under(const struct selfmon_result *result, const char *root);

/* How many notes hold this text. */
size_t notes_with(const struct selfmon_result *result, const char *text);

/* Asserts that work_heavy and work_light have 75% and 25% of their sum, within 3 points. */
void assert_split(const struct selfmon_result *result);

/*
 * Clock events are exempt: the kernel counts their late interrupts as lost, however empty the ring.
 * The tests that sample page faults show that the default rings lose nothing.
 */
void assert_few_lost(const struct selfmon_result *result);

/* Asserts that entries, stacks and unresolved samples add up to the totals. */
void assert_adds_up(const struct selfmon_result *result);

#endif
