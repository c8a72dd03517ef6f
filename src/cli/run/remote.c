/* SPDX-License-Identifier: MIT */
/* A process under `selfmon run` is read through its slabs, and any other through its memory. */
#include "cli/run/remote.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/stat.h"
#include "base/sysfs.h"
#include "cli/run/memory.h"
#include "cli/run/records.h"
#include "cli/run/slabs.h"

struct cli_remote {
	pid_t pid;
	int directory; /* in /proc, which stays with the process even if its pid is used again */
	char session[SMI_SESSION_NAME_BYTES];
	uint64_t beacon;
	struct cli_memory memory;
};

/* Anyone can take such a name, so an ordinary user believes only their own sessions and root's. */
static bool is_trusted(int socket)
{
	static const struct timeval patience = { .tv_sec = 10 };
	socklen_t size = sizeof(struct ucred);
	struct ucred peer;

	return !getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       (!peer.uid || !geteuid() || peer.uid == geteuid()) &&
	       !setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
}

/* Returns whether the session has answered. The process has no slabs before its first region. */
static bool ask_session(const struct cli_remote *remote, struct cli_slabs *slabs)
{
	struct cli_view_request request = { smi_records_layout(), (uint64_t)remote->pid };
	int socket = *remote->session ? smi_session_connect(remote->session, SMI_WANT_VIEW) : -1;
	bool answered;
	char byte;

	if (socket < 0)
		return false;
	answered = is_trusted(socket) && smi_session_send(socket, &request, sizeof(request)) &&
		   smi_session_receive(socket, &byte, 1);
	if (answered)
		cli_slabs_receive(slabs, socket);
	close(socket);
	return answered;
}

/* A line of /proc/net/unix ends with the socket's name. */
static int try_session(char *line, void *context)
{
	const char *name = strstr(line, " @" CLI_SESSION_PREFIX);
	struct cli_remote *remote = context;
	struct cli_slabs slabs = { 0 };
	bool answered;

	snprintf(remote->session, sizeof(remote->session), "%s", name ? name + strlen(" @") : "");
	answered = ask_session(remote, &slabs);
	cli_slabs_free(&slabs);
	if (!answered)
		*remote->session = '\0';
	return answered;
}

/* Each session is asked, as the process itself may be closed to this one. */
static bool find_session(struct cli_remote *remote)
{
	int fd = smi_sysfs_open("/proc/net/unix");
	bool found = fd >= 0 && smi_read_lines(fd, try_session, remote) > 0;

	if (fd >= 0)
		close(fd);
	return found;
}

static int check_alive(const struct cli_remote *remote)
{
	struct smi_process_stat stat;

	if (smi_process_is_alive(remote->directory, &stat))
		return 0;
	return smi_fail(ESRCH, "process %d has ended", (int)remote->pid);
}

int cli_remote_open(struct cli_remote **out, pid_t pid)
{
	struct cli_remote *remote = calloc(1, sizeof(*remote));
	int error = 0;

	*out = NULL;
	if (!remote)
		return smi_no_memory();
	remote->pid = remote->memory.pid = pid;
	remote->directory = smi_sysfs_open("/proc/%d", (int)pid);
	if (remote->directory < 0)
		error = smi_fail(ESRCH, "there is no process %d", (int)pid);
	else if (!find_session(remote))
		error = cli_memory_find_beacon(&remote->memory, &remote->beacon);
	if (error)
		cli_remote_close(remote);
	else
		*out = remote;
	return error;
}

/* The beacon moves if the process calls exec. */
static int find_records(struct cli_remote *remote, struct smi_foreign *foreign)
{
	int error = 0;

	*foreign = (struct smi_foreign){ .read = cli_memory_read,
					 .context = &remote->memory,
					 .pid = remote->pid };
	cli_memory_refresh(&remote->memory);
	if (!cli_memory_follow_beacon(&remote->memory, remote->beacon, &foreign->records))
		error = cli_memory_find_beacon(&remote->memory, &remote->beacon);
	if (!error)
		cli_memory_follow_beacon(&remote->memory, remote->beacon, &foreign->records);
	return error;
}

static int read_records(struct selfmon_result **out, struct smi_foreign *foreign)
{
	int error;

	foreign->sums_only = true;
	error = foreign->records ? smi_foreign_snapshot(out, foreign) : -ENODATA;
	return error == -ENODATA ? selfmon_result_new(out) : error;
}

int cli_remote_snapshot(struct cli_remote *remote, struct selfmon_result **out)
{
	struct smi_foreign foreign = { 0 };
	struct cli_slabs slabs = { 0 };
	int error = 0;

	*out = NULL;
	if (!ask_session(remote, &slabs))
		error = find_records(remote, &foreign);
	else if (slabs.count)
		foreign = cli_slabs_foreign(&slabs, remote->pid);
	if (!error)
		error = read_records(out, &foreign);
	cli_slabs_free(&slabs);
	/* What was read is worthless if the process has ended meanwhile. */
	if (!check_alive(remote))
		return error;
	selfmon_result_free(*out);
	*out = NULL;
	return -ESRCH;
}

void cli_remote_close(struct cli_remote *remote)
{
	if (remote && remote->directory >= 0)
		close(remote->directory);
	free(remote);
}
