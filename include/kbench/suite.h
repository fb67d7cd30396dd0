/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What a suite is written against, in kbench or in a second module. Members are
 * only ever added, and zero always means "as before".
 */
#ifndef KBENCH_SUITE_H
#define KBENCH_SUITE_H

#include <kbench/platform.h>
#include <uapi/kbench.h>

#define KB_MAX_BITS		(1UL << 24)
#define KB_MAX_BUFFER		(1UL << 30)

/* The value of an optional parameter that was not given. */
#define KB_UNSET		U64_MAX
/* The value of the @n-th of a numeric parameter's names. */
#define KB_NAMED(n)		(U64_MAX - 1 - (n))
/* One per cent, in a parameter of the kind KBENCH_KIND_PERCENT. */
#define KB_PERCENT		10000

/**
 * struct kb_param - one axis of a suite; it becomes an option of the tool
 * @name: lower case, with underscores where the option has dashes
 * @help: a few words for --help
 * @kind: how the tool reads and shows it
 * @letter: its short option, or 0
 * @min: the least value; the engine checks it
 * @max: the greatest value
 * @names: comma-separated. A choice's value is its index here; a number's
 *	names have the values KB_NAMED().
 * @sweep: the default list, as a user would type it
 * @optional: the suite's resolve() copes with KB_UNSET
 * @replaces: a bit for each parameter that is not swept once this one is given.
 *	The first that a mask replaces defaults to the mask's width.
 */
struct kb_param {
	const char *name;
	const char *help;
	enum kbench_kind kind;
	char letter;
	u64 min;
	u64 max;
	const char *names;
	const char *sweep;
	bool optional;
	u32 replaces;
};

/**
 * struct kb_pair - a row of a table that the user gave
 * @a: the first bit of a run in a mask, or a size in a mix
 * @b: the last bit of that run, or how often that size occurs
 */
struct kb_pair {
	u32 a;
	u32 b;
};

/**
 * struct kb_cell - one value for each parameter of a suite
 * @param: in the order of the suite's parameters
 * @pairs: the mask or mix, unchecked: resolve() must check it
 * @nr_pairs: 0 if there is none
 */
struct kb_cell {
	u64 param[KBENCH_MAX_PARAMS];
	const struct kb_pair *pairs;
	u32 nr_pairs;
};

struct kb_variant;

/**
 * struct kb_input - what the variants of one cell work on
 * @cell: the resolved cell
 * @seed: equal seeds must give equal contents
 * @replica: may move the buffers, but not change their contents
 * @data: the suite's own; this and the members below are set by setup()
 * @bytes: what one operation moves, if a rate makes sense
 * @footprint: the bytes that a series of operations touches
 * @lap: operations differ in cost, so time only multiples of this many
 * @warm_ops: operations that caches and predictors need to settle
 * @blocks: the engine's record of kbench_alloc()
 * @alloc_err: and of why it failed
 * @stir: optional, set by setup(); run a variant briefly on other input, so that
 *	the predictor's state does not depend on which cells came before
 */
struct kb_input {
	struct kb_cell cell;
	u64 seed;
	u32 replica;
	void *data;
	u64 bytes;
	u64 footprint;
	u32 lap;
	u32 warm_ops;
	struct kb_block *blocks;
	int alloc_err;
	void (*stir)(struct kb_input *in, const struct kb_variant *variant);
};

/**
 * struct kb_variant - one way to do a suite's operation
 * @name: letters, digits and underscores
 * @help: a few words for "kbench list"
 * @task: what it computes, if that is not the suite's main task. Variants with
 *	the same task have the same right answer, and compete.
 * @on_request: it runs only when -f asks for it
 * @needs_irqs: it may sleep or use the FPU, so interrupts must stay on
 * @run: do @ops operations; the loop is inside so that no call is timed
 * @missing: optional; why it cannot run on this side, or NULL if it can
 * @fits: optional; false for a cell in which it makes no sense
 * @enter: optional; untimed, before run() and in the same task
 * @leave: optional; undoes enter()
 */
struct kb_variant {
	const char *name;
	const char *help;
	const char *task;
	bool on_request;
	bool needs_irqs;
	void (*run)(struct kb_input *in, unsigned long ops);
	const char *(*missing)(void);
	bool (*fits)(const struct kb_cell *cell);
	int (*enter)(struct kb_input *in);
	int (*leave)(struct kb_input *in);
};

/**
 * struct kb_suite - a family of operations to time
 * @name: the tool's command for it
 * @help: a few words for "kbench list"
 * @params: its axes
 * @nr_params: at most KBENCH_MAX_PARAMS
 * @extras: optional; sweeps that join the default one when no parameter is
 *	given, as in "size=63,65 offset=1;size=4K offset=1..32"
 * @variants: the first is the side's own routine, which "-f default" selects
 * @nr_variants: how many
 * @resolve: optional; fill in what follows from the rest, so that equal cells
 *	look equal. A resolved cell resolves to itself. Set *@why and return
 *	-EDOM for a cell that a sweep leaves out, or -EINVAL for bad usage.
 * @shrink: optional; bound the cost of an operation. Make @cell small enough to
 *	be quick, and return how many times dearer the real one can be.
 * @setup: build the input, with kbench_alloc()
 * @check: hold a variant against a naive reference, with kbench_run(). Return
 *	0 and a hash of its answer, or -EBADMSG if the answer is wrong.
 */
struct kb_suite {
	const char *name;
	const char *help;
	const struct kb_param *params;
	unsigned int nr_params;
	const char *extras;
	const struct kb_variant *variants;
	unsigned int nr_variants;
	int (*resolve)(struct kb_cell *cell, const char **why);
	u64 (*shrink)(struct kb_cell *cell);
	int (*setup)(struct kb_input *in);
	int (*check)(struct kb_input *in, const struct kb_variant *variant,
		     u64 *checksum);
};

/**
 * enum kb_backing - what a buffer is made of
 * @KB_BASE_PAGES: whole pages of the smallest size
 * @KB_HUGE_PAGES: huge pages, or nothing
 * @KB_HEAP: zeroed and aligned to a cache line, which moves with the replica
 */
enum kb_backing {
	KB_BASE_PAGES,
	KB_HUGE_PAGES,
	KB_HEAP,
};

/**
 * kbench_alloc() - get memory that the engine frees with the input
 * @in: its owner
 * @bytes: how much
 * @backing: of what kind
 *
 * Return: the memory, or NULL. Write it before timing: an unwritten page of the
 * tool is the shared zero page.
 */
void *kbench_alloc(struct kb_input *in, size_t bytes, enum kb_backing backing);

/**
 * kbench_yield() - let others run; call it in any long loop outside run()
 *
 * Return: 0, or -EINTR if the work should be abandoned.
 */
int kbench_yield(void);

/**
 * kbench_run() - enter a variant, run it and leave it, for a check
 * @in: the input
 * @variant: what to run
 * @ops: how many operations
 *
 * Return: 0 or a negative errno.
 */
int kbench_run(struct kb_input *in, const struct kb_variant *variant,
	       unsigned long ops);

/* A hash step in which order, count and zeroes all matter. */
static inline u64 kb_hash(u64 hash, u64 value)
{
	hash = (hash + value + 1) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 29;
}

/* The next number of the sequence that *@state stands in. */
static inline u64 kb_random(u64 *state)
{
	*state += 0xd1b54a32d192ed03ULL;
	return kb_hash(kb_hash(0, *state), 0);
}

static inline u32 kb_random_below(u64 *state, u32 limit)
{
	return (kb_random(state) >> 32) * limit >> 32;
}

/* For resolve(): give the reason and return the error. */
static inline int kb_refuse(const char **why, int err, const char *reason)
{
	*why = reason;
	return err;
}

static inline bool kb_has_task(const struct kb_variant *variant, const char *task)
{
	return variant->task && !strcmp(variant->task, task);
}

static inline const char *kb_kernel_only(void)
{
	return KB_IN_KERNEL ? NULL : "only the kernel has it";
}

/* The build sets KB_SUITES to one KB_SUITE(name) for each file in common/suites. */
#ifdef KB_SUITES
#define KB_SUITE(name)	extern const struct kb_suite kb_suite_##name;
KB_SUITES
#undef KB_SUITE
#endif

#include <kbench/bitmap.h>
#include <kbench/copy.h>

#endif /* KBENCH_SUITE_H */
