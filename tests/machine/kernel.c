/* SPDX-License-Identifier: MIT */
#include <elf.h>
#include <inttypes.h>

#include "tests/machine/fixture.h"

#define TEXT 0xffffffff81000000U
#define MODULES 0xffffffffc0000000U

static const char kallsyms[] = "0000000000000000 A fixed_percpu_data\n"
			       "ffffffff81000000 T _text\n"
			       "ffffffff81000000 T _stext\n"
			       "ffffffff81000000 T startup\n"
			       "ffffffff81000100 t $x\n"
			       "ffffffff81000200 t long_function\n"
			       "ffffffff81100000 T _etext\n"
			       "ffffffff82000000 D jiffies\n"
			       "ffffffffc0000000 t snd_open\t[snd_pcm]\n"
			       "ffffffffc0008000 d snd_data\t[snd_pcm]\n"
			       "ffffffffc0002000 t dummy_xmit\t[dummy]\n"
			       "ffffffffc0100000 t bpf_prog_1\t[bpf]\n";

static void write_note(const char *path, const void *id, uint32_t size)
{
	uint32_t header[] = { 4, size, NT_GNU_BUILD_ID, 0 };
	FILE *file;

	memcpy(&header[3], "GNU", 4);
	test_write_file(path, "");
	file = fopen(scratch_path(path), "we");
	assert_non_null(file);
	fwrite(header, sizeof(header), 1, file);
	fwrite(id, size, 1, file);
	fclose(file);
}

/* The first module's size covers the second, as it may from Linux 6.4. */
static struct selfmon_machine *replay(void)
{
	struct selfmon_machine *machine;

	test_write_file("proc/kallsyms", kallsyms);
	test_write_file("proc/modules", "dummy 4096 0 - Live 0xffffffffc0002000\nsnd_pcm 16384 0 - "
					"Live 0xffffffffc0000000 (E)\n");
	test_write_file("proc/sys/kernel/osrelease", "6.4\n");
	test_write_file("lib/modules/6.4/kernel/sound/snd-pcm.ko.xz", "");
	test_write_file("lib/modules/6.4/build/dummy.ko", "");
	write_note("sys/kernel/notes", "\x01\x23\x45", 3);
	write_note("sys/module/dummy/notes/.note.gnu.build-id", "\xab\xcd", 2);
	selfmon_set_system_root(test_directory());
	assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
	return machine;
}

static int print_map(const struct selfmon_map *map, void *text)
{
	snprintf((char *)text + strlen(text), 200, "%s %" PRIx64 " %" PRIx64 " %s\n", map->build_id,
		 map->start, map->end, map->path);
	return 0;
}

static int stop_at_second(const struct selfmon_map *map, void *count)
{
	(void)map;
	return ++*(int *)count == 2 ? 7 : 0;
}

TEST(kernel_maps_come_in_order_with_ids_and_paths)
{
	struct selfmon_machine *machine = replay();
	char text[1024] = "";
	int count = 0;

	assert_ok(selfmon_machine_for_each_kernel_map(machine, print_map, text));
	assert_string_equal(
		text,
		"012345 ffffffff81000000 ffffffff81100000 [kernel.kallsyms]\n"
		" ffffffffc0000000 ffffffffc0004000 /lib/modules/6.4/kernel/sound/snd-pcm.ko.xz\n"
		"abcd ffffffffc0002000 ffffffffc0003000 [dummy]\n");
	assert_int_equal(selfmon_machine_for_each_kernel_map(machine, stop_at_second, &count), 7);
	assert_int_equal(count, 2);
	selfmon_machine_close(machine);
}

TEST(kernel_with_hidden_addresses_says_so)
{
	struct selfmon_machine *machine = replay();
	char text[1024] = "";

	test_write_file("proc/kallsyms", "0000000000000000 T _text\n0000000000000000 T _etext\n");
	test_write_file("proc/modules", "dummy 4096 0 - Live 0x0000000000000000\n");
	assert_ok(selfmon_machine_for_each_kernel_map(machine, print_map, text));
	assert_string_equal(text,
			    "abcd 0 1000 [dummy]\n012345 0 ffffffffffffffff [kernel.kallsyms]\n");
	assert_int_equal(resolved(machine, TEXT).naming, SELFMON_UNREADABLE);
	assert_contains(resolved(machine, TEXT).reason, "kptr_restrict");
	assert_int_equal(selfmon_machine_fetch(machine, TEXT, text, 4, NULL), -EACCES);
	selfmon_machine_close(machine);
}

TEST(kernel_symbols_never_lend_their_names)
{
	struct selfmon_machine *machine = replay();

	assert_symbol(machine, TEXT + 0x1ff, "startup");
	assert_symbol(machine, TEXT + 0xfffff, "long_function");
	assert_null(resolved(machine, TEXT + 0x100000).symbol);
	assert_null(resolved(machine, TEXT + 0x1000010).symbol);
	assert_symbol(machine, MODULES + 0x10, "snd_open");
	assert_int_equal(resolved(machine, MODULES + 0x1800).naming, SELFMON_NO_SYMBOL);
	assert_string_equal(resolved(machine, MODULES + 0x2010).module, "[dummy]");
	assert_string_equal(resolved(machine, MODULES + 0x2010).build_id, "abcd");
	assert_string_equal(resolved(machine, MODULES + 0x100010).module, "[bpf]");
	assert_int_equal(resolved(machine, MODULES + 0x200000).naming, SELFMON_UNMAPPED);
	assert_int_equal(resolved(machine, TEXT).mode, SELFMON_CPU_KERNEL);
	selfmon_machine_close(machine);
}

TEST(kernel_modules_are_followed)
{
	struct selfmon_machine *machine = replay();

	assert_symbol(machine, MODULES + 0x2010, "dummy_xmit");
	test_write_file("proc/modules", "other 4096 0 - Live 0xffffffffc0002000\n");
	test_write_file("proc/kallsyms", "ffffffffc0002000 t other_init\t[other]\n");
	usleep(5000);
	assert_symbol(machine, MODULES + 0x2010, "other_init");
	selfmon_machine_close(machine);
}

TEST(kernel_of_a_guest_is_kept_apart_from_the_host)
{
	static const enum selfmon_cpu_mode foreign[] = { SELFMON_CPU_HYPERVISOR,
							 SELFMON_CPU_GUEST_KERNEL,
							 SELFMON_CPU_GUEST_USER };
	struct selfmon_machine *machine = open_self();
	struct selfmon_location at;

	selfmon_machine_close(replay());
	for (size_t i = 0; i < 6; i++) {
		assert_ok(selfmon_machine_resolve_sample(machine, foreign[i / 2],
							 i % 2 ? TEXT : ADDRESS(open_self), &at));
		assert_true(at.naming == SELFMON_UNMAPPED && !at.module &&
			    at.mode == foreign[i / 2]);
	}
	test_write_file("guest", "\xef\xbb\xbf"
				 "ffffffff80ffff00 T first\rffffffff81000000 T guest_entry\r\n\r\n"
				 "ffffffff81000040 T next");
	assert_ok(selfmon_machine_set_guest_kallsyms(machine, scratch_path("guest")));
	test_write_file("guest", "not a symbol table\n");
	assert_int_equal(selfmon_machine_set_guest_kallsyms(machine, scratch_path("guest")),
			 -EINVAL);
	assert_int_equal(selfmon_machine_set_guest_kallsyms(machine, scratch_path("none")),
			 -ENOENT);
	assert_ok(selfmon_machine_resolve_sample(machine, SELFMON_CPU_GUEST_KERNEL, TEXT + 1, &at));
	assert_string_equal(at.symbol, "guest_entry");
	assert_symbol(machine, TEXT + 1, "startup");
	selfmon_machine_close(machine);
}

TEST(kernel_maps_can_be_left_out)
{
	struct selfmon_machine *machine;
	int count = 0;

	assert_ok(selfmon_machine_open_live(&machine, getpid(), false));
	assert_ok(selfmon_machine_for_each_kernel_map(machine, stop_at_second, &count));
	assert_int_equal(count, 0);
	assert_contains(resolved(machine, TEXT).reason, "without kernel maps");
	assert_int_equal(selfmon_machine_fetch(machine, TEXT, &count, 1, NULL), -EFAULT);
	selfmon_machine_close(machine);
}

/* A library plays vmlinux: it has a _stext, and the kernel has its build ID. */
TEST(kernel_code_and_lines_come_from_a_vmlinux_with_the_same_build_id)
{
	struct selfmon_machine *machine = replay();
	struct selfmon_location location;
	struct selfmon_source frame;
	struct plugin plugin;
	uint8_t id[20], code[8];
	char *hex;

	test_write_file("boot/vmlinux-6.4", "");
	plugin_load(&plugin, "alpha", "boot/vmlinux-6.4");
	assert_int_equal(selfmon_machine_fetch(machine, TEXT, code, sizeof(code), NULL), -ENOENT);
	assert_int_equal(selfmon_machine_set_vmlinux(machine, plugin.path), -ESTALE);
	selfmon_machine_close(machine);

	assert_ok(selfmon_build_id_read(&hex, plugin.path));
	for (size_t i = 0; i < sizeof(id); i++)
		id[i] = (uint8_t)strtoul((char[]){ hex[2 * i], hex[2 * i + 1], 0 }, NULL, 16);
	write_note("sys/kernel/notes", id, sizeof(id));
	for (int given = 0; given < 2; given++) {
		assert_ok(selfmon_machine_open_recorded(&machine, 0, NULL));
		if (given) {
			assert_int_equal(rename(plugin.path, scratch_path("elsewhere")), 0);
			assert_ok(selfmon_machine_set_vmlinux(machine, scratch_path("elsewhere")));
		}
		assert_int_equal(selfmon_machine_fetch(machine, TEXT, code, sizeof(code), NULL),
				 sizeof(code));
		assert_memory_equal(code, (void *)(uintptr_t)plugin.exported, sizeof(code));
		location = resolved(machine, TEXT);
		assert_int_equal(selfmon_machine_source(machine, &location, &frame, 1), 1);
		assert_string_equal(frame.function, "exported_alpha");
		selfmon_machine_close(machine);
	}
	free(hex);
	dlclose(plugin.handle);
}

static uint64_t running_address(const char *name)
{
	FILE *file = fopen("/proc/kallsyms", "re");
	uint64_t address = 0;
	char line[1024];

	while (file && !address && fgets(line, sizeof(line), file))
		if (strstr(line, name))
			address = strtoull(line, NULL, 16);
	if (file)
		fclose(file);
	return address;
}

TEST(kernel_that_runs_is_resolved)
{
	uint64_t address = running_address(" T vfs_read\n");
	struct selfmon_machine *machine;

	if (!address)
		skip_because("kernel addresses are hidden");
	machine = open_self();
	assert_symbol(machine, address + 8, "vfs_read");
	assert_int_equal(resolved(machine, address + 8).symbol_offset, 8);
	selfmon_machine_close(machine);
}

static int find_dummy(const struct selfmon_map *map, void *found)
{
	*(struct selfmon_map *)found = *map;
	return strstr(map->path, "/dummy.ko") != NULL;
}

TEST(kernel_module_is_listed_resolved_and_fetched)
{
	struct selfmon_instruction code[4];
	struct selfmon_machine *machine;
	struct selfmon_map map;
	uint64_t address;
	char *id;

	if (!in_guest(NULL) || geteuid() || !selfmon_stack_sample_mask())
		skip_because("modules are loaded only in the guest");
	assert_int_equal(system("modprobe dummy"), 0); /* NOLINT(cert-env33-c): a constant */
	address = running_address(" dummy_xmit\t");
	machine = open_self();
	assert_int_equal(selfmon_machine_for_each_kernel_map(machine, find_dummy, &map), 1);
	assert_ok(selfmon_build_id_read(&id, "/dummy.ko"));
	assert_string_equal(map.build_id, id);
	assert_in_range(address, map.start, map.end - 1);
	assert_symbol(machine, address + 4, "dummy_xmit");
	assert_string_equal(resolved(machine, address).module, "[dummy]");
	assert_int_equal(selfmon_machine_disassemble(machine, address, code, 4), 4);
	assert_true(code[0].known && code[1].known && code[2].known && code[3].known);
	assert_int_equal(selfmon_machine_fetch(machine, MODULES, code, 4, NULL), -EFAULT);
	free(id);
	selfmon_machine_close(machine);
}

/* NOLINTBEGIN(cert-env33-c): the commands are constants */
static void compare_with_perf(void)
{
	assert_int_equal(
		system("set -e; for option in -k -m; do"
		       " theirs=$(perf buildid-list $option; echo status $?);"
		       " ours=$($SELFMON_TEST_BUILDDIR/tests/selfmon buildid-list $option;"
		       "        echo status $?);"
		       " [ \"$ours\" = \"$theirs\" ] || { echo \"$ours, not $theirs\"; exit 1; };"
		       "done; echo \"$ours\" | grep -q dummy"),
		0);
}

static void compare_with_perf_as_nobody(void)
{
	assert_int_equal(setuid(65534), 0);
	compare_with_perf();
}

TEST(kernel_module_is_listed_as_perf_lists_it)
{
	if (!in_guest(NULL) || geteuid())
		skip_because("modules are loaded only in the guest");
	if (system("perf --version | grep -q ' 6\\.1\\.'"))
		skip_because("the guest has no perf 6.1; run it with PERF=1");
	assert_int_equal(system("modprobe dummy"), 0);
	compare_with_perf();
	test_in_child(compare_with_perf_as_nobody);
}
/* NOLINTEND(cert-env33-c) */
