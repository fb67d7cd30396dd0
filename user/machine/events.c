// SPDX-License-Identifier: GPL-2.0-only
/* Parse perf's event names, pair the events that form ratios, and explain missing counts. */
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "input/parse.h"
#include "machine/events.h"
#include "machine/machine.h"

#define HARDWARE(name)	{ PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name }
#define SOFTWARE(name)	{ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name }

/* The first name of each is the one that results use. */
static const struct {
	const char *names;
	struct kb_event id;
} generic[] = {
	{ "cycles,cpu-cycles", HARDWARE(CPU_CYCLES) },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "branches,branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS) },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend,idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND) },
	{ "stalled-cycles-backend,idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND) },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
	{ "task-clock", SOFTWARE(TASK_CLOCK) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "page-faults,faults", SOFTWARE(PAGE_FAULTS) },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "context-switches,cs", SOFTWARE(CONTEXT_SWITCHES) },
	{ "cpu-migrations,migrations", SOFTWARE(CPU_MIGRATIONS) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
};

/* In the order of enum perf_hw_cache_id, then of its operations and results. */
static const char cache_names[] = "L1-dcache,L1-icache,LLC,dTLB,iTLB,branch,node";
static const char access_names[] =
	"loads,load-misses,stores,store-misses,prefetches,prefetch-misses";

static const char *cache_event_name(u64 config)
{
	return mem_printf("%s-%s", name_at(cache_names, config & 0xff),
			  name_at(access_names, (config >> 8 & 0xff) * 2 + (config >> 16)));
}

static bool look_up(const char *name, struct event *event)
{
	size_t i, length = strlen(name);
	const char *dash;

	for (i = 0; i < ARRAY_SIZE(generic); i++) {
		if (name_index(generic[i].names, name) >= 0) {
			*event = (struct event){ name_at(generic[i].names, 0), generic[i].id,
						 false };
			return true;
		}
	}
	for (dash = name; (dash = strchr(dash, '-')); dash++) {
		int cache = name_index(cache_names, mem_text(name, dash - name));
		int access = name_index(access_names, dash + 1);
		u64 config;

		if (cache < 0 || access < 0)
			continue;
		config = cache | access / 2 << 8 | access % 2 << 16;
		*event = (struct event){
			cache_event_name(config), { PERF_TYPE_HW_CACHE, config }, false,
		};
		return true;
	}
	if (*name != 'r' || length < 2 || length > 17 ||
	    strspn(name + 1, "0123456789abcdefABCDEF") != length - 1)
		return false;
	*event = (struct event){
		mem_copy(name), { PERF_TYPE_RAW, strtoull(name + 1, NULL, 16) }, false,
	};
	return true;
}

const char *event_canonical(const char *name)
{
	struct event event;

	return look_up(name, &event) ? event.name : NULL;
}

const char *event_divisor(const char *name)
{
	struct event event;

	if (!strcmp(name, "instructions"))
		return "cycles";
	if (!strcmp(name, "cache-misses"))
		return "cache-references";
	if (!strcmp(name, "branch-misses"))
		return "branches";
	if (strstr(name, "-misses") && look_up(name, &event))
		return cache_event_name(event.id.config & 0xffff);
	return NULL;
}

static int fail_unknown(const char *name)
{
	char *names = NULL;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(generic); i++)
		mem_join(&names, ", ", "%s", name_at(generic[i].names, 0));
	return fail(-EINVAL, "no event '%.40s'; there are %s, {%s}-{%s} and raw rNNN",
		    name, names, cache_names, access_names);
}

static bool divides(const struct event *divisor, const struct event *event)
{
	const char *name = event_divisor(event->name);

	return name && !strcmp(name, divisor->name);
}

/* Add @event at the end, or straight after the other half of its ratio. */
static int insert(struct events *events, struct event event)
{
	size_t i, at = events->nr;

	for (i = 0; i < events->nr; i++) {
		if (!strcmp(events->at[i].name, event.name))
			return 0;
		if (divides(&events->at[i], &event) || divides(&event, &events->at[i])) {
			at = i + 1;
			event.follows = true;
		}
	}
	if (events->nr == MAX_EVENTS)
		return fail(-EINVAL, "the limit is %d events", MAX_EVENTS);
	memmove(&events->at[at + 1], &events->at[at], (events->nr++ - at) * sizeof(event));
	events->at[at] = event;
	return 0;
}

int events_add(struct events *events, const char *list)
{
	char *rest = mem_copy(list);
	struct event event;
	int err = 0;

	while (rest && !err) {
		const char *name = trim(strsep(&rest, ","));

		err = look_up(name, &event) ? insert(events, event) : fail_unknown(name);
	}
	return err;
}

const char *event_status(int err)
{
	if (err == EACCES || err == EPERM)
		return "not permitted";
	if (err == EVENT_STUCK)
		return "stuck at zero";
	return err == ENOSPC || err == EBUSY ? "not counted" : "not supported";
}

const char *event_cure(int err)
{
	struct pmu pmus[MAX_PMUS];

	if (err == EACCES || err == EPERM)
		return "run as root, or lower kernel.perf_event_paranoid";
	if (err == EVENT_STUCK)
		return "it opens but never counts; check its code, or try without a hypervisor";
	if (err == ENOSPC || err == EBUSY)
		return "no counter is free; stop other users of the PMU, such as the NMI watchdog";
	if (err == ENOEXEC)
		return "the module's icount=1 needs one CPU, and QEMU's -icount shift=0";
	if (pmu_has_icount() && !pmus_list(pmus))
		return "this emulator counts only instructions, and only on the kernel side";
	if (cpu_is_emulated() && !pmus_list(pmus))
		return "this emulator has no PMU; vm/run --count counts instructions without one";
	if (err == ENOPKG || err == ENOSYS)
		return "build the kernel with CONFIG_PERF_EVENTS";
	if (!pmus_list(pmus))
		return "there is no PMU; use bare metal, or have the hypervisor pass one through";
	return "this PMU lacks it; try the raw rNNN code from the CPU's manual";
}

void events_explain(const struct events *events, const int *errs, const char *where)
{
	bool told[MAX_EVENTS] = {};
	size_t i, j;

	for (i = 0; i < events->nr; i++) {
		char *names = NULL;

		if (!errs[i] || told[i])
			continue;
		for (j = i; j < events->nr; j++) {
			if (errs[j] && event_cure(errs[j]) == event_cure(errs[i])) {
				mem_join(&names, ", ", "%s", events->at[j].name);
				told[j] = true;
			}
		}
		note("%s: %s%s: %s", names, event_status(errs[i]), where, event_cure(errs[i]));
	}
}
