/* SPDX-License-Identifier: GPL-2.0-only */
/* What a file that includes <kbench/bench.h> shares with kbench.ko. */
#ifndef KBENCH_BENCH_FILE_H
#define KBENCH_BENCH_FILE_H

#include <kbench/contract.h>

/* So many that no branch predictor learns them, and few enough to stay in L2. */
#define KB_NR_INPUTS	32768

/**
 * struct kb_bench - what every body and KBENCH_SETUP() has as "kb"
 * @in: the input, for kbench_alloc(), kbench_defer() and kbench_fail()
 * @inputs: random numbers, the same for every variant
 * @next: the one that kb_any() gives next
 * @checking: the answers are wanted; a constant in the timed loop
 * @answered: the body called kb_answer()
 * @answer: the last that it gave
 * @hash: of all of them
 */
struct kb_bench {
	struct kb_input *in;
	const u64 *inputs;
	u32 next;
	bool checking;
	bool answered;
	u64 answer;
	u64 hash;
};

/* What a file's macros gather, for the code that all files share. */
struct kb_bench_file {
	/* For each body, one operation that records its answers. */
	void (**checks)(struct kb_bench *kb);
	const struct kb_variant *variants;
	/* Those after the threads, and the variable of each. */
	const struct kb_param *params;
	unsigned long **values;
};

int kbench_bench_setup(struct kb_input *in, const struct kb_bench_file *file);
int kbench_bench_check(struct kb_input *in, const struct kb_bench_file *file,
		       const struct kb_variant *variant, u64 *checksum);

/* What the input's data points to. Each thread goes on from where it stopped. */
struct kb_bench_data {
	u64 inputs[KB_NR_INPUTS];
	u32 next[KBENCH_MAX_THREADS * L1_CACHE_BYTES / sizeof(u32)];
};

#define __kb_next(in) \
	(((struct kb_bench_data *)(in)->data)->next[(in)->thread * L1_CACHE_BYTES / sizeof(u32)])
#define __kb_begin(input) ((struct kb_bench){ \
	.in = (input), .inputs = (input)->data, .next = __kb_next(input) })

#endif /* KBENCH_BENCH_FILE_H */
