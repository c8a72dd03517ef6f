/* SPDX-License-Identifier: MIT */
/*
 * MADV_WIPEONFORK does the job for every kind of fork. gVisor and kernels before 4.14 lack it.
 * There the mappings are kept in a list, and a handler of fork() wipes them in the child.
 */
#include "base/wiped.h"

#include <pthread.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/thread.h"

/* This lies in a page of its own, after the memory that it describes. */
struct entry {
	struct entry *next;
	void *memory;
	size_t wiped_bytes;
};

/* Each change is one store, so a child gets a whole list whenever another thread forks. */
static struct entry *entries;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void wipe_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	for (const struct entry *entry = entries; entry; entry = entry->next)
		madvise(entry->memory, entry->wiped_bytes, MADV_DONTNEED);
}

static void add_entry(struct entry *entry, void *memory, size_t wiped_bytes)
{
	static bool has_handler;

	SMI_LOCKED(&lock);
	has_handler = has_handler || !pthread_atfork(NULL, NULL, wipe_in_child);
	*entry = (struct entry){ entries, memory, wiped_bytes };
	__atomic_store_n(&entries, entry, __ATOMIC_RELEASE);
}

static bool remove_entry(const void *memory)
{
	struct entry **link = &entries, *found;

	SMI_LOCKED(&lock);
	while ((found = *link) && found->memory != memory)
		link = &found->next;
	if (found)
		SMI_STORE(*link, found->next);
	return found;
}

static void *map(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (memory != MAP_FAILED)
		return memory;
	smi_set_static_error("there is no memory for a counter or a region");
	return NULL;
}

size_t smi_whole_pages(size_t bytes)
{
	return smi_round_up(bytes, (size_t)getpagesize());
}

void *smi_map_wiped(size_t bytes, size_t wiped_bytes)
{
	void *memory = map(bytes);

	if (!memory || !madvise(memory, wiped_bytes, MADV_WIPEONFORK))
		return memory;
	munmap(memory, bytes);
	bytes = smi_whole_pages(bytes);
	memory = map(bytes + sizeof(struct entry));
	if (memory)
		add_entry((struct entry *)((uintptr_t)memory + bytes), memory, wiped_bytes);
	return memory;
}

void smi_unmap_wiped(void *memory, size_t bytes)
{
	if (SMI_LOAD(entries) && remove_entry(memory))
		bytes = smi_whole_pages(bytes) + sizeof(struct entry);
	munmap(memory, bytes);
}

void *smi_map_wiped_once(void **place, size_t bytes)
{
	void *known = __atomic_load_n(place, __ATOMIC_ACQUIRE);
	void *made = known ? NULL : smi_map_wiped(bytes, bytes);

	if (!made)
		return known;
	if (__atomic_compare_exchange_n(place, &known, made, false, __ATOMIC_ACQ_REL,
					__ATOMIC_ACQUIRE))
		return made;
	smi_unmap_wiped(made, bytes);
	return known;
}
