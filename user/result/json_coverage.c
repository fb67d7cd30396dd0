// SPDX-License-Identifier: GPL-2.0-only
/* Read and write a patch's coverage, which is the key "patch" of a result file. */
#include "base/message.h"
#include "base/strings.h"
#include "input/parse.h"
#include "result/json.h"

json_t *json_of_edits(const struct coverage *coverage)
{
	json_t *edits = json_array();

	for_each_edit(edit, coverage)
		json_array_append_new(edits, json_pack("{s:s, s:s?, s:s}", "file", edit->file,
						       "function", edit->function, "state",
						       name_at(EDIT_STATE_NAMES, edit->state)));
	return edits;
}

void json_put_coverage(FILE *out, const struct coverage *coverage)
{
	if (coverage->nr_edits)
		json_put(out, ",\n\"patch\": ",
			 json_pack("{s:b, s:o, s:o, s:o}", "chosen", coverage->chosen,
				   "coverage", json_of_edits(coverage),
				   "doubts", json_of_fields(&coverage->doubts),
				   "notes", json_of_fields(&coverage->notes)));
}

static void read_sentences(json_t *object, struct fields *sentences)
{
	const char *name;
	json_t *value;

	json_object_foreach(object, name, value)
		fields_add_text(sentences, printable_copy(name), json_get_text(object, name) ?: "");
}

int json_read_coverage(json_t *patch, struct coverage *coverage)
{
	json_t *value;
	size_t i;

	json_array_foreach(json_object_get(patch, "coverage"), i, value) {
		const char *file = json_get_text(value, "file");
		int state = name_index(EDIT_STATE_NAMES, json_get_text(value, "state") ?: "");

		if (!file || state < 0)
			return fail(-EINVAL, "coverage[%zu] needs a file, and a state of %s", i,
				    EDIT_STATE_NAMES);
		*mem_push(coverage->edits, coverage->nr_edits) =
			(struct edit){ file, json_get_text(value, "function"), state };
	}
	coverage->chosen = json_is_true(json_object_get(patch, "chosen"));
	read_sentences(json_object_get(patch, "doubts"), &coverage->doubts);
	read_sentences(json_object_get(patch, "notes"), &coverage->notes);
	return 0;
}
