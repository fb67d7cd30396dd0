// SPDX-License-Identifier: GPL-2.0-only
/* Loading the module starts nothing: all work is done in a client's request. */
#include <linux/module.h>
#include "module.h"

static int __init kbench_init(void)
{
	int err = kb_registry_init() ?: kb_netlink_init();

	if (err)
		kb_registry_exit();
	else
		kb_fault_init();
	return err;
}

static void __exit kbench_exit(void)
{
	/* This waits for a running request, so no new input can follow. */
	kb_netlink_exit();
	kb_runner_exit();
	kb_fault_exit();
	kb_registry_exit();
}

module_init(kbench_init);
module_exit(kbench_exit);

/* No MODULE_ALIAS_GENL_FAMILY: with it any user could have the module loaded. */
MODULE_DESCRIPTION("Time the running kernel's routines");
MODULE_VERSION(KB_VERSION);
MODULE_LICENSE("GPL");
