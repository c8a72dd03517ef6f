/* SPDX-License-Identifier: MIT */
#include "cli/run/memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include <selfmon/map.h>

#include "base/error.h"
#include "base/sysfs.h"

struct search {
	struct cli_memory *memory;
	uint64_t found;
	char other_version[sizeof(((struct smi_beacon *)0)->version) + 1];
	bool has_library;
};

void cli_memory_refresh(struct cli_memory *memory)
{
	for (size_t i = 0; i < CLI_BLOCKS; i++)
		memory->blocks[i].start = memory->blocks[i].end = 0;
}

/* Returns the number of bytes, which is short where the mapping ends. */
static size_t read_directly(struct cli_memory *memory, uint64_t address, void *bytes, size_t size)
{
	struct iovec here = { bytes, size }, there = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(memory->pid, &here, 1, &there, 1, 0);

	if (got < 0)
		memory->error = errno;
	return got < 0 ? 0 : (size_t)got;
}

/* What lies across two blocks is read by itself, so that its parts are of the same moment. */
bool cli_memory_read(void *context, uint64_t address, void *bytes, size_t size)
{
	struct cli_memory *memory = context;
	struct cli_block *block = &memory->blocks[address / CLI_BLOCK_BYTES % CLI_BLOCKS];
	uint64_t start = address - address % CLI_BLOCK_BYTES;

	if (block->start != start || !block->end) {
		block->start = start;
		block->end = start + read_directly(memory, start, block->bytes, CLI_BLOCK_BYTES);
	}
	if (address >= block->end || size > block->end - address)
		return read_directly(memory, address, bytes, size) == size;
	return memcpy(bytes, block->bytes + (address - start), size);
}

static bool read_beacon(struct cli_memory *memory, uint64_t address, struct smi_beacon *beacon)
{
	return read_directly(memory, address, beacon, sizeof(*beacon)) == sizeof(*beacon) &&
	       !memcmp(beacon->magic, SMI_BEACON_MAGIC, sizeof(beacon->magic)) &&
	       (uintptr_t)beacon->self == address;
}

bool cli_memory_follow_beacon(struct cli_memory *memory, uint64_t address, uint64_t *records)
{
	struct smi_beacon beacon;

	*records = 0;
	if (!read_beacon(memory, address, &beacon) || beacon.layout != smi_records_layout())
		return false;
	if (beacon.anchor)
		read_directly(memory, (uintptr_t)beacon.anchor, records, sizeof(void *));
	return true;
}

/* Returns whether this is a beacon that has records. */
static bool consider(struct search *search, uint64_t address)
{
	struct smi_beacon beacon;
	uint64_t records = 0;

	if (cli_memory_follow_beacon(search->memory, address, &records))
		search->found = address;
	else if (read_beacon(search->memory, address, &beacon))
		memcpy(search->other_version, beacon.version, sizeof(beacon.version));
	return records;
}

/* A beacon lies in the data of a file. It is aligned, so a block holds all of its first word. */
static int search_map(const struct selfmon_map *map, void *context)
{
	struct search *search = context;
	char *bytes = search->memory->blocks->bytes;
	size_t got = 1;

	search->has_library |= strstr(map->path, "/libselfmon.so") != NULL;
	if (!map->inode || map->shared || !(map->protection & PROT_WRITE))
		return 0;
	for (uint64_t at = map->start; got && at < map->end; at += got) {
		got = read_directly(search->memory, at, bytes,
				    smi_least(CLI_BLOCK_BYTES, map->end - at));
		for (size_t i = 0; i + sizeof(void *) <= got; i += sizeof(void *))
			if (!memcmp(bytes + i, SMI_BEACON_MAGIC, sizeof(void *)) &&
			    consider(search, at + i))
				return 1;
	}
	return 0;
}

static int explain_refusal(int pid)
{
	long scope = 0;

	smi_sysfs_read_long(&scope, "/proc/sys/kernel/yama/ptrace_scope");
	if (scope > 0)
		return smi_fail(
			EPERM,
			"Yama forbids reading process %d, as kernel.yama.ptrace_scope is %ld; "
			"start the program with `selfmon run`, or use sudo",
			pid, scope);
	return smi_fail(
		EPERM,
		"you may not trace process %d; start the program with `selfmon run`, or use sudo",
		pid);
}

int cli_memory_find_beacon(struct cli_memory *memory, uint64_t *address)
{
	struct search search = { .memory = memory };
	struct selfmon_machine *machine;
	int pid = (int)memory->pid, error = selfmon_machine_open_live(&machine, memory->pid, false);

	if (error)
		return error;
	memory->error = 0;
	selfmon_machine_for_each_map(machine, search_map, &search);
	selfmon_machine_close(machine);
	cli_memory_refresh(memory);
	*address = search.found;
	if (search.found)
		return 0;
	if (memory->error == EPERM)
		return explain_refusal(pid);
	if (*search.other_version || search.has_library)
		return smi_fail(
			EPROTO,
			"process %d has another version of the library (%s) than this command (%s)",
			pid, *search.other_version ? search.other_version : "an older one",
			selfmon_version());
	return smi_fail(ENODATA,
			"process %d has no regions; `selfmon run -f` makes them of its functions",
			pid);
}
