/* SPDX-License-Identifier: MIT */
/* Lays out the stubs and records of a module, and sends them to its process. */
#include <unistd.h>

#include "base/session.h"
#include "cli/run/module.h"

enum {
	LOWEST_ADDRESS = 1 << 16
};

struct layout {
	struct smi_module_needs needs;
	uint64_t address; /* in the process */
	char *bytes;
	struct smi_patch *patches;
	size_t names; /* the offset at which the next name goes */
};

static const char *name_of(const struct cli_function *function)
{
	return function->name ? function->name : "";
}

static void measure(const struct cli_module *module, struct smi_module_needs *needs)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), data = 0;

	for (size_t i = 0; i < module->functions.count; i++) {
		const struct cli_function *function = &module->functions.items[i];

		if (function->refusal)
			continue;
		if (!needs->patch_count++)
			needs->highest = function->splice.start + smi_arch_splice_reach;
		needs->lowest =
			LOWEST_ADDRESS + smi_growth(smi_arch_splice_reach, function->splice.start);
		data += sizeof(struct smi_hooked) + strlen(name_of(function)) + 1;
	}
	needs->copies_stacks = module->file && (module->file->traits & CLI_COPIES_STACKS);
	needs->code_bytes = smi_round_up(needs->patch_count * SMI_STUB_BYTES, page);
	needs->data_bytes = smi_round_up(data, page);
}

static bool serves_library(const struct cli_module *module)
{
	static const char *const libraries[] = { "libc.", "libc-", "libm.", "libm-", "libpthread" };

	for (size_t i = 0; i < SMI_LENGTH(libraries); i++)
		if (!strncmp(module->name, libraries[i], strlen(libraries[i])))
			return true;
	return false;
}

static void place(const struct cli_module *module, struct cli_function *function,
		  struct layout *layout, size_t index)
{
	size_t offset = layout->needs.code_bytes + index * sizeof(struct smi_hooked);
	struct smi_hooked *record = (void *)(layout->bytes + offset);
	struct smi_patch *patch = &layout->patches[index];
	struct smi_splice *splice = &function->splice;
	const struct smi_code *segment = cli_module_segment(module, splice->start);
	size_t name_size = strlen(name_of(function)) + 1;

	splice->stub = layout->address + index * SMI_STUB_BYTES;
	splice->record = layout->address + offset;
	splice->thunk = module->offer.thunk;
	function->refusal = smi_arch_splice(segment, splice);
	if (function->refusal)
		return;
	memcpy(layout->bytes + index * SMI_STUB_BYTES, splice->code, SMI_STUB_BYTES);
	record->resume = splice->resume;
	record->role = function->role;
	record->region.serves_library = serves_library(module);
	record->region.name = (const char *)(uintptr_t)(layout->address + layout->names);
	memcpy(layout->bytes + layout->names, name_of(function), name_size);
	layout->names += name_size;
	patch->address = splice->address;
	patch->size = splice->length;
	memcpy(patch->before, segment->bytes + (splice->address - segment->address), patch->size);
	memcpy(patch->after, splice->jump, patch->size);
}

static void refuse_all(struct cli_module *module, const char *reason)
{
	for (size_t i = 0; i < module->functions.count; i++)
		cli_refuse(&module->functions.items[i], reason);
}

static bool send_layout(struct cli_module *module, struct layout *layout, int socket)
{
	size_t size = layout->needs.code_bytes + layout->needs.data_bytes;
	size_t count = layout->needs.patch_count;
	int32_t error;

	layout->bytes = smi_arena_alloc(&module->arena, size, 1);
	layout->patches = smi_arena_alloc(&module->arena, count, sizeof(*layout->patches));
	layout->names = layout->needs.code_bytes + count * sizeof(struct smi_hooked);
	if (!layout->bytes || !layout->patches)
		return false;
	for (size_t i = 0, placed = 0; i < module->functions.count; i++)
		if (!module->functions.items[i].refusal)
			place(module, &module->functions.items[i], layout, placed++);
	if (!smi_session_send(socket, layout->bytes, size) ||
	    !smi_session_send(socket, layout->patches, count * sizeof(*layout->patches)) ||
	    !smi_session_receive(socket, &error, sizeof(error)))
		return false;
	if (error == ESTALE)
		refuse_all(module, "the code of its module differs from what selfmon has read");
	else if (error)
		refuse_all(module, smi_arena_printf(&module->arena,
						    "the process may not change its code: %s",
						    strerror(error)));
	return true;
}

static bool converse(struct cli_module *module, int socket)
{
	struct layout layout = { 0 };

	measure(module, &layout.needs);
	if (!smi_session_send(socket, &layout.needs, sizeof(layout.needs)))
		return false;
	if (!layout.needs.patch_count)
		return true;
	if (!smi_session_receive(socket, &layout.address, sizeof(layout.address)))
		return false;
	if (layout.address)
		return send_layout(module, &layout, socket);
	refuse_all(module, "there is no free memory near its module");
	return true;
}

bool cli_module_send(struct cli_module *module, int socket)
{
	if (converse(module, socket))
		return true;
	refuse_all(module, "the process did not finish the wrapping");
	return false;
}
