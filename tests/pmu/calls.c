/* SPDX-License-Identifier: MIT */
/* The played kernel's system calls, in place of the C library's. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "tests/pmu/kernel.h"

#define INTERPOSED __attribute__((visibility("default")))

/* Finds the function that this file hides. */
#define REAL(name)                                                                                 \
	({                                                                                         \
		static void *found;                                                                \
		if (!__atomic_load_n(&found, __ATOMIC_RELAXED))                                    \
			__atomic_store_n(&found, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);       \
		(__typeof__(&(name)))__atomic_load_n(&found, __ATOMIC_RELAXED);                    \
	})

enum {
	FILE_PAGES = 1025,
	/* The library compares the two paths at its first reads, and is to find read(2) dearer. */
	SLOW_READS = 16,
	SLOW_READ_NS = 1000000
};

static long fail(int error)
{
	errno = error;
	return -1;
}

static ino_t inode_of(int fd)
{
	struct stat file;

	return fstat(fd, &file) ? 0 : file.st_ino;
}

static struct play_event *event_of(long fd)
{
	int saved_errno = errno;
	ino_t inode = play_is_on && fd >= 0 ? inode_of((int)fd) : 0;

	errno = saved_errno;
	PLAY_FOR_EACH(event)
		if (inode && event->inode == inode)
			return event;
	return NULL;
}

static bool is_played(const struct perf_event_attr *attr)
{
	return play_is_on && attr && attr->type != PERF_TYPE_SOFTWARE &&
	       attr->type != PERF_TYPE_TRACEPOINT && attr->type != PERF_TYPE_BREAKPOINT;
}

static unsigned core_of(const struct perf_event_attr *attr)
{
	bool generic = attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_HW_CACHE;
	uint32_t type = generic ? (uint32_t)(attr->config >> 32) : attr->type;

	return type && type == play.machine.cores[1].type;
}

/* As ARM's driver does, it overlooks a leader that is disabled and not to be enabled by an exec. */
static bool is_full(const struct play_event *leader)
{
	bool overlooked = !leader->enabled && !leader->attr.enable_on_exec;

	return play_group_size(leader) - overlooked >= play.machine.counters;
}

static int refusal(const struct perf_event_attr *attr, int group, const struct play_event *leader)
{
	if (attr->type == PERF_TYPE_HARDWARE &&
	    play.machine.cores[core_of(attr)].lacks >> (attr->config & 63) & 1)
		return ENOENT;
	if (play.machine.mediated && !attr->exclude_guest)
		return EOPNOTSUPP;
	if (play.machine.ibs && attr->precise_ip && (attr->exclude_guest || attr->exclude_hv))
		return EINVAL;
	if (group >= 0 &&
	    (!leader || attr->pinned || leader->core != core_of(attr) || is_full(leader)))
		return EINVAL;
	return 0;
}

static long open_event(const struct perf_event_attr *attr, int group, unsigned long flags)
{
	static uint64_t last_id = 1000;
	struct play_event *leader = event_of(group), *event = play.events;
	int fd, error = refusal(attr, group, leader);
	void *page = MAP_FAILED;

	while (event < play.events + PLAY_MAX_EVENTS && event->page)
		event++;
	if (error || event == play.events + PLAY_MAX_EVENTS)
		return fail(error ? error : EMFILE);
	fd = memfd_create("played event", flags & PERF_FLAG_FD_CLOEXEC ? MFD_CLOEXEC : 0);
	if (fd < 0)
		return -1;
	if (!ftruncate(fd, (off_t)FILE_PAGES * getpagesize()))
		page = mmap(NULL, sizeof(*event->page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (page == MAP_FAILED) {
		close(fd);
		return fail(ENOMEM);
	}
	play_update_times();
	*event = (struct play_event){ .attr = *attr,
				      .leader = leader ? leader : event,
				      .page = page,
				      .inode = inode_of(fd),
				      .id = ++last_id,
				      .core = core_of(attr),
				      .enabled = !attr->disabled };
	if (event >= play_events_end)
		play_events_end = event + 1;
	play_place_events();
	return fd;
}

static uint64_t *put_identity(uint64_t *out, const struct play_event *event, uint64_t format)
{
	if (format & PERF_FORMAT_ID)
		*out++ = event->id;
	if (format & PERF_FORMAT_LOST)
		*out++ = 0;
	return out;
}

static long read_event(const struct play_event *event, uint64_t *buffer, size_t size)
{
	static unsigned long traps_seen, slow_reads;
	uint64_t format = event->attr.read_format, words[3 + 3 * PLAY_MAX_EVENTS], *end = words;
	bool group = format & PERF_FORMAT_GROUP;

	if (play.traps != traps_seen && !play.machine.dear_trap && slow_reads++ < SLOW_READS)
		play_spin(SLOW_READ_NS);
	traps_seen = play.traps;
	play.reads++;
	if (event->failed)
		return 0;
	play_update_times();
	*end++ = group ? play_group_size(event->leader) : event->count;
	if (format & PERF_FORMAT_TOTAL_TIME_ENABLED)
		*end++ = event->enabled_ns;
	if (format & PERF_FORMAT_TOTAL_TIME_RUNNING)
		*end++ = event->running_ns + play.machine.excess_ns;
	if (!group)
		end = put_identity(end, event, format);
	PLAY_FOR_EACH(member) {
		if (group && member->leader == event->leader) {
			*end++ = member->count;
			end = put_identity(end, member, format);
		}
	}
	if ((size_t)(end - words) > size / sizeof(*words))
		return fail(ENOSPC);
	/* Not by memcpy(), on whose way there may be a breakpoint. */
	for (volatile uint64_t *word = words; word < end; word++)
		*buffer++ = *word;
	return (end - words) * (long)sizeof(*words);
}

static int control_event(struct play_event *event, unsigned long request, void *argument)
{
	if (request == PERF_EVENT_IOC_ID) {
		*(uint64_t *)argument = event->id;
		return 0;
	}
	if (request != PERF_EVENT_IOC_ENABLE && request != PERF_EVENT_IOC_DISABLE)
		return (int)fail(ENOTTY);
	play_update_times();
	event->enabled = request == PERF_EVENT_IOC_ENABLE;
	event->failed &= !event->enabled;
	play_place_events();
	return 0;
}

/* The played kernel has one mapping of the page itself. */
static bool is_mapped(const struct play_event *event)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	char line[512], inode[32];
	int mappings = 0;

	snprintf(inode, sizeof(inode), " %lu ", (unsigned long)event->inode);
	while (maps && fgets(line, sizeof(line), maps))
		mappings += strstr(line, inode) && strstr(line, "played event");
	if (maps)
		fclose(maps);
	return mappings > 1;
}

/* selfmon moves a descriptor up by duplicating it, and then closes the old one. */
static bool has_other_descriptor(const struct play_event *event, int fd)
{
	const int starts[] = { FD_SETSIZE, (int)(sysconf(_SC_OPEN_MAX) / 2) };

	for (size_t i = 0; i < sizeof(starts) / sizeof(*starts); i++)
		for (int other = starts[i]; fd < starts[i] && other < starts[i] + PLAY_MAX_EVENTS;
		     other++)
			if (inode_of(other) == event->inode)
				return true;
	return false;
}

static void close_event(struct play_event *event)
{
	play_update_times();
	munmap(event->page, sizeof(*event->page));
	event->page = NULL;
	PLAY_FOR_EACH(member)
		if (member->leader == event)
			member->leader = member;
	play_place_events();
}

long play_real_syscall(long number, long a, long b, long c, long d)
{
	return REAL(syscall)(number, a, b, c, d);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's are reserved */

/* Like the real one, it takes six arguments however many were passed. */
INTERPOSED __attribute__((no_sanitize("address"))) long syscall(long number, ...)
{
	va_list list;
	long a[6];

	va_start(list, number);
	for (int i = 0; i < 6; i++)
		a[i] = va_arg(list, long);
	va_end(list);
	if (number == SYS_perf_event_open && is_played((void *)a[0]))
		return open_event((void *)a[0], (int)a[3], (unsigned)a[4]);
	if (number == SYS_read && event_of(a[0]))
		return read_event(event_of(a[0]), (void *)a[1], (size_t)a[2]);
	return REAL(syscall)(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

INTERPOSED ssize_t read(int fd, void *buffer, size_t size)
{
	return event_of(fd) ? read_event(event_of(fd), buffer, size) : REAL(read)(fd, buffer, size);
}

INTERPOSED int ioctl(int fd, smi_ioctl_request request, ...)
{
	va_list list;
	void *argument;

	va_start(list, request);
	argument = va_arg(list, void *);
	va_end(list);
	return event_of(fd) ? control_event(event_of(fd), (unsigned)request, argument)
			    : REAL(ioctl)(fd, request, argument);
}

INTERPOSED int close(int fd)
{
	struct play_event *event = event_of(fd);

	/* An event that a mapping keeps alive stays until the next play_start(). */
	if (event && !play.machine.forked && !has_other_descriptor(event, fd) &&
	    !(event->enabled && is_mapped(event)))
		close_event(event);
	return REAL(close)(fd);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
