/* SPDX-License-Identifier: MIT */
/* Takes over the counter instruction and the thread's rseq area. */
#include <signal.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <linux/rseq.h>
#include <selfmon/arch/select.h>

#include "tests/pmu/cpu.h"
#include "tests/pmu/kernel.h"

enum {
	DEAR_TRAP_NS = 200000,
	RSEQ_BYTES = 32
};

extern const ptrdiff_t __rseq_offset __attribute__((weak));
extern const unsigned __rseq_size __attribute__((weak));

bool play_is_on;
static struct sigaction previous;
static struct rseq *rseq;

unsigned play_registers(void)
{
	return cpu.registers;
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
	unsigned reg;

	(void)info;
	if (!cpu_decode_read(context, &reg)) {
		/* A true crash, which happens again with the handler that it is meant for. */
		sigaction(signal, &previous, NULL);
		return;
	}
	play.traps++;
	play.faults += reg >= play.machine.cores[play.core].registers;
	if (play.machine.dear_trap)
		play_spin(DEAR_TRAP_NS);
	cpu_finish_read(context, play_register_value(reg));
}

static long register_rseq(struct rseq *area, int flags)
{
	return play_real_syscall(SYS_rseq, (long)area,
				 __rseq_size > RSEQ_BYTES ? __rseq_size : RSEQ_BYTES, flags,
				 cpu.rseq_signature);
}

/* The real kernel would abort every critical section, at the trap inside it. */
static void take_over_rseq(void)
{
	struct rseq *area;

	if (!&__rseq_size || !__rseq_size)
		return;
	area = (struct rseq *)(selfmon_arch_thread_pointer() + (uintptr_t)__rseq_offset);
	if (register_rseq(area, RSEQ_FLAG_UNREGISTER))
		return;
	rseq = area;
	rseq->cpu_id = 0;
}

void play_preempt(ucontext_t *context)
{
	/* Old headers make a union of this word. */
	const struct rseq_cs **word = rseq ? (void *)&rseq->rseq_cs : NULL;
	const struct rseq_cs *section = word ? *word : NULL;
	uint32_t signature;

	if (!section)
		return;
	__builtin_memcpy(&signature, (char *)(uintptr_t)section->abort_ip - 4, sizeof(signature));
	/* For any of these the kernel kills the process. */
	if (section->version || section->flags || signature != cpu.rseq_signature ||
	    section->abort_ip - section->start_ip < section->post_commit_offset)
		abort();
	*word = NULL;
	if (*cpu_pc(context) - section->start_ip < section->post_commit_offset) {
		*cpu_pc(context) = section->abort_ip;
		play.aborts++;
	}
}

static void set_machine(const struct play_machine *machine)
{
	play = (struct play){ .machine = machine ? *machine : (struct play_machine){ 0 } };
	if (!play.machine.counters)
		play.machine.counters = 6;
	if (!play.machine.width)
		play.machine.width = 48;
	for (unsigned core = 0; core < PLAY_CORE_TYPES; core++)
		if (!play.machine.cores[core].registers)
			play.machine.cores[core].registers = cpu.registers;
}

/* ARM64 leaves the registers open until an event that has not asked for them is started. */
static void close_registers(void)
{
	const struct perf_event_attr cycles = { .size = sizeof(cycles), .exclude_kernel = 1 };
	long fd = syscall(SYS_perf_event_open, &cycles, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	if (fd >= 0)
		close((int)fd);
}

const char *play_start(const struct play_machine *machine)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER };

	if (!cpu.registers)
		return "the generic backend has no counter instruction";
	play_stop();
	close_registers();
	set_machine(machine);
	play_calibrate();
	play_reset_schedule();
	sigaction(cpu.trap_signal, &action, &previous);
	take_over_rseq();
	play_is_on = true;
	cpu_read_counter();
	play.strays = 0;
	if (play.traps--)
		return NULL;
	play_stop();
	return "the counter instruction does not trap here, so it cannot be played";
}

void play_stop(void)
{
	if (!play_is_on)
		return;
	play_is_on = false;
	sigaction(cpu.trap_signal, &previous, NULL);
	if (rseq) {
		rseq->cpu_id = (uint32_t)RSEQ_CPU_ID_UNINITIALIZED;
		register_rseq(rseq, 0);
	}
	rseq = NULL;
}
