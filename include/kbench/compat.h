/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How the kernels from 5.10 on differ. Stable kernels backport, so a feature is
 * found by a macro or a header that came with it, and by version only where none did.
 */
#ifndef KBENCH_COMPAT_H
#define KBENCH_COMPAT_H

#include <linux/bitmap.h>
#include <linux/gfp.h>
#include <linux/sched.h>
#include <linux/version.h>

#define KB_SINCE(major, minor)	(LINUX_VERSION_CODE >= KERNEL_VERSION(major, minor, 0))

/* Linux 5.17 added the walks of ranges, and find_first_and_bit(). */
#ifndef for_each_set_bitrange
#define KB_LACKS_BITRANGE
#endif
/* Linux 6.1 added the wrapping walk, find_nth_bit() and find_next_andnot_bit(). */
#ifndef for_each_set_bit_wrap
#define KB_LACKS_BIT_WRAP
#endif
#ifndef for_each_or_bit
#define KB_LACKS_OR_BIT
#endif

/* Linux 5.14 renamed a task's state, and added this test of it. */
#ifndef task_is_running
#define task_is_running(task)	(READ_ONCE((task)->state) == TASK_RUNNING)
#endif

/* What find_next_bit() calls. On m68k it is all inline. */
#if defined(CONFIG_ARM) && defined(__ARMEB__)
#define KB_FIND_NEXT_BIT	_find_next_bit_be
#elif defined(CONFIG_ARM)
#define KB_FIND_NEXT_BIT	_find_next_bit_le
#elif defined(CONFIG_M68K) || !KB_SINCE(5, 13)
#define KB_FIND_NEXT_BIT	find_next_bit
#else
#define KB_FIND_NEXT_BIT	_find_next_bit
#endif

/* From 6.19 vmalloc() warns of this flag. Linux 7.3 takes it again. */
#if KB_SINCE(6, 19) && !KB_SINCE(7, 3)
#define KB_VMALLOC_MAYFAIL	0
#else
#define KB_VMALLOC_MAYFAIL	__GFP_RETRY_MAYFAIL
#endif

/* The option came in 5.13, and vmalloc_huge() in 5.18. */
#if defined(CONFIG_HAVE_ARCH_HUGE_VMALLOC) && KB_SINCE(5, 18)
#define KB_HAVE_VMALLOC_HUGE
#endif

/* From 6.19 kernel_neon_begin() wants a buffer, which this wrapper does without. */
#if defined(CONFIG_ARM64) && defined(CONFIG_KERNEL_MODE_NEON)
#if KB_SINCE(6, 19)
#include <linux/fpu.h>
#define kb_neon_begin()		kernel_fpu_begin()
#define kb_neon_end()		kernel_fpu_end()
#else
#include <asm/neon.h>
#define kb_neon_begin()		kernel_neon_begin()
#define kb_neon_end()		kernel_neon_end()
#endif
#endif

/*
 * From 6.2, x86 may put 16 bytes of padding between a function's alignment and its
 * entry. A whole line of padding aligns the entry again. kCFI needs it left alone.
 */
#if defined(CONFIG_CALL_PADDING) && !defined(CONFIG_CFI_CLANG) && !defined(CONFIG_CFI) && \
	!defined(__CHECKER__)
#define __kb_entry_padding	__attribute__((patchable_function_entry(64, 64)))
#else
#define __kb_entry_padding
#endif

#endif /* KBENCH_COMPAT_H */
