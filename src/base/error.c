/* SPDX-License-Identifier: MIT */
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

#include "base/thread.h"
#include "base/unload.h"

struct failure {
	size_t cause; /* where the cause starts in the sentence */
	int obstacle;
	char sentence[1024];
};

/*
 * One initial-exec variable puts all of a library's TLS in the static TLS block, which has little
 * room for libraries that come through dlopen(). So the text is in a mapping of its own, and TLS
 * holds only pointers.
 */
static SMI_TLS const char *last_error;
static SMI_TLS struct failure *own;

void smi_forget_error(void)
{
	if (own)
		munmap(own, sizeof(*own));
	own = NULL;
	last_error = NULL;
}

SMI_AT_UNLOAD static void forget_at_unload(void)
{
	if (smi_is_unloading())
		smi_forget_error();
}

static void keep(const struct failure *failure)
{
	static SMI_TLS struct smi_exit_hook hook;
	void *memory = own ? own
			   : mmap(NULL, sizeof(*own), PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED) {
		last_error = "out of memory";
		return;
	}
	own = memcpy(memory, failure, sizeof(*failure));
	last_error = own->sentence;
	smi_at_thread_exit(&hook, smi_forget_error);
}

static bool is_constant(void)
{
	return !own || last_error != own->sentence;
}

void smi_set_error(int code, const char *format, ...)
{
	SMI_KEEP_ERRNO;
	SMI_PLAIN_LOCALE;
	struct failure failure = { .obstacle = -1 };
	va_list arguments;

	errno = code;
	va_start(arguments, format);
	vsnprintf(failure.sentence, sizeof(failure.sentence), format, arguments);
	va_end(arguments);
	keep(&failure);
}

/* The prefix may take only half of the room, so that the cause is never lost. */
void smi_prefix_error(const char *format, ...)
{
	SMI_KEEP_ERRNO;
	struct failure failure = { .obstacle = smi_last_obstacle() };
	va_list arguments;
	size_t length;

	va_start(arguments, format);
	vsnprintf(failure.sentence, sizeof(failure.sentence) / 2, format, arguments);
	va_end(arguments);
	length = strlen(failure.sentence);
	snprintf(failure.sentence + length, sizeof(failure.sentence) - length, ": %s",
		 selfmon_last_error());
	failure.cause = smi_least(length + strlen(": ") + (is_constant() ? 0 : own->cause),
				  strlen(failure.sentence));
	keep(&failure);
}

const char *smi_last_cause(void)
{
	return selfmon_last_error() + (is_constant() ? 0 : own->cause);
}

void smi_blame_obstacle(int obstacle)
{
	if (!is_constant())
		own->obstacle = obstacle;
}

int smi_last_obstacle(void)
{
	return is_constant() ? -1 : own->obstacle;
}

void smi_set_static_error(const char *sentence)
{
	last_error = sentence;
}

const char *selfmon_last_error(void)
{
	return last_error ? last_error : "no error";
}
