// SPDX-License-Identifier: GPL-2.0-only
/* A whole suite from a second module. On arm64 its operation has a known length. */
#include <kbench/candidate.h>

#ifdef CONFIG_ARM64
/* Three instructions, and two for each turn of the inner loop. */
static void run(struct kb_input *in, unsigned long ops)
{
	unsigned long turns = (in->cell.param[0] - 3) / 2, left;

	if (ops)
		asm volatile("1: mov %1, %2\n"
			     "2: subs %1, %1, #1; b.ne 2b\n"
			     "subs %0, %0, #1; b.ne 1b"
			     : "+&r" (ops), "=&r" (left) : "r" (turns) : "cc");
}
#else
static void run(struct kb_input *in, unsigned long ops)
{
	for (ops *= in->cell.param[0]; ops; ops--)
		kb_opaque(ops);
}
#endif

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
		.name = "length", .help = "Instructions", .min = 5, .max = 99999,
		.sweep = "5,103,20003",
	},
};

static const struct kb_variant variants[] = { { .name = "loop", .run = run } };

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
