// SPDX-License-Identifier: GPL-2.0-only
#include <linux/slab.h>

#undef kzalloc
#define kzalloc(bytes, flags)	kmalloc(bytes, flags)

#include <module/suites/alloc.c>
