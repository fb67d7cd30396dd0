// SPDX-License-Identifier: GPL-2.0-only
/* kbench info: print the facts that a result file records, and how to get quieter results. */
#include "base/memory.h"
#include "base/message.h"
#include "base/strings.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "input/parse.h"
#include "machine/events.h"
#include "machine/machine.h"
#include "report/formats.h"
#include "run/sides/side.h"

#define NAME_WIDTH	22

/* Each applies if the fact is among @values, or with @unless if it is not. */
static const struct {
	const char *fact, *values;
	bool unless;
	const char *text;
} advice[] = {
	{ "emulated", "yes", false,
	  "This machine is emulated: only counts and checks mean anything." },
	{ "governor", "performance,unknown", true,
	  "Set the governor: cpupower frequency-set -g performance." },
	{ "smt", "on", false,
	  "Keep the sibling thread idle, or write off to /sys/devices/system/cpu/smt/control." },
	{ "hypervisor", "none,unknown,TCG", true,
	  "Other guests may share this core. Dedicated cores spare kbench the wait for them." },
	{ "kernel_slow_options", "none", true,
	  "This kernel has debugging options that slow the code under test. Build it without." },
	{ "cache_line_source", "assumed", false,
	  "The cache line size is assumed, so buffers may not be aligned to it." },
};

static void print_fact(const char *name, const char *text)
{
	char *label = mem_printf("%s:", string_replace(name, '_', ' '));

	text_wrap(stdout, TEXT_WIDTH, mem_printf("%*s", NAME_WIDTH, ""), "%-*s %s", NAME_WIDTH - 1,
		  label, text);
}

/* Open a counter to find out, since perf_event_paranoid is not all that can forbid it. */
static const char *counter_state(int cpu)
{
	struct pmu pmu = pmu_of(cpu);
	struct kb_event cycles = event_on((struct kb_event){ PERF_TYPE_HARDWARE, 0 }, &pmu);
	int err = -kb_side_counter_open(0, &cycles);

	if (err)
		return mem_printf("%s: %s", event_status(err), event_cure(err));
	kb_side_counter_close(0);
	return "permitted";
}

static void print_facts(const struct fields *facts)
{
	for_each_field(field, facts) {
		if (!strcmp(field->name, "cache_line"))
			print_fact(field->name,
				   mem_printf("%s (%s); the kernel's is %s", field->text,
					      fields_text(facts, "cache_line_source"),
					      fields_find(facts, "kernel_cache_line") ?
						      fields_text(facts, "kernel_cache_line") :
						      "known with the module"));
		else if (!strstr(field->name, "cache_line"))
			print_fact(field->name, field->type == FIELD_NUMBER && !field->number ?
						"unknown" : text_param(field));
	}
}

static void print_advice(const struct fields *facts)
{
	const char *built_for = fields_text(facts, "module_built_for");

	puts("\nFor quieter results:");
	for_each_in(each, advice, ARRAY_SIZE(advice)) {
		const struct field *fact = fields_find(facts, each->fact);

		if (fact && (name_index(each->values, fact->text) < 0) == each->unless)
			text_wrap(stdout, TEXT_WIDTH, "    ", "  - %s", each->text);
	}
	if (*built_for && strcmp(built_for, fields_text(facts, "kernel")))
		puts("  - Rebuild the module: it holds another kernel's inline code.");
	puts("  - Run nothing else, and choose a CPU with few interrupts (-C).");
}

int command_info(int argc, char **argv)
{
	static const struct option_spec specs[] = {
		{ "cpu", 'C', "N", "The CPU to describe (the one that a run would take)" },
		{ "format", 0, "FORMAT", "table or json" },
	};
	struct options options = {
		.usage = "info [OPTION]...",
		.summary = "Describe this machine for a bug report, and how to quieten it.",
		.examples = {
			{ "info", "What a bug report needs" },
			{ "info -C 4", "Which kind of core is CPU 4?" },
		},
	};
	struct machine machine;
	struct side *kernel;
	int is_json, cpu;

	options_add(&options, specs, ARRAY_SIZE(specs));
	options_parse(&options, argc, argv);
	is_json = option_choice(&options, "format", "table,json");
	cpu = cpu_pin(option_number(&options, "cpu", 0, MAX_CPUS - 1, -1));
	if (cpu < 0)
		die(EXIT_USAGE, "%s", failure());

	machine_probe(&machine, cpu);
	fields_add_text(&machine.facts, "counters", counter_state(cpu));
	kernel = kernel_side_open(&machine.facts);
	fields_add_text(&machine.facts, "module",
			kernel && kernel_side_allows(kernel) ? "loaded" : mem_copy(failure()));
	if (kernel)
		kernel->close(kernel);

	if (is_json) {
		print_json_fields(stdout, &machine.facts);
	} else {
		print_facts(&machine.facts);
		print_advice(&machine.facts);
	}
	return EXIT_OK;
}
