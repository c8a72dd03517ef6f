/* SPDX-License-Identifier: MIT */
/*
 * Regions around wrapped functions. A caller that knows its callee keeps values in any register
 * that the callee leaves alone, so these calls preserve all vector and floating-point state.
 */
#ifndef SMI_REGION_REGION_H
#define SMI_REGION_REGION_H

#include <selfmon/region.h>

#include "base/base.h"
#include "region/records.h"

struct smi_wrapped {
	struct selfmon_site site;
	const char *name;
	/* The library may call it too, so a call that finds the recorder held is no loss. */
	bool serves_library;
};

/* Call this before the others. It needs no constructor to have run. */
SMI_SHARED void smi_wrapped_prepare(void);

/*
 * Begins a call whose caller has this stack pointer. Returns NULL if there is no call to end.
 * Without a scope, the call is counted as dropped.
 */
SMI_SHARED struct selfmon_scope *smi_wrapped_begin(struct smi_wrapped *function,
						   struct selfmon_scope *scope, uintptr_t stack);
SMI_SHARED void smi_wrapped_end(struct selfmon_scope *scope, uintptr_t stack);

/* Runs some work on a stack of its own, without signals, and charges it to no region. */
SMI_SHARED void smi_wrapped_aside(void (*work)(void), uintptr_t stack);

/* Runs a short function, whose own wrapped calls are ignored. */
SMI_SHARED void smi_wrapped_run(void (*work)(void));

#endif
