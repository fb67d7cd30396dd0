// SPDX-License-Identifier: GPL-2.0-only
/*
 * Push code and data out of this core's caches before each operation. An operation's addresses
 * are not known, so they are crowded out by other code and data, which works on any machine.
 * The shared last cache and the branch predictor keep what they hold.
 */
#include "internal.h"

/* Each is timed alone, and their sum averages the clock's steps out. */
#define COLD_OPS	8
/* A cold operation can take as little as this, so a coarser clock would mostly read zero. */
#define COARSEST_NS	100

/* 128 KiB of no-ops: twice the usual largest instruction cache, and more than any of uops. */
static noinline void run_other_code(void)
{
#if defined(__x86_64__)
	asm volatile(".fill 32768, 4, 0x00401f0f");
#elif defined(__i386__)
	asm volatile(".fill 131072, 1, 0x90");
#else
	asm volatile(".rept 32768\n\tnop\n\t.endr");
#endif
}

static void read_lines(const void *memory, size_t bytes)
{
	size_t at, line = min_t(size_t, KB_CACHE_LINE, 64);

	for (at = 0; at < bytes; at += line)
		kb_keep(((const u8 *)memory)[at] + 1);
}

/* The data comes second, since it pushes the code out of L2 too. */
void kb_evict(const struct kb_input *in)
{
	run_other_code();
	read_lines(in->crowd, in->crowd_bytes);
	/* This belongs to the engine, and not to the operation. */
	read_lines(in, sizeof(*in));
}

void kb_cold_free(struct kb_session *session)
{
	if (session->crowd)
		kb_side_free(session->crowd, session->crowd_bytes, KB_BASE_PAGES);
	session->crowd = NULL;
}

static int make_crowd(struct kb_session *session, u32 bytes)
{
	u32 at;
	int err;

	if (session->crowd && session->crowd_bytes == bytes)
		return 0;
	kb_cold_free(session);
	session->crowd = kb_side_alloc(bytes, KB_BASE_PAGES, &err);
	if (!session->crowd)
		return err;
	session->crowd_bytes = bytes;
	memset(session->crowd, 0, bytes);
	/* Pages that are equal could be merged into one, by the kernel or by its host. */
	for (at = 0; at + sizeof(at) <= bytes; at += KB_PAGE_SIZE)
		memcpy(session->crowd + at, &at, sizeof(at));
	return 0;
}

/* Make the operations of this request cold, and set *@ops to the number in a sample. */
int kb_cold_begin(struct kb_session *session, const struct kb_order *order, u32 *ops)
{
	const struct kb_clock *clock = &session->clock;
	struct kb_input *in = &session->in;
	int err;

	/* A step is at least what a reading costs, which comes off again. */
	if (clock->step > 2ULL * clock->cost + kb_ns_to_ticks(clock, COARSEST_NS) &&
	    !order->nr_events)
		return kbench_fail(in, -EOPNOTSUPP, "the clock is too coarse for one operation");
	if (in->lap > 1 && (in->suite->has_state || session->variant->has_state))
		return kbench_fail(in, -EOPNOTSUPP, "operations in a batch cannot each be cold");
	err = make_crowd(session, order->cold_bytes);
	if (err)
		return err;
	in->crowd = session->crowd;
	in->crowd_bytes = session->crowd_bytes;
	session->in_steps = true;
	*ops = min_t(u32, session->ops, DIV_ROUND_UP(COLD_OPS, in->lap) * in->lap);
	return 0;
}
