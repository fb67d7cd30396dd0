// SPDX-License-Identifier: GPL-2.0-only
/* The lines of "perf bench mem" that scripts parse, for one side. */
#include "base/message.h"
#include "formats/formats.h"
#include "formats/sheet.h"
#include "parse/parse.h"

/* perf's default for --inner-iterations. */
#define INNER_ITERATIONS	100000

static void print_scan(FILE *out, const struct line *line, int side, double ops, bool ends_size)
{
	static const struct {
		const char *variant, *label;
	} loops[] = {
		{ "for_each_set_bit", "for_each_set_bit took:" },
		{ "test_bit", "test_bit loop took:   " },
	};
	const struct fields *params = line_params(line);

	fprintf(out, "%.0f operations %.0f bits set of %.0f bits\n", ops,
		fields_number(params, "set"), fields_number(params, "bits"));
	for_each_in(loop, loops, ARRAY_SIZE(loops)) {
		const struct result *result = line_find(line, loop->variant, side);

		if (result)
			fprintf(out, "  Average %s %.3f usec (+- %.3f usec)\n", loop->label,
				result->ns * ops / 1000,
				(result->ns_high - result->ns_low) * ops / 2000);
	}
	if (ends_size)
		fputc('\n', out);
}

static void print_copy(FILE *out, const struct result *result, bool is_own, bool in_cycles)
{
	const struct counter *cycles = in_cycles ? result_counter(result, "cycles") : NULL;
	double rate = result_rate(result), size = result->bytes;
	int unit;

	fprintf(out, "# function '%s' (%s %s, %s)\n", is_own ? "default" : result->variant,
		result->side, result->variant, result_params(result));
	fprintf(out, "# Copying %s%s bytes ...\n\n", text_size(size), (u64)size % 1024 ? "" : "B");
	for (unit = 0; unit < 3 && rate >= 1024; unit++)
		rate /= 1024;
	if (cycles)
		fprintf(out, " %14f cycles/byte\n", cycles->per_op / size);
	else
		fprintf(out, " %14f %s/sec\n", rate, name_at("bytes,KB,MB,GB", unit));
}

/* perf's lines cannot tell patterns apart, so they are for the first alone. */
static bool print_scans(FILE *out, const struct report *report, const struct sheet *sheet, int side)
{
	double ops = fields_number(&report->run, "inner_iterations") ?: INNER_ITERATIONS;

	for_each_in(block, sheet->blocks, sheet->nr) {
		if (!line_find(block->lines, "for_each_set_bit", side) &&
		    !line_find(block->lines, "test_bit", side))
			continue;
		for_each_in(line, block->lines, block->nr)
			print_scan(out, line, side, ops, line + 1 == block->lines + block->nr ||
				   fields_number(line_params(line), "bits") !=
				   fields_number(line_params(line + 1), "bits"));
		return true;
	}
	return false;
}

int print_perf(FILE *out, const struct view *view)
{
	bool printed = false;
	struct sheet sheet;

	for_each_in(report, view->reports.at, view->reports.nr) {
		int side = report_has_side(report, "kernel") ? SIDE_KERNEL : SIDE_USER;

		sheet_build(&sheet, report->results, report->nr_results);
		printed |= print_scans(out, report, &sheet, side);
		for_each_result(result, report) {
			if (!result->bytes || strcmp(result->side, side_names[side]))
				continue;
			print_copy(out, result, !strcmp(result->variant, result->suite),
				   fields_number(&report->run, "cycles"));
			printed = true;
		}
	}
	if (printed)
		return EXIT_OK;
	return fail(EXIT_USAGE, "--format perf: perf bench mem has no lines for these results");
}
