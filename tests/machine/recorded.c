/* SPDX-License-Identifier: MIT */
#include <sys/stat.h>

#include "tests/machine/fixture.h"

/* The code of a library that is no longer loaded, as a record would describe it. */
struct record {
	struct selfmon_machine *live; /* owns the strings */
	struct plugin plugin;
	struct selfmon_map map;
};

static void record(struct record *record, const char *name, const char *file)
{
	record->live = open_self();
	plugin_load(&record->plugin, name, file);
	record->map = map_at(record->live, record->plugin.hidden);
	dlclose(record->plugin.handle);
}

TEST(recorded_names_code_after_its_process_and_file_are_gone)
{
	struct selfmon_machine *parent, *child;
	struct selfmon_instruction instruction;
	struct selfmon_location location;
	struct selfmon_source frame;
	struct record alpha;

	record(&alpha, "alpha", "a.so");
	alpha.map.build_id = NULL;
	assert_ok(selfmon_machine_open_recorded(&parent, 0, NULL));
	assert_ok(selfmon_machine_add_map(parent, &alpha.map));
	assert_int_equal(unlink(alpha.plugin.path), 0);
	assert_ok(selfmon_machine_fork(&child, 0, parent));
	location = resolved(parent, alpha.plugin.hidden);
	selfmon_machine_clear(parent);
	assert_int_equal(resolved(parent, alpha.plugin.hidden).naming, SELFMON_UNMAPPED);
	selfmon_machine_close(parent);
	assert_string_equal(location.symbol, "hidden_alpha");
	assert_ptr_equal(resolved(child, alpha.plugin.hidden).symbol, location.symbol);
	assert_int_equal(selfmon_machine_source(child, &location, &frame, 1), 1);
	assert_true(selfmon_machine_fetch(child, location.address, instruction.bytes, 4, NULL) ==
		    4);
	assert_int_equal(selfmon_machine_add_map(alpha.live, &alpha.map), -EINVAL);
	selfmon_machine_close(child);
	selfmon_machine_close(alpha.live);
}

TEST(recorded_refuses_a_file_with_another_build_id_or_inode)
{
	struct selfmon_machine *machine;
	struct record alpha;

	record(&alpha, "alpha", "a.so");
	plugin_copy("omega", alpha.plugin.path);
	assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
	for (int i = 0; i < 2; i++) {
		assert_ok(selfmon_machine_add_map(machine, &alpha.map));
		assert_contains(resolved(machine, alpha.plugin.hidden).reason, "has been replaced");
		alpha.map.build_id = "";
		alpha.map.inode++;
	}
	selfmon_machine_close(machine);
	selfmon_machine_close(alpha.live);
}

TEST(recorded_mappings_replace_what_they_overlap)
{
	struct selfmon_machine *machine;
	uint64_t offsets[64] = { 0 }, seed = 1;

	assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
	for (uint64_t round = 1; round < 200; round++) {
		uint64_t start = random_next(&seed) % 48, end = start + 1 + random_next(&seed) % 16;
		struct selfmon_map map = {
			.start = start, .end = end, .offset = round << 8, .path = "/nonexistent"
		};

		assert_ok(selfmon_machine_add_map(machine, &map));
		for (uint64_t at = start; at < end; at++)
			offsets[at] = map.offset + at - start;
		for (uint64_t at = 0; at < 64; at++)
			assert_int_equal(resolved(machine, at).file_offset, offsets[at]);
	}
	selfmon_machine_close(machine);
}

TEST(recorded_mappings_may_arrive_from_the_top_down)
{
	const uint64_t count = 20000;
	struct selfmon_machine *machine;

	assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
	for (uint64_t i = count; i; i--) {
		struct selfmon_map map = {
			.start = i << 12, .end = (i << 12) + 8, .offset = i, .path = "/nonexistent"
		};

		assert_ok(selfmon_machine_add_map(machine, &map));
	}
	for (uint64_t i = 1; i <= count; i += 7)
		assert_int_equal(resolved(machine, i << 12).file_offset, i);
	selfmon_machine_close(machine);
}

TEST(recorded_does_not_wait_on_a_fifo)
{
	struct selfmon_map map = {
		.start = 4096, .end = 8192, .path = scratch_path("fifo"), .protection = PROT_EXEC
	};
	struct selfmon_machine *machine;

	assert_int_equal(mkfifo(map.path, 0600), 0);
	assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
	assert_ok(selfmon_machine_add_map(machine, &map));
	assert_contains(resolved(machine, 4096).reason, "not a regular file");
	selfmon_machine_close(machine);
}

static void use_everything(struct selfmon_machine *machine, const struct record *from)
{
	static const uint64_t memory[64];
	struct selfmon_location location = resolved(machine, from->plugin.hidden + 8);
	struct selfmon_stack stack = {
		.known = UINT32_MAX, .ip = location.address, .data = memory, .size = sizeof(memory)
	};
	struct selfmon_source frames[4];
	uint64_t addresses[4];

	assert_string_equal(location.module, from->map.path);
	assert_in_range(selfmon_machine_source(machine, &location, frames, 4), 0, 4);
	resolved(machine, from->map.start);
	if (selfmon_stack_sample_mask())
		assert_in_range(selfmon_machine_unwind(machine, &stack, addresses, 4, NULL), 1, 4);
}

TEST(recorded_survives_random_damage_to_a_file)
{
	struct record alpha;
	uint64_t seed = 1;

	record(&alpha, "alpha", "a.so");
	alpha.map.build_id = "";
	for (int round = 0; round < (in_guest(NULL) ? 30 : 600); round++) {
		struct selfmon_machine *machine;
		off_t size;
		int fd;

		plugin_copy("alpha", alpha.plugin.path);
		fd = open(alpha.plugin.path, O_WRONLY | O_CLOEXEC);
		size = lseek(fd, 0, SEEK_END);
		/* The headers and tables lie at the two ends. */
		for (int edit = 0; edit < 12; edit++) {
			uint64_t value = random_next(&seed);
			off_t at = edit % 3 ? size - 1 - (off_t)(value >> 8) % 5000
					    : (off_t)(value >> 8) % 1500;

			assert_int_equal(pwrite(fd, &value, 1, at), 1);
		}
		close(fd);
		assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
		assert_ok(selfmon_machine_add_map(machine, &alpha.map));
		use_everything(machine, &alpha);
		selfmon_machine_close(machine);
	}
	selfmon_machine_close(alpha.live);
}
