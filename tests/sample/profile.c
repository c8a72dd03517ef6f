/* SPDX-License-Identifier: MIT */
/* The pipeline on made-up records: modes, keys, totals and the hottest function. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "replay.h"

#define USER PERF_RECORD_MISC_USER
#define KEYS(mask) ((struct selfmon_sample_opts){ .keys = (mask) })

static void assert_entry(const struct selfmon_result *result, size_t index, const char *mode,
			 const char *symbol)
{
	assert_true(index < result->profile->entry_count);
	assert_string_equal(result->profile->entries[index].mode, mode);
	assert_string_equal(result->profile->entries[index].symbol, symbol);
}

TEST(profile_takes_the_mode_from_the_sample)
{
	struct selfmon_profile *profile =
		replay_open(KEYS(SELFMON_KEY_SYMBOL | SELFMON_KEY_MODE), 0);
	static const unsigned modes[] = { PERF_RECORD_MISC_GUEST_USER,
					  PERF_RECORD_MISC_GUEST_KERNEL,
					  PERF_RECORD_MISC_HYPERVISOR, PERF_RECORD_MISC_KERNEL,
					  USER };
	struct selfmon_result *result;

	replay_map(profile, PID, 0);
	/* One address, which the host's maps can name, and only user mode may. */
	for (int round = 0; round < 2; round++)
		for (unsigned i = 0; i < 5; i++)
			replay_sample(profile, modes[i], PID, PID, ADDRESS(work_heavy), i + 1);
	result = replay_finish(profile);
	assert_int_equal(result->profile->entry_count, 5);
	assert_entry(result, 0, "user", "work_heavy");
	assert_entry(result, 1, "kernel", "[unknown]");
	assert_entry(result, 2, "hypervisor", "[unknown]");
	assert_entry(result, 3, "guest-kernel", "[unknown]");
	assert_entry(result, 4, "guest-user", "[unknown]");
	selfmon_result_free(result);
}

TEST(profile_names_a_guest_kernel_from_its_kallsyms)
{
	struct selfmon_sample_opts opts = KEYS(SELFMON_KEY_SYMBOL | SELFMON_KEY_MODE);
	struct selfmon_profile *profile;
	struct selfmon_result *result;
	char path[PATH_MAX];

	test_write_file("kallsyms", "ffffffff10000000 T _stext\nffffffff10001000 T guest_idle\n"
				    "ffffffff10002000 t guest_work\nffffffff10003000 T _etext\n");
	snprintf(path, sizeof(path), "%s/kallsyms", test_directory());
	opts.guest_kallsyms = path;
	profile = replay_open(opts, 0);
	replay_sample(profile, PERF_RECORD_MISC_GUEST_KERNEL, PID, PID, 0xffffffff10002010, 4);
	replay_sample(profile, PERF_RECORD_MISC_GUEST_KERNEL, PID, PID, 0xffffffff10001010, 3);
	replay_sample(profile, PERF_RECORD_MISC_KERNEL, PID, PID, 0xffffffff10001010, 2);
	replay_sample(profile, PERF_RECORD_MISC_GUEST_USER, PID, PID, 0xffffffff10001010, 1);
	result = replay_finish(profile);
	assert_entry(result, 0, "guest-kernel", "guest_work");
	assert_entry(result, 1, "guest-kernel", "guest_idle");
	assert_entry(result, 2, "kernel", "[unknown]");
	assert_entry(result, 3, "guest-user", "[unknown]");
	assert_int_equal(result->profile->instruction_count, 0);
	selfmon_result_free(result);
}

TEST(profile_skips_unresolved_samples_with_one_warning)
{
	struct selfmon_profile *profile = replay_open(KEYS(0), 0);
	struct selfmon_result *result;

	replay_map(profile, PID, 0);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_heavy), 10);
	for (uint64_t i = 0; i < 3; i++)
		replay_sample(profile, USER, PID, PID, 0x1000 + i, 10);
	result = replay_finish(profile);
	assert_int_equal(result->profile->unresolved, 3);
	assert_int_equal(result->profile->entry_count, 1);
	assert_true(share_of(result, "work_heavy") == 25);
	assert_int_equal(notes_with(result, "Skipped"), 1);
	assert_contains(result->notes[0], "3 of 4 samples");
	assert_contains(result->notes[0], "0x1000");
	selfmon_result_free(result);
}

TEST(profile_counts_lost_and_throttled_records)
{
	struct selfmon_profile *profile = replay_open(KEYS(0), 0);
	struct selfmon_result *result;
	struct record record;

	record_begin(&record, PERF_RECORD_LOST, 0);
	record_word(&record, 99);
	record_word(&record, 7);
	assert_ok(selfmon_profile_add(profile, &record.header));
	record.header.type = PERF_RECORD_LOST_SAMPLES;
	assert_ok(selfmon_profile_add(profile, &record.header));
	record.header.type = PERF_RECORD_THROTTLE;
	assert_ok(selfmon_profile_add(profile, &record.header));
	record.header.type = PERF_RECORD_UNTHROTTLE;
	assert_ok(selfmon_profile_add(profile, &record.header));
	record.header.type = PERF_RECORD_SAMPLE;
	assert_int_equal(selfmon_profile_add(profile, &record.header), -EBADMSG);
	result = replay_finish(profile);
	assert_int_equal(result->profile->lost, 106);
	assert_int_equal(result->profile->throttled, 1);
	assert_int_equal(result->profile->samples, 0);
	selfmon_result_free(result);
}

static struct selfmon_result *keyed_by(const char *text)
{
	struct selfmon_sample_opts opts = { 0 };
	struct selfmon_profile *profile;

	assert_ok(selfmon_keys_parse(&opts.keys, text));
	profile = replay_open(opts, 0);
	replay_name(profile, PID, PID, "first", true);
	replay_name(profile, OTHER_PID, OTHER_PID, "second", true);
	replay_map(profile, PID, 0);
	replay_map(profile, OTHER_PID, 1 << 30);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_heavy), 8);
	replay_sample(profile, USER, OTHER_PID, OTHER_PID, ADDRESS(work_heavy) + (1 << 30), 4);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_heavy) + 4, 2);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_light), 1);
	return replay_finish(profile);
}

TEST(profile_has_one_row_for_each_value_of_its_keys)
{
	static const struct {
		const char *keys;
		size_t rows;
		uint64_t heaviest;
	} cases[] = {
		{ "symbol", 2, 14 },           { "module", 1, 15 }, { "instruction", 3, 12 },
		{ "thread", 2, 11 },           { "mode", 1, 15 },   { " Symbol, thread ", 3, 10 },
		{ "instruction,thread", 4, 8 }
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++) {
		struct selfmon_result *result = keyed_by(cases[i].keys);

		assert_int_equal(result->profile->entry_count, cases[i].rows);
		assert_int_equal(result->profile->entries->weight, cases[i].heaviest);
		selfmon_result_free(result);
	}
}

TEST(profile_keys_by_source_line)
{
	struct selfmon_result *result = keyed_by("line");
	const struct selfmon_result_entry *entries = result->profile->entries;

	assert_true(result->profile->entry_count >= 2);
	assert_contains(entries[0].file, "tests/sample/work.");
	assert_in_range(entries[0].line, 10, 40);
	assert_null(entries[0].symbol);
	selfmon_result_free(result);
}

TEST(profile_disassembles_the_hottest_function_of_a_process_that_ended)
{
	struct selfmon_profile *profile;
	const struct selfmon_result_profile *shown;
	struct selfmon_instruction first[2];
	struct selfmon_machine *machine;
	struct selfmon_result *result;

	need_dwarf();
	profile = replay_open(KEYS(SELFMON_KEY_INSTRUCTION), 0);
	assert_ok(selfmon_machine_open_live(&machine, 0, false));
	assert_int_equal(selfmon_machine_disassemble(machine, ADDRESS(work_light), first, 2), 2);
	selfmon_machine_close(machine);
	replay_map(profile, PID, 1 << 30);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_heavy) + (1 << 30), 5);
	replay_sample(profile, USER, PID, PID, first[0].address + (1 << 30), 6);
	replay_sample(profile, USER, PID, PID, first[1].address + (1 << 30), 2);
	replay_task(profile, PERF_RECORD_EXIT, PID, PID, 0);
	result = replay_finish(profile);
	shown = result->profile;
	assert_string_equal(shown->hot_symbol, "work_light");
	assert_true(shown->instruction_count > 3);
	assert_int_equal(shown->instructions[0].address, shown->entries[0].address);
	assert_memory_equal(shown->instructions[0].text, first[0].text, 3);
	assert_contains(shown->instructions[0].source, "work.");
	assert_int_equal(shown->instructions[0].weight, 6);
	assert_int_equal(shown->instructions[1].weight, 2);
	assert_int_equal(shown->instructions[2].weight, 0);
	selfmon_result_free(result);
}

TEST(profile_disassembles_each_hot_function_hottest_first)
{
	static const char *const order[] = { "work_light", "work_turn", "work_heavy" };
	static const uint64_t weights[] = { 900, 85, 10 };
	const struct selfmon_result_profile *shown;
	struct selfmon_profile *profile;
	struct selfmon_result *result;
	size_t at = 0;

	need_dwarf();
	profile = replay_open(KEYS(0), 0);
	replay_map(profile, PID, 0);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_deep), 5);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_light), 900);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_turn), 85);
	replay_sample(profile, USER, PID, PID, ADDRESS(work_heavy), 10);
	replay_task(profile, PERF_RECORD_EXIT, PID, PID, 0);
	result = replay_finish(profile);
	shown = result->profile;
	assert_string_equal(shown->hot_symbol, "work_light");
	for (size_t i = 0; i < 3; i++) {
		assert_true(at < shown->instruction_count);
		assert_string_equal(shown->instructions[at].symbol, order[i]);
		assert_string_equal(shown->instructions[at].module, shown->entries[i].module);
		assert_int_equal(shown->instructions[at].weight, weights[i]);
		while (++at < shown->instruction_count &&
		       !strcmp(shown->instructions[at].symbol, order[i]))
			assert_int_equal(shown->instructions[at].weight, 0);
	}
	assert_int_equal(at, shown->instruction_count);
	selfmon_result_free(result);
}

TEST(profile_keeps_generated_code_that_is_freed_before_the_report)
{
	struct selfmon_instruction first;
	struct selfmon_machine *machine;
	struct selfmon_profile *profile;
	struct selfmon_result *result;
	uint32_t pid = (uint32_t)getpid();
	struct record record;
	char path[64], *code;
	FILE *names;

	need_dwarf();
	code = work_touch(1);
	assert_ok(selfmon_machine_open_live(&machine, 0, false));
	assert_int_equal(selfmon_machine_fetch(machine, ADDRESS(work_heavy), code, 32, NULL), 32);
	assert_int_equal(selfmon_machine_disassemble(machine, ADDRESS(code), &first, 1), 1);
	selfmon_machine_close(machine);
	snprintf(path, sizeof(path), "/tmp/perf-%u.map", pid);
	names = fopen(path, "we");
	assert_non_null(names);
	fprintf(names, "%llx 20 generated\n", (unsigned long long)ADDRESS(code));
	fclose(names);

	record_begin(&record, PERF_RECORD_MMAP2, USER);
	record_pair(&record, pid, pid);
	record_bytes(&record, (const uint64_t[6]){ ADDRESS(code), 4096 }, 6 * sizeof(uint64_t));
	record_pair(&record, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	record_bytes(&record, "//anon", sizeof("//anon"));
	profile = replay_open(KEYS(0), 0);
	assert_ok(selfmon_profile_add(profile, &record.header));
	replay_sample(profile, USER, pid, pid, ADDRESS(code), 1);
	unlink(path);
	munmap(code, 4096);
	result = replay_finish(profile);
	assert_int_equal(samples_of(result, "generated"), 1);
	assert_true(result->profile->instruction_count > 1);
	assert_int_equal(result->profile->instructions->address, first.address);
	assert_string_equal(result->profile->instructions->text, first.text);
	selfmon_result_free(result);
}
