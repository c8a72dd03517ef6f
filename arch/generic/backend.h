/* SPDX-License-Identifier: MIT */
/* The backend for any other CPU: it binds no counter and has no clock. See arch/arch.h. */
#ifndef SMI_ARCH_GENERIC_BACKEND_H
#define SMI_ARCH_GENERIC_BACKEND_H

#include <linux/perf_event.h>
#include <stdbool.h>
#include <stddef.h>

#include <selfmon/arch/generic.h>

#define SMI_ARCH_INSTRUCTION NULL
#define SMI_ARCH_CLOCKSOURCE "(none)"
#define SMI_ARCH_RSEQ_SIGNATURE 0

static inline uint64_t smi_arch_ticks(void)
{
	return 0;
}

static inline uint64_t smi_arch_tick_hz(void)
{
	return 0;
}

static inline void smi_arch_fence(void)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void smi_arch_request_access(struct perf_event_attr *attr)
{
	(void)attr;
}

static inline bool smi_arch_counter_bind(struct selfmon_arch_counter *counter, uint32_t index,
					 unsigned width, uint64_t offset)
{
	(void)counter, (void)index, (void)width, (void)offset;
	return false;
}

static inline uint64_t smi_arch_counter_read_rseq(const struct selfmon_arch_counter *counter,
						  const uint32_t *lock, uint32_t expected,
						  uint64_t *rseq_word, uint32_t *lock_sum)
{
	(void)counter, (void)lock, (void)expected, (void)rseq_word;
	--*lock_sum;
	return 0;
}

static inline bool smi_arch_under_valgrind(void)
{
	return false;
}

#endif
