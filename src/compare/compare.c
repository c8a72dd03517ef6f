/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <math.h>

#include "base/error.h"
#include "base/number.h"
#include "compare/compare.h"
#include "result/result.h"

#define DEFAULT_THRESHOLD 0.01

struct owner {
	struct selfmon_comparison comparison;
	struct smi_arena arena;
};

int selfmon_parse_percent(const char *text, double *share)
{
	static const struct smi_unit units[] = { { "", 1 }, { "%", 1 }, { NULL, 0 } };
	double percent = smi_parse_quantity(text, units);

	if (isnan(percent))
		return smi_fail(EINVAL, "\"%.100s\" is not a percentage such as 2 or 0.5%%", text);
	*share = percent > 0 ? percent / 100 : -1;
	return 0;
}

int smi_compare_threshold(double *threshold)
{
	if (!isfinite(*threshold))
		return smi_fail(EINVAL, "the threshold is not a finite number");
	*threshold = *threshold == 0 ? DEFAULT_THRESHOLD : fmax(*threshold, 0);
	return 0;
}

int smi_comparison_new(struct selfmon_comparison **out, double threshold)
{
	struct smi_arena arena = { 0 };
	struct owner *owner = smi_arena_alloc(&arena, 1, sizeof(*owner));

	if (!owner)
		return -ENOMEM;
	*owner = (struct owner){ .comparison.threshold = threshold, .arena = arena };
	*out = &owner->comparison;
	return 0;
}

struct smi_arena *smi_comparison_arena(const struct selfmon_comparison *comparison)
{
	return &((struct owner *)(uintptr_t)comparison)->arena;
}

void smi_comparison_note(struct selfmon_comparison *comparison, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	smi_notes_add(smi_comparison_arena(comparison), &comparison->notes, &comparison->note_count,
		      format, arguments);
	va_end(arguments);
}

double smi_relative(double difference, double base)
{
	if (base > 0 || isnan(base) || isnan(difference))
		return difference / base;
	return difference == 0 ? 0 : copysign(INFINITY, difference);
}

void smi_comparison_judge(const struct selfmon_comparison *comparison,
			  struct selfmon_comparison_row *row, int better)
{
	/* 101 against 100 must reach a threshold of 1%, however the division rounds. */
	bool large = fabs(row->change) >= comparison->threshold * (1 - 1e-9) && row->change != 0;
	bool shown = row->change > 0 ? row->low > 0 : row->high < 0;

	if (isnan(row->change))
		row->verdict = SELFMON_UNKNOWN;
	else if (large && shown)
		row->verdict = row->change * better > 0 ? SELFMON_BETTER : SELFMON_WORSE;
	else
		row->verdict = SELFMON_SAME;
	if (large && !shown && !row->remark)
		row->remark = "within the noise";
}

void smi_comparison_add(struct selfmon_comparison *comparison,
			const struct selfmon_comparison_row *row)
{
	struct smi_arena *arena = smi_comparison_arena(comparison);
	struct selfmon_comparison_row *added =
		SMI_APPEND(arena, comparison->rows, comparison->row_count);

	if (!added)
		return;
	*added = *row;
	added->name = smi_arena_copy(arena, smi_or_empty(row->name));
	added->metric = smi_arena_copy(arena, smi_or_empty(row->metric));
	added->unit = smi_arena_copy(arena, smi_or_empty(row->unit));
	added->remark = smi_arena_copy(arena, row->remark);
	comparison->regressions += row->decides && row->verdict == SELFMON_WORSE;
	comparison->undecided += row->decides && row->verdict == SELFMON_UNKNOWN;
}

void smi_comparison_add_failure(struct selfmon_comparison *comparison,
				struct selfmon_comparison_row *row, const char *reason)
{
	row->verdict = SELFMON_WORSE;
	row->decides = true;
	row->remark = "newly fails";
	smi_comparison_add(comparison, row);
	smi_comparison_note(comparison, "%.200s failed: %.500s", row->name, reason);
}

int smi_comparison_finish(struct selfmon_comparison *comparison, int error,
			  struct selfmon_comparison **out)
{
	*out = NULL;
	if (!error && smi_comparison_arena(comparison)->failed)
		error = smi_no_memory();
	if (error) {
		selfmon_comparison_free(comparison);
		return error;
	}
	*out = comparison;
	return 0;
}

void selfmon_comparison_free(struct selfmon_comparison *comparison)
{
	if (comparison)
		smi_arena_free(smi_comparison_arena(comparison));
}
