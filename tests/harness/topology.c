/* SPDX-License-Identifier: MIT */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>

#include "tests/harness/fixture.h"

#define SOCKETS "pack:4 [numa] l3:1(size=33554432) l2:4(size=1048576) l1d:1(size=32768) core:1 pu:2"

static void play(const char *variable, const char *value)
{
	unsetenv("HWLOC_SYNTHETIC");
	unsetenv("HWLOC_XMLFILE");
	if (variable)
		setenv(variable, value, 1);
}

/* Two fast cores with SMT (CPUs 0-3) and four slow ones without, in a cpuset. */
static void play_speeds(const char *allowed, const char *slower)
{
	static const char *const kinds[] = { "0-3", "4,6,8,10" };
	hwloc_bitmap_t cpus = hwloc_bitmap_alloc();
	hwloc_topology_t hwloc;
	static char path[4096];

	play(NULL, NULL);
	assert_ok(hwloc_topology_init(&hwloc));
	assert_ok(hwloc_topology_set_synthetic(hwloc, "pack:1 l3:1 l2:6 l1d:1 core:1 pu:2"));
	assert_ok(hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED));
	assert_ok(hwloc_topology_load(hwloc));
	assert_ok(hwloc_bitmap_list_sscanf(cpus, "0-4,6,8,10"));
	assert_ok(hwloc_topology_restrict(hwloc, cpus, 0));
	for (int kind = 0; kind < 2; kind++) {
		struct hwloc_info_s speed = { (char *)"FrequencyMaxMHz",
					      (char *)(kind ? slower : "5000") };

		assert_ok(hwloc_bitmap_list_sscanf(cpus, kinds[kind]));
		assert_ok(hwloc_cpukinds_register(hwloc, cpus, -1, 1, &speed, 0));
	}
	assert_ok(hwloc_bitmap_list_sscanf(cpus, allowed));
	assert_ok(hwloc_topology_allow(hwloc, cpus, NULL, HWLOC_ALLOW_FLAG_CUSTOM));
	snprintf(path, sizeof(path), "%s/mixed.xml", test_directory());
	assert_ok(hwloc_topology_export_xml(hwloc, path, 0));
	hwloc_topology_destroy(hwloc);
	hwloc_bitmap_free(cpus);
	play("HWLOC_XMLFILE", path);
}

static void play_mixed(const char *allowed)
{
	play_speeds(allowed, "3000");
}

static const char *order_from(const char *cpus, int home)
{
	struct smi_topology topology;
	static char text[512];
	int used = 0;

	assert_ok(smi_topology_open(&topology, cpus, home));
	for (unsigned i = 0; i < topology.cpu_count; i++)
		used += sprintf(text + used, "%s%u", i ? " " : "", topology.cpus[i]->os_index);
	smi_topology_close(&topology);
	play(NULL, NULL);
	return text;
}

static const char *order(const char *cpus)
{
	return order_from(cpus, -1);
}

TEST(a_run_stays_on_a_core_that_is_only_a_little_slower)
{
	play_speeds("0-10", "4800");
	assert_string_equal(order_from(NULL, 6), "6 0 2 4 8 10 1 3");
	play_mixed("0-10");
	assert_string_equal(order_from(NULL, 6), "0 2 4 6 8 10 1 3");
}

TEST(threads_take_fast_cores_then_slow_ones_then_siblings)
{
	play_mixed("0-10");
	assert_string_equal(order(NULL), "0 2 4 6 8 10 1 3");
}

TEST(the_fastest_kind_is_that_inside_the_cpuset)
{
	play_mixed("3-10");
	assert_string_equal(order(NULL), "3 4 6 8 10");
	play_mixed("6-10");
	assert_string_equal(order(NULL), "6 8 10");
}

TEST(threads_fill_the_cores_of_one_socket_before_the_next)
{
	play("HWLOC_SYNTHETIC", SOCKETS);
	assert_string_equal(order("4-19"), "4 6 8 10 12 14 16 18 5 7 9 11 13 15 17 19");
}

TEST(a_bad_choice_of_cpus_is_refused)
{
	static const char *const lists[] = { "", "x", "1,", "-1", "99999999999", "9000", "3-1" };
	struct smi_topology topology;

	for (size_t i = 0; i < sizeof(lists) / sizeof(*lists); i++) {
		assert_int_equal(smi_topology_open(&topology, lists[i], -1), -EINVAL);
		assert_contains(selfmon_last_error(), "CPUs");
		smi_topology_close(&topology);
	}
}

SELFMON_BENCH_WITH(levels, b, SELFMON_WORKING_SETS, SELFMON_THREADS(1), SELFMON_THREADS(4))
{
	SELFMON_LOOP(b)
		SELFMON_CLOBBER();
}

SELFMON_BENCH_WITH(sizes, b, SELFMON_WORKING_SETS, SELFMON_RANGE(32768, 1 << 26, 32))
{
	SELFMON_LOOP(b)
		SELFMON_CLOBBER();
}

TEST(working_sets_follow_the_caches_and_who_shares_them)
{
	play("HWLOC_SYNTHETIC", SOCKETS);
	ONLY(levels);
	ALSO(sizes);
	assert_string_equal(names_of(list_benchmarks(NULL)),
			    "levels/16384/threads:1[L1] levels/262144/threads:1[L2] "
			    "levels/8388608/threads:1[L3] levels/134217728/threads:1[memory] "
			    "levels/16384/threads:4[L1] levels/262144/threads:4[L2] "
			    "levels/4194304/threads:4[L3] levels/33554432/threads:4[memory] "
			    "sizes/32768[L1] sizes/1048576[L2] sizes/33554432[L3] "
			    "sizes/67108864[memory]");
	play(NULL, NULL);
}

TEST(unknown_caches_are_not_guessed)
{
	const struct selfmon_result *result;
	struct selfmon_result *none;

	play("HWLOC_SYNTHETIC", "core:2 pu:1");
	ONLY(levels);
	result = run_benchmarks(OPTS(BRIEFLY, .events = ""));
	assert_true(result->benchmarks->skipped);
	assert_string_equal(fact_of(result, "pinned"), "no");
	assert_int_equal(selfmon_bench_run(&none, OPTS(.events = "", .cold = true)), -ENODATA);
	play(NULL, NULL);
}

static struct selfmon_result *describe(void)
{
	struct selfmon_result *result;

	assert_ok(selfmon_result_new(&result));
	selfmon_set_system_root(test_directory());
	assert_ok(selfmon_bench_describe_machine(result));
	selfmon_set_system_root(NULL);
	play(NULL, NULL);
	return result;
}

TEST(a_noisy_machine_is_described_with_remedies)
{
	struct selfmon_result *result;

	test_write_file("sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "powersave\n");
	test_write_file("sys/devices/system/cpu/intel_pstate/no_turbo", "0\n");
	test_write_file("sys/class/dmi/id/sys_vendor", "VMware, Inc.\n");
	play("HWLOC_SYNTHETIC", SOCKETS);
	result = describe();
	assert_string_equal(fact_of(result, "topology"),
			    "4 packages, 4 NUMA nodes, 16 cores, 32 CPUs");
	assert_string_equal(fact_of(result, "caches"), "L1 32 KiB, L2 1 MiB, L3 32 MiB");
	assert_string_equal(fact_of(result, "smt"), "on");
	assert_string_equal(fact_of(result, "governor"), "powersave");
	assert_string_equal(fact_of(result, "turbo"), "on");
	assert_string_equal(fact_of(result, "hypervisor"), "VMware");
	assert_int_equal(result->note_count, 4);
	assert_contains(joined(result->notes, 4),
			"write 1 to /sys/devices/system/cpu/intel_pstate");
	selfmon_result_free(result);
}

TEST(a_quiet_mixed_machine_has_no_notes)
{
	struct selfmon_result *result;

	test_write_file("sys/devices/system/cpu/cpu4/cpufreq/scaling_governor", "performance\n");
	test_write_file("sys/devices/system/cpu/cpufreq/boost", "0\n");
	play_mixed("4-10");
	result = describe();
	assert_string_equal(fact_of(result, "smt"), "off");
	assert_int_equal(result->note_count, 0);
	selfmon_result_free(result);
	play_mixed("0-10");
	result = describe();
	assert_string_equal(fact_of(result, "core kinds"),
			    "CPUs 0-3; CPUs 4,6,8,10 (fastest first)");
	selfmon_result_free(result);
}

static cpu_set_t seen[2];

SELFMON_BENCH_WITH(placed, b, SELFMON_THREADS(2))
{
	sched_getaffinity(0, sizeof(*seen), &seen[selfmon_bench_thread(b)]);
	SELFMON_LOOP(b)
		work(10);
}

TEST(smp_threads_are_pinned_apart_and_the_caller_is_released)
{
	cpu_set_t before, after;

	assert_ok(sched_getaffinity(0, sizeof(before), &before));
	if (CPU_COUNT(&before) < 2)
		skip_because("it needs two CPUs");
	ONLY(placed);
	run_benchmarks(OPTS(BRIEFLY, .events = ""));
	assert_ok(sched_getaffinity(0, sizeof(after), &after));
	assert_true(CPU_EQUAL(&before, &after));
	assert_int_equal(CPU_COUNT(&seen[0]), 1);
	assert_int_equal(CPU_COUNT(&seen[1]), 1);
	assert_false(CPU_EQUAL(&seen[0], &seen[1]));

	after = seen[1];
	assert_ok(sched_setaffinity(0, sizeof(after), &after));
	run_benchmarks(OPTS(BRIEFLY, .events = ""));
	assert_ok(sched_setaffinity(0, sizeof(before), &before));
	assert_true(CPU_EQUAL(&seen[0], &after) && CPU_EQUAL(&seen[1], &after));

	run_benchmarks(OPTS(BRIEFLY, .events = "", .unpinned = true));
	assert_true(CPU_EQUAL(&seen[0], &before) && CPU_EQUAL(&seen[1], &before));
}

static unsigned visits;

static void *help(void *unused)
{
	sched_getaffinity(0, sizeof(*seen), &seen[1]);
	work(100000);
	return unused;
}

/* It starts its threads from the visit of the argument's number on. */
SELFMON_BENCH_WITH(spawning, b, SELFMON_ARGUMENT(1), SELFMON_ARGUMENT(2))
{
	bool spawns = ++visits >= selfmon_bench_argument(b);
	pthread_t thread;

	SELFMON_LOOP(b) {
		work(1000);
		if (spawns && !pthread_create(&thread, NULL, help, NULL))
			pthread_join(thread, NULL);
	}
}

TEST(smp_threads_that_a_body_starts_get_all_its_cpus)
{
	cpu_set_t all;

	assert_ok(sched_getaffinity(0, sizeof(all), &all));
	if (CPU_COUNT(&all) < 2)
		skip_because("it needs two CPUs");
	ONLY(spawning);
	for (int late = 0; late < 2; late++) {
		const struct selfmon_result_benchmark *done;

		visits = 0;
		CPU_ZERO(&seen[1]);
		done = run_benchmarks(
			       OPTS(.seconds = 0.05, .events = "", .filter = late ? "2" : "1"))
			       ->benchmarks;
		if (late && visits < 2)
			skip_because("the first call used up the budget");
		assert_true(CPU_EQUAL(&seen[1], &all));
		assert_contains(done->warning, "calling thread alone");
		assert_string_equal(done->counters->name, "process_cpu_ns");
	}
}
