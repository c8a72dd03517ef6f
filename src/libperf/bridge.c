/* SPDX-License-Identifier: MIT */
/* libperf opens, maps and closes the event; a selfmon evsel borrows its descriptor and page. */
#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <perf/evsel.h>
#include <perf/threadmap.h>

#include "arch/arch.h"
#include "base/error.h"
#include "base/thread.h"
#include "counter/counter.h"
#include "event/event.h"

#include <selfmon/libperf.h>

enum {
	OPEN_TRIES = 100
};

static struct selfmon_evsel *as_evsel(struct selfmon_libperf *reader)
{
	return (struct selfmon_evsel *)reader;
}

static bool is_descriptor_of(struct perf_evsel *evsel, int fd)
{
	struct perf_counts_values counts = { .id = 0 };
	uint64_t id;

	return !perf_evsel__read(evsel, 0, 0, &counts) &&
	       !ioctl(fd, (smi_ioctl_request)PERF_EVENT_IOC_ID, &id) && id == counts.id;
}

/*
 * libperf hides the descriptor, but a read from another thread needs it, as libperf's own would
 * touch the register. It is the lowest free one, unless another thread got in between.
 */
static int open_descriptor(struct perf_evsel *evsel, struct perf_thread_map *thread)
{
	for (int tries = 0; tries < OPEN_TRIES; tries++) {
		int fd = open("/", O_PATH | O_CLOEXEC), result;

		if (fd < 0)
			return -errno;
		close(fd);
		result = perf_evsel__open(evsel, NULL, thread);
		if (result)
			return result;
		if (is_descriptor_of(evsel, fd)) {
			fcntl(fd, F_SETFD, FD_CLOEXEC);
			return fd;
		}
		perf_evsel__close(evsel);
	}
	return -EINTR;
}

/* It is opened disabled, so that the counter is first programmed with the page in place. */
static int open_disabled(struct perf_evsel *evsel, const struct selfmon_event *event)
{
	struct perf_event_attr *attr = perf_evsel__attr(evsel);
	struct perf_thread_map *thread = perf_thread_map__new_dummy();
	bool disabled = attr->disabled;
	int fd;

	if (!thread)
		return smi_fail(ENOMEM, "cannot open \"%s\": %m", event->name);
	perf_thread_map__set_pid(thread, 0, 0);
	if (event->kind == SELFMON_EVENT_CORE)
		smi_arch_request_access(attr);
	/* With the caller's exclusions, an event that happens in the kernel may open and stay 0. */
	attr->exclude_user = event->attrs->exclude_user;
	attr->exclude_kernel = event->attrs->exclude_kernel;
	attr->exclude_hv = event->attrs->exclude_hv;
	attr->read_format &= ~(uint64_t)PERF_FORMAT_GROUP;
	attr->read_format |=
		PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING | PERF_FORMAT_ID;
	attr->disabled = 1;
	fd = open_descriptor(evsel, thread);
	attr->disabled = disabled;
	perf_thread_map__put(thread);
	if (fd >= 0)
		return fd;
	return smi_errno_of_status(selfmon_event_explain(event, -fd));
}

static int start(struct selfmon_evsel **out, struct perf_evsel *evsel,
		 const struct selfmon_event *event, int fd, int pages)
{
	int result = perf_evsel__mmap(evsel, pages);
	void *page = result ? NULL : perf_evsel__mmap_base(evsel, 0, 0);

	if (result && result != -EPERM)
		return smi_fail(-result, "perf_evsel__mmap failed: %m; was libperf_init() called, "
					 "and is the evsel unopened?");
	if (!perf_evsel__attr(evsel)->disabled && perf_evsel__enable(evsel))
		result = smi_fail(errno, "perf_evsel__enable failed: %m");
	else
		result = smi_evsel_borrow(out, event, fd, page, evsel);
	if (result)
		perf_evsel__munmap(evsel);
	return result;
}

int selfmon_libperf_open(struct selfmon_libperf **out, struct perf_evsel *evsel, int pages)
{
	SMI_UNCANCELLED;
	struct selfmon_event_list *list = NULL;
	struct selfmon_evsel *borrower = NULL;
	int result, fd;

	if (!out || !evsel)
		return smi_fail(EINVAL, "selfmon_libperf_open needs a place for the reader and an "
					"evsel, but got NULL");
	*out = NULL;
	if ((result = smi_check_pages(pages)) ||
	    (result = smi_check_attribute(perf_evsel__attr(evsel))) ||
	    (result = smi_event_list_from_attr(&list, perf_evsel__attr(evsel))))
		return result;
	fd = open_disabled(evsel, selfmon_event_list_at(list, 0));
	result = fd < 0 ? fd : start(&borrower, evsel, selfmon_event_list_at(list, 0), fd, pages);
	if (result && fd >= 0)
		perf_evsel__close(evsel);
	selfmon_event_list_free(list);
	*out = (struct selfmon_libperf *)borrower;
	return result;
}

/* Returns the evsel if it is libperf's to read, which it would do even with a lost descriptor. */
static struct perf_evsel *read_by_libperf(struct selfmon_libperf *reader)
{
	struct smi_loan loan = smi_evsel_loan(as_evsel(reader));

	if (loan.forked || loan.hardware || smi_evsel_lost_descriptor(as_evsel(reader)) >= 0)
		return NULL;
	return loan.lender;
}

static int count_by_libperf(struct perf_evsel *evsel, struct selfmon_count *count)
{
	SMI_UNCANCELLED;
	struct perf_counts_values counts;
	int saved_errno = errno, result;

	result = perf_evsel__read(evsel, 0, 0, &counts);
	errno = saved_errno;
	if (result)
		return smi_fail_static(result < 0 ? -result : EIO,
				       "perf_evsel__read failed: has the evsel been closed?");
	*count = (struct selfmon_count){ .value = counts.val,
					 .enabled_ns = counts.ena,
					 .running_ns = counts.run };
	selfmon_count_scale(count);
	return 0;
}

int selfmon_libperf_count(struct selfmon_libperf *reader, struct selfmon_count *count)
{
	struct perf_evsel *evsel = read_by_libperf(reader);

	return evsel ? count_by_libperf(evsel, count)
		     : selfmon_evsel_count(as_evsel(reader), count);
}

int selfmon_libperf_read_slow(struct selfmon_libperf *reader, uint64_t *value)
{
	struct selfmon_count count = { 0 };
	struct perf_evsel *evsel = read_by_libperf(reader);
	int result;

	if (!evsel)
		return selfmon_evsel_read_slow(as_evsel(reader), value);
	result = count_by_libperf(evsel, &count);
	if (result)
		return result;
	*value = count.value;
	return (int)count.status;
}

int selfmon_libperf_info(struct selfmon_libperf *reader, struct selfmon_info *info)
{
	return selfmon_evsel_info(as_evsel(reader), info);
}

/* libperf cannot forget a descriptor without closing it, so the program's own is put back. */
static void forget_descriptor(struct perf_evsel *evsel, int fd)
{
	int flags = fcntl(fd, F_GETFD), copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	perf_evsel__close_cpu(evsel, 0);
	if (copy < 0)
		return;
	dup3(copy, fd, flags & FD_CLOEXEC ? O_CLOEXEC : 0);
	close(copy);
}

void selfmon_libperf_close(struct selfmon_libperf *reader)
{
	SMI_UNCANCELLED;
	struct smi_loan loan = smi_evsel_loan(as_evsel(reader));
	int lost;

	if (!reader)
		return;
	lost = smi_evsel_lost_descriptor(as_evsel(reader));
	selfmon_evsel_close(as_evsel(reader));
	/*
	 * A forked child does not have the page, and its address may be in other use. Once the
	 * descriptor is closed, libperf frees its record of the page and unmaps nothing.
	 */
	if (!loan.forked && lost >= 0)
		perf_evsel__munmap(loan.lender);
	if (lost >= 0)
		forget_descriptor(loan.lender, lost);
	else if (loan.forked)
		perf_evsel__close_cpu(loan.lender, 0);
	else
		perf_evsel__disable(loan.lender); /* as a child may keep it open */
	perf_evsel__munmap(loan.lender);
	perf_evsel__close(loan.lender);
}
