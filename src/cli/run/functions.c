/* SPDX-License-Identifier: MIT */
/* Answers the processes that offer their modules, and remembers what could not be wrapped. */
#include "cli/run/functions.h"

#include "base/session.h"
#include "cli/cli.h"
#include "cli/run/module.h"

/* The strings are pooled. */
struct cli_refusal {
	const char *module, *reason, *name;
};

static void note(struct cli_functions *functions, const char *module, const char *reason,
		 const char *name)
{
	struct cli_refusal refusal = { smi_intern(&functions->pool, module),
				       smi_intern(&functions->pool, reason),
				       smi_intern(&functions->pool, name) };

	if (refusal.module && refusal.reason && refusal.name &&
	    SMI_RESERVE(&functions->refusals, 1))
		functions->refusals.items[functions->refusals.count++] = refusal;
}

static int by_text(const void *left, const void *right)
{
	const struct cli_refusal *a = left, *b = right;
	int order = strcmp(a->module, b->module);

	order = order ? order : strcmp(a->reason, b->reason);
	return order ? order : strcmp(a->name, b->name);
}

/* Every process of the command brings the same refusals again. */
static void sort_refusals(struct cli_functions *functions)
{
	struct cli_refusal *all = functions->refusals.items;
	size_t kept = 0;

	smi_sort(all, functions->refusals.count, sizeof(*all), by_text);
	for (size_t i = 0; i < functions->refusals.count; i++)
		if (!kept || by_text(&all[kept - 1], &all[i]))
			all[kept++] = all[i];
	functions->refusals.count = kept;
}

static void note_refusals(struct cli_functions *functions, const struct cli_module *module)
{
	for (size_t i = 0; i < module->functions.count; i++) {
		const struct cli_function *function = &module->functions.items[i];

		if (function->refusal && function->role == SMI_MODULES_CHANGE)
			note(functions, module->name, function->refusal,
			     "(all in libraries that are loaded later)");
		else if (function->name && function->role == SMI_MINDS_CALLER)
			note(functions, module->name, CLI_MINDS_CALLER, function->name);
		else if (function->name && (function->refusal || function->role))
			note(functions, module->name,
			     function->refusal ? function->refusal : "selfmon itself watches it",
			     function->name);
	}
}

static void choose(struct cli_functions *functions, struct cli_module *module)
{
	struct cli_file_key key;

	if (smi_machine_module(module->machine, module->offer.segments[0].address,
			       &module->image)) {
		note(functions, "a module", selfmon_last_error(), "(all)");
		return;
	}
	if (!module->image)
		return;
	module->name = smi_base_name(module->image->origin.path);
	if (module->image->problem && cli_patterns_cover(&functions->patterns, module->name))
		note(functions, module->name, module->image->problem, "(all without a symbol)");
	key = (struct cli_file_key){ module->image, module->image->symbols.list.count };
	module->file = SMI_KEYED(&functions->files, &key, struct cli_file);
	if (module->file ? cli_module_choose(module, &functions->patterns) : smi_no_memory())
		note(functions, module->name, selfmon_last_error(), "(all)");
}

static bool answer_offer(struct cli_functions *functions, struct selfmon_machine *machine,
			 int socket)
{
	struct cli_module module = { .machine = machine };
	bool connected;

	if (!smi_session_receive(socket, &module.offer, sizeof(module.offer)) ||
	    !module.offer.segment_count || module.offer.segment_count > SMI_MAX_SEGMENTS)
		return false;
	if (machine)
		choose(functions, &module);
	connected = cli_module_send(&module, socket);
	note_refusals(functions, &module);
	free(module.functions.items);
	smi_arena_free(&module.arena);
	return connected;
}

void cli_functions_answer(struct cli_functions *functions, int socket, pid_t pid)
{
	struct selfmon_machine *machine = NULL;

	functions->was_asked = true;
	if ((!functions->family && selfmon_machine_open_recorded(&functions->family, 0, NULL)) ||
	    smi_machine_open_live(&machine, pid, false, functions->family))
		note(functions, "a process", selfmon_last_error(), "(all)");
	while (answer_offer(functions, machine, socket))
		continue;
	selfmon_machine_close(machine);
	sort_refusals(functions);
}

void cli_functions_explain(struct cli_functions *functions)
{
	const struct cli_refusal *all = functions->refusals.items;

	for (size_t i = 0; i < functions->refusals.count; i++) {
		if (!i || all[i].module != all[i - 1].module ||
		    all[i].reason != all[i - 1].reason) {
			fputs("selfmon: not wrapped in ", stderr);
			cli_put_name(all[i].module, stderr);
			fputs(", because ", stderr);
			cli_put_name(all[i].reason, stderr);
			fputs(":\n", stderr);
		}
		fputs("  ", stderr);
		cli_put_name(all[i].name, stderr);
		fputc('\n', stderr);
	}
	if (functions->was_asked)
		cli_patterns_explain(&functions->patterns);
	else if (functions->patterns.count)
		fputs("selfmon: no function was wrapped, because no process of the command "
		      "loaded " SMI_HOOK_FILE " and reached selfmon\n",
		      stderr);
}

static void free_file(void *file)
{
	smi_arena_free(&((struct cli_file *)file)->arena);
	free(file);
}

void cli_functions_free(struct cli_functions *functions)
{
	cli_patterns_free(&functions->patterns);
	smi_hashmap_free(&functions->files, free_file);
	selfmon_machine_close(functions->family);
	smi_hashmap_free(&functions->pool, free);
	free(functions->refusals.items);
}
