/* SPDX-License-Identifier: MIT */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/error.h"
#include "base/index.h"
#include "base/number.h"
#include "base/stat.h"
#include "base/text.h"
#include "tests/support/test.h"

TEST(arena_memory_is_zeroed_and_does_not_overlap)
{
	static const size_t sizes[] = { 0, 1, 8, 1000, 32760, 32768, 32769, 1 << 20 };
	unsigned char *parts[40 * SMI_LENGTH(sizes)];
	struct smi_arena arena = { 0 };

	for (size_t i = 0; i < SMI_LENGTH(parts); i++) {
		size_t size = sizes[i % SMI_LENGTH(sizes)];

		parts[i] = smi_arena_alloc(&arena, size, 1);
		assert_non_null(parts[i]);
		assert_int_equal((uintptr_t)parts[i] % 8, 0);
		assert_true(!size || (!parts[i][0] && !parts[i][size - 1]));
		memset(parts[i], (int)(i % 255 + 1), size);
	}
	for (size_t i = 0; i < SMI_LENGTH(parts); i++) {
		size_t size = sizes[i % SMI_LENGTH(sizes)];

		assert_true(!size ||
			    (parts[i][0] == i % 255 + 1 && parts[i][size - 1] == i % 255 + 1));
	}
	assert_false(arena.failed);
	assert_null(smi_arena_alloc(&arena, SIZE_MAX / 2, 4));
	assert_true(arena.failed);
	smi_arena_free(&arena);
}

static void copy_to_context(const struct smi_text *text)
{
	smi_put_bytes(text->context, text->data, text->length);
}

TEST(a_stream_loses_nothing_at_any_length)
{
	struct smi_arena arena = { 0 };
	struct smi_text all = { .arena = &arena },
			stream = { &arena, .drain = copy_to_context, .context = &all };
	const char *at;

	for (int width = 1; width < 70000; width += 1 + width / 20)
		smi_putf(&stream, "%*d;", width, width);
	smi_text_flush(&stream);
	at = smi_text_take(&all);
	for (int width = 1; width < 70000; at += width + 1, width += 1 + width / 20) {
		assert_int_equal(strtol(at, NULL, 10), width);
		assert_int_equal(at[width], ';');
	}
	assert_string_equal(at, "");
	assert_int_equal(strlen(smi_arena_printf(&arena, "%1000d", 1)), 1000);
	smi_arena_free(&arena);
}

static void expect_name(const char *name, enum smi_keep keep, const char *expected)
{
	struct smi_arena arena = { 0 };
	struct smi_text text = { .arena = &arena };

	smi_put_name(&text, name, keep);
	assert_string_equal(smi_text_take(&text), expected);
	smi_arena_free(&arena);
}

TEST(names_are_made_safe)
{
	expect_name("\033[2J\xc2\x9b\n", SMI_KEEP_PRINTABLE, "\\x1b[2J\\xc2\\x9b\\x0a");
	expect_name("a\n\t\r", SMI_KEEP_LINES, "a\n\t\\x0d");
	expect_name("\r日\xc0\xaf\xed\xa0\x80\xe6", SMI_KEEP_UNICODE,
		    "\r日\\xc0\\xaf\\xed\\xa0\\x80\\xe6");
	expect_name(NULL, SMI_KEEP_PRINTABLE, "");
}

TEST(wide_and_combining_characters_take_their_columns)
{
	size_t columns;

	assert_int_equal(smi_text_fit("日本語", 5, &columns), strlen("日本"));
	assert_int_equal(columns, 4);
	smi_text_fit("e\xcc\x81é🙂", SIZE_MAX, &columns);
	assert_int_equal(columns, 4);
}

static int by_value(const void *left, const void *right)
{
	return SMI_COMPARE(*(const int *)left, *(const int *)right);
}

TEST(sort_agrees_with_qsort)
{
	int ours[200], theirs[200];

	for (size_t count = 0; count <= SMI_LENGTH(ours); count++) {
		for (size_t i = 0; i < count; i++)
			ours[i] = theirs[i] = (int)(smi_hash(&i, sizeof(i), count) % 50);
		smi_sort(ours, count, sizeof(*ours), by_value);
		qsort(theirs, count, sizeof(*theirs), by_value);
		assert_memory_equal(ours, theirs, count * sizeof(*ours));
	}
}

TEST(an_index_tells_numbers_and_names_apart)
{
	struct smi_index index = { 0 };
	char name[32];

	for (size_t round = 0; round < 2; round++)
		for (size_t i = 0; i < 30000; i++) {
			snprintf(name, sizeof(name), "name %zu", i / 100);
			assert_int_equal(smi_index_place(&index, i % 100, name, round ? 0 : i), i);
		}
	assert_int_equal(smi_index_place(&index, 0, NULL, 7), 7);
	assert_int_equal(smi_index_place(&index, 0, "", 8), 7);
	smi_index_free(&index);
}

TEST(numbers_are_read_as_people_write_them)
{
	static const char *const wrong[] = {
		"", "-1", "+1", "1x", "0x", "1 2", "18446744073709551616"
	};
	uint64_t value;

	assert_true(smi_parse_number(" 010\r\n", 10, &value) && value == 10);
	assert_true(smi_parse_number("0XfF", 10, &value) && value == 255);
	assert_true(smi_parse_number("18446744073709551615", 10, &value) && value == UINT64_MAX);
	for (size_t i = 0; i < SMI_LENGTH(wrong); i++)
		assert_false(smi_parse_number(wrong[i], 10, &value));
	assert_true(smi_parse_seconds("250ms") == 0.25 && smi_parse_seconds(" 1.5 min ") == 90);
	assert_true(isnan(smi_parse_seconds("-1")) && isnan(smi_parse_seconds("1 sec")) &&
		    isnan(smi_parse_seconds("inf")));
}

TEST(an_error_keeps_its_cause_apart_from_its_place)
{
	assert_int_equal(smi_fail_in(smi_fail(ENOENT, "a: %m"), "in \"%s\"", "x\": y"), -ENOENT);
	smi_prefix_error("%2000s", "");
	assert_string_equal(smi_last_cause(), "a: No such file or directory");
	assert_contains(selfmon_last_error(), " : in \"x\": y\": a: No such");
	assert_string_equal((smi_no_memory(), smi_last_cause()), "out of memory");
}

TEST(parse_stat_takes_any_name_and_no_line_that_is_cut_short)
{
	static const char whole[] =
		"7 (a) Z (b\n) S 4 5 6 7 -1 9 10 11 12 13 14 15 16 17 -18 19 20 "
		"21 22";
	struct smi_process_stat stat;
	char line[sizeof(whole)];

	for (size_t length = 0; length < strlen(whole) - 1; length++) {
		*(char *)mempcpy(line, whole, length) = '\0';
		assert_false(smi_parse_stat(line, &stat));
	}
	assert_true(smi_parse_stat(memcpy(line, whole, sizeof(whole)), &stat));
	assert_string_equal(stat.name, "a) Z (b\n");
	assert_true(stat.state == 'S' && stat.parent == 4 && stat.threads == 20);
	assert_true(stat.group == 5 && stat.terminal == 7);
	assert_true(stat.minor_faults == 10 && stat.major_faults == 12);
	assert_true(stat.user_time == 14 && stat.system_time == 15 && stat.start_time == 22);
}
