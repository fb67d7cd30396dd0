// SPDX-License-Identifier: GPL-2.0-only
/* Copies whose buffers may overlap. */
#include <kbench/copy.h>

static __always_inline void bytes_down(u8 *dst, const u8 *src, size_t size)
{
	while (size--) {
		dst[size] = src[size];
		kb_opaque(size);
	}
}

static __always_inline void words_down(u8 *dst, const u8 *src, size_t size)
{
	while (size >= sizeof(long)) {
		size -= sizeof(long);
		*(kb_word_t *)(dst + size) = *(const kb_word_t *)(src + size);
		kb_opaque(size);
	}
	bytes_down(dst, src, size);
}

/* Going up would overwrite source bytes that are still to be read. */
static __always_inline bool must_go_down(const u8 *dst, const u8 *src, size_t size)
{
	return (unsigned long)dst - (unsigned long)src < size;
}

static __always_inline void byte_loop(u8 *dst, const u8 *src, size_t size)
{
	if (must_go_down(dst, src, size))
		bytes_down(dst, src, size);
	else
		kb_copy_bytes(dst, src, size);
}

static __always_inline void word_loop(u8 *dst, const u8 *src, size_t size)
{
	if (must_go_down(dst, src, size))
		words_down(dst, src, size);
	else
		kb_copy_words(dst, src, size);
}

KB_DEFINE_COPY(run_memmove, (memmove))
KB_DEFINE_COPY(run_byte_loop, byte_loop)
KB_DEFINE_COPY(run_word_loop, word_loop)

static const struct kb_variant variants[] = {
	{
		.name = "memmove", .run = run_memmove, .unlike_x86 = KB_COPY_UNLIKE_X86,
		.help = "The kernel's, or libc's",
	}, {
		.name = "byte_loop", .run = run_byte_loop, .on_request = true,
		.help = "A byte at a time, in the safe direction",
	}, {
		.name = "word_loop", .run = run_word_loop, .on_request = true,
		.help = "A word at a time, in the safe direction",
	},
};

const struct kb_suite kb_suite_memmove = {
	.name = "memmove",
	.help = "Copies whose buffers may overlap",
	.params = kb_copy_params,
	.nr_params = KB_MOVE_PARAMS,
	.extras = "size=" KB_ODD_SIZES "," KB_CLASS_SIZES ";"
		  "size=" KB_CLASS_SIZES " src_offset=1 dst_offset=3;"
		  "size=64,4K,64K src_offset=0,1 dst_offset=0,1;"
		  "size=16,256,4K,64K,1M overlap=forward,backward",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = kb_copy_resolve,
	.shrink = kb_copy_shrink,
	.setup = kb_copy_setup,
	.check = kb_copy_check,
	.corners = KB_COPY_CORNERS ";size=300,4099 overlap=forward,backward;"
		   "size=300 overlap=forward distance=1;size=300 overlap=backward distance=4095",
};
