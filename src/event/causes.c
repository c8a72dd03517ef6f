/* SPDX-License-Identifier: MIT */
#include "event/causes.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "base/host.h"
#include "base/perf.h"
#include "event/event.h"
#include "event/pmu.h"

#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define USER_ACCESS "/proc/sys/kernel/perf_user_access"

bool smi_found(struct selfmon_finding *finding, enum selfmon_obstacle obstacle, const char *fix,
	       const char *format, ...)
{
	va_list arguments;

	finding->obstacle = obstacle;
	snprintf(finding->fix, sizeof(finding->fix), "%s", fix);
	va_start(arguments, format);
	vsnprintf(finding->problem, sizeof(finding->problem), format, arguments);
	va_end(arguments);
	return true;
}

int smi_fail_to_count(const char *name, int code, const struct selfmon_finding *finding)
{
	smi_set_error(code, "%s; %s", finding->problem, finding->fix);
	smi_blame_obstacle((int)finding->obstacle);
	return smi_fail_in(-code, "cannot count \"%.300s\"", name);
}

/* The kernel asks for capabilities in the first user namespace, which maps every ID to itself. */
static bool in_user_namespace(void)
{
	char map[128];

	return smi_sysfs_read(map, sizeof(map), "/proc/self/uid_map") >= 0 &&
	       !strstr(map, " 4294967295");
}

static bool has_capability(unsigned capability)
{
	char status[4096];
	const char *field;

	smi_sysfs_read(status, sizeof(status), "/proc/self/status");
	field = strstr(status, "\nCapEff:");
	return field && strtoull(field + strlen("\nCapEff:"), NULL, 16) >> capability & 1;
}

bool smi_cause_blocked_call(struct selfmon_finding *finding)
{
	int error = smi_perf_call_error();

	if (!error)
		return false;
	if (error == ECANCELED)
		return smi_found(
			finding, SELFMON_OBSTACLE_SECCOMP,
			"allow the call in the sandbox: `SystemCallFilter=perf_event_open` "
			"for a systemd unit",
			"a seccomp filter kills any process that calls perf_event_open");
	if (error == ENODEV || (error == ENOSYS && !smi_sysfs_exists(PARANOID)))
		return smi_found(finding, SELFMON_OBSTACLE_NO_PERF,
				 "use a kernel built with CONFIG_PERF_EVENTS=y; in place of "
				 "gVisor, `docker run --runtime=runc`",
				 "this kernel has no perf events: it was built without them, or is "
				 "a sandbox or an emulator");
	if (smi_in_container())
		return smi_found(finding, SELFMON_OBSTACLE_SECCOMP,
				 "start it with `docker run --cap-add PERFMON`, or with a seccomp "
				 "profile that allows perf_event_open",
				 "the container's seccomp filter blocks perf_event_open");
	return smi_found(finding, SELFMON_OBSTACLE_SECCOMP,
			 "allow it in the sandbox: `SystemCallFilter=perf_event_open` for a "
			 "systemd unit, `docker run --cap-add PERFMON` for a container",
			 "a seccomp filter blocks perf_event_open");
}

static bool found_paranoid(struct selfmon_finding *finding, long level, bool includes_kernel)
{
	char fix[sizeof(finding->fix)];
	const char *other = "";

	if (smi_in_container() || in_user_namespace())
		other = level > 2 ? " on the host"
				  : " on the host, or start the container as root with `--cap-add "
				    "PERFMON`";
	else if (level == 2)
		other = ", or `sudo setcap cap_perfmon+ep PROGRAM`";
	snprintf(fix, sizeof(fix), "run `sudo sysctl kernel.perf_event_paranoid=%d`%s",
		 includes_kernel ? 1 : 2, other);
	if (level == 2)
		return smi_found(finding, SELFMON_OBSTACLE_PARANOID, fix,
				 "kernel.perf_event_paranoid is 2, which forbids counting in the "
				 "kernel without privilege");
	return smi_found(finding, SELFMON_OBSTACLE_PARANOID, fix,
			 "kernel.perf_event_paranoid is %ld, %s setting that forbids all events "
			 "without privilege",
			 level,
			 level == 3   ? "Debian's"
			 : level == 4 ? "Ubuntu's"
				      : "a");
}

/* Explains why the kernel itself answered EACCES or EPERM. */
bool smi_cause_denial(struct selfmon_finding *finding, bool includes_kernel)
{
	long level = 2;
	bool privileged;

	smi_sysfs_read_long(&level, PARANOID);
	/* The patch that adds the levels above 2 does not always honour CAP_PERFMON. */
	privileged = !in_user_namespace() &&
		     (has_capability(CAP_SYS_ADMIN) || (level <= 2 && has_capability(CAP_PERFMON)));
	if (!privileged && level >= (includes_kernel ? 2 : 3))
		return found_paranoid(finding, level, includes_kernel);
	return smi_found(finding, SELFMON_OBSTACLE_SECURITY_MODULE,
			 "find the denial with `sudo dmesg` or `sudo ausearch -m avc` and allow "
			 "it, or run as root",
			 "kernel.perf_event_paranoid allows it, so a security module (SELinux, "
			 "AppArmor, lockdown) forbids it or the event needs root");
}

bool smi_cause_descriptors(struct selfmon_finding *finding, int error)
{
	unsigned long long limit = (unsigned long long)sysconf(_SC_OPEN_MAX);
	char fix[sizeof(finding->fix)];

	if (error == ENFILE)
		return smi_found(finding, SELFMON_OBSTACLE_DESCRIPTORS,
				 "raise the limit with `sudo sysctl fs.file-max=NUMBER`",
				 "the system has run out of file descriptors");
	snprintf(fix, sizeof(fix), "raise the limit with `ulimit -n %llu`",
		 limit < 1024 ? 4096 : 4 * limit);
	return error == EMFILE &&
	       smi_found(finding, SELFMON_OBSTACLE_DESCRIPTORS, fix,
			 "the process is short of file descriptors: its limit (RLIMIT_NOFILE) is "
			 "%llu, and each event of each thread takes one",
			 limit);
}

bool smi_cause_locked_memory(struct selfmon_finding *finding)
{
	struct rlimit limit = { 0 };
	long allowance = 0;

	getrlimit(RLIMIT_MEMLOCK, &limit);
	smi_sysfs_read_long(&allowance, "/proc/sys/kernel/perf_event_mlock_kb");
	return smi_found(finding, SELFMON_OBSTACLE_LOCKED_MEMORY,
			 "raise a limit with `ulimit -l unlimited` or `sudo sysctl "
			 "kernel.perf_event_mlock_kb=8192`",
			 "locked memory has run out, so counters cannot be mapped and use read(2): "
			 "kernel.perf_event_mlock_kb is %ld and RLIMIT_MEMLOCK is %llu KiB",
			 allowance, (unsigned long long)limit.rlim_cur / 1024);
}

bool smi_cause_no_pmu(struct selfmon_finding *finding)
{
	const struct smi_cores *cores;

	if (smi_cores_get(&cores) || cores->count || !cores->listed)
		return false;
	if (smi_hypervisor())
		return smi_found(
			finding, SELFMON_OBSTACLE_NO_PMU,
			"start it with one (`qemu -cpu host,pmu=on`) or choose a cloud instance "
			"that has one; software events such as task-clock need none",
			"this virtual machine has no PMU, so there are no hardware events");
	return smi_found(finding, SELFMON_OBSTACLE_NO_PMU,
			 "see why with `sudo dmesg | grep -iE 'pmu|perf'`; software events such as "
			 "task-clock need none",
			 "the kernel found no PMU, so there are no hardware events");
}

/*
 * A compiler may add instructions to the loop, so its length is a lower bound. Half of that allows
 * for any PMU's inaccuracy.
 */
bool smi_cause_dead_pmu(struct selfmon_finding *finding, uint64_t counted, uint64_t executed)
{
	return (counted < executed / 2 || counted / 100 > executed) &&
	       smi_found(finding, SELFMON_OBSTACLE_DEAD_PMU,
			 "give the virtual machine the host's PMU (`qemu -accel kvm -cpu "
			 "host,pmu=on`), or use software events",
			 "the PMU does not count a known loop: it gave %llu instructions for one "
			 "of %llu steps, so hardware counts cannot be trusted",
			 (unsigned long long)counted, (unsigned long long)executed);
}

bool smi_cause_tracefs(struct selfmon_finding *finding, int error)
{
	if (error == EACCES || error == EPERM)
		return smi_found(
			finding, SELFMON_OBSTACLE_TRACEFS,
			"run `sudo mount -o remount,mode=750,gid=$(id -g) /sys/kernel/tracing`",
			"this user may not read tracefs, which has the names of tracepoints");
	return smi_found(finding, SELFMON_OBSTACLE_TRACEFS,
			 "run `sudo mount -t tracefs tracefs /sys/kernel/tracing`",
			 "tracefs, which has the names of tracepoints, is not mounted");
}

/* ARM64 has an NMI only with a boot option. Without one, its watchdog needs no counter. */
static bool has_nmi(void)
{
	char options[4096];

	if (!smi_sysfs_exists(USER_ACCESS))
		return true;
	smi_sysfs_read(options, sizeof(options), "/proc/cmdline");
	return strstr(options, "gicv3_pseudo_nmi=") && !strstr(options, "gicv3_pseudo_nmi=0");
}

bool smi_nmi_watchdog_is_on(void)
{
	long on = 0;

	smi_sysfs_read_long(&on, "/proc/sys/kernel/nmi_watchdog");
	return on > 0 && has_nmi();
}

#define ARM_PROBLEM "reading counters in user space is switched off (kernel.perf_user_access is 0)"
#define ARM_FIX "run `sudo sysctl kernel.perf_user_access=1`"
#define X86_PROBLEM "reading counters in user space is switched off (rdpmc is 0 in sysfs)"
#define X86_FIX "run `echo 1 | sudo tee " SMI_PMUS "/cpu*/rdpmc`"

struct access_switch {
	const char *problem, *fix, *sentence;
};

static const struct access_switch *switched_off(void)
{
	static const struct access_switch arm = { ARM_PROBLEM, ARM_FIX, ARM_PROBLEM "; " ARM_FIX };
	static const struct access_switch x86 = { X86_PROBLEM, X86_FIX, X86_PROBLEM "; " X86_FIX };
	const struct smi_cores *cores;
	long on;

	if (!smi_sysfs_read_long(&on, USER_ACCESS))
		return on ? NULL : &arm;
	if (smi_cores_get(&cores) || !cores->count)
		return NULL;
	return smi_sysfs_read_long(&on, SMI_PMUS "/%s/rdpmc", cores->pmus[0].name) || on ? NULL
											 : &x86;
}

const char *smi_user_access_obstacle(void)
{
	const struct access_switch *off = switched_off();

	return off ? off->sentence : NULL;
}

bool smi_cause_user_access(struct selfmon_finding *finding)
{
	const struct access_switch *off = switched_off();

	return off &&
	       smi_found(finding, SELFMON_OBSTACLE_USER_ACCESS, off->fix, "%s", off->problem);
}
