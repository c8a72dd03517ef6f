/* SPDX-License-Identifier: MIT */
/* What the files of the preloaded object share. */
#ifndef SMI_HOOK_PRELOAD_H
#define SMI_HOOK_PRELOAD_H

#include "arch/thunk.h"
#include "hook/hook.h"

/* calls.c. Maps the table of frames. Returns 0 or an errno value. */
int smi_hook_map_frames(void);
/* From now on, a call whose frame is in use runs unwrapped, and is counted as dropped. */
void smi_hook_expect_copied_stacks(void);

/* modules.c. Wraps the functions of new modules, and forgets the modules that are gone. */
void smi_hook_scan(void);
/* Arranges that an ending thread's last calls do not open counters that nobody would close. */
void smi_hook_thread_ends(void);

/* patch.c */
struct smi_stubs {
	char *memory;
	size_t size;
};
/* Offers a module to selfmon, and applies the answer. Returns false if the connection is lost. */
bool smi_hook_patch(int socket, const struct smi_module_offer *offer, struct smi_stubs *stubs);

#endif
