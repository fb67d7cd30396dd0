// SPDX-License-Identifier: GPL-2.0-only
#include "base/interrupt.h"
#include "base/memory.h"
#include "measure/checks.h"

/* Checks are not cut short by a small budget, but no variant's may take longer than this. */
#define LEAST_ALLOWANCE_NS	(2ULL * KB_MAX_OP_NS)

static void check(struct side *side, struct tracks *tracks, struct track *track,
		  struct kb_order order)
{
	struct job job = track_job(track);
	struct kb_reply reply;
	u32 arm;
	int err;

	order.check = true;
	for (arm = 0; arm < track->series.nr_arms && !track->omitted; arm++) {
		order.copy = arm * track->series.nr_placements;
		err = side->run(side, &job, &order, &reply);
		if (interrupted())
			return;
		if (err) {
			tracks_take_error(tracks, track, arm, err, reply.why);
		} else {
			result_absorb(&track->results[arm], &reply, true);
			tracks_take_answer(tracks, track, arm, &reply);
		}
	}
}

/* The time that the checks of one variant have taken. */
struct account {
	const struct variant *variant;
	u64 ns;
};

struct accounts {
	struct account *at;
	size_t nr;
};

static u64 charge(struct accounts *accounts, const struct variant *variant, u64 ns)
{
	for_each_in(account, accounts->at, accounts->nr)
		if (account->variant == variant)
			return account->ns += ns;
	*mem_push(accounts->at, accounts->nr) = (struct account){ .variant = variant, .ns = ns };
	return ns;
}

static bool is_timed(const struct tracks *timed, const struct variant *variant)
{
	for_each_track(track, timed)
		if (track->item->variant == variant && !track->omitted)
			return true;
	return false;
}

/* A corner that this side cannot run says nothing against the variant. */
static bool condemns(const struct track *corner)
{
	return corner->omitted && !corner->silent && corner->omitted->omission != OMITTED_SKIPPED;
}

static void check_corners(struct side *side, const struct plan *plan, const struct policy *policy,
			  struct tracks *timed, struct report *report)
{
	struct tracks corners = tracks_start(side, plan->corners, plan->nr_corners, NULL);
	u64 allowance = max_t(u64, policy->budget_ns, LEAST_ALLOWANCE_NS), began = side->now_ns();
	struct accounts accounts = {};

	for_each_track(corner, &corners) {
		const struct variant *variant = corner->item->variant;
		u64 now;

		if (corner->omitted || interrupted())
			continue;
		check(side, &corners, corner,
		      (struct kb_order){ .seed = policy->seed, .corner = true });
		now = side->now_ns();
		if (charge(&accounts, variant, now - began) > allowance && !condemns(corner) &&
		    policy->quality != QUALITY_EMULATED)
			track_omit(corner, 0, OMITTED_NO_TIME,
				   mem_printf("%s is too slow to be checked within --max-time",
					      variant->name));
		began = now;
		if (!condemns(corner))
			continue;
		if (is_timed(timed, variant))
			*mem_push(report->omitted, report->nr_omitted) = *corner->omitted;
		tracks_omit_variant(timed, corner);
		tracks_omit_variant(&corners, corner);
	}
	for_each_track(corner, &corners)
		mem_free(corner->results);
	mem_free(corners.at);
	mem_free(accounts.at);
}

static bool has_wrong_arm(const struct tracks *timed, const struct report *report)
{
	for_each_omitted(result, report)
		if (result->arm && result->omission == OMITTED_WRONG)
			return true;
	for_each_track(track, timed)
		if (track->omitted && !track->silent && track->omitted->arm &&
		    track->omitted->omission == OMITTED_WRONG)
			return true;
	return false;
}

void checks_run(struct side *side, const struct plan *plan, const struct policy *policy,
		struct tracks *timed, struct report *report)
{
	u64 start = side->now_ns();

	check_corners(side, plan, policy, timed, report);
	for_each_track(track, timed)
		if (track->series.nr_arms > 1 && !interrupted() &&
		    side->now_ns() - start < max_t(u64, policy->budget_ns, LEAST_ALLOWANCE_NS))
			check(side, timed, track, (struct kb_order){ .seed = policy->seed });

	/* A change that breaks one answer gets no timing at all. */
	if (!has_wrong_arm(timed, report))
		return;
	for_each_track(track, timed) {
		track->silent |= !track->omitted;
		track->omitted = track->omitted ?: track->results;
	}
}
