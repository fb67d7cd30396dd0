// SPDX-License-Identifier: GPL-2.0-only
/* The module that holds the copies. copies.py writes copies.h, which lists them. */
#include <linux/rcupdate.h>
#include <kbench/candidate.h>
#include "copies.h"

static void unregister(unsigned int nr_suites)
{
	while (nr_suites--)
		kbench_unregister_suite(copies[nr_suites][0]);
	/* Copied code may have queued callbacks of its own. */
	rcu_barrier();
}

static int __init copies_init(void)
{
	unsigned int i;
	int err;

	for (i = 0; i < ARRAY_SIZE(copies); i++) {
		err = kbench_register_copies(copies[i], NR_ARMS, NR_PLACEMENTS);
		if (err) {
			unregister(i);
			return err;
		}
	}
	return 0;
}

static void __exit copies_exit(void)
{
	unregister(ARRAY_SIZE(copies));
}

module_init(copies_init);
module_exit(copies_exit);

MODULE_DESCRIPTION("Benchmarks for kbench, each built at several addresses");
MODULE_LICENSE("GPL");
