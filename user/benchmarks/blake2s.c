// SPDX-License-Identifier: GPL-2.0-only
/* BLAKE2s, as the random number generator and WireGuard use it. */
#include <kbench/operation.h>
#include <crypto/blake2s.h>

#define IN_C	.unlike_x86 = KB_IF_UML("x86-64 can use vector instructions")

/* A message of WireGuard's handshake, and a page. */
KBENCH_SIZE(bytes, "116,4K", SZ_1M, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

/* The start of the digest of 1,000 bytes that count from 0 to 250 over and over. */
static const u8 known[] = {
	0x1c, 0x06, 0x7a, 0x5e, 0x74, 0x6f, 0xb0, 0xf6, 0x73, 0x4e, 0xfa, 0xc9,
};

static u8 *data;

static void hash(const u8 *message, size_t size, u8 *digest)
{
#if KB_SINCE(6, 19)
	blake2s(NULL, 0, message, size, digest, BLAKE2S_HASH_SIZE);
#else
	blake2s(digest, message, NULL, BLAKE2S_HASH_SIZE, size, 0);
#endif
}

KBENCH_SETUP()
{
	size_t size = max(bytes, 1000UL) + 256, i;
	u8 digest[BLAKE2S_HASH_SIZE];

	data = kbench_alloc(kb->in, size, KB_HEAP);
	if (!kb_allocated(data))
		return;
	for (i = 0; i < size; i++)
		data[i] = i % 251;
	hash(data, 1000, digest);
	kb_expect(!memcmp(digest, known, sizeof(known)));
}

/* The answers must be the same before and after a patch. */
KBENCH_OP(blake2s, "blake2s() of one message, with no key", IN_C)
{
	u64 digest[DIV_ROUND_UP(BLAKE2S_HASH_SIZE, sizeof(u64))];

	hash(data + kb_below(256), bytes, (u8 *)digest);
	kb_answer(digest[0]);
}
