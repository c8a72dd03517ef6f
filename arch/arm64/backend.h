/* SPDX-License-Identifier: MIT */
/* The ARM64 backend; arch/arch.h has the contract. */
#ifndef SMI_ARCH_ARM64_BACKEND_H
#define SMI_ARCH_ARM64_BACKEND_H

/* The table in stubs.S: for each width, the 31 event counters and then the cycle counter. */
#define SMI_ARM64_WIDTHS 32, 40, 48, 64
#define SMI_ARM64_COUNTERS 32
#define SMI_ARM64_STUB_BYTES 32
#define SMI_ARCH_RSEQ_SIGNATURE 0xd428bc00

#ifndef __ASSEMBLER__
#include <linux/perf_event.h>
#include <stdbool.h>

#include <selfmon/arch/arm64.h>

#define SMI_ARCH_FUNCTION_ENTRY "hint #34\n" /* bti c */
#define SMI_ARCH_INSTRUCTION "mrs"
#define SMI_ARCH_CLOCKSOURCE "arch_sys_counter"

extern const char smi_arm64_stubs[] __attribute__((visibility("hidden")));
/* This one is exported, because regions call it from libselfmon. */
extern const char smi_arm64_read_rseq[] __attribute__((visibility("default")));

static inline uint64_t smi_arch_ticks(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

static inline uint64_t smi_arch_tick_hz(void)
{
	uint64_t hz;

	__asm__ volatile("mrs %0, cntfrq_el0" : "=r"(hz));
	return hz;
}

static inline void smi_arch_fence(void)
{
	__asm__ volatile("isb" ::: "memory");
}

static inline void smi_arch_request_access(struct perf_event_attr *attr)
{
	attr->config1 |= 2; /* the PMU's `rdpmc` format field */
}

static inline bool smi_arch_counter_bind(struct selfmon_arch_counter *counter, uint32_t index,
					 unsigned width, uint64_t offset)
{
	static const unsigned char widths[] = { SMI_ARM64_WIDTHS };

	if (index - 1 >= SMI_ARM64_COUNTERS)
		return false;
	for (uintptr_t row = 0; row < sizeof(widths); row++) {
		if (widths[row] != width)
			continue;
		counter->offset = offset;
		counter->stub = (uintptr_t)smi_arm64_stubs +
				(row * SMI_ARM64_COUNTERS + index - 1) * SMI_ARM64_STUB_BYTES;
		return true;
	}
	return false;
}

static inline uint64_t smi_arch_counter_read_rseq(const struct selfmon_arch_counter *counter,
						  const uint32_t *lock, uint32_t expected,
						  uint64_t *rseq_word, uint32_t *lock_sum)
{
	uint64_t offset = counter->offset;
	uintptr_t bound = counter->stub;
	uint32_t sum_before = *lock_sum;
	register uint32_t lowered __asm__("x9") = sum_before;
	register const uint32_t *address __asm__("x10") = lock;
	register uint32_t wanted __asm__("x11") = expected;
	register uint64_t *word __asm__("x12") = rseq_word;
	register uintptr_t stub __asm__("x16") = bound;
	register uint64_t sum __asm__("x17") = offset;

	/* A linker's veneer may use x16 and x17, so the call goes by address. */
	__asm__ volatile("blr %[entry]"
			 : "+r"(sum), "+r"(stub), "+r"(lowered)
			 : "r"(address), "r"(wanted), "r"(word), [entry] "r"(smi_arm64_read_rseq)
			 : "x13", "x30", "cc", "memory");
	*lock_sum = lowered;
	return sum;
}

/* These rotations change nothing on a real CPU. Valgrind treats them as a request. */
static inline bool smi_arch_under_valgrind(void)
{
	const uint64_t request[6] = { SMI_VALGRIND_IS_RUNNING };
	register uint64_t answer __asm__("x3") = 0;
	register const uint64_t *arguments __asm__("x4") = request;

	__asm__ volatile("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51\n\t"
			 "ror x12, x12, #61; orr x10, x10, x10"
			 : "+r"(answer)
			 : "r"(arguments)
			 : "memory");
	return answer;
}

#endif
#endif
