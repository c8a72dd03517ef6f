/* SPDX-License-Identifier: MIT */
/* A profile for a terminal, with the instructions of its hottest function. */
#include <inttypes.h>
#include <string.h>

#include "write/print.h"

enum {
	PROFILE_ROWS = 30,
	CONTEXT = 3,        /* instructions around one that has samples */
	WHOLE_FUNCTION = 60 /* instructions up to which none is left out */
};

static void print_address(struct smi_printer *printer, uint64_t address)
{
	if (address)
		smi_table_cell(&printer->table, "0x%" PRIx64, address);
	else
		smi_print_blanks(printer, 1);
}

static void print_share(struct smi_printer *printer, uint64_t samples, uint64_t weight)
{
	if (samples)
		smi_table_cell(
			&printer->table, "%s",
			smi_human(smi_profile_share(printer->result->profile, samples, weight), "%")
				.text);
	else
		smi_print_blanks(printer, 1);
	smi_print_number(printer, samples);
}

static void print_entry(struct smi_printer *printer, const struct selfmon_result_entry *entry)
{
	print_share(printer, entry->samples, entry->weight);
	smi_table_cell(&printer->table, "%s", smi_or_empty(entry->symbol));
	smi_table_cell(&printer->table, "%s", smi_base_name(entry->module));
	if (entry->line)
		smi_table_cell(&printer->table, "%s:%u", smi_base_name(entry->file), entry->line);
	else
		smi_table_cell(&printer->table, "%s", smi_base_name(entry->file));
	print_address(printer, entry->address);
	print_address(printer, entry->data_address);
	if (entry->tid)
		smi_table_cell(&printer->table, "%d %s", entry->tid, smi_or_empty(entry->thread));
	else
		smi_table_cell(&printer->table, "%s", smi_or_empty(entry->thread));
	smi_table_cell(&printer->table, "%s", smi_or_empty(entry->mode));
}

static void begin_shares(struct smi_printer *printer, const char *const *titles)
{
	smi_print_begin(printer, NULL, NULL);
	smi_table_column(&printer->table, "Share", SMI_COLUMN_KEY);
	smi_table_column(&printer->table, "Samples", 0);
	for (; *titles; titles++)
		smi_table_column(&printer->table, *titles, SMI_COLUMN_LEFT | SMI_COLUMN_SHRINKS);
}

static bool is_in_hottest(const struct selfmon_result_profile *profile,
			  const struct selfmon_result_instruction *line)
{
	return !*smi_or_empty(line->symbol) ||
	       (smi_same_text(line->symbol, profile->hot_symbol) &&
		(!*smi_or_empty(line->module) || smi_same_text(line->module, profile->hot_module)));
}

static bool is_near_samples(const struct selfmon_result_instruction *lines, size_t count, size_t at)
{
	for (size_t i = at > CONTEXT ? at - CONTEXT : 0; i <= at + CONTEXT && i < count; i++)
		if (lines[i].samples)
			return true;
	return count <= WHOLE_FUNCTION;
}

static void print_instructions(struct smi_printer *printer)
{
	const struct selfmon_result_profile *profile = printer->result->profile;
	const char *source = "";
	bool skipping = false;
	size_t first = 0, end;

	while (first < profile->instruction_count &&
	       !is_in_hottest(profile, &profile->instructions[first]))
		first++;
	for (end = first; end < profile->instruction_count &&
			  is_in_hottest(profile, &profile->instructions[end]);)
		end++;
	if (first == end)
		return;
	smi_print_text(printer, "\nHottest function: %s in %s", smi_or_empty(profile->hot_symbol),
		       smi_base_name(profile->hot_module));
	begin_shares(printer, (const char *const[]){ "Address", "Instruction", "Source", NULL });
	for (size_t i = first; i < end; i++) {
		const struct selfmon_result_instruction *line = &profile->instructions[i];
		const char *here = smi_base_name(line->source);

		if (is_near_samples(profile->instructions + first, end - first, i - first)) {
			print_share(printer, line->samples, line->weight);
			print_address(printer, line->address);
			smi_table_cell(&printer->table, "%s", smi_or_empty(line->text));
			smi_table_cell(&printer->table, "%s", strcmp(here, source) ? here : "");
			source = here;
			skipping = false;
		} else if (!skipping) {
			smi_print_blanks(printer, 2);
			smi_table_cell(&printer->table, "...");
			smi_print_blanks(printer, 2);
			skipping = true;
		}
	}
	smi_print_end(printer);
}

void smi_print_profile(struct smi_printer *printer)
{
	const struct selfmon_result_profile *profile = printer->result->profile;
	size_t rows = smi_print_rows(printer, PROFILE_ROWS);

	smi_print_text(printer, "\nProfile%s%s: %s samples of %s (%s, %s)",
		       profile->command ? " of " : "", smi_or_empty(profile->command),
		       smi_grouped(profile->samples).text, smi_or_empty(profile->event),
		       selfmon_modes_name(profile->modes), selfmon_status_name(profile->status));
	smi_print_text(printer, "%s lost, %s throttled, %s unresolved",
		       smi_grouped(profile->lost).text, smi_grouped(profile->throttled).text,
		       smi_grouped(profile->unresolved).text);
	smi_print_times(printer, profile->elapsed_ns, profile->user_ns, profile->system_ns,
			smi_profile_missed(profile));
	smi_put_char(printer->writer->out, '\n');
	begin_shares(printer, (const char *const[]){ "Symbol", "Module", "Line", "Address", "Data",
						     "Thread", "Mode", NULL });
	for (size_t i = 0; i < profile->entry_count && i < rows; i++)
		print_entry(printer, &profile->entries[i]);
	smi_print_end(printer);
	if (profile->entry_count > rows)
		smi_print_text(printer, "... and %s more",
			       smi_grouped(profile->entry_count - rows).text);
	print_instructions(printer);
}
