/* SPDX-License-Identifier: GPL-2.0-only */
/* For a second module that brings a variant, or a whole suite. */
#ifndef KBENCH_CANDIDATE_H
#define KBENCH_CANDIDATE_H

#include <linux/module.h>
#include <kbench/suite.h>

/**
 * kbench_register_variant() - add a variant to a suite
 * @suite: the suite's name
 * @variant: it must live until it is unregistered
 *
 * Return: 0; -ENOENT if there is no such suite; -EEXIST if the name is taken;
 * -EINVAL if the variant is malformed; -ENOSPC if the registry is full.
 */
int kbench_register_variant(const char *suite, const struct kb_variant *variant);

/**
 * kbench_unregister_variant() - remove a variant, after any request that uses it
 * @variant: as registered
 */
void kbench_unregister_variant(const struct kb_variant *variant);

/**
 * kbench_register_suite() - add a suite with its variants
 * @suite: it must live until it is unregistered
 *
 * Return: 0, or an error as from kbench_register_variant().
 */
int kbench_register_suite(const struct kb_suite *suite);

/**
 * kbench_unregister_suite() - remove a suite, and variants that others added
 * @suite: as registered
 */
void kbench_unregister_suite(const struct kb_suite *suite);

/* The init and exit of a module that holds one variant. */
#define module_kbench_variant(suite, variant)			\
static int __init variant##_init(void)				\
{								\
	return kbench_register_variant(suite, &(variant));	\
}								\
static void __exit variant##_exit(void)				\
{								\
	kbench_unregister_variant(&(variant));			\
}								\
module_init(variant##_init);					\
module_exit(variant##_exit)

#endif /* KBENCH_CANDIDATE_H */
