/* SPDX-License-Identifier: MIT */
#include <fcntl.h>
#include <glob.h>
#include <locale.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/result/checks.h"

static void assert_no_temporary(void)
{
	glob_t found;

	assert_int_equal(glob(test_path(".selfmon*"), 0, NULL, &found), GLOB_NOMATCH);
}

static void assert_file_has(const char *name, const char *part)
{
	char *text = test_read(test_path(name));

	assert_contains(text, part);
	free(text);
}

/* As an ordinary user, so that a fault here cannot replace the machine's link. */
static void save_to_closed_stdout(void)
{
	struct selfmon_result *result = fixture_everything();

	if (access("/dev/stdout", F_OK) || (!geteuid() && seteuid(65534)))
		_exit(0);
	close(STDOUT_FILENO);
	_exit(selfmon_report_save(result, "/dev/stdout", NULL) != -EBADF);
}

TEST(a_closed_stdout_is_an_error_and_no_new_file)
{
	test_in_child(save_to_closed_stdout);
}

TEST(save_picks_the_format_by_extension)
{
	static const struct {
		const char *path;
		enum selfmon_format format;
	} cases[] = {
		{ "a.b/report", SELFMON_FORMAT_TABLE },
		{ "R.JSON", SELFMON_FORMAT_JSON },
		{ "a.trace.json", SELFMON_FORMAT_TRACE },
		{ "a.trace.12.json", SELFMON_FORMAT_TRACE },
		{ "a.trace.b.json", SELFMON_FORMAT_JSON },
		{ "a.prom", SELFMON_FORMAT_PROMETHEUS },
	};
	enum selfmon_format format;

	for (size_t i = 0; i < SMI_LENGTH(cases); i++) {
		assert_ok(selfmon_format_from_path(cases[i].path, &format));
		assert_int_equal(format, cases[i].format);
	}
	assert_int_equal(selfmon_format_from_path("main.c", &format), -EINVAL);
	assert_contains(selfmon_last_error(), ".json");
}

TEST(save_replaces_through_a_link_and_keeps_the_mode)
{
	struct selfmon_result *result = test_named("a");
	struct stat file;
	char old[4] = "";
	int reader;

	test_write_file("real.json", "old");
	assert_ok(chmod(test_path("real.json"), 0660));
	assert_ok(symlink("real.json", test_path("link.json")));
	reader = open(test_path("real.json"), O_RDONLY | O_CLOEXEC);
	assert_ok(selfmon_report_save(result, test_path("link.json"), NULL));
	assert_int_equal(read(reader, old, 3), 3);
	assert_string_equal(old, "old");
	close(reader);
	assert_file_has("real.json", "\"format\": 1");
	assert_ok(stat(test_path("real.json"), &file));
	assert_int_equal(file.st_mode & 0777, 0660);
	assert_no_temporary();
	selfmon_result_free(result);
}

TEST(save_checks_a_path_without_making_it)
{
	assert_ok(selfmon_report_check_path(test_path("new.csv"), NULL));
	assert_int_equal(access(test_path("new.csv"), F_OK), -1);
	assert_no_temporary();
	assert_int_equal(selfmon_report_check_path(test_path("no/new.csv"), NULL), -ENOENT);
	assert_contains(selfmon_last_error(), "no/new.csv: No such file");
	assert_ok(mkdir(test_path("d.csv"), 0700));
	assert_int_equal(selfmon_report_check_path(test_path("d.csv"), NULL), -EISDIR);
	assert_int_equal(selfmon_report_check_path("", NULL), -ENOENT);
}

static void save_past_the_size_limit(void)
{
	struct selfmon_result *result = test_named("a");
	struct rlimit limit, before;
	int error;

	signal(SIGXFSZ, SIG_DFL);
	getrlimit(RLIMIT_FSIZE, &before);
	limit = (struct rlimit){ 100, before.rlim_max };
	setrlimit(RLIMIT_FSIZE, &limit);
	error = selfmon_report_save(result, test_path("r.json"), NULL);
	setrlimit(RLIMIT_FSIZE, &before);
	assert_int_equal(error, -EFBIG);
	selfmon_result_free(result);
}

TEST(save_that_fails_keeps_the_old_file_and_the_host)
{
	test_write_file("r.json", "old");
	test_in_child(save_past_the_size_limit);
	assert_file_has("r.json", "old");
	assert_no_temporary();
}

static void write_to_a_closed_pipe(void)
{
	struct selfmon_result *result = test_named("a");
	int ends[2];
	FILE *out;

	signal(SIGPIPE, SIG_DFL);
	assert_ok(pipe2(ends, O_CLOEXEC));
	close(ends[0]);
	out = fdopen(ends[1], "w");
	assert_int_equal(selfmon_report_write(result, out, NULL), -EPIPE);
	fclose(out);
	selfmon_result_free(result);
}

TEST(save_to_a_closed_pipe_raises_no_signal)
{
	test_in_child(write_to_a_closed_pipe);
}

static void save_to_own_output(void)
{
	struct selfmon_result *result = test_named("a");

	assert_non_null(freopen(test_path("out.txt"), "w", stdout));
	fputs("before\n", stdout);
	assert_ok(selfmon_report_save(result, "/proc/self/fd/1", NULL));
	fputs("after\n", stdout);
	fflush(stdout);
	selfmon_result_free(result);
}

TEST(save_to_redirected_output_loses_none_of_it)
{
	assert_non_null(test_directory());
	test_in_child(save_to_own_output);
	assert_file_has("out.txt", "before\nselfmon: ");
	assert_file_has("out.txt", "\nafter\n");
}

/* locale.sh builds the locale and runs this. */
TEST(save_ignores_the_locale)
{
	struct selfmon_result *result, *copy;
	char *plain[SELFMON_FORMAT_FOLDED + 1], *json;

	if (!setlocale(LC_ALL, "de_DE.UTF-8") || *localeconv()->decimal_point != ',')
		skip_because("there is no de_DE.UTF-8 locale with a decimal comma");
	setlocale(LC_ALL, "C");
	result = fixture_everything();
	for (enum selfmon_format format = SELFMON_FORMAT_TABLE; format <= SELFMON_FORMAT_FOLDED;
	     format++)
		plain[format] =
			fixture_text(result, (struct selfmon_report_opts){ .format = format });
	setlocale(LC_ALL, "de_DE.UTF-8");
	json = plain[SELFMON_FORMAT_JSON];
	assert_ok(selfmon_report_parse(&copy, json, strlen(json), "x"));
	for (enum selfmon_format format = SELFMON_FORMAT_TABLE; format <= SELFMON_FORMAT_FOLDED;
	     format++) {
		char *text = fixture_text(copy, (struct selfmon_report_opts){ .format = format });

		assert_string_equal(text, plain[format]);
		free(text);
		free(plain[format]);
	}
	assert_string_equal(localeconv()->decimal_point, ",");
	setlocale(LC_ALL, "C");
	selfmon_result_free(copy);
	selfmon_result_free(result);
}
