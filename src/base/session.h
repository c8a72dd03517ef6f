/* SPDX-License-Identifier: MIT */
/*
 * A session is one `selfmon run`. The processes of its command find it through SELFMON_SESSION,
 * which names an abstract Unix socket. Each request has a connection of its own, which starts with
 * one byte that says what is wanted. Nothing here calls malloc.
 */
#ifndef SMI_SESSION_H
#define SMI_SESSION_H

#include <sys/socket.h>
#include <sys/un.h>

#include "base/base.h"

#define SMI_SESSION_VARIABLE "SELFMON_SESSION"
#define SMI_SESSION_NAME_BYTES 64

enum smi_session_request {
	SMI_WANT_MEMORY = 'M',   /* to record in; see region/records.h */
	SMI_WANT_VIEW = 'V',     /* of another process's memory */
	SMI_WANT_FUNCTIONS = 'F' /* to wrap */
};

/* Fills in the address of a session's socket, and returns its length. */
SMI_SHARED socklen_t smi_session_address(struct sockaddr_un *address, const char *name);

/*
 * Makes a request of the session with this name, or of the process's own for NULL. Returns a
 * close-on-exec socket, or a negative errno: -ENOENT outside a session.
 */
SMI_SHARED int smi_session_connect(const char *name, enum smi_session_request request);

/* These move all of the bytes or return false, and raise no signal. */
SMI_SHARED bool smi_session_send(int socket, const void *bytes, size_t size);
SMI_SHARED bool smi_session_receive(int socket, void *bytes, size_t size);

/* These pass a descriptor. The second returns it close-on-exec, or -1. */
SMI_SHARED bool smi_session_send_descriptor(int socket, int fd);
SMI_SHARED int smi_session_receive_descriptor(int socket);

#endif
