/* SPDX-License-Identifier: MIT */
#include "cli/run/slabs.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/session.h"

/* Reading past the end of a file would be a SIGBUS, so its size has to be sealed. */
static bool holds(int fd, uint64_t bytes)
{
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat file;

	return seals >= 0 && seals & F_SEAL_SHRINK && !fstat(fd, &file) &&
	       (uint64_t)file.st_size >= bytes;
}

bool cli_slabs_add(struct cli_slabs *slabs, int fd, uint64_t address, uint64_t bytes)
{
	void *memory = slabs->count < SMI_LENGTH(slabs->at) && holds(fd, bytes)
			       ? mmap(NULL, bytes, PROT_READ, MAP_SHARED, fd, 0)
			       : MAP_FAILED;

	if (memory == MAP_FAILED) {
		close(fd);
		return false;
	}
	slabs->at[slabs->count++] = (struct cli_slab){ address, bytes, memory, fd };
	return true;
}

void cli_slabs_free(struct cli_slabs *slabs)
{
	for (; slabs->count; slabs->count--) {
		munmap(slabs->at[slabs->count - 1].memory, slabs->at[slabs->count - 1].bytes);
		close(slabs->at[slabs->count - 1].fd);
	}
}

static bool read_slabs(void *context, uint64_t address, void *bytes, size_t size)
{
	const struct cli_slabs *slabs = context;

	for (const struct cli_slab *slab = slabs->at; slab < slabs->at + slabs->count; slab++) {
		uint64_t offset = address - slab->address;

		if (offset < slab->bytes && size <= slab->bytes - offset)
			return memcpy(bytes, (const char *)slab->memory + offset, size);
	}
	return false;
}

struct smi_foreign cli_slabs_foreign(struct cli_slabs *slabs, pid_t pid)
{
	return (struct smi_foreign){
		.read = read_slabs, .context = slabs, .records = slabs->at->address, .pid = pid
	};
}

void cli_slabs_send(const struct cli_slabs *slabs, int socket)
{
	for (size_t i = 0; i < slabs->count; i++) {
		const uint64_t place[] = { slabs->at[i].address, slabs->at[i].bytes };

		if (!smi_session_send(socket, place, sizeof(place)) ||
		    !smi_session_send_descriptor(socket, slabs->at[i].fd))
			return;
	}
}

bool cli_slabs_receive(struct cli_slabs *slabs, int socket)
{
	uint64_t place[2];

	while (smi_session_receive(socket, place, sizeof(place)) &&
	       cli_slabs_add(slabs, smi_session_receive_descriptor(socket), place[0], place[1]))
		continue;
	return slabs->count;
}
