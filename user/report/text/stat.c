// SPDX-License-Identifier: GPL-2.0-only
/* Print the counts of "kbench stat", in the layouts of "perf stat" and "perf stat -x". */
#include <math.h>
#include "base/memory.h"
#include "base/message.h"
#include "input/parse.h"
#include "report/text/stat.h"

/* A line, as both forms print it. What is unknown is "". */
struct stat_row {
	const char *value, *unit, *name, *spread, *rate, *rate_unit, *ratio;
	double running_ns, share;
};

static double mean(const struct sums *sums)
{
	return sums->nr ? sums->sum / sums->nr : 0;
}

/* The standard error of the mean, as perf gives it. */
static const char *spread(const struct sums *sums)
{
	double variance = (sums->squares - sums->sum * mean(sums)) / fmax(sums->nr - 1, 1);

	return mem_printf("%.2f%%",
			  sums->sum ? 100 * sqrt(fmax(variance, 0) / sums->nr) / mean(sums) : 0);
}

static double mean_of(const struct stat_report *report, const char *name)
{
	size_t i;

	for (i = 0; name && i < report->events.nr; i++)
		if (!strcmp(report->events.at[i].name, name))
			return mean(&report->lines[i].count);
	return 0;
}

static void set_rate(struct stat_row *row, double per_second)
{
	static const char *const units[] = { "/sec", "K/sec", "M/sec", "G/sec" };
	int power = 0;

	for (; per_second >= 1000 && power < 3; power++)
		per_second /= 1000;
	row->rate = mem_printf("%.3f", per_second);
	row->rate_unit = units[power];
}

static struct stat_row row_of(const struct stat_report *report, size_t index)
{
	const struct stat_line *line = &report->lines[index];
	const char *name = report->events.at[index].name;
	double count = mean(&line->count), task_ns = mean_of(report, "task-clock");
	double divisor = mean_of(report, event_divisor(name));
	struct stat_row row = { "", "", name, "", "", "", "", 0, 100 };

	if (report->errs[index]) {
		row.value = mem_printf("<%s>", event_status(report->errs[index]));
		return row;
	}
	row.value = mem_printf("%.0f", count);
	row.spread = spread(&line->count);
	row.running_ns = line->running / line->count.nr;
	row.share = fmin(100 * line->running / line->enabled, 100);
	if (strstr(name, "-clock")) {
		row.value = mem_printf("%.2f", count / 1e6);
		row.unit = "msec";
		row.rate = mem_printf("%.3f", count / mean(&report->wall));
		row.rate_unit = "CPUs utilized";
		return row;
	}
	if (line->user_only)
		row.name = mem_printf("%s:u", name);
	if (task_ns)
		set_rate(&row, count / task_ns * 1e9);
	if (divisor && strcmp(name, "instructions"))
		row.ratio = mem_printf("  %.3g%% missed", 100 * count / divisor);
	else if (divisor)
		row.ratio = mem_printf("  %.2f a cycle", count / divisor);
	return row;
}

static void print_fields(FILE *out, const struct stat_row *row, const char *sep, bool repeated)
{
	fprintf(out, "%s%s%s%s%s%s%s%s%.0f%s%.2f%s%s%s%s\n", row->value, sep, row->unit, sep,
		row->name, repeated ? sep : "", repeated ? row->spread : "", sep,
		row->running_ns, sep, row->share, sep, row->rate, sep, row->rate_unit);
}

static void print_line(FILE *out, const struct stat_row *row, bool repeated)
{
	char *line = mem_printf("%16s %-4s %-18s", row->value, row->unit, row->name);

	if (*row->rate)
		mem_join(&line, " ", "# %7s %-5s%s", row->rate, row->rate_unit, row->ratio);
	if (repeated && *row->spread)
		mem_join(&line, "  ", "(+- %s)", row->spread);
	if (row->share < 99.995)
		mem_join(&line, "  ", "(scaled from %.2f%%)", row->share);
	fprintf(out, "%*s%s\n", (int)strspn(line, " "), "", trim(line));
}

void print_stat(FILE *out, const struct stat_report *report, size_t nr, char **command,
		const char *separator)
{
	double wall_ns = mean(&report->wall);
	bool repeated = report->wall.nr > 1;
	char *title = NULL;
	size_t i;

	if (separator && !strcmp(separator, "\\t"))
		separator = "\t";
	for (; *command; command++)
		mem_join(&title, " ", "%s", *command);
	if (!separator)
		fprintf(out, "\n Counts for '%s'%s:\n\n", printable(title),
			repeated ? mem_printf(" (%.0f runs)", report->wall.nr) : "");
	for (i = 0; i < nr; i++) {
		struct stat_row row = row_of(report, i);

		if (separator)
			print_fields(out, &row, separator, repeated);
		else
			print_line(out, &row, repeated);
	}

	if (separator)
		print_fields(out,
			     &(struct stat_row){ mem_printf("%.0f", wall_ns), "ns", "duration_time",
						 spread(&report->wall), "", "", "", wall_ns, 100 },
			     separator, repeated);
	else
		fprintf(out, "\n%16.6f seconds time elapsed%s\n", wall_ns / 1e9,
			repeated ? mem_printf("  (+- %s)", spread(&report->wall)) : "");
}
