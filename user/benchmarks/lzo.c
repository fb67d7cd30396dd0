// SPDX-License-Identifier: GPL-2.0-only
/*
 * LZO on pages, as zram and zswap use it.
 *
 * Needs: CONFIG_LZO_COMPRESS CONFIG_LZO_DECOMPRESS
 */
#include <kbench/operation.h>
#include <linux/lzo.h>

#define BLOCK_BYTES	4096
/* So many that no branch predictor learns them. */
#define NR_BLOCKS	16

#define BY_BYTES .unlike_x86 = IS_ENABLED(CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS) ? NULL : \
	KB_IF_UML("it matches and copies bytes, not words")

static struct block {
	u8 text[BLOCK_BYTES], packed[2 * BLOCK_BYTES], copy[BLOCK_BYTES];
	size_t packed_bytes;
} *blocks;
static void *workspace;

static void pack(struct kb_bench *kb, struct block *block)
{
	kb_equal(lzo1x_1_compress(block->text, BLOCK_BYTES, block->packed, &block->packed_bytes,
				  workspace), LZO_E_OK);
}

static void unpack(struct kb_bench *kb, struct block *block)
{
	size_t bytes = BLOCK_BYTES;

	kb_equal(lzo1x_decompress_safe(block->packed, block->packed_bytes, block->copy, &bytes),
		 LZO_E_OK);
	kb_equal(bytes, BLOCK_BYTES);
	if (kb->checking) {
		kb_expect(!memcmp(block->copy, block->text, BLOCK_BYTES));
		memset(block->copy, 0, BLOCK_BYTES);
	}
}

KBENCH_SETUP()
{
	int i;

	blocks = kbench_alloc(kb->in, NR_BLOCKS * sizeof(*blocks), KB_HEAP);
	workspace = kbench_alloc(kb->in, LZO1X_1_MEM_COMPRESS, KB_HEAP);
	if (!kb_allocated(blocks && workspace))
		return;
	for (i = 0; i < NR_BLOCKS; i++) {
		kb_fill_text(kb, blocks[i].text, BLOCK_BYTES);
		pack(kb, &blocks[i]);
	}
}

KBENCH_OP(lzo_compress, "lzo1x_1_compress() of 4K of text", BY_BYTES)
{
	struct block *block = &blocks[kb_below(NR_BLOCKS)];

	pack(kb, block);
	if (kb->checking && kb_expect(block->packed_bytes < BLOCK_BYTES))
		unpack(kb, block);
}

KBENCH_OP(lzo_decompress, "lzo1x_decompress_safe() to 4K of text", BY_BYTES)
{
	unpack(kb, &blocks[kb_below(NR_BLOCKS)]);
}
