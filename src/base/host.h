/* SPDX-License-Identifier: MIT */
/* What this process runs inside. */
#ifndef SMI_HOST_H
#define SMI_HOST_H

#include <stdbool.h>

#include "base/base.h"

/* Returns the hypervisor's name, "yes" if there is one with no known name, or NULL. */
SMI_SHARED const char *smi_hypervisor(void);

bool smi_in_container(void);

#endif
