// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>
#include <time.h>
#include "base/memory.h"
#include "base/message.h"
#include "commands/setting.h"

/* What a JSON number holds exactly. */
#define MAX_SEED	((1ULL << 53) - 1)

void setting_add_options(struct options *options)
{
	static const struct option_spec specs[] = {
		{ "cpu", 'C', "N", "The one CPU to run on (any that is quiet)" },
		{ "seed", 0, "N", "For the input (1)" },
		{ "max-time", 0, "SEC", "The time budget of a side (10 a suite)" },
		{ "event", 'e', "LIST", "Count these events, by perf's names" },
		{ "cycles", 'c', NULL, "Count cycles" },
	};

	options_add(options, specs, ARRAY_SIZE(specs));
	output_add_run_options(options);
}

void setting_read(struct setting *setting, const struct options *options)
{
	const char *events = option_text(options, "event"), *metric;
	int cpu = option_number(options, "cpu", 0, MAX_CPUS - 1, -1);

	*setting = (struct setting){
		.start_ns = kb_side_ns(),
		.seed = option_number(options, "seed", 0, MAX_SEED, 1),
		.max_seconds = option_real(options, "max-time", "s", 0.001, 1e6, 0),
	};
	output_prepare(&setting->output, options);
	metric = setting->output.comparison.metric;
	if ((events && events_add(&setting->events, events)) ||
	    (option_text(options, "cycles") && events_add(&setting->events, "cycles")) ||
	    (strcmp(metric, "ns") && events_add(&setting->events, metric)))
		die(EXIT_USAGE, "%s", failure());

	cpu = cpu_pin(cpu);
	if (cpu < 0)
		die(EXIT_USAGE, "%s", failure());
	machine_probe(&setting->machine, cpu);
}

int setting_finish(struct setting *setting, struct report *report)
{
	struct fields run = {};
	char *date = mem_alloc(32, 1);
	time_t now = time(NULL);

	if (!cpu_still_pinned())
		die(EXIT_FAILED, "CPU %d went offline, or the run was moved off it: %s",
		    cpu_pinned(), "the results are void");
	if (setting->machine.emulated)
		note("this machine is emulated: the gate is skipped, and times mean nothing");

	strftime(date, 32, "%FT%TZ", gmtime(&now));
	fields_add_number(&run, "seed", setting->seed);
	fields_add_number(&run, "seconds", round((kb_side_ns() - setting->start_ns) / 1e6) / 1e3);
	fields_add_text(&run, "date", date);
	fields_add_number(&run, "cpu", cpu_pinned());
	for_each_field(field, &report->run)
		*mem_push(run.at, run.nr) = *field;
	report->run = run;
	report->machine = setting->machine.facts;
	return output_finish(&setting->output, report);
}
