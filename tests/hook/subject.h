/* SPDX-License-Identifier: MIT */
/* The program whose functions the tests wrap. It exits 1 if anything differs from a plain run. */
#ifndef TESTS_HOOK_SUBJECT_H
#define TESTS_HOOK_SUBJECT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Keeps a function whole, and its name as it is. */
#ifdef __clang__
#define WHOLE __attribute__((noinline, used))
#else
#define WHOLE __attribute__((noipa))
#endif

#define CHECK(condition) ((condition) ? (void)0 : (puts("failed: " #condition), exit(1)))

/* These are in the file of the CPU. They call w_nothing, and the functions named odd_*. */
void check_registers(void);
void check_odd_functions(void);

#endif
