/* SPDX-License-Identifier: MIT */
#include "arch/registers.h"

const struct smi_register_set smi_register_set = { .count = 0 };

uint64_t smi_strip_signature(uint64_t address)
{
	return address;
}
