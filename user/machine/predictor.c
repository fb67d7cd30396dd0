// SPDX-License-Identifier: GPL-2.0-only
/* Overwrite what this core's branch predictor has learnt, by running many random branches. */
#include <kbench/suite.h>
#include "machine/machine.h"

/* Entries are evicted by chance, so it takes several passes: about 1 ms. */
#define PASSES		16
#define BRANCHES	"16384"

/* Skip an instruction or not, by the next bit of operand 0. */
#if defined(__x86_64__) || defined(__i386__)
#define BRANCH		"rol %0; jc 1f; nop; 1:"
#elif defined(__aarch64__)
#define BRANCH		"ror %0, %0, #1; tbz %0, #0, 1f; nop; 1:"
#elif defined(__arm__)
#define BRANCH		"rors %0, %0, #1; bcs 1f; nop; 1:"
#elif defined(__s390x__)
#define BRANCH		"rllg %0, %0, 1; tmll %0, 1; jz 1f; nopr %%r0; 1:"
#else
#define BRANCH		""
#endif

/*
 * This must not be inlined. The compiler takes the asm for a few instructions, so it might give the
 * caller's loop a jump that is too short to get across it.
 */
static noinline void take_branches(unsigned long bits)
{
	asm volatile(".rept " BRANCHES "\n" BRANCH "\n.endr" : "+r" (bits) : : "cc");
}

void cpu_forget_branches(u32 seed)
{
	int pass;

	for (pass = 0; pass < PASSES; pass++)
		take_branches(kb_hash(seed, pass));
}
