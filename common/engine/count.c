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

/* An empty sample takes this same path, so the path's own events cancel. */
static noinline void count_ops(struct kb_session *session, const struct kb_order *order,
			       struct kb_reply *reply, unsigned long ops, u64 *counts)
{
	u64 before[KBENCH_MAX_EVENTS];
	unsigned int i;

	read_all(order, reply, before);
	session->variant->run(&session->in, ops);
	read_all(order, reply, counts);
	for (i = 0; i < order->nr_events; i++)
		counts[i] -= before[i];
}

int kb_take_counts(struct kb_session *session, const struct kb_order *order,
		   struct kb_reply *reply)
{
	u64 full[KBENCH_MAX_EVENTS], empty[KBENCH_MAX_EVENTS], start;
	unsigned int i, opened = 0;
	int err;

	for (i = 0; i < order->nr_events; i++) {
		reply->counts[i].error = -kb_side_counter_open(i, &order->events[i]);
		if (!reply->counts[i].error)
			opened |= BIT(i);
	}

	start = kb_side_ns();
	do {
		err = kbench_yield();
		if (err || !opened)
			break;
		count_ops(session, order, reply, 0, empty);
		count_ops(session, order, reply, session->ops, full);
		for (i = 0; i < order->nr_events; i++) {
			reply->counts[i].empty[reply->nr_samples] = empty[i];
			reply->counts[i].full[reply->nr_samples] = full[i];
		}
	} while (++reply->nr_samples < order->nr_samples && kb_side_ns() - start < KB_REQUEST_NS);

	for (i = 0; i < order->nr_events; i++)
		if (opened & BIT(i))
			kb_side_counter_close(i);
	return err;
}
