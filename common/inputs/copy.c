// SPDX-License-Identifier: GPL-2.0-only
/* The buffers of a copy, and the check of what was written to them. */
#include "copy_cell.h"

#define CHUNK_BYTES	(256UL << 10)
#define CHECKED_SIZES	64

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

static int write_pattern(u8 *to, size_t size, struct pattern pattern)
{
	size_t at;

	for (at = 0; at + sizeof(long) <= size; at += sizeof(long)) {
		if (!(at % CHUNK_BYTES) && kbench_yield())
			return -EINTR;
		*(kb_word_t *)(to + at) = word_at(pattern, at);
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
		if (*(const kb_word_t *)(from + at) != word_at(pattern, at))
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

int kb_copy_setup(struct kb_input *in)
{
	return setup(in, true);
}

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

static int check_one(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	const struct kb_copies *c = in->data;
	struct pattern want = VARYING(in->seed), wrong;
	u64 guards;
	int err;

	if (!c->src)
		want = CONSTANT(kb_has_task(variant, "clear") ? 0 : KB_FILL_BYTE);
	wrong = (struct pattern){ want.mask, ~want.invert };

	/* The source goes last, since it may overlap the destination or a guard. */
	if (c->src)
		write_guards(c->src, c->size, 0x3c);
	write_guards(c->dst, c->size, 0xa7);
	err = write_pattern(c->dst, c->size, wrong);
	if (!err && c->src)
		err = write_pattern(c->src, c->size, want);
	guards = hash_guards(c);

	err = err ?: kbench_run(in, variant, 1) ?: expect_pattern(c->dst, c->size, want);
	if (!err && c->src && !kb_overlap_shift(&in->cell))
		err = expect_pattern(c->src, c->size, want);
	if (!err && hash_guards(c) != guards)
		err = -EBADMSG;
	*checksum = hash_bytes(kb_hash(*checksum, c->size), c->dst, min_t(size_t, c->size, 64));
	return err;
}

int kb_copy_check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct kb_copies *c = in->data, one = { .dst = c->dst, .src = c->src, .size = c->size };
	u32 i, step = DIV_ROUND_UP(in->cell.nr_pairs, CHECKED_SIZES);
	int err;

	in->data = &one;
	*checksum = 0;
	err = check_one(in, variant, checksum);
	for (i = 0; !err && i < in->cell.nr_pairs && in->cell.pairs[i].a < c->size; i += step) {
		one.size = in->cell.pairs[i].a;
		err = check_one(in, variant, checksum);
	}
	in->data = c;
	return err;
}
