/* SPDX-License-Identifier: MIT */
#include <dlfcn.h>

#include "event/libpfm.h"

#define FIND(name) (pfm->name = dlsym(library, #name)) &&

bool smi_libpfm_load(struct smi_libpfm *pfm)
{
	void *library = dlopen("libpfm.so.4", RTLD_NOW | RTLD_LOCAL);

	return library && SMI_LIBPFM_FUNCTIONS(FIND) true;
}
