/* SPDX-License-Identifier: MIT */
/*
 * A plugin that links the static library takes a copy of it along when it is unloaded. That copy
 * has to give everything back. At exit it must not, as other threads may still be using it.
 */
#ifndef SMI_UNLOAD_H
#define SMI_UNLOAD_H

#include "base/base.h"

/* The report at the end comes after the program's destructors, and the release after that. */
#define SMI_AT_END __attribute__((destructor(102)))
#define SMI_AT_UNLOAD __attribute__((destructor(101)))

/* Whether dlclose() can take this copy of the library away. */
SMI_SHARED bool smi_may_unload(void);

/* Whether it is known to be doing so now. Only the two kinds of destructor above may ask. */
SMI_SHARED bool smi_is_unloading(void);

#endif
