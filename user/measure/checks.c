// SPDX-License-Identifier: GPL-2.0-only
#include "base/interrupt.h"
#include "base/memory.h"
#include "measure/checks.h"

/* Checks are not cut short by a small budget, but no variant's may take longer than this. */
#define LEAST_ALLOWANCE_NS	(2ULL * KB_MAX_OP_NS)

static int check(struct side *side, struct tracks *tracks, struct track *track,
		 struct kb_order order)
{
	struct job job = track_job(track);
	struct kb_reply reply;
	int err = 0;
	u32 arm;

	order.check = true;
	for (arm = 0; arm < track->series.nr_arms && !track->omitted; arm++) {
		order.copy = arm * track->series.nr_placements;
		err = side->run(side, &job, &order, &reply);
		if (interrupted())
			return -EINTR;
		if (err) {
			tracks_take_error(tracks, track, arm, err, reply.why);
		} else {
			result_absorb(&track->results[arm], &reply, true);
			tracks_take_answer(tracks, track, arm, &reply);
		}
	}
	return err;
}

/* How the corners of one variant have gone so far. */
struct account {
	const struct variant *variant;
	u64 ns;
	bool passed_one;
};

struct accounts {
	struct account *at;
	size_t nr;
};

static struct account *find_account(struct accounts *accounts, const struct variant *variant)
{
	for_each_in(account, accounts->at, accounts->nr)
		if (account->variant == variant)
			return account;
	mem_push(accounts->at, accounts->nr)->variant = variant;
	return &accounts->at[accounts->nr - 1];
}

static u64 allowance_ns(const struct policy *policy)
{
	if (policy->quality == QUALITY_EMULATED)
		return U64_MAX;
	return max_t(u64, policy->budget_ns, LEAST_ALLOWANCE_NS);
}

static bool is_timed(const struct tracks *timed, const struct variant *variant)
{
	for_each_track(track, timed)
		if (track->item->variant == variant && !track->omitted)
			return true;
	return false;
}

/* Whether the variant is to be left out, for the reason that @corner then holds. */
static bool condemns(struct track *corner, int err, struct account *account, u64 allowance)
{
	account->passed_one |= !corner->omitted;
	if (corner->omitted && corner->omitted->omission != OMITTED_SKIPPED)
		return true;
	/* A corner that cannot run says nothing against the variant, unless none can. */
	if (err == -E2BIG && !account->passed_one && account->ns >= KB_MAX_OP_NS)
		return true;
	if (account->ns <= allowance)
		return false;
	track_omit(corner, 0, OMITTED_NO_TIME,
		   mem_printf("%s is too slow to be checked within --max-time",
			      account->variant->name));
	return true;
}

static void check_corners(struct side *side, const struct plan *plan, const struct policy *policy,
			  struct tracks *timed, struct report *report)
{
	struct tracks corners = tracks_start(side, plan->corners, plan->nr_corners, NULL);
	struct kb_order order = { .seed = policy->seed, .corner = true };
	struct accounts accounts = {};
	u64 last = side->now_ns();

	for_each_track(corner, &corners) {
		struct account *account = find_account(&accounts, corner->item->variant);
		u64 now;
		int err;

		if (corner->omitted || interrupted())
			continue;
		err = check(side, &corners, corner, order);
		now = side->now_ns();
		account->ns += now - last;
		last = now;
		if (!condemns(corner, err, account, allowance_ns(policy)))
			continue;
		if (is_timed(timed, account->variant))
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
		    side->now_ns() - start < allowance_ns(policy))
			check(side, timed, track, (struct kb_order){ .seed = policy->seed });

	/* A change that breaks one answer gets no timing at all. */
	if (!has_wrong_arm(timed, report))
		return;
	for_each_track(track, timed) {
		track->silent |= !track->omitted;
		track->omitted = track->omitted ?: track->results;
	}
}
