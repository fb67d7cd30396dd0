// SPDX-License-Identifier: GPL-2.0-only
/* The option parser and the --help of every command, built on getopt_long(). */
#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include "base/memory.h"
#include "base/message.h"
#include "cli/options.h"
#include "input/parse.h"
#include "report/words.h"

#define HELP_COLUMN	28
/* getopt_long() returns this plus the index, to stay clear of letters. */
#define FIRST_LONG	256

void options_add(struct options *options, const struct option_spec *specs, size_t nr)
{
	for_each_in(each, specs, nr) {
		struct option_spec spec = *each;
		bool known = false;

		for_each_in(other, options->specs, options->nr) {
			known |= !strcmp(other->name, spec.name);
			if (other->letter == spec.letter)
				spec.letter = 0;
		}
		if (!isalpha((u8)spec.letter))
			spec.letter = 0;
		if (!known)
			*mem_push(options->specs, options->nr) = spec;
	}
}

void examples_print(FILE *out, const struct example *examples)
{
	for_each_in(example, examples, MAX_EXAMPLES) {
		if (!example->command)
			break;
		text_wrap(out, TEXT_WIDTH, "  # ", "  # %s", example->purpose);
		fprintf(out, "  kbench %s\n", example->command);
	}
}

static __noreturn void help(const struct options *options)
{
	printf("usage: kbench %s\n\n%s\n\n", options->usage, options->summary);
	if (options->examples->command) {
		examples_print(stdout, options->examples);
		putchar('\n');
	}
	puts("Options:");
	for_each_in(spec, options->specs, options->nr) {
		const char *names = mem_printf("  %s --%s %s", spec->letter ?
					       mem_printf("-%c,", spec->letter) : "   ",
					       spec->name, spec->argument ?: "");

		if (spec->help)
			text_wrap(stdout, TEXT_WIDTH, mem_printf("%*s", HELP_COLUMN, ""), "%-*s %s",
				  HELP_COLUMN - 1, names, spec->help);
	}
	if (options->footer)
		printf("\n%s\n", options->footer);
	exit(finish_output(EXIT_OK));
}

/* An input may be given only once. Otherwise the second would silently replace the first. */
static bool is_input(const struct option_spec *spec)
{
	return (!strcmp(spec->argument, "MASK") || !strcmp(spec->argument, "FILE")) &&
	       strcmp(spec->name, "output");
}

static void store(struct options *options, const struct option_spec *spec, const char *value)
{
	struct field *field = (struct field *)fields_find(&options->given, spec->name);

	if (!field || (value && strchr(spec->argument, '=')))
		fields_add_text(&options->given, spec->name, value ?: "");
	else if (value && strstr(spec->argument, "LIST"))
		field->text = mem_printf("%s,%s", field->text, value);
	else if (value && strcmp(field->text, value) && is_input(spec))
		die(EXIT_USAGE, "--%s is given twice: it takes one value, so run once for each",
		    spec->name);
	else
		field->text = value ?: "";
}

static const struct option_spec *find_spec(const struct options *options, int code)
{
	if (code >= FIRST_LONG)
		return &options->specs[code - FIRST_LONG];
	for_each_in(spec, options->specs, options->nr)
		if (spec->letter == code)
			return spec;
	return NULL;
}

void options_add_help(struct options *options)
{
	static const struct option_spec help_spec = { "help", 'h', NULL, "This text" };

	options_add(options, &help_spec, 1);
}

void options_parse(struct options *options, int argc, char **argv)
{
	char *letters = mem_copy(options->in_order ? "+:" : ":");
	struct option *table;
	size_t i;
	int code;

	options_add_help(options);
	mem_new(table, options->nr + 1);
	for (i = 0; i < options->nr; i++) {
		const struct option_spec *spec = &options->specs[i];

		table[i] = (struct option){ spec->name, !!spec->argument, NULL, FIRST_LONG + i };
		if (spec->letter)
			mem_join(&letters, "", "%c%s", spec->letter, spec->argument ? ":" : "");
	}

	while ((code = getopt_long(argc, argv, letters, table, NULL)) != -1) {
		const struct option_spec *spec = find_spec(options, code);

		if (code == ':')
			die(EXIT_USAGE, "%s needs a value", argv[optind - 1]);
		if (!spec)
			die(EXIT_USAGE, "unknown option %s (kbench %s --help)",
			    optopt > 0 && optopt < FIRST_LONG ? mem_printf("-%c", optopt) :
								argv[optind - 1], argv[0]);
		if (!strcmp(spec->name, "help"))
			help(options);
		store(options, spec, optarg);
	}
	options->operands = argv + optind;
	options->nr_operands = argc - optind;
	if (options->nr_operands && !options->takes_operands)
		die(EXIT_USAGE, "unexpected argument '%s' (kbench %s --help)", argv[optind],
		    argv[0]);
}

const char *option_text(const struct options *options, const char *name)
{
	const struct field *field = fields_find(&options->given, name);

	return field ? field->text : NULL;
}

void option_reject(const struct options *options, const char *name)
{
	die(EXIT_USAGE, "--%s %.200s: %s", name, option_text(options, name), failure());
}

u64 option_number(const struct options *options, const char *name, u64 min, u64 max, u64 otherwise)
{
	const char *text = option_text(options, name);

	if (text && parse_number(text, min, max, &otherwise))
		option_reject(options, name);
	return otherwise;
}

double option_real(const struct options *options, const char *name, const char *suffix, double min,
		   double max, double otherwise)
{
	const char *text = option_text(options, name);

	if (text && parse_real(text, suffix, min, max, &otherwise))
		option_reject(options, name);
	return otherwise;
}

int option_choice(const struct options *options, const char *name, const char *names)
{
	const char *text = option_text(options, name);
	int index = text ? name_index(names, text) : 0;

	if (index < 0) {
		fail(-EINVAL, "it is one of %s", names);
		option_reject(options, name);
	}
	return index;
}
