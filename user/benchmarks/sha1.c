// SPDX-License-Identifier: GPL-2.0-only
/*
 * SHA-1, as IMA and older protocols use it.
 *
 * Needs: CONFIG_CRYPTO_LIB_SHA1
 */
#include <kbench/operation.h>
#include <crypto/sha1.h>

#define IN_C	.unlike_x86 = KB_IF_UML("x86-64 can use vector instructions")

/* A key, and a block of a file. */
KBENCH_SIZE(bytes, "64,4K", SZ_1M, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

/* The start of the digest of 1,000 bytes that count from 0 to 250 over and over. */
static const u8 known[] = {
	0xc9, 0xc9, 0x60, 0xa0, 0xb9, 0x25, 0x47, 0x4f, 0xab, 0x83, 0x94, 0x2c,
};

static u8 *data;

#if !KB_SINCE(6, 17)
/* Older kernels' library has only the step for one block, so this pads as FIPS 180-4 says. */
static void sha1(const u8 *message, size_t size, u8 *digest)
{
	u32 state[SHA1_DIGEST_WORDS], workspace[SHA1_WORKSPACE_WORDS];
	size_t rest = size % SHA1_BLOCK_SIZE, tail_bytes = round_up(rest + 9, SHA1_BLOCK_SIZE), at;
	u8 tail[2 * SHA1_BLOCK_SIZE] = {};
	__be64 nr_bits = cpu_to_be64(8ULL * size);

	memcpy(tail, message + size - rest, rest);
	tail[rest] = 0x80;
	memcpy(tail + tail_bytes - sizeof(nr_bits), &nr_bits, sizeof(nr_bits));
	sha1_init(state);
	for (at = 0; at < size - rest; at += SHA1_BLOCK_SIZE)
		sha1_transform(state, message + at, workspace);
	for (at = 0; at < tail_bytes; at += SHA1_BLOCK_SIZE)
		sha1_transform(state, tail + at, workspace);
	for (at = 0; at < SHA1_DIGEST_SIZE; at++)
		digest[at] = state[at / 4] >> (24 - at % 4 * 8);
}
#endif

KBENCH_SETUP()
{
	size_t size = max(bytes, 1000UL) + 256, i;
	u8 digest[SHA1_DIGEST_SIZE];

	data = kbench_alloc(kb->in, size, KB_HEAP);
	if (!kb_allocated(data))
		return;
	for (i = 0; i < size; i++)
		data[i] = i % 251;
	sha1(data, 1000, digest);
	kb_expect(!memcmp(digest, known, sizeof(known)));
}

/* The answers must be the same before and after a patch. */
KBENCH_OP(sha1, "the SHA-1 of one message", IN_C)
{
	u64 digest[DIV_ROUND_UP(SHA1_DIGEST_SIZE, sizeof(u64))];

	sha1(data + kb_below(256), bytes, (u8 *)digest);
	kb_answer(digest[0]);
}
