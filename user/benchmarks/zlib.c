// SPDX-License-Identifier: GPL-2.0-only
/*
 * Deflate at Btrfs's default level, on pages.
 *
 * Needs: CONFIG_ZLIB_DEFLATE CONFIG_ZLIB_INFLATE
 */
#include <kbench/operation.h>
#include <linux/zlib.h>

#define BLOCK_BYTES	4096
/* So many that no branch predictor learns them. */
#define NR_BLOCKS	16

static struct block {
	u8 text[BLOCK_BYTES], packed[2 * BLOCK_BYTES], copy[BLOCK_BYTES];
	size_t packed_bytes;
} *blocks;
static z_stream packer, unpacker;

static void pack(struct kb_bench *kb, struct block *block)
{
	kb_equal(zlib_deflateReset(&packer), Z_OK);
	packer.next_in = block->text;
	packer.avail_in = BLOCK_BYTES;
	packer.next_out = block->packed;
	packer.avail_out = sizeof(block->packed);
	kb_expect(zlib_deflate(&packer, Z_FINISH) == Z_STREAM_END);
	block->packed_bytes = packer.total_out;
}

static void unpack(struct kb_bench *kb, struct block *block)
{
	kb_equal(zlib_inflateReset(&unpacker), Z_OK);
	unpacker.next_in = block->packed;
	unpacker.avail_in = block->packed_bytes;
	unpacker.next_out = block->copy;
	unpacker.avail_out = BLOCK_BYTES;
	kb_expect(zlib_inflate(&unpacker, Z_FINISH) == Z_STREAM_END);
	if (kb->checking) {
		kb_expect(!memcmp(block->copy, block->text, BLOCK_BYTES));
		memset(block->copy, 0, BLOCK_BYTES);
	}
}

KBENCH_SETUP()
{
	size_t bytes = zlib_deflate_workspacesize(MAX_WBITS, MAX_MEM_LEVEL);
	int i;

	blocks = kbench_alloc(kb->in, NR_BLOCKS * sizeof(*blocks), KB_HEAP);
	packer.workspace = kbench_alloc(kb->in, bytes, KB_HEAP);
	unpacker.workspace = kbench_alloc(kb->in, zlib_inflate_workspacesize(), KB_HEAP);
	if (!kb_allocated(blocks && packer.workspace && unpacker.workspace) ||
	    !kb_expect(zlib_deflateInit(&packer, 3) == Z_OK && zlib_inflateInit(&unpacker) == Z_OK))
		return;
	for (i = 0; i < NR_BLOCKS; i++) {
		kb_fill_text(kb, blocks[i].text, BLOCK_BYTES);
		pack(kb, &blocks[i]);
	}
}

KBENCH_OP(zlib_compress, "zlib_deflate() of 4K of text")
{
	struct block *block = &blocks[kb_below(NR_BLOCKS)];

	pack(kb, block);
	if (kb->checking && kb_expect(block->packed_bytes < BLOCK_BYTES))
		unpack(kb, block);
}

KBENCH_OP(zlib_decompress, "zlib_inflate() to 4K of text")
{
	unpack(kb, &blocks[kb_below(NR_BLOCKS)]);
}
