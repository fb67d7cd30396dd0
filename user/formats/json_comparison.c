// SPDX-License-Identifier: GPL-2.0-only
/* A comparison as JSON. */
#include "formats/json.h"
#include "parse/parse.h"

static json_t *change_json(const struct change *change)
{
	json_t *object = json_of_identity(change->result);

	if (change->ratio) {
		json_set_real(object, "before", change->before);
		json_set_real(object, "after", change->after);
		json_set_real(object, "change", 100 * (change->ratio - 1));
		json_set_real(object, "change_low", 100 * (change->low - 1));
		json_set_real(object, "change_high", 100 * (change->high - 1));
	}
	json_set_text(object, "verdict", name_at(VERDICT_NAMES, change->verdict));
	json_set_text(object, "reason", change->reason);
	return object;
}

void json_put_comparison(FILE *out, const struct comparison *c)
{
	int verdict;

	json_put(out, ",\n\"comparison\": {\"metric\": ", json_string(c->metric));
	json_put(out, ", \"threshold\": ", json_real(100 * c->threshold));
	json_put(out, ", \"scatter\": ", json_real(100 * c->scatter));
	fprintf(out, ", \"status\": %d, \"judged\": %zu", comparison_status(c),
		comparison_judged(c));
	for (verdict = 0; verdict < NR_VERDICTS; verdict++)
		fprintf(out, ", \"%s\": %zu", name_at(VERDICT_NAMES, verdict),
			c->verdicts[verdict]);
	json_put(out, ",\n\"differences\": ", json_of_fields(&c->differences));
	json_put(out, ",\n\"unjudged\": ", json_of_fields(&c->unjudged));
	json_put_list(out, "results", each, c->changes, c->nr, change_json(each));
	json_put_list(out, "only_before", each, c->only_before.at, c->only_before.nr,
		      json_of_identity(*each));
	json_put_list(out, "only_after", each, c->only_after.at, c->only_after.nr,
		      json_of_identity(*each));
	json_put_list(out, "failed", each, c->failed.at, c->failed.nr, json_of_omitted(*each));
	fputs("}", out);
}
