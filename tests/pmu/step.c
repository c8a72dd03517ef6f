/* SPDX-License-Identifier: MIT */
#include "tests/pmu/step.h"

#include <link.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/base.h"
#include "tests/pmu/cpu.h"

static struct range {
	uintptr_t start, length;
} texts[8];
static size_t text_count;

static struct breakpoint {
	volatile unsigned char *address;
	uint32_t code;
} breakpoints[2];
static size_t breakpoint_count;

static struct run {
	uintptr_t end, *addresses;
	size_t count, room;
	uintptr_t target;
	unsigned passes_left;
	void (*interrupt)(ucontext_t *context);
} run;

bool step_can_break_at(uintptr_t pc)
{
	for (size_t i = 0; i < text_count; i++)
		if (pc - texts[i].start < texts[i].length)
			return true;
	return false;
}

static uint32_t swap_code(volatile unsigned char *address, uint32_t code)
{
	uint32_t old;

	if (cpu.breakpoint_bytes == 1) {
		old = *address;
		*address = (unsigned char)code;
	} else {
		old = *(volatile uint32_t *)(uintptr_t)address;
		*(volatile uint32_t *)(uintptr_t)address = code;
	}
	__builtin___clear_cache((char *)(uintptr_t)address, (char *)(uintptr_t)address + 4);
	return old;
}

void step_break_at(uintptr_t pc)
{
	struct breakpoint *breakpoint = &breakpoints[breakpoint_count++];

	breakpoint->address = (void *)pc;
	breakpoint->code = swap_code(breakpoint->address, cpu.breakpoint);
}

bool step_is_breakpoint(uintptr_t pc)
{
	for (size_t i = 0; i < breakpoint_count; i++)
		if ((uintptr_t)breakpoints[i].address == pc)
			return true;
	return false;
}

static void clear_breakpoints(void)
{
	while (breakpoint_count) {
		breakpoint_count--;
		swap_code(breakpoints[breakpoint_count].address,
			  breakpoints[breakpoint_count].code);
	}
}

static void trace(ucontext_t *context, uintptr_t pc)
{
	if (!run.end)
		run.end = cpu_return_address(context);
	if (pc == run.end)
		return;
	if (!step_can_break_at(pc) || pc == (uintptr_t)syscall || pc == (uintptr_t)read ||
	    pc == (uintptr_t)ioctl) {
		step_break_at(cpu_return_address(context));
		return;
	}
	if (run.count < run.room)
		run.addresses[run.count] = pc;
	run.count++;
	cpu_step(context);
}

void step_arrive(ucontext_t *context)
{
	uintptr_t pc = *cpu_pc(context);

	clear_breakpoints();
	if (!run.interrupt)
		trace(context, pc);
	else if (pc != run.target)
		step_break_at(run.target);
	else if (--run.passes_left)
		cpu_step(context);
	else
		run.interrupt(context);
}

static void on_trap(int signal, siginfo_t *info, void *context)
{
	(void)signal;
	cpu_stop(context, info);
	step_arrive(context);
}

static int unprotect(struct dl_phdr_info *object, size_t size, void *unused)
{
	uintptr_t page_mask = (uintptr_t)getpagesize() - 1;

	(void)size, (void)unused;
	/* The program comes first. */
	if (text_count && !strstr(object->dlpi_name, "libselfmon"))
		return 0;
	for (size_t i = 0; i < object->dlpi_phnum && text_count < SMI_LENGTH(texts); i++) {
		const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
		uintptr_t start = object->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
			continue;
		if (mprotect((void *)(start & ~page_mask), segment->p_memsz + (start & page_mask),
			     PROT_READ | PROT_WRITE | PROT_EXEC))
			return -1;
		texts[text_count++] = (struct range){ start, segment->p_memsz };
	}
	return 0;
}

const char *step_start(void)
{
	struct sigaction action = { .sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_NODEFER };

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
	return "a sanitizer's instructions are not those that ship";
#endif
	if (!cpu.registers)
		return "the stepper does not know the generic backend's CPU";
	text_count = 0;
	if (dl_iterate_phdr(unprotect, NULL))
		return "the system does not let a program set breakpoints in itself";
	sigaction(SIGTRAP, &action, NULL);
	return NULL;
}

static void call(step_function *function, void *argument, uintptr_t first_stop)
{
	/* Link-time optimisation would inline it, and so run a copy without the breakpoint. */
	step_function *volatile opaque = function;

	step_break_at(first_stop);
	opaque(argument);
	clear_breakpoints();
}

size_t step_trace(step_function *function, void *argument, uintptr_t *addresses, size_t room)
{
	run = (struct run){ .addresses = addresses, .room = room };
	call(function, argument, (uintptr_t)function);
	return run.count;
}

bool step_interrupt(step_function *function, void *argument, uintptr_t address, unsigned nth,
		    void (*interrupt)(ucontext_t *context))
{
	run = (struct run){ .target = address, .passes_left = nth, .interrupt = interrupt };
	call(function, argument, address);
	return !run.passes_left;
}
