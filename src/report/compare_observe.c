/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <math.h>

#include "report/compare_observe.h"
#include "report/result.h"

#define MIN_CALLS_FOR_MEDIAN 5
#define MAX_RIVALS 8    /* for one CPU */
#define MAX_WAIT_NS 2e7 /* for a CPU, behind a few time slices */
#define CALLS_PER_INTERRUPT 100
/* In percent, for one call. Two such intervals overlap 19 times in 20 if nothing has changed. */
#define MEDIAN_REACH 70
#define BUCKET_ERROR 0.016 /* half the width of a bucket */

int smi_quantity_find(struct smi_quantity *quantity, const struct selfmon_result *run,
		      const char *name)
{
	struct selfmon_metric_use uses[SELFMON_MAX_METRICS];
	size_t count = selfmon_metric_find(run, uses);

	*quantity = (struct smi_quantity){ run, selfmon_result_find_event(run, name), { 0 } };
	for (size_t i = 0; quantity->event < 0 && i < count; i++)
		if (!strcmp(uses[i].metric->name, name))
			quantity->use = uses[i];
	return quantity->event >= 0 || quantity->use.metric ? 0 : -ENOENT;
}

const char *smi_quantity_unit(const struct smi_quantity *quantity)
{
	return smi_or_empty(quantity->use.metric ? quantity->use.metric->unit
						 : quantity->run->events[quantity->event].unit);
}

static const char *event_difference(const struct selfmon_result_event *a,
				    const struct selfmon_result_event *b)
{
	if (strcmp(smi_event_source(a), smi_event_source(b)) != 0 ||
	    !strcmp(smi_event_source(a), SMI_FROM_SEVERAL))
		return "counted by different sources";
	if (a->modes != b->modes || strcmp(smi_or_empty(a->unit), smi_or_empty(b->unit)) != 0)
		return "counted in other modes or units";
	return strcmp(smi_or_empty(a->cores), smi_or_empty(b->cores)) != 0
		       ? "counted on other kinds of core"
		       : NULL;
}

const char *smi_quantity_difference(const struct smi_quantity *a, const struct smi_quantity *b)
{
	const struct selfmon_result_event *as = a->run->events, *bs = b->run->events;
	const char *difference;

	if (a->use.metric != b->use.metric)
		return "it means something else on the other CPU";
	if (!a->use.metric)
		return event_difference(&as[a->event], &bs[b->event]);
	difference = event_difference(&as[a->use.numerator], &bs[b->use.numerator]);
	return difference ? difference
			  : event_difference(&as[a->use.denominator], &bs[b->use.denominator]);
}

/* These count what the program does. All others depend on the machine's state too. */
static bool is_steady(const struct selfmon_result_event *event)
{
	static const struct {
		const char *name;
		bool in_kernel; /* too, where interrupts are counted */
	} steady[] = { { "instructions", false }, { "inst_retired", false },
		       { "branches", false },     { "branch-instructions", false },
		       { "br_retired", false },   { "page-faults", true },
		       { "minor-faults", true },  { "faults", true },
		       { "syscalls", true } };
	const char *name = smi_or_empty(event->name), *slash = strchr(name, '/');
	size_t length;

	name = slash ? slash + 1 : name;
	length = strcspn(name, ":/.");
	for (size_t i = 0; i < SMI_LENGTH(steady); i++)
		if (strlen(steady[i].name) == length && !strncasecmp(name, steady[i].name, length))
			return steady[i].in_kernel || !(event->modes & SELFMON_MODE_KERNEL);
	return false;
}

static struct smi_observation nothing(const char *why)
{
	return (struct smi_observation){ NAN, NAN, NAN, .mean = NAN, .remark = why };
}

static double figure(const struct selfmon_result_benchmark *benchmark, const char *event,
		     const char *what)
{
	size_t length = strlen(smi_or_empty(event));

	for (size_t i = 0; i < benchmark->figure_count; i++) {
		const char *name = smi_or_empty(benchmark->figures[i].name);

		if (!strncmp(name, smi_or_empty(event), length) && name[length] == ' ' &&
		    !strcmp(name + length + 1, what))
			return benchmark->figures[i].value;
	}
	return NAN;
}

static struct smi_observation of_benchmark(const struct selfmon_result_benchmark *benchmark,
					   const struct selfmon_result_event *event, size_t index,
					   double noise)
{
	const struct selfmon_result_series *series;
	struct smi_observation seen;
	double subtracted;

	if (benchmark->error || !benchmark->series)
		return nothing(benchmark->skipped ? "skipped" : "failed");
	series = &benchmark->series[index];
	if (!smi_has_value(series->status))
		return nothing(selfmon_status_name(series->status));
	seen = (struct smi_observation){ series->median, fmin(series->low, series->median),
					 fmax(series->high, series->median), .mean = NAN };
	if (benchmark->optimized_away)
		seen.remark = "optimised away";
	if (is_steady(event))
		return seen;
	/* What was subtracted drifts too, and may be all that there was. */
	subtracted = fmax(figure(benchmark, event->name, SMI_FIGURE_SUBTRACTED), 0);
	seen.drift = noise * (seen.value + subtracted);
	seen.resolution = subtracted / 2;
	seen.pace = fmax(figure(benchmark, SELFMON_WALL_TIME, SMI_FIGURE_PACE), 0);
	return seen;
}

/* One preemption moves the mean of a time, but not its median. */
static void use_median(struct smi_observation *seen, const struct selfmon_result_measure *measure,
		       double calls)
{
	double overhead = measure->overhead / calls, reach = MEDIAN_REACH / sqrt(calls);

	seen->mean = seen->value;
	seen->value = fmax(selfmon_measure_percentile(measure, 50) - overhead, 0);
	seen->low = fmax(selfmon_measure_percentile(measure, 50 - reach) - overhead, 0);
	seen->high = fmax(selfmon_measure_percentile(measure, 50 + reach) - overhead, 0);
	seen->resolution += BUCKET_ERROR * (seen->value + overhead);
}

/*
 * CPU time has no preemptions, so a mean serves, and sees a cost that only some calls meet. The
 * slowest few are left out, as interrupts and cold caches are charged to them.
 */
static void use_trimmed_mean(struct smi_observation *seen,
			     const struct selfmon_result_measure *measure, double calls)
{
	double kept = calls - 1 - floor(calls / CALLS_PER_INTERRUPT), count = 0, sum = 0;
	double squares = 0, overhead = measure->overhead / calls, mean, reach;

	for (size_t i = 0; i < measure->bucket_count && count < kept; i++) {
		double taken = fmin((double)measure->buckets[i].count, kept - count), middle;
		uint64_t low, high;

		selfmon_bucket_range(measure->buckets[i].index, &low, &high);
		middle = ((double)low + (double)high) / 2;
		count += taken;
		sum += taken * middle;
		squares += taken * middle * middle;
	}
	mean = sum / count;
	reach = 2 * sqrt(fmax(squares / count - mean * mean, 0) / count);
	seen->mean = seen->value;
	seen->value = count > 0 ? fmax(mean - overhead, 0) : NAN;
	seen->low = fmax(seen->value - reach, 0);
	seen->high = seen->value + reach;
	seen->resolution += BUCKET_ERROR * mean;
}

static struct smi_observation of_region(const struct selfmon_result_region *region,
					const struct selfmon_result_event *event, size_t index,
					double noise)
{
	const struct selfmon_result_measure *measure = &region->measures[index];
	double calls = (double)region->calls, mean = selfmon_measure_net(measure) / calls;
	struct smi_observation seen = { mean, mean, mean, .resolution = measure->noise / calls,
					.mean = NAN };
	bool time = !strcmp(smi_or_empty(event->unit), "ns");

	if (!region->calls)
		return nothing("no call ended");
	if (!smi_has_value(measure->status))
		return nothing(selfmon_status_name(measure->status));
	if (measure->status == SELFMON_MULTIPLEXED)
		seen.remark = "multiplexed";
	if (is_steady(event) && !seen.remark) {
		/* Where the stack and heap begin decides about a page or two. */
		seen.drift = 2 / calls;
		return seen;
	}
	if (time && !seen.remark && calls >= MIN_CALLS_FOR_MEDIAN && measure->bucket_count) {
		if (!strcmp(smi_or_empty(event->name), SELFMON_WALL_TIME))
			use_median(&seen, measure, calls);
		else
			use_trimmed_mean(&seen, measure, calls);
	}
	/* A region is not pinned, warmed up or repeated; least of all one with few calls. */
	seen.drift = noise * (2 + 4 / sqrt(calls)) * (seen.value + measure->overhead / calls);
	if (!time)
		seen.drift += 5 * sqrt(mean * calls + 1) / calls;
	return seen;
}

/*
 * Time off the CPU is the region's own if it slept, and noise if it was preempted. Nothing tells
 * which, but preemption grows with the time on the CPU; so that much of it is in doubt.
 */
static void doubt_waiting(struct smi_observation *wall, const struct selfmon_result *run,
			  const struct selfmon_result_region *region)
{
	int clock = selfmon_result_find_event(run, SMI_CPU_TIME);
	struct smi_observation cpu;

	if (clock < 0)
		return;
	cpu = of_region(region, &run->events[clock], (size_t)clock, 0);
	/* Like with like: the wall time of many calls is a median. */
	if (isfinite(cpu.mean) && !isnan(wall->mean))
		use_median(&cpu, &region->measures[clock], (double)region->calls);
	if (!(wall->low > cpu.low))
		return;
	wall->low -= fmin(wall->low - cpu.low,
			  MAX_RIVALS * cpu.value +
				  (region->calls < MIN_CALLS_FOR_MEDIAN ? MAX_WAIT_NS : 0));
	if (wall->value > 1.1 * cpu.value + wall->resolution)
		wall->remark = "partly off the CPU";
}

static struct smi_observation of_event(const struct selfmon_result *run, size_t index,
				       const struct smi_subject *subject, double noise)
{
	const struct selfmon_result_event *event = &run->events[index];
	struct smi_observation seen =
		subject->benchmark ? of_benchmark(subject->benchmark, event, index, noise)
				   : of_region(subject->region, event, index, noise);
	double *figures[] = { &seen.value, &seen.low,        &seen.high,
			      &seen.drift, &seen.resolution, &seen.mean };

	if (subject->region && !strcmp(smi_or_empty(event->name), SELFMON_WALL_TIME))
		doubt_waiting(&seen, run, subject->region);
	for (size_t i = 0; i < SMI_LENGTH(figures); i++)
		*figures[i] *= smi_event_scale(event);
	return seen;
}

struct smi_observation smi_observe(const struct smi_quantity *quantity,
				   const struct smi_subject *subject, double noise)
{
	const struct selfmon_metric *metric = quantity->use.metric;
	struct smi_observation above, below, seen;

	if (!metric)
		return of_event(quantity->run, (size_t)quantity->event, subject, noise);
	above = of_event(quantity->run, quantity->use.numerator, subject, noise);
	below = of_event(quantity->run, quantity->use.denominator, subject, noise);
	seen = nothing(above.remark ? above.remark : below.remark);
	if (!(below.low > below.resolution))
		return seen;
	seen.value = selfmon_metric_value(metric, above.value, below.value);
	seen.low = selfmon_metric_value(metric, above.low, below.high);
	seen.high = selfmon_metric_value(metric, above.high, below.low);
	seen.drift = (metric->factor * above.drift + seen.value * below.drift) / below.value;
	seen.resolution =
		(metric->factor * above.resolution + seen.value * below.resolution) / below.value;
	return seen;
}
