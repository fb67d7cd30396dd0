/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_MODULE_H
#define KBENCH_MODULE_H

#include <linux/list.h>
#include <linux/mutex.h>
#include <kbench/engine.h>

struct sk_buff;

/* netlink.c */
int kb_netlink_init(void);
void kb_netlink_exit(void);

/* runner.c: one request at a time, and the input that it leaves behind */
int kb_runner_enter(void);
struct kb_session *kb_runner_session(void);
void kb_runner_leave(void);
void kb_runner_pause(void);
void kb_runner_resume(void);
void kb_runner_exit(void);

/* threads.c */
int kb_threads_sample(struct kb_session *session, const struct kb_order *order,
		      struct kb_reply *reply);
void kb_threads_stop(void);

/*
 * registry.c. It changes only under both kb_registry_lock and a paused runner,
 * so either of them keeps a record alive.
 */
struct kb_record {
	struct list_head link;
	/* As it was registered. */
	const struct kb_suite *origin;
	bool built_in;
	u32 nr_arms, nr_placements;
	/* The variants that other modules have added. */
	const struct kb_variant **added;
	unsigned int nr_added;
	/* Each copy of its code, with its tables counted. */
	struct kb_suite copies[];
};

extern struct mutex kb_registry_lock;
int kb_registry_init(void);
void kb_registry_exit(void);
/* These leave out a built-in suite while a second module has one of its name. */
const struct kb_record *kb_registry_at(unsigned long index);
const struct kb_record *kb_registry_find(const char *name);
/* NULL past the last. */
const struct kb_variant *kb_record_variant(const struct kb_record *record, u32 copy,
					   unsigned long index);
const struct kb_variant *kb_record_find(const struct kb_record *record, u32 copy, const char *name);
unsigned int kb_registry_generation(void);

/* encode.c: the attributes of replies. Each returns 0 or -EMSGSIZE. */
/* @text is NULL for a number. */
int kb_put_fact(struct sk_buff *skb, const char *name, const char *text, u32 number);
int kb_put_suite(struct sk_buff *skb, const struct kb_record *record);
int kb_put_variant(struct sk_buff *skb, const struct kb_suite *suite,
		   const struct kb_variant *variant);
int kb_put_reply(struct sk_buff *skb, const struct kb_suite *suite, const struct kb_order *order,
		 const struct kb_reply *reply);
int kb_put_failure(struct sk_buff *skb, int err, const char *why);

/* facts.c */
int kb_put_facts(struct sk_buff *skb);

/* fault.c */
void kb_fault_init(void);
void kb_fault_exit(void);

/* drain.c: a session's hooks */
long long kb_workers_ns(void);
int kb_drain(u64 *ns);

/* isolation.c: as kb_side_run_ns(), but it goes on while other tasks of this kernel run */
u64 kb_guest_ns(void);

/* memory.c */
bool kb_memory_available(size_t bytes);

#endif /* KBENCH_MODULE_H */
