// SPDX-License-Identifier: GPL-2.0-only
/* Identify the processor, its caches and its hypervisor, and what a quiet core of it can do. */
#include <stdlib.h>
#include "base/memory.h"
#include "input/parse.h"
#include "machine/machine.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

#define CPUID_CACHES		4
#define CPUID_CACHES_AMD	0x8000001d
#define CACHE_TYPE_INSTRUCTION	2
#define MAX_CACHES		16
#define CPUID_HYBRID		BIT(15)
#define CPUID_CORE_TYPE		0x1a
#define CORE_TYPE_ATOM		0x20

struct identity {
	unsigned int family, model;
	bool amd, guest;
};

/* This asks the CPU itself, since User-Mode Linux's /proc/cpuinfo describes UML. */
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

const char *cpu_name(int cpu)
{
	struct identity id = identify();
	unsigned int brand[13] = {}, *at, leaf = 0x80000002;

	for (at = brand; at < brand + 12; at += 4)
		__get_cpuid(leaf++, at, at + 1, at + 2, at + 3);
	return mem_printf("%s (family %u model %u)", trim((char *)brand), id.family, id.model);
}

/* A guest may have no other way to tell which kind of core it has been given. */
const char *cpu_hybrid_kind(void)
{
	unsigned int a, b, c, d;

	if (!__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(d & CPUID_HYBRID) ||
	    !__get_cpuid_count(CPUID_CORE_TYPE, 0, &a, &b, &c, &d) || !a)
		return NULL;
	return a >> 24 == CORE_TYPE_ATOM ? "efficiency" : "performance";
}

/*
 * Use the CPUID leaf that the kernel fills sysfs from. sysconf() may use an older one, which on AMD
 * adds up every L3 of the package.
 */
void cpu_caches(u64 *sizes, size_t nr_levels)
{
	unsigned int leaf = identify().amd ? CPUID_CACHES_AMD : CPUID_CACHES, index, a, b, c, d;

	for (index = 0; index < MAX_CACHES; index++) {
		unsigned int type, level;

		if (!__get_cpuid_count(leaf, index, &a, &b, &c, &d))
			return;
		type = a & 0x1f;
		level = a >> 5 & 7;
		if (!type)
			return;
		/* Ways, partitions, bytes a line and sets, each less one. */
		if (type != CACHE_TYPE_INSTRUCTION && level < nr_levels)
			sizes[level] = ((b >> 22) + 1ULL) * ((b >> 12 & 0x3ff) + 1) *
				       ((b & 0xfff) + 1) * (c + 1ULL);
	}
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
 * The floor is the least rate of the throughput probe that proves a core to be unshared. A thread
 * with a busy sibling gets about half of the issue width, which is at most 3 adds a clock on cores
 * up to six wide. Alone, those cores do nearly 4 or more.
 *
 * Zen 5 is eight wide, and its 5.3 adds a clock leave room for a sibling that still slows a loop by
 * 1.7x. No-ops do fill it: it runs 7.9 a clock alone, and under 6 when shared.
 */
struct core_kind cpu_core_kind(void)
{
	const char *smt = sys_read("/sys/devices/system/cpu/smt/active");
	struct identity id = identify();
	struct core_kind kind = { .floor = 3.8 };

	if (id.amd && id.family >= 0x1a)
		kind = (struct core_kind){ .floor = 7.3, .probe_nops = true };
	if (!id.guest && smt && !strcmp(smt, "0"))
		kind.floor = 0;
	return kind;
}
#else
const char *cpu_name(int cpu)
{
	return cpu_name_by_kernel(cpu);
}

const char *cpu_hybrid_kind(void)
{
	return NULL;
}

void cpu_caches(u64 *sizes, size_t nr_levels)
{
}

const char *cpu_hypervisor(void)
{
	return sys_read("/sys/hypervisor/type") ?: "unknown";
}

/* Few of these cores have a second thread, so the best rate that is seen needs no floor. */
struct core_kind cpu_core_kind(void)
{
	const char *smt = sys_read("/sys/devices/system/cpu/smt/active");

	return (struct core_kind){ .has_sibling = smt && !strcmp(smt, "1") };
}
#endif

const char *cpu_name_by_kernel(int cpu)
{
	/* Most architectures, then POWER, RISC-V and s390. */
	static const char *const keys[] = { "model name", "cpu", "uarch", "machine" };
	const char *maker = sys_read_cpuinfo(cpu, "CPU implementer");
	const char *part = sys_read_cpuinfo(cpu, "CPU part"), *name = NULL;

	if (maker && part)
		return mem_printf("implementer %s part %s", maker, part);
	for_each_in(key, keys, ARRAY_SIZE(keys))
		name = name ?: sys_read_cpuinfo(cpu, *key);
	return name ?: "unknown";
}

/* QEMU identifies itself only on x86. Elsewhere, whoever starts it sets KBENCH_EMULATED=1. */
bool cpu_is_emulated(void)
{
	const char *said = getenv("KBENCH_EMULATED");

	return (said && !strcmp(said, "1")) || !strcmp(cpu_hypervisor(), "TCG");
}
