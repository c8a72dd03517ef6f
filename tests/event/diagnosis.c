/* SPDX-License-Identifier: MIT */
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "event/causes.h"
#include "tests/event/fixture.h"

#define PARANOID "proc/sys/kernel/perf_event_paranoid"

static void assert_explained(const char *text, int error, int status, const char *cause,
			     const char *fix)
{
	assert_int_equal(selfmon_event_explain(parse_one(text), error), status);
	assert_contains(selfmon_last_error(), text);
	assert_contains(selfmon_last_error(), cause);
	assert_contains(selfmon_last_error(), fix);
}

static void assert_obstacle(enum selfmon_obstacle obstacle, const char *problem, const char *fix)
{
	struct selfmon_finding finding;

	assert_int_equal(selfmon_obstacle_check(obstacle, &finding), 1);
	assert_contains(finding.problem, problem);
	assert_contains(finding.fix, fix);
	assert_contains(selfmon_last_error(), finding.problem);
}

static void assert_clear(enum selfmon_obstacle obstacle)
{
	assert_ok(selfmon_obstacle_check(obstacle, NULL));
}

static void need_unfiltered_call(void)
{
	struct selfmon_finding finding;

	if (smi_cause_blocked_call(&finding))
		skip_because(finding.problem);
}

TEST(a_virtual_machine_without_a_pmu)
{
	need_unfiltered_call();
	replay_vm();
	assert_explained("cycles", ENOENT, SELFMON_UNSUPPORTED, "virtual machine has no PMU",
			 "pmu=on");
	/* No permission would help here. */
	assert_explained("cycles:k", EACCES, SELFMON_UNSUPPORTED, "no PMU", "pmu=on");
	assert_obstacle(SELFMON_OBSTACLE_NO_PMU, "virtual machine", "pmu=on");
	test_write_file("proc/cpuinfo", "flags\t\t: fpu\n");
	assert_obstacle(SELFMON_OBSTACLE_NO_PMU, "kernel found no PMU", "dmesg");
}

TEST(a_pmu_that_refuses_an_event)
{
	need_unfiltered_call();
	replay_amd();
	assert_clear(SELFMON_OBSTACLE_NO_PMU);
	assert_explained("bus-cycles", ENOENT, SELFMON_UNSUPPORTED, "does not have it",
			 "selfmon list");
	assert_explained("cycles:pp", EINVAL, SELFMON_UNSUPPORTED, "modifier p", "leave it out");
	assert_explained("mem:3/4", EINVAL, SELFMON_UNSUPPORTED, "cannot watch", "aligned");
	assert_explained("mem:8", ENOSPC, -ENOSPC, "debug registers", "close");
	assert_explained("cycles", EBUSY, -EBUSY, "another program", "stop");
	assert_explained("cs", ENFILE, -ENFILE, "system has run out", "fs.file-max");
}

TEST(each_paranoid_level)
{
	need_unfiltered_call();
	replay_amd();
	assert_explained("cycles:k", EACCES, SELFMON_DENIED, "paranoid is 2",
			 "perf_event_paranoid=1");
	assert_explained("cycles", EACCES, SELFMON_DENIED, "security module", "ausearch");
	test_write_file(PARANOID, "3\n");
	assert_explained("cycles", EACCES, SELFMON_DENIED, "3, Debian's", "perf_event_paranoid=2");
	test_write_file(PARANOID, "4\n");
	assert_explained("faults", EACCES, SELFMON_DENIED, "4, Ubuntu's", "perf_event_paranoid=2");
	assert_explained("faults:k", EACCES, SELFMON_DENIED, "4, Ubuntu's",
			 "perf_event_paranoid=1");
}

TEST(capabilities_count_only_in_the_first_user_namespace)
{
	need_unfiltered_call();
	replay_amd();
	test_write_file("proc/self/status", "Name:\tapp\nCapEff:\t000001ffffffffff\n");
	test_write_file("proc/self/uid_map", "         0          0 4294967295\n");
	assert_explained("cycles:k", EACCES, SELFMON_DENIED, "security module", "dmesg");
	test_write_file("proc/self/uid_map", "         0     100000      65536\n");
	assert_explained("cycles:k", EACCES, SELFMON_DENIED, "paranoid is 2", "on the host");
}

static void open_under_filters(void)
{
	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | EPERM);
	assert_int_equal(selfmon_event_probe(parse_one("cycles")), SELFMON_DENIED);
	assert_contains(selfmon_last_error(), "a seccomp filter blocks");
	assert_clear(SELFMON_OBSTACLE_PARANOID);
	test_write_file(".dockerenv", "");
	assert_obstacle(SELFMON_OBSTACLE_SECCOMP, "container", "--cap-add PERFMON");

	/*
	 * Podman answers ENOSYS, as does a kernel without perf events, which lacks the sysctl too.
	 */
	refuse_call(SYS_perf_event_open, SECCOMP_RET_ERRNO | ENOSYS);
	assert_explained("faults", ENOSYS, SELFMON_DENIED, "seccomp", "--cap-add PERFMON");
	assert_clear(SELFMON_OBSTACLE_NO_PERF);
	selfmon_set_system_root("/nonexistent");
	assert_explained("faults", ENOSYS, SELFMON_UNSUPPORTED, "no perf events",
			 "CONFIG_PERF_EVENTS");
	assert_clear(SELFMON_OBSTACLE_SECCOMP);
}

TEST(seccomp_containers_and_kernels_without_perf)
{
	need_unfiltered_call();
	replay_vm();
	test_write_file(PARANOID, "4\n");
	test_in_child(open_under_filters);
}

static void run_out_of_descriptors(void)
{
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 12, 12 }), 0);
	assert_obstacle(SELFMON_OBSTACLE_DESCRIPTORS, "is 12", "ulimit -n");
	while (dup(STDERR_FILENO) >= 0)
		continue;
	assert_int_equal(selfmon_event_probe(parse_one("faults")), -EMFILE);
	assert_contains(selfmon_last_error(), "ulimit -n");
}

TEST(descriptors_run_out)
{
	need_event("faults");
	assert_clear(SELFMON_OBSTACLE_DESCRIPTORS);
	test_in_child(run_out_of_descriptors);
}

static void run_out_of_locked_memory(void)
{
	const struct perf_event_attr *dummy = parse_one("dummy")->attrs;
	size_t page = (size_t)sysconf(_SC_PAGESIZE);

	drop_privileges();
	assert_clear(SELFMON_OBSTACLE_LOCKED_MEMORY);
	assert_int_equal(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ 0, 0 }), 0);
	for (size_t pages = 1 << 14; pages;)
		if (mmap(NULL, (pages + 1) * page, PROT_READ, MAP_SHARED,
			 smi_open_attribute(dummy, -1), 0) == MAP_FAILED)
			pages /= 2;
	assert_obstacle(SELFMON_OBSTACLE_LOCKED_MEMORY, "RLIMIT_MEMLOCK is 0", "ulimit -l");
}

/* The allowance is shared by all of a user's processes, so only the guest's is used up. */
TEST(locked_memory_runs_out)
{
	long level = get_sysctl("perf_event_paranoid");

	need_guest();
	set_sysctl("perf_event_paranoid", 2);
	test_in_child(run_out_of_locked_memory);
	set_sysctl("perf_event_paranoid", (int)level);
}

TEST(user_access_switched_off_on_either_architecture)
{
	replay_intel_hybrid();
	assert_null(smi_user_access_obstacle());
	test_write_file(PMUS "cpu_core/rdpmc", "0\n");
	assert_obstacle(SELFMON_OBSTACLE_USER_ACCESS, "rdpmc is 0", "sudo tee");
	test_write_file("proc/sys/kernel/perf_user_access", "0\n");
	assert_contains(smi_user_access_obstacle(), "sysctl kernel.perf_user_access=1");
	test_write_file("proc/sys/kernel/perf_user_access", "1\n");
	assert_clear(SELFMON_OBSTACLE_USER_ACCESS);
}

TEST(the_nmi_watchdog_and_tracefs)
{
	replay_amd();
	assert_clear(SELFMON_OBSTACLE_NMI_WATCHDOG);
	test_write_file("proc/sys/kernel/nmi_watchdog", "1\n");
	assert_obstacle(SELFMON_OBSTACLE_NMI_WATCHDOG, "holds one", "nmi_watchdog=0");
	test_write_file("proc/sys/kernel/perf_user_access", "1\n");
	assert_false(smi_nmi_watchdog_is_on());
	test_write_file("proc/cmdline", "quiet irqchip.gicv3_pseudo_nmi=1\n");
	assert_true(smi_nmi_watchdog_is_on());
	assert_obstacle(SELFMON_OBSTACLE_TRACEFS, "not mounted", "mount -t tracefs");
	replay_tracefs();
	assert_clear(SELFMON_OBSTACLE_TRACEFS);
}

/* A replayed tree gives `instructions` the numbers of a software event that stays at 0. */
TEST(a_pmu_that_does_not_count_a_known_loop)
{
	struct selfmon_finding finding;

	need_event("dummy");
	replay_big_little("6.1\n");
	test_write_file(PMUS "armv8_cortex_a53/type", "1\n");
	test_write_file(PMUS "armv8_cortex_a53/events/inst_retired", "event=9\n");
	assert_obstacle(SELFMON_OBSTACLE_DEAD_PMU, "it gave 0 instructions", "pmu=on");
	assert_false(smi_cause_dead_pmu(&finding, 3000000, 1000000));
	assert_true(smi_cause_dead_pmu(&finding, 1ULL << 47, 1000000));
}

TEST(a_working_pmu_counts_the_known_loop)
{
	need_event("instructions");
	assert_clear(SELFMON_OBSTACLE_NO_PMU);
	assert_clear(SELFMON_OBSTACLE_DEAD_PMU);
}

static void open_at_level_3(void)
{
	drop_privileges();
	assert_int_equal(selfmon_event_probe(parse_one("cycles")), SELFMON_DENIED);
	assert_contains(selfmon_last_error(), "Debian's");
	assert_obstacle(SELFMON_OBSTACLE_PARANOID, "is 3", "perf_event_paranoid=2");
	assert_clear(SELFMON_OBSTACLE_SECCOMP);
}

static void open_at_level_2(void)
{
	drop_privileges();
	assert_ok(selfmon_event_probe(parse_one("cycles")));
	assert_ok(selfmon_event_probe(parse_one("task-clock:k")));
	assert_int_equal(selfmon_event_probe(parse_one("cycles:k")), SELFMON_DENIED);
	assert_obstacle(SELFMON_OBSTACLE_PARANOID, "is 2", "perf_event_paranoid=1");
}

static void open_at_level_1(void)
{
	drop_privileges();
	assert_ok(selfmon_event_probe(parse_one("cycles:k")));
	assert_clear(SELFMON_OBSTACLE_PARANOID);
}

TEST(each_fix_works_on_a_real_kernel)
{
	long level = get_sysctl("perf_event_paranoid");

	need_guest();
	set_sysctl("perf_event_paranoid", 3);
	assert_clear(SELFMON_OBSTACLE_PARANOID);
	test_in_child(open_at_level_3);
	set_sysctl("perf_event_paranoid", 2);
	test_in_child(open_at_level_2);
	set_sysctl("perf_event_paranoid", 1);
	test_in_child(open_at_level_1);
	set_sysctl("perf_event_paranoid", (int)level);
	set_user_access(false);
	assert_obstacle(SELFMON_OBSTACLE_USER_ACCESS, "switched off", USER_ACCESS_FIX);
	set_user_access(true);
	assert_clear(SELFMON_OBSTACLE_USER_ACCESS);
}
