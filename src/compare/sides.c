/* SPDX-License-Identifier: MIT */
/*
 * The calls or rounds of one run share its addresses and its moment in time, so they vary less than
 * runs do. The variation between runs is measured if there are enough of them, and is otherwise
 * assumed.
 */
#include "compare/sides.h"

#include <math.h>

/* Runs that spread under 20% have a standard deviation below this share of their mean. */
#define STEADY_DEVIATION 0.12
/* Between such runs, an interval reaches at most this share of the smaller side. */
#define STEADY_REACH 0.8
#define ALIKE_ERRORS 0.9

void smi_side_add(struct smi_side *side, const struct smi_observation *seen)
{
	struct smi_observation *all = &side->all;
	const char *remark = seen->remark ? seen->remark : all->remark;
	double deviation = seen->value - all->value;

	if (isfinite(seen->value) && !side->count++) {
		*all = *seen;
	} else if (isfinite(seen->value)) {
		all->value += deviation / (double)side->count;
		side->squares += deviation * (seen->value - all->value);
		all->waiting += (seen->waiting - all->waiting) / (double)side->count;
		all->low = fmin(all->low, seen->low);
		all->high = fmax(all->high, seen->high);
		all->error = fmax(all->error, seen->error);
		all->freedom = fmin(all->freedom, seen->freedom);
		all->drift = fmax(all->drift, seen->drift);
		all->preemptible = fmax(all->preemptible, seen->preemptible);
		all->pace = fmax(all->pace, seen->pace);
		all->resolution = fmax(all->resolution, seen->resolution);
	}
	all->remark = remark;
}

static double student_t(struct smi_student *student, double freedom)
{
	unsigned whole = (unsigned)fmin(fmax(freedom, 1), SMI_MAX_RUNS - 1);

	if (student->known[whole] == 0)
		student->known[whole] = smi_stats_student(student->confidence, whole);
	return student->known[whole];
}

/* How far chance may move the difference of two sums of calls, by Welch's test. */
static double by_calls(const struct smi_observation *old, const struct smi_observation *new,
		       struct smi_student *student)
{
	double a = old->error * old->error, b = new->error *new->error;

	if (!(a + b > 0))
		return 0;
	return sqrt(a + b) * student_t(student, (a + b) * (a + b) /
							(a * a / fmax(old->freedom, 1) +
							 b * b / fmax(new->freedom, 1)));
}

/*
 * A few calls may hold most of a total, which makes its error large. If that is so on both sides
 * alike, the error scales with the total, and leaves a large ratio beyond doubt.
 */
static double by_ratio(const struct smi_observation *old, const struct smi_observation *new,
		       struct smi_student *student)
{
	double a = old->error / old->value, b = new->error / new->value;
	double t = student_t(student, fmin(old->freedom, new->freedom));

	if (!(a > 0 && b > 0) || fmin(a, b) < ALIKE_ERRORS * fmax(a, b))
		return INFINITY;
	return fmax(old->value, new->value) * -expm1(-t * hypot(a, b));
}

double smi_slower_cpu(const struct smi_observation *from, const struct smi_observation *to)
{
	return from->pace > 0 && to->pace > 0 ? to->pace / from->pace - 1 : 0;
}

/* The part of a slowdown that preemption or a slower CPU explains. */
static double excused(const struct smi_observation *from, const struct smi_observation *to)
{
	return fmax(from->value * smi_slower_cpu(from, to), 0) +
	       fmin(fmax(to->waiting - from->waiting, 0), to->preemptible);
}

/* Noise only makes a run slower, so the faster side's drift is what could close the gap. */
static struct smi_estimate by_few_runs(const struct smi_observation *old,
				       const struct smi_observation *new,
				       struct smi_student *student)
{
	double reach = fmin(by_calls(old, new, student), by_ratio(old, new, student)) +
		       (new->value > old->value ? old : new)->drift;

	return (struct smi_estimate){ new->value - old->value,
				      new->low - old->high - reach - excused(old, new),
				      new->high - old->low + reach + excused(new, old) };
}

static bool is_steady(const struct smi_side *side)
{
	return side->count >= 3 && sqrt(side->squares / (double)(side->count - 1)) <=
					   STEADY_DEVIATION * side->all.value;
}

/*
 * The more subjects there are, the larger t has to be. That must not let a doubling pass where the
 * runs of each side agree.
 */
static struct smi_estimate by_runs(const struct smi_side *old, const struct smi_side *new,
				   struct smi_student *student)
{
	double value = new->all.value - old->all.value;
	double freedom = (double)(old->count + new->count - 2);
	double reach = student_t(student, freedom) *
		       sqrt((old->squares + new->squares) / freedom *
			    (1 / (double)old->count + 1 / (double)new->count));

	if (is_steady(old) && is_steady(new))
		reach = fmin(reach, STEADY_REACH * fmin(old->all.value, new->all.value));
	return (struct smi_estimate){ value, value - reach, value + reach };
}

struct smi_estimate smi_sides_differ(const struct smi_side *old, const struct smi_side *new,
				     struct smi_student *student)
{
	double resolution = fmax(old->all.resolution, new->all.resolution);
	struct smi_estimate change = old->count + new->count - 2 < SMI_MIN_FREEDOM
					     ? by_few_runs(&old->all, &new->all, student)
					     : by_runs(old, new, student);

	change.low -= resolution;
	change.high += resolution;
	return change;
}
