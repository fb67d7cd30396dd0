// SPDX-License-Identifier: GPL-2.0-only
#include "base/memory.h"
#include "run/job.h"

static const char *const arms[] = {
	[ARM_BEFORE] = "before", [ARM_AFTER] = "after", [ARM_CONTROL] = "control",
};

/* The probes stand on one CPU, and say nothing of the others. */
static bool uses_other_cpus(const struct suite *suite, const struct kb_cell *cell)
{
	size_t i;

	for (i = 0; i < suite->nr_params; i++) {
		u32 role = suite->params[i].role;

		if (cell->param[i] != KB_UNSET &&
		    (role == KBENCH_ROLE_CPU ||
		     (role == KBENCH_ROLE_THREADS && cell->param[i] > 1)))
			return true;
	}
	return false;
}

static struct track start_track(const struct side *side, const struct suite *suite,
				const struct plan_item *item, const struct gate *gate)
{
	bool threaded = uses_other_cpus(item->cell->suite, &item->cell->cell);
	struct track track = {
		.item = item,
		.suite = suite,
		.series = {
			.gate = threaded ? NULL : gate,
			.threaded = threaded,
			.nr_arms = clamp_t(u32, suite->nr_arms, 1, ARRAY_SIZE(arms)),
			.nr_placements = suite->nr_placements ?: 1,
		},
	};
	u32 arm;

	mem_new(track.results, track.series.nr_arms);
	for (arm = 0; arm < track.series.nr_arms; arm++)
		track.results[arm] = (struct result){
			.suite = suite->name,
			.about = item->cell->suite,
			.side = side->name,
			.variant = item->variant->name,
			.task = item->variant->task ?: "",
			.params = item->cell->params,
			.arm = track.series.nr_arms > 1 ? arms[arm] : NULL,
		};
	return track;
}

static void find_rivals(struct tracks *tracks)
{
	struct track *first, *end, *track;

	for (first = tracks->at; first < tracks->at + tracks->nr; first = end) {
		for (end = first; end < tracks->at + tracks->nr; end++)
			if (end->item->cell != first->item->cell)
				break;
		for (track = first; track < end; track++) {
			track->rivals = first;
			track->nr_rivals = end - first;
		}
	}
}

struct tracks tracks_start(const struct side *side, const struct plan_item *items, size_t nr,
			   const struct gate *gate)
{
	struct tracks tracks = { .at = mem_alloc(nr, sizeof(*tracks.at)) };

	for_each_in(item, items, nr) {
		const struct suite *suite = catalog_find(&side->catalog, item->cell->suite->name);

		/* A variant that another side brought along is no business of this one. */
		if (catalog_variant(&side->catalog, item->cell->suite, item->variant->name))
			tracks.at[tracks.nr++] = start_track(side, suite, item, gate);
	}
	find_rivals(&tracks);

	for_each_track(track, &tracks) {
		const char *missing = suite_find(track->suite, track->item->variant->name)->missing;

		if (missing && !track->omitted) {
			tracks_take_error(&tracks, track, 0, -ENOENT, missing);
			track->omitted->params = (struct fields){};
		}
	}
	return tracks;
}

struct job track_job(const struct track *track)
{
	const struct plan_cell *cell = track->item->cell;

	return (struct job){ cell->suite, track->item->variant, &cell->cell };
}

void track_restart(struct track *track)
{
	series_clear(&track->series);
	track->nr_visits = 0;
	track->early_ns = 0;
	for_each_in(result, track->results, track->series.nr_arms) {
		result->operations = 0;
		result->nr_thread_replies = 0;
		result->thread_ns = NULL;
	}
}

void track_omit(struct track *track, u32 arm, enum omission omission, const char *reason)
{
	track->omitted = &track->results[arm];
	track->omitted->omission = omission;
	track->omitted->reason = mem_copy(reason);
}

void tracks_omit_variant(struct tracks *tracks, const struct track *named)
{
	for_each_track(track, tracks) {
		if (track != named && track->item->variant == named->item->variant) {
			track->omitted = track->results;
			track->silent = true;
		}
	}
}

void tracks_take_error(struct tracks *tracks, struct track *track, u32 arm, int err,
		       const char *why)
{
	bool is_skip = err == -EOPNOTSUPP || err == -E2BIG || err == -ENOEXEC;

	why = *why ? why : strerror(-err);
	/* It had its CPUs at first, so one went offline between two requests. */
	if (err == -EOPNOTSUPP && track->series.threaded && track->results->operations)
		is_skip = false;
	if (err == -EBADMSG || err == -ETIME || err == -ENOENT) {
		track_omit(track, arm, err == -EBADMSG ? OMITTED_WRONG :
			   err == -ETIME ? OMITTED_FAILED : OMITTED_SKIPPED, why);
		tracks_omit_variant(tracks, track);
	} else if (err == -ENOTCONN) {
		for_each_track(other, tracks)
			if (!other->omitted && !other->done)
				track_omit(other, 0, OMITTED_FAILED, why);
	} else {
		track_omit(track, arm, is_skip ? OMITTED_SKIPPED : OMITTED_FAILED, why);
	}
}

/* The first variant of the same task that gave an answer stands in for a reference. */
static const struct track *find_judge(const struct track *track)
{
	if (track->suite->answer != KBENCH_ANSWER_AGREED)
		return NULL;
	for_each_in(rival, track->rivals, track - track->rivals)
		if (rival->checksum && !rival->omitted &&
		    !strcmp(rival->results->task, track->results->task))
			return rival;
	return NULL;
}

void track_doubt_answers(struct track *track, bool compared)
{
	for_each_in(result, track->results, track->series.nr_arms) {
		/* Files are compared by their checksums, which must be of all inputs. */
		result->checksum = NULL;
		if (compared)
			result_add_caveat(result, "partly_checked",
					  "It is too slow for all inputs, so fewer were checked.");
		else
			result_add_caveat(result, "unchecked",
					  "Its answer to one input varies, so it was not checked.");
	}
}

void tracks_take_answer(struct tracks *tracks, struct track *track, const struct kb_reply *reply)
{
	const struct track *judge = find_judge(track);

	track->checksum = reply->checksum;
	track->checked = true;
	if (reply->answers.hash && (reply->answers.unsteady || reply->answers.cut_short))
		track_doubt_answers(track, !reply->answers.unsteady);
	if (judge && reply->checksum && reply->checksum != judge->checksum)
		tracks_take_error(tracks, track, 0, -EBADMSG,
				  mem_printf("its answer differs from that of %s",
					     judge->item->variant->name));
}
