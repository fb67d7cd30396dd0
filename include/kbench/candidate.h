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
 * -EINVAL if the variant is malformed; -ENOMEM. The kernel's log says why.
 */
int kbench_register_variant(const char *suite, const struct kb_variant *variant);

/**
 * kbench_unregister_variant() - remove a variant, after any request that uses it
 * @variant: as registered
 */
void kbench_unregister_variant(const struct kb_variant *variant);

/**
 * kbench_register_suite() - add a suite with its variants
 * @suite: it must live until it is unregistered. It hides a built-in suite of its name.
 *
 * Return: 0, or an error as from kbench_register_variant().
 */
int kbench_register_suite(const struct kb_suite *suite);

/**
 * kbench_register_copies() - add a suite whose code was linked in many times
 * @copies: each arm's placements in turn. Unregister the first to remove them all.
 * @nr_arms: 1, or 3 for the code before a patch, after it, and before it again
 * @nr_placements: copies of each arm, at different addresses
 *
 * Return: 0, or an error as from kbench_register_variant().
 */
int kbench_register_copies(const struct kb_suite *const *copies, unsigned int nr_arms,
			   unsigned int nr_placements);

/**
 * kbench_unregister_suite() - remove a suite, and variants that others added
 * @suite: as registered
 */
void kbench_unregister_suite(const struct kb_suite *suite);

/* The init and exit of a module that holds one suite. */
#define module_kbench_suite(suite)				\
static int __init suite##_init(void)				\
{								\
	return kbench_register_suite(&(suite));			\
}								\
static void __exit suite##_exit(void)				\
{								\
	kbench_unregister_suite(&(suite));			\
}								\
module_init(suite##_init);					\
module_exit(suite##_exit)

/* The same for one variant. */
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
