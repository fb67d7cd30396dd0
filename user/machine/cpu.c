// SPDX-License-Identifier: GPL-2.0-only
/* Which processor this is, and which of its CPUs we run on. */
#include <sched.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "machine/machine.h"
#include "parse/parse.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

struct identity {
	unsigned int family, model;
	bool amd, guest;
};

/* From the CPU itself, since User-Mode Linux's /proc/cpuinfo is about UML. */
static struct identity identify(void)
{
	unsigned int a, b, c, d;
	struct identity id;

	__cpuid(0, a, b, c, d);
	id.amd = b == signature_AMD_ebx;
	__cpuid(1, a, b, c, d);
	id.family = (a >> 8 & 0xf) + (a >> 20 & 0xff);
	id.model = (a >> 4 & 0xf) | (a >> 12 & 0xf0);
	id.guest = c >> 31;
	return id;
}

const char *cpu_name(void)
{
	struct identity id = identify();
	unsigned int brand[13] = {}, *at, leaf = 0x80000002;

	for (at = brand; at < brand + 12; at += 4)
		__get_cpuid(leaf++, at, at + 1, at + 2, at + 3);
	return mem_printf("%s (family %u model %u)", trim((char *)brand), id.family, id.model);
}

const char *cpu_hypervisor(void)
{
	unsigned int name[4] = {}, leaves;

	if (!identify().guest)
		return "none";
	__cpuid(0x40000000, leaves, name[0], name[1], name[2]);
	if (!strncmp((char *)name, "KVMKVM", 6) || !strncmp((char *)name, "TCGTCG", 6))
		return *(char *)name == 'K' ? "KVM" : "TCG";
	return mem_copy(trim((char *)name));
}

/*
 * A shared core spikes too, at about half of its issue width. That is at most 3
 * on a core up to six wide, which alone does nearly 4 or more. Zen 5 is eight
 * wide: it spikes at 3.95 and 4.65 when shared, and at 5.3 alone.
 */
double cpu_quiet_floor(void)
{
	const char *smt = sys_read("/sys/devices/system/cpu/smt/active");
	struct identity id = identify();

	if (!id.guest && smt && !strcmp(smt, "0"))
		return 0;
	return id.amd && id.family >= 0x1a ? 5.05 : 3.8;
}
#else
const char *cpu_name(void)
{
	const char *maker = sys_read_key("/proc/cpuinfo", "CPU implementer");
	const char *part = sys_read_key("/proc/cpuinfo", "CPU part");

	if (maker && part)
		return mem_printf("implementer %s part %s", maker, part);
	return sys_read_key("/proc/cpuinfo", "model name") ?: "unknown";
}

const char *cpu_hypervisor(void)
{
	return sys_read("/sys/hypervisor/type") ?: "unknown";
}

/* Few of these cores have a second thread, so the best spike is believed. */
double cpu_quiet_floor(void)
{
	return 0;
}
#endif

/* Only x86's emulator names itself. Elsewhere whoever starts it must say so. */
bool cpu_is_emulated(void)
{
	const char *said = getenv("KBENCH_EMULATED");

	return (said && !strcmp(said, "1")) || !strcmp(cpu_hypervisor(), "TCG");
}

int cpu_pin(int cpu)
{
	cpu_set_t set[MAX_CPUS / CPU_SETSIZE] = {};

	if (cpu < 0)
		cpu = max_t(int, sched_getcpu(), 0);
	CPU_SET_S(cpu, sizeof(set), set);
	if (sched_setaffinity(0, sizeof(set), set))
		return fail(-EINVAL, "there is no CPU %d to run on; online here: %s", cpu,
			    sys_read("/sys/devices/system/cpu/online") ?: "unknown");
	return cpu;
}

/* The kernel widens the affinity of a task whose CPU goes offline. */
bool cpu_still_pinned(int cpu)
{
	cpu_set_t set[MAX_CPUS / CPU_SETSIZE];

	return !sched_getaffinity(0, sizeof(set), set) && CPU_COUNT_S(sizeof(set), set) == 1 &&
	       CPU_ISSET_S(cpu, sizeof(set), set);
}
