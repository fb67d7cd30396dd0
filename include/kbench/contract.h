/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The contract between a suite and kbench. A suite says here all that there is to
 * know of it, and nothing else knows its name or its parameters' names. Members
 * are only ever added, and zero always means "as before".
 */
#ifndef KBENCH_CONTRACT_H
#define KBENCH_CONTRACT_H

#include <kbench/platform.h>
#include <uapi/kbench.h>

#define KB_MAX_BUFFER		(1UL << 30)
/* Loads and stores whose addresses differ by a multiple of this can alias. */
#define KB_ALIAS_BYTES		4096
/* Room for the reason that a request failed. */
#define KB_WHY_BYTES		192

/* The value of an optional parameter that was not given. */
#define KB_UNSET		U64_MAX
/* The value of the @n-th of a numeric parameter's names. */
#define KB_NAMED(n)		(U64_MAX - 1 - (n))
/* One per cent, in a parameter of the kind KBENCH_KIND_PERCENT. */
#define KB_PERCENT		10000
/* In place of a count: the table ends at an entry that has no name. */
#define KB_UNCOUNTED		(~0U)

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
 * @role: an AXIS may run along a chart, and the first that varies does. THREADS
 *	is how many CPUs run the operation at once. The n-th parameter with the
 *	role CPU starts an n-th thread on that CPU. Only the kernel has threads,
 *	and a default sweep leaves out the CPUs that it lacks.
 * @share_of: optional; the parameter that this is a part of, as set bits are of bits
 * @brief: optional; a shorter name, to head a column
 *
 * A parameter that is added later does not orphan saved results: they are taken
 * to have had the first value of its @sweep, or none if it is @optional.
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
	enum kbench_role role;
	const char *share_of;
	const char *brief;
};

/* The parameter behind --threads. Without a value, the caller's task runs alone. */
#define KB_THREADS_PARAM(list) {							\
	.name = "threads", .help = "CPUs that run it at once", .sweep = (list),		\
	.min = 1, .max = KBENCH_MAX_THREADS, .optional = true, .role = KBENCH_ROLE_THREADS,	\
}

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

/**
 * struct kb_answers - how far the check of a KBENCH() body got
 * @nr: the inputs that it was asked, always in the same order; 0 for other suites
 * @cut_short: its time ran out first
 * @unsteady: the last input, asked twice, gave two answers
 * @hash: of those answers; 0 if it gave none
 * @last: the answer to the last input
 * @input: what kb_any() first gave for that one; 0 if it was not called
 */
struct kb_answers {
	u32 nr;
	bool cut_short;
	bool unsteady;
	u64 hash;
	u64 last;
	u64 input;
};

struct kb_suite;
struct kb_variant;

/**
 * struct kb_input - what the variants of one cell work on
 * @cell: the resolved cell
 * @seed: equal seeds must give equal contents
 * @replica: may move the buffers, but not change their contents
 * @corner: it is only to be checked, so check() may try many inputs like it
 * @nr_threads: how many run on it at once; at least 1
 * @thread: which of them this is. Each thread has its own copy of this struct.
 * @data: the suite's own; this and the members down to @stir are set by setup()
 * @bytes: what one operation moves, if a rate makes sense
 * @work: the suite's units in one operation; by default @bytes
 * @footprint: the bytes that a series of operations touches
 * @lap: operations differ in cost, so time only multiples of this many
 * @warm_ops: operations that caches and predictors need to settle
 * @max_ops: the most operations that one reset() can prepare; by default 1
 * @reusable: it is slow to build and as good as new after a run, so later replicas
 *	may share it. The engine keeps one such input aside.
 * @stir: optional; run a variant briefly on other input, so that the state of
 *	the branch predictor does not depend on which cells came before
 * @counted: set by check(); how often the event that the suite counts happened
 * @counted_ops: and in how many operations
 */
struct kb_input {
	struct kb_cell cell;
	u64 seed;
	u32 replica;
	bool corner;
	u32 nr_threads;
	u32 thread;

	void *data;
	u64 bytes;
	u64 work;
	u64 footprint;
	u32 lap;
	u32 warm_ops;
	u32 max_ops;
	bool reusable;
	void (*stir)(struct kb_input *in, const struct kb_variant *variant);

	u64 counted;
	u64 counted_ops;

	/* private: the engine's own */
	const struct kb_suite *suite;
	struct kb_action *actions;
	const bool *stop;
	u64 op_ns;
	size_t most_bytes;
	int alloc_err;
	int err;
	char why[KB_WHY_BYTES];
	u32 check_ops;
	struct kb_answers answers;
	const u8 *crowd;
	u32 crowd_bytes;
};

/**
 * struct kb_variant - one way to do a suite's operation
 * @name: letters, digits and underscores
 * @help: a few words for "kbench list"
 * @task: what it computes, if that is not the suite's main task. Variants with
 *	the same task have the same right answer, and compete.
 * @on_request: it runs only when -f asks for it
 * @needs_irqs: it may sleep or use the FPU, so interrupts must stay on
 * @run: do @ops operations, at least one; the loop is inside so that no call is
 *	timed. It reports an error with kbench_fail().
 * @missing: optional; why it cannot run on this side, or NULL if it can
 * @fits: optional; false for a cell in which it makes no sense
 * @enter: optional; untimed, before run() and in the same task
 * @leave: optional; undoes enter()
 * @setup: optional; its own part of the suite's setup(), whenever it is next to run.
 *	It keeps what is there already, and may change the input's work and max_ops.
 * @reset: optional; untimed, before every run(), for an operation that uses up its
 *	input. Prepare for @ops operations, which is at most the input's max_ops.
 * @caveat: optional; a sentence that a reader of its times should know. That of a
 *	suggestion says when it is safe.
 * @purpose: its place in the report. The variants marked QUESTION are compared first;
 *	if a task has none, all its RIVALs are. A SUGGESTION is not in the kernel, and is
 *	then held against the first of those. A YARDSTICK only gives the scale.
 * @source: optional; where a reader finds its code
 * @includes: optional; what one operation is, if it is more than a call of @name
 * @unlike_x86: optional; how its code in this kernel differs from what x86-64 runs.
 *	Give it with KB_IF_UML(). Its results in the kernel are marked.
 * @has_state: an operation may put work off for a later one, as an allocator does. The tool
 *	then watches a million operations for such bursts, and sizes its samples to hold them.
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
	int (*setup)(struct kb_input *in);
	int (*reset)(struct kb_input *in, unsigned long ops);
	const char *caveat;
	enum kbench_purpose purpose;
	const char *source;
	const char *includes;
	const char *unlike_x86;
	bool has_state;
};

/* User-Mode Linux stands in for x86-64, but has its own version of some routines. */
#ifdef CONFIG_UML
#define KB_IF_UML(text)		(text)
#else
#define KB_IF_UML(text)		NULL
#endif

/* kbench builds its own User-Mode Linux with this instruction. */
#ifdef KBENCH_UML_HAS_POPCNT
#define KB_WEIGHT_UNLIKE_X86	NULL
#else
#define KB_WEIGHT_UNLIKE_X86	KB_IF_UML("bits are counted by a call, not by popcnt")
#endif

/**
 * struct kb_arm - makes the whole kernel run one version of the functions that a patch changes
 * @select: called, where it may sleep, before any callback of the suite that has an input
 * @release: puts the kernel's own functions back; called when the inputs go, which is
 *	soon after the last request, even if its client was killed
 * @find_sleep: run one operation, and return the place in the copied code where it slept, or NULL
 */
struct kb_arm {
	int (*select)(struct kb_input *in);
	void (*release)(void);
	void *(*find_sleep)(struct kb_input *in, const struct kb_variant *variant);
};

/**
 * struct kb_suite - a family of operations to time
 * @name: the tool's command for it
 * @help: a few words for "kbench list"
 * @params: its axes
 * @nr_params: at most KBENCH_MAX_PARAMS; a second module may give KB_UNCOUNTED
 * @extras: optional; sweeps that join the default one when no parameter is
 *	given, as in "size=63,65 offset=1;size=4K offset=1..32"
 * @variants: the first is the side's own routine, which "-f default" selects
 * @nr_variants: how many, or likewise KB_UNCOUNTED
 * @resolve: optional; fill in what follows from the rest, so that equal cells
 *	look equal. A resolved cell resolves to itself. Set *@why and return
 *	-EDOM for a cell that a sweep leaves out, or -EINVAL for bad usage.
 * @shrink: optional; bound the cost of an operation. Make @cell small enough to
 *	be quick, and return how many times as long the real one can take.
 * @setup: optional; build the input, with kbench_alloc() and kbench_defer(). A slow
 *	one is started again in a kernel thread, so it must not rely on its task.
 * @check: run a variant with kbench_run(). Return 0 and a hash of its answer, or
 *	-EBADMSG if the answer is wrong. Without it, results say that they are unchecked.
 * @teardown: optional; undo setup(), even one that failed part way
 * @answer: CHECKED if check() has a reference. AGREED if it only gives the hash,
 *	which must then be equal for all variants of a task; 0 is no answer.
 * @corners: optional; sweeps like @extras of the cells where such routines break.
 *	Every run checks its variants on them, whichever cells it times.
 * @costs: optional; sweeps like @extras of the few cells that "kbench costs" shows.
 *	"-f=NAME,NAME" in a sweep chooses its variants, here and in @extras.
 * @unit: what the input's work counts, such as "bit"; by default "byte"
 * @counts: optional; the event that check() counts, such as "comparisons"
 * @needs_irqs: as in a variant, for all of them
 * @empty: optional; the variants' loop with no body. A result that costs no more
 *	is said to.
 * @caveat: optional; a sentence that a reader of its times should know
 * @arm: set only by the module that "kbench patch" builds
 * @has_state: as in a variant, for all of them
 * @plain_input: the input is only data, which no routine of the kernel has built and which points
 *	to nothing of the suite's. The arms of a patch then share one.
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
	void (*teardown)(struct kb_input *in);
	enum kbench_answer answer;
	const char *corners;
	const char *costs;
	const char *unit;
	const char *counts;
	bool needs_irqs;
	void (*empty)(struct kb_input *in, unsigned long ops);
	const char *caveat;
	const struct kb_arm *arm;
	bool has_state;
	bool plain_input;
};

/**
 * enum kb_backing - what a buffer is made of
 * @KB_BASE_PAGES: whole pages of the smallest size, with an unmapped page at either end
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
 * kbench_defer() - have something undone when the input goes, on every path
 * @in: the input
 * @undo: called after teardown(), in the reverse order of these calls and of
 *	kbench_alloc()
 * @what: its argument
 *
 * Return: 0, or -ENOMEM once @undo has been called.
 */
int kbench_defer(struct kb_input *in, void (*undo)(void *what), void *what);

/**
 * kbench_fail() - fail the request, from any callback that has the input
 * @in: the input
 * @err: a negative errno; -EBADMSG is a wrong answer, and -EOPNOTSUPP a skip
 * @format: why, for the user
 * @...: its arguments
 *
 * It does not sleep. The first failure counts, and its result gets no figure.
 *
 * Return: @err.
 */
__printf(3, 4) int kbench_fail(struct kb_input *in, int err, const char *format, ...);

/**
 * kbench_yield() - let others run; call it in any long loop outside run()
 *
 * Return: 0, or -EINTR if the work should be abandoned.
 */
int kbench_yield(void);

/**
 * kbench_run() - enter a variant, reset it, run it and leave it, for a check
 * @in: the input
 * @variant: what to run
 * @ops: how many operations. They run on one thread, whatever the cell says.
 *
 * Return: 0 or a negative errno.
 */
int kbench_run(struct kb_input *in, const struct kb_variant *variant,
	       unsigned long ops);

/* The sum of its arguments, out of line: the least that a call can cost. */
unsigned long kbench_body(unsigned long sum, unsigned long bit);

/* Whether the sample is over. A thread that waits for another must look, and return. */
static inline bool kb_stopped(const struct kb_input *in)
{
	return !in->stop || __atomic_load_n(in->stop, __ATOMIC_RELAXED);
}

/* Make the compiler compute @value, and finish the stores before it. */
#define kb_keep(value)		asm volatile("" : : "g" (value) : "memory")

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

/* The build sets KB_SUITES to one KB_SUITE(name) for each file of a suite. */
#ifdef KB_SUITES
#define KB_SUITE(name)	extern const struct kb_suite kb_suite_##name;
KB_SUITES
#undef KB_SUITE
#endif

#endif /* KBENCH_CONTRACT_H */
