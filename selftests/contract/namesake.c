// SPDX-License-Identifier: GPL-2.0-only
/*
 * A suite of any name, with a parameter of any name and any number of variants. It
 * borrows kbench's own bitmaps.
 */
#include <linux/slab.h>
#include <kbench/candidate.h>

static char *name = "memset", *param = "bits";
static unsigned int count = 1;
module_param(name, charp, 0444);
module_param(param, charp, 0444);
module_param(count, uint, 0444);

static __always_inline void first(struct kb_scan *scan)
{
	kb_visit(scan, kb_bit(scan->map, 0));
}

KB_DEFINE_SCAN(run, first)

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	return kb_bitmap_check(in, variant, first, checksum);
}

static struct kb_param params[] = KB_BITMAP_PARAM_TABLE("64", "1", NULL, "even", "call");
static struct {
	struct kb_variant variants[400];
	char names[400][8];
} table;

static struct kb_suite suite = {
	.help = "A namesake",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.variants = table.variants,
	.resolve = kb_bitmap_resolve,
	.setup = kb_bitmap_setup,
	.check = check,
};

static int __init namesake_init(void)
{
	unsigned int i;

	suite.name = name;
	suite.nr_variants = min_t(unsigned int, count, ARRAY_SIZE(table.variants));
	params[KB_BITS].name = param;
	for (i = 0; i < suite.nr_variants; i++) {
		snprintf(table.names[i], sizeof(table.names[i]), "v%u", i % 1000);
		table.variants[i] = (struct kb_variant){ .name = table.names[i], .run = run };
	}
	return kbench_register_suite(&suite);
}

static void __exit namesake_exit(void)
{
	kbench_unregister_suite(&suite);
}

module_init(namesake_init);
module_exit(namesake_exit);

MODULE_DESCRIPTION("A kbench suite with awkward names, for tests");
MODULE_LICENSE("GPL");
