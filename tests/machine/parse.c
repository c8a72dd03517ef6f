/* SPDX-License-Identifier: MIT */
#include <inttypes.h>

#include "tests/machine/fixture.h"
#include "tests/machine/invariants.h"

enum {
	ROUNDS = 500
};

/* Any bytes but a line feed, and no blank at either end. */
static void random_name(char *name, uint64_t *seed, bool with_blanks)
{
	size_t length = 2 + random_next(seed) % 30;

	for (size_t i = 0; i < length; i++) {
		name[i] = (char)(33 + random_next(seed) % 223);
		if (name[i] == '/' ||
		    (with_blanks && i && i + 1 < length && random_next(seed) % 8 == 0))
			name[i] = with_blanks && i && i + 1 < length ? ' ' : '_';
	}
	name[length] = '\0';
}

TEST(parse_maps_round_trip)
{
	for (uint64_t seed = 1, i = 0; i < ROUNDS; i++) {
		uint64_t start = random_next(&seed) >> (1 + i % 60), offset = random_next(&seed),
			 inode = random_next(&seed);
		char line[256], path[40] = "";
		struct selfmon_map map;

		if (i % 5)
			random_name(path, &seed, true);
		snprintf(line, sizeof(line),
			 "%08" PRIx64 "-%08" PRIx64 " r-x%c %08" PRIx64 " 103:%02x %" PRIu64
			 " %*s%s",
			 start, start + 4096, i % 2 ? 's' : 'p', offset, (unsigned)i, inode,
			 (int)(i % 20), "", path);
		assert_true(smi_parse_map(line, &map));
		assert_true(map.start == start && map.end == start + 4096 && map.offset == offset);
		assert_true(map.inode == inode && map.major == 0x103 && map.minor == i);
		assert_true(map.protection == (PROT_READ | PROT_EXEC) && map.shared == i % 2);
		assert_string_equal(map.path, path);
	}
}

TEST(parse_kallsyms_modules_and_perf_maps_round_trip)
{
	for (uint64_t seed = 2, i = 0; i < ROUNDS; i++) {
		uint64_t address = random_next(&seed) >> 1, size = random_next(&seed) >> 40;
		const char *ending = i % 3 ? "" : " \r";
		struct smi_named_range range;
		struct smi_kallsym symbol;
		char line[256], name[40];

		random_name(name, &seed, false);
		snprintf(line, sizeof(line), "%016" PRIx64 " t %s%s%s", address, name,
			 i % 2 ? "\t[mod]" : "", ending);
		assert_true(smi_parse_kallsym(line, &symbol) && symbol.address == address &&
			    symbol.type == 't');
		assert_string_equal(symbol.name, name);
		assert_string_equal(symbol.module ? symbol.module : "", i % 2 ? "[mod]" : "");

		snprintf(line, sizeof(line), "%s %" PRIu64 " 2 a,b, Live 0x%016" PRIx64 "%s", name,
			 size, address, i % 2 ? " (OE)" : "");
		assert_true(smi_parse_module(line, &range) && range.start == address &&
			    range.size == size);
		assert_string_equal(range.name, name);

		random_name(name, &seed, true);
		snprintf(line, sizeof(line),
			 i % 2 ? "0x%" PRIX64 " 0x%" PRIX64 " %s%s"
			       : "%" PRIx64 "\t%" PRIx64 "  %s%s",
			 address, size, name, ending);
		assert_true(smi_parse_jit(line, &range) && range.start == address &&
			    range.size == size);
		assert_string_equal(range.name, name);
	}
}

TEST(parse_finds_a_build_id_of_any_length_among_other_notes)
{
	for (uint32_t length = 1; length <= 100; length++) {
		/* Xen's notes come first in a kernel, and one of them has the same type. */
		uint32_t notes[40] = { 4, 5, NT_GNU_BUILD_ID, 0, 0, 0, 4, length, NT_GNU_BUILD_ID };
		const uint8_t *id;

		memcpy(&notes[3], "Xen", 4);
		memcpy(&notes[9], "GNU", 4);
		assert_int_equal(smi_parse_build_id((uint8_t *)notes, 40 + length, &id), length);
		assert_ptr_equal(id, &notes[10]);
		assert_int_equal(smi_parse_build_id((uint8_t *)notes, 39 + length, &id), 0);
	}
}

static void mutate_and_check(invariant *check, const char *sample, size_t size)
{
	for (uint64_t seed = 3, round = 0; round < ROUNDS; round++) {
		size_t length = size - (round % 4 ? 0 : random_next(&seed) % size);
		uint8_t *data = memcpy(malloc(length), sample, length);
		const char *broken;

		for (uint64_t edits = round % 6; edits; edits--)
			data[random_next(&seed) % length] =
				edits % 3 ? (uint8_t)sample[random_next(&seed) % size]
					  : (uint8_t)random_next(&seed);
		broken = check(data, length);
		free(data);
		if (broken)
			fail_msg("round %" PRIu64 ": %s", round, broken);
	}
}

#define MUTATE(check, text) mutate_and_check(check, text, sizeof(text) - 1)

TEST(parse_keeps_its_invariants_on_damaged_input)
{
	MUTATE(broken_by_maps, "1000-9000 r-xp 0 fe:01 12 /a b\\012 (deleted)\n3000-4000 rw-p 0 "
			       "0:0 0\n2000-f000 ---p 0 0:0 0 [heap]\n");
	MUTATE(broken_by_kallsyms, "ffff1000 T _text\nffff1010 t a\nffff2000 T _etext\nffff3000 d "
				   "b\nffff4000 t c\t[m]\nffffffffffffffff t d\t[bpf]\n");
	MUTATE(broken_by_modules,
	       "dummy 16384 0 - Live 0xffffffffffff0000\nb 12 1 dummy, Live 0x0 (E)\n");
	MUTATE(broken_by_perf_map,
	       "1000 100 a b\n1080 100 c\n0x1000 0x10 d\nffffffffffffff00 ff e\n");
	MUTATE(broken_by_notes,
	       "\4\0\0\0\4\0\0\0\1\0\0\0Xen\0abcd\4\0\0\0\4\0\0\0\3\0\0\0GNU\0abcd");
}

TEST(parse_refuses_numbers_that_overflow)
{
	char map[] = "10000000000000000-10000000000001000 r-xp 0 0:0 0",
	     jit[] = "ffffffffffffff00 200 f";
	struct smi_named_range range;
	struct selfmon_map parsed;

	assert_false(smi_parse_map(map, &parsed));
	assert_false(smi_parse_jit(jit, &range));
}

static int sum_lengths(char *line, void *total)
{
	*(size_t *)total += strlen(line) + 1;
	return 0;
}

TEST(parse_reads_lines_across_chunks_and_refuses_endless_ones)
{
	static char text[100000];
	int fd, zeroes = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	size_t total = 0;

	memset(text, 'x', sizeof(text));
	text[10] = text[16383] = text[16384] = text[70000] = '\n';
	fd = file_of(text, sizeof(text));
	assert_int_equal(smi_read_lines(fd, sum_lengths, &total), 0);
	assert_int_equal(total, sizeof(text) + 1);
	assert_int_equal(smi_read_lines(zeroes, sum_lengths, &total), -EOVERFLOW);
	close(fd);
	close(zeroes);
}
