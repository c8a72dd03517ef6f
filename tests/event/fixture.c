/* SPDX-License-Identifier: MIT */
#include "tests/event/fixture.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

const struct selfmon_event_list *parse_list(const char *text, unsigned flags)
{
	static struct selfmon_event_list *list;

	selfmon_event_list_free(list);
	assert_ok(selfmon_event_list_parse(&list, text, flags));
	return list;
}

const struct selfmon_event *parse_one(const char *text)
{
	const struct selfmon_event_list *list = parse_list(text, 0);

	assert_int_equal(selfmon_event_list_size(list), 1);
	return selfmon_event_list_at(list, 0);
}

void assert_attr(const struct perf_event_attr *attr, uint32_t type, uint64_t config)
{
	assert_int_equal(attr->size, sizeof(*attr));
	assert_int_equal(attr->type, type);
	assert_int_equal(attr->config, config);
}

void assert_event(const char *text, uint32_t type, uint64_t config)
{
	const struct selfmon_event *event = parse_one(text);

	if (event->attr_count != 1 || event->attrs->type != type || event->attrs->config != config)
		fail_msg("%s gave %u attributes, the first of type %u and config 0x%llx", text,
			 event->attr_count, event->attrs->type, event->attrs->config);
}

void assert_refused(const char *text, int error, const char *part_of_sentence)
{
	struct selfmon_event_list *list;
	int result = selfmon_event_list_parse(&list, text, 0);

	if (result != -error)
		fail_msg("%.100s gave %d, not %d: %s", text, result, -error, selfmon_last_error());
	assert_null(list);
	assert_contains(selfmon_last_error(), part_of_sentence);
}

void need_event(const char *text)
{
	if (selfmon_event_probe(selfmon_event_list_at(parse_list(text, SELFMON_PARSE_KEEP), 0)))
		skip_because(selfmon_last_error());
}

void need_guest(void)
{
	if (!in_guest(NULL))
		skip_because("it changes a setting of the system, which is done only in the guest");
	if (geteuid())
		skip_because("it changes a setting of the system, which takes root");
}

void drop_privileges(void)
{
	if (geteuid())
		return;
	assert_int_equal(setgid(65534), 0);
	assert_int_equal(setuid(65534), 0);
	/* Without this, /proc/self would stay root's. */
	assert_int_equal(prctl(PR_SET_DUMPABLE, 1), 0);
}

const char *run_command(int *status, const char *format, ...)
{
	static char *output;
	char command[2048] = "exec 2>&1; ";
	va_list arguments;
	size_t size = 0;
	FILE *pipe;

	va_start(arguments, format);
	vsnprintf(command + strlen(command), sizeof(command) - strlen(command), format, arguments);
	va_end(arguments);
	pipe = popen(command, "re"); /* NOLINT(cert-env33-c): the tests write the commands */
	assert_non_null(pipe);
	free(output);
	output = NULL;
	size = (size_t)(getdelim(&output, &size, '\0', pipe) + 1);
	*status = pclose(pipe);
	*status = WIFEXITED(*status) ? WEXITSTATUS(*status) : -1;
	return size ? output : "";
}

void set_sysctl(const char *name, int value)
{
	int status;

	run_command(&status, "echo %d >/proc/sys/kernel/%s", value, name);
	assert_int_equal(status, 0);
}

void set_user_access(bool on)
{
	int status;

	run_command(&status, "echo %d | tee %s", on,
		    in_guest("arm64") ? "/proc/sys/kernel/perf_user_access"
				      : "/" PMUS "cpu*/rdpmc");
	assert_int_equal(status, 0);
}

long get_sysctl(const char *name)
{
	int status;

	return strtol(run_command(&status, "cat /proc/sys/kernel/%s", name), NULL, 10);
}
