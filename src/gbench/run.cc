// SPDX-License-Identifier: MIT
// Runs the benchmarks that the filter leaves, and adds to the result what only this layer knows.
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <regex.h>

#include "gbench/gbench.h"

namespace benchmark
{
namespace internal
{
namespace
{
// The harness has one run at a time, and its hook has no context.
struct Run {
	std::deque<Instance> instances;
	bool has_unreported_failure = false;
} * current;

struct Family {
	std::vector<int64_t> sizes;
	std::vector<selfmon_result_benchmark *> entries;
};

// A leading minus turns the filter round.
void choose(std::string filter, std::deque<Instance> &instances)
{
	const bool excludes = !filter.rfind('-', 0);
	regex_t pattern;

	filter = filter.empty() || filter == "all" ? "." : filter.substr(excludes);
	if (regcomp(&pattern, filter.c_str(), REG_EXTENDED | REG_NOSUB))
		refuse("the filter \"" + filter + "\" is not a regular expression");
	for (const auto &benchmark : registered())
		expand(
			*benchmark,
			[&](const std::string &name) {
				return !regexec(&pattern, name.c_str(), 0, nullptr, 0) != excludes;
			},
			instances);
	regfree(&pattern);
}

void add_fit(selfmon_result *result, const Settings &settings, const Family &family)
{
	const char *name = settings.name.c_str();

	if (selfmon_result_find_event(result, SELFMON_WALL_TIME))
		selfmon_result_add_note(result,
					"Complexity is fitted to times, which this run has not.");
	else if (family.sizes.size() < 2 ||
		 *std::min_element(family.sizes.begin(), family.sizes.end()) < 1)
		selfmon_result_add_note(
			result,
			"The complexity of %s needs two benchmarks that call SetComplexityN().",
			name);
	else
		fit(settings, family.sizes, family.entries);
}

void amend(selfmon_result *result)
{
	std::map<std::string, Instance *> by_name;
	std::map<const Benchmark *, Family> families;

	// The harness tells namesakes apart in the same way.
	for (Instance &instance : current->instances)
		for (int copy = 1;
		     !by_name.emplace(instance.name + (copy > 1 ? '#' + std::to_string(copy) : ""),
				      &instance)
			      .second;)
			copy++;
	for (const auto &[key, value] : flags().context)
		selfmon_result_add_fact(result, key.c_str(), value.c_str());
	for (size_t i = 0; i < result->benchmark_count; i++) {
		selfmon_result_benchmark &entry = result->benchmarks[i];
		const auto found = by_name.find(entry.name);
		const Instance *instance = found == by_name.end() ? nullptr : found->second;

		if (entry.error && !entry.skipped && !(instance && instance->reported_error))
			current->has_unreported_failure = true;
		if (!instance || entry.error)
			continue;
		if (instance->has_fixed_bytes || instance->has_fixed_items)
			selfmon_result_add_note(result,
						"%s has no rate, as its bytes or items do not grow "
						"with state.iterations().",
						entry.name);
		entry.time_unit = unit_names[instance->owner->GetTimeUnit()];
		if (instance->owner->settings().aggregates_only || flags().aggregates_only)
			selfmon_result_add_note(
				result,
				"The table has one row for all repetitions, and the JSON has "
				"each of them as well as their aggregates.");
		if (instance->owner->settings().complexity != oNone) {
			families[instance->owner].sizes.push_back(instance->size);
			families[instance->owner].entries.push_back(&entry);
		}
	}
	for (const auto &[owner, family] : families)
		add_fit(result, owner->settings(), family);
}
} // namespace
} // namespace internal

// As in Google Benchmark, SkipWithError() leaves the exit status alone.
std::size_t RunSpecifiedBenchmarks(const std::string &filter)
{
	internal::Flags &flags = internal::flags();
	std::vector<char *> words{ program_invocation_name };
	smi_bench_hooks hooks = flags.hooks;
	internal::Run run;

	internal::choose(filter, run.instances);
	if (run.instances.empty()) {
		std::fprintf(stderr, "%s: the filter \"%s\" matches no benchmark\n",
			     program_invocation_short_name, filter.c_str());
		return 0;
	}
	for (internal::Instance &instance : run.instances)
		instance.add(flags.length);
	words.insert(words.end(), flags.words.begin(), flags.words.end());
	if (flags.lists)
		words.push_back(const_cast<char *>("--list"));
	words.push_back(nullptr);
	hooks.amend = internal::amend;
	hooks.failures_pass = true;
	internal::current = &run;

	const int status = smi_bench_main(static_cast<int>(words.size() - 1), words.data(), &hooks);

	internal::current = nullptr;
	smi_bench_remove_specs();
	if (status || run.has_unreported_failure)
		std::exit(status ? status : 2);
	return run.instances.size();
}

std::size_t RunSpecifiedBenchmarks()
{
	return RunSpecifiedBenchmarks(GetBenchmarkFilter());
}

void Shutdown()
{
	internal::flags().context.clear();
}
} // namespace benchmark
