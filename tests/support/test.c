/* SPDX-License-Identifier: MIT */
#include "tests/support/test.h"

#include <ftw.h>
#include <limits.h>
#include <linux/filter.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
	SKIPPED = 77
};

static struct CMUnitTest tests[1024];
static size_t test_count;
static char directory[PATH_MAX];
static bool is_child;

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *walk)
{
	(void)info, (void)type, (void)walk;
	return remove(path);
}

static int clean_up(void **state)
{
	int result = *directory ? nftw(directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) : 0;

	(void)state;
	*directory = '\0';
	selfmon_set_system_root(NULL);
	return result;
}

void test_register(const char *name, CMUnitTestFunction function)
{
	if (test_count == sizeof(tests) / sizeof(*tests))
		abort();
	tests[test_count++] = (struct CMUnitTest){ name, function, NULL, clean_up, NULL };
}

void test_assert_ok(long long result, const char *call, const char *file, int line)
{
	if (!result)
		return;
	print_error("%s gave %lld: %s\n", call, result, selfmon_last_error());
	_fail(file, line);
}

void test_assert_contains(const char *text, const char *part, const char *file, int line)
{
	if (text && strstr(text, part))
		return;
	print_error("\"%s\" is not in \"%s\"\n", part, text ? text : "(null)");
	_fail(file, line);
}

const char *test_directory(void)
{
	if (!*directory) {
		strcpy(directory, "/tmp/selfmon-test-XXXXXX");
		assert_non_null(mkdtemp(directory));
	}
	return directory;
}

void test_write_file(const char *relative_path, const char *text)
{
	char path[2 * PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", test_directory(), relative_path);
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
	file = fopen(path, "we");
	assert_non_null(file);
	fputs(text, file);
	assert_int_equal(fclose(file), 0);
}

void test_in_child(void (*function)(void))
{
	static const int caught_by_cmocka[] = { SIGSEGV, SIGILL, SIGBUS, SIGFPE, SIGSYS };
	int status;
	pid_t child;

	fflush(NULL);
	child = fork();
	assert_true(child >= 0);
	if (!child) {
		/* Left alone, cmocka would go on with the remaining tests in the child. */
		is_child = true;
		setenv("CMOCKA_TEST_ABORT", "1", 1);
		for (size_t i = 0; i < sizeof(caught_by_cmocka) / sizeof(int); i++)
			signal(caught_by_cmocka[i], SIG_DFL);
		function();
		fflush(NULL);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	if (WIFEXITED(status) && WEXITSTATUS(status) == SKIPPED)
		skip();
	assert_int_equal(status, 0);
}

static void install_filter(struct sock_filter *code, unsigned short length)
{
	const struct sock_fprog program = { length, code };

	assert_int_equal(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
	assert_int_equal(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program), 0);
}

static void filter_calls(long number, uint32_t for_it, uint32_t for_others)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, for_it),
		BPF_STMT(BPF_RET | BPF_K, for_others),
	};

	install_filter(code, sizeof(code) / sizeof(*code));
}

void refuse_call(long number, uint32_t seccomp_action)
{
	filter_calls(number, seccomp_action, SECCOMP_RET_ALLOW);
}

void refuse_all_calls(uint32_t seccomp_action)
{
	filter_calls(SYS_exit_group, SECCOMP_RET_ALLOW, seccomp_action);
}

void refuse_wipe_on_fork(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_madvise, 0, 3),
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, MADV_WIPEONFORK, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EINVAL),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	install_filter(code, sizeof(code) / sizeof(*code));
}

bool in_guest(const char *name)
{
	const char *guest = getenv("SELFMON_TEST_GUEST");

	return guest && (!name || !strcmp(guest, name));
}

void skip_because(const char *reason)
{
	print_message("skipped: %s\n", reason);
	if (!is_child)
		skip();
	fflush(NULL);
	_exit(SKIPPED);
}

int main(int argc, char **argv)
{
	if (argc > 1)
		cmocka_set_test_filter(argv[1]);
	return _cmocka_run_group_tests(argv[0], tests, test_count, NULL, NULL) != 0;
}
