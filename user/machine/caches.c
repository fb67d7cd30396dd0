// SPDX-License-Identifier: GPL-2.0-only
/* Find the sizes of one CPU's data caches, and of their lines. */
#include <unistd.h>
#include "input/parse.h"
#include "machine/machine.h"

#define CACHE_FILE	CPU_DIR "/cpu%d/cache/index%d/%s"
/* The line size of most processors, for one that reports none. */
#define ASSUMED_LINE	64

/* musl has none of these names. */
#ifdef _SC_LEVEL1_DCACHE_LINESIZE
#define ask(name)	max_t(long, sysconf(name), 0)
#else
#define ask(name)	0
#endif

static u64 read_number(int cpu, int index, const char *name)
{
	const char *text = sys_read(CACHE_FILE, cpu, index, name);
	u64 value;

	return text && !parse_number(text, 0, U64_MAX, &value) ? value : 0;
}

static bool is_line_size(long bytes)
{
	return bytes >= 16 && bytes <= 4096 && !(bytes & (bytes - 1));
}

void caches_find_line(struct caches *caches, int cpu, long reported)
{
	caches->line = reported;
	caches->line_source = "sysconf";
	if (is_line_size(caches->line))
		return;
	caches->line = read_number(cpu, 0, "coherency_line_size");
	caches->line_source = "sysfs";
	if (is_line_size(caches->line))
		return;
	caches->line = ASSUMED_LINE;
	caches->line_source = "assumed";
}

/* sysfs is asked first, since it is per CPU and gives one L3 instead of the sum of them all. */
void caches_find(struct caches *caches, int cpu)
{
	u64 size[5] = {}, level;
	const char *type;
	int index;

	for (index = 0; (type = sys_read(CACHE_FILE, cpu, index, "type")); index++) {
		level = read_number(cpu, index, "level");
		if (strcmp(type, "Instruction") && level < ARRAY_SIZE(size))
			size[level] = read_number(cpu, index, "size");
	}
	caches->source = "sysfs";
	if (!size[1]) {
		caches->source = "CPUID";
		cpu_caches(size, ARRAY_SIZE(size));
	}
	if (!size[1])
		caches->source = "sysconf";
	caches->l1 = size[1] ?: (u64)ask(_SC_LEVEL1_DCACHE_SIZE);
	caches->l2 = size[2] ?: (u64)ask(_SC_LEVEL2_CACHE_SIZE);
	caches->llc = size[3] ?: size[2] ?: (u64)ask(_SC_LEVEL3_CACHE_SIZE) ?: caches->l2;
	caches_find_line(caches, cpu, ask(_SC_LEVEL1_DCACHE_LINESIZE));
}
