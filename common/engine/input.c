// SPDX-License-Identifier: GPL-2.0-only
/* The life of an input, and of the memory that it owns. */
#include "internal.h"

struct kb_block {
	struct kb_block *next;
	void *memory;
	size_t bytes;
	enum kb_backing backing;
};

void *kbench_alloc(struct kb_input *in, size_t bytes, enum kb_backing backing)
{
	size_t shift = 0, slack = 0;
	struct kb_block *block;

	/* The largest buffer, with room for its margins. */
	if (bytes > KB_MAX_BUFFER + BIT(20)) {
		in->alloc_err = -ENOMEM;
		return NULL;
	}
	/* An allocator hands the same address back, and a replica wants another. */
	if (backing == KB_HEAP) {
		shift = (kb_hash(in->replica, bytes) & (KB_ALIAS_BYTES - 1)) & -KB_CACHE_LINE;
		slack = shift + KB_CACHE_LINE;
	}

	block = kb_side_alloc(sizeof(*block), KB_HEAP, &in->alloc_err);
	if (!block)
		return NULL;
	block->bytes = max_t(size_t, bytes + slack, 1);
	block->backing = backing;
	block->memory = kb_side_alloc(block->bytes, backing, &in->alloc_err);
	if (!block->memory) {
		kb_side_free(block, sizeof(*block), KB_HEAP);
		return NULL;
	}
	block->next = in->blocks;
	in->blocks = block;
	return PTR_ALIGN((u8 *)block->memory + shift, KB_CACHE_LINE);
}
EXPORT_SYMBOL_GPL(kbench_alloc);

void kb_input_free(struct kb_input *in)
{
	struct kb_block *block;

	while ((block = in->blocks)) {
		in->blocks = block->next;
		kb_side_free(block->memory, block->bytes, block->backing);
		kb_side_free(block, sizeof(*block), KB_HEAP);
	}
}

static int keep_pairs(struct kb_input *in)
{
	size_t bytes = in->cell.nr_pairs * sizeof(struct kb_pair);
	void *copy;

	if (!bytes)
		return 0;
	copy = kbench_alloc(in, bytes, KB_HEAP);
	if (!copy)
		return -ENOMEM;
	in->cell.pairs = memcpy(copy, in->cell.pairs, bytes);
	return 0;
}

int kb_input_build(struct kb_input *in, const struct kb_suite *suite,
		   const struct kb_cell *cell, const struct kb_order *order)
{
	int err;

	*in = (struct kb_input){ .cell = *cell, .seed = order->seed, .replica = order->replica };
	err = keep_pairs(in) ?: suite->setup(in);
	if (err) {
		kb_input_free(in);
		return in->alloc_err ?: err;
	}
	in->lap = in->lap ?: 1;
	return 0;
}

int kbench_run(struct kb_input *in, const struct kb_variant *variant, unsigned long ops)
{
	int err = variant->enter ? variant->enter(in) : 0;

	if (err)
		return err;
	variant->run(in, ops);
	return variant->leave ? variant->leave(in) : 0;
}
EXPORT_SYMBOL_GPL(kbench_run);
