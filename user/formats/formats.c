// SPDX-License-Identifier: GPL-2.0-only
#include "base/message.h"
#include "formats/formats.h"
#include "parse/parse.h"

/* In the order of FORMAT_NAMES. */
static const struct format formats[] = {
	{ print_table, true },
	{ print_json, false },
	{ print_csv, true },
	{ print_ktap, false },
	{ print_lava, false },
	{ print_benchstat, true },
	{ print_perf, true },
	{ print_html, true },
};

const struct format *format_find(const char *name)
{
	int index = name_index(FORMAT_NAMES, name);

	if (index >= 0)
		return &formats[index];
	fail(-EINVAL, "the formats are %s", FORMAT_NAMES);
	return NULL;
}
