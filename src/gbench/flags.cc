// SPDX-License-Identifier: MIT
// The --benchmark_* flags, and the harness's own options among them.
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "gbench/gbench.h"

extern "C" {
#include "base/number.h"
}

namespace benchmark
{
namespace internal
{
const char *const unit_names[kSecond + 1] = { "ns", "us", "ms", "s" };

namespace
{
using Text = std::string_view;

bool is_true(const char *value)
{
	return !std::strchr("0fFnN", *value ? *value : 't') && strcasecmp(value, "off") != 0;
}

bool take_format(selfmon_format &format, Text value)
{
	format = value == "json"  ? SELFMON_FORMAT_JSON
		 : value == "csv" ? SELFMON_FORMAT_CSV
				  : SELFMON_FORMAT_TABLE;
	if (value == "csv")
		std::fprintf(stderr, "%s: the CSV has selfmon's columns\n",
			     program_invocation_short_name);
	return format != SELFMON_FORMAT_TABLE || value == "console";
}

// "2x" is a number of iterations.
bool take_min_time(const char *value)
{
	static const smi_unit times[] = { { "x", 1 }, { nullptr, 0 } };
	const double iterations = smi_parse_quantity(value, times),
		     seconds = smi_parse_seconds(value);

	if (iterations >= 1 && iterations < 1e18)
		flags().length.iterations = static_cast<IterationCount>(iterations);
	else if (seconds < 1e6)
		flags().length.seconds = std::fmax(seconds, 1e-9);
	else
		return false;
	return true;
}

bool take_repetitions(const char *value)
{
	uint64_t count = 0;

	smi_parse_number(value, 10, &count);
	flags().length.repetitions = static_cast<int>(count);
	return count >= 1 && count <= 1000;
}

bool take_unit(const char *value)
{
	const auto *found = std::find(std::begin(unit_names), std::end(unit_names), Text(value));

	if (found != std::end(unit_names))
		flags().unit = static_cast<TimeUnit>(found - unit_names);
	return found != std::end(unit_names);
}

bool take_context(const char *value)
{
	for (Text rest = value; !rest.empty();) {
		const Text pair = rest.substr(0, rest.find(','));
		const size_t sign = pair.find('=');

		if (sign == Text::npos)
			return false;
		AddCustomContext(std::string(pair.substr(0, sign)),
				 std::string(pair.substr(sign + 1)));
		rest.remove_prefix(std::min(pair.size() + 1, rest.size()));
	}
	return true;
}

bool take_events(const char *value)
{
	flags().words.insert(flags().words.end(),
			     { const_cast<char *>("--events"), const_cast<char *>(value) });
	return true;
}

struct Flag {
	const char *name, *form;
	bool (*take)(const char *value); // NULL if it has no effect here; the form then says why
};

// clang-format off
const Flag known[] = {
	{ "filter", "=REGEX", [](const char *value) { return flags().filter = value, true; } },
	{ "list_tests", "[=BOOL]", [](const char *value) { return flags().lists = is_true(value), true; } },
	{ "min_time", "=SECONDS or =COUNTx", take_min_time },
	{ "min_warmup_time", "=SECONDS",
	  [](const char *value) { return (flags().length.warm_up_seconds = smi_parse_seconds(value)) < 1e6; } },
	{ "dry_run", "[=BOOL]", [](const char *value) { return !is_true(value) || take_min_time("1x"); } },
	{ "repetitions", "=1..1000", take_repetitions },
	{ "report_aggregates_only", "[=BOOL]",
	  [](const char *value) { return flags().aggregates_only |= is_true(value), true; } },
	{ "display_aggregates_only", "[=BOOL]",
	  [](const char *value) { return flags().aggregates_only |= is_true(value), true; } },
	{ "format", "=console|json|csv",
	  [](const char *value) { return take_format(flags().hooks.screen_format, value); } },
	{ "out", "=FILE", [](const char *value) { return flags().hooks.path = *value ? value : nullptr, true; } },
	{ "out_format", "=console|json|csv",
	  [](const char *value) { return take_format(flags().hooks.path_format, value); } },
	{ "time_unit", "=ns|us|ms|s", take_unit },
	{ "context", "=KEY=VALUE,...", take_context },
	{ "perf_counters", "=EVENT,...", take_events },
	{ "color", "the table has no colours", nullptr },
	{ "counters_tabular", "counters share one column", nullptr },
	{ "enable_random_interleaving", "benchmarks always take turns", nullptr },
};
// clang-format on

void take(const Flag &flag, const char *value)
{
	if (!flag.take)
		std::fprintf(stderr, "%s: --benchmark_%s has no effect, as %s\n",
			     program_invocation_short_name, flag.name, flag.form);
	else if (!flag.take(value))
		refuse(std::string("\"") + value + "\" does not fit --benchmark_" + flag.name +
		       flag.form);
}

// Each flag may also be a variable, such as BENCHMARK_FILTER.
void take_environment()
{
	for (const Flag &flag : known) {
		std::string name = std::string("benchmark_") + flag.name;

		for (char &letter : name)
			letter = letter >= 'a' ? static_cast<char>(letter - 'a' + 'A') : letter;
		if (const char *value = std::getenv(name.c_str()))
			take(flag, value);
	}
}

bool take_flag(const char *word)
{
	const Text prefix = "--benchmark_", name = Text(word).substr(0, Text(word).find('='));

	for (const Flag &flag : known) {
		if (name.substr(0, prefix.size()) == prefix &&
		    name.substr(prefix.size()) == flag.name) {
			take(flag, word + name.size() + (word[name.size()] == '='));
			return true;
		}
	}
	return false;
}

// Returns how many words it has taken.
int take_option(char **words, int count)
{
	const int taken = std::min(smi_bench_option_words(*words), count);

	flags().words.insert(flags().words.end(), words, words + taken);
	return taken;
}

// A suite may have options of these names, so they are taken only once it has turned them down.
bool may_be_the_suites(Text word)
{
	word = word.substr(0, word.find('='));
	return word == "--filter" || word == "--list" || word == "--output" || word == "--time";
}
} // namespace

// The environment counts even for a suite that does not call Initialize().
Flags &flags()
{
	static Flags all;
	static bool is_ready;

	if (!std::exchange(is_ready, true)) {
		all.hooks.path_format = SELFMON_FORMAT_JSON;
		take_environment();
	}
	return all;
}
} // namespace internal

using internal::flags;

void PrintDefaultHelp()
{
	std::printf("Usage: %s [OPTION...]\nRun this program's microbenchmarks with selfmon.\n\n",
		    program_invocation_short_name);
	for (const internal::Flag &flag : internal::known)
		if (flag.take)
			std::printf("      --benchmark_%s%s\n", flag.name, flag.form);
	std::printf("\nThe long forms of these work too:\n\n");
	smi_bench_print_options();
}

void Initialize(int *argc, char **argv, void (*print_help)())
{
	int kept = std::min(*argc, 1);

	for (int at = 1, taken; at < *argc; at += std::max(taken, 1)) {
		if (!std::strcmp(argv[at], "--help")) {
			(print_help ? print_help : PrintDefaultHelp)();
			std::exit(0);
		}
		taken = internal::take_flag(argv[at]);
		if (!taken && !internal::may_be_the_suites(argv[at]))
			taken = internal::take_option(argv + at, *argc - at);
		if (!taken)
			argv[kept++] = argv[at];
	}
	if (kept < *argc)
		argv[kept] = nullptr;
	*argc = kept;
}

bool ReportUnrecognizedArguments(int argc, char **argv)
{
	bool found = false;

	for (int at = 1, taken; at < argc; at += std::max(taken, 1)) {
		taken = internal::take_option(argv + at, argc - at);
		if (!taken)
			std::fprintf(stderr, "%s: \"%s\" is not an option; --help lists them\n",
				     program_invocation_short_name, argv[at]);
		found |= !taken;
	}
	return found;
}

std::string GetBenchmarkFilter()
{
	return flags().filter;
}

void SetBenchmarkFilter(const std::string &filter)
{
	flags().filter = filter;
}

TimeUnit GetDefaultTimeUnit()
{
	return flags().unit;
}

void SetDefaultTimeUnit(TimeUnit unit)
{
	flags().unit = unit;
}

void AddCustomContext(const std::string &key, const std::string &value)
{
	flags().context.emplace_back(key, value);
}
} // namespace benchmark
