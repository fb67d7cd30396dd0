// SPDX-License-Identifier: GPL-2.0-only
/* Gather what a result file, or a bug report, says about the machine. */
#include <glob.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>
#include "base/memory.h"
#include "base/strings.h"
#include "input/parse.h"
#include "machine/events.h"
#include "machine/machine.h"

/* The size "dram" is this many times the last cache, so that nearly every access misses it. */
#define DRAM_FACTOR	8

unsigned long kb_page_size = 4096, kb_cache_line = 64, nr_cpu_ids = 1;

/* Firmware's strings may be any bytes, and a result file must be UTF-8. */
static void add(struct machine *machine, const char *name, const char *text)
{
	char *copy = printable_copy(text ?: "unknown"), *c;

	for (c = copy; *c; c++)
		if ((u8)*c > 0x7f)
			*c = '?';
	fields_add_text(&machine->facts, name, copy);
}

/* "always [madvise] never" gives "madvise". */
static const char *selected(char *choices)
{
	char *open = choices ? strchr(choices, '[') : NULL;

	return open ? mem_text(open + 1, strcspn(open + 1, "]")) : "unavailable";
}

static const char *mitigations(void)
{
	char *list = NULL;
	glob_t files = {};
	size_t i;

	glob(mem_printf("%s" CPU_DIR "/vulnerabilities/*", sys_root), 0, NULL, &files);
	for (i = 0; i < files.gl_pathc; i++) {
		const char *state = sys_read("%s", files.gl_pathv[i] + strlen(sys_root));

		if (state && !strncmp(state, "Mitigation: ", 12))
			mem_join(&list, "; ", "%s: %.*s", basename(files.gl_pathv[i]),
				 (int)strcspn(state + 12, ";,"), state + 12);
	}
	globfree(&files);
	return list ?: "none";
}

static unsigned long possible_cpus(void)
{
	const char *list = sys_read(CPU_DIR "/possible"), *last;

	if (!list)
		return max_t(long, sysconf(_SC_NPROCESSORS_CONF), 1);
	for (last = list + strlen(list); last > list && !strchr("-,", last[-1]); last--)
		;
	return strtoul(last, NULL, 10) + 1;
}

static void add_cache_word(struct machine *machine, const char *word, u64 bytes, const char *share,
			   u64 cache_bytes)
{
	fields_add_number(&machine->words, word, bytes);
	fields_add_text(&machine->words, mem_printf(WORD_NOTE, word),
			mem_printf("%s is %llu KiB: %s of the %llu KiB cache that %s reports", word,
				   bytes >> 10, share, cache_bytes >> 10, machine->caches.source));
}

/* Name some sizes for the command line. Each is half of a cache, to leave room for other data. */
static void add_words(struct machine *machine)
{
	const struct caches *caches = &machine->caches;

	fields_add_number(&machine->words, "cpus", nr_cpu_ids);
	fields_add_number(&machine->words, "page", kb_page_size);
	add_cache_word(machine, "l1", caches->l1 / 2, "half", caches->l1);
	add_cache_word(machine, "l2", caches->l2 / 2, "half", caches->l2);
	add_cache_word(machine, "llc", caches->llc / 2, "half", caches->llc);
	add_cache_word(machine, "dram", min_t(u64, DRAM_FACTOR * caches->llc, KB_MAX_BUFFER),
		       "a multiple", caches->llc);
}

static const char *core_kind(int cpu)
{
	return strcmp(core_name(cpu), UNIFORM_CORES) ? core_name(cpu) :
						       cpu_hybrid_kind() ?: UNIFORM_CORES;
}

/* Arm has no microcode version. The nearest thing is REVIDR, which lists the fixed errata. */
static const char *find_microcode(int cpu)
{
	return sys_read(CPU_DIR "/cpu%d/microcode/version", cpu) ?:
	       sys_read_cpuinfo(cpu, "microcode") ?:
	       sys_read(CPU_DIR "/cpu%d/regs/identification/revidr_el1", cpu);
}

void machine_probe(struct machine *machine, int cpu)
{
	const char *vendor = sys_read_key("/proc/cpuinfo", "vendor_id");
	struct fields *facts = &machine->facts;
	struct utsname system;

	*machine = (struct machine){ .cpu = cpu, .emulated = cpu_is_emulated() };
	caches_find(&machine->caches, cpu);
	kb_page_size = sysconf(_SC_PAGESIZE);
	kb_cache_line = machine->caches.line;
	nr_cpu_ids = possible_cpus();
	add_words(machine);

	uname(&system);
	add(machine, "kernel", system.release);
	add(machine, "kernel_build", system.version);
	/* User-Mode Linux claims its host's architecture. */
	add(machine, "arch", vendor && !strcmp(vendor, "User Mode Linux") ? "um" : system.machine);
	add(machine, "cpu", cpu_name(cpu));
	add(machine, "core_kind", core_kind(cpu));
	add(machine, "microcode", find_microcode(cpu));
	fields_add_number(facts, "cpus", nr_cpu_ids);
	add(machine, "hypervisor", cpu_hypervisor());
	fields_add_bool(facts, "emulated", machine->emulated);
	add(machine, "smt", sys_read(CPU_DIR "/smt/control"));
	add(machine, "governor", sys_read(CPU_DIR "/cpu%d/cpufreq/scaling_governor", cpu));
	add(machine, "clocksource",
	    sys_read("/sys/devices/system/clocksource/clocksource0/current_clocksource"));
	fields_add_number(facts, "cache_line", machine->caches.line);
	add(machine, "cache_line_source", machine->caches.line_source);
	fields_add_number(facts, "l1_bytes", machine->caches.l1);
	fields_add_number(facts, "l2_bytes", machine->caches.l2);
	fields_add_number(facts, "llc_bytes", machine->caches.llc);
	add(machine, "cache_size_source", machine->caches.source);
	fields_add_number(facts, "page_bytes", kb_page_size);
	add(machine, "huge_pages",
	    selected(sys_read("/sys/kernel/mm/transparent_hugepage/enabled")));
	add(machine, "pmu", pmu_of(cpu).name ?: "none");
	add(machine, "perf_event_paranoid", sys_read("/proc/sys/kernel/perf_event_paranoid"));
	add(machine, "mitigations", mitigations());
	add(machine, "tool_version", KB_VERSION);
	add(machine, "tool_compiler", KB_COMPILER);
}
