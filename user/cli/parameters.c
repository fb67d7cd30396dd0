// SPDX-License-Identifier: GPL-2.0-only
/* Offer each parameter of a suite as an option, or through --param if its name is taken. */
#include "base/memory.h"
#include "base/message.h"
#include "cli/parameters.h"
#include "run/plan.h"

/* This stands last among the tool's own options, and before the suites'. */
static const struct option_spec by_name = {
	"param", 0, "NAME=LIST", "Give a suite's parameter whose name an option above has taken",
};

static bool is_taken(const struct options *options, const struct kb_param *param)
{
	const char *name = param_option(param);

	for_each_in(spec, options->specs, options->nr) {
		if (!strcmp(spec->name, name))
			return true;
		if (!strcmp(spec->name, by_name.name))
			break;
	}
	return !strcmp(name, "help");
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

void parameters_add_options(struct options *options, const struct catalog *suites)
{
	options_add(options, &by_name, 1);
	for_each_in(suite, suites->at, suites->nr) {
		for_each_in(param, suite->params, suite->nr_params) {
			struct option_spec spec = spec_of(param);

			if (is_taken(options, param))
				options->footer = mem_printf("--param %s=%s: %s\n%s", param->name,
							     spec.argument, spec.help,
							     options->footer);
			else
				options_add(options, &spec, 1);
		}
	}
}

/* What follows "NAME=" in @given, if that is a --param for @param. */
static const char *value_for(const struct field *given, const struct kb_param *param)
{
	size_t length = strlen(param->name);

	if (strcmp(given->name, by_name.name) ||
	    (strncmp(given->text, param->name, length) &&
	     strncmp(given->text, param_option(param), length)))
		return NULL;
	return given->text[length] == '=' ? given->text + length + 1 : NULL;
}

static bool names_a_parameter(const struct field *given, const struct catalog *suites)
{
	for_each_in(suite, suites->at, suites->nr)
		for_each_in(param, suite->params, suite->nr_params)
			if (value_for(given, param))
				return true;
	return false;
}

static const char *text_for(const struct options *options, const struct kb_param *param)
{
	const char *option = param_option(param), *text = option_text(options, option);
	bool taken = is_taken(options, param);
	char *list = text && !taken ? mem_copy(text) : NULL;

	for_each_field(given, &options->given)
		if (value_for(given, param))
			mem_join(&list, ",", "%s", value_for(given, param));
	if (text && taken && !list)
		note("--%s is kbench's own; for the suite's parameter, say --param %s=LIST", option,
		     param->name);
	return list;
}

struct fields parameters_read(const struct options *options, const struct catalog *suites)
{
	struct fields texts = {};

	for_each_field(given, &options->given)
		if (!strcmp(given->name, by_name.name) && !names_a_parameter(given, suites))
			die(EXIT_USAGE, "--param %.200s: it is NAME=LIST, %s", given->text,
			    "with a parameter of the suite (see its --help)");
	for_each_in(suite, suites->at, suites->nr) {
		for_each_in(param, suite->params, suite->nr_params) {
			const char *text =
				fields_find(&texts, param->name) ? NULL : text_for(options, param);

			if (text)
				fields_add_text(&texts, param->name, text);
		}
	}
	return texts;
}
