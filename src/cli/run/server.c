/* SPDX-License-Identifier: MIT */
#include "cli/run/server.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "base/error.h"
#include "base/stat.h"
#include "base/sysfs.h"
#include "base/thread.h"

enum {
	PATIENCE_SECONDS = 5
};

int cli_server_open(struct cli_server *server, cli_answer *answer, void *context)
{
	struct sockaddr_un address;
	unsigned long long random = 0;
	socklen_t length;

	*server = (struct cli_server){ .answer = answer, .context = context };
	if (getrandom(&random, sizeof(random), 0) < 0)
		return smi_fail(errno, "cannot name the session: %m");
	snprintf(server->name, sizeof(server->name), CLI_SESSION_PREFIX "%016llx", random);
	length = smi_session_address(&address, server->name);
	server->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (server->socket < 0 || bind(server->socket, (struct sockaddr *)&address, length) ||
	    listen(server->socket, SOMAXCONN) || setenv(SMI_SESSION_VARIABLE, server->name, 1))
		return smi_fail(errno, "cannot open a socket for the command: %m");
	return 0;
}

bool cli_is_descendant(pid_t pid)
{
	for (struct smi_process_stat stat; pid != getpid(); pid = (pid_t)stat.parent)
		if (!smi_process_stat(smi_sysfs_open("/proc/%d/stat", (int)pid), &stat))
			return false;
	return true;
}

/* Anyone may connect to an abstract socket. A worker of the command may have changed its user. */
static bool is_welcome(const struct ucred *peer)
{
	return !peer->uid || peer->uid == geteuid() || cli_is_descendant(peer->pid);
}

static void *serve(void *argument)
{
	static const struct timeval patience = { PATIENCE_SECONDS, 0 };
	const struct cli_server *server = argument;
	int socket;

	while ((socket = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0 ||
	       errno != EINVAL) {
		socklen_t size = sizeof(struct ucred);
		struct ucred peer;
		char request;

		if (socket < 0) {
			usleep(1000);
			continue;
		}
		setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience));
		setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
		if (!getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
		    is_welcome(&peer) && smi_session_receive(socket, &request, 1))
			server->answer(server->context, (enum smi_session_request)request, socket,
				       &peer);
		close(socket);
	}
	return NULL;
}

int cli_server_start(struct cli_server *server)
{
	SMI_UNINTERRUPTED;
	int error = pthread_create(&server->thread, NULL, serve, server);

	server->running = !error;
	return error ? smi_fail(error, "cannot start a thread: %m") : 0;
}

void cli_server_close(struct cli_server *server)
{
	shutdown(server->socket, SHUT_RDWR);
	if (server->running)
		pthread_join(server->thread, NULL);
	close(server->socket);
}
