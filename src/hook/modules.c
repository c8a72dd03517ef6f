/* SPDX-License-Identifier: MIT */
/*
 * Follows the modules of the process. The object is linked to be initialised first, and the dynamic
 * linker announces a later module before it runs any of its code. So no thread can be inside a
 * function while that is patched, and the dynamic linker's lock keeps two scans apart.
 */
#include <link.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/arena.h"
#include "base/session.h"
#include "base/text.h"
#include "base/thread.h"
#include "hook/preload.h"

struct module {
	const void *headers;
	bool present;
	struct smi_stubs stubs;
};

static char session[sizeof(struct sockaddr_un)];
static struct smi_arena arena;
static struct module *modules;
static size_t module_count;
static bool has_started;
static int obstacle;
static pthread_key_t ending;

static bool has_text_relocations(const ElfW(Dyn) * tag)
{
	for (; tag->d_tag != DT_NULL; tag++)
		if (tag->d_tag == DT_TEXTREL ||
		    (tag->d_tag == DT_FLAGS && tag->d_un.d_val & DF_TEXTREL))
			return true;
	return false;
}

static void describe(const struct dl_phdr_info *info, struct smi_module_offer *offer)
{
	memset(offer, 0, sizeof(*offer));
	offer->thunk = (uintptr_t)smi_arch_thunk;
	offer->bias = info->dlpi_addr;
	offer->obstacle = obstacle;
	offer->at_start = !has_started;
	for (size_t i = 0; i < info->dlpi_phnum; i++) {
		const ElfW(Phdr) *header = &info->dlpi_phdr[i];
		uintptr_t address = info->dlpi_addr + header->p_vaddr;

		if (header->p_type == PT_DYNAMIC)
			offer->has_text_relocations = has_text_relocations((void *)address);
		if (header->p_type != PT_LOAD || !header->p_filesz)
			continue;
		if (offer->segment_count == SMI_MAX_SEGMENTS)
			offer->obstacle = E2BIG;
		else
			offer->segments[offer->segment_count++] =
				(struct smi_offered_segment){ address, header->p_filesz,
							      header->p_flags & PF_X };
	}
}

static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
	struct smi_module_offer offer;
	struct module *module;
	int *socket = context;

	(void)size;
	for (size_t i = 0; i < module_count; i++) {
		if (modules[i].headers == info->dlpi_phdr) {
			modules[i].present = true;
			return 0;
		}
	}
	module = SMI_APPEND(&arena, modules, module_count);
	if (!module)
		return 0;
	*module = (struct module){ .headers = info->dlpi_phdr, .present = true };
	describe(info, &offer);
	if (*socket < 0)
		*socket = smi_session_connect(session, SMI_WANT_FUNCTIONS);
	if (*socket >= 0 && offer.segment_count &&
	    !smi_hook_patch(*socket, &offer, &module->stubs)) {
		close(*socket);
		*socket = -1;
	}
	return 0;
}

void smi_hook_scan(void)
{
	static const struct smi_module_offer last;
	size_t kept = 0;
	int socket = -1;

	dl_iterate_phdr(visit, &socket);
	if (socket >= 0) {
		smi_session_send(socket, &last, sizeof(last));
		close(socket);
	}
	for (size_t i = 0; i < module_count; i++) {
		if (modules[i].present) {
			modules[i].present = false;
			modules[kept++] = modules[i];
		} else if (modules[i].stubs.size) {
			munmap(modules[i].stubs.memory, modules[i].stubs.size);
		}
	}
	module_count = kept;
}

/*
 * The destructors of keys run in rounds. Calls in the first are recorded, as the recorder can still
 * retire in the second. The calls that libc makes after the last round must not start another.
 */
static void count_round(void *round)
{
	SMI_UNINTERRUPTED;

	if (round == &ending)
		pthread_setspecific(ending, session);
	else
		smi_uninterrupted++;
}

void smi_hook_thread_ends(void)
{
	pthread_setspecific(ending, &ending);
}

/* This runs before libc has set environ, so it does that. The recorder may need it from now on. */
__attribute__((constructor)) static void start(int argc, char **argv, char **variables)
{
	SMI_KEEP_ERRNO;

	(void)argc, (void)argv;
	environ = environ ? environ : variables;
	memccpy(session, smi_or_empty(secure_getenv(SMI_SESSION_VARIABLE)), 0, sizeof(session) - 1);
	if (!*session)
		return;
	obstacle = smi_arch_thunk_obstacle();
	if (!obstacle)
		obstacle = smi_hook_map_frames();
	if (!obstacle)
		obstacle = pthread_key_create(&ending, count_round);
	smi_wrapped_prepare();
	smi_wrapped_run(smi_hook_scan);
	has_started = true;
}
