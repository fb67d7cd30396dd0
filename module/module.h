/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KBENCH_MODULE_H
#define KBENCH_MODULE_H

#include <linux/mutex.h>
#include <kbench/engine.h>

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

/*
 * registry.c. It changes only under both kb_registry_lock and a paused runner,
 * so either of them keeps an entry alive.
 */
struct kb_entry {
	const struct kb_suite *suite;
	/* NULL for the suite itself, which comes before its variants. */
	const struct kb_variant *variant;
};

extern struct mutex kb_registry_lock;
int kb_registry_init(void);
const struct kb_entry *kb_registry_at(unsigned long index);
const struct kb_entry *kb_registry_find(const char *suite, const char *variant);
unsigned int kb_registry_generation(void);

/* facts.c: @text is NULL for a number */
typedef int (*kb_fact_fn)(void *context, const char *name, const char *text, u32 number);
int kb_facts_each(kb_fact_fn put, void *context);

/* memory.c */
bool kb_memory_available(size_t bytes);

#endif /* KBENCH_MODULE_H */
