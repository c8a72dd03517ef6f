/* SPDX-License-Identifier: MIT */
#include "base/file.h"
#include "base/arena.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

enum {
	CHUNK = 16384,
	MAX_LINE = 1 << 20
};

ssize_t smi_read_and_close(int fd, char *text, size_t size)
{
	size_t length = 0;
	ssize_t got = 0;

	*text = '\0';
	if (fd < 0)
		return fd;
	while (length + 1 < size &&
	       (got = SMI_RETRY(read(fd, text + length, size - 1 - length))) > 0)
		length += (size_t)got;
	if (got < 0)
		got = -errno;
	close(fd);
	if (length && text[length - 1] == '\n')
		length--;
	text[length] = '\0';
	return got < 0 ? got : (ssize_t)length;
}

static void returns_to_feeds(char *text, const char *end)
{
	while ((text = memchr(text, '\r', (size_t)(end - text))))
		*text = '\n';
}

static int read_lines(int fd, bool at_returns, int (*visit)(char *line, void *context),
		      void *context)
{
	struct smi_arena arena = { 0 };
	char *text = smi_arena_alloc(&arena, 1, MAX_LINE + CHUNK + 1);
	int result = text ? 0 : -ENOMEM;
	size_t held = 0;

	while (!result) {
		ssize_t got = SMI_RETRY(read(fd, text + held, CHUNK));
		char *line = text, *end, *feed;

		if (got < 0)
			result = -errno;
		if (got < 0 || (!got && !held))
			break;
		end = text + held + got;
		if (at_returns)
			returns_to_feeds(text + held, end);
		if (!got)
			*end++ = '\n';
		for (; !result && (feed = memchr(line, '\n', (size_t)(end - line)));
		     line = feed + 1) {
			*feed = '\0';
			result = visit(line, context);
		}
		held = (size_t)(end - line);
		memmove(text, line, held);
		if (!result && held > MAX_LINE)
			result = -EOVERFLOW;
	}
	smi_arena_free(&arena);
	return result;
}

int smi_read_lines(int fd, int (*visit)(char *line, void *context), void *context)
{
	return read_lines(fd, false, visit, context);
}

int smi_read_saved_lines(int fd, int (*visit)(char *line, void *context), void *context)
{
	return read_lines(fd, true, visit, context);
}
