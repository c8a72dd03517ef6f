/* SPDX-License-Identifier: MIT */
#include "base/host.h"

#include <string.h>

#include "base/sysfs.h"

const char *smi_hypervisor(void)
{
	static const char clocks[] =
		"/sys/devices/system/clocksource/clocksource0/available_clocksource";
	static const struct {
		const char *path, *word, *name;
	} signs[] = {
		{ clocks, "kvm-clock", "KVM" },
		{ clocks, "hyperv", "Hyper-V" },
		{ "/sys/hypervisor/type", "xen", "Xen" },
		{ "/sys/class/dmi/id/sys_vendor", "VMware", "VMware" },
		{ "/sys/class/dmi/id/sys_vendor", "QEMU", "QEMU" },
		{ "/sys/class/dmi/id/sys_vendor", "Xen", "Xen" },
		{ "/sys/class/dmi/id/sys_vendor", "KVM", "KVM" },
		{ "/sys/class/dmi/id/sys_vendor", "Parallels", "Parallels" },
		{ "/sys/class/dmi/id/sys_vendor", "innotek", "VirtualBox" },
		{ "/sys/class/dmi/id/product_name", "Google Compute Engine", "KVM" },
		{ "/sys/class/dmi/id/sys_vendor", "Amazon EC2", "yes" },
		{ "/sys/class/dmi/id/product_name", "KVM", "KVM" },
		{ "/sys/class/dmi/id/product_name", "Virtual", "yes" },
		{ "/sys/firmware/devicetree/base/compatible", "dummy-virt", "QEMU or KVM" },
		{ "/proc/cpuinfo", " hypervisor", "yes" },
	};
	char text[4096];

	/* A cloud's bare-metal instances have the same vendor as its virtual ones. */
	smi_sysfs_read(text, sizeof(text), "/sys/class/dmi/id/product_name");
	if (strstr(text, ".metal"))
		return NULL;
	for (size_t i = 0; i < SMI_LENGTH(signs); i++)
		if (smi_sysfs_read(text, sizeof(text), "%s", signs[i].path) > 0 &&
		    strstr(text, signs[i].word))
			return signs[i].name;
	return NULL;
}

bool smi_in_container(void)
{
	return smi_sysfs_exists("/.dockerenv") || smi_sysfs_exists("/run/.containerenv") ||
	       smi_sysfs_exists("/run/systemd/container") ||
	       smi_sysfs_exists("/run/secrets/kubernetes.io");
}
