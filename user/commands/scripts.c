// SPDX-License-Identifier: GPL-2.0-only
/*
 * The helper drives kbuild, git and binutils, and boots a guest that measures.
 * It then calls this tool back, so that results are saved and printed on the host.
 */
#include <limits.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>
#include <kbench/engine.h>
#include "base/memory.h"
#include "base/message.h"
#include "commands/output.h"
#include "commands/scripts.h"
#include "formats/load.h"

#define HELPER	"helper/main.py"

/* From the tool's folder: when it is installed, and in a checkout. */
static const char *const roots[] = { "../libexec/kbench", "..", "../.." };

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

static __noreturn void run_helper(const char *command, int argc, char **argv)
{
	const char *helper = script_path(HELPER);
	const char **args;

	if (!helper)
		die(EXIT_SKIPPED, "%s needs libexec/kbench beside the tool: run make install",
		    command);
	setenv("KBENCH_TOOL", real_path("/proc/self/exe"), 1);
	mem_new(args, argc + 3);
	args[0] = helper;
	args[1] = command;
	memcpy(args + 2, argv, argc * sizeof(*argv));
	execv(helper, (char **)args);
	die(EXIT_SKIPPED, "cannot run %s: %s", helper, strerror(errno));
}

/* End a run that a guest measured. With no file, only check the options. */
static int finish(int argc, char **argv)
{
	struct options options = { .takes_operands = true };
	struct reports reports = {};
	struct output output;

	output_add_run_options(&options);
	options_parse(&options, argc, argv);
	output_prepare(&output, &options);
	if (!options.nr_operands)
		return EXIT_OK;
	load_reports(&reports, options.operands[0]);
	return output_finish(&output, reports.at);
}

int command_try(int argc, char **argv)
{
	if (argc > 1 && !strcmp(argv[1], "--finish"))
		return finish(argc - 1, argv + 1);
	run_helper("try", argc - 1, argv + 1);
}

int command_patch(int argc, char **argv)
{
	run_helper("patch", argc - 1, argv + 1);
}

int command_asm(int argc, char **argv)
{
	const struct kb_suite *const *suite;
	char *loops = mem_copy("");

	/* Counted from the entry point, since the tool may be loaded anywhere. */
	for (suite = kb_builtin_suites; *suite; suite++)
		for_each_in(variant, (*suite)->variants, (*suite)->nr_variants)
			if (variant->run)
				mem_join(&loops, "", "%s %s %d %ld\n", (*suite)->name,
					 variant->name, variant->on_request,
					 (long)((unsigned long)variant->run - getauxval(AT_ENTRY)));
	setenv("KBENCH_LOOPS", loops, 1);
	run_helper("asm", argc, argv);
}
