/* SPDX-License-Identifier: MIT */
/* What the played PMU and the stepper know of a CPU. It shares no table with the library. */
#ifndef TESTS_PMU_CPU_H
#define TESTS_PMU_CPU_H

#include <linux/perf_event.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

extern const struct cpu {
	unsigned registers; /* 0 if there is no backend */
	int trap_signal;
	uint32_t rseq_signature;
	uint32_t breakpoint;
	unsigned breakpoint_bytes;
	uint32_t unknown_indexes[4]; /* that a page may show, and that must not be read */
} cpu;

uintptr_t *cpu_pc(ucontext_t *context);

uint32_t cpu_page_index(unsigned reg);
bool cpu_grants_access(const struct perf_event_attr *attr);
void cpu_read_counter(void);
/* Whether the thread stands at a counter instruction, and for which register. */
bool cpu_decode_read(ucontext_t *context, unsigned *reg);
void cpu_finish_read(ucontext_t *context, uint64_t value);

/* At the first instruction of a function. */
uintptr_t cpu_return_address(ucontext_t *context);
/* Has SIGTRAP raised after one more instruction. */
void cpu_step(ucontext_t *context);
/* In the handler of SIGTRAP: ends the step, or goes back to the start of the breakpoint. */
void cpu_stop(ucontext_t *context, const siginfo_t *info);

/* Runs exactly 2 * rounds instructions, and a constant few. rounds is at least 1. */
void cpu_loop(uint64_t rounds);

/* step.c, for the CPU's file */
bool step_can_break_at(uintptr_t pc);
bool step_is_breakpoint(uintptr_t pc);
void step_break_at(uintptr_t pc);
void step_arrive(ucontext_t *context);

#endif
