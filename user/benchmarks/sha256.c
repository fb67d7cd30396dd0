// SPDX-License-Identifier: GPL-2.0-only
/*
 * SHA-256, as dm-verity, fs-verity and IMA use it.
 *
 * Needs: CONFIG_CRYPTO_LIB_SHA256
 */
#include <kbench/operation.h>
#include <crypto/sha2.h>

#define IN_C	.unlike_x86 = KB_IF_UML("x86-64 can use vector instructions")

/* A key, and a block of a file. */
KBENCH_SIZE(bytes, "64,4K", SZ_1M, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

/* The start of the digest of 1,000 bytes that count from 0 to 250 over and over. */
static const u8 known[] = {
	0x4e, 0x4c, 0x29, 0x4b, 0x33, 0x1f, 0x7a, 0x20, 0x99, 0xa3, 0x79, 0xbe,
};

static u8 *data;

KBENCH_SETUP()
{
	size_t size = max(bytes, 1000UL) + 256, i;
	u8 digest[SHA256_DIGEST_SIZE];

	data = kbench_alloc(kb->in, size, KB_HEAP);
	if (!kb_allocated(data))
		return;
	for (i = 0; i < size; i++)
		data[i] = i % 251;
	sha256(data, 1000, digest);
	kb_expect(!memcmp(digest, known, sizeof(known)));
}

/* The answers must be the same before and after a patch. */
KBENCH_OP(sha256, "sha256() of one message", IN_C)
{
	u64 digest[DIV_ROUND_UP(SHA256_DIGEST_SIZE, sizeof(u64))];

	sha256(data + kb_below(256), bytes, (u8 *)digest);
	kb_answer(digest[0]);
}
