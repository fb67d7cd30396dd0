// SPDX-License-Identifier: GPL-2.0-only
/* Count events over batches of operations, apart from any timing. */
#include "internal.h"

static void read_all(const struct kb_order *order, struct kb_reply *reply, u64 *counts)
{
	unsigned int i;

	for (i = 0; i < order->nr_events; i++) {
		struct kb_count *count = &reply->counts[i];

		if (!count->error)
			count->error = -kb_side_counter_read(i, &count->total);
		counts[i] = count->total;
	}
}

static void do_nothing(struct kb_input *in, unsigned long ops)
{
}

/* An empty sample takes this same path, so the path's own events cancel. */
static noinline void count_call(struct kb_input *in, void (*run)(struct kb_input *, unsigned long),
				unsigned long ops, const struct kb_order *order,
				struct kb_reply *reply, u64 *sums)
{
	u64 before[KBENCH_MAX_EVENTS], after[KBENCH_MAX_EVENTS];
	unsigned int i;

	kb_opaque(run);
	read_all(order, reply, before);
	run(in, ops);
	read_all(order, reply, after);
	for (i = 0; i < order->nr_events; i++)
		sums[i] += after[i] - before[i];
}

static int count_sample(struct kb_session *session, const struct kb_order *order,
			struct kb_reply *reply)
{
	u64 full[KBENCH_MAX_EVENTS] = {}, empty[KBENCH_MAX_EVENTS] = {};
	struct kb_input *in = &session->in;
	unsigned long left = session->ops, ops;
	unsigned int i;

	for (; (ops = kb_input_reset(in, session->variant, left)); left -= ops) {
		count_call(in, do_nothing, ops, order, reply, empty);
		count_call(in, session->variant->run, ops, order, reply, full);
	}
	for (i = 0; i < order->nr_events; i++) {
		reply->counts[i].empty[reply->nr_samples] = empty[i];
		reply->counts[i].full[reply->nr_samples] = full[i];
	}
	return in->err;
}

int kb_take_counts(struct kb_session *session, const struct kb_order *order,
		   struct kb_reply *reply)
{
	unsigned int i, opened = 0;
	u64 start;
	int err = 0;

	for (i = 0; i < order->nr_events; i++) {
		reply->counts[i].error = -kb_side_counter_open(i, &order->events[i]);
		if (!reply->counts[i].error)
			opened |= BIT(i);
	}

	start = kb_side_ns();
	do {
		if (opened)
			err = kbench_yield() ?: count_sample(session, order, reply);
		if (err || !opened)
			break;
	} while (++reply->nr_samples < order->nr_samples && kb_side_ns() - start < KB_REQUEST_NS);

	for (i = 0; i < order->nr_events; i++)
		if (opened & BIT(i))
			kb_side_counter_close(i);
	return err;
}
