/* SPDX-License-Identifier: MIT */
/*
 * A clock that moves only as the tests say, so that they can expect exact times on any machine.
 * The linker's --wrap option sends the harness's calls here.
 */
#include "counter/clock.h"
#include <stdatomic.h>

#include "base/clock.h"
#include "tests/harness/fixture.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*) */
int __real_clock_gettime(clockid_t clock, struct timespec *time);
SELFMON_API int __wrap_clock_gettime(clockid_t clock, struct timespec *time);
void __real_smi_clock_init(struct smi_clock *clock);
void __wrap_smi_clock_init(struct smi_clock *clock);
uint64_t __real_smi_meter_cpu_ns(void);
uint64_t __wrap_smi_meter_cpu_ns(void);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*) */

static _Atomic uint64_t now_ns, read_ns, stolen_ns;

void script_clock(uint64_t ns_per_read)
{
	now_ns = SMI_SECOND;
	stolen_ns = 0;
	read_ns = ns_per_read;
}

void spend(uint64_t ns)
{
	now_ns += ns;
}

void steal(uint64_t ns)
{
	now_ns += ns;
	stolen_ns += ns;
}

uint64_t __wrap_smi_meter_cpu_ns(void)
{
	return read_ns ? now_ns - stolen_ns : __real_smi_meter_cpu_ns();
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *time)
{
	uint64_t ns;

	if (!read_ns || clock != CLOCK_MONOTONIC)
		return __real_clock_gettime(clock, time);
	ns = atomic_fetch_add(&now_ns, read_ns);
	*time = (struct timespec){ (time_t)(ns / SMI_SECOND), (long)(ns % SMI_SECOND) };
	return 0;
}

/* Without a rate for the CPU's clock, the harness asks clock_gettime(). */
void __wrap_smi_clock_init(struct smi_clock *clock)
{
	__real_smi_clock_init(clock);
	if (read_ns)
		clock->rate = 0;
}
