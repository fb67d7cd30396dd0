// SPDX-License-Identifier: GPL-2.0-only
/*
 * Zstandard at its default level on pages, as zram and zswap use it.
 *
 * Needs: CONFIG_ZSTD_COMPRESS CONFIG_ZSTD_DECOMPRESS
 */
#include <kbench/operation.h>
#include <linux/zstd.h>

#define BLOCK_BYTES	4096
/* So many that no branch predictor learns them. */
#define NR_BLOCKS	16

static struct block {
	u8 text[BLOCK_BYTES], packed[2 * BLOCK_BYTES], copy[BLOCK_BYTES];
	size_t packed_bytes;
} *blocks;
static zstd_parameters level;
static zstd_cctx *packer;
static zstd_dctx *unpacker;

static void pack(struct kb_bench *kb, struct block *block)
{
	block->packed_bytes = zstd_compress_cctx(packer, block->packed, sizeof(block->packed),
						 block->text, BLOCK_BYTES, &level);
	kb_expect(!zstd_is_error(block->packed_bytes));
}

static void unpack(struct kb_bench *kb, struct block *block)
{
	kb_equal(zstd_decompress_dctx(unpacker, block->copy, BLOCK_BYTES, block->packed,
				      block->packed_bytes), BLOCK_BYTES);
	if (kb->checking) {
		kb_expect(!memcmp(block->copy, block->text, BLOCK_BYTES));
		memset(block->copy, 0, BLOCK_BYTES);
	}
}

KBENCH_SETUP()
{
	size_t bytes;
	int i;

	blocks = kbench_alloc(kb->in, NR_BLOCKS * sizeof(*blocks), KB_HEAP);
	level = zstd_get_params(3, BLOCK_BYTES);
	bytes = zstd_cctx_workspace_bound(&level.cParams);
	packer = zstd_init_cctx(kbench_alloc(kb->in, bytes, KB_HEAP), bytes);
	bytes = zstd_dctx_workspace_bound();
	unpacker = zstd_init_dctx(kbench_alloc(kb->in, bytes, KB_HEAP), bytes);
	if (!kb_allocated(blocks && packer && unpacker))
		return;
	for (i = 0; i < NR_BLOCKS; i++) {
		kb_fill_text(kb, blocks[i].text, BLOCK_BYTES);
		pack(kb, &blocks[i]);
	}
}

KBENCH_OP(zstd_compress, "zstd_compress_cctx() of 4K of text")
{
	struct block *block = &blocks[kb_below(NR_BLOCKS)];

	pack(kb, block);
	if (kb->checking && kb_expect(block->packed_bytes < BLOCK_BYTES))
		unpack(kb, block);
}

KBENCH_OP(zstd_decompress, "zstd_decompress_dctx() to 4K of text")
{
	unpack(kb, &blocks[kb_below(NR_BLOCKS)]);
}
