// SPDX-License-Identifier: GPL-2.0-only
/* A whole suite from a second module, whose operation is a known number of instructions. */
#include <kbench/candidate.h>
#include <linux/delay.h>

/* Copy a register; and the two instructions that count one down to 0, branching to @label. */
#if defined(CONFIG_ARM64) || defined(CONFIG_ARM)
#define COPY(to, from)		"mov " to ", " from "\n"
#define REPEAT(reg, label)	"subs " reg ", " reg ", #1\nbne " label "\n"
#elif defined(CONFIG_RISCV)
#define COPY(to, from)		"mv " to ", " from "\n"
#define REPEAT(reg, label)	"addi " reg ", " reg ", -1\nbnez " reg ", " label "\n"
#elif defined(CONFIG_S390)
#define COPY(to, from)		"lgr " to ", " from "\n"
#define REPEAT(reg, label)	"aghi " reg ", -1\njne " label "\n"
#else
#define COPY(to, from)		"mov " from ", " to "\n"
#define REPEAT(reg, label)	"dec " reg "\njnz " label "\n"
#endif

/* Three instructions, and two for each turn of the inner loop. */
static void run(struct kb_input *in, unsigned long ops)
{
	unsigned long turns = (unsigned long)(in->cell.param[0] - 3) / 2, left;

	if (ops)
		asm volatile("1: " COPY("%1", "%2") "2: " REPEAT("%1", "2b") REPEAT("%0", "1b")
			     : "+&r" (ops), "=&r" (left) : "r" (turns) : "cc");
}

/* The same, and a sleep of a million instructions' time. */
static void run_and_sleep(struct kb_input *in, unsigned long ops)
{
	for (; ops; ops--) {
		run(in, 1);
		usleep_range(1000, 1001);
	}
}

/* The same number in the end, but done for 256 operations at once. */
static void run_in_batches(struct kb_input *in, unsigned long ops)
{
	static unsigned long owed;

	owed += ops;
	run(in, owed & ~255UL);
	owed &= 255;
}

static int setup(struct kb_input *in)
{
	return 0;
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	*checksum = in->cell.param[0];
	return kbench_run(in, variant, 1);
}

static const struct kb_param params[] = {
	{
		.name = "length", .help = "Instructions", .min = 5, .max = 99999999,
		.sweep = "5,103,20003",
	},
};

static const struct kb_variant variants[] = {
	{ .name = "loop", .run = run, .needs_irqs = true },
	{ .name = "sleep", .run = run_and_sleep, .needs_irqs = true, .on_request = true },
	{ .name = "batches", .run = run_in_batches, .on_request = true },
};

static const struct kb_suite suite = {
	.name = "exact",
	.help = "A loop of known length",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.setup = setup,
	.check = check,
};

static int __init exact_init(void)
{
	return kbench_register_suite(&suite);
}

static void __exit exact_exit(void)
{
	kbench_unregister_suite(&suite);
}

module_init(exact_init);
module_exit(exact_exit);

MODULE_DESCRIPTION("A kbench suite for tests");
MODULE_LICENSE("GPL");
