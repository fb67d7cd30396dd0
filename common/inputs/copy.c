// SPDX-License-Identifier: GPL-2.0-only
/* The buffers of a copy, and the check of what was written to them. */
#include <kbench/fence.h>
#include "copy_cell.h"

#define CHUNK_BYTES	(256UL << 10)
/* The checksum of a mix covers this many of its sizes. Saved results rely on that. */
#define HASHED_SIZES	64
#define MIX_CHECKED_BYTES (16UL << 20)
/* A corner up to this size is checked with every smaller size, and others with a few. */
#define SMALL_BYTES	512
#define NEARBY_SIZES	4
#define MOST_MOVED	64

/* Contents: a hash of the position, cut to @mask, with @invert's bits flipped. */
struct pattern {
	unsigned long mask;
	unsigned long invert;
};

#define CONSTANT(byte)	((struct pattern){ .invert = ~0UL / 0xff * (byte) })
#define VARYING(seed)	((struct pattern){ .mask = ~0UL, .invert = kb_hash(0, seed) })

static unsigned long word_at(struct pattern pattern, size_t at)
{
	return (kb_hash(0, at) & pattern.mask) ^ pattern.invert;
}

/* Its low byte first, so that a checksum of the bytes is the same in either byte order. */
static unsigned long stored_word(struct pattern pattern, size_t at)
{
	u64 word = word_at(pattern, at);

	if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
		return word;
	return __builtin_bswap64(word) >> (64 - BITS_PER_LONG);
}

static int write_pattern(u8 *to, size_t size, struct pattern pattern)
{
	size_t at;

	for (at = 0; at + sizeof(long) <= size; at += sizeof(long)) {
		if (!(at % CHUNK_BYTES) && kbench_yield())
			return -EINTR;
		*(kb_word_t *)(to + at) = stored_word(pattern, at);
	}
	for (; at < size; at++)
		to[at] = word_at(pattern, at);
	return 0;
}

static int expect_pattern(const u8 *from, size_t size, struct pattern pattern)
{
	size_t at;

	for (at = 0; at + sizeof(long) <= size; at += sizeof(long)) {
		if (!(at % CHUNK_BYTES) && kbench_yield())
			return -EINTR;
		if (*(const kb_word_t *)(from + at) != stored_word(pattern, at))
			return -EBADMSG;
	}
	for (; at < size; at++)
		if (from[at] != (u8)word_at(pattern, at))
			return -EBADMSG;
	return 0;
}

/*
 * The one way that any mode gets a buffer, and it writes every page. Margins on
 * both sides hold the guards and an overlapping destination.
 */
static int make_buffer(struct kb_input *in, size_t bytes, size_t offset, u8 **buffer)
{
	size_t margin = max_t(size_t, 2 * KB_ALIAS_BYTES, KB_PAGE_SIZE);
	u8 *area;

	bytes += margin + 3 * KB_ALIAS_BYTES;
	area = kbench_alloc(in, bytes, in->cell.param[KB_PAGES]);
	if (!area)
		return -ENOMEM;
	*buffer = area + margin + offset;
	return write_pattern(area, bytes, VARYING(in->seed));
}

static int make_mix(struct kb_input *in, struct kb_copies *c)
{
	u64 state = in->seed;
	struct kb_mix mix;
	u32 *sizes, i;

	kb_mix_deal(&in->cell, &mix, NULL);
	sizes = kbench_alloc(in, mix.ops * sizeof(*sizes), KB_HEAP);
	if (!sizes)
		return -ENOMEM;
	kb_mix_deal(&in->cell, &mix, sizes);
	for (i = 1; i < mix.ops; i++) {
		u32 other = kb_random_below(&state, i + 1), size = sizes[i];

		sizes[i] = sizes[other];
		sizes[other] = size;
	}
	c->sizes = sizes;
	c->nr_sizes = mix.ops;
	c->size = mix.largest;
	in->lap = mix.ops;
	return 0;
}

static bool coprime(size_t a, size_t b)
{
	while (b) {
		size_t rest = a % b;

		a = b;
		b = rest;
	}
	return a == 1;
}

/* Long strides that reach every slot, so that no prefetcher hides the misses. */
static size_t make_slots(struct kb_copies *c, size_t bytes, size_t size)
{
	size_t stride = ALIGN(size ?: 1, KB_CACHE_LINE), slots = bytes / stride, step;

	if (slots <= 1)
		return 1;
	for (step = slots / 8 * 3 + 1; !coprime(slots, step); step++)
		;
	c->span = slots * stride;
	c->step = step * stride;
	return slots;
}

static int setup(struct kb_input *in, bool has_source)
{
	struct kb_copies *c = kbench_alloc(in, sizeof(*c), KB_HEAP);
	const u64 *param = in->cell.param;
	long shift = kb_overlap_shift(&in->cell);
	size_t buffers = has_source && !shift ? 2 : 1, slots = 1, bytes;
	int err;

	if (!c)
		return -ENOMEM;
	c->size = param[KB_SIZE];
	err = in->cell.nr_pairs ? make_mix(in, c) : 0;
	if (err)
		return err;
	if (param[KB_WORKING_SET] != KB_UNSET)
		slots = make_slots(c, (size_t)param[KB_WORKING_SET] / buffers, param[KB_SIZE]);

	bytes = kb_copies_extent(c);
	in->data = c;
	in->bytes = param[KB_SIZE];
	in->footprint = (u64)buffers * bytes;
	in->warm_ops = 3 * slots;

	err = has_source ? make_buffer(in, bytes, param[KB_SRC_OFFSET], &c->src) : 0;
	if (err)
		return err;
	if (!shift)
		return make_buffer(in, bytes, param[KB_DST_OFFSET], &c->dst);
	c->dst = c->src + shift;
	return 0;
}

int kb_fill_setup(struct kb_input *in)
{
	return setup(in, false);
}
EXPORT_SYMBOL_GPL(kb_fill_setup);

int kb_copy_setup(struct kb_input *in)
{
	return setup(in, true);
}
EXPORT_SYMBOL_GPL(kb_copy_setup);

static u64 hash_bytes(u64 hash, const u8 *bytes, size_t size)
{
	while (size--)
		hash = kb_hash(hash, *bytes++);
	return hash;
}

static u64 hash_guards(const struct kb_copies *c)
{
	return hash_bytes(hash_bytes(0, c->dst - KB_GUARD_BYTES, KB_GUARD_BYTES),
			  c->dst + c->size, KB_GUARD_BYTES);
}

static void write_guards(u8 *buffer, size_t size, u8 byte)
{
	memset(buffer - KB_GUARD_BYTES, byte, KB_GUARD_BYTES);
	memset(buffer + size, byte, KB_GUARD_BYTES);
}

/* Spoil the destination, and give in *@want what it must hold after the operation. */
static int prepare(const struct kb_input *in, const struct kb_variant *variant,
		   struct pattern *want)
{
	const struct kb_copies *c = in->data;

	*want = c->src ? VARYING(in->seed) :
			 CONSTANT(kb_has_task(variant, "clear") ? 0 : KB_FILL_BYTE);
	/* The source goes last, since it may overlap the destination or a guard. */
	return write_pattern(c->dst, c->size, (struct pattern){ want->mask, ~want->invert }) ?:
	       write_pattern(c->src, c->src ? c->size : 0, *want);
}

static int check_one(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	const struct kb_copies *c = in->data;
	struct pattern want;
	u64 guards;
	int err;

	if (c->src)
		write_guards(c->src, c->size, 0x3c);
	write_guards(c->dst, c->size, 0xa7);
	err = prepare(in, variant, &want);
	guards = hash_guards(c);

	err = err ?: kbench_run(in, variant, 1) ?: expect_pattern(c->dst, c->size, want);
	if (!err && c->src && !kb_overlap_shift(&in->cell))
		err = expect_pattern(c->src, c->size, want);
	if (!err && hash_guards(c) != guards)
		err = -EBADMSG;
	*checksum = hash_bytes(kb_hash(*checksum, c->size), c->dst, min_t(size_t, c->size, 64));
	return err;
}

/* Check one size, with the buffers moved on by some bytes. An overlap keeps its distance. */
static int check_moved(struct kb_input *in, const struct kb_variant *variant, size_t size,
		       u32 dst_by, u32 src_by)
{
	struct kb_copies *c = in->data, saved = *c;
	struct kb_cell cell = in->cell;
	u64 ignored = 0;
	int err;

	if (kb_overlap_shift(&cell))
		src_by = dst_by;
	cell.param[KB_SIZE] = size;
	cell.param[KB_DST_OFFSET] += dst_by;
	if (c->src)
		cell.param[KB_SRC_OFFSET] += src_by;
	if (variant->fits && !variant->fits(&cell))
		return 0;

	c->size = size;
	c->dst += dst_by;
	c->src = c->src ? c->src + src_by : NULL;
	err = check_one(in, variant, &ignored);
	*c = saved;
	if (err == -EBADMSG)
		kbench_fail(in, err, "it is wrong for %zu bytes at offset %llu", size,
			    cell.param[KB_DST_OFFSET]);
	return err;
}

/* How many sizes a corner checks, from its own down. */
static size_t nr_corner_sizes(const struct kb_input *in)
{
	return in->cell.param[KB_SIZE] <= SMALL_BYTES ? in->cell.param[KB_SIZE] + 1 : NEARBY_SIZES;
}

/* Buffers that overlap lie together, so that the outer end of each touches the unmapped page. */
static void place_buffers(struct kb_fence *fence, struct kb_copies *c, const struct kb_copies *home)
{
	long shift = kb_overlap_shift(&fence->in->cell);

	if (!shift) {
		c->dst = kbench_fence_place(fence, 0, home->dst, c->size);
		c->src = home->src ? kbench_fence_place(fence, 1, home->src, c->size) : NULL;
	} else if (shift > 0) {
		c->src = kbench_fence_place(fence, 0, home->src, c->size + shift);
		c->dst = c->src + shift;
	} else {
		c->dst = kbench_fence_place(fence, 0, home->dst, c->size - shift);
		c->src = c->dst - shift;
	}
}

static int try_fenced(struct kb_fence *fence)
{
	const struct kb_variant *variant = fence->variant;
	struct kb_input *in = fence->in;
	struct kb_copies *c = in->data, home = *c;
	struct kb_cell cell = in->cell;
	struct pattern want;
	int err = 0;

	for (; c->size && home.size - c->size < nr_corner_sizes(in) && !err; c->size--) {
		place_buffers(fence, c, &home);
		cell.param[KB_SIZE] = c->size;
		cell.param[KB_DST_OFFSET] = (unsigned long)c->dst % KB_ALIAS_BYTES;
		if (c->src)
			cell.param[KB_SRC_OFFSET] = (unsigned long)c->src % KB_ALIAS_BYTES;
		if (!variant->fits || variant->fits(&cell))
			err = prepare(in, variant, &want) ?: kbench_run(in, variant, 1) ?:
			      expect_pattern(c->dst, c->size, want);
	}
	*c = home;
	return err;
}

/* Each size just below the cell's: aligned, at random offsets, and against an unmapped page. */
static int check_corner(struct kb_input *in, const struct kb_variant *variant)
{
	size_t top = in->cell.param[KB_SIZE], nr = nr_corner_sizes(in), i;
	u64 state = in->seed;
	int err = 0;

	for (i = 0; i < nr && !err; i++) {
		u32 dst_by = kb_random_below(&state, MOST_MOVED);

		err = check_moved(in, variant, top - i, 0, 0) ?:
		      check_moved(in, variant, top - i, dst_by,
				  kb_random_below(&state, MOST_MOVED));
	}
	/* A variant that moves a buffer to userspace takes its guard bytes along. */
	if (err || variant->enter)
		return err;
	return kbench_check_fenced(in, variant, top + KB_ALIAS_BYTES, try_fenced, NULL);
}

/* Every size of a mix while they are few or small, and then those that are common. */
static int check_mix(struct kb_input *in, const struct kb_variant *variant, size_t largest)
{
	const struct kb_pair *pair, *end = in->cell.pairs + in->cell.nr_pairs;
	u64 total = 0, bytes = 0;
	int err = 0;

	for (pair = in->cell.pairs; pair < end; pair++)
		total += pair->b;
	for (pair = in->cell.pairs; pair < end && pair->a < largest && !err; pair++) {
		bytes += pair->a + 4 * KB_GUARD_BYTES;
		if (bytes <= MIX_CHECKED_BYTES || (u64)pair->b * HASHED_SIZES >= total)
			err = check_moved(in, variant, pair->a, 0, 0);
	}
	return err;
}

int kb_copy_check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct kb_copies *c = in->data, one = { .dst = c->dst, .src = c->src, .size = c->size };
	u32 i, step = DIV_ROUND_UP(in->cell.nr_pairs, HASHED_SIZES);
	int err = 0;

	in->data = &one;
	*checksum = 0;
	if (in->cell.nr_pairs)
		err = check_mix(in, variant, c->size);
	else if (in->corner)
		err = check_corner(in, variant);
	err = err ?: check_one(in, variant, checksum);
	for (i = 0; !err && i < in->cell.nr_pairs && in->cell.pairs[i].a < c->size; i += step) {
		one.size = in->cell.pairs[i].a;
		err = check_one(in, variant, checksum);
	}
	in->data = c;
	return err;
}
EXPORT_SYMBOL_GPL(kb_copy_check);
