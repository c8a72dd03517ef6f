/* SPDX-License-Identifier: MIT */
/* `selfmon list` and `selfmon doctor`, run as a user would. */
#include <jansson.h>
#include <limits.h>
#include <linux/seccomp.h>
#include <sys/resource.h>

#include <selfmon/counter.h>

#include "tests/event/fixture.h"

/* The program is built beside this one. */
static const char *selfmon(const char *arguments, int wanted_status)
{
	char self[PATH_MAX] = "";
	const char *output;
	int status;

	assert_true(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
	output = run_command(&status, "\"$(dirname '%s')/selfmon\" %s", self, arguments);
	if (status != wanted_status)
		fail_msg("selfmon %s exited with %d:\n%s", arguments, status, output);
	return output;
}

static const char *text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	assert_non_null(text);
	return text;
}

/* The element of an array that has this text under a key. */
static const json_t *find(const json_t *report, const char *array, const char *key,
			  const char *text)
{
	const json_t *row;
	size_t index;

	assert_true(json_is_array(json_object_get(report, array)));
	json_array_foreach(json_object_get(report, array), index, row)
		if (!strcmp(text_of(row, key), text))
			return row;
	return NULL;
}

static void assert_listed(const char *arguments, const char *name, const char *status)
{
	json_t *report = json_loads(selfmon(arguments, 0), 0, NULL);

	assert_string_equal(text_of(find(report, "events", "name", name), "status"), status);
	json_decref(report);
}

TEST(list_says_what_an_open_would)
{
	json_t *report;
	const json_t *row;
	size_t index;

	need_event("faults");
	assert_listed("list --json software", "page-faults", "available");
	assert_listed("list --json hw", "cycles",
		      selfmon_event_probe(parse_one("cycles")) ? "unsupported" : "available");
	report = json_loads(selfmon("list --json metric", 0), 0, NULL);
	assert_non_null(find(report, "metrics", "name", "ipc"));
	json_array_foreach(json_object_get(report, "metrics"), index, row)
		assert_string_not_equal(text_of(row, "status"), "error");
	json_decref(report);
}

TEST(list_takes_parts_globs_and_sections)
{
	assert_contains(selfmon("list FAULTS", 0), "minor-faults");
	assert_null(strstr(selfmon("list 'm*-faults'", 0), "page-faults"));
	assert_contains(selfmon("list cpu-cycles", 0), "Core clock cycles");
	assert_contains(selfmon("list cache", 0), "dTLB-load-misses");
	assert_contains(selfmon("list qqqq", 1), "no event or metric matches");
	selfmon("list one two", 2);
}

TEST(doctor_times_each_path_and_names_the_obstacles)
{
	const json_t *clock;
	json_t *report;

	need_event("faults");
	report = json_loads(selfmon("doctor --json", 0), 0, NULL);
	clock = find(report, "counters", "event", "task-clock");
	assert_string_equal(text_of(clock, "status"), "exact");
	assert_true(json_number_value(json_object_get(clock, "read_ns")) > 0);
	assert_true(json_number_value(json_object_get(clock, "syscall_ns")) > 0);
	assert_int_equal(!find(report, "obstacles", "name", "no-pmu"), smi_core_type_count() > 0);
	assert_null(find(report, "obstacles", "name", "seccomp"));
	text_of(json_object_get(report, "machine"), "kernel");
	json_decref(report);
}

/* Leaves one space between the cells of a table, whose widths depend on what is in it. */
static const char *squeezed(const char *text)
{
	static char copy[16384];
	size_t length = 0;

	for (; *text && length < sizeof(copy) - 1; text++)
		if (text[0] != ' ' || text[1] != ' ')
			copy[length++] = *text;
	copy[length] = '\0';
	return copy;
}

static void assert_works_from_scheduler(const char *obstacle)
{
	const char *output = selfmon("doctor", 0);

	assert_contains(output, obstacle);
	assert_contains(squeezed(output), "task-clock exact user+kernel scheduler");
	assert_listed("list --json software", "task-clock", "available");
	assert_listed("list --json software", "cpu-migrations", "denied");
	if (!in_guest(NULL))
		assert_contains(squeezed(selfmon("demo", 0)),
				"page-faults exact user+kernel scheduler");
}

static void examine_under_filters(void)
{
	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
	assert_works_from_scheduler("seccomp filter blocks perf_event_open\n    fix: ");
	refuse_call(SYS_perf_event_open, SECCOMP_RET_KILL_PROCESS);
	assert_works_from_scheduler("seccomp filter kills");
}

TEST(doctor_list_and_demo_work_under_seccomp)
{
	need_event("faults");
	test_in_child(examine_under_filters);
}

static void examine_with_few_descriptors(void)
{
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 16, 16 }), 0);
	assert_contains(selfmon("doctor", 0), "ulimit -n");
}

TEST(doctor_sees_a_low_descriptor_limit)
{
	need_event("faults");
	test_in_child(examine_with_few_descriptors);
}

TEST(doctor_follows_user_access_on_a_real_kernel)
{
	json_t *off, *on;

	need_guest();
	set_user_access(false);
	off = json_loads(selfmon("doctor --json", 0), 0, NULL);
	set_user_access(true);
	on = json_loads(selfmon("doctor --json", 0), 0, NULL);
	assert_string_equal(text_of(find(off, "counters", "event", "instructions"), "path"),
			    "read(2)");
	assert_contains(text_of(find(off, "obstacles", "name", "user-access"), "fix"),
			USER_ACCESS_FIX);
	assert_string_equal(text_of(find(on, "counters", "event", "instructions"), "path"),
			    selfmon_path_name(SELFMON_PATH_REGISTER));
	assert_int_equal(json_array_size(json_object_get(on, "obstacles")),
			 smi_nmi_watchdog_is_on());
	json_decref(off);
	json_decref(on);
}
