// SPDX-License-Identifier: GPL-2.0-only
/* Tell apart the kinds of core in a hybrid or big.LITTLE processor. */
#include <stdlib.h>
#include "input/parse.h"
#include "machine/events.h"
#include "machine/machine.h"

/* A core below this share of the top speed is an efficiency core. Turbo bins differ by less. */
#define SLOW_SHARE	0.8

enum trait { TRAIT_PMU, TRAIT_PART, TRAIT_L2, TRAIT_L3, NR_TRAITS };

struct core {
	int cpu;
	const char *traits[NR_TRAITS];
	double speed;
	bool slow;
	const char *name;
};

/* Both are indexed by CPU. An offline CPU has no name. */
static const char *names[MAX_CPUS];
static int ranks[MAX_CPUS];

static const char *cache_trait(int cpu, int level)
{
	const char *size = sys_read(CPU_DIR "/cpu%d/cache/index%d/size", cpu, level);

	return size ? mem_printf("%s L%d", size, level) : "";
}

static struct core read_core(int cpu, struct pmu pmu)
{
	const char *midr = sys_read(CPU_DIR "/cpu%d/regs/identification/midr_el1", cpu);
	const char *capacity = sys_read(CPU_DIR "/cpu%d/cpu_capacity", cpu);
	const char *khz = sys_read(CPU_DIR "/cpu%d/cpufreq/cpuinfo_max_freq", cpu);
	struct core core = { .cpu = cpu };

	core.traits[TRAIT_PMU] = pmu.name ?: "";
	core.traits[TRAIT_PART] =
		midr ? mem_printf("part %#llx", strtoull(midr, NULL, 16) >> 4 & 0xfff) : "";
	core.traits[TRAIT_L2] = cache_trait(cpu, 2);
	core.traits[TRAIT_L3] = cache_trait(cpu, 3);
	/* Arm's capacity includes the clock rate. On x86 it is mostly the same for every core. */
	core.speed = atof(capacity ?: "1") * (khz && !midr ? atof(khz) : 1);
	core.slow = name_index("cpu_atom,cpu_lowpower", core.traits[TRAIT_PMU]) >= 0;
	return core;
}

static size_t read_cores(struct core **cores)
{
	struct pmu pmus[MAX_PMUS];
	size_t nr_pmus = pmus_list(pmus), nr = 0;
	struct pairs online;
	u32 cpu;

	if (parse_mask(mem_printf("list:%s", sys_read(CPU_DIR "/online") ?: "0"), 0, &online))
		return 0;
	for_each_in(run, online.at, online.nr)
		for (cpu = run->a; cpu <= run->b && cpu < MAX_CPUS; cpu++)
			*mem_push(*cores, nr) = read_core(cpu, pmu_among(pmus, nr_pmus, cpu));
	return nr;
}

/* A name holds only what tells this machine's cores apart. */
static void name_cores(struct core *cores, size_t nr)
{
	bool differs[NR_TRAITS] = {}, some_slow = false;
	double fastest = 0;
	int i;

	for_each_in(core, cores, nr)
		fastest = max_t(double, fastest, core->speed);
	for_each_in(core, cores, nr) {
		core->slow |= core->speed < SLOW_SHARE * fastest;
		some_slow |= core->slow != cores->slow;
		for (i = 0; i < NR_TRAITS; i++)
			differs[i] |= !!strcmp(core->traits[i], cores->traits[i]);
	}
	for_each_in(core, cores, nr) {
		const char *speed = core->slow ? "efficiency" : "performance";
		char *traits = NULL;

		for (i = 0; i < NR_TRAITS; i++)
			if (differs[i] && *core->traits[i])
				mem_join(&traits, ", ", "%s", core->traits[i]);
		if (traits)
			core->name = mem_printf("%s (%s)", speed, traits);
		else
			core->name = some_slow ? speed : UNIFORM_CORES;
	}
}

static int fastest_first(const void *a, const void *b)
{
	const struct core *x = a, *y = b;

	return x->slow - y->slow ?: (x->speed < y->speed) - (x->speed > y->speed) ?:
	       x->cpu - y->cpu;
}

static void survey(void)
{
	static bool done;
	struct core *cores = NULL;
	struct fields kinds = {};
	size_t nr = done ? 0 : read_cores(&cores);

	done = true;
	if (!nr)
		return;
	name_cores(cores, nr);
	qsort(cores, nr, sizeof(*cores), fastest_first);
	for_each_in(core, cores, nr) {
		if (!fields_find(&kinds, core->name))
			fields_add_number(&kinds, core->name, kinds.nr);
		names[core->cpu] = core->name;
		ranks[core->cpu] = fields_number(&kinds, core->name);
	}
}

const char *core_name(int cpu)
{
	survey();
	return names[cpu] ?: UNIFORM_CORES;
}

int core_rank(int cpu)
{
	survey();
	return names[cpu] ? ranks[cpu] : MAX_CPUS;
}
