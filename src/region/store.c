/* SPDX-License-Identifier: MIT */
/*
 * Where the records of a process lie. They are in memory that a forked child finds zeroed, or under
 * `selfmon run` in slabs. A child would share the slabs, so it puts zeroes in their place before it
 * uses the library. The start of each recorder is always private, and tells it that it has to.
 */
#include <sys/mman.h>

#include "base/session.h"
#include "base/wiped.h"
#include "region/progress.h"
#include "region/records.h"
#include "region/store.h"

enum {
	/* Raise this when the meaning of the records changes, but not their sizes. */
	REVISION = 1,
	FIRST_SLAB_BYTES = 8 << 20,
	MAX_SLABS = 32
};

#define LAYOUT                                                                                     \
	((uint64_t)REVISION << 56 ^ (uint64_t)sizeof(struct smi_recorder) << 40 ^                  \
	 (uint64_t)sizeof(struct smi_recorders) << 32 ^ (uint64_t)sizeof(struct smi_track) << 24 ^ \
	 sizeof(struct smi_node_rest) << 16 ^ sizeof(struct smi_progress) << 8 ^                   \
	 sizeof(struct smi_description) ^ sizeof(struct smi_node))

/* A forked child finds this zeroed. */
struct anchor {
	struct smi_recorders *records;
	pthread_mutex_t lock;
	char *next, *end; /* what is left of the last slab */
	struct smi_recorders private_records;
};

static struct smi_beacon beacon = { SMI_BEACON_MAGIC, &beacon, PACKAGE_VERSION, LAYOUT, NULL };

/* A forked child keeps these. */
static struct slab {
	char *memory;
	size_t bytes;
} slabs[MAX_SLABS];
static size_t slab_count;

uint64_t smi_records_layout(void)
{
	return LAYOUT;
}

static void forget_slabs(void)
{
	for (; slab_count; slab_count--)
		(void)mmap(slabs[slab_count - 1].memory, slabs[slab_count - 1].bytes,
			   PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

static char *map_slab(int socket, size_t bytes)
{
	struct smi_slab_request request = { LAYOUT, bytes,
					    slab_count ? (uintptr_t)slabs->memory : 0 };
	int fd = smi_session_send(socket, &request, sizeof(request))
			 ? smi_session_receive_descriptor(socket)
			 : -1;
	char *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0), done;
	uint64_t address = (uintptr_t)memory;

	if (fd >= 0)
		close(fd);
	if (memory == MAP_FAILED)
		return NULL;
	if (smi_session_send(socket, &address, sizeof(address)) &&
	    smi_session_receive(socket, &done, 1))
		return memory;
	munmap(memory, bytes);
	return NULL;
}

/* Each slab is twice the one before. Pages that are never used cost nothing. */
static bool add_slab(struct anchor *anchor, size_t least)
{
	SMI_UNCANCELLED;
	size_t bytes = least + (slab_count ? 2 * slabs[slab_count - 1].bytes : FIRST_SLAB_BYTES);
	int socket = slab_count < MAX_SLABS ? smi_session_connect(NULL, SMI_WANT_MEMORY) : -1;
	char *memory = socket >= 0 ? map_slab(socket, bytes) : NULL;

	if (socket >= 0)
		close(socket);
	if (!memory)
		return false;
	slabs[slab_count] = (struct slab){ memory, bytes };
	__atomic_store_n(&slab_count, slab_count + 1, __ATOMIC_RELEASE);
	anchor->next = memory;
	anchor->end = memory + bytes;
	return true;
}

/* The caller holds the anchor's lock. */
static void *take_shared(struct anchor *anchor, size_t bytes)
{
	char *memory;

	bytes = smi_whole_pages(bytes);
	if (bytes > (size_t)(anchor->end - anchor->next) && !add_slab(anchor, bytes))
		return NULL;
	memory = anchor->next;
	anchor->next += bytes;
	for (size_t at = 0; at < bytes; at += smi_whole_pages(1))
		*(volatile char *)&memory[at] = 0;
	return memory;
}

static SMI_NOINLINE struct smi_recorders *create(void)
{
	SMI_KEEP_ERRNO;
	struct anchor *anchor = smi_map_wiped_once(&beacon.anchor, sizeof(*anchor));
	struct smi_recorders *records;

	if (!anchor)
		return NULL;
	SMI_LOCKED(&anchor->lock);
	if (anchor->records)
		return anchor->records;
	forget_slabs();
	records = take_shared(anchor, sizeof(*records));
	if (records)
		records->is_shared = true;
	__atomic_store_n(&anchor->records, records ? records : &anchor->private_records,
			 __ATOMIC_RELEASE);
	return anchor->records;
}

struct smi_recorders *smi_recorders(bool may_create)
{
	struct anchor *anchor = __atomic_load_n(&beacon.anchor, __ATOMIC_ACQUIRE);
	struct smi_recorders *records =
		anchor ? __atomic_load_n(&anchor->records, __ATOMIC_ACQUIRE) : NULL;

	return records || !may_create ? records : create();
}

/* If the session has ended or cannot be reached any more, the process goes on in private. */
void *smi_store_map(size_t bytes)
{
	struct anchor *anchor = beacon.anchor;
	void *memory = NULL;

	if (anchor->records->is_shared) {
		SMI_LOCKED(&anchor->lock);
		memory = take_shared(anchor, bytes);
	}
	return memory ? memory : smi_map_wiped(bytes, bytes);
}

static bool is_in_slab(const void *memory)
{
	for (size_t i = 0; i < __atomic_load_n(&slab_count, __ATOMIC_ACQUIRE); i++)
		if ((uintptr_t)memory - (uintptr_t)slabs[i].memory < slabs[i].bytes)
			return true;
	return false;
}

bool smi_store_make_private(void *page)
{
	static bool has_handler;

	if (!is_in_slab(page))
		return true;
	if (mmap(page, smi_whole_pages(1), PROT_READ | PROT_WRITE,
		 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE | MAP_FIXED, -1, 0) == MAP_FAILED)
		return false;
	if (madvise(page, smi_whole_pages(1), MADV_WIPEONFORK) && !has_handler)
		has_handler = !pthread_atfork(NULL, NULL, forget_slabs);
	return true;
}

void smi_store_unmap(void *memory, size_t bytes)
{
	if (!is_in_slab(memory))
		smi_unmap_wiped(memory, bytes);
}

void smi_store_release(void)
{
	for (size_t i = 0; i < slab_count; i++)
		munmap(slabs[i].memory, slabs[i].bytes);
	if (beacon.anchor)
		smi_unmap_wiped(beacon.anchor, sizeof(struct anchor));
}
