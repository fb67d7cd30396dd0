// SPDX-License-Identifier: GPL-2.0-only
/* Fills of one buffer. */
#include <kbench/copy.h>

static __always_inline void own(u8 *dst, const u8 *src, size_t size)
{
	(memset)(dst, KB_FILL_BYTE, size);
}

static __always_inline void byte_loop(u8 *dst, const u8 *src, size_t size)
{
	size_t i;

	for (i = 0; i < size; i++) {
		dst[i] = KB_FILL_BYTE;
		kb_opaque(i);
	}
}

static __always_inline void word_loop(u8 *dst, const u8 *src, size_t size)
{
	size_t i;

	for (i = 0; i + sizeof(long) <= size; i += sizeof(long)) {
		*(kb_word_t *)(dst + i) = ~0UL / 0xff * KB_FILL_BYTE;
		kb_opaque(i);
	}
	byte_loop(dst + i, src, size - i);
}

static __always_inline void rep_stosb(u8 *dst, const u8 *src, size_t size)
{
#if defined(__x86_64__) || defined(__i386__)
	asm volatile("rep stosb" : "+D" (dst), "+c" (size) : "a" (KB_FILL_BYTE) : "memory");
#endif
}

static __always_inline void page(u8 *dst, const u8 *src, size_t size)
{
#ifdef KB_HAVE_PAGE_OPS
	clear_page(dst);
#endif
}

#define vector(dst, src, size)		((void)(src), kb_vector_fill(dst, size, false))
#define vector_nt(dst, src, size)	((void)(src), kb_vector_fill(dst, size, true))

KB_DEFINE_COPY(run_memset, own)
KB_DEFINE_COPY(run_byte_loop, byte_loop)
KB_DEFINE_COPY(run_word_loop, word_loop)
KB_DEFINE_COPY(run_rep_stosb, rep_stosb)
KB_DEFINE_COPY(run_vector, vector)
KB_DEFINE_COPY(run_vector_nt, vector_nt)
KB_DEFINE_COPY(run_clear_page, page)

static const struct kb_variant variants[] = {
	{
		.name = "memset", .run = run_memset, .unlike_x86 = KB_COPY_UNLIKE_X86,
		.help = "The kernel's, or libc's",
	}, {
		.name = "byte_loop", .run = run_byte_loop, .on_request = true,
		.help = "A byte at a time",
	}, {
		.name = "word_loop", .run = run_word_loop, .on_request = true,
		.help = "A word at a time",
	}, {
		.name = "rep_stosb", .run = run_rep_stosb, .on_request = true,
		.missing = kb_x86_missing,
		.help = "x86's string instruction",
	}, {
		.name = "vector", .run = run_vector, .on_request = true,
		.missing = kb_vector_missing, .needs_irqs = true,
		.unlike_x86 = KB_VECTOR_UNLIKE_X86,
		.help = "AVX2 or NEON, with the cost of getting the FPU",
	}, {
		.name = "vector_nt", .run = run_vector_nt, .on_request = true,
		.missing = kb_vector_missing, .needs_irqs = true,
		.unlike_x86 = KB_VECTOR_UNLIKE_X86,
		.help = "The same with non-temporal stores",
	}, {
		.name = "clear_page", .run = run_clear_page, .on_request = true, .task = "clear",
		.missing = kb_page_ops_missing, .fits = kb_fits_one_page,
		.help = "The kernel's, which zeroes one aligned page",
	},
};

const struct kb_suite kb_suite_memset = {
	.name = "memset",
	.help = "Fills of one buffer",
	.params = kb_copy_params,
	.nr_params = KB_FILL_PARAMS,
	.extras = "size=" KB_ODD_SIZES "," KB_CLASS_SIZES ";"
		  "size=64,4K,64K," KB_CLASS_SIZES " dst_offset=1",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = kb_fill_resolve,
	.shrink = kb_copy_shrink,
	.setup = kb_fill_setup,
	.check = kb_copy_check,
	.corners = KB_COPY_CORNERS,
	.costs = "size=4K",
};
