/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_ENGINE_INTERNAL_H
#define KBENCH_ENGINE_INTERNAL_H

#include <kbench/engine.h>

/* The shortest stretch that the clock times to within half a per cent. */
static inline u64 kb_clock_floor(const struct kb_clock *clock)
{
	return 200ULL * clock->step;
}

u32 kb_clock_cost(u32 step);

u32 kb_probe_size(const struct kb_clock *clock, struct kb_reply *reply);
struct kb_probe kb_probe(u32 loops, bool with_nops);
bool kb_probe_reaches(const struct kb_probe *probe, const struct kb_clock *clock, u32 rate);
bool kb_core_is_quiet(const struct kb_clock *clock, const struct kb_order *order,
		      const struct kb_probe *first);

void kb_input_init(struct kb_input *in, const struct kb_suite *suite, const struct kb_cell *cell,
		   const struct kb_order *order);
int kb_input_set_up(struct kb_input *in, bool whole, const struct kb_variant *variant);
void kb_input_tear_down(struct kb_input *in);
int kb_input_enter(struct kb_input *in, const struct kb_variant *variant);
int kb_input_leave(struct kb_input *in, const struct kb_variant *variant, int err);
unsigned long kb_input_reset(struct kb_input *in, const struct kb_variant *variant,
			     unsigned long ops);

int kb_session_prepare(struct kb_session *session, const struct kb_suite *suite,
		       const struct kb_variant *variant, const struct kb_cell *cell,
		       const struct kb_order *order);

u64 kb_time_ops(struct kb_input *in, const struct kb_variant *variant, unsigned long ops,
		const struct kb_clock *clock, bool mask);
int kb_size_sample(struct kb_session *session, const struct kb_variant *variant,
		   const struct kb_order *order);
int kb_take_samples(struct kb_session *session, const struct kb_order *order,
		    struct kb_reply *reply);
int kb_take_counts(struct kb_session *session, const struct kb_order *order,
		   struct kb_reply *reply);

bool kb_lost_much(const struct kb_clock *clock, u64 ticks, u64 since);
int kb_take_trace(struct kb_session *session, const struct kb_order *order, struct kb_reply *reply);
int kb_take_in_steps(struct kb_session *session, const struct kb_order *order, u32 ops, u32 each,
		     struct kb_sample *sample);
int kb_fix_sample(struct kb_session *session, const struct kb_order *order, u32 ops);

int kb_cold_begin(struct kb_session *session, const struct kb_order *order, u32 *ops);
void kb_evict(const struct kb_input *in);
void kb_cold_free(struct kb_session *session);

int kb_refuse_by_estimate(struct kb_session *session, const struct kb_variant *variant,
			  const struct kb_order *order);
int kb_refuse_by_trial(struct kb_session *session, const struct kb_variant *variant);
int kb_refuse_if_constant(struct kb_session *session);

#endif /* KBENCH_ENGINE_INTERNAL_H */
