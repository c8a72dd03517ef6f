/* SPDX-License-Identifier: MIT */
/*
 * Usage: machine FILE...
 * Warm lookups in each ELF file beside libdwfl, then opening a live machine, and unwinding.
 */
#include <elfutils/libdwfl.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <selfmon/machine.h>

#include "bench/cpu_time.h"

#define LOOKUPS 100000

/* What the benchmarks work on. The addresses are as linked, and lie at bias in this process. */
static uint64_t addresses[LOOKUPS], bias;
static struct selfmon_machine *machine;
static Dwfl_Module *peer;
static int map_count, frame_count;

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", selfmon_last_error());
}

/* Fills addresses with the middles of random functions, as linked. Returns how many symbols. */
static int choose_addresses(Dwfl_Module *module, const GElf_Phdr *code)
{
	int count = dwfl_module_getsymtab(module);
	unsigned short seed[3] = { 1 };
	GElf_Addr address;
	GElf_Sym symbol;

	for (size_t i = 0, tries = 0; i < LOOKUPS; tries++) {
		if (count < 1 || tries > 1000 * (size_t)LOOKUPS)
			errx(1, "the file has no functions");
		if (dwfl_module_getsym_info(module, (int)(nrand48(seed) % count), &symbol, &address,
					    NULL, NULL, NULL) &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
		    symbol.st_value - code->p_vaddr < code->p_filesz)
			addresses[i++] = symbol.st_value + symbol.st_size / 2;
	}
	return count;
}

/* Goes on from one call of a benchmark to the next, so that no address stays in the cache. */
static uint64_t next_address(void)
{
	static size_t at;

	at = at + 1 < LOOKUPS ? at + 1 : 0;
	return addresses[at];
}

static void look_up(struct selfmon_machine *in)
{
	struct selfmon_location location;

	check(selfmon_machine_resolve(in, bias + next_address(), &location));
	if (!location.symbol)
		errx(1, "%s: %s", location.module, location.reason);
}

SELFMON_BENCH(first_lookup, b)
{
	struct selfmon_machine *fresh = NULL;

	SELFMON_LOOP(b) {
		selfmon_bench_pause(b);
		selfmon_machine_close(fresh);
		check(selfmon_machine_open_live(&fresh, 0, false));
		selfmon_bench_resume(b);
		look_up(fresh);
	}
	selfmon_machine_close(fresh);
}

SELFMON_BENCH(lookup, b)
{
	for (size_t i = 0; i < LOOKUPS; i++)
		look_up(machine);
	SELFMON_LOOP(b)
		look_up(machine);
}

SELFMON_BENCH(peer_lookup, b)
{
	GElf_Addr peer_bias;
	GElf_Off offset;
	GElf_Sym symbol;

	dwfl_module_getelf(peer, &peer_bias);
	SELFMON_LOOP(b)
		if (!dwfl_module_addrinfo(peer, peer_bias + next_address(), &offset, &symbol, NULL,
					  NULL, NULL))
			errx(1, "libdwfl finds no symbol");
}

static GElf_Phdr largest_code_segment(Dwfl_Module *module)
{
	GElf_Phdr header, best = { 0 };
	GElf_Addr unused;

	for (int i = 0; gelf_getphdr(dwfl_module_getelf(module, &unused), i, &header); i++)
		if ((header.p_flags & PF_X) && header.p_filesz > best.p_filesz)
			best = header;
	return best;
}

static void compare_lookups(const char *path, char *mapped, Dwfl_Module *module)
{
	GElf_Phdr code = largest_code_segment(module);
	int symbols = choose_addresses(module, &code);
	struct selfmon_machine *live;
	double load, own, fed, theirs;

	bias = (uintptr_t)mapped + code.p_offset - code.p_vaddr;
	peer = module;
	load = cpu_ns("first_lookup");
	check(selfmon_machine_open_live(&live, 0, false));
	machine = live;
	own = cpu_ns("lookup");
	check(selfmon_machine_fork(&machine, 0, live));
	fed = cpu_ns("lookup");
	theirs = cpu_ns("peer_lookup");
	printf("%-26s %8d %8.1f %8.0f %9.0f %10.0f %7.0fx\n", basename(path), symbols, load / 1e6,
	       own, fed, theirs, theirs / own);
	selfmon_machine_close(machine);
	selfmon_machine_close(live);
}

static void measure_file(const char *path)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };
	Dwfl *dwfl = dwfl_begin(&callbacks);
	Dwfl_Module *module = dwfl_report_elf(dwfl, path, path, -1, 0, false);
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct stat info;
	char *mapped;

	if (!module || fd < 0 || fstat(fd, &info) || dwfl_report_end(dwfl, NULL, NULL))
		errx(1, "cannot read %s", path);
	mapped = mmap(NULL, (size_t)info.st_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	compare_lookups(path, mapped, module);
	munmap(mapped, (size_t)info.st_size);
	close(fd);
	dwfl_end(dwfl);
}

static int count_map(const struct selfmon_map *map, void *count)
{
	(void)map;
	++*(int *)count;
	return 0;
}

SELFMON_BENCH(open, b)
{
	SELFMON_LOOP(b) {
		check(selfmon_machine_open_live(&machine, 0, true));
		selfmon_machine_close(machine);
	}
}

SELFMON_BENCH(open_and_list, b)
{
	SELFMON_LOOP(b) {
		map_count = 0;
		check(selfmon_machine_open_live(&machine, 0, true));
		check(selfmon_machine_for_each_map(machine, count_map, &map_count));
		selfmon_machine_close(machine);
	}
}

/* Neighbours with different protections stay separate mappings. */
static void measure_opening(size_t extra)
{
	size_t page = (size_t)getpagesize();
	char *pages = mmap(NULL, (extra + 1) * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	double opening, listing;

	for (size_t i = 1; i < extra; i += 2)
		if (mprotect(pages + i * page, page, PROT_READ))
			err(1, "cannot make %zu mappings", extra);
	opening = cpu_ns("open");
	listing = cpu_ns("open_and_list");
	printf("%8d %9.3f %15.0f %19.3f\n", map_count, opening / 1e6, opening / map_count,
	       listing / 1e6);
	munmap(pages, (extra + 1) * page);
}

static char stack_copy[16384];

SELFMON_BENCH(capture, b)
{
	struct selfmon_stack stack;

	SELFMON_LOOP(b)
		check(selfmon_stack_capture(&stack, stack_copy, sizeof(stack_copy)));
}

SELFMON_BENCH(unwind, b)
{
	struct selfmon_stack stack;
	uint64_t frames[64];

	check(selfmon_stack_capture(&stack, stack_copy, sizeof(stack_copy)));
	SELFMON_LOOP(b)
		check(frame_count = selfmon_machine_unwind(machine, &stack, frames, 64, NULL));
}

static void measure_unwinding(void)
{
	double capture, unwind;

	if (!selfmon_stack_sample_mask())
		return;
	check(selfmon_machine_open_live(&machine, 0, false));
	capture = cpu_ns("capture");
	unwind = cpu_ns("unwind");
	printf("\nA stack of %d frames: %.0f ns to capture, %.0f ns to unwind (%.0f a frame)\n",
	       frame_count, capture, unwind, unwind / frame_count);
	selfmon_machine_close(machine);
}

int main(int argc, char **argv)
{
	/* libdwfl, unlike selfmon, would go to the network. */
	unsetenv("DEBUGINFOD_URLS");
	puts("Warm lookup at random addresses");
	printf("%-26s %8s %8s %8s %9s %10s %8s\n", "file", "symbols", "load ms", "live ns",
	       "recorded", "libdwfl ns", "ratio");
	for (int i = 1; i < argc; i++)
		measure_file(argv[i]);
	puts("\nOpening a live machine");
	printf("%8s %9s %15s %19s\n", "mappings", "open ms", "ns per mapping",
	       "with build IDs, ms");
	measure_opening(0);
	for (size_t extra = 600; extra <= 60000; extra *= 10)
		measure_opening(extra);
	measure_unwinding();
	return 0;
}
