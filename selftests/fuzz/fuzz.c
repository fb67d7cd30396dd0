// SPDX-License-Identifier: GPL-2.0-only
/* One libFuzzer target for all of our parsers. The first byte says which. */
#include <stdlib.h>
#include "base/message.h"
#include "input/parse.h"
#include "report/formats.h"
#include "result/load.h"
#include "run/sides/protocol.h"

static void fuzz_list(const char *text)
{
	static const struct kb_param params[] = {
		{ .max = U64_MAX, .names = "all" },
		{ .kind = KBENCH_KIND_PERCENT, .max = 100 * KB_PERCENT },
		{ .kind = KBENCH_KIND_CHOICE, .names = "a,b" },
	};
	struct values values;

	for_each_in(param, params, ARRAY_SIZE(params))
		parse_list(text, param, &(struct fields){}, &values);
}

/* Whatever is accepted must print in every format, and be read again. */
static void fuzz_report(const char *text)
{
	static int (*const formats[])(FILE *, const struct view *) = {
		print_table, print_csv, print_ktap, print_lava, print_benchstat, print_perf,
	};
	struct comparison comparison = { .metric = "ns", .threshold = 0.02 };
	struct report report;
	struct view view = { { &report, 1 }, &comparison };
	size_t size;
	char *again;
	FILE *out;

	if (load_text(mem_copy(text), strlen(text), &report))
		return;
	compare(&view.reports, &view.reports, &comparison);
	out = fopen("/dev/null", "w");
	for_each_in(format, formats, ARRAY_SIZE(formats))
		(*format)(out, &view);
	fclose(out);

	out = open_memstream(&again, &size);
	print_json(out, &view);
	fclose(out);
	if (report_parse(again, size, &report)) {
		note("%s in %s", failure(), again);
		abort();
	}
	free(again);
}

static void fuzz_reply(const void *data, size_t size)
{
	struct suite suite = { .params = { { .name = "bits" } }, .nr_params = 1 };
	struct genl genl = {};
	struct kb_reply reply;

	genl_decode(&genl, data, size, protocol_read_facts, &(struct fields){});
	genl_decode(&genl, data, size, protocol_read_suite, &(struct catalog){});
	genl_decode(&genl, data, size, protocol_read_run, &(struct run_reply){ &suite, &reply });
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = size ? mem_text((const char *)data + 1, size - 1) : NULL;
	struct pairs pairs;

	switch (size ? *data : 0) {
	case 'l':
		fuzz_list(text);
		break;
	case 'm':
		/* It is not to read whatever files it can spell. */
		if (!strchr(text, '@'))
			parse_mask(text, 64, &pairs);
		break;
	case 's':
		parse_sizes(text, &pairs);
		break;
	case 'r':
		fuzz_report(text);
		break;
	case 'n':
		fuzz_reply(text, size - 1);
		break;
	}
	mem_release();
	return 0;
}
