// SPDX-License-Identifier: GPL-2.0-only
/*
 * LZ4 on pages, as zram and EROFS use it.
 *
 * Needs: CONFIG_LZ4_COMPRESS CONFIG_LZ4_DECOMPRESS
 */
#include <kbench/operation.h>
#include <linux/lz4.h>

#define BLOCK_BYTES	4096
/* So many that no branch predictor learns them. */
#define NR_BLOCKS	16

static struct block {
	u8 text[BLOCK_BYTES], packed[2 * BLOCK_BYTES], copy[BLOCK_BYTES];
	size_t packed_bytes;
} *blocks;
static void *workspace;

static void pack(struct kb_bench *kb, struct block *block)
{
	block->packed_bytes = LZ4_compress_default(block->text, block->packed, BLOCK_BYTES,
						   sizeof(block->packed), workspace);
	kb_expect(block->packed_bytes);
}

static void unpack(struct kb_bench *kb, struct block *block)
{
	kb_equal(LZ4_decompress_safe(block->packed, block->copy, block->packed_bytes, BLOCK_BYTES),
		 BLOCK_BYTES);
	if (kb->checking) {
		kb_expect(!memcmp(block->copy, block->text, BLOCK_BYTES));
		memset(block->copy, 0, BLOCK_BYTES);
	}
}

KBENCH_SETUP()
{
	int i;

	blocks = kbench_alloc(kb->in, NR_BLOCKS * sizeof(*blocks), KB_HEAP);
	workspace = kbench_alloc(kb->in, LZ4_MEM_COMPRESS, KB_HEAP);
	if (!kb_allocated(blocks && workspace))
		return;
	for (i = 0; i < NR_BLOCKS; i++) {
		kb_fill_text(kb, blocks[i].text, BLOCK_BYTES);
		pack(kb, &blocks[i]);
	}
}

KBENCH_OP(lz4_compress, "LZ4_compress_default() of 4K of text")
{
	struct block *block = &blocks[kb_below(NR_BLOCKS)];

	pack(kb, block);
	if (kb->checking && kb_expect(block->packed_bytes < BLOCK_BYTES))
		unpack(kb, block);
}

KBENCH_OP(lz4_decompress, "LZ4_decompress_safe() to 4K of text")
{
	unpack(kb, &blocks[kb_below(NR_BLOCKS)]);
}
