/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The one header that knows which side it is compiled for. It gives the engine
 * and the suites the same vocabulary in the module and in the tool.
 */
#ifndef KBENCH_PLATFORM_H
#define KBENCH_PLATFORM_H

#ifdef __KERNEL__

#include <linux/bitmap.h>
#include <linux/cache.h>
#include <linux/cpumask.h>
#include <linux/errno.h>
#include <linux/kernel.h>
#include <linux/math64.h>
#include <linux/mm.h>
#include <linux/string.h>
#include <linux/uaccess.h>
#include <kbench/compat.h>

#define KB_IN_KERNEL		1
#define KB_PAGE_SIZE		PAGE_SIZE
#define KB_CACHE_LINE		L1_CACHE_BYTES

/* User-Mode Linux and 32-bit x86 only wrap memcpy() and memset(). */
#if (defined(CONFIG_X86_64) && !defined(CONFIG_UML)) || defined(CONFIG_ARM64)
#define KB_HAVE_PAGE_OPS	1
#endif

/* The kernel's compiler keeps nothing in vector registers. */
#define KB_VECTOR_CLOBBERS	"memory"

#if defined(__x86_64__)
#include <asm/cpufeature.h>
#include <asm/fpu/api.h>
#define kb_vector_usable()	boot_cpu_has(X86_FEATURE_AVX2)
#define kb_vector_begin()	kernel_fpu_begin()
#define kb_vector_end()		kernel_fpu_end()
#elif defined(CONFIG_ARM64) && defined(CONFIG_KERNEL_MODE_NEON)
#define kb_vector_usable()	cpu_has_neon()
#define kb_vector_begin()	kb_neon_begin()
#define kb_vector_end()		kb_neon_end()
#endif

#else /* !__KERNEL__ */

#include <kbench/mirror.h>

#define KB_IN_KERNEL		0
#define KB_PAGE_SIZE		kb_page_size
#define KB_CACHE_LINE		kb_cache_line
#define __kb_entry_padding

#if defined(__x86_64__)
#define KB_VECTOR_CLOBBERS	"memory", "xmm0", "xmm1", "xmm2", "xmm3"
#define kb_vector_usable()	__builtin_cpu_supports("avx2")
#elif defined(__aarch64__)
#define KB_VECTOR_CLOBBERS	"memory", "v0", "v1", "v2", "v3"
#define kb_vector_usable()	true
#endif
#define kb_vector_begin()	do { } while (0)
#define kb_vector_end()		do { } while (0)

#endif /* __KERNEL__ */

/* clang names itself, and sparse has no version. */
#if defined(__clang__)
#define KB_COMPILER		__VERSION__
#elif defined(__VERSION__)
#define KB_COMPILER		"gcc " __VERSION__
#else
#define KB_COMPILER		"unknown"
#endif

/* For a function that is timed: where a loop starts in a line moves its cost. */
#ifdef KBENCH_COPY
/* Whoever links copies of a suite chooses where each starts. */
#define __kb_timed		notrace noinline
#else
#define __kb_timed		__aligned(64) __kb_entry_padding notrace noinline
#endif

/* Make the compiler produce @x here, and forget what it knew about it. */
#define kb_opaque(x)		asm volatile("" : "+r" (x))

/* A monotonic clock that nothing slews; each side provides it. */
u64 kb_side_ns(void);

/* On these machines, either side may always read the counter. */
#if defined(__aarch64__) || defined(__s390x__) || (defined(__riscv) && __riscv_xlen == 64)
#define KB_ALWAYS_COUNTER	1
#else
#define KB_ALWAYS_COUNTER	0
#endif

/* The fences keep the timed code on its own side of the reading. */
static __always_inline u64 kb_ticks(bool counter)
{
#if defined(__x86_64__)
	u32 low, high;

	if (counter) {
		asm volatile("lfence; rdtsc; lfence" : "=a" (low), "=d" (high) : : "memory");
		return (u64)high << 32 | low;
	}
#elif defined(__aarch64__)
	u64 ticks;

	if (counter) {
		asm volatile("isb; mrs %0, cntvct_el0; isb" : "=r" (ticks) : : "memory");
		return ticks;
	}
#elif defined(__KERNEL__) && defined(__arm__) && __LINUX_ARM_ARCH__ >= 7
	u64 ticks;

	if (counter) {
		asm volatile("isb; mrrc p15, 1, %Q0, %R0, c14; isb" : "=r" (ticks) : : "memory");
		return ticks;
	}
#elif defined(__riscv) && __riscv_xlen == 64
	u64 ticks;

	/* The cycle register belongs to perf, which may stop it or forbid reading it. */
	if (counter) {
		asm volatile("fence; rdtime %0; fence" : "=r" (ticks) : : "memory");
		return ticks;
	}
#elif defined(__s390x__)
	u64 ticks;

	if (counter) {
		asm volatile("stckf %0" : "=Q" (ticks) : : "cc", "memory");
		return ticks;
	}
#endif
	return kb_side_ns();
}

#endif /* KBENCH_PLATFORM_H */
