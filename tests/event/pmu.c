/* SPDX-License-Identifier: MIT */
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>

#include "event/causes.h"
#include "tests/event/fixture.h"

TEST(a_format_field_may_be_split)
{
	replay_amd();
	assert_int_equal(smi_core_type_count(), 1);
	assert_event("cpu/event=0x28f,umask=3/", 4, 0x20000038f);
	assert_event("CPU/ Event = 0XFFF, inv /", 4, 0xf008000ff);
	assert_event("cpu/ref-cycles/", 4, 0x100000120);
	assert_refused("cpu/event=0x1000/", EINVAL, "the most is 0xfff");
	assert_refused("cpu/event=-1/", EINVAL, "not a 64-bit number");
	assert_refused("cpu/umask=c0/", EINVAL, "hex after 0x");
	assert_refused("cpu/umask=/", EINVAL, "lacks its value");
}

TEST(terms_refine_the_event_among_them)
{
	replay_amd();
	assert_event("cpu/cmask=1,cache-misses/", 4, 0x1000964);
	assert_event("cpu/cache-misses,umask=2/", 4, 0x264);
	assert_event("cpu/event=cache-misses/", 4, 0x964);
	assert_event("cpu/r1a8,edge/", 4, 0x401a8);
	assert_event("cpu/config=0x55/", 4, 0x55);
	assert_event("cpu/cycles/", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
	assert_int_equal(parse_one("cpu/event=1,period=1000/")->attrs->sample_period, 1000);
	assert_int_equal(parse_one("cpu/event=0,umask=4/k")->kind, SELFMON_EVENT_CORE);
	assert_refused("cpu/instructions,cache-misses/", EINVAL, "two events");
	assert_refused("cpu/cycles,cmask=1/", EINVAL, "generic");
	assert_refused("../type/", EINVAL, "no PMU or event");
}

TEST(aliases_bring_scale_and_unit)
{
	const struct selfmon_event *event;

	replay_amd();
	test_write_file(PMUS "cpu/events/Fills", "event=0x43,umask=?\n");
	test_write_file(PMUS "cpu/events/Fills.scale", "6.103515625e-5\n");
	test_write_file(PMUS "cpu/events/Fills.unit", "MiB\n");
	event = parse_one("fills/umask=2/");
	assert_attr(event->attrs, 4, 0x243);
	assert_true(event->scale == 1.0 / 16384);
	assert_string_equal(event->unit, "MiB");
	assert_true(parse_one("cpu/instructions/")->scale == 1);
	assert_refused("cpu/fills/", EINVAL, "needs a value for the term \"umask\"");
	assert_refused("cpu/fills.scale/", EINVAL, "no event or term");
	test_write_file(PMUS "cpu/events/Fills.scale", "many\n");
	assert_refused("cpu/fills,umask=1/", EOPNOTSUPP, "cannot read its description");
}

TEST(a_pmu_without_modes_gets_no_exclusions)
{
	const struct selfmon_event *event;

	replay_vm();
	event = parse_one("aperf:uH");
	assert_attr(event->attrs, 12, 1);
	assert_false(event->attrs->exclude_kernel || event->attrs->exclude_hv ||
		     event->attrs->exclude_guest);
	assert_int_equal(event->modes, BOTH);
	assert_int_equal(event->kind, SELFMON_EVENT_OTHER);
}

TEST(what_cannot_count_a_thread_is_refused)
{
	replay_intel_hybrid();
	assert_refused("uncore_imc_0/event=1/", EOPNOTSUPP, "cannot count one thread");
	assert_refused("imc/clockticks/", EOPNOTSUPP, "perf stat -a");
	assert_refused("clockticks", EOPNOTSUPP, "uncore_imc_0");
	assert_refused("intel_pt//", EOPNOTSUPP, "counts nothing");
}

static void assert_on_both(const char *text, uint32_t type0, uint64_t config0, uint32_t type1,
			   uint64_t config1)
{
	const struct selfmon_event *event = parse_one(text);

	assert_int_equal(event->kind, SELFMON_EVENT_CORE);
	assert_int_equal(event->attr_count, 2);
	assert_attr(&event->attrs[0], type0, config0);
	assert_attr(&event->attrs[1], type1, config1);
	for (unsigned i = 0; i < 2; i++) {
		assert_int_equal(event->core_types[i], i);
		assert_true(event->attrs[i].exclude_kernel);
	}
}

TEST(intel_hybrid_has_an_attribute_for_each_kind_of_core)
{
	replay_intel_hybrid();
	assert_int_equal(smi_core_type_count(), 2);
	assert_on_both("instructions", PERF_TYPE_HARDWARE, 0x400000001, PERF_TYPE_HARDWARE,
		       0xa00000001);
	assert_on_both("LLC-loads", PERF_TYPE_HW_CACHE, 0x400000002, PERF_TYPE_HW_CACHE,
		       0xa00000002);
	assert_on_both("rc0", 4, 0xc0, 10, 0xc0);
	assert_on_both("cpu/event=0xc4/", 4, 0xc4, 10, 0xc4);
	assert_on_both("mem-loads", 4, 0x1cd, 10, 0x5d0);
	assert_int_equal(parse_one("mem-loads/ldlat=4/")->attrs[1].config1, 4);
	assert_event("cpu_atom/instructions/", PERF_TYPE_HARDWARE, 0xa00000001);
	assert_int_equal(parse_one("cpu_atom/cpu-cycles/")->core_types[0], 1);
	assert_event("faults", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS);
}

TEST(a_kind_of_core_that_is_offline_is_left_out)
{
	replay_intel_hybrid();
	test_write_file(PMUS "cpu_core/cpus", "\n");
	assert_int_equal(smi_core_type_count(), 1);
	assert_event("cycles", PERF_TYPE_HARDWARE, 0xa00000000);
}

TEST(topdown_events_are_led_by_slots)
{
	const struct selfmon_event *event;
	struct perf_event_attr leader;

	replay_intel_hybrid();
	event = parse_one("topdown-retiring");
	assert_int_equal(event->kind, SELFMON_EVENT_TOPDOWN);
	assert_int_equal(event->attr_count, 1);
	assert_attr(event->attrs, 4, 0x8000);
	assert_false(smi_event_topdown_leader(event, &leader));
	assert_attr(&leader, 4, 0x400);
	assert_true(leader.exclude_kernel);
	assert_true(smi_event_topdown_leader(parse_one("slots"), &leader));
	assert_int_equal(parse_one("cpu_core/event=0,umask=0x87/")->kind, SELFMON_EVENT_TOPDOWN);
	assert_int_equal(parse_one("cpu_atom/topdown-retiring/")->kind, SELFMON_EVENT_CORE);
}

TEST(topdown_events_are_unsupported_rather_than_unknown_elsewhere)
{
	replay_amd();
	assert_refused("{slots,topdown-retiring:u}", EOPNOTSUPP, "Ice Lake");
}

TEST(big_little_without_the_extended_type_uses_each_pmus_own_numbers)
{
	replay_big_little("6.1.0-37-arm64\n");
	assert_int_equal(smi_core_type_count(), 2);
	assert_on_both("cycles", 8, 0x11, 9, 0x11);
	assert_on_both("L1-dcache-load-misses", 8, 3, 9, 3);
	assert_on_both("branches", 8, 0x0c, 9, 0x21);
	assert_on_both("INST_RETIRED:u", 8, 8, 9, 8);
	assert_event("stalled-cycles-backend", 9, 0x24);
	assert_int_equal(parse_one("stalled-cycles-backend")->core_types[0], 1);
	assert_int_equal(parse_one("armv8_cortex_a76/cycles,long/")->attrs->config1, 1);
	assert_refused("ref-cycles", EOPNOTSUPP, "no core of this CPU has it");
}

TEST(big_little_with_the_extended_type)
{
	replay_big_little("6.12.30+deb12-arm64\n");
	assert_on_both("cycles", PERF_TYPE_HARDWARE, 0x800000000, PERF_TYPE_HARDWARE, 0x900000000);
}

TEST(apple_cores_exclude_guests)
{
	replay_empty();
	test_write_file(PMUS "apple_icestorm_pmu/type", "8\n");
	test_write_file(PMUS "apple_icestorm_pmu/cpus", "0-3\n");
	assert_true(parse_one("cycles")->attrs->exclude_guest);
}

static void check_affinity(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(1, &cpus);
	assert_int_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
	assert_true(smi_thread_on_one_core_type());
	CPU_SET(0, &cpus);
	assert_int_equal(sched_setaffinity(0, sizeof(cpus), &cpus), 0);
	assert_false(smi_thread_on_one_core_type());
}

TEST(affinity_is_compared_with_the_kinds_of_core_smp)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus) || !CPU_ISSET(0, &cpus) ||
	    !CPU_ISSET(1, &cpus))
		skip_because("it needs CPUs 0 and 1");
	replay_intel_hybrid();
	test_in_child(check_affinity);
}

static void *count_core_types(void *count)
{
	*(unsigned *)count = smi_core_type_count();
	return NULL;
}

TEST(discovery_is_done_once_by_racing_threads)
{
	pthread_t threads[8];
	unsigned counts[8];

	replay_intel_hybrid();
	for (size_t i = 0; i < 8; i++)
		assert_int_equal(pthread_create(&threads[i], NULL, count_core_types, &counts[i]),
				 0);
	for (size_t i = 0; i < 8; i++) {
		pthread_join(threads[i], NULL);
		assert_int_equal(counts[i], 2);
	}
	test_write_file(PMUS "cpu_atom/type", "99\n");
	assert_int_equal(parse_one("rc0")->attrs[1].type, 10);
}

static void parse_without_descriptors(void)
{
	struct rlimit normal, none;

	getrlimit(RLIMIT_NOFILE, &normal);
	none = (struct rlimit){ 0, normal.rlim_max };
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &none), 0);
	/* This also shows that software events need no file. */
	parse_list("task-clock,cs,migrations,faults", 0);
	assert_refused("cycles", EMFILE, "ulimit -n");
	assert_refused("msr/tsc/", EMFILE, "ulimit -n");
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &normal), 0);
	assert_int_equal(parse_one("cycles")->attr_count, 2);
	assert_int_equal(setrlimit(RLIMIT_NOFILE, &none), 0);
	assert_int_equal(parse_one("cycles")->attr_count, 2);
	assert_refused("mem-loads", EMFILE, "ulimit -n");
	assert_refused("sched:sched_switch", EMFILE, "ulimit -n");
}

TEST(a_shortage_of_descriptors_is_not_taken_for_a_missing_pmu)
{
	replay_intel_hybrid();
	test_in_child(parse_without_descriptors);
}

static uint64_t count_loop(const char *text)
{
	int fd = smi_open_attribute(parse_one(text)->attrs, -1);
	uint64_t before, after;

	assert_int_equal(read(fd, &before, sizeof(before)), sizeof(before));
	for (unsigned step = 0; step < 100000; step++)
		__asm__ volatile("" : "+r"(step));
	assert_int_equal(read(fd, &after, sizeof(after)), sizeof(after));
	close(fd);
	return after - before;
}

TEST(every_spelling_of_an_arm_event_counts_the_same)
{
	static const char *const spellings[] = { "r8", "inst_retired", "cpu/event=8/",
						 "armv8*/INST_RETIRED/u", "cpu/instructions/" };
	uint64_t generic;

	if (!in_guest("arm64"))
		skip_because("it needs the ARM64 guest's exact instruction counts");
	count_loop("instructions");
	generic = count_loop("instructions");
	assert_true(generic > 100000);
	for (size_t i = 0; i < SMI_LENGTH(spellings); i++)
		assert_int_equal(count_loop(spellings[i]), generic);
}
