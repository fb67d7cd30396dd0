/* SPDX-License-Identifier: GPL-2.0-only */
/* The input of suites that copy or fill memory. */
#ifndef KBENCH_COPY_H
#define KBENCH_COPY_H

#include <kbench/contract.h>

/* A suite that has no source ends its table at KB_FILL_PARAMS, and so on. */
enum {
	KB_SIZE, KB_SIZES_FROM, KB_DST_OFFSET, KB_WORKING_SET, KB_PAGES,
	KB_FILL_PARAMS,
	KB_SRC_OFFSET = KB_FILL_PARAMS, KB_DISTANCE,
	KB_COPY_PARAMS,
	KB_OVERLAP = KB_COPY_PARAMS,
	KB_MOVE_PARAMS,
};

enum { KB_OVERLAP_NONE, KB_OVERLAP_FORWARD, KB_OVERLAP_BACKWARD };

/* What a variant that fills must write. */
#define KB_FILL_BYTE	0x5a
/* On each side of a buffer, and checked after a copy. */
#define KB_GUARD_BYTES	256
/* Either side of the powers of two at which routines change their method. */
#define KB_ODD_SIZES	"15,17,31,33,63,65,127,129,255,257,511,513,2047,2049,4095,4097"
/* A size between each two powers of two, to be tried at odd offsets too. */
#define KB_CLASS_SIZES	"1,3,6,12,24,48,96,192,384,768,1500,3000"
/* The check of a corner also tries the sizes just below, at several offsets. */
#define KB_COPY_CORNERS	"size=300,1030,2050,4096,65539,300003"

/* User-Mode Linux never patches in the string instructions, and need not save the FPU. */
#define KB_COPY_UNLIKE_X86	KB_IF_UML("it never uses rep movsb or rep stosb")
#define KB_VECTOR_UNLIKE_X86	KB_IF_UML("getting the FPU costs nothing")

/**
 * struct kb_copies - where successive operations read and write
 * @dst: the destination in the first slot
 * @src: the source in the first slot, or NULL for a fill
 * @size: bytes an operation; the largest, in a mix
 * @sizes: a mix, or NULL
 * @nr_sizes: its length
 * @next_size: the index in @sizes for the next operation
 * @span: the bytes that the slots of the working set cover, or 0 for one slot
 * @step: from one slot to the next, modulo @span
 * @slot: the offset of the slot for the next operation
 * @moved: which of @dst and @src points into the tool's memory for now
 * @home: where it pointed before
 */
struct kb_copies {
	u8 *dst;
	u8 *src;
	size_t size;
	const u32 *sizes;
	u32 nr_sizes;
	u32 next_size;
	size_t span;
	size_t step;
	size_t slot;
	u8 **moved;
	u8 *home;
};

/* The bytes from a buffer's start that its operations can reach. */
static inline size_t kb_copies_extent(const struct kb_copies *c)
{
	return c->sizes ? c->span + c->size : c->span ?: c->size;
}

/**
 * KB_DEFINE_COPY() - make a variant's run() out of one copy or fill
 * @name: the function to define
 * @copy: an inline function that takes dst, src and size
 *
 * A single slot of one size has a loop of its own, which adds least to a copy.
 */
#define KB_DEFINE_COPY(name, copy)						\
static __kb_timed void name##_rotating(struct kb_copies *c, unsigned long ops)	\
{										\
	size_t size = c->size, slot = c->slot;					\
	u32 next = c->next_size;						\
										\
	for (; ops; ops--) {							\
		if (c->sizes) {							\
			size = c->sizes[next];					\
			next = next + 1 == c->nr_sizes ? 0 : next + 1;		\
		}								\
		copy(c->dst + slot, (u8 *)((unsigned long)c->src + slot), size);\
		slot += c->step;						\
		slot -= slot >= c->span ? c->span : 0;				\
	}									\
	c->slot = slot;								\
	c->next_size = next;							\
}										\
static __kb_timed void name(struct kb_input *in, unsigned long ops)		\
{										\
	struct kb_copies *c = in->data;						\
	u8 *dst = c->dst, *src = c->src;					\
	size_t size = c->size;							\
										\
	if (c->sizes || c->span) {						\
		name##_rotating(c, ops);					\
		ops = 0;							\
	}									\
	for (; ops; ops--) {							\
		kb_opaque(dst);							\
		kb_opaque(size);						\
		copy(dst, src, size);						\
	}									\
}

/* A word that may lie anywhere and alias anything. */
typedef unsigned long __aligned(1) __attribute__((__may_alias__)) kb_word_t;

/* The baselines hide their index, or the compiler would call memcpy(). */
static __always_inline void kb_copy_bytes(u8 *dst, const u8 *src, size_t size)
{
	size_t i;

	for (i = 0; i < size; i++) {
		dst[i] = src[i];
		kb_opaque(i);
	}
}

static __always_inline void kb_copy_words(u8 *dst, const u8 *src, size_t size)
{
	size_t i;

	for (i = 0; i + sizeof(long) <= size; i += sizeof(long)) {
		*(kb_word_t *)(dst + i) = *(const kb_word_t *)(src + i);
		kb_opaque(i);
	}
	kb_copy_bytes(dst + i, src + i, size - i);
}

extern const struct kb_param kb_copy_params[KB_MOVE_PARAMS];

int kb_fill_resolve(struct kb_cell *cell, const char **why);
int kb_copy_resolve(struct kb_cell *cell, const char **why);
u64 kb_copy_shrink(struct kb_cell *cell);
int kb_fill_setup(struct kb_input *in);
int kb_copy_setup(struct kb_input *in);
int kb_copy_check(struct kb_input *in, const struct kb_variant *variant,
		  u64 *checksum);
bool kb_fits_one_page(const struct kb_cell *cell);
const char *kb_page_ops_missing(void);
const char *kb_x86_missing(void);

/* These take in the cost of getting the FPU. @stream bypasses the caches. */
void kb_vector_copy(u8 *dst, const u8 *src, size_t size, bool stream);
void kb_vector_fill(u8 *dst, size_t size, bool stream);
const char *kb_vector_missing(void);

/* In the module only: move one buffer into the caller's memory, and back. */
int kb_user_dst_enter(struct kb_input *in);
int kb_user_src_enter(struct kb_input *in);
int kb_user_leave(struct kb_input *in);

#endif /* KBENCH_COPY_H */
