// SPDX-License-Identifier: GPL-2.0-only
/* One request from end to end: vet it, find or build its input, check, sample. */
#include "internal.h"

static int explain(struct kb_reply *reply, int err, const char *subject, const char *why)
{
	snprintf(reply->why, sizeof(reply->why), "%s%s", subject, why);
	return err;
}

static bool is_allowed(const struct kb_param *param, u64 value)
{
	const char *name = param->names;
	u64 n;

	if (value == KB_UNSET)
		return param->optional;
	for (n = 0; name && param->kind != KBENCH_KIND_CHOICE; n++) {
		if (value == KB_NAMED(n))
			return true;
		name = strchr(name + 1, ',');
	}
	return value >= param->min && value <= param->max;
}

static int resolve(const struct kb_suite *suite, struct kb_cell *cell, struct kb_reply *reply)
{
	const char *why = "";
	bool takes_pairs = false;
	unsigned int i;
	int err;

	for (i = 0; i < suite->nr_params; i++) {
		const struct kb_param *param = &suite->params[i];

		if (!is_allowed(param, cell->param[i]))
			return explain(reply, -EINVAL, param->name, " is missing or out of range");
		if (param->kind == KBENCH_KIND_MASK || param->kind == KBENCH_KIND_SIZES) {
			cell->param[i] = KB_UNSET;
			takes_pairs = true;
		}
	}
	for (; i < KBENCH_MAX_PARAMS; i++)
		cell->param[i] = KB_UNSET;
	if (cell->nr_pairs && !(takes_pairs && suite->resolve))
		return explain(reply, -EINVAL, suite->name, " takes no mask or mix");

	err = suite->resolve ? suite->resolve(cell, &why) : 0;
	memcpy(reply->param, cell->param, sizeof(reply->param));
	return err ? explain(reply, err, "", why) : 0;
}

static bool holds(const struct kb_session *session, const struct kb_suite *suite,
		  const struct kb_cell *cell, const struct kb_order *order)
{
	const struct kb_input *in = &session->in;

	return session->suite == suite && in->seed == order->seed &&
	       in->replica == order->replica && in->cell.nr_pairs == cell->nr_pairs &&
	       !memcmp(in->cell.param, cell->param, sizeof(cell->param)) &&
	       (!cell->nr_pairs ||
		!memcmp(in->cell.pairs, cell->pairs, cell->nr_pairs * sizeof(*cell->pairs)));
}

void kb_session_drop(struct kb_session *session)
{
	kb_input_free(&session->in);
	session->suite = NULL;
	session->variant = NULL;
}

/* Nothing can cut an operation short, so try a small one before a large one. */
static int refuse_if_slow(const struct kb_clock *clock, const struct kb_suite *suite,
			  const struct kb_variant *variant, const struct kb_cell *cell,
			  const struct kb_order *order)
{
	struct kb_cell small = *cell;
	u64 factor = suite->shrink ? suite->shrink(&small) : 1, ticks = U64_MAX;
	struct kb_input in;
	int try, err;

	if (factor <= 1 || (variant->fits && !variant->fits(&small)))
		return 0;
	err = kb_input_build(&in, suite, &small, order);
	if (err)
		return err;

	err = variant->enter ? variant->enter(&in) : 0;
	if (err)
		goto out;
	for (try = 0; try < 3; try++)
		ticks = min_t(u64, ticks, kb_time_ops(&in, variant, in.lap));
	err = variant->leave ? variant->leave(&in) : 0;
	if (!err && ticks > div64_u64(kb_ns_to_ticks(clock, KB_MAX_OP_NS), factor))
		err = -E2BIG;
out:
	kb_input_free(&in);
	return err;
}

static int prepare(struct kb_session *session, const struct kb_suite *suite,
		   const struct kb_variant *variant, const struct kb_cell *cell,
		   const struct kb_order *order)
{
	int err = session->clock.khz ? 0 : kb_clock_calibrate(&session->clock);

	if (err)
		return err;
	if (!holds(session, suite, cell, order))
		kb_session_drop(session);
	/* The tool's own operations end with its process. */
	if (KB_IN_KERNEL && session->variant != variant) {
		err = refuse_if_slow(&session->clock, suite, variant, cell, order);
		if (err)
			return err;
	}
	if (session->suite)
		return 0;
	err = kb_input_build(&session->in, suite, cell, order);
	if (!err)
		session->suite = suite;
	return err;
}

static int measure(struct kb_session *session, const struct kb_variant *variant,
		   const struct kb_order *order, struct kb_reply *reply)
{
	int err = variant->enter ? variant->enter(&session->in) : 0, left;

	if (err)
		return err;
	if (session->in.stir)
		session->in.stir(&session->in, variant);
	err = kb_size_sample(session, variant, order);
	if (!err) {
		reply->ops = session->ops;
		err = order->nr_events ? kb_take_counts(session, order, reply) :
					 kb_take_samples(session, order, reply);
	}
	left = variant->leave ? variant->leave(&session->in) : 0;
	return err ?: left;
}

static int explain_errno(struct kb_reply *reply, int err)
{
	static const struct {
		int err;
		const char *why;
	} reasons[] = {
		{ -EBADMSG, "its answer differs from the reference" },
		{ -E2BIG, "one operation would hold the CPU for over a second" },
		{ -ENOMEM, "not enough free memory for its buffers" },
		{ -EOPNOTSUPP, "no huge pages can be had" },
	};
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i].err == err)
			explain(reply, err, "", reasons[i].why);
	return err;
}

int kb_engine_run(struct kb_session *session, const struct kb_suite *suite,
		  const struct kb_variant *variant, const struct kb_cell *asked,
		  const struct kb_order *order, struct kb_reply *reply)
{
	struct kb_cell cell = *asked;
	const char *missing;
	int err;

	memset(reply, 0, sizeof(*reply));
	err = resolve(suite, &cell, reply);
	if (err)
		return err;
	if (variant->fits && !variant->fits(&cell))
		return explain(reply, -ENOEXEC, variant->name, " does not apply to these values");
	if (!order->nr_samples && !order->check)
		return 0;
	missing = variant->missing ? variant->missing() : NULL;
	if (missing)
		return explain(reply, -EOPNOTSUPP, "", missing);

	err = prepare(session, suite, variant, &cell, order);
	reply->clock = session->clock;
	if (!err && order->check)
		err = suite->check(&session->in, variant, &reply->checksum);
	if (!err && order->nr_samples)
		err = measure(session, variant, order, reply);

	reply->bytes = session->in.bytes;
	reply->footprint = session->in.footprint;
	/* A wrong variant may have spoilt the input for the next. */
	if (err)
		kb_session_drop(session);
	return explain_errno(reply, err);
}
