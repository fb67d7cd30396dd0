// SPDX-License-Identifier: GPL-2.0-only
/* Find the PMU of a core, and open and read events on it. */
#include <glob.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include "base/memory.h"
#include "input/parse.h"
#include "machine/events.h"
#include "machine/machine.h"

#define DEVICES		"/sys/bus/event_source/devices"
/* PERF_PMU_TYPE_SHIFT, which older headers lack. */
#define PMU_TYPE_SHIFT	32

/* Arm's driver has taken a PMU's type in the top of an event's config since Linux 6.6. */
static bool is_raw_only(const char *name)
{
	return !strncmp(name, "armv", strlen("armv")) &&
	       strverscmp(sys_read("/proc/sys/kernel/osrelease") ?: "6.6", "6.6") < 0;
}

/* A core PMU is called "cpu" ("cpum_cf" on s390), or lists its "cpus". Others have a "cpumask". */
size_t pmus_list(struct pmu pmus[MAX_PMUS])
{
	glob_t files = {};
	size_t i, nr = 0;

	glob(mem_printf("%s" DEVICES "/*", sys_root), 0, NULL, &files);
	for (i = 0; i < files.gl_pathc && nr < MAX_PMUS; i++) {
		const char *name = basename(files.gl_pathv[i]);
		const char *type = sys_read(DEVICES "/%s/type", name);

		if (type && (!strcmp(name, "cpu") || !strcmp(name, "cpum_cf") ||
			     sys_read(DEVICES "/%s/cpus", name)))
			pmus[nr++] = (struct pmu){
				.name = mem_copy(name),
				.type = atoi(type),
				.raw_only = is_raw_only(name),
			};
	}
	globfree(&files);
	if (nr == 1)
		pmus[0] = (struct pmu){ .name = pmus[0].name };
	return nr;
}

struct pmu pmu_among(const struct pmu *pmus, size_t nr, int cpu)
{
	struct pairs cpus;
	size_t i, run;

	for (i = 0; i < nr; i++) {
		const char *list = sys_read(DEVICES "/%s/cpus", pmus[i].name);

		if (nr == 1 || !list)
			return pmus[i];
		if (parse_mask(mem_printf("list:%s", list), 0, &cpus))
			continue;
		for (run = 0; run < cpus.nr; run++)
			if ((u32)cpu >= cpus.at[run].a && (u32)cpu <= cpus.at[run].b)
				return pmus[i];
	}
	return (struct pmu){};
}

bool pmu_has_icount(void)
{
	return !strcmp(sys_read("/sys/module/kbench/parameters/icount") ?: "N", "Y");
}

struct pmu pmu_of(int cpu)
{
	struct pmu pmus[MAX_PMUS];
	size_t nr = pmus_list(pmus);
	struct pmu pmu = pmu_among(pmus, nr, cpu);

	pmu.icount = pmu_has_icount();
	return pmu;
}

static bool find_raw_code(struct kb_event *id, const struct pmu *pmu)
{
	static const char *const names[] = {
		[PERF_COUNT_HW_CPU_CYCLES] = "cpu_cycles",
		[PERF_COUNT_HW_INSTRUCTIONS] = "inst_retired",
		[PERF_COUNT_HW_CACHE_REFERENCES] = "l1d_cache",
		[PERF_COUNT_HW_CACHE_MISSES] = "l1d_cache_refill",
		[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "br_retired",
		[PERF_COUNT_HW_BRANCH_MISSES] = "br_mis_pred",
		[PERF_COUNT_HW_BUS_CYCLES] = "bus_cycles",
		[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "stall_frontend",
		[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "stall_backend",
	};
	const char *text;
	u64 code;

	if (id->type != PERF_TYPE_HARDWARE || id->config >= ARRAY_SIZE(names))
		return false;
	text = sys_read(DEVICES "/%s/events/%s", pmu->name, names[id->config]);
	if (!text || sscanf(text, "event=%llx", &code) != 1)
		return false;
	*id = (struct kb_event){ pmu->type, code };
	return true;
}

struct kb_event event_on(struct kb_event id, const struct pmu *pmu)
{
	if (pmu->raw_only && find_raw_code(&id, pmu))
		return id;
	if (id.type == PERF_TYPE_HARDWARE || id.type == PERF_TYPE_HW_CACHE)
		id.config |= (u64)pmu->type << PMU_TYPE_SHIFT;
	else if (id.type == PERF_TYPE_RAW && pmu->type)
		id.type = pmu->type;
	return id;
}

int event_open(struct perf_event_attr *attr, struct kb_event id, pid_t pid, int group)
{
	int fd;

	attr->size = sizeof(*attr);
	attr->type = id.type;
	attr->config = id.config;
	attr->read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	/* These happen in the kernel, so user mode alone would count a plausible 0. */
	if (id.type == PERF_TYPE_SOFTWARE && (id.config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					      id.config == PERF_COUNT_SW_CPU_MIGRATIONS))
		attr->exclude_kernel = 0;
	attr->exclude_hv = attr->exclude_kernel;
	fd = syscall(SYS_perf_event_open, attr, pid, -1, group, PERF_FLAG_FD_CLOEXEC);
	/* Apple's PMU cannot count in guests, and refuses unless it is told not to. */
	if (fd < 0 && errno == EOPNOTSUPP && !attr->exclude_guest) {
		attr->exclude_guest = 1;
		fd = syscall(SYS_perf_event_open, attr, pid, -1, group, PERF_FLAG_FD_CLOEXEC);
	}
	return fd < 0 ? -errno : fd;
}

int event_read(int fd, struct reading *sum)
{
	struct reading one;

	if (read(fd, &one, sizeof(one)) != sizeof(one))
		return -ENOSPC;
	sum->count += one.count;
	sum->running += one.running;
	sum->enabled = max_t(u64, sum->enabled, one.enabled);
	return 0;
}
