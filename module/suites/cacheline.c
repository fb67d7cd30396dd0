// SPDX-License-Identifier: GPL-2.0-only
/* What it costs two CPUs to write to one cache line. */
#include <linux/jiffies.h>
#include <linux/sched.h>
#include <kbench/contract.h>

/* The next line will not do, since some CPUs fetch lines in pairs. */
#define APART		(2 * L1_CACHE_BYTES)
/* Far longer than any line takes to come, so the other thread has lost its CPU. */
#define PATIENT_SPINS	(1 << 16)
#define NR_CHECKED	1000

enum { FROM, TO };

struct lines {
	__aligned(APART) atomic_t near[2];
	__aligned(APART) atomic_t far;
	/* The thread that may write next. */
	__aligned(APART) u32 turn;
	/* What each thread says that it has added. */
	struct {
		__aligned(APART) u32 added;
	} threads[2];
};

static __always_inline void count(struct kb_input *in, atomic_t *counter, unsigned long ops)
{
	((struct lines *)in->data)->threads[in->thread].added += ops;
	for (; ops; ops--)
		atomic_inc(counter);
}

static __kb_timed void run_same_line(struct kb_input *in, unsigned long ops)
{
	struct lines *lines = in->data;

	count(in, &lines->near[in->thread], ops);
}

static __kb_timed void run_two_lines_apart(struct kb_input *in, unsigned long ops)
{
	struct lines *lines = in->data;

	count(in, in->thread ? &lines->far : &lines->near[0], ops);
}

/* The other thread may need this CPU, or may never come back. */
static noinline bool wait_long(struct kb_input *in, const struct lines *lines)
{
	unsigned long end = jiffies + HZ;

	while (READ_ONCE(lines->turn) != in->thread && !kb_stopped(in)) {
		if (time_after(jiffies, end))
			return !kbench_fail(in, -ENODEV, "the other CPU stopped answering");
		cond_resched();
	}
	return true;
}

/* Without cpu_relax(), which on some CPUs pauses for longer than the line takes. */
static __kb_timed void run_round_trip(struct kb_input *in, unsigned long ops)
{
	struct lines *lines = in->data;
	u32 self = in->thread, spins;

	for (; ops; ops--) {
		for (spins = 0; READ_ONCE(lines->turn) != self && !kb_stopped(in); spins++)
			if (spins == PATIENT_SPINS && !wait_long(in, lines))
				return;
		WRITE_ONCE(lines->turn, !self);
	}
}

static int leave(struct kb_input *in)
{
	const struct lines *lines = in->data;
	u32 second = (u32)atomic_read(&lines->near[1]) + atomic_read(&lines->far);

	if ((u32)atomic_read(&lines->near[0]) != lines->threads[0].added ||
	    second != lines->threads[1].added)
		return -EBADMSG;
	return 0;
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	*checksum = kb_hash(0, NR_CHECKED);
	return kbench_run(in, variant, NR_CHECKED);
}

static int setup(struct kb_input *in)
{
	void *memory = kbench_alloc(in, sizeof(struct lines) + APART, KB_HEAP);

	in->data = PTR_ALIGN(memory, APART);
	return memory ? 0 : -ENOMEM;
}

static int resolve(struct kb_cell *cell, const char **why)
{
	u64 from = min(cell->param[FROM], cell->param[TO]);
	u64 to = max(cell->param[FROM], cell->param[TO]);

	cell->param[FROM] = from;
	cell->param[TO] = to;
	if (from == to || to >= nr_cpu_ids || !cpu_online(from) || !cpu_online(to))
		return kb_refuse(why, -EDOM, "--from and --to must be two CPUs that are online");
	return 0;
}

static const struct kb_variant variants[] = {
	{
		.name = "same_line", .run = run_same_line, .leave = leave,
		.help = "Each CPU adds atomically to its own counter, both in one line",
	}, {
		.name = "two_lines_apart", .run = run_two_lines_apart, .leave = leave,
		.help = "The same, with the counters two lines apart",
	}, {
		.name = "round_trip", .run = run_round_trip, .task = "move",
		.help = "The CPUs take turns to write one word",
		.caveat = "It is a latency, and moves the line twice: there and back.",
	},
};

static const struct kb_param params[] = {
	[FROM] = {
		.name = "from", .help = "One CPU of a pair", .role = KBENCH_ROLE_CPU,
		.max = U16_MAX, .sweep = "0-7",
	},
	[TO] = {
		.name = "to", .help = "The other", .role = KBENCH_ROLE_CPU,
		.max = U16_MAX, .sweep = "0-7",
	},
};

const struct kb_suite kb_suite_cacheline = {
	.name = "cacheline",
	.help = "False sharing, and the cost of moving a line between two CPUs",
	.needs_irqs = true,
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.extras = "from=0 to=8..4096",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = resolve,
	.setup = setup,
	.check = check,
};
