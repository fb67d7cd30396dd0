// SPDX-License-Identifier: GPL-2.0-only
/* The table of output formats. To add one, write its print function and list it here. */
#include "base/message.h"
#include "report/formats.h"

static const struct format formats[] = {
	{ .name = "table", .print = print_table, .takes_several = true, .is_table = true,
	  .needs_results = true },
	{ .name = "json", .print = print_json, .is_result_file = true, .keeps_arms = true },
	{ .name = "csv", .print = print_csv, .takes_several = true },
	{ .name = "ktap", .print = print_ktap },
	{ .name = "lava", .print = print_lava },
	{ .name = "kcidb", .print = print_kcidb },
	{ .name = "benchstat", .print = print_benchstat, .takes_several = true,
	  .keeps_arms = true },
	{ .name = "perf", .print = print_perf, .takes_several = true, .one_side = true,
	  .needs_results = true },
	{ .name = "html", .print = print_html, .takes_several = true, .is_page = true },
};

const char *format_names(void)
{
	char *names = NULL;

	for_each_in(format, formats, ARRAY_SIZE(formats))
		mem_join(&names, ", ", "%s", format->name);
	return names;
}

const struct format *format_find(const char *name)
{
	for_each_in(format, formats, ARRAY_SIZE(formats))
		if (!strcmp(format->name, name))
			return format;
	fail(-EINVAL, "the formats are %s", format_names());
	return NULL;
}
