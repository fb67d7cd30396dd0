/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A whole suite in a few lines, for "kbench try". The file's name is the suite's,
 * and each KBENCH() is a variant:
 *
 *	KBENCH(int_sqrt)
 *	{
 *		kb_keep(int_sqrt(kb_any()));
 *	}
 *
 * It is a thin layer over <kbench/contract.h>. Each macro adds an entry to a table,
 * which the assembler gathers in a section. docs/suites.md has the manual.
 */
#ifndef KBENCH_BENCH_H
#define KBENCH_BENCH_H

#include <kbench/bench_file.h>
#include <kbench/candidate.h>

/* A function, so that one expression may draw twice. */
static __always_inline u64 __kb_draw(struct kb_bench *kb)
{
	return kb->inputs[kb->next++ % KB_NR_INPUTS];
}

/* A random u64 that differs from one call to the next. */
#define kb_any()	__kb_draw(kb)
/* The same, below @limit, with no division. */
#define kb_below(limit)	((u32)((kb_any() >> 32) * (u32)(limit) >> 32))
/* Which of the --threads this is, from 0. */
#define kb_thread()	(kb->in->thread)
/* Fail the run with a negative errno and a message; then return. */
#define kb_fail(err, ...) ((void)kbench_fail(kb->in, err, __VA_ARGS__))

/* As kb_keep(). All bodies that give answers are rivals, and must give the same. */
#define kb_answer(value) do {					\
	u64 __answer = (u64)(value);				\
								\
	kb_keep(__answer);					\
	if (kb->checking) {					\
		kb->answered = true;				\
		kb->answer = __answer;				\
		kb->hash = kb_hash(kb->hash, __answer);		\
	}							\
} while (0)

/* A table starts at a label of its own, and ends with an entry of zeroes. */
#define __KB_TABLE(name)							\
	asm(".pushsection .data." #name ", \"aw\"\n.balign 8\n" #name ":\n"	\
	    ".subsection 1\n.zero 256\n.popsection")
#define __kb_local	__attribute__((__visibility__("hidden")))

/* gcc would reverse the entries, and pad the large ones. */
#if __has_attribute(__no_reorder__)
#define __kb_in_order	__attribute__((__no_reorder__))
#else
#define __kb_in_order
#endif
#define __KB_ENTRY(type, table, name) \
	static type __##table##_##name __used __kb_in_order __section(".data." #table) \
	__aligned(__alignof__(type))

__KB_TABLE(kb_variants);
__KB_TABLE(kb_checks);
__KB_TABLE(kb_params);
__KB_TABLE(kb_values);
extern struct kb_variant kb_variants[] __kb_local;
extern void (*kb_checks[])(struct kb_bench *kb) __kb_local;
extern struct kb_param kb_params[] __kb_local;
extern unsigned long *kb_values[] __kb_local;

/* Tentative definitions: NULL, unless the file's own macro gives them a value. */
static void (*kb_setup_hook)(struct kb_bench *kb);
static void (*kb_teardown_hook)(struct kb_bench *kb);
/* A table needs a constant, so this one is a weak symbol instead. */
int kb_reset_hook(struct kb_input *in, unsigned long ops);
#pragma weak kb_reset_hook

static inline int kb_call(struct kb_input *in, void (*hook)(struct kb_bench *kb))
{
	struct kb_bench kb = __kb_begin(in);

	if (hook)
		hook(&kb);
	__kb_next(in) = kb.next;
	return 0;
}

#define __KB_HOOK(hook)						\
static void hook##_body(struct kb_bench *kb);			\
static void (*hook)(struct kb_bench *kb) = hook##_body;		\
static void hook##_body(struct kb_bench *kb)

/* Untimed, before the bodies run with one set of parameters. It may sleep. */
#define KBENCH_SETUP()		__KB_HOOK(kb_setup_hook)
/* And after, even if the set-up failed. */
#define KBENCH_TEARDOWN()	__KB_HOOK(kb_teardown_hook)

/* A variable @var, and an option with the default values @list, such as "16..4K". */
#define KBENCH_PARAM(var, list, ...)						\
static unsigned long var;							\
__KB_ENTRY(unsigned long *, kb_values, var) = &var;				\
__KB_ENTRY(struct kb_param, kb_params, var) = {					\
	.name = #var, .sweep = (list), .max = U32_MAX, .role = KBENCH_ROLE_AXIS,\
	__VA_ARGS__								\
}

#define __KBENCH(id, ...)							\
static __always_inline void kb_body_##id(struct kb_bench *kb);			\
static __kb_timed void kb_run_##id(struct kb_input *in, unsigned long ops)	\
{										\
	struct kb_bench kb = __kb_begin(in);					\
										\
	do {									\
		kb_body_##id(&kb);						\
		kb_opaque(ops);							\
	} while (--ops);							\
	__kb_next(in) = kb.next;						\
}										\
static void kb_check_##id(struct kb_bench *kb)					\
{										\
	kb_body_##id(kb);							\
}										\
__KB_ENTRY(typeof(*kb_checks), kb_checks, id) = kb_check_##id;			\
__KB_ENTRY(struct kb_variant, kb_variants, id) = {				\
	.name = #id, .run = kb_run_##id, .reset = kb_reset_hook, __VA_ARGS__	\
};										\
static __always_inline void kb_body_##id(struct kb_bench *kb)

/* One operation. It may sleep. */
#define KBENCH(id)		__KBENCH(id, .needs_irqs = true, .has_state = true)
/* One that never sleeps or uses the FPU, so interrupts may be off while it is timed. */
#define KBENCH_ATOMIC(id)	__KBENCH(id, .has_state = true)
/* An atomic one that puts no work off for later calls, so it need not be watched for that. */
#define KBENCH_PURE(id)		__KBENCH(id)

/* Untimed, before every operation of every body: for one that uses up its input. */
#define KBENCH_RESET()	__KB_RESET(kb_reset)
#define __KB_RESET(hook)						\
static void hook##_body(struct kb_bench *kb);			\
int kb_reset_hook(struct kb_input *in, unsigned long ops)		\
{									\
	return kb_call(in, hook##_body);				\
}									\
static void hook##_body(struct kb_bench *kb)

__KB_ENTRY(struct kb_param, kb_params, threads) = KB_THREADS_PARAM(NULL);

static const struct kb_bench_file kb_file = { kb_checks, kb_variants, kb_params + 1, kb_values };

static int kb_file_setup(struct kb_input *in)
{
	return kbench_bench_setup(in, &kb_file) ?: kb_call(in, kb_setup_hook);
}

static void kb_file_teardown(struct kb_input *in)
{
	if (in->data)
		kb_call(in, kb_teardown_hook);
}

static int kb_file_check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	return kbench_bench_check(in, &kb_file, variant, checksum);
}

static __kb_timed void kb_file_empty(struct kb_input *in, unsigned long ops)
{
	struct kb_bench kb = __kb_begin(in);

	/* This runs just before a cold operation, whose random numbers are to be at hand. */
	kb_keep(kb.inputs[kb.next % KB_NR_INPUTS] + kb.inputs[(kb.next + 7) % KB_NR_INPUTS]);
	do {
		kb_opaque(ops);
	} while (--ops);
}

#ifndef KBENCH_NAME
#define KBENCH_NAME	KBUILD_BASENAME
#endif

extern const struct kb_suite kb_suite_bench;
const struct kb_suite kb_suite_bench = {
	.name = KBENCH_NAME,
	.help = "The bodies of " KBENCH_NAME ".c",
	.params = kb_params,
	.nr_params = KB_UNCOUNTED,
	.variants = kb_variants,
	.nr_variants = KB_UNCOUNTED,
	.setup = kb_file_setup,
	.teardown = kb_file_teardown,
	.check = kb_file_check,
	.answer = KBENCH_ANSWER_AGREED,
	.empty = kb_file_empty,
};

/* Copies are linked into a module that registers them together. */
#ifndef KBENCH_COPY
module_kbench_suite(kb_suite_bench);
MODULE_DESCRIPTION("A kbench suite");
MODULE_LICENSE("GPL");
#endif

#endif /* KBENCH_BENCH_H */
