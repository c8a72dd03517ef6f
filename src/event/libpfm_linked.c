/* SPDX-License-Identifier: MIT */
#include "event/libpfm.h"

#define ENTRY(name) .name = (name),

const struct smi_libpfm smi_libpfm_linked = { SMI_LIBPFM_FUNCTIONS(ENTRY) };
