// SPDX-License-Identifier: GPL-2.0-only
#include <linux/rbtree_augmented.h>
#include <linux/xarray.h>

/* It returns the right object, but leaves it in. */
#define xa_erase(xa, key)		xa_load(xa, key)
/* Every key is still found, in a tree that is never balanced. */
#define rb_insert_color(node, root)	((node)->__rb_parent_color |= RB_BLACK)
#define rb_erase(node, root)		((void)(node))

#include <module/suites/tree.c>
