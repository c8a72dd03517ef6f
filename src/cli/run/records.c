/* SPDX-License-Identifier: MIT */
#include "cli/run/records.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/thread.h"
#include "cli/cli.h"
#include "cli/run/slabs.h"

#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif

/* The records of one copy of the library in one process. */
struct cli_recording {
	struct cli_recording *next;
	pid_t pid;
	int pidfd; /* -1 before Linux 5.3; the process then seems to end with the command */
	struct cli_slabs slabs;
};

#define REMARK(records, ...) selfmon_result_add_note((records)->remarks, __VA_ARGS__)

/* A trace needs the calls to be kept, as it does when SELFMON_OUTPUT names one. */
static void ask_for_calls(void)
{
	for (size_t i = 0; i < cli_outputs.count; i++)
		if (cli_outputs.at[i].format == SELFMON_FORMAT_TRACE)
			setenv("SELFMON_TRACE", "100k", 0);
}

int cli_records_open(struct cli_records *records)
{
	ask_for_calls();
	*records = (struct cli_records){ .lock = PTHREAD_MUTEX_INITIALIZER,
					 .deaths = epoll_create1(EPOLL_CLOEXEC),
					 .stop = eventfd(0, EFD_CLOEXEC) };
	if (epoll_ctl(records->deaths, EPOLL_CTL_ADD, records->stop,
		      &(struct epoll_event){ .events = EPOLLIN }))
		return smi_fail(errno, "cannot watch the command's processes: %m");
	return selfmon_result_new(&records->remarks) ? -ENOMEM : smi_merge_begin(&records->merge);
}

static void merge(struct cli_records *records, struct selfmon_result *result)
{
	if (smi_merge_add(&records->merge, result, ""))
		REMARK(records, "Process %d is left out: %s.", result->processes->pid,
		       selfmon_last_error());
	selfmon_result_free(result);
}

/* end_ns is 0 if the process still runs. */
static void finish(struct cli_records *records, struct cli_recording *recording, uint64_t end_ns)
{
	struct smi_foreign foreign = cli_slabs_foreign(&recording->slabs, recording->pid);
	struct cli_recording **link = &records->first;
	struct selfmon_result *result;
	int error;

	foreign.end_ns = end_ns;
	error = smi_foreign_snapshot(&result, &foreign);
	if (!error && !result->tree.count && !result->unmatched_count) {
		selfmon_result_free(result);
		error = -ENODATA;
	}
	if (error && error != -ENODATA)
		REMARK(records, "Process %d is left out: %s.", (int)recording->pid,
		       selfmon_last_error());
	if (!error && !end_ns)
		REMARK(records,
		       "Some processes were still running when the command ended. Their calls "
		       "are counted up to then.");
	if (!error && records->only) {
		merge(records, records->only);
		records->only = NULL;
	}
	if (!error && records->result_count++)
		merge(records, result);
	else if (!error)
		records->only = result;
	while (*link != recording)
		link = &(*link)->next;
	*link = recording->next;
	if (recording->pidfd >= 0)
		close(recording->pidfd);
	cli_slabs_free(&recording->slabs);
	free(recording);
}

/* The time is taken before the work, which is long enough for others to end meanwhile. */
static void *watch(void *argument)
{
	struct cli_records *records = argument;
	struct epoll_event ended[256];

	for (bool stop = false; !stop;) {
		int count = epoll_wait(records->deaths, ended, SMI_LENGTH(ended), -1);
		uint64_t now_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);

		for (int i = 0; i < count; i++) {
			SMI_LOCKED(&records->lock);
			stop |= !ended[i].data.ptr;
			if (ended[i].data.ptr)
				finish(records, ended[i].data.ptr, now_ns);
		}
	}
	return NULL;
}

static void enlist(struct cli_records *records, struct cli_recording *recording, pid_t pid)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = recording };

	recording->pid = pid;
	recording->pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
	recording->next = records->first;
	records->first = recording;
	epoll_ctl(records->deaths, EPOLL_CTL_ADD, recording->pidfd, &event);
	if (!records->is_watching)
		records->is_watching = !pthread_create(&records->watcher, NULL, watch, records);
}

/* Finds a process's recording by the address of its first slab, or its latest for 0. */
static struct cli_recording *find(const struct cli_records *records, pid_t pid, uint64_t first)
{
	struct cli_recording *recording = records->first;

	while (recording &&
	       (recording->pid != pid || (first && recording->slabs.at->address != first)))
		recording = recording->next;
	return recording;
}

static bool keep_slab(struct cli_records *records, pid_t pid,
		      const struct smi_slab_request *request, int fd, uint64_t address)
{
	SMI_LOCKED(&records->lock);
	struct cli_recording *recording =
		request->first ? find(records, pid, request->first) : calloc(1, sizeof(*recording));
	bool kept = recording && cli_slabs_add(&recording->slabs, fd, address, request->bytes);

	if (!recording)
		close(fd);
	if (kept && !request->first)
		enlist(records, recording, pid);
	else if (!request->first)
		free(recording);
	return kept;
}

static int make_slab(uint64_t bytes)
{
	int fd = bytes <= SMI_MAX_SLAB_BYTES
			 ? memfd_create("selfmon", MFD_CLOEXEC | MFD_ALLOW_SEALING)
			 : -1;

	if (fd < 0 || (!ftruncate(fd, (off_t)bytes) &&
		       !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)))
		return fd;
	close(fd);
	return -1;
}

/* The last byte tells the process that its slab is being watched. */
static void give_memory(struct cli_records *records, int socket, pid_t pid)
{
	struct smi_slab_request request;
	bool is_known, kept = false;
	uint64_t address;
	int fd;

	if (!smi_session_receive(socket, &request, sizeof(request)))
		return;
	is_known = request.layout == smi_records_layout();
	fd = is_known ? make_slab(request.bytes) : -1;
	if (fd >= 0 && smi_session_send_descriptor(socket, fd) &&
	    smi_session_receive(socket, &address, sizeof(address)))
		kept = keep_slab(records, pid, &request, fd, address) &&
		       smi_session_send(socket, "", 1);
	else if (fd >= 0)
		close(fd);
	if (kept || request.first)
		return;
	SMI_LOCKED(&records->lock);
	REMARK(records, "Process %d is left out and writes its own report, as %s.", (int)pid,
	       is_known ? "memory could not be shared with it"
			: "it has another version of the library");
}

/* The slabs can be written, so they go only to this user and to root. */
static void give_view(struct cli_records *records, int socket, const struct ucred *peer)
{
	struct cli_view_request request;
	const struct cli_recording *recording;

	if (!smi_session_receive(socket, &request, sizeof(request)) ||
	    request.layout != smi_records_layout() || (peer->uid && peer->uid != geteuid()))
		return;
	SMI_LOCKED(&records->lock);
	recording = find(records, (pid_t)request.pid, 0);
	if ((recording || cli_is_descendant((pid_t)request.pid)) &&
	    smi_session_send(socket, "", 1) && recording)
		cli_slabs_send(&recording->slabs, socket);
}

void cli_records_answer(struct cli_records *records, enum smi_session_request request, int socket,
			const struct ucred *peer)
{
	if (request == SMI_WANT_MEMORY)
		give_memory(records, socket, peer->pid);
	else if (request == SMI_WANT_VIEW)
		give_view(records, socket, peer);
}

static bool has_ended(const struct cli_recording *recording)
{
	struct pollfd death = { .fd = recording->pidfd, .events = POLLIN };

	return recording->pidfd < 0 ? kill(recording->pid, 0) && errno == ESRCH
				    : poll(&death, 1, 0) > 0;
}

int cli_records_collect(struct cli_records *records, struct selfmon_result **out)
{
	uint64_t now_ns = smi_clock_ns(CLOCK_MONOTONIC_RAW);
	int error;

	if (records->is_watching && !eventfd_write(records->stop, 1))
		pthread_join(records->watcher, NULL);
	while (records->first)
		finish(records, records->first, has_ended(records->first) ? now_ns : 0);
	close(records->stop);
	close(records->deaths);
	error = smi_merge_end(&records->merge, 0, out);
	if (!error && records->only) {
		selfmon_result_free(*out);
		*out = records->only;
	}
	if (!records->result_count)
		REMARK(records, "No region ran. With -f, functions of the program become regions.");
	for (size_t i = 0; !error && i < records->remarks->note_count; i++)
		error = selfmon_result_add_note(*out, "%s", records->remarks->notes[i]);
	selfmon_result_free(records->remarks);
	return error;
}
