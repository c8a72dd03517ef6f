/* SPDX-License-Identifier: MIT */
/* Where stacks come from: the calling thread, or a sample. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/uio.h>
#include <unistd.h>

#include "arch/registers.h"
#include "base/error.h"
#include "base/thread.h"

int smi_stack_finish_capture(struct selfmon_stack *stack, void *buffer, size_t size);

SMI_ARCH_DEFINE_CAPTURE(selfmon_stack_capture, smi_stack_finish_capture)

__attribute__((used)) int smi_stack_finish_capture(struct selfmon_stack *stack, void *buffer,
						   size_t size)
{
	const struct smi_register_set *set = &smi_register_set;
	struct iovec to = { buffer, size }, from = { NULL, size };
	int saved_errno = errno, error;
	ssize_t got;

	if (!set->count)
		return smi_fail_static(EOPNOTSUPP,
				       "stacks can be captured only on x86-64 and ARM64");
	stack->known = set->captured;
	stack->ip = smi_strip_signature(stack->registers[set->link]) - 1;
	stack->data = buffer;
	/* The kernel stops at the top of the stack, wherever that is, where memcpy would fault. */
	from.iov_base = (void *)(uintptr_t)stack->registers[set->stack_pointer];
	got = process_vm_readv(smi_thread_id(), &to, 1, &from, 1, 0);
	error = errno;
	errno = saved_errno;
	stack->size = got > 0 ? (size_t)got : 0;
	return got < 0 ? smi_fail_static(
				 error,
				 "cannot copy the stack: process_vm_readv failed or is forbidden")
		       : 0;
}

uint64_t selfmon_stack_sample_mask(void)
{
	return smi_register_set.sample_mask;
}

int selfmon_stack_from_sample(struct selfmon_stack *stack, uint64_t abi, const uint64_t *values,
			      const void *data, size_t size)
{
	const struct smi_register_set *set = &smi_register_set;

	if (abi != PERF_SAMPLE_REGS_ABI_64 || !set->count)
		return smi_fail_static(
			EOPNOTSUPP,
			"only samples of 64-bit user code on x86-64 and ARM64 can be unwound");
	for (unsigned column = 0; column < set->count; column++)
		stack->registers[column] = values[set->sample_index[column]];
	stack->known = ((uint64_t)1 << set->count) - 1;
	stack->ip = values[set->sample_ip];
	stack->data = data;
	stack->size = size;
	return 0;
}
