// SPDX-License-Identifier: GPL-2.0-only
/* Size a sample, warm up, and time batches of operations between probes. */
#include "internal.h"

/* Ends the search for a sample's size when a variant takes no time. */
#define MAX_OPS		(1U << 24)
/* A trial this long is not much changed by an interrupt. */
#define TRUSTED_NS	2000000
/* Resets are not timed, but they take time too. */
#define MAX_RESETS	64
#define WARM_NS		10000000
/* Two times agree if they differ by less than one part in this many. */
#define AGREEMENT	128
/* Only a sample this long is likely to be preempted every time. */
#define LONG_NS		100000

static noinline u64 time_call(struct kb_input *in, void (*run)(struct kb_input *, unsigned long),
			      unsigned long ops)
{
	bool counter = kb_side_has_counter();
	u64 start = kb_ticks(counter);

	run(in, ops);
	return kb_ticks_since(counter, start);
}

static void run_nothing(struct kb_input *in, unsigned long ops)
{
}

/* The result holds the cost of one reading of the clock, even if resets split the operations. */
u64 kb_time_ops(struct kb_input *in, const struct kb_variant *variant, unsigned long ops,
		const struct kb_clock *clock, bool mask)
{
	unsigned long part;
	u64 sum = 0, ticks;

	for (; (part = kb_input_reset(in, variant, ops)); ops -= part) {
		/* Only the operation is to be cold, and not the code that times it. */
		if (in->crowd)
			time_call(in, in->suite->empty ?: run_nothing, 1);
		if (mask)
			kb_side_mask();
		ticks = time_call(in, variant->run, part);
		if (mask)
			kb_side_unmask();
		sum += ticks;
		if (part < ops)
			sum -= min_t(u64, sum, clock->cost);
	}
	return sum;
}

static u32 most_ops(const struct kb_session *session)
{
	if (!session->variant->reset)
		return MAX_OPS;
	return min_t(u64, (u64)MAX_RESETS * session->in.max_ops, MAX_OPS);
}

/*
 * Find the operations that fill a sample. A trial can only read too long, so a
 * size stands once two trials in a row have reached the target. The two also serve
 * as warm-up: after only one, the branch predictor stays in a slower state for some scans.
 */
static int ramp(struct kb_session *session, u64 target, u64 *done)
{
	u64 trusted = kb_ns_to_ticks(&session->clock, TRUSTED_NS), ticks, last = 0, ops;
	u32 lap = session->in.lap, most = most_ops(session);
	bool counter = kb_side_has_counter();
	u64 start = kb_ticks(counter);
	int err;

	for (;;) {
		ticks = kb_time_ops(&session->in, session->variant, session->ops, &session->clock,
				    false);
		err = session->in.err ?: kbench_yield();
		if (err)
			return err;
		*done += session->ops;
		session->ticks = last ? min_t(u64, ticks, last) : ticks;

		if (session->ops >= most ||
		    (session->variant->reset && kb_ticks_since(counter, start) > trusted))
			return 0;
		if (ticks >= target - target / 4) {
			if (last || (ticks >= trusted && session->in.footprint >= BIT(20)))
				return 0;
			last = ticks;
			continue;
		}
		last = 0;
		ops = ticks > target / 16 ? div64_u64(session->ops * target, ticks) + 1 :
					    session->ops * 16ULL;
		session->ops = DIV_ROUND_UP((u32)min_t(u64, ops, most), lap) * lap;
	}
}

int kb_size_sample(struct kb_session *session, const struct kb_variant *variant,
		   const struct kb_order *order)
{
	const struct kb_clock *clock = &session->clock;
	u64 target = clamp_t(u64, kb_ns_to_ticks(clock, order->sample_ns), kb_clock_floor(clock),
			     kb_ns_to_ticks(clock, KBENCH_MAX_SAMPLE_NS));
	u64 done = 0, spent = 0, limit = kb_ns_to_ticks(clock, WARM_NS);
	u64 start_ns = variant->reset ? kb_side_ns() : 0;
	int err;

	/* The same long operation again: it is warm, and its cost is known. */
	if (session->variant == variant && session->ops == session->in.lap &&
	    session->ticks > limit)
		return 0;

	session->variant = variant;
	session->ops = session->in.lap;
	/* Warming makes operations cheaper, so the size is found afresh after it. */
	do {
		err = ramp(session, target ?: 1, &done);
		/* Count the last two trials, and one more tick in case the clock reads zero. */
		spent += 2 * session->ticks + 1;
	} while (!err && done < session->in.warm_ops && spent < limit &&
		 (!session->variant->reset || kb_side_ns() - start_ns < WARM_NS));
	return err;
}

static int wait_for_quiet(const struct kb_clock *clock, const struct kb_order *order,
			  u32 loops, u64 *patience, struct kb_probe *probe)
{
	int err;

	while (*patience && !kb_probe_reaches(probe, clock, order->min_rate)) {
		err = kbench_yield();
		if (err)
			return err;
		*probe = kb_probe(loops, order->probe_nops);
		/* At least a step, in case the clock stands still. */
		*patience -= clamp_t(u64, (u64)probe->latency + probe->throughput + probe->calls +
				     probe->window, min_t(u64, clock->step, *patience), *patience);
	}
	return 0;
}

static void take_masked(struct kb_session *session, struct kb_sample *sample,
			struct kb_reply *reply)
{
	sample->ticks =
		kb_time_ops(&session->in, session->variant, session->ops, &session->clock, true);
	sample->masked = true;
	reply->masked_ticks = max_t(u64, reply->masked_ticks, sample->ticks);
}

static void take_unmasked(struct kb_session *session, struct kb_sample *sample)
{
	bool watch = session->ticks > kb_ns_to_ticks(&session->clock, LONG_NS);
	unsigned long switches = watch ? kb_side_switches() : 0;
	u64 since = watch ? kb_side_run_ns() : 0;

	sample->ticks =
		kb_time_ops(&session->in, session->variant, session->ops, &session->clock, false);
	sample->preempted = watch && (kb_side_switches() != switches ||
				      kb_lost_much(&session->clock, sample->ticks, since));
}

static u64 time_empty_loop(struct kb_session *session)
{
	struct kb_input *in = &session->in;

	if (!in->suite->empty)
		return 0;
	return min_t(u64, time_call(in, in->suite->empty, session->ops),
		     time_call(in, in->suite->empty, session->ops));
}

void kb_probe_beside(const struct kb_clock *clock, bool with_nops, struct kb_reply *reply)
{
	u32 loops = kb_probe_size(clock, reply), i;

	for (i = 0; i < reply->nr_samples; i++) {
		reply->samples[i].before = kb_probe(loops, with_nops);
		reply->samples[i].after = kb_probe(loops, with_nops);
	}
}

static bool agree(u64 a, u64 b)
{
	return (a > b ? a - b : b - a) * AGREEMENT < a;
}

/* The median of three lies between two that agree, so on a quiet core the third adds nothing. */
static bool has_enough(const struct kb_clock *clock, const struct kb_order *order,
		       const struct kb_reply *reply)
{
	const struct kb_sample *two = reply->samples;

	if (order->nr_samples != 3 || reply->nr_samples != 2 || !order->min_rate)
		return reply->nr_samples >= order->nr_samples;
	return agree(two[0].ticks, two[1].ticks) &&
	       kb_probe_reaches(&two[0].before, clock, order->min_rate) &&
	       kb_probe_reaches(&two[0].after, clock, order->min_rate) &&
	       kb_probe_reaches(&two[1].after, clock, order->min_rate);
}

int kb_take_samples(struct kb_session *session, const struct kb_order *order,
		    struct kb_reply *reply)
{
	const struct kb_clock *clock = &session->clock;
	u64 mask_limit = kb_ns_to_ticks(clock, KB_MASK_NS);
	u64 patience = kb_ns_to_ticks(clock, order->wait_ns);
	bool counter = kb_side_has_counter();
	/* The size comes from our own trials, never from the request. */
	bool mask = order->mask_irqs && kb_side_can_mask() && !session->needs_irqs &&
		    session->ticks && session->ticks < mask_limit;
	u32 loops = kb_probe_size(clock, reply);
	struct kb_probe probe = kb_probe(loops, order->probe_nops);
	u64 start = kb_ticks(counter), next_ticks = session->ticks;
	u32 each = session->in.crowd ? 1 : session->ops;
	int err;

	do {
		struct kb_sample *sample = &reply->samples[reply->nr_samples];

		err = kbench_yield() ?: wait_for_quiet(clock, order, loops, &patience, &probe);
		if (err)
			return err;
		sample->before = probe;
		if (session->in_steps)
			err = kb_take_in_steps(session, order, reply->ops, each, sample);
		else if (mask)
			take_masked(session, sample, reply);
		else
			take_unmasked(session, sample);
		if (err || session->in.err)
			return err ?: session->in.err;
		/* Discard a probe: queued stores and evicted code would look like a sibling. */
		kb_probe(loops / 8, order->probe_nops);
		probe = kb_probe(loops, order->probe_nops);
		sample->after = probe;
		/* The trials misled us, so stop trusting them. */
		if (sample->ticks > 2 * mask_limit)
			mask = false;
		if (session->in_steps)
			next_ticks = sample->ticks;
		reply->nr_samples++;
	} while (!has_enough(clock, order, reply) &&
		 kb_ticks_since(counter, start) + next_ticks <
		 kb_ns_to_ticks(clock, KB_REQUEST_NS));
	reply->wait_ticks = kb_ns_to_ticks(clock, order->wait_ns) - patience;
	reply->empty_ticks = session->in_steps ? 0 : time_empty_loop(session);
	/* The cost of a reading follows the clock rate and the sibling, so take it afresh. */
	reply->clock.cost = kb_clock_cost(clock->step);
	return 0;
}
