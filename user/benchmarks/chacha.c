// SPDX-License-Identifier: GPL-2.0-only
/*
 * ChaCha20, as WireGuard uses it. The random number generator shares its block function.
 *
 * Needs: CONFIG_CRYPTO_LIB_CHACHA
 */
#include <kbench/operation.h>
#include <crypto/chacha.h>

#define IN_C	.unlike_x86 = KB_IF_UML("x86-64 can use vector instructions")

/* A short packet, and a full one. */
KBENCH_SIZE(bytes, "64,1420", SZ_1M, .help = "Size of a message", .kind = KBENCH_KIND_BYTES);

/* The end of the first 1,000 bytes of the stream, with a key and a nonce of zeroes. */
static const u8 known[] = {
	0x61, 0x9c, 0x52, 0xc5, 0x53, 0x38, 0x00, 0xb1, 0x6c, 0x83, 0x61, 0x72,
};

static u8 *plain, *cipher;

static void encrypt(u64 nonce, size_t size)
{
	static const u32 key[CHACHA_KEY_SIZE / sizeof(u32)];
	const u64 iv[CHACHA_IV_SIZE / sizeof(u64)] = { 0, nonce };
#if KB_SINCE(6, 16)
	struct chacha_state state[1];
#else
	u32 state[CHACHA_STATE_WORDS];
#endif

	chacha_init(state, key, (const u8 *)iv);
	chacha20_crypt(state, cipher, plain, size);
}

KBENCH_SETUP()
{
	plain = kbench_alloc(kb->in, max(bytes, 1000UL), KB_HEAP);
	cipher = kbench_alloc(kb->in, max(bytes, 1000UL), KB_HEAP);
	if (!kb_allocated(plain && cipher))
		return;
	encrypt(0, 1000);
	kb_expect(!memcmp(cipher + 1000 - sizeof(known), known, sizeof(known)));
	kb_fill_text(kb, plain, bytes);
}

/* The answers must be the same before and after a patch. */
KBENCH_OP(chacha20, "chacha_init() and chacha20_crypt() of one message", IN_C)
{
	size_t i;

	encrypt(kb_any(), bytes);
	for (i = 0; kb->checking && i < bytes; i++)
		kb_answer(cipher[i]);
}
