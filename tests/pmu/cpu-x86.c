/* SPDX-License-Identifier: MIT */
#include "tests/pmu/cpu.h"

enum {
	GENERAL = 32,
	FIXED = 1 << 30,
	SLOTS = 3,
	METRICS = 1 << 29,
	TRAP_FLAG = 0x100
};

/* The general counters, and then the first seven fixed ones but for slots. */
const struct cpu cpu = {
	.registers = GENERAL + 6,
	.trap_signal = SIGSEGV,
	.rseq_signature = 0x53053053,
	.breakpoint = 0xcc,
	.breakpoint_bytes = 1,
	.unknown_indexes = { GENERAL + 1, FIXED + SLOTS + 1, METRICS + 1, UINT32_MAX },
};

uintptr_t *cpu_pc(ucontext_t *context)
{
	return (uintptr_t *)&context->uc_mcontext.gregs[REG_RIP];
}

uint32_t cpu_page_index(unsigned reg)
{
	return 1 + (reg < GENERAL ? reg : FIXED + reg - GENERAL + (reg - GENERAL >= SLOTS));
}

bool cpu_grants_access(const struct perf_event_attr *attr)
{
	(void)attr;
	return true;
}

void cpu_read_counter(void)
{
	__asm__ volatile("rdpmc" : : "c"(0) : "rax", "rdx", "memory");
}

bool cpu_decode_read(ucontext_t *context, unsigned *reg)
{
	const unsigned char *code = (void *)*cpu_pc(context);
	uint32_t index = (uint32_t)context->uc_mcontext.gregs[REG_RCX] + 1;

	for (*reg = 0; *reg < cpu.registers && cpu_page_index(*reg) != index;)
		++*reg;
	return code[0] == 0x0f && code[1] == 0x33;
}

void cpu_finish_read(ucontext_t *context, uint64_t value)
{
	greg_t *registers = context->uc_mcontext.gregs;

	registers[REG_RAX] = (uint32_t)value;
	registers[REG_RDX] = (greg_t)(value >> 32);
	*cpu_pc(context) += 2;
	/* An instruction that faults raises no trap of its own. */
	if (registers[REG_EFL] & TRAP_FLAG) {
		registers[REG_EFL] &= ~TRAP_FLAG;
		step_arrive(context);
	}
}

uintptr_t cpu_return_address(ucontext_t *context)
{
	return *(uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}

void cpu_step(ucontext_t *context)
{
	context->uc_mcontext.gregs[REG_EFL] |= TRAP_FLAG;
}

void cpu_stop(ucontext_t *context, const siginfo_t *info)
{
	context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
	/* In an rseq critical section, the kernel has moved the thread on to the abort handler. */
	*cpu_pc(context) -= info->si_code == SI_KERNEL && step_is_breakpoint(*cpu_pc(context) - 1);
}

void cpu_loop(uint64_t rounds)
{
	__asm__ volatile("1: dec %0\n\tjnz 1b" : "+r"(rounds) : : "cc", "memory");
}
