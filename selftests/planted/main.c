// SPDX-License-Identifier: GPL-2.0-only
/* Each of these suites hides the built-in one of its name. */
#include <kbench/candidate.h>
#include "planted.h"

static const struct kb_suite *const suites[] = {
	&kb_suite_alloc, &kb_suite_checksum, &kb_suite_lock, &kb_suite_math,
	&kb_suite_sort, &kb_suite_string, &kb_suite_tree,
};

static size_t nr_registered;

static void unregister_all(void)
{
	while (nr_registered)
		kbench_unregister_suite(suites[--nr_registered]);
}

static int __init planted_init(void)
{
	int err;

	for (; nr_registered < ARRAY_SIZE(suites); nr_registered++) {
		err = kbench_register_suite(suites[nr_registered]);
		if (err) {
			unregister_all();
			return err;
		}
	}
	return 0;
}

module_init(planted_init);
module_exit(unregister_all);
MODULE_DESCRIPTION("kbench's suites, with wrong routines");
MODULE_LICENSE("GPL");
