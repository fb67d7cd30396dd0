// SPDX-License-Identifier: GPL-2.0-only
/* A run of "kbench costs" on one screen: a line or two for each cell, and no intervals. */
#include "base/memory.h"
#include "formats/costs.h"
#include "formats/text.h"

#define LABEL_WIDTH	20
#define NAME_WIDTH	19
#define TIME_WIDTH	9
#define ENTRIES_A_LINE	2

/* The suite and its first axis. "kbench report -v" gives the other parameters. */
static const char *label_of(const struct result *result)
{
	for_each_in(param, result->about->params, result->about->nr_params) {
		const struct field *field = fields_find(&result->params, param->name);

		if (field && param->role == KBENCH_ROLE_AXIS)
			return mem_printf("%s %s=%s", result->suite, field->name,
					  text_param(field));
	}
	return result->suite;
}

static void print_entry(FILE *out, const struct result *result, bool ends_line)
{
	const char *time = text_time(result->ns);
	const char *mark = result_is_empty(result) ? "!" : result->doubt ? "?" :
			   result->quality == QUALITY_NOISY ? "~" : ends_line ? "" : " ";

	fprintf(out, " %-*s%*s%s%s", NAME_WIDTH, result->variant,
		max_t(int, TIME_WIDTH - text_width(time), 1), "", time, mark);
	if (ends_line)
		fputc('\n', out);
}

static void print_heading(FILE *out, const char *side)
{
	fprintf(out, "%s\n",
		text_paint(out, PAINT_BOLD, mem_printf("One operation on the %s side", side)));
}

static bool share_a_label(const struct result *a, const struct result *b)
{
	return !strcmp(a->side, b->side) && !strcmp(label_of(a), label_of(b));
}

void print_costs(FILE *out, const struct report *report)
{
	const struct result *end = report->results + report->nr_results, *last = NULL;
	bool any_empty = false, any_noisy = false;
	size_t nr = 0;

	for_each_result(result, report) {
		bool ends_group = result + 1 == end || !share_a_label(result, result + 1);

		if (!last || strcmp(last->side, result->side))
			print_heading(out, result->side);
		if (!(nr % ENTRIES_A_LINE))
			fprintf(out, "%-*s", LABEL_WIDTH, nr ? "" : label_of(result));
		print_entry(out, result, ends_group || !(++nr % ENTRIES_A_LINE));
		if (ends_group)
			nr = 0;
		any_empty |= result_is_empty(result);
		any_noisy |= result->quality == QUALITY_NOISY;
		last = result;
	}
	if (any_empty)
		fputs("! no more than an empty loop: this kernel may compile it away.\n", out);
	if (any_noisy)
		fputs("? doubtful; ~ the core was shared, so it may be up to 2x too slow.\n", out);
	fputs("\"kbench SUITE\" says what an operation is, and -v gives intervals.\n", out);
}
