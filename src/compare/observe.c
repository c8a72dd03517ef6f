/* SPDX-License-Identifier: MIT */
#include <errno.h>
#include <math.h>

#include "compare/observe.h"
#include "result/result.h"

#define MIN_CALLS_FOR_MEDIAN 5
#define MAX_RIVALS 8    /* the most threads assumed to compete for one CPU */
#define MAX_WAIT_NS 2e7 /* the longest wait for a CPU: a few time slices */
#define CALLS_PER_INTERRUPT 100
/*
 * The interval of the median reaches this many percentiles, over the root of the calls, to each
 * side. Two such intervals overlap 19 times in 20 if nothing has changed.
 */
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
	if (a->modes != b->modes || !smi_same_text(a->unit, b->unit))
		return "counted in other modes or units";
	return !smi_same_text(a->cores, b->cores) ? "counted on other kinds of core" : NULL;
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
	const char *name = smi_or_empty(event->name);
	struct smi_spelling spelling = smi_spelling_of(name);

	/*
	 * A vendor's name has a unit mask after the event, and a tracepoint a name after its
	 * system.
	 */
	spelling.length = smi_least(spelling.length, strcspn(spelling.name, ":."));
	if (smi_spelling_is(&spelling, "instructions") || smi_spelling_is(&spelling, "branches"))
		return !(event->modes & SELFMON_MODE_KERNEL); /* where interrupts are counted too */
	return smi_spelling_is(&spelling, "page-faults") ||
	       smi_spelling_is(&spelling, "minor-faults") || smi_spelling_is(&spelling, "syscalls");
}

static struct smi_observation nothing(const char *why)
{
	return (struct smi_observation){ NAN, NAN, NAN, .mean = NAN, .remark = why };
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
	if (series->status != SELFMON_EXACT)
		seen.remark = selfmon_status_name(series->status);
	if (benchmark->optimized_away)
		seen.remark = "optimised away";
	if (is_steady(event))
		return seen;
	/* The overhead that was subtracted drifts too, and may be most of what was measured. */
	subtracted = fmax(series->subtracted, 0);
	seen.drift = noise * (seen.value + subtracted);
	seen.resolution = subtracted / 2;
	seen.pace = fmax(benchmark->pace_ns, 0);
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
 * CPU time leaves out preemptions, so its mean can be used, which shows a cost that only some calls
 * have. The slowest few calls are left out, as interrupts and cold caches are charged to them.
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
	bool time = smi_same_text(event->unit, "ns");

	if (!region->calls)
		return nothing("no call ended");
	if (!smi_has_value(measure->status))
		return nothing(selfmon_status_name(measure->status));
	if (measure->status != SELFMON_EXACT)
		seen.remark = selfmon_status_name(measure->status);
	if (is_steady(event) && !seen.remark) {
		/*
		 * The start addresses of the stack and heap vary, which can add or save a page or
		 * two.
		 */
		seen.drift = 2 / calls;
		return seen;
	}
	if (time && !seen.remark && calls >= MIN_CALLS_FOR_MEDIAN && measure->bucket_count) {
		if (smi_same_text(event->name, SELFMON_WALL_TIME))
			use_median(&seen, measure, calls);
		else
			use_trimmed_mean(&seen, measure, calls);
	}
	/*
	 * A region drifts more than a benchmark, as it is not pinned, warmed up or repeated. With
	 * few calls it drifts still more.
	 */
	seen.drift = noise * (2 + 4 / sqrt(calls)) * (seen.value + measure->overhead / calls);
	if (!time)
		seen.drift += 5 * sqrt(mean * calls + 1) / calls;
	return seen;
}

/*
 * Time off the CPU belongs to the region if it slept, and is noise if it was preempted. The two
 * cannot be told apart. But preemption grows with the time on the CPU, so the interval is widened
 * by that much.
 */
static void doubt_waiting(struct smi_observation *wall, const struct selfmon_result *run,
			  const struct selfmon_result_region *region)
{
	int clock = selfmon_result_find_event(run, SMI_CPU_TIME_EVENT);
	struct smi_observation cpu;

	if (clock < 0)
		return;
	cpu = of_region(region, &run->events[clock], (size_t)clock, 0);
	/*
	 * The wall time of many calls is a median, so it is compared with the median of the CPU
	 * time.
	 */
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

	if (subject->region && smi_same_text(event->name, SELFMON_WALL_TIME))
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
