/* SPDX-License-Identifier: MIT */
/* Replayed machines, and short ways to state what a name must give. */
#ifndef TESTS_EVENT_FIXTURE_H
#define TESTS_EVENT_FIXTURE_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "event/event.h"
#include "tests/support/test.h"

#define PMUS "sys/bus/event_source/devices/"

enum {
	USER = SELFMON_MODE_USER,
	KERNEL = SELFMON_MODE_KERNEL,
	BOTH = USER | KERNEL
};

/* Each writes a machine's files into the test's directory, and makes that the system root. */
void replay_empty(void);
void replay_vm(void);
void replay_amd(void);
void replay_intel_hybrid(void);
void replay_big_little(const char *kernel_release);
void replay_tracefs(void);

/* The list lasts until the next call of either function. */
const struct selfmon_event_list *parse_list(const char *text, unsigned flags);
const struct selfmon_event *parse_one(const char *text);

void assert_attr(const struct perf_event_attr *attr, uint32_t type, uint64_t config);
void assert_event(const char *text, uint32_t type, uint64_t config);
void assert_refused(const char *text, int error, const char *part_of_sentence);

/* Skips the test unless this process may open the event. */
void need_event(const char *text);

/* Skips the test outside the guest, the only place where a test may change a setting. */
void need_guest(void);
long get_sysctl(const char *name);
void set_sysctl(const char *name, int value);
void set_user_access(bool on);
#define USER_ACCESS_FIX (in_guest("arm64") ? "kernel.perf_user_access=1" : "/rdpmc")

/* For a child process. */
void drop_privileges(void);

/* Runs a shell command. Its output, with its errors, lasts until the next call. */
__attribute__((format(printf, 2, 3))) const char *run_command(int *status, const char *format, ...);

#endif
