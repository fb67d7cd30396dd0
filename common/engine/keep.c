// SPDX-License-Identifier: GPL-2.0-only
/* The inputs that a session keeps from one request to the next. */
#include "internal.h"

/* Each arm and placement has its own copy of a suite, under the same name. */
static bool serves(const struct kb_suite *maker, const struct kb_suite *suite)
{
	return maker == suite || (maker && suite->plain_input && !strcmp(maker->name, suite->name));
}

static bool holds(const struct kb_input *in, const struct kb_suite *suite,
		  const struct kb_cell *cell, const struct kb_order *order)
{
	return serves(in->suite, suite) && in->seed == order->seed && in->corner == order->corner &&
	       (in->replica == order->replica || in->reusable) &&
	       in->cell.nr_pairs == cell->nr_pairs &&
	       !memcmp(in->cell.param, cell->param, sizeof(cell->param)) &&
	       (!cell->nr_pairs ||
		!memcmp(in->cell.pairs, cell->pairs, cell->nr_pairs * sizeof(*cell->pairs)));
}

static void discard(struct kb_input *in, bool ready)
{
	if (ready)
		kb_input_tear_down(in);
	if (in->cell.nr_pairs)
		kb_side_free((void *)in->cell.pairs, in->cell.nr_pairs * sizeof(struct kb_pair),
			     KB_HEAP);
	memset(in, 0, sizeof(*in));
}

static void drop_current(struct kb_session *session)
{
	discard(&session->in, session->ready);
	session->ready = false;
	session->prepared = NULL;
	session->variant = NULL;
}

void kb_session_drop(struct kb_session *session)
{
	drop_current(session);
	discard(&session->parked, session->parked.suite);
	kb_cold_free(session);
	if (session->arm)
		session->arm->release();
	session->arm = NULL;
}

int kb_session_set_up(struct kb_session *session)
{
	int err = kb_input_set_up(&session->in, !session->ready, session->wanted);

	session->ready = !err;
	session->prepared = err ? NULL : session->wanted;
	session->variant = NULL;
	return err;
}

/* Put the current input aside if it is reusable, and begin one for @cell. */
static int replace(struct kb_session *session, const struct kb_suite *suite, struct kb_cell cell,
		   const struct kb_order *order)
{
	size_t bytes = cell.nr_pairs * sizeof(*cell.pairs);
	void *copy;
	int err;

	if (holds(&session->parked, suite, &cell, order)) {
		drop_current(session);
		session->in = session->parked;
		session->ready = true;
		memset(&session->parked, 0, sizeof(session->parked));
		return 0;
	}
	if (session->ready && session->in.reusable) {
		discard(&session->parked, session->parked.suite);
		session->parked = session->in;
		memset(&session->in, 0, sizeof(session->in));
		session->ready = false;
	}
	drop_current(session);

	/* The input outlives the request, so it needs its own copy of the mask or mix. */
	if (bytes) {
		copy = kb_side_alloc(bytes, KB_HEAP, &err);
		if (!copy)
			return err;
		cell.pairs = memcpy(copy, cell.pairs, bytes);
	}
	kb_input_init(&session->in, suite, &cell, order);
	return 0;
}

/* Make the session's input that of @cell, ready for @variant. */
int kb_session_prepare(struct kb_session *session, const struct kb_suite *suite,
		       const struct kb_variant *variant, const struct kb_cell *cell,
		       const struct kb_order *order)
{
	int err = 0;

	if (session->arm && (!suite->arm || suite->arm->release != session->arm->release))
		kb_session_drop(session);
	session->arm = suite->arm;
	if (!holds(&session->in, suite, cell, order))
		err = replace(session, suite, *cell, order);
	if (!err)
		session->in.suite = suite;
	if (!err && session->variant != variant)
		err = kb_refuse_by_estimate(session, variant, order);
	if (err || (session->ready && (!variant->setup || session->prepared == variant)))
		return err;
	session->wanted = variant;
	return session->set_up ? session->set_up(session) : kb_session_set_up(session);
}
