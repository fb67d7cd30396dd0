/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Buffers that touch an unmapped page, as under Electric Fence or KFENCE. A routine
 * that reads too far gives right answers anywhere else.
 */
#ifndef KBENCH_FENCE_H
#define KBENCH_FENCE_H

#include <kbench/contract.h>

#define KB_FENCE_OPERANDS	2

/*
 * load_unaligned_zeropad() may read this far past a buffer. Other kernels recover
 * from the fault, but User-Mode Linux cannot, so a routine that uses it needs the room.
 */
#ifdef CONFIG_UML
#define KB_ZEROPAD_BYTES	(sizeof(long) - 1)
#else
#define KB_ZEROPAD_BYTES	0
#endif

/**
 * struct kb_fence - one pass of a check with its buffers against unmapped pages
 * @in: the input
 * @variant: what is being checked
 * @context: the caller's own
 * @at_end: buffers end at the unmapped page; otherwise they start at it
 */
struct kb_fence {
	struct kb_input *in;
	const struct kb_variant *variant;
	void *context;
	bool at_end;

	/* private: the engine's own */
	u8 *pages[KB_FENCE_OPERANDS];
	size_t room, placed;
};

/**
 * kbench_check_fenced() - call a part of a check twice, once for each end of its buffers
 * @in: the input
 * @variant: what is being checked
 * @bytes: the largest buffer that @try will place
 * @try: places its buffers with kbench_fence_place(), runs @variant and judges the answer
 * @context: for @try
 *
 * In the kernel a stray access is an oops. In the tool it is a wrong answer, and @try
 * does not return from it. Call this last, so that a plainer fault is found first.
 *
 * Return: 0 or a negative errno.
 */
int kbench_check_fenced(struct kb_input *in, const struct kb_variant *variant, size_t bytes,
			int (*try)(struct kb_fence *fence), void *context);

/**
 * kbench_fence_place() - copy a buffer to where it touches an unmapped page
 * @fence: the pass
 * @operand: 0 or 1; it replaces that operand's last buffer
 * @from: the contents
 * @bytes: how many; at least 1
 *
 * Return: the copy.
 */
void *kbench_fence_place(struct kb_fence *fence, unsigned int operand, const void *from,
			 size_t bytes);

/* Each side's own: call @try, and return -EFAULT if it faults and the side can survive that. */
int kb_side_catch_fault(int (*try)(struct kb_fence *fence), struct kb_fence *fence);

#endif /* KBENCH_FENCE_H */
