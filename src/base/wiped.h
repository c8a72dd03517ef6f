/* SPDX-License-Identifier: MIT */
/*
 * Memory that a forked child finds zeroed, so that it never takes its parent's state for its own.
 */
#ifndef SMI_WIPED_H
#define SMI_WIPED_H

#include "base/base.h"

/*
 * Maps zeroed memory and faults it in. A child finds the pages that hold the first wiped_bytes
 * zeroed again, and keeps the rest. On failure it returns NULL and sets the last error.
 */
SMI_SHARED void *smi_map_wiped(size_t bytes, size_t wiped_bytes);
SMI_SHARED void smi_unmap_wiped(void *memory, size_t bytes);

SMI_SHARED size_t smi_whole_pages(size_t bytes);

/* Returns *place, after filling it with such memory if it was NULL. Threads may race for it. */
SMI_SHARED void *smi_map_wiped_once(void **place, size_t bytes);

#endif
