/* SPDX-License-Identifier: MIT */
/* A wrapped function returns to the thunk, so one that looks at its caller cannot be wrapped. */
#include "cli/run/module.h"

bool cli_minds_return_address(const char *name)
{
	return cli_is_among(name + strspn(name, "_"),
			    CLI_GLOBS("setjmp", "sigsetjmp", "vfork", "clone", "clone3", "syscall",
				      "getcontext", "setcontext", "swapcontext", "dlopen",
				      "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr",
				      "libc_dlopen_mode", "mcount", "fentry__",
				      "dl_mcount_wrapper*", "Unwind_RaiseException",
				      "Unwind_Resume*", "Unwind_ForcedUnwind", "Unwind_Backtrace",
				      "uw_init_context*", "unw_getcontext"));
}

static int is_frame(void *context, uint64_t at, unsigned column, int64_t offset)
{
	const struct cli_module *module = context;

	return smi_image_frame_is(module->image, at - module->offer.bias, column, offset);
}

/* Before 2.34, glibc's allocator reads its return address, but only for its debugging hooks. */
static bool is_old_allocator(const struct cli_module *module, const struct smi_symbol *symbol)
{
	return cli_is_among(module->name, CLI_GLOBS("libc-2.*")) &&
	       cli_is_among(smi_symbol_name(&module->image->symbols, symbol),
			    CLI_GLOBS("*alloc", "*free", "*memalign"));
}

bool cli_reads_return_address(struct cli_module *module, uint64_t address)
{
	const struct smi_symbol *symbol = cli_module_symbol(module, address);
	uint64_t start = symbol ? symbol->start + module->offer.bias : 0;
	const struct smi_code *segment = cli_module_segment(module, start);
	struct smi_code code = { .address = start, .executable = true };

	if (!segment || !symbol || is_old_allocator(module, symbol))
		return false;
	code.size = smi_least(symbol->size, segment->address + segment->size - start);
	code.bytes = segment->bytes + (start - segment->address);
	return smi_arch_reads_return_address(&code, is_frame, module);
}
