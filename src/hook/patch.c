/* SPDX-License-Identifier: MIT */
/* Puts the stubs of one module in place, and makes its functions jump to them. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/session.h"
#include "hook/preload.h"

enum {
	STEP = 1 << 16 /* a multiple of any size of page */
};

/* The address is a hint, so this never replaces a mapping. */
static char *map_at(uint64_t hint, size_t size, const struct smi_module_needs *needs)
{
	char *memory = mmap((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		return NULL;
	if ((uintptr_t)memory >= needs->lowest && (uintptr_t)memory + size <= needs->highest)
		return memory;
	munmap(memory, size);
	return NULL;
}

/* It looks below the module first, since the heap grows upwards from the end of a program. */
static char *map_near(uint64_t module, size_t size, const struct smi_module_needs *needs)
{
	char *memory = map_at(0, size, needs);
	size_t room = smi_round_up(size, STEP);

	for (uint64_t at = module / STEP * STEP; !memory && at > needs->lowest + room; at -= STEP)
		memory = map_at(at - room, size, needs);
	for (uint64_t at = needs->highest / STEP * STEP; !memory && at > module + room; at -= STEP)
		memory = map_at(at - room, size, needs);
	return memory;
}

/*
 * A write through /proc leaves the protection of the code as it is, branch protection included, and
 * brings the instruction cache up to date. Returns 0 or an errno value.
 */
static int apply(int memory, const struct smi_patch *patch)
{
	if (patch->size > SMI_MAX_PATCH ||
	    memcmp((void *)patch->address, patch->before, patch->size) != 0)
		return ESTALE;
	return pwrite(memory, patch->after, patch->size, (off_t)patch->address) < 0 ? errno : 0;
}

static bool receive_patches(int socket, const struct smi_module_needs *needs, char *code)
{
	struct smi_patch patch;
	bool connected = true;
	int32_t error = 0;
	int memory = -1;

	__builtin___clear_cache(code, code + needs->code_bytes);
	if (mprotect(code, needs->code_bytes, PROT_READ | PROT_EXEC) ||
	    (memory = open("/proc/self/mem", O_WRONLY | O_CLOEXEC)) < 0)
		error = errno;
	for (uint64_t i = 0; connected && i < needs->patch_count; i++) {
		connected = smi_session_receive(socket, &patch, sizeof(patch));
		if (connected && !error && patch.size)
			error = apply(memory, &patch);
	}
	if (memory >= 0)
		close(memory);
	return connected && smi_session_send(socket, &error, sizeof(error));
}

bool smi_hook_patch(int socket, const struct smi_module_offer *offer, struct smi_stubs *stubs)
{
	struct smi_module_needs needs;
	uint64_t address;
	size_t size;

	if (!smi_session_send(socket, offer, sizeof(*offer)) ||
	    !smi_session_receive(socket, &needs, sizeof(needs)))
		return false;
	if (needs.copies_stacks)
		smi_hook_expect_copied_stacks();
	if (!needs.patch_count)
		return true;
	size = needs.code_bytes + needs.data_bytes;
	stubs->memory = map_near(offer->segments[0].address, size, &needs);
	stubs->size = stubs->memory ? size : 0;
	address = (uintptr_t)stubs->memory;
	if (!smi_session_send(socket, &address, sizeof(address)))
		return false;
	return !address || (smi_session_receive(socket, stubs->memory, size) &&
			    receive_patches(socket, &needs, stubs->memory));
}
