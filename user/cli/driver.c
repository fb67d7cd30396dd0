// SPDX-License-Identifier: GPL-2.0-only
/*
 * The driver runs kbuild, git and binutils, and boots a guest that measures. It gets a finished
 * request from here, and calls this tool back, so that results are saved and printed on the host.
 */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <kbench/engine.h>
#include "base/file.h"
#include "base/memory.h"
#include "base/message.h"
#include "base/strings.h"
#include "cli/driver.h"
#include "cli/run_context.h"
#include "input/parse.h"
#include "result/load.h"

#define DRIVER		"../driver/main.py"
#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_SECONDS	999999
/* An option with this kind of value becomes a field each time that it is given. */
#define EACH_TIME	"NAME=VALUE"

const char *command_names;

/* From the tool's folder: when it is installed, and in a checkout. */
static const char *const roots[] = { "../libexec/kbench", "..", "../.." };

static const struct option_spec where_specs[] = {
	{ "guest", 0, "NAME", "Boot one of kbench's guests, such as uml or x86" },
	{ "kdir", 0, "DIR", "Boot this kernel build tree" },
	{ "here", 0, NULL, "Load it into the running kernel; needs root" },
	{ "module", 0, "OUT.ko", "Only build, for another machine" },
	{ "timeout", 0, "SEC", "Give up on a guest, or a run of a program, after so long" },
};

static const struct option_spec build_specs[] = {
	{ "config", 0, "NAME=VALUE", "Set a CONFIG_ option; or give a fragment or a .config" },
	{ "cc", 0, "NAME", "Build the kernel with this compiler, such as clang" },
};

static const struct option_spec patch_specs[] = {
	{ "after-config", 0, "NAME=VALUE", "As --config, for the after side alone" },
	{ "after-cc", 0, "NAME", "As --cc, for the after side alone" },
	{ "arch", 0, "LIST", "Count instructions on each of these, such as arm64,i386" },
	{ "two-kernels", 0, NULL, "Build and boot both kernels, even if one boot would do" },
	{ "each", 0, NULL, "Give a verdict for each commit of a range or series" },
	{ "why", 0, NULL, "Show the functions in which the difference lies" },
	{ "rate", 0, "REGEX", "A program's figure is this group of its output; more is better" },
};

/* A request is a list of words, each KEY=VALUE. */
struct request {
	const char **words;
	size_t nr;
};

static void put(struct request *request, const char *key, const char *value)
{
	*mem_push(request->words, request->nr) = mem_printf("%s=%s", key, value);
}

static char *real_path(const char *name)
{
	char path[PATH_MAX];

	return realpath(name, path) ? mem_copy(path) : NULL;
}

const char *script_path(const char *name)
{
	char *folder = real_path("/proc/self/exe"), *path;

	if (!folder)
		return NULL;
	*strrchr(folder, '/') = '\0';
	for_each_in(root, roots, ARRAY_SIZE(roots)) {
		path = real_path(mem_printf("%s/%s/user/libexec/%s", folder, *root, name));
		if (path)
			return path;
	}
	return NULL;
}

static __noreturn void run_script(const char *name, const char *const *words, size_t nr)
{
	const char *script = script_path(name);
	const char **argv;

	if (!script)
		die(EXIT_SKIPPED, "this needs libexec/kbench beside the tool: run make install");
	mem_new(argv, nr + 2);
	argv[0] = script;
	memcpy(argv + 1, words, nr * sizeof(*words));
	execv(script, (char **)argv);
	die(EXIT_SKIPPED, "cannot run %s: %s", script, strerror(errno));
}

static __noreturn void run_driver(struct request *request, const char *command)
{
	put(request, "command", command);
	put(request, "reserved", command_names ?: "");
	put(request, "tool", real_path("/proc/self/exe") ?: "kbench");
	run_script(DRIVER, request->words, request->nr);
}

/* End a run that a guest measured. */
static int end_guest_run(int argc, char **argv)
{
	struct options options = { .takes_operands = true };
	struct reports reports = {};
	struct output output;

	output_add_run_options(&options);
	options_parse(&options, argc, argv);
	output_prepare(&output, &options);
	if (options.nr_operands != 1)
		die(EXIT_USAGE, "--finish takes a result file");
	load_reports(&reports, options.operands[0]);
	return output_finish(&output, reports.at);
}

/* Whether a C file on the command line declares a parameter of this name. */
static bool is_declared(const char *name, int argc, char **argv)
{
	char *variable = string_replace(name, '-', '_'), *text;

	for_each_in(word, argv, argc) {
		const char *suffix = strrchr(*word, '.');

		if (suffix && !strcmp(suffix, ".c") && !access(*word, R_OK) &&
		    !file_read_text(*word, MAX_SOURCE_BYTES, &text) &&
		    (strstr(text, mem_printf("KBENCH_PARAM(%s,", variable)) ||
		     strstr(text, mem_printf(".name = \"%s\"", variable))))
			return true;
	}
	return false;
}

static size_t nr_completions(const struct options *options, const char *name)
{
	size_t nr = 0;

	for_each_in(spec, options->specs, options->nr)
		nr += !strncmp(spec->name, name, strlen(name));
	return nr;
}

/*
 * A suite's parameters are known only where it is loaded. So any other option is taken to be
 * one, and to have a value. With @declared, only those that a C file declares are added.
 */
static void add_parameters(struct options *options, int argc, char **argv, bool declared)
{
	for_each_in(word, argv, argc) {
		struct option_spec spec = { .argument = EACH_TIME };

		if (!strncmp(*word, "--", 2) && (*word)[2]) {
			spec.name = mem_text(*word + 2, strcspn(*word + 2, "="));
		} else if ((*word)[0] == '-' && isalpha((u8)(*word)[1]) && !declared) {
			spec.letter = (*word)[1];
			spec.name = mem_text(*word, 2);
		}
		if (spec.name && (declared ? is_declared(spec.name, argc, argv) :
				  spec.letter || nr_completions(options, spec.name) != 1))
			options_add(options, &spec, 1);
	}
}

/* Each of the driver's own options is a key, and any other goes as a word to where it is used. */
static void put_option(struct request *request, const struct option_spec *spec, const char *value)
{
	static const char where[] = "guest,kdir,here,module,timeout,config,cc,asm,function,side";
	static const char of_patch[] = "after-config,after-cc,arch,two-kernels,each,why,rate";
	/* The run needs the last two as well, to tell when it has sampled enough. */
	static const char on_host[] = "output,baseline,format,verbose,threshold,metric";
	const char *word = spec->name[0] == '-' ? mem_printf("%s%s", spec->name, value) :
			   spec->argument ? mem_printf("--%s=%s", spec->name, value) :
					    mem_printf("--%s", spec->name);
	int host = spec->help ? name_index(on_host, spec->name) : -1;

	if (spec->help && (name_index(where, spec->name) >= 0 ||
			   name_index(of_patch, spec->name) >= 0)) {
		if (spec->argument && !*value)
			die(EXIT_USAGE, "--%s needs a value", spec->name);
		put(request, spec->name, value);
		return;
	}
	if (host >= 0)
		put(request, "on-host", word);
	if (!spec->help || !strcmp(spec->name, "param"))
		put(request, "parameter", word);
	else if (host < 0 || host >= name_index(on_host, "threshold"))
		put(request, "in-guest", word);
}

static void check_not_input(const char *option, const char *path, const char *operand)
{
	if (path && file_is_same(path, operand))
		die(EXIT_USAGE, "%s %s: that would overwrite an input", option, path);
}

/* Refuse now what would otherwise be refused after the build. */
static void check(const struct options *options, bool is_patch)
{
	const char *module = option_text(options, "module"), *side = option_text(options, "side");
	struct output output;

	if (is_patch && option_text(options, "baseline"))
		die(EXIT_USAGE, "--baseline: the baseline of a patch is the code before it");
	for_each_in(operand, options->operands, options->nr_operands) {
		check_not_input("--module", module, *operand);
		check_not_input("-o", option_text(options, "output"), *operand);
	}
	output_prepare(&output, options);
	option_number(options, "timeout", 1, MAX_SECONDS, 0);
	if (option_text(options, "guest") &&
	    (option_text(options, "kdir") || option_text(options, "here")))
		die(EXIT_USAGE, "--guest cannot go with --kdir or --here");
	if (side && name_index("auto,kernel", side) < 0)
		die(EXIT_USAGE, "--side %s: only the kernel side runs this", side);
	if (module && file_check_writable(module))
		die(EXIT_USAGE, "--module %s: %s", module, failure());
}

/* Parse the words in front of "--". Those after it are the program of "kbench patch". */
static __noreturn void drive(struct options *options, int argc, char **argv, bool is_patch)
{
	struct request request = {};
	struct run_context unused;
	int end;

	for (end = 1; end < argc && (!is_patch || strcmp(argv[end], "--")); end++)
		;
	for_each_in(word, argv + 1, argc - 1)
		put(&request, "typed", *word);
	if (end == argc - 1)
		die(EXIT_USAGE, "a program must follow \"--\"");
	for_each_in(word, argv + end + 1, argc - end - 1)
		put(&request, "program", *word);

	options->takes_operands = true;
	options_add(options, where_specs, ARRAY_SIZE(where_specs));
	add_suite_options(options, true);
	run_context_begin(&unused, options, end, argv);
	/* A file's parameter keeps its name, though kbench has an option of that name too. */
	add_parameters(options, end, argv, true);
	options_add(options, build_specs, ARRAY_SIZE(build_specs));
	options_add(options, patch_specs, is_patch ? ARRAY_SIZE(patch_specs) : 0);
	options_add_help(options);
	add_parameters(options, end, argv, false);
	options_parse(options, end, argv);
	check(options, is_patch);

	for_each_field(given, &options->given)
		for_each_in(spec, options->specs, options->nr)
			if (!strcmp(spec->name, given->name))
				put_option(&request, spec, given->text);
	for_each_in(operand, options->operands, options->nr_operands)
		put(&request, "operand", *operand);
	run_driver(&request, argv[0]);
}

int command_try(int argc, char **argv)
{
	struct options options = {
		.usage = "try FILE.c | NAME [OPTION]...",
		.summary =
		"Build a benchmark of kernel code, boot a guest, measure, and print the table.\n"
		"The least file is #include <kbench/bench.h> and KBENCH(name) { an operation }.\n"
		"NAME is a suite, or a benchmark of the library.",
		.examples = {
			{ "try alloc.c", "What does this code cost?" },
			{ "try alloc.c --kdir ~/linux/build -o alloc.json",
			  "On my own kernel, and keep the result" },
			{ "try alloc.c --asm", "What did the compiler make of it?" },
		},
		.footer =
		"Exit status: 0 success; 1 a wrong answer, a crash or a hang; 2 bad usage or a\n"
		"compile error; 4 what was asked for is not available here.",
	};

	if (argc > 1 && !strcmp(argv[1], "--finish"))
		return end_guest_run(argc - 1, argv + 1);
	drive(&options, argc, argv, false);
}

int command_patch(int argc, char **argv)
{
	struct options options = {
		.usage = "patch [PATCH]... [NAME | FILE.c] [OPTION]... [-- PROGRAM [ARG]...]",
		.summary =
		"Find the benchmarks that run what a patch changes, and say if it got faster.\n"
		"PATCH is a commit, a range A..B, a diff, an mbox or a folder of patches; with\n"
		"none, the uncommitted changes. Your tree, index and build are never changed.",
		.examples = {
			{ "patch", "Is what I am working on faster?" },
			{ "patch series.mbox gcd.c",
			  "A series from the list, with my own benchmark" },
			{ "patch HEAD -- perf bench sched pipe", "With any program" },
			{ "patch HEAD --arch arm64,i386", "What does it do elsewhere?" },
		},
		.footer =
		"Exit status: 0 the change was measured, and nothing is slower; 1 a regression,\n"
		"a changed answer or a crash; 2 bad usage, or the patch does not apply or\n"
		"compile; 4 the change was not measured, or there is no verdict.",
	};

	drive(&options, argc, argv, true);
}

int command_cache(int argc, char **argv)
{
	run_script("vm/cache", (const char *const *)argv + 1, argc - 1);
}

int command_asm(const char *suites, const struct options *options)
{
	bool in_kernel = !strcmp(option_text(options, "side") ?: "", "kernel");
	const struct kb_suite *const *suite;
	struct request request = {};

	put(&request, "operand", suites);
	put(&request, "asm", "");
	if (option_text(options, "function"))
		put(&request, "function", option_text(options, "function"));
	/* With --asm, --here only names the kernel. Nothing is loaded. */
	if (in_kernel)
		put(&request, "here", "");
	/* Counted from the entry point, since the tool may be loaded anywhere. */
	for (suite = kb_builtin_suites; *suite; suite++)
		for_each_in(variant, (*suite)->variants, (*suite)->nr_variants)
			if (variant->run)
				put(&request, "loop",
				    mem_printf("%s %s %d %ld", (*suite)->name, variant->name,
					       variant->on_request,
					       (long)variant->run - (long)getauxval(AT_ENTRY)));
	run_driver(&request, in_kernel ? "try" : "asm");
}
