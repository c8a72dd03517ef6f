/* SPDX-License-Identifier: MIT */
#include <elf.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "tests/machine/fixture.h"

static struct plugin plugin;

TEST(resolve_names_every_byte_of_a_function_and_no_more)
{
	struct selfmon_machine *machine = open_self();
	struct selfmon_location first;
	struct selfmon_source frame;

	plugin_load(&plugin, "alpha", "a.so");
	first = resolved(machine, plugin.hidden);
	assert_int_equal(first.mode, SELFMON_CPU_USER);
	assert_string_equal(first.module, plugin.path);
	assert_int_equal(first.file_offset,
			 plugin.hidden - first.map_start + map_at(machine, plugin.hidden).offset);
	assert_true(first.symbol_size > 8);
	for (uint64_t offset = 0; offset <= first.symbol_size; offset++) {
		struct selfmon_location at = resolved(machine, plugin.hidden + offset);

		assert_int_equal(at.symbol == first.symbol && at.symbol_offset == offset,
				 offset < first.symbol_size);
	}
	assert_int_equal(selfmon_machine_source(machine, &first, &frame, 1), 1);
	assert_string_equal(frame.function, "hidden_alpha");
	assert_contains(frame.file, "tests/machine/plugin.c");
	assert_symbol(machine, plugin.bss, "zeroes_alpha");
	assert_int_equal(resolved(machine, 16).naming, SELFMON_UNMAPPED);
	dlclose(plugin.handle);
	selfmon_machine_close(machine);
}

TEST(resolve_names_the_vdso)
{
	struct selfmon_machine *machine = open_self();
	struct selfmon_map map = map_at(machine, getauxval(AT_SYSINFO_EHDR));
	bool found = false;

	assert_string_equal(map.path, "[vdso]");
	for (uint64_t address = map.start; address < map.end && !found; address += 4)
		found = strstr(symbol_or_reason(resolved(machine, address)), "clock_gettime");
	assert_true(found);
	selfmon_machine_close(machine);
}

TEST(resolve_takes_any_character_in_a_path)
{
	static const char *const names[] = { "two  words ", "line\nfeed", "a (deleted)", "a\\012b",
					     "\xff\033[" };
	struct selfmon_machine *machine = open_self();

	for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++) {
		plugin_load(&plugin, "alpha", names[i]);
		assert_symbol(machine, plugin.hidden, "hidden_alpha");
		assert_string_equal(resolved(machine, plugin.hidden).module, plugin.path);
		assert_false(map_at(machine, plugin.hidden).deleted);
		dlclose(plugin.handle);
	}
	selfmon_machine_close(machine);
}

static void resolve_moved(void)
{
	struct selfmon_machine *machine;

	become_nobody();
	machine = open_self();
	assert_int_equal(rename(plugin.path, scratch_path("moved.so")), 0);
	assert_symbol(machine, plugin.hidden, "hidden_alpha");
}

static void resolve_replaced(void)
{
	struct selfmon_machine *machine;
	struct selfmon_location hidden;

	become_nobody();
	machine = open_self();
	hidden = resolved(machine, plugin.hidden);
	assert_symbol(machine, plugin.exported, "exported_alpha");
	assert_true(map_at(machine, plugin.hidden).deleted);
	assert_int_equal(strlen(hidden.build_id), 40);
	assert_contains(symbol_or_reason(hidden), "only its exported symbols");
}

TEST(resolve_needs_no_privilege_for_a_library_that_is_moved_or_replaced)
{
	plugin_load(&plugin, "alpha", "a.so");
	test_in_child(resolve_moved);
	assert_int_equal(unlink(scratch_path("moved.so")), 0);
	plugin_copy("omega", plugin.path);
	plugin_copy("omega", scratch_path("moved.so"));
	test_in_child(resolve_replaced);
	dlclose(plugin.handle);
}

TEST(resolve_reads_all_of_a_deleted_library_with_privilege)
{
	struct selfmon_machine *machine;
	struct selfmon_map map;
	bool privileged;
	char link[80];

	machine = open_self();
	plugin_load(&plugin, "alpha", "a.so");
	assert_int_equal(unlink(plugin.path), 0);
	map = map_at(machine, plugin.hidden);
	snprintf(link, sizeof(link), "/proc/self/map_files/%llx-%llx",
		 (unsigned long long)map.start, (unsigned long long)map.end);
	privileged = !access(link, R_OK);
	if (privileged)
		assert_symbol(machine, plugin.hidden, "hidden_alpha");
	dlclose(plugin.handle);
	selfmon_machine_close(machine);
	if (!privileged)
		skip_because("/proc/PID/map_files needs CAP_SYS_ADMIN");
}

static struct plugin *contained;

static void load_in_a_container(void)
{
	if (!unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
	    !mount("none", test_directory(), "tmpfs", 0, NULL))
		plugin_load(contained, "omega", "a.so");
}

TEST(resolve_reads_files_in_the_mount_namespace_of_the_process)
{
	struct selfmon_machine *machine;
	uint64_t hidden;
	pid_t child;

	contained = mmap(NULL, sizeof(*contained), PROT_READ | PROT_WRITE,
			 MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	plugin_copy("alpha", scratch_path("a.so"));
	child = child_start(load_in_a_container);
	hidden = contained->hidden;
	assert_ok(selfmon_machine_open_live(&machine, child, false));
	if (hidden)
		assert_symbol(machine, hidden, "hidden_omega");
	selfmon_machine_close(machine);
	child_stop(child);
	munmap(contained, sizeof(*contained));
	if (!hidden)
		skip_because("a mount namespace needs CAP_SYS_ADMIN");
}

TEST(resolve_explains_a_damaged_file_and_goes_on_with_the_others)
{
	struct selfmon_machine *machine = open_self();
	const char *path = scratch_path("cut.so");
	struct selfmon_location location;
	char *id, *mapped;
	int fd;

	plugin_copy("alpha", path);
	assert_int_equal(truncate(path, sizeof(Elf64_Ehdr) + 10), 0);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	mapped = mmap(NULL, 1 << 20, PROT_READ, MAP_PRIVATE, fd, 0);
	location = resolved(machine, ADDRESS(mapped + 100000));
	assert_int_equal(location.naming, SELFMON_UNREADABLE);
	assert_string_equal(location.module, path);
	assert_int_equal(location.file_offset, 100000);
	assert_contains(location.reason, "is damaged");
	assert_int_equal(selfmon_build_id_read(&id, path), -ENOEXEC);
	assert_int_equal(selfmon_machine_fetch(machine, location.address, &id, 1, NULL), -EFAULT);
	assert_symbol(machine, ADDRESS(open_self), "open_self");
	munmap(mapped, 1 << 20);
	close(fd);
	selfmon_machine_close(machine);
}

static void append_code(const char *path, const char *start, unsigned size, const char *name)
{
	FILE *file = fopen(path, "ae");

	assert_non_null(file);
	fprintf(file, "%llx %x %s\n", (unsigned long long)ADDRESS(start), size, name);
	fclose(file);
}

TEST(resolve_reads_a_perf_map_with_any_line_ends)
{
	static const char *const ends[] = { "\n", "\r\n", "\r" };
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     path[64];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	for (size_t i = 0; i < 3; i++) {
		struct selfmon_machine *machine = open_self();
		FILE *file = fopen(path, "we");

		assert_non_null(file);
		for (unsigned line = 0; line < 2; line++)
			fprintf(file, "%llx 1 code %u%s", (unsigned long long)ADDRESS(code + line),
				line, ends[i]);
		fclose(file);
		assert_symbol(machine, ADDRESS(code), "code 0");
		assert_symbol(machine, ADDRESS(code + 1), "code 1");
		unlink(path);
		selfmon_machine_close(machine);
	}
	munmap(code, 4096);
}

TEST(resolve_follows_a_perf_map_as_it_grows)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     path[64];
	struct selfmon_machine *machine = open_self(), *later = open_self();
	const char *kept;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);
	assert_contains(resolved(machine, ADDRESS(code)).reason, "perf-PID.map");
	append_code(path, code, 64, "JS:*first script.js:1");
	kept = resolved(machine, ADDRESS(code + 63)).symbol;
	assert_null(resolved(machine, ADDRESS(code + 64)).symbol);
	append_code(path, code + 32, 64, "second");
	assert_symbol(machine, ADDRESS(code + 63), "second");
	assert_string_equal(kept, "JS:*first script.js:1");
	assert_ptr_equal(resolved(machine, ADDRESS(code)).symbol, kept);
	/* A file older than the process is that of an earlier one with the same number. */
	assert_int_equal(
		utimensat(AT_FDCWD, path, (struct timespec[]){ { -99999, 0 }, { -99999, 0 } }, 0),
		0);
	assert_null(resolved(later, ADDRESS(code)).symbol);
	unlink(path);
	munmap(code, 4096);
	selfmon_machine_close(machine);
	selfmon_machine_close(later);
}

static void assert_names(struct selfmon_machine *machine, const char *code, const char *first,
			 const char *second)
{
	assert_ok(selfmon_machine_refresh(machine));
	assert_symbol(machine, ADDRESS(code), first);
	assert_symbol(machine, ADDRESS(code + 1), second);
}

TEST(resolve_follows_a_perf_map_with_half_lines_or_written_anew)
{
	char *code = mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
	     path[64], name[32];
	struct selfmon_machine *machine = open_self();
	FILE *file;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	file = fopen(path, "we");
	assert_non_null(file);
	setbuf(file, NULL);
	fprintf(file, "%llx 2 both\n", (unsigned long long)ADDRESS(code));
	for (int i = 0; i < 100; i++) {
		fprintf(file, "%llx 1 half", (unsigned long long)ADDRESS(code + 1));
		assert_names(machine, code, "both", "half");
		fprintf(file, " %d\n", i);
		snprintf(name, sizeof(name), "half %d", i);
		assert_names(machine, code, "both", name);
	}
	rewind(file);
	fprintf(file, "%llx 2 anew\n", (unsigned long long)ADDRESS(code));
	for (int i = 0; i < 120; i++)
		fprintf(file, "%llx 1 the other\n", (unsigned long long)ADDRESS(code + 1));
	assert_names(machine, code, "anew", "the other");
	fclose(file);
	unlink(path);
	munmap(code, 4096);
	selfmon_machine_close(machine);
}
