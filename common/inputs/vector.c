// SPDX-License-Identifier: GPL-2.0-only
/* A copy through vector registers: AVX2 or NEON. */
#include <kbench/suite.h>

#ifdef kb_vector_usable

/* Holding the FPU stops preemption, so it is given back this often. */
#define CHUNK_BYTES	(256UL << 10)

#define MOVE(code, to, from) \
	asm volatile(code : : [d] "r" (to), [s] "r" (from) : KB_VECTOR_CLOBBERS)

#ifdef __x86_64__
#define VECTOR		32
#define ONE		"vmovdqu (%[s]), %%ymm0; vmovdqu %%ymm0, (%[d])"
#define FOUR(store)	"vmovdqu (%[s]), %%ymm0; vmovdqu 32(%[s]), %%ymm1;"	\
			"vmovdqu 64(%[s]), %%ymm2; vmovdqu 96(%[s]), %%ymm3;"	\
			store " %%ymm0, (%[d]);" store " %%ymm1, 32(%[d]);"	\
			store " %%ymm2, 64(%[d]);" store " %%ymm3, 96(%[d])"
#define FOUR_CACHED	FOUR("vmovdqa")
#define FOUR_STREAMED	FOUR("vmovntdq")
#define FENCE		"sfence"
#define FINISH		"vzeroupper"
#else
#define VECTOR		16
#define SIMD		".arch_extension fp\n.arch_extension simd\n"
#define ONE		SIMD "ldr q0, [%[s]]; str q0, [%[d]]"
#define FOUR(store)	SIMD "ldp q0, q1, [%[s]]; ldp q2, q3, [%[s], #32];"	\
			store " q0, q1, [%[d]];" store " q2, q3, [%[d], #32]"
#define FOUR_CACHED	FOUR("stp")
#define FOUR_STREAMED	FOUR("stnp")
#define FENCE		"dmb ishst"
#define FINISH		""
#endif

#define BLOCK		(4 * VECTOR)

/*
 * At least one vector. The ends are unaligned and overlap the middle, whose
 * stores are aligned. A fill reads one block over and over: its @moves is 0.
 */
static __always_inline void move(u8 *dst, const u8 *src, size_t size, size_t moves, bool stream)
{
	size_t at = -(unsigned long)dst & (VECTOR - 1);

	kb_vector_begin();
	if (at)
		MOVE(ONE, dst, src);
	if (stream) {
		for (; at + BLOCK <= size; at += BLOCK)
			MOVE(FOUR_STREAMED, dst + at, src + at * moves);
		MOVE(FENCE, dst, src);
	} else {
		for (; at + BLOCK <= size; at += BLOCK)
			MOVE(FOUR_CACHED, dst + at, src + at * moves);
	}
	for (; at + VECTOR <= size; at += VECTOR)
		MOVE(ONE, dst + at, src + at * moves);
	if (at < size)
		MOVE(ONE, dst + size - VECTOR, src + (size - VECTOR) * moves);
	MOVE(FINISH, dst, src);
	kb_vector_end();
}

static __always_inline void move_chunks(u8 *dst, const u8 *src, size_t size, size_t moves,
					bool stream)
{
	if (size < VECTOR) {
		kb_copy_words(dst, src, size);
		return;
	}
	for (; size >= CHUNK_BYTES + VECTOR; size -= CHUNK_BYTES) {
		move(dst, src, CHUNK_BYTES, moves, stream);
		dst += CHUNK_BYTES;
		src += CHUNK_BYTES * moves;
	}
	move(dst, src, size, moves, stream);
}

__kb_timed void kb_vector_copy(u8 *dst, const u8 *src, size_t size, bool stream)
{
	move_chunks(dst, src, size, 1, stream);
}
EXPORT_SYMBOL_GPL(kb_vector_copy);

__kb_timed void kb_vector_fill(u8 *dst, size_t size, bool stream)
{
	static const u8 block[BLOCK] __aligned(BLOCK) = { [0 ... BLOCK - 1] = KB_FILL_BYTE };

	move_chunks(dst, block, size, 0, stream);
}
EXPORT_SYMBOL_GPL(kb_vector_fill);

const char *kb_vector_missing(void)
{
	return kb_vector_usable() ? NULL : "this CPU has neither AVX2 nor NEON";
}
EXPORT_SYMBOL_GPL(kb_vector_missing);

#else /* !kb_vector_usable */

void kb_vector_copy(u8 *dst, const u8 *src, size_t size, bool stream)
{
}
EXPORT_SYMBOL_GPL(kb_vector_copy);

void kb_vector_fill(u8 *dst, size_t size, bool stream)
{
}
EXPORT_SYMBOL_GPL(kb_vector_fill);

const char *kb_vector_missing(void)
{
	return "it is written for x86-64 and arm64";
}
EXPORT_SYMBOL_GPL(kb_vector_missing);

#endif
