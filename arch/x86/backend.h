/* SPDX-License-Identifier: MIT */
/* The x86-64 backend; arch/arch.h has the contract. */
#ifndef SMI_ARCH_X86_BACKEND_H
#define SMI_ARCH_X86_BACKEND_H

#include <linux/perf_event.h>
#include <stdbool.h>

#include <selfmon/arch/x86.h>

#define SMI_ARCH_FUNCTION_ENTRY "endbr64\n"
#define SMI_ARCH_INSTRUCTION "rdpmc"
#define SMI_ARCH_CLOCKSOURCE "tsc"
#define SMI_ARCH_RSEQ_SIGNATURE 0x53053053

static inline uint64_t smi_arch_ticks(void)
{
	uint64_t low, high;

	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high));
	return high << 32 | low;
}

static inline uint64_t smi_arch_tick_hz(void)
{
	return 0;
}

static inline void smi_arch_fence(void)
{
	__asm__ volatile("lfence" ::: "memory");
}

static inline void smi_arch_request_access(struct perf_event_attr *attr)
{
	(void)attr;
}

static inline bool smi_arch_counter_bind(struct selfmon_arch_counter *counter, uint32_t index,
					 unsigned width, uint64_t offset)
{
	const uint32_t fixed = 1U << 30, slots = fixed | 3, number = index - 1;

	/*
	 * Intel's slots counter is refused, because read(2) zeroes it without updating the page. So
	 * is the top-down metrics register, whose number has another bit set.
	 */
	if ((number & ~fixed) >= 32 || number == slots || width - 1 >= 64)
		return false;
	counter->number = number;
	counter->sign = UINT64_C(1) << (width - 1);
	counter->mask = UINT64_MAX >> (64 - width);
	counter->offset = offset - counter->sign;
	return true;
}

static inline uint64_t smi_arch_counter_read_rseq(const struct selfmon_arch_counter *counter,
						  const uint32_t *lock, uint32_t expected,
						  uint64_t *rseq_word, uint32_t *lock_sum)
{
	uint64_t low, high;

	/* Together with the three bytes before it, the signature forms a ud1 instruction. */
	__asm__ volatile(".pushsection .data.rel.ro, \"aw\"\n"
			 ".balign 32\n"
			 "9:	.long 0, 0\n"
			 "	.quad 1f, 2f - 1f, 3f\n"
			 ".popsection\n"
			 "	lea 9b(%%rip), %%rax\n"
			 "	mov %%rax, %[word]\n"
			 "1:	cmp %[expected], %[lock]\n"
			 "	jne 3f\n"
			 "	rdpmc\n"
			 "2:	jmp 4f\n"
			 "	.byte 0x0f, 0xb9, 0x3d\n"
			 "	.long %c[signature]\n"
			 "3:	dec %[lock_sum]\n"
			 "4:"
			 : "=&a"(low),
			   "=&d"(high), [lock_sum] "+&r"(*lock_sum), [word] "=m"(*rseq_word)
			 : "c"(counter->number), [lock] "m"(*lock), [expected] "r"(expected),
			   [signature] "i"(SMI_ARCH_RSEQ_SIGNATURE)
			 : "cc", "memory");
	return selfmon_arch_counter_value(counter, counter->offset, low, high);
}

/* These rotations change nothing on a real CPU. Valgrind treats them as a request. */
static inline bool smi_arch_under_valgrind(void)
{
	const uint64_t request[6] = { SMI_VALGRIND_IS_RUNNING };
	uint64_t answer = 0;

	__asm__ volatile("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi\n\t"
			 "xchg %%rbx, %%rbx"
			 : "+d"(answer)
			 : "a"(request)
			 : "cc", "memory");
	return answer;
}

#endif
