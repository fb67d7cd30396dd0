// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family. No other file of the module knows an attribute. */
#include <linux/module.h>
#include <linux/slab.h>
#include <net/genetlink.h>
#include "module.h"

#define NAME_POLICY	{ .type = NLA_NUL_STRING, .len = KBENCH_MAX_NAME }

/* NLA_POLICY_MAX() holds 16 bits, and before 6.7 these cannot be const. */
static struct netlink_range_validation sample_ns_range = { .max = KBENCH_MAX_SAMPLE_NS };
static struct netlink_range_validation wait_ns_range = { .max = KBENCH_MAX_WAIT_NS };

static const struct nla_policy param_policy[KBENCH_A_PARAM_VALUE + 1] = {
	[KBENCH_A_PARAM_NAME] = NAME_POLICY,
	[KBENCH_A_PARAM_VALUE] = { .type = NLA_U64 },
};

static const struct nla_policy event_policy[KBENCH_A_EVENT_CONFIG + 1] = {
	[KBENCH_A_EVENT_TYPE] = { .type = NLA_U32 },
	[KBENCH_A_EVENT_CONFIG] = { .type = NLA_U64 },
};

static const struct nla_policy run_policy[KBENCH_A_RUN_EVENT + 1] = {
	[KBENCH_A_RUN_SUITE] = NAME_POLICY,
	[KBENCH_A_RUN_VARIANT] = NAME_POLICY,
	[KBENCH_A_RUN_PARAM] = NLA_POLICY_NESTED(param_policy),
	[KBENCH_A_RUN_PAIRS] = { .type = NLA_BINARY },
	[KBENCH_A_RUN_SEED] = { .type = NLA_U64 },
	[KBENCH_A_RUN_REPLICA] = { .type = NLA_U32 },
	[KBENCH_A_RUN_SAMPLES] = NLA_POLICY_MAX(NLA_U32, KBENCH_MAX_SAMPLES),
	[KBENCH_A_RUN_SAMPLE_NS] = NLA_POLICY_FULL_RANGE(NLA_U32, &sample_ns_range),
	[KBENCH_A_RUN_MIN_RATE] = NLA_POLICY_MAX(NLA_U32, KBENCH_MAX_RATE),
	[KBENCH_A_RUN_WAIT_NS] = NLA_POLICY_FULL_RANGE(NLA_U32, &wait_ns_range),
	[KBENCH_A_RUN_CHECK] = { .type = NLA_FLAG },
	[KBENCH_A_RUN_MASK_IRQS] = { .type = NLA_FLAG },
	[KBENCH_A_RUN_PROBE_NOPS] = { .type = NLA_FLAG },
	[KBENCH_A_RUN_EVENT] = NLA_POLICY_NESTED(event_policy),
};

/* Holds the largest reply, with every sample or with every count. */
#define REPLY_BYTES	6000

struct request {
	struct kb_entry entry;
	struct kb_cell cell;
	struct kb_order order;
	struct kb_reply reply;
};

static struct genl_family family;

static int fail(struct genl_info *info, int err, const char *why)
{
	if (*why)
		info->extack->_msg = why;
	return err;
}

/*
 * The core would read an error's text after the request that holds it is freed,
 * so send the error from here. -EINTR tells the core to send none of its own,
 * which is also why a real interruption must go out as something else.
 */
static int send_error(struct sk_buff *skb, struct genl_info *info, int err)
{
	netlink_ack(skb, (struct nlmsghdr *)info->nlhdr, err == -EINTR ? -EAGAIN : err,
		    info->extack);
	return -EINTR;
}

static int refuse(struct genl_info *info, const struct nlattr *attr, int err, const char *why)
{
	NL_SET_BAD_ATTR(info->extack, attr);
	return fail(info, err, why);
}

static int parse_param(struct genl_info *info, const struct nlattr *attr, struct request *req)
{
	const struct nlattr *name = nla_find_nested(attr, KBENCH_A_PARAM_NAME);
	const struct nlattr *value = nla_find_nested(attr, KBENCH_A_PARAM_VALUE);
	const struct kb_suite *suite = req->entry.suite;
	unsigned int i;

	if (!name || !value)
		return refuse(info, attr, -EINVAL, "a parameter needs a name and a value");
	for (i = 0; i < suite->nr_params && nla_strcmp(name, suite->params[i].name); i++)
		;
	if (i == suite->nr_params) {
		snprintf(req->reply.why, sizeof(req->reply.why),
			 "this module lacks the parameter %s", (const char *)nla_data(name));
		return refuse(info, name, -EOPNOTSUPP, req->reply.why);
	}
	if (req->cell.param[i] != KB_UNSET)
		return refuse(info, attr, -EINVAL, "a parameter is given twice");
	req->cell.param[i] = nla_get_u64(value);
	return 0;
}

static int parse_event(struct genl_info *info, const struct nlattr *attr, struct kb_order *order)
{
	const struct nlattr *type = nla_find_nested(attr, KBENCH_A_EVENT_TYPE);
	const struct nlattr *config = nla_find_nested(attr, KBENCH_A_EVENT_CONFIG);

	if (!type || !config)
		return refuse(info, attr, -EINVAL, "an event needs a type and a config");
	if (order->nr_events == KBENCH_MAX_EVENTS)
		return refuse(info, attr, -EINVAL, "too many events");
	order->events[order->nr_events++] = (struct kb_event){
		.type = nla_get_u32(type),
		.config = nla_get_u64(config),
	};
	return 0;
}

#define for_each_attr(attr, info, left) \
	nlmsg_for_each_attr(attr, (info)->nlhdr, GENL_HDRLEN, left)

static int parse_pairs(struct genl_info *info, struct kb_cell *cell)
{
	const struct nlattr *attr;
	size_t bytes = 0;
	u8 *to;
	int left;

	for_each_attr(attr, info, left) {
		if (nla_type(attr) != KBENCH_A_RUN_PAIRS)
			continue;
		bytes += nla_len(attr);
		if (bytes % sizeof(struct kb_pair) ||
		    bytes / sizeof(struct kb_pair) > KBENCH_MAX_PAIRS)
			return refuse(info, attr, -EINVAL, "half a pair, or too many pairs");
	}
	if (!bytes)
		return 0;

	to = kvmalloc(bytes, GFP_KERNEL | __GFP_NOWARN);
	if (!to)
		return -ENOMEM;
	cell->pairs = (const struct kb_pair *)to;
	cell->nr_pairs = bytes / sizeof(struct kb_pair);
	for_each_attr(attr, info, left)
		if (nla_type(attr) == KBENCH_A_RUN_PAIRS)
			to += nla_memcpy(to, attr, nla_len(attr));
	return 0;
}

static u32 get_u32(struct genl_info *info, int type)
{
	return info->attrs[type] ? nla_get_u32(info->attrs[type]) : 0;
}

static int parse_run(struct genl_info *info, struct request *req)
{
	const struct nlattr *suite = info->attrs[KBENCH_A_RUN_SUITE];
	const struct nlattr *variant = info->attrs[KBENCH_A_RUN_VARIANT];
	const struct nlattr *seed = info->attrs[KBENCH_A_RUN_SEED], *attr;
	const struct kb_entry *entry;
	int left, i, err = 0;

	if (!suite || !variant)
		return fail(info, -EINVAL, "a run needs a suite and a variant");
	entry = kb_registry_find(nla_data(suite), nla_data(variant));
	if (!entry)
		return refuse(info, variant, -ENOENT, "it is not registered, or no longer");
	req->entry = *entry;

	req->order = (struct kb_order){
		.seed = seed ? nla_get_u64(seed) : 0,
		.replica = get_u32(info, KBENCH_A_RUN_REPLICA),
		.nr_samples = get_u32(info, KBENCH_A_RUN_SAMPLES),
		.sample_ns = get_u32(info, KBENCH_A_RUN_SAMPLE_NS),
		.min_rate = get_u32(info, KBENCH_A_RUN_MIN_RATE),
		.wait_ns = get_u32(info, KBENCH_A_RUN_WAIT_NS),
		.check = nla_get_flag(info->attrs[KBENCH_A_RUN_CHECK]),
		.mask_irqs = nla_get_flag(info->attrs[KBENCH_A_RUN_MASK_IRQS]),
		.probe_nops = nla_get_flag(info->attrs[KBENCH_A_RUN_PROBE_NOPS]),
	};
	for (i = 0; i < KBENCH_MAX_PARAMS; i++)
		req->cell.param[i] = KB_UNSET;
	for_each_attr(attr, info, left) {
		if (nla_type(attr) == KBENCH_A_RUN_PARAM)
			err = parse_param(info, attr, req);
		else if (nla_type(attr) == KBENCH_A_RUN_EVENT)
			err = parse_event(info, attr, &req->order);
		if (err)
			return err;
	}
	return parse_pairs(info, &req->cell);
}

/* Every set that holds a u64 has its pad first. */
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
			nla_put_u32(skb, KBENCH_A_SAMPLE_LATENCY_BEFORE, sample->before.latency) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_THROUGHPUT_BEFORE,
				    sample->before.throughput) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_LATENCY_AFTER, sample->after.latency) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_THROUGHPUT_AFTER,
				    sample->after.throughput) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_CALLS_BEFORE, sample->before.calls) ||
			nla_put_u32(skb, KBENCH_A_SAMPLE_CALLS_AFTER, sample->after.calls) ||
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

static int put_reply(struct sk_buff *skb, const void *context)
{
	const struct request *req = context;
	const struct kb_reply *reply = &req->reply;
	const struct kb_suite *suite = req->entry.suite;
	int err = put_u64(skb, KBENCH_A_RUN_CHECKSUM, reply->checksum) ?:
		  put_u64(skb, KBENCH_A_RUN_BYTES, reply->bytes) ?:
		  put_u64(skb, KBENCH_A_RUN_FOOTPRINT, reply->footprint) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_CLOCK_KHZ, reply->clock.khz) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_CLOCK_STEP, reply->clock.step) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_CLOCK_COST, reply->clock.cost) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_PROBE_CLOCKS, reply->probe_clocks) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_PROBE_SLOTS, reply->probe_slots) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_PROBE_CALLS, reply->probe_calls) ?:
		  put_u64(skb, KBENCH_A_RUN_MASKED_TICKS, reply->masked_ticks) ?:
		  nla_put_u32(skb, KBENCH_A_RUN_OPS, reply->ops);
	u32 i;

	for (i = 0; !err && i < suite->nr_params; i++)
		if (reply->param[i] != KB_UNSET)
			err = put_value(skb, suite->params[i].name, reply->param[i]);
	for (i = 0; !err && i < req->order.nr_events; i++)
		err = put_count(skb, &reply->counts[i], reply->nr_samples);
	for (i = 0; !err && !req->order.nr_events && i < reply->nr_samples; i++)
		err = put_sample(skb, &reply->samples[i]);
	return err;
}

static int put_fact(void *skb, const char *name, const char *text, u32 number)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_DESCRIBE_FACT);

	return end_nest(skb, nest, !nest ||
			put_text(skb, KBENCH_A_FACT_NAME, name) ||
			(text ? put_text(skb, KBENCH_A_FACT_TEXT, text) :
				nla_put_u32(skb, KBENCH_A_FACT_NUMBER, number)));
}

static int put_facts(struct sk_buff *skb, const void *context)
{
	return kb_facts_each(put_fact, skb);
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
			nla_put_u32(skb, KBENCH_A_PARAM_REPLACES, param->replaces));
}

static int put_variant(struct sk_buff *skb, const struct kb_variant *variant)
{
	struct nlattr *nest = nla_nest_start(skb, KBENCH_A_SUITE_VARIANT);

	return end_nest(skb, nest, !nest ||
			put_text(skb, KBENCH_A_VARIANT_NAME, variant->name) ||
			put_text(skb, KBENCH_A_VARIANT_HELP, variant->help) ||
			put_text(skb, KBENCH_A_VARIANT_TASK, variant->task) ||
			put_flag(skb, KBENCH_A_VARIANT_ON_REQUEST, variant->on_request) ||
			put_text(skb, KBENCH_A_VARIANT_MISSING,
				 variant->missing ? variant->missing() : NULL));
}

static int put_entry(struct sk_buff *skb, const struct kb_entry *entry)
{
	const struct kb_suite *suite = entry->suite;
	int err = put_text(skb, KBENCH_A_SUITE_NAME, suite->name);
	unsigned int i;

	if (entry->variant)
		return err ?: put_variant(skb, entry->variant);
	err = err ?: put_text(skb, KBENCH_A_SUITE_HELP, suite->help) ?:
	      put_text(skb, KBENCH_A_SUITE_EXTRAS, suite->extras);
	for (i = 0; !err && i < suite->nr_params; i++)
		err = put_param(skb, &suite->params[i]);
	return err;
}

static int send_reply(struct genl_info *info, int (*put)(struct sk_buff *, const void *),
		      const void *context)
{
	struct sk_buff *skb = genlmsg_new(REPLY_BYTES, GFP_KERNEL | __GFP_NOWARN);
	void *header;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &family, 0, info->genlhdr->cmd);
	if (!header || put(skb, context)) {
		nlmsg_free(skb);
		return -EMSGSIZE;
	}
	genlmsg_end(skb, header);
	return genlmsg_reply(skb, info);
}

static int describe_doit(struct sk_buff *skb, struct genl_info *info)
{
	return send_reply(info, put_facts, NULL);
}

/* Only an index is kept between calls, so an idle dump pins no candidate. */
static int suite_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct kb_entry *entry;
	void *header;
	int err = 0;

	mutex_lock(&kb_registry_lock);
	cb->seq = kb_registry_generation();
	for (; (entry = kb_registry_at(cb->args[0])); cb->args[0]++) {
		header = genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				     &family, NLM_F_MULTI, KBENCH_CMD_SUITE_GET);
		err = header ? put_entry(skb, entry) : -EMSGSIZE;
		if (err) {
			genlmsg_cancel(skb, header);
			break;
		}
		genl_dump_check_consistent(cb, header);
		genlmsg_end(skb, header);
	}
	mutex_unlock(&kb_registry_lock);
	/* A record that does not fit an empty message never will. */
	return skb->len ?: err;
}

static int run_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct request *req;
	int err;

	/* A run masks interrupts and opens counters: CAP_NET_ADMIN is too little. */
	if (!netlink_capable(skb, CAP_SYS_ADMIN))
		return -EPERM;
	/* A waiter would hold cb_lock, and with it every family's registration. */
	err = kb_runner_enter();
	if (err)
		return err;
	req = kzalloc(sizeof(*req), GFP_KERNEL | __GFP_NOWARN);
	if (!req) {
		err = -ENOMEM;
		goto leave;
	}

	err = parse_run(info, req);
	if (err)
		goto free;
	err = kb_engine_run(kb_runner_session(), req->entry.suite, req->entry.variant,
			    &req->cell, &req->order, &req->reply);
	err = err ? fail(info, err, req->reply.why) : send_reply(info, put_reply, req);
free:
	if (err)
		err = send_error(skb, info, err);
	kvfree(req->cell.pairs);
	kfree(req);
leave:
	kb_runner_leave();
	return err;
}

static const struct genl_ops ops[] = {
	{
		.cmd = KBENCH_CMD_DESCRIBE,
		.doit = describe_doit,
	}, {
		.cmd = KBENCH_CMD_SUITE_GET,
		.dumpit = suite_get_dumpit,
	}, {
		.cmd = KBENCH_CMD_RUN,
		.doit = run_doit,
		.policy = run_policy,
		.maxattr = ARRAY_SIZE(run_policy) - 1,
		.flags = GENL_ADMIN_PERM,
	},
};

static struct genl_family family __ro_after_init = {
	.name = KBENCH_FAMILY_NAME,
	.version = KBENCH_FAMILY_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
};

int __init kb_netlink_init(void)
{
	return genl_register_family(&family);
}

void kb_netlink_exit(void)
{
	genl_unregister_family(&family);
}
