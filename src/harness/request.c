/* SPDX-License-Identifier: MIT */
/* The options are read with getopt_long(), as musl has no argp. */
#include "harness/request.h"

#include <getopt.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/number.h"

enum {
	OPTION_JSON = 256,
	OPTION_TIME,
	OPTION_PRECISION,
	OPTION_THRESHOLD,
	OPTION_MARKDOWN,
	OPTION_COLD,
	OPTION_CPUS,
	OPTION_NO_PIN,
	OPTION_SIMULATE
};

static const char help[] =
	"  -f, --filter=REGEX       Run the benchmarks in whose names this is found\n"
	"  -l, --list               Print their names and run nothing\n"
	"  -e, --events=LIST        Count these, written as for perf stat; '' counts none\n"
	"      --simulate           Count instructions, branches and misses in Callgrind\n\n"
	"      --json=FILE          Save the results with every round; - is stdout\n"
	"  -o, --output=FILE        Save as .html, .csv, .prom, .txt or .json; repeatable\n\n"
	"  -c, --compare=A,B        Judge B against A, in paired rounds\n"
	"      --threshold=PERCENT  A smaller change is the same (1)\n"
	"      --markdown           Print the comparison as Markdown\n\n"
	"      --time=SECONDS       Budget of a benchmark (0.15) or comparison (0.4)\n"
	"      --precision=PERCENT  Stop at an interval this tight (0.5)\n"
	"      --cold               Empty the data caches before each iteration\n"
	"      --cpus=LIST          Choose among these CPUs, such as 2,4-7\n"
	"      --no-pin             Leave the threads to the scheduler\n";

static const struct option options[] = { { "filter", required_argument, NULL, 'f' },
					 { "list", no_argument, NULL, 'l' },
					 { "events", required_argument, NULL, 'e' },
					 { "json", required_argument, NULL, OPTION_JSON },
					 { "output", required_argument, NULL, 'o' },
					 { "compare", required_argument, NULL, 'c' },
					 { "threshold", required_argument, NULL, OPTION_THRESHOLD },
					 { "markdown", no_argument, NULL, OPTION_MARKDOWN },
					 { "time", required_argument, NULL, OPTION_TIME },
					 { "precision", required_argument, NULL, OPTION_PRECISION },
					 { "cold", no_argument, NULL, OPTION_COLD },
					 { "cpus", required_argument, NULL, OPTION_CPUS },
					 { "no-pin", no_argument, NULL, OPTION_NO_PIN },
					 { "simulate", no_argument, NULL, OPTION_SIMULATE },
					 { "help", no_argument, NULL, 'h' },
					 { 0 } };

static int add_output(struct smi_suite_request *request, const char *path,
		      enum selfmon_format format)
{
	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		request->screen = stderr;
	return smi_outputs_add(&request->outputs, path, format);
}

static int take_option(struct smi_suite_request *request, int key, const char *argument)
{
	struct selfmon_bench_opts *opts = &request->opts;

	switch (key) {
	case 'f':
		opts->filter = argument;
		return 0;
	case 'l':
		request->list = true;
		return 0;
	case 'e':
		opts->events = argument;
		return 0;
	case OPTION_JSON:
		return add_output(request, argument, SELFMON_FORMAT_JSON);
	case 'o':
		return add_output(request, argument, SELFMON_FORMAT_AUTO);
	case 'c':
		request->pair = argument;
		return 0;
	case OPTION_SIMULATE:
		request->simulate = true;
		return 0;
	case OPTION_THRESHOLD:
		return selfmon_parse_percent(argument, &opts->threshold);
	case OPTION_MARKDOWN:
		request->markdown = true;
		return 0;
	case OPTION_TIME:
		opts->seconds = smi_parse_seconds(argument);
		return opts->seconds > 0
			       ? 0
			       : smi_fail(EINVAL, "\"%s\" is not a time such as 2, 0.5s or 50ms",
					  argument);
	case OPTION_PRECISION:
		return selfmon_parse_percent(argument, &opts->precision);
	case OPTION_COLD:
		opts->cold = true;
		return 0;
	case OPTION_CPUS:
		opts->cpus = argument;
		return 0;
	case OPTION_NO_PIN:
		opts->unpinned = true;
		return 0;
	default:
		printf("Usage: %s [OPTION...]\nRun this program's microbenchmarks.\n\n%s"
		       "  -h, --help               Print this help\n\n"
		       "The exit status is 1 if --compare finds B worse, and 2 on an error or if "
		       "a\n"
		       "benchmark fails.\n",
		       program_invocation_short_name, help);
		exit(0);
	}
}

void smi_bench_print_options(void)
{
	fputs(help, stdout);
}

int smi_bench_option_words(const char *word)
{
	size_t length = strcspn(word, "=");

	for (const struct option *option = options; option->name && option->val != 'h'; option++)
		if (length == strlen(option->name) + 2 && !strncmp(word, "--", 2) &&
		    !strncmp(word + 2, option->name, length - 2))
			return 1 + (option->has_arg && !word[length]);
	return 0;
}

void smi_request_parse(struct smi_suite_request *request, int argc, char **argv)
{
	int key = 0, error = 0;

	*request = (struct smi_suite_request){ { sizeof(request->opts), .progress = true },
					       .screen = stdout };
	/* The program may have used getopt itself, and 0 makes it start again. */
	optind = 0;
	while (!error && (key = getopt_long(argc, argv, "f:le:o:c:h", options, NULL)) >= 0 &&
	       key != '?')
		error = take_option(request, key, optarg);
	if (key < 0 && optind < argc)
		error = smi_fail(EINVAL, "\"%s\" is not an option; --filter chooses benchmarks",
				 argv[optind]);
	else if (key < 0 && !request->pair && (request->markdown || request->opts.threshold != 0))
		error = smi_fail(EINVAL, "--markdown and --threshold go with --compare");
	else if (key < 0 && request->simulate &&
		 (request->opts.seconds != 0 || request->opts.precision != 0 ||
		  request->opts.cpus || request->opts.unpinned))
		error = smi_fail(EINVAL,
				 "--simulate takes no --time, --precision, --cpus or --no-pin");
	if (error)
		fprintf(stderr, "%s: %s\n", program_invocation_short_name, selfmon_last_error());
	if (key < 0 && !error)
		return;
	fprintf(stderr, "Try `%s --help` for more information.\n", program_invocation_short_name);
	exit(SMI_EXIT_TROUBLE);
}
