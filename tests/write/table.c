/* SPDX-License-Identifier: MIT */
#include "write/table.h"

#include "tests/result/checks.h"

static char *lay_out(const char *name, unsigned width, bool markdown)
{
	struct smi_arena arena = { 0 };
	struct smi_text out = { .arena = &arena };
	struct smi_table table[1] = { 0 };
	char *text;

	smi_table_column(table, "Name", SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS | SMI_COLUMN_KEY);
	smi_table_column(table, "Unused", 0);
	smi_table_column(table, "First", 0);
	smi_table_column(table, "Second", 0);
	smi_table_cell(table, "%s", name);
	smi_table_cell(table, "%s", "");
	smi_table_cell(table, "1");
	smi_table_cell(table, "22");
	if (markdown)
		smi_table_print_markdown(table, &out);
	else
		smi_table_print(table, &out, width);
	text = strdup(smi_text_take(&out));
	smi_arena_free(&arena);
	return text;
}

static void expect(char *text, const char *expected)
{
	assert_string_equal(text, expected);
	free(text);
}

TEST(table_aligns_then_shrinks_then_splits)
{
	const char *name = "abcdefghijklmnopqrstuvwxyz0123";

	expect(lay_out("é", 80, false), "Name  First  Second\né         1      22\n");
	expect(lay_out(name, 40, false), "Name                       First  Second\n"
					 "abcdefghijklmnopqrstuvw..      1      22\n");
	expect(lay_out(name, 20, false), "Name           First\nabcdefghijk..      1\n\n"
					 "Name          Second\nabcdefghij..      22\n");
	/* Each part gives the names all the room that it has left. */
	expect(lay_out(name, 38, false), "Name                            First\n"
					 "abcdefghijklmnopqrstuvwxyz0123      1\n\n"
					 "Name                            Second\n"
					 "abcdefghijklmnopqrstuvwxyz0123      22\n");
}

TEST(table_keeps_the_end_of_a_path)
{
	struct smi_arena arena = { 0 };
	struct smi_text out = { .arena = &arena };
	struct smi_table table = { 0 };

	smi_table_column(&table, "Name", SMI_NAME_COLUMN | SMI_COLUMN_PATH);
	smi_table_column(&table, "N", 0);
	for (int i = 0; i < 2; i++) {
		smi_table_cell(&table, "main/solve/iterate/%s",
			       i ? "日本語日本語日本" : "relax/left");
		smi_table_cell(&table, "%d", i);
	}
	smi_table_print(&table, &out, 22);
	assert_string_equal(smi_text_take(&out), "Name                 N\n"
						 "main/s../relax/left  0\n"
						 "main/so..日本語日本  1\n");
	smi_arena_free(&arena);
}

TEST(table_markdown_keeps_cells_text)
{
	expect(lay_out("a|<b>*\n", 0, true), "| Name | First | Second |\n| :-- | --: | --: |\n"
					     "| a\\|\\<b\\>\\*\\\\x0a | 1 | 22 |\n");
}

TEST(table_numbers_have_units)
{
	static const struct {
		double value;
		const char *unit, *text;
	} cases[] = {
		{ 0, "ns", "0 ns" },
		{ 999.6, "ns", "1.00 us" },
		{ 12345678, "ns", "12.3 ms" },
		{ 4e12, "ns", "4000 s" },
		{ 1000, "", "1.00 k" },
		{ 100.04, "", "100" },
		{ 99800, "", "99.8 k" },
		{ 211000, "", "211 k" },
		{ 1, "", "1" },
		{ 1.001, "", "1" },
		{ 0.999, "", "1" },
		{ 1.01, "", "1.01" },
		{ 12.04, "", "12" },
		{ 999.4, "", "999" },
		{ 0, "", "0" },
		{ 999999, "", "1.00 M" },
		{ 0.00123, "", "0.0012" },
		{ 0.0000056, "", "0.0000056" },
		{ 0.0123, "ns", "0.012 ns" },
		{ 1125, "ns", "1.13 us" },
		{ 0, "%", "0.00%" },
		{ 12.34, "%", "12.3%" },
		{ NAN, "ns", "-" },
		{ 2.5e9, "B/s", "2.50 GB/s" },
		{ 1.5, "Joules", "1.50 Joules" },
	};

	for (size_t i = 0; i < SMI_LENGTH(cases); i++)
		assert_string_equal(smi_human(cases[i].value, cases[i].unit).text, cases[i].text);
}
