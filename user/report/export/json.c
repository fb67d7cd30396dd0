// SPDX-License-Identifier: GPL-2.0-only
/* Print the format "json": a result file, a comparison, or both in one. */
#include "base/message.h"
#include "report/formats.h"
#include "result/json.h"

static json_t *change_json(const struct change *change)
{
	json_t *object = json_of_identity(change->result);

	if (change->measured) {
		json_set_real(object, "before", change->before);
		json_set_real(object, "after", change->after);
	}
	if (change->ratio) {
		json_set_real(object, "change", 100 * (change->ratio - 1));
		json_set_real(object, "change_low", 100 * (change->low - 1));
		json_set_real(object, "change_high", 100 * (change->high - 1));
	}
	json_set_text(object, "verdict", verdict_name(change->verdict));
	json_set_text(object, "reason", change->reason);
	json_set_flag(object, "suspect", change->suspect);
	json_set_flag(object, "shared", change->shared);
	if (change->nr_placements) {
		json_set_real(object, "placement", 100 * change->placement);
		json_set_number(object, "placements", change->nr_placements);
	}
	if (change->ratios) {
		json_t *changes = json_array();

		for_each_in(ratio, change->ratios, change->nr_placements)
			json_array_append_new(changes, json_real(100 * (*ratio - 1)));
		json_object_set_new(object, "changes", changes);
	}
	return object;
}

static void json_put_comparison(FILE *out, const struct comparison *c)
{
	int verdict;

	json_put(out, ",\n\"comparison\": {\"metric\": ", json_string(c->metric));
	json_put(out, ", \"threshold\": ", json_real(100 * c->threshold));
	json_put(out, ", \"scatter\": ", json_real(100 * c->scatter));
	if (c->mean)
		json_put(out, ", \"mean\": ", json_real(100 * (c->mean - 1)));
	json_put(out, ", \"paired\": ", json_boolean(c->paired));
	fprintf(out, ", \"status\": %d, \"judged\": %zu", comparison_status(c),
		comparison_judged(c));
	for (verdict = 0; verdict < NR_VERDICTS; verdict++)
		fprintf(out, ", \"%s\": %zu", verdict_name(verdict), c->verdicts[verdict]);
	json_put(out, ",\n\"differences\": ", json_of_fields(&c->differences));
	json_put(out, ",\n\"unjudged\": ", json_of_fields(&c->unjudged));
	json_put(out, ",\n\"caveats\": ", json_of_fields(&c->caveats));
	json_put(out, ",\n\"labels\": ", json_of_fields(&c->after.at->labels));
	if (c->after.at->coverage.nr_edits)
		json_put(out, ",\n\"coverage\": ", json_of_edits(&c->after.at->coverage));
	json_put_list(out, "results", each, c->changes, c->nr, change_json(each));
	json_put_list(out, "only_before", each, c->only_before.at, c->only_before.nr,
		      json_of_identity(*each));
	json_put_list(out, "only_after", each, c->only_after.at, c->only_after.nr,
		      json_of_identity(*each));
	json_put_list(out, "lost", each, c->lost.at, c->lost.nr, json_of_omitted(*each));
	json_put_list(out, "failed", each, c->failed.at, c->failed.nr, json_of_omitted(*each));
	fputs("}", out);
}

int print_json(FILE *out, const struct view *view)
{
	fprintf(out, "{\"format\": \"kbench%s\", \"version\": %d",
		view->only_comparison ? "-comparison" : "", FILE_VERSION);
	if (!view->only_comparison)
		json_put_report(out, view->reports.at);
	if (view->comparison)
		json_put_comparison(out, view->comparison);
	fputs("}\n", out);
	return EXIT_OK;
}

void print_json_fields(FILE *out, const struct fields *fields)
{
	json_put(out, "{\"machine\": ", json_of_fields(fields));
	fputs("}\n", out);
}
