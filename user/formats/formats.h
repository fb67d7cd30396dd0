/* SPDX-License-Identifier: GPL-2.0-only */
/* Formats read results and never measure. They know parameters, but no suite. */
#ifndef KBENCH_FORMATS_H
#define KBENCH_FORMATS_H

#include "measure/compare.h"

#define FORMAT_NAMES	"table,json,csv,ktap,lava,benchstat,perf,html"
#define FILE_VERSION	1
#define MAX_FILE_BYTES	(256 << 20)

struct view {
	/* One, but for the formats that take several. */
	struct reports reports;
	/* If @reports were judged against a baseline. */
	const struct comparison *comparison;
	/* The verdicts are wanted without the results. */
	bool only_comparison;
};

struct format {
	/* Returns an exit status, with a failure() if it is not EXIT_OK. */
	int (*print)(FILE *out, const struct view *view);
	bool takes_several;
};

/* NULL, with a failure(), for an unknown name. */
const struct format *format_find(const char *name);

int print_table(FILE *out, const struct view *view);
int print_json(FILE *out, const struct view *view);
int print_csv(FILE *out, const struct view *view);
int print_ktap(FILE *out, const struct view *view);
int print_lava(FILE *out, const struct view *view);
int print_benchstat(FILE *out, const struct view *view);
int print_perf(FILE *out, const struct view *view);
int print_html(FILE *out, const struct view *view);

void print_comparison(FILE *out, const struct comparison *comparison);
void print_comparison_summary(FILE *out, const struct comparison *comparison);
/* The facts alone, as "kbench info" gives them. */
void print_json_fields(FILE *out, const struct fields *fields);

/* An error leaves a failure(), which does not name the file. */
int report_parse(const char *text, size_t size, struct report *report);
int report_load(const char *path, struct report *report);

/* text.c */
/* About three digits, and at most five characters. */
const char *text_figure(double value);
/* 4096 gives "4K", and 4097 itself. */
const char *text_size(double value);
const char *text_param(const struct field *field);
/* Fold one paragraph; later lines start with @indent. */
__printf(4, 5) void text_wrap(FILE *out, int width, const char *indent, const char *format, ...);

#endif /* KBENCH_FORMATS_H */
