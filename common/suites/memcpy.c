// SPDX-License-Identifier: GPL-2.0-only
/* Copies between two buffers. */
#include <kbench/copy.h>

/* The parentheses step round FORTIFY_SOURCE's macro. */
KB_DEFINE_COPY(run_memcpy, (memcpy))
KB_DEFINE_COPY(run_byte_loop, kb_copy_bytes)
KB_DEFINE_COPY(run_word_loop, kb_copy_words)

static __always_inline void rep_movsb(u8 *dst, const u8 *src, size_t size)
{
#if defined(__x86_64__) || defined(__i386__)
	asm volatile("rep movsb" : "+D" (dst), "+S" (src), "+c" (size) : : "memory");
#endif
}

KB_DEFINE_COPY(run_rep_movsb, rep_movsb)

#define vector(dst, src, size)		kb_vector_copy(dst, src, size, false)
#define vector_nt(dst, src, size)	kb_vector_copy(dst, src, size, true)
KB_DEFINE_COPY(run_vector, vector)
KB_DEFINE_COPY(run_vector_nt, vector_nt)

static __always_inline void page(u8 *dst, u8 *src, size_t size)
{
#ifdef KB_HAVE_PAGE_OPS
	copy_page(dst, src);
#endif
}

KB_DEFINE_COPY(run_copy_page, page)

#if KB_IN_KERNEL
/* The check sees a short copy, and the pages stay mapped after it. */
static __always_inline void to_user(u8 *dst, const u8 *src, size_t size)
{
	unsigned long left = copy_to_user((void __force __user *)dst, src, size);

	kb_opaque(left);
}

static __always_inline void from_user(u8 *dst, const u8 *src, size_t size)
{
	unsigned long left = copy_from_user(dst, (const void __force __user *)src, size);

	kb_opaque(left);
}

KB_DEFINE_COPY(run_copy_to_user, to_user)
KB_DEFINE_COPY(run_copy_from_user, from_user)

#ifdef CONFIG_HARDENED_USERCOPY
#define USER_CAVEAT \
	"HARDENED_USERCOPY looks up kbench's vmalloc buffer, which costs more than its check of a slab."
#else
#define USER_CAVEAT NULL
#endif

#define USER_COPY(name, buffer) \
	.run = run_##name, .enter = kb_user_##buffer##_enter, .leave = kb_user_leave, \
	.caveat = USER_CAVEAT, .unlike_x86 = KB_IF_UML("user copies walk the page tables")
#else
#define USER_COPY(name, buffer) .run = NULL
#endif

static bool fits_base_pages(const struct kb_cell *cell)
{
	return cell->param[KB_PAGES] == KB_BASE_PAGES;
}

static const struct kb_variant variants[] = {
	{
		.name = "memcpy", .run = run_memcpy, .unlike_x86 = KB_COPY_UNLIKE_X86,
		.help = "The kernel's, or libc's",
	}, {
		.name = "byte_loop", .run = run_byte_loop, .on_request = true,
		.help = "A byte at a time",
	}, {
		.name = "word_loop", .run = run_word_loop, .on_request = true,
		.help = "A word at a time",
	}, {
		.name = "rep_movsb", .run = run_rep_movsb, .on_request = true,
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
		.name = "copy_page", .run = run_copy_page, .on_request = true,
		.missing = kb_page_ops_missing, .fits = kb_fits_one_page,
		.help = "The kernel's, for one aligned page",
	}, {
		.name = "copy_to_user", USER_COPY(copy_to_user, dst), .on_request = true,
		.missing = kb_kernel_only, .fits = fits_base_pages, .needs_irqs = true,
		.help = "Into the tool's memory",
	}, {
		.name = "copy_from_user", USER_COPY(copy_from_user, src), .on_request = true,
		.missing = kb_kernel_only, .fits = fits_base_pages, .needs_irqs = true,
		.help = "Out of the tool's memory",
	},
};

const struct kb_suite kb_suite_memcpy = {
	.name = "memcpy",
	.help = "Copies between two buffers",
	.params = kb_copy_params,
	.nr_params = KB_COPY_PARAMS,
	.extras = "size=" KB_ODD_SIZES "," KB_CLASS_SIZES ";"
		  "size=" KB_CLASS_SIZES " src_offset=1 dst_offset=3;"
		  "size=64,4K,64K src_offset=0,1 dst_offset=0,1;"
		  "size=64,4K,64K distance=32,2048",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = kb_copy_resolve,
	.shrink = kb_copy_shrink,
	.setup = kb_copy_setup,
	.check = kb_copy_check,
	.corners = KB_COPY_CORNERS,
	.costs = "size=64,4K -f=memcpy,copy_to_user,copy_from_user",
};
