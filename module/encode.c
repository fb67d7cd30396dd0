// SPDX-License-Identifier: GPL-2.0-only
/* The attributes of the family's replies. */
#include <net/netlink.h>
#include "module.h"

/* Every set that holds a u64 has its pad first, but for a thread's. */
static int put_u64(struct sk_buff *skb, int type, u64 value)
{
	return nla_put_u64_64bit(skb, type, value, KBENCH_A_RUN_PAD);
}

static int put_text(struct sk_buff *skb, int type, const char *text)
{
	if (!text)
		return 0;
	/* An attribute's length would wrap unchecked. */
	return strlen(text) > S16_MAX ? -EMSGSIZE : nla_put_string(skb, type, text);
}

static int put_flag(struct sk_buff *skb, int type, bool on)
{
	return on ? nla_put_flag(skb, type) : 0;
}

/* A message that fails is dropped whole, so a nest needs no cancelling. */
static int end_nest(struct sk_buff *skb, struct nlattr *nest, bool failed)
{
	if (failed)
		return -EMSGSIZE;
	nla_nest_end(skb, nest);
	return 0;
}

static int put_value(struct sk_buff *skb, const char *name, u64 value)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_RUN_PARAM);

	return end_nest(skb, nest, !nest ||
			put_text(skb, KBENCH_A_PARAM_NAME, name) ||
			put_u64(skb, KBENCH_A_PARAM_VALUE, value));
}

static int put_sample(struct sk_buff *skb, const struct kb_sample *sample)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_RUN_SAMPLE);

	return end_nest(skb, nest, !nest ||
			put_u64(skb, KBENCH_A_SAMPLE_TICKS, sample->ticks) ||
			put_u64(skb, KBENCH_A_SAMPLE_HANDED_TICKS, sample->handed_ticks) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_LATENCY_BEFORE, sample->before.latency) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_THROUGHPUT_BEFORE,
				    sample->before.throughput) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_LATENCY_AFTER, sample->after.latency) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_THROUGHPUT_AFTER,
				    sample->after.throughput) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_CALLS_BEFORE, sample->before.calls) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_CALLS_AFTER, sample->after.calls) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_WINDOW_BEFORE, sample->before.window) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_WINDOW_AFTER, sample->after.window) ||
			put_flag(skb, KBENCH_A_SAMPLE_MASKED, sample->masked) ||
			put_flag(skb, KBENCH_A_SAMPLE_PREEMPTED, sample->preempted));
}

static int put_count(struct sk_buff *skb, const struct kb_count *count, u32 nr_samples)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_RUN_EVENT);
	bool failed = !nest || nla_put_u32(skb, KBENCH_A_EVENT_ERROR, count->error) ||
		      put_u64(skb, KBENCH_A_EVENT_TOTAL, count->total);
	u32 i;

	for (i = 0; i < nr_samples && !failed; i++)
		failed = put_u64(skb, KBENCH_A_EVENT_FULL, count->full[i]) ||
			 put_u64(skb, KBENCH_A_EVENT_EMPTY, count->empty[i]);
	return end_nest(skb, nest, failed);
}

static int put_thread(struct sk_buff *skb, const struct kb_thread *thread)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_RUN_THREAD);

	return end_nest(skb, nest, !nest ||
			nla_put_u32(skb, KBENCH_A_THREAD_CPU, thread->cpu) ||
			nla_put_u32(skb, KBENCH_A_THREAD_RATE, thread->rate) ||
			nla_put_u64_64bit(skb, KBENCH_A_THREAD_TICKS, thread->ticks,
					  KBENCH_A_THREAD_PAD));
}

static int put_answers(struct sk_buff *skb, const struct kb_answers *answers)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_RUN_ANSWERS);

	return end_nest(skb, nest, !nest ||
			nla_put_u32(skb, KBENCH_A_ANSWERS_NR, answers->nr) ||
			put_flag(skb, KBENCH_A_ANSWERS_CUT_SHORT, answers->cut_short) ||
			put_flag(skb, KBENCH_A_ANSWERS_UNSTEADY, answers->unsteady) ||
			put_u64(skb, KBENCH_A_ANSWERS_HASH, answers->hash) ||
			put_u64(skb, KBENCH_A_ANSWERS_LAST, answers->last) ||
			put_u64(skb, KBENCH_A_ANSWERS_INPUT, answers->input));
}

int kb_put_failure(struct sk_buff *skb, int err, const char *why)
{
	return nla_put_u32(skb, KBENCH_A_RUN_ERROR, -err) ?:
	       put_text(skb, KBENCH_A_RUN_REASON, why);
}

int kb_put_reply(struct sk_buff *skb, const struct kb_suite *suite, const struct kb_order *order,
		 const struct kb_reply *reply)
{
	int err = put_u64(skb, KBENCH_A_RUN_CHECKSUM, reply->checksum) ?:
		  put_u64(skb, KBENCH_A_RUN_BYTES, reply->bytes) ?:
		  put_u64(skb, KBENCH_A_RUN_FOOTPRINT, reply->footprint) ?:
		  put_u64(skb, KBENCH_A_RUN_WORK, reply->work) ?:
		  put_u64(skb, KBENCH_A_RUN_EMPTY_TICKS, reply->empty_ticks) ?:
		  put_u64(skb, KBENCH_A_RUN_COUNTED, reply->counted) ?:
		  put_u64(skb, KBENCH_A_RUN_COUNTED_OPS, reply->counted_ops) ?:
		  put_u64(skb, KBENCH_A_RUN_SETUP_TICKS, reply->setup_ticks) ?:
		  put_u64(skb, KBENCH_A_RUN_CHECK_TICKS, reply->check_ticks) ?:
		  put_u64(skb, KBENCH_A_RUN_WARM_TICKS, reply->warm_ticks) ?:
		  put_u64(skb, KBENCH_A_RUN_WAIT_TICKS, reply->wait_ticks) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_CLOCK_KHZ, reply->clock.khz) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_CLOCK_STEP, reply->clock.step) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_CLOCK_COST, reply->clock.cost) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_PROBE_CLOCKS, reply->probe_clocks) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_PROBE_SLOTS, reply->probe_slots) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_PROBE_CALLS, reply->probe_calls) ?:
		  put_u64(skb, KBENCH_A_RUN_MASKED_TICKS, reply->masked_ticks) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_OPS, reply->ops);
	u32 i;

	if (!err && reply->nr_trace)
		err = nla_put(skb, KBENCH_A_RUN_TRACE, reply->nr_trace * sizeof(*reply->trace),
			      reply->trace) ?: put_flag(skb, KBENCH_A_RUN_RESUMED, reply->resumed);
	if (!err && reply->answers.nr)
		err = put_answers(skb, &reply->answers);
	for (i = 0; !err && i < suite->nr_params; i++)
		if (reply->param[i] != KB_UNSET)
			err = put_value(skb, suite->params[i].name, reply->param[i]);
	for (i = 0; !err && i < order->nr_events; i++)
		err = put_count(skb, &reply->counts[i], reply->nr_samples);
	for (i = 0; !err && !order->nr_events && i < reply->nr_samples; i++)
		err = put_sample(skb, &reply->samples[i]);
	for (i = 0; !err && i < reply->nr_threads; i++)
		err = put_thread(skb, &reply->threads[i]);
	return err;
}

int kb_put_fact(struct sk_buff *skb, const char *name, const char *text, u32 number)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_DESCRIBE_FACT);

	return end_nest(skb, nest, !nest ||
			put_text(skb, KBENCH_A_FACT_NAME, name) ||
			(text ? put_text(skb, KBENCH_A_FACT_TEXT, text) :
				nla_put_u32(skb, KBENCH_A_FACT_NUMBER, number)));
}

static int put_param(struct sk_buff *skb, const struct kb_param *param)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_SUITE_PARAM);

	return end_nest(skb, nest, !nest ||
			put_text(skb, KBENCH_A_PARAM_NAME, param->name) ||
			put_text(skb, KBENCH_A_PARAM_HELP, param->help) ||
			nla_put_u32(skb, KBENCH_A_PARAM_KIND, param->kind) ||
			nla_put_u32(skb, KBENCH_A_PARAM_LETTER, (u8)param->letter) ||
			put_u64(skb, KBENCH_A_PARAM_LEAST, param->min) ||
			put_u64(skb, KBENCH_A_PARAM_MOST, param->max) ||
			put_text(skb, KBENCH_A_PARAM_NAMES, param->names) ||
			put_text(skb, KBENCH_A_PARAM_SWEEP, param->sweep) ||
			nla_put_u32(skb, KBENCH_A_PARAM_REPLACES, param->replaces) ||
			nla_put_u32(skb, KBENCH_A_PARAM_ROLE, param->role) ||
			put_text(skb, KBENCH_A_PARAM_SHARE_OF, param->share_of) ||
			put_text(skb, KBENCH_A_PARAM_BRIEF, param->brief) ||
			put_flag(skb, KBENCH_A_PARAM_REQUIRED, !param->optional));
}

int kb_put_variant(struct sk_buff *skb, const struct kb_suite *suite,
		   const struct kb_variant *variant)
{
	struct nlattr *nest;

	if (put_text(skb, KBENCH_A_SUITE_NAME, suite->name))
		return -EMSGSIZE;
	nest = nla_nest_start(skb, KBENCH_A_SUITE_VARIANT);
	return end_nest(skb, nest, !nest ||
			put_text(skb, KBENCH_A_VARIANT_NAME, variant->name) ||
			put_text(skb, KBENCH_A_VARIANT_HELP, variant->help) ||
			put_text(skb, KBENCH_A_VARIANT_TASK, variant->task) ||
			put_flag(skb, KBENCH_A_VARIANT_ON_REQUEST, variant->on_request) ||
			put_text(skb, KBENCH_A_VARIANT_CAVEAT, variant->caveat) ||
			put_flag(skb, KBENCH_A_VARIANT_NEEDS_IRQS,
				 suite->needs_irqs || variant->needs_irqs) ||
			put_flag(skb, KBENCH_A_VARIANT_HAS_STATE,
				 suite->has_state || variant->has_state) ||
			put_flag(skb, KBENCH_A_VARIANT_RESETS, variant->reset) ||
			nla_put_u32(skb, KBENCH_A_VARIANT_PURPOSE, variant->purpose) ||
			put_text(skb, KBENCH_A_VARIANT_SOURCE, variant->source) ||
			put_text(skb, KBENCH_A_VARIANT_INCLUDES, variant->includes) ||
			put_text(skb, KBENCH_A_VARIANT_UNLIKE_X86, variant->unlike_x86) ||
			put_text(skb, KBENCH_A_VARIANT_MISSING,
				 variant->missing ? variant->missing() : NULL));
}

/* With KASLR, arm64 may load modules too far from the kernel for a direct call. */
static const char *veneer_caveat(const struct kb_record *record)
{
	if (!IS_ENABLED(CONFIG_RANDOMIZE_MODULE_REGION_FULL) || record->nr_arms > 1 ||
	    (record->built_in && !record->nr_added))
		return NULL;
	return "Calls into the kernel pay for a veneer here, which favours code in a module.";
}

int kb_put_suite(struct sk_buff *skb, const struct kb_record *record)
{
	const struct kb_suite *suite = record->copies;
	int err = put_text(skb, KBENCH_A_SUITE_NAME, suite->name) ?:
		  put_text(skb, KBENCH_A_SUITE_HELP, suite->help) ?:
		  put_text(skb, KBENCH_A_SUITE_EXTRAS, suite->extras) ?:
		  nla_put_u32(skb, KBENCH_A_SUITE_ANSWER,
			      suite->check ? suite->answer : KBENCH_ANSWER_NONE) ?:
		  put_text(skb, KBENCH_A_SUITE_UNIT, suite->unit) ?:
		  put_text(skb, KBENCH_A_SUITE_CAVEAT, veneer_caveat(record) ?: suite->caveat) ?:
		  put_text(skb, KBENCH_A_SUITE_COUNTS, suite->counts) ?:
		  put_text(skb, KBENCH_A_SUITE_CORNERS, suite->corners) ?:
		  put_text(skb, KBENCH_A_SUITE_COSTS, suite->costs) ?:
		  put_flag(skb, KBENCH_A_SUITE_FOREIGN, !record->built_in) ?:
		  nla_put_u32(skb, KBENCH_A_SUITE_ARMS, record->nr_arms) ?:
		  nla_put_u32(skb, KBENCH_A_SUITE_PLACEMENTS, record->nr_placements);
	unsigned int i;

	for (i = 0; !err && i < suite->nr_params; i++)
		err = put_param(skb, &suite->params[i]);
	return err;
}
