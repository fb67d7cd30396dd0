/* SPDX-License-Identifier: GPL-2.0-only */
/* What this machine is, as far as it bears on a figure. */
#ifndef KBENCH_MACHINE_H
#define KBENCH_MACHINE_H

#include "base/fields.h"

/* Stands in front of /sys and /proc, for tests. */
extern const char *sys_root;

/* The trimmed text of a small file, or NULL. */
__printf(1, 2) char *sys_read(const char *format, ...);
/* The text after "@key:" in a file such as /proc/meminfo, or NULL. */
char *sys_read_key(const char *path, const char *key);

/* caches.c */
struct caches {
	u64 l1, l2, llc;
	unsigned long line;
	const char *line_source;
};

/* @reported is sysconf()'s line size, which may be 0 or -1. */
void caches_find_line(struct caches *caches, int cpu, long reported);
void caches_find(struct caches *caches, int cpu);

/* cpu.c */

/* How to tell that a core is not shared. */
struct core_kind {
	bool probe_nops;
	/* The fewest instructions a clock that the probe then runs at. */
	double floor;
};

const char *cpu_name(void);
const char *cpu_hypervisor(void);
bool cpu_is_emulated(void);
struct core_kind cpu_core_kind(void);

/* affinity.c */
#define MAX_CPUS	8192

/* Pin this process to @cpu, or to where it is if that is negative. Return the CPU. */
int cpu_pin(int cpu);
int cpu_pinned(void);
bool cpu_still_pinned(void);
/* The next that the process was allowed at first; @cpu itself if there is no other. */
int cpu_next(int cpu);
/* Pin to the next CPU that is just like this one, if there is any. */
void cpu_move_on(void);

/* predictor.c */
void cpu_forget_branches(u32 seed);

/* facts.c */
struct machine {
	int cpu;
	bool emulated;
	struct caches caches;
	/* What every result file carries. */
	struct fields facts;
	/* Numbers that have names on the command line. */
	struct fields words;
};

/* This also sets the page size, line size and CPU count that suites go by. */
void machine_probe(struct machine *machine, int cpu);

#endif /* KBENCH_MACHINE_H */
