// SPDX-License-Identifier: GPL-2.0-only
#include "base/interrupt.h"
#include "base/memory.h"
#include "run/checks.h"

/* Checks are not cut short by a small budget, but no variant's may take longer than this. */
#define LEAST_ALLOWANCE_NS	(2ULL * KB_MAX_OP_NS)

/* The check of one variant on one cell, in all of its arms. */
struct check {
	struct side *side;
	struct tracks *tracks;
	struct track *track;
	struct kb_order order;
	struct kb_reply reply;
	/* The first error, after which nothing more is asked. */
	int err;
};

/* Check @arm on at most @nr inputs, or on all if that is 0. */
static struct kb_answers ask(struct check *check, enum arm arm, u32 nr)
{
	struct job job = track_job(check->track);
	struct kb_reply *reply = &check->reply;

	if (check->err)
		return (struct kb_answers){};
	check->order.copy = arm * check->track->series.nr_placements;
	check->order.check_ops = nr;
	check->err = check->side->run(check->side, &job, &check->order, reply);
	if (interrupted())
		check->err = -EINTR;
	else if (check->err)
		tracks_take_error(check->tracks, check->track, arm, check->err, reply->why);
	if (check->err)
		return (struct kb_answers){};
	/* Only a KBENCH body says more than its checksum. */
	return reply->answers.nr ? reply->answers : (struct kb_answers){ .hash = reply->checksum };
}

/*
 * A hash is of all inputs so far, so bisection finds the first on which two arms differ.
 * Returns whether @before and @after now end with that input.
 */
static bool find_difference(struct check *check, struct kb_answers *before,
			    struct kb_answers *after)
{
	u32 equal = 0;

	while (equal + 1 < before->nr) {
		/* Most differences show at once, so the search gallops from the start. */
		u32 nr = min_t(u32, 2 * equal + 1, (equal + before->nr) / 2);
		struct kb_answers old = ask(check, ARM_BEFORE, nr), new = ask(check, ARM_AFTER, nr);

		if (old.nr != nr || new.nr != nr)
			break;
		if (old.hash == new.hash) {
			equal = nr;
		} else {
			*before = old;
			*after = new;
		}
	}
	return equal + 1 == before->nr;
}

static const char *describe_difference(struct kb_answers before, struct kb_answers after)
{
	char *text;

	if (before.last != after.last)
		text = mem_printf("it answers %llu where the code before the change answers %llu",
				  after.last, before.last);
	else
		text = mem_copy(after.unsteady ? "after the change, one input gives two answers" :
				"one of its answers differs from that before the change");
	if (before.input)
		mem_join(&text, "; ", "kb_any() first gave %llu", before.input);
	return text;
}

/* A difference counts only if the control repeats the first arm's answers. */
static void judge_difference(struct check *check, struct kb_answers before, struct kb_answers after)
{
	struct track *track = check->track;
	bool found = find_difference(check, &before, &after);
	struct kb_answers control =
		ask(check, track->series.nr_arms > ARM_CONTROL ? ARM_CONTROL : ARM_BEFORE,
		    before.nr);

	if (check->err)
		return;
	if (control.hash != before.hash)
		track_doubt_answers(track, false);
	else
		tracks_take_error(check->tracks, track, ARM_AFTER, -EBADMSG,
				  found ? describe_difference(before, after) :
					  "its answer differs from the answer before the change");
}

/* A slow arm answers fewer inputs in its time, so the two are compared on those both reached. */
static void compare_arms(struct check *check, struct kb_answers before)
{
	struct kb_answers after = ask(check, ARM_AFTER, before.cut_short ? before.nr : 0);
	struct track *track = check->track;
	bool cut_short = before.cut_short || after.cut_short;

	if (!check->err)
		result_absorb(&track->results[ARM_AFTER], &check->reply, true);
	/* Each turn lowers the larger count, and an error makes it 0. */
	while (!before.unsteady && before.nr != after.nr && before.nr && after.nr) {
		if (before.nr > after.nr)
			before = ask(check, ARM_BEFORE, after.nr);
		else
			after = ask(check, ARM_AFTER, before.nr);
	}
	if (check->err)
		return;
	if (before.unsteady)
		track_doubt_answers(track, false);
	else if (before.hash != after.hash)
		judge_difference(check, before, after);
	else if (cut_short && before.hash)
		track_doubt_answers(track, true);
}

int checks_run_one(struct side *side, struct tracks *tracks, struct track *track,
		   struct kb_order order)
{
	struct check check = { .side = side, .tracks = tracks, .track = track, .order = order };
	struct kb_answers before;

	if (track->omitted)
		return 0;
	check.order.check = true;
	before = ask(&check, ARM_BEFORE, 0);
	if (check.err)
		return check.err;
	/* The control is the same code. */
	for_each_in(result, track->results, track->series.nr_arms)
		result_absorb(result, &check.reply, true);
	tracks_take_answer(tracks, track, &check.reply);
	if (track->series.nr_arms > 1 && !track->omitted)
		compare_arms(&check, before);
	return check.err;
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
		err = checks_run_one(side, &corners, corner, order);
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
			checks_run_one(side, timed, track,
				       (struct kb_order){ .seed = policy->seed });

	/* A change that breaks one answer gets no timing at all. */
	if (!has_wrong_arm(timed, report))
		return;
	for_each_track(track, timed) {
		track->silent |= !track->omitted;
		track->omitted = track->omitted ?: track->results;
	}
}
