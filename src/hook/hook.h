/* SPDX-License-Identifier: MIT */
/*
 * What the preloaded object and `selfmon run` say to each other. For each new module of a process:
 *
 *   1. The process sends a struct smi_module_offer. One without segments ends the conversation.
 *   2. selfmon sends a struct smi_module_needs. If that has no patches, the module is done.
 *   3. The process maps that memory near the module, and sends its address, or 0 to give up.
 *   4. selfmon sends the contents of the memory, and then the patches.
 *   5. The process sends an int32_t: 0, or the errno of the first patch that failed.
 */
#ifndef SMI_HOOK_HOOK_H
#define SMI_HOOK_HOOK_H

#include "region/region.h"

#define SMI_HOOK_FILE "libselfmon-hook.so"

enum {
	SMI_MAX_SEGMENTS = 16,
	SMI_MAX_PATCH = 8
};

struct smi_module_offer {
	uint64_t thunk, bias;
	int32_t obstacle; /* an errno value, if nothing can be wrapped in this process */
	bool at_start;    /* its code may be running, if there are other threads */
	bool has_text_relocations;
	uint16_t segment_count;
	struct smi_offered_segment {
		uint64_t address, size, executable;
	} segments[SMI_MAX_SEGMENTS];
};

struct smi_module_needs {
	uint64_t code_bytes, data_bytes; /* whole pages, the code first */
	uint64_t lowest, highest;        /* the addresses between which they have to lie */
	uint64_t patch_count;
	uint64_t copies_stacks; /* the module lets several coroutines use the same addresses */
};

struct smi_patch {
	uint64_t address, size; /* the size is 0 if the function is left alone after all */
	uint8_t before[SMI_MAX_PATCH], after[SMI_MAX_PATCH];
};

/* Some functions of the C library are wrapped only to learn when they are called. */
enum smi_role {
	SMI_MEASURED,
	SMI_MODULES_CHANGE,
	SMI_THREAD_ENDS,
	SMI_MINDS_CALLER
};

/* The record of a wrapped function, in the data of its module. */
struct smi_hooked {
	uintptr_t resume;
	enum smi_role role;
	struct smi_wrapped region;
};

#endif
