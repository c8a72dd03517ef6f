/* SPDX-License-Identifier: MIT */
#include "base/descriptor.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/thread.h"

/* Returns 0 if fd is not an open descriptor of that kind. */
static uint64_t identify(int fd, bool is_event)
{
	SMI_KEEP_ERRNO;
	uint64_t id = 0;
	struct stat file;

	/* All perf events share one inode, but each has an ID that is never reused. */
	if (is_event)
		return ioctl(fd, (smi_ioctl_request)PERF_EVENT_IOC_ID, &id) ? 0 : id;
	if (fstat(fd, &file))
		return 0;
	return ~((uint64_t)fcntl(fd, F_GETSIG) << 56 ^ (uint64_t)file.st_dev << 32 ^ file.st_ino);
}

struct smi_descriptor smi_descriptor_of_event(int fd)
{
	return (struct smi_descriptor){ fd, true, fd < 0 ? 0 : identify(fd, true) };
}

struct smi_descriptor smi_descriptor_of_file(int fd)
{
	SMI_KEEP_ERRNO;

	if (fd < 0)
		return (struct smi_descriptor){ 0 };
	/*
	 * The program may open the same file, so ours gets a mark. It has no effect without
	 * O_ASYNC.
	 */
	fcntl(fd, F_SETSIG, SIGSTKFLT);
	return (struct smi_descriptor){ fd, false, identify(fd, false) };
}

int smi_descriptor_get(const struct smi_descriptor *descriptor)
{
	bool is_own = descriptor->identity &&
		      identify(descriptor->number, descriptor->is_event) == descriptor->identity;

	return is_own ? descriptor->number : -1;
}

void smi_descriptor_close(struct smi_descriptor *descriptor)
{
	SMI_UNCANCELLED;
	SMI_KEEP_ERRNO;

	if (smi_descriptor_get(descriptor) >= 0)
		close(descriptor->number);
	*descriptor = (struct smi_descriptor){ 0 };
}

/*
 * The numbers above select()'s are the first choice, and the upper half of a low limit the second.
 * Higher numbers would only make the kernel's table larger, which every fork has to copy.
 */
void smi_descriptor_move_up(struct smi_descriptor *descriptor)
{
	SMI_UNCANCELLED;
	SMI_KEEP_ERRNO;
	struct rlimit limit;
	int moved;

	if (!descriptor->identity || descriptor->number >= FD_SETSIZE)
		return;
	moved = fcntl(descriptor->number, F_DUPFD_CLOEXEC, FD_SETSIZE);
	if (moved < 0 && !getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur <= INT32_MAX)
		moved = fcntl(descriptor->number, F_DUPFD_CLOEXEC, (int)limit.rlim_cur / 2);
	if (moved < 0)
		return;
	close(descriptor->number);
	descriptor->number = moved;
}
