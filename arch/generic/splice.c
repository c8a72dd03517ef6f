/* SPDX-License-Identifier: MIT */
#include "arch/splice.h"

const enum selfmon_isa smi_arch_splice_isa = SELFMON_ISA_OTHER;
const uint64_t smi_arch_splice_reach = 0;

const char *smi_arch_splice(const struct smi_code *segment, struct smi_splice *splice)
{
	(void)segment, (void)splice;
	return SMI_UNMOVABLE;
}

void smi_arch_find_references(const struct smi_code *segments, size_t count,
			      const struct smi_code *code, smi_reference_visitor *visit,
			      void *context)
{
	(void)segments, (void)count, (void)code, (void)visit, (void)context;
}

bool smi_arch_reads_return_address(const struct smi_code *function, smi_frame_test *is_frame,
				   void *context)
{
	(void)function, (void)is_frame, (void)context;
	return false;
}
