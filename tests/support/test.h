/* SPDX-License-Identifier: MIT */
/* Registration and common fixtures. A test program takes a glob of test names as its argument. */
#ifndef TESTS_SUPPORT_TEST_H
#define TESTS_SUPPORT_TEST_H

#include <errno.h>
#include <linux/seccomp.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

/*
 * cmocka 2 deprecates assert_in_range(), and cmocka 1.1 has nothing else. The spelling is theirs.
 */
#define CMOCKA_DISABLE_DEPRECTATION_WARNINGS
#include <cmocka.h>

#include <selfmon/status.h>

void test_register(const char *name, CMUnitTestFunction function);

#define TEST(name)                                                                                 \
	static void name(void **state);                                                            \
	__attribute__((constructor)) static void register_##name(void)                             \
	{                                                                                          \
		test_register(#name, name);                                                        \
	}                                                                                          \
	static void name(void **state __attribute__((unused)))

/* Skips the test. In a child of test_in_child(), that ends the child. */
__attribute__((noreturn)) void skip_because(const char *reason);

/* Asserts that a selfmon call returns 0, and shows the library's sentence if not. */
#define assert_ok(call) test_assert_ok((call), #call, __FILE__, __LINE__)
void test_assert_ok(long long result, const char *call, const char *file, int line);

#define assert_contains(text, part) test_assert_contains(text, part, __FILE__, __LINE__)
void test_assert_contains(const char *text, const char *part, const char *file, int line);

/* A directory of the running test's own, removed when it ends. */
const char *test_directory(void);

/* Writes a file below test_directory(), with any directories that lead to it. */
void test_write_file(const char *relative_path, const char *text);

/* Runs a function in a forked child, where a failed assertion aborts. Fails unless it exits 0. */
void test_in_child(void (*function)(void));

/* For such a child: has a seccomp filter answer one system call with an action, from now on. */
void refuse_call(long number, uint32_t seccomp_action);
/* The same for all calls but exit_group. */
void refuse_all_calls(uint32_t seccomp_action);
/* Has MADV_WIPEONFORK fail, as it does under gVisor. */
void refuse_wipe_on_fork(void);

unsigned open_descriptors(void);
/* For a child: closes every descriptor after the standard three, as a daemon does. */
void close_descriptors(void);
/* For a child: puts a full pipe of the program's in place of every descriptor, and returns it. */
int take_over_descriptors(void);
/* Asserts that nothing was read from that pipe, and that so many descriptors are still open. */
void assert_untouched(int taken, unsigned descriptors);

/* "instructions,instructions,...". The text lasts until the next call. */
const char *many_instructions(size_t count);
/* How many such events the PMU of this CPU has room for now. */
size_t free_counters(void);

/* Whether the test runs in a guest: any for NULL, or the one of this name, such as "arm64". */
bool in_guest(const char *name);

#endif
