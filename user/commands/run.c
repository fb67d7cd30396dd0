// SPDX-License-Identifier: GPL-2.0-only
/* kbench SUITE, and kbench all. */
#include <math.h>
#include "base/memory.h"
#include "base/message.h"
#include "commands/commands.h"
#include "commands/setting.h"
#include "commands/variants.h"
#include "measure/schedule.h"
#include "measure/series.h"

#define SECONDS_A_SUITE	10
#define MAX_LOOPS	(1ULL << 48)
#define DEFAULT_EVENTS	"cycles,instructions,branch-misses"

enum { SIDE_AUTO, SIDE_KERNEL, SIDE_USER, SIDE_BOTH };

struct command {
	struct options options;
	struct setting setting;
	struct side *user, *kernel;
	/* Why there is no kernel side, and what it told of itself if there is. */
	const char *no_kernel;
	struct fields kernel_facts;
	struct catalog suites;
	/* Those that measure. */
	struct side *sides[2];
	size_t nr_sides;
};

static const struct option_spec specs[] = {
	{ "function", 'f', "LIST", "The variants; all, default, or help to list them" },
	{ "side", 0, "SIDE", "auto, kernel, user or both (auto)" },
	{ "gate", 0, "on|off", "Sample only while the core is quiet (on)" },
	{ "nr_loops", 'l', "N", "Time at least N operations a result, in all" },
	{ "outer-iterations", 'i', "N", "Take at least N replicas (5)" },
	{ "inner-iterations", 'j', "N", "Time at least N operations a replica" },
};

static void find_suites(struct command *command, const char *name)
{
	struct catalog known = {};
	const struct suite *suite;

	catalog_merge(&known, &command->user->catalog);
	if (command->kernel)
		catalog_merge(&known, &command->kernel->catalog);
	suite = catalog_find(&known, name);
	if (!strcmp(name, "all"))
		command->suites = known;
	else if (suite)
		command->suites = (struct catalog){ (struct suite *)suite, 1 };
	else
		die(EXIT_USAGE, "no command or suite '%s' (kbench --help)", name);
}

static struct option_spec spec_of(const struct kb_param *param)
{
	static const char *const arguments[] = {
		[KBENCH_KIND_PERCENT] = "PCT-LIST", [KBENCH_KIND_MASK] = "MASK",
		[KBENCH_KIND_SIZES] = "FILE",
	};
	char *help = mem_copy(param->help ?: "");

	if (param->names)
		mem_join(&help, "", param->kind == KBENCH_KIND_CHOICE ? ": %s" : ", or %s",
			 param->names);
	if (param->sweep)
		mem_join(&help, " ", "(%s)", param->sweep);
	return (struct option_spec){
		param_option(param),
		param->letter,
		(param->kind < ARRAY_SIZE(arguments) ? arguments[param->kind] : NULL) ?: "LIST",
		help,
	};
}

static void parse(struct command *command, int argc, char **argv)
{
	struct options *options = &command->options;

	options->usage = mem_printf("%s [OPTION]...", argv[0]);
	options->summary = mem_printf("%s.", strcmp(argv[0], "all") ? command->suites.at->help :
				      "Run every suite. An option applies to those that have it");
	options->footer =
		"A list is 64,100,4K, a range 60-80, or 64..4K, which doubles.\n" LIMITS_HELP;
	options_add(options, specs, ARRAY_SIZE(specs));
	setting_add_options(options);
	for_each_in(suite, command->suites.at, command->suites.nr) {
		for_each_in(param, suite->params, suite->nr_params) {
			struct option_spec spec = spec_of(param);

			options_add(options, &spec, 1);
		}
	}
	options_parse(options, argc, argv);
}

static void choose_sides(struct command *command, int wanted)
{
	bool is_perf = command->setting.output.format->print == print_perf;

	if (wanted != SIDE_USER && command->kernel && !kernel_side_allows(command->kernel))
		command->no_kernel = mem_copy(failure());
	if (wanted != SIDE_USER && !command->no_kernel)
		command->sides[command->nr_sides++] = command->kernel;
	/* perf's lines have room for one side. */
	if (wanted != SIDE_KERNEL && !(wanted == SIDE_AUTO && is_perf && command->nr_sides))
		command->sides[command->nr_sides++] = command->user;
}

/* Leave out what only a side that is not running has. */
static bool narrow(const struct command *command, struct suite *suite)
{
	size_t nr = 0;

	for_each_in(variant, suite->variants, suite->nr_variants) {
		bool known = suite_find(catalog_find(&command->user->catalog, suite->name),
					variant->name);

		if (known || (command->nr_sides && command->sides[0] == command->kernel))
			suite->variants[nr++] = *variant;
	}
	suite->nr_variants = nr;
	return nr;
}

/* Returns how many suites it holds. */
static size_t make_plan(struct command *command, struct plan *plan)
{
	struct side *resolvers[] = { command->user, command->kernel, NULL };
	struct wishes wishes = {
		.variants =
			variants_read(option_text(&command->options, "function"), &command->suites),
		.words = &command->setting.machine.words,
		.sides = resolvers,
		.nr_measuring = max_t(size_t, command->nr_sides, 1),
	};
	size_t nr = 0;

	for_each_in(suite, command->suites.at, command->suites.nr) {
		size_t before = plan->nr;

		for_each_in(param, suite->params, suite->nr_params) {
			const char *text = option_text(&command->options, param_option(param));

			if (text)
				fields_add_text(&wishes.given, param->name, text);
		}
		if (narrow(command, suite) && plan_add(plan, suite, &wishes))
			die(EXIT_USAGE, "%s", failure());
		nr += plan->nr > before;
	}
	return nr;
}

static void read_counts(const struct options *options, struct settings *settings,
			struct fields *run)
{
	u64 loops = option_number(options, "nr_loops", 1, MAX_LOOPS, 0);
	u64 inner = option_number(options, "inner-iterations", 1, MAX_LOOPS, 0);
	u64 outer = option_number(options, "outer-iterations", 1, 1000, 0);

	if (!loops && !inner && !outer)
		return;
	settings->fixed_replicas = outer ?: LEAST_REPLICAS;
	settings->fixed_ops = max_t(u64, inner, DIV_ROUND_UP(loops, settings->fixed_replicas));
	fields_add_number(run, "outer_iterations", settings->fixed_replicas);
	if (inner)
		fields_add_number(run, "inner_iterations", inner);
	if (loops)
		fields_add_number(run, "loops", loops);
}

static void show_progress(const char *side, u32 round, size_t done, size_t total)
{
	char line[80];

	snprintf(line, sizeof(line), "%s side, round %u: %zu of %zu results done", side, round + 1,
		 done, total);
	progress(line);
}

static void explain_noise(const struct gate *gate, const struct side_summary *summary,
			  const char *side)
{
	if (!summary->nr_noisy || !summary->gave_up)
		return;
	if (gate_is_set(gate))
		note("%s side: the core stayed shared, so %zu results are noisy; %s", side,
		     summary->nr_noisy, "a larger --max-time waits longer");
	else
		note("%s side: no quiet core was seen (%.2f a clock, under %.2f): %s", side,
		     gate->spike, gate->floor,
		     "it is shared, or a kind that the probe does not know; see --gate off");
}

/* What both sides lack is said once. */
static void explain_counters(const struct command *command, struct counting *countings)
{
	const struct events *events = &command->setting.events;
	int common[MAX_EVENTS] = {};
	size_t i, side;

	for (i = 0; i < events->nr; i++) {
		if (countings[0].errs[i] != countings[command->nr_sides - 1].errs[i])
			continue;
		common[i] = countings[0].errs[i];
		countings[0].errs[i] = 0;
		countings[1].errs[i] = 0;
	}
	events_explain(events, common, "");
	for (side = 0; side < command->nr_sides; side++)
		events_explain(events, countings[side].errs,
			       mem_printf(" on the %s side", command->sides[side]->name));
}

static void look_at_core(bool probe_nops, struct kb_reply *reply)
{
	static struct kb_clock clock;

	*reply = (struct kb_reply){ .ops = 1 };
	if (clock.khz || !kb_clock_calibrate(&clock))
		kb_probe_alone(&clock, probe_nops, reply);
}

static void measure(struct command *command, const struct plan *plan, struct settings *settings,
		    struct report *report)
{
	struct pmu pmu = pmu_of(command->setting.machine.cpu);
	struct core_kind core = cpu_core_kind();
	struct gate gate = { .probe_nops = core.probe_nops, .floor = core.floor };
	struct counting countings[2] = {};
	struct side_summary summary;
	size_t i;

	if (pmu.name && !command->setting.events.nr)
		events_add(&command->setting.events, DEFAULT_EVENTS);
	for (i = 0; i < command->nr_sides; i++) {
		struct side *side = command->sides[i];

		countings[i] = (struct counting){ .events = &command->setting.events, .pmu = pmu };
		schedule_run(side, plan, settings, &gate, &countings[i], report, &summary);
		explain_noise(&gate, &summary, side->name);
		fields_add_number(&report->run, mem_printf("%s_seconds", side->name),
				  round(summary.spent_ns / 1e6) / 1e3);
		if (side == command->kernel)
			fields_add_number(&report->run, "longest_irqs_off_ns",
					  round(summary.longest_masked_ns));
	}
	explain_counters(command, countings);
	if (settings->quality == QUALITY_QUIET)
		fields_add_number(&report->run, "spike", round(gate.spike * 1000) / 1000);
}

int command_run(int argc, char **argv)
{
	struct command command = { .user = user_side_open() };
	const struct options *options = &command.options;
	struct setting *setting = &command.setting;
	struct settings settings = { .progress = show_progress };
	struct report report = {};
	struct plan plan = {};
	size_t nr_suites;
	int side, gate_off;

	command.kernel = kernel_side_open(&command.kernel_facts);
	command.no_kernel = command.kernel ? NULL : mem_copy(failure());
	find_suites(&command, argv[0]);
	parse(&command, argc, argv);
	side = option_choice(options, "side", "auto,kernel,user,both");
	gate_off = option_choice(options, "gate", "on,off");
	read_counts(options, &settings, &report.run);
	setting_read(setting, options);
	choose_sides(&command, side);
	nr_suites = make_plan(&command, &plan);

	if (side != SIDE_USER && command.no_kernel && (side != SIDE_AUTO || !nr_suites))
		die(EXIT_SKIPPED, "no kernel side: %s", command.no_kernel);
	if (!nr_suites)
		die(EXIT_SKIPPED, "only the kernel side has that: leave out --side user");
	if (side == SIDE_AUTO && command.no_kernel)
		note("kernel side skipped: %s", command.no_kernel);

	settings.seed = setting->seed;
	settings.budget_ns = 1e9 * (setting->max_seconds ?: SECONDS_A_SUITE * nr_suites);
	settings.budget_is_firm = setting->max_seconds;
	settings.quality = setting->machine.emulated ? QUALITY_EMULATED :
			   gate_off ? QUALITY_UNGATED : QUALITY_QUIET;
	if (settings.quality == QUALITY_QUIET && !option_text(options, "cpu"))
		settings.move_on = cpu_move_on;
	if (!setting->machine.emulated)
		settings.forget = cpu_forget_branches;
	settings.look = look_at_core;
	settings.l2_bytes = setting->machine.caches.l2 ?: BIT(18);
	fields_add_text(&report.run, "gate", settings.quality == QUALITY_QUIET ? "on" : "off");
	if (option_text(options, "cycles"))
		fields_add_bool(&report.run, "cycles", true);

	measure(&command, &plan, &settings, &report);
	command.user->close(command.user);
	if (command.kernel)
		command.kernel->close(command.kernel);
	for_each_field(field, &command.kernel_facts)
		*mem_push(setting->machine.facts.at, setting->machine.facts.nr) = *field;
	return setting_finish(setting, &report);
}
