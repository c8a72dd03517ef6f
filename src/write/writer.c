/* SPDX-License-Identifier: MIT */
/* Runs a writer where neither the program's locale nor a signal can get in the way. */
#include "write/writer.h"

#include <signal.h>

#include "base/error.h"
#include "base/file.h"
#include "base/thread.h"
#include "write/table.h"

struct sink {
	FILE *stream; /* only if it has no descriptor */
	int fd, error;
};

static void drain(const struct smi_text *text)
{
	struct sink *sink = text->context;

	for (size_t done = 0; done < text->length && !sink->error;) {
		const char *data = text->data + done;
		size_t left = text->length - done;
		ssize_t more = sink->stream ? (ssize_t)fwrite(data, 1, left, sink->stream)
					    : SMI_RETRY(write(sink->fd, data, left));

		if (more > 0)
			done += (size_t)more;
		else
			sink->error = errno ? errno : EIO;
	}
}

static bool must_not_wait;

void smi_write_stop_waiting(void)
{
	SMI_STORE(must_not_wait, true);
}

static int flush(FILE *stream)
{
	int result;

	if (!SMI_LOAD(must_not_wait))
		return fflush(stream);
	if (ftrylockfile(stream))
		return 0;
	result = fflush(stream);
	funlockfile(stream);
	return result;
}

/*
 * A stream is bypassed if it has a descriptor, as stdio gets its buffer from malloc. Returns an
 * errno value.
 */
static int run(const struct smi_target *target, smi_write_function *write,
	       struct smi_writer *writer)
{
	int fd = target->stream ? fileno(target->stream) : target->fd;
	struct sink sink = { fd < 0 ? target->stream : NULL, fd, 0 };
	struct smi_text out = { &writer->arena, .drain = drain, .context = &sink };

	if (target->stream && flush(target->stream))
		return errno;
	if (!writer->opts.width)
		writer->opts.width = smi_terminal_width(fd);
	writer->out = &out;
	writer->scratch.arena = writer->paths.text.arena = writer->sentence.arena = &writer->arena;
	write(writer);
	smi_text_flush(&out);
	if (sink.stream && fflush(sink.stream) && !sink.error)
		sink.error = errno;
	if (writer->arena.failed)
		sink.error = ENOMEM;
	smi_arena_free(&writer->arena);
	return sink.error;
}

/* A closed pipe and a file size limit raise signals that would end the program. */
int smi_write(const struct smi_target *target, smi_write_function *write, const void *subject,
	      const struct selfmon_report_opts *opts)
{
	SMI_UNCANCELLED;
	SMI_PLAIN_LOCALE;
	struct smi_writer writer = { .subject = subject };
	sigset_t raised, before, pending;
	int error, number;

	if (opts)
		writer.opts = *opts;
	sigemptyset(&raised);
	sigaddset(&raised, SIGPIPE);
	sigaddset(&raised, SIGXFSZ);
	pthread_sigmask(SIG_BLOCK, &raised, &before);
	sigpending(&pending);
	error = run(target, write, &writer);
	number = error == EPIPE ? SIGPIPE : SIGXFSZ;
	if ((error == EPIPE || error == EFBIG) && !sigismember(&pending, number)) {
		sigemptyset(&raised);
		sigaddset(&raised, number);
		sigtimedwait(&raised, NULL, &(struct timespec){ 0 });
	}
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error ? smi_fail(error, "cannot write %s: %m", target->name) : 0;
}

static void write_complaint(struct smi_writer *writer)
{
	smi_put(writer->out, "selfmon: ");
	smi_put_name(writer->out, writer->subject, SMI_KEEP_PRINTABLE);
	smi_put_char(writer->out, '\n');
}

void smi_complain(const char *text)
{
	smi_write(&(struct smi_target){ "stderr", stderr, -1 }, write_complaint, text, NULL);
}
