/* SPDX-License-Identifier: MIT */
#include "counter/migrations.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/wiped.h"
#include "event/event.h"

enum {
	RING_BYTES = 16384,
	CURSOR_BITS = 28
};

#define CURSOR_MASK (SMI_BIT(CURSOR_BITS) - 1)

/* Each context switch writes two records: one for going out, and one for coming in. */
struct record {
	struct perf_event_header header;
	uint32_t cpu, reserved;
};

static bool ask_scheduler(const struct smi_migration_log *log, const struct smi_thread_files *files,
			  uint64_t *total)
{
	if (!log->in_files ||
	    !smi_thread_file_number(files, "sched", "\nse.nr_migrations ", 0, total))
		return false;
	*total -= log->before;
	return true;
}

static uint64_t records_written(const struct smi_migration_log *log)
{
	return __atomic_load_n(&log->page->data_head, __ATOMIC_ACQUIRE) / sizeof(struct record);
}

static bool count_records(struct smi_migration_log *log, const struct smi_thread_files *files,
			  uint64_t *total)
{
	const struct record *ring =
		(const struct record *)((const char *)log->page + log->page->data_offset);
	uint64_t capacity = log->page->data_size / sizeof(*ring);
	uint64_t cursor = __atomic_load_n(&log->cursor, __ATOMIC_ACQUIRE);
	uint64_t end = records_written(log), start = end - ((end - cursor) & CURSOR_MASK);
	uint64_t count = cursor >> CURSOR_BITS, scheduler;

	for (uint64_t i = start ? start : 1; i < end && end - start < capacity; i++)
		count += ring[i % capacity].cpu != ring[(i - 1) % capacity].cpu;
	/* The head is read again, as the kernel may have overwritten records during the loop. */
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	if (records_written(log) - start + 2 >= capacity) {
		if (!ask_scheduler(log, files, &scheduler))
			return false;
		end = records_written(log);
		count = scheduler > cursor >> CURSOR_BITS ? scheduler : cursor >> CURSOR_BITS;
	}
	/* If another reader got further meanwhile, its cursor is as good. */
	__atomic_compare_exchange_n(&log->cursor, &cursor,
				    count << CURSOR_BITS | (end & CURSOR_MASK), false,
				    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
	*total = count;
	return true;
}

bool smi_migration_log_read(struct smi_migration_log *log, const struct smi_thread_files *files,
			    uint64_t *total)
{
	return log->page ? count_records(log, files, total) : ask_scheduler(log, files, total);
}

/* Mapped read-only, the ring overwrites itself. The mapping keeps the event alive. */
int smi_migration_log_open(struct smi_migration_log *log, const struct smi_thread_files *files)
{
	const struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_CPU,
		.exclude_kernel = 1,
		.watermark = 1,
		.sample_id_all = 1,
		.context_switch = 1,
		.wakeup_watermark = UINT32_MAX,
	};
	int fd = smi_open_attribute(&attr, -1);
	void *page;

	if (fd < 0)
		return fd;
	log->length = (size_t)getpagesize() + smi_whole_pages(RING_BYTES);
	page = mmap(NULL, log->length, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, 0);
	close(fd);
	log->page = page == MAP_FAILED ? NULL : page;
	log->in_files =
		smi_thread_file_number(files, "sched", "\nse.nr_migrations ", 0, &log->before);
	return log->page || log->in_files ? 0 : -EACCES;
}

void smi_migration_log_close(struct smi_migration_log *log)
{
	if (log->page)
		munmap((void *)log->page, log->length);
}
