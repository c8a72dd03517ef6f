/* SPDX-License-Identifier: MIT */
#include "base/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

/* A message of one byte, with room for one descriptor. */
struct parcel {
	struct msghdr message;
	struct iovec part;
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	char byte;
};

static char own_name[SMI_SESSION_NAME_BYTES];

/* Some servers clear their environment before their first region. */
__attribute__((constructor(101))) static void note_name(void)
{
	const char *name = secure_getenv(SMI_SESSION_VARIABLE);

	if (name)
		memcpy(own_name, name, strnlen(name, sizeof(own_name) - 1));
}

socklen_t smi_session_address(struct sockaddr_un *address, const char *name)
{
	size_t length = strnlen(name, sizeof(address->sun_path) - 1);

	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	memcpy(address->sun_path + 1, name, length);
	return (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
}

int smi_session_connect(const char *name, enum smi_session_request request)
{
	struct sockaddr_un address;
	char byte = (char)request;
	socklen_t length;
	int fd, error;

	if (!name && !*own_name)
		note_name();
	name = name ? name : own_name;
	if (!*name)
		return -ENOENT;
	length = smi_session_address(&address, name);
	fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return -errno;
	if (!SMI_RETRY(connect(fd, (struct sockaddr *)&address, length)) &&
	    smi_session_send(fd, &byte, 1))
		return fd;
	error = errno;
	close(fd);
	return -error;
}

bool smi_session_send(int socket, const void *bytes, size_t size)
{
	ssize_t more = 1;

	for (size_t done = 0; done < size && more > 0; done += (size_t)more)
		more = SMI_RETRY(
			send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
	return more > 0;
}

bool smi_session_receive(int socket, void *bytes, size_t size)
{
	ssize_t more = 1;

	for (size_t done = 0; done < size && more > 0; done += (size_t)more)
		more = SMI_RETRY(recv(socket, (char *)bytes + done, size - done, 0));
	return more > 0;
}

static struct cmsghdr *start_parcel(struct parcel *parcel)
{
	*parcel = (struct parcel){ .part = { &parcel->byte, 1 } };
	parcel->message.msg_iov = &parcel->part;
	parcel->message.msg_iovlen = 1;
	parcel->message.msg_control = parcel->control;
	parcel->message.msg_controllen = CMSG_LEN(sizeof(int));
	return (struct cmsghdr *)parcel->control;
}

bool smi_session_send_descriptor(int socket, int fd)
{
	struct parcel parcel;
	struct cmsghdr *header = start_parcel(&parcel);

	header->cmsg_len = CMSG_LEN(sizeof(fd));
	header->cmsg_level = SOL_SOCKET;
	header->cmsg_type = SCM_RIGHTS;
	memcpy(CMSG_DATA(header), &fd, sizeof(fd));
	return SMI_RETRY(sendmsg(socket, &parcel.message, MSG_NOSIGNAL)) == 1;
}

int smi_session_receive_descriptor(int socket)
{
	struct parcel parcel;
	const struct cmsghdr *header = start_parcel(&parcel);
	int fd = -1;

	if (SMI_RETRY(recvmsg(socket, &parcel.message, MSG_CMSG_CLOEXEC)) == 1 &&
	    header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(fd)))
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	return fd;
}
