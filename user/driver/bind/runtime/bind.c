// SPDX-License-Identifier: GPL-2.0-only
/*
 * Make sure that this is the kernel whose addresses the module holds, and only then let
 * anything use them. The loader would write to static keys before the module could object, so
 * the tables that name those are kept from it, and handed over here.
 */
#define pr_fmt(fmt) "kbench: " fmt
#include <linux/jump_label.h>
#include <linux/notifier.h>
#include <linux/static_call.h>
#include "runtime.h"

#define MAX_BUILD_ID	32

static bool is_our_kernel(void)
{
	u8 id[MAX_BUILD_ID];

	return kb_plan.nr_build_id <= sizeof(id) &&
	       !copy_from_kernel_nofault(id, kb_plan.kernel_id, kb_plan.nr_build_id) &&
	       !memcmp(id, kb_plan.build_id, kb_plan.nr_build_id);
}

static __maybe_unused int announce(struct notifier_block *block)
{
	return notifier_to_errno(block->notifier_call(block, MODULE_STATE_COMING, THIS_MODULE));
}

#ifdef CONFIG_JUMP_LABEL
extern struct notifier_block jump_label_module_nb;

static int add_jump_table(void)
{
	if (!kb_plan.nr_jump_table)
		return 0;
	THIS_MODULE->jump_entries = (void *)kb_plan.jump_table;
	THIS_MODULE->num_jump_entries = kb_plan.nr_jump_table / sizeof(struct jump_entry);
	return announce(&jump_label_module_nb);
}
#else
#define add_jump_table()	0
#endif

#ifdef CONFIG_HAVE_STATIC_CALL_INLINE
extern struct notifier_block static_call_module_nb;

static int add_static_calls(void)
{
	if (!kb_plan.nr_static_calls)
		return 0;
	THIS_MODULE->static_call_sites = (void *)kb_plan.static_calls;
	THIS_MODULE->num_static_call_sites =
		kb_plan.nr_static_calls / sizeof(struct static_call_site);
	return announce(&static_call_module_nb);
}
#else
#define add_static_calls()	0
#endif

int kb_bind(void)
{
	const struct kb_constant *constant = kb_plan.constants;
	int err;

	if (!is_our_kernel()) {
		pr_err("this module was built for another build of the kernel\n");
		return -ENOEXEC;
	}
	err = add_jump_table() ?: add_static_calls();
	for (; !err && constant < kb_plan.constants + kb_plan.nr_constants; constant++)
		err = kb_patch_copy(constant->site, constant->value, constant->bytes);
	return err;
}
