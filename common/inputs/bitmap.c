// SPDX-License-Identifier: GPL-2.0-only
/* Pools of bitmaps with an exact weight, and checks of scans over them. */
#include <kbench/bitmap.h>
#include <kbench/fence.h>

/* More branches than a predictor holds, in 512 KiB that mostly stay in L2. */
#define AUTO_POOL_BITS	(1UL << 22)
/* A pool within this may be learnt, and is given the laps to be. */
#define LEARNABLE_BITS	(1UL << 19)
/* The largest part of a quiet run's time. With 12, some figures on Ice Lake move by 3%. */
#define LAPS_TO_LEARN	48
/* A check reads the first bitmaps, up to this many bits. */
#define CHECKED_BITS	(1UL << 17)
#define TRIAL_BITS	(1UL << 16)
#define MEAN_CLUSTER	16
#define STIR_SCANS	16
#define STIR_BITS	256
#define STIR_WORDS	(STIR_BITS / BITS_PER_LONG)

static int resolve_mask(struct kb_cell *cell, const char **why)
{
	u64 *param = cell->param, end = 0, weight = 0;
	u32 i;

	for (i = 0; i < cell->nr_pairs; i++) {
		const struct kb_pair *run = &cell->pairs[i];

		if (run->a < end || run->b < run->a || run->b >= KB_MAX_BITS)
			return kb_refuse(why, -EINVAL, "the mask's runs are out of order or range");
		end = run->b + 1;
		weight += end - run->a;
	}
	if (param[KB_BITS] == KB_UNSET)
		param[KB_BITS] = end;
	if (end > param[KB_BITS])
		return kb_refuse(why, -EINVAL, "the mask has a bit past --bits");
	if ((param[KB_SET] != KB_UNSET && param[KB_SET] != weight) ||
	    (param[KB_PATTERN] != KB_UNSET && param[KB_PATTERN] != KB_PATTERN_MASK) ||
	    param[KB_DENSITY] != KB_UNSET)
		return kb_refuse(why, -EINVAL,
				 "--mask leaves no room for --set, --density or --pattern");
	param[KB_SET] = weight;
	param[KB_PATTERN] = KB_PATTERN_MASK;
	return 0;
}

static int resolve_weight(u64 *param, const char **why)
{
	u64 density = param[KB_DENSITY], bits = param[KB_BITS];

	/* An empty mask has no runs, and replaced all of these. */
	if ((param[KB_SET] & density & param[KB_PATTERN]) == KB_UNSET) {
		param[KB_SET] = 0;
		param[KB_PATTERN] = KB_PATTERN_MASK;
	}
	if (bits == KB_UNSET)
		return kb_refuse(why, -EINVAL, "an empty mask needs --bits");
	if (param[KB_PATTERN] == KB_UNSET ||
	    (density == KB_UNSET) == (param[KB_SET] == KB_UNSET))
		return kb_refuse(why, -EINVAL, "give --set or --density, not both");
	if (density != KB_UNSET) {
		param[KB_SET] = div64_u64(bits * density + 50 * KB_PERCENT, 100 * KB_PERCENT);
		param[KB_DENSITY] = KB_UNSET;
	} else if (param[KB_SET] == KB_NAMED(0)) {
		param[KB_SET] = bits;
	}
	if (param[KB_SET] > bits)
		return kb_refuse(why, -EDOM, "more bits are set than there are");
	if (param[KB_PATTERN] == KB_PATTERN_MASK && param[KB_SET])
		return kb_refuse(why, -EINVAL, "--pattern mask needs --mask");
	return 0;
}

static bool is_random(u64 pattern)
{
	return pattern == KB_PATTERN_RANDOM || pattern == KB_PATTERN_CLUSTERED;
}

int kb_bitmap_resolve(struct kb_cell *cell, const char **why)
{
	u64 *param = cell->param;
	int err = cell->nr_pairs ? resolve_mask(cell, why) : resolve_weight(param, why);
	unsigned long padded;

	if (err)
		return err;
	padded = ALIGN((unsigned long)param[KB_BITS], 64);
	if (param[KB_POOL] == KB_NAMED(0))
		param[KB_POOL] = is_random(param[KB_PATTERN]) ?
				 DIV_ROUND_UP(AUTO_POOL_BITS, padded) : 1;
	if (param[KB_POOL] * (padded / 8) > KB_MAX_BUFFER)
		return kb_refuse(why, -EINVAL, "the pool is past the limit of 1 GiB a buffer");
	return 0;
}
EXPORT_SYMBOL_GPL(kb_bitmap_resolve);

u64 kb_bitmap_shrink(struct kb_cell *cell)
{
	u64 *param = cell->param, factor = div64_u64(param[KB_BITS], TRIAL_BITS);

	if (factor <= 1)
		return 1;
	param[KB_BITS] = div64_u64(param[KB_BITS], factor);
	param[KB_SET] = div64_u64(param[KB_SET], factor);
	param[KB_PATTERN] = KB_PATTERN_EVEN;
	param[KB_POOL] = 1;
	cell->nr_pairs = 0;
	return factor;
}
EXPORT_SYMBOL_GPL(kb_bitmap_shrink);

static void flip(unsigned long *map, unsigned long bit)
{
	map[bit / BITS_PER_LONG] ^= 1UL << bit % BITS_PER_LONG;
}

static void fill_even(unsigned long *map, u32 bits, u32 set)
{
	u32 bit = 0, carry = 0, i;

	/* Bit i * bits / set, with no 64-bit division. */
	for (i = 0; i < set; i++) {
		flip(map, bit);
		bit += bits / set;
		carry += bits % set;
		if (carry >= set) {
			carry -= set;
			bit++;
		}
	}
}

/*
 * Draw 64 bits at a time at nearly the right density, then flip single bits
 * until the weight is exact. Every bitmap of that weight is equally likely.
 */
static void fill_random(unsigned long *map, u32 bits, u32 set, u64 *state)
{
	u32 sixteenths = (set * 16 + bits / 2) / bits;
	u32 weight = 0, bit, i;

	for (bit = 0; bit < bits && sixteenths; bit += 64) {
		u64 word = sixteenths == 16 ? U64_MAX : 0;

		for (i = __ffs(sixteenths); i < 4; i++)
			word = sixteenths >> i & 1 ? word | kb_random(state) :
						     word & kb_random(state);
		if (bits - bit < 64)
			word &= (1ULL << (bits - bit)) - 1;
		for (i = 0; i < 64; i += BITS_PER_LONG) {
			map[(bit + i) / BITS_PER_LONG] = word >> i;
			weight += hweight_long(word >> i);
		}
	}
	while (weight != set) {
		bit = kb_random_below(state, bits);
		if (kb_bit(map, bit) != (weight > set))
			continue;
		flip(map, bit);
		weight += weight > set ? -1 : 1;
	}
}

/* Take a random share of *@left, which is to last for @parts more takes. */
static u32 take_share(u32 *left, u32 parts, u64 *state)
{
	u32 share = *left;

	if (parts > 1)
		share = min_t(u32, share, kb_random_below(state, 2 * share / parts + 2));
	*left -= share;
	return share;
}

static void fill_clustered(unsigned long *map, u32 bits, u32 set, u64 *state)
{
	u32 runs = DIV_ROUND_UP(set, MEAN_CLUSTER), clear = bits - set, bit = 0, n;

	for (; runs; runs--) {
		bit += take_share(&clear, runs + 1, state);
		for (n = take_share(&set, runs, state); n; n--)
			flip(map, bit++);
	}
}

static void fill(unsigned long *map, const struct kb_cell *cell, u64 *state)
{
	u32 bits = cell->param[KB_BITS], set = cell->param[KB_SET], i, bit;

	if (cell->param[KB_PATTERN] == KB_PATTERN_EVEN)
		fill_even(map, bits, set);
	else if (cell->param[KB_PATTERN] == KB_PATTERN_RANDOM)
		fill_random(map, bits, set, state);
	else if (cell->param[KB_PATTERN] == KB_PATTERN_CLUSTERED)
		fill_clustered(map, bits, set, state);

	for (i = 0; i < cell->nr_pairs; i++)
		for (bit = cell->pairs[i].a; bit <= cell->pairs[i].b; bit++)
			flip(map, bit);
}

/*
 * A branch that has only ever gone one way is cheaper than in real use. These
 * bitmaps take every branch both ways, and differ from replica to replica.
 */
static void stir(struct kb_input *in, const struct kb_variant *variant)
{
	struct kb_bitmaps *pool = in->data, saved = *pool;
	unsigned long *map = pool->scratch + pool->stride;
	u64 state = kb_hash(kb_hash(in->seed, in->replica), pool->bits + pool->set);
	int i;

	/* It may rely on the size of its cell. */
	if (variant->fits)
		return;
	*pool = (struct kb_bitmaps){
		.first = map, .end = map + STIR_WORDS, .next = map, .stride = STIR_WORDS,
		.body = saved.body, .other = map + STIR_WORDS, .scratch = map + 2 * STIR_WORDS,
	};
	fill_random(map + STIR_WORDS, STIR_BITS, STIR_BITS / 2, &state);
	for (i = 0; i < STIR_SCANS; i++) {
		pool->bits = 1 + kb_random_below(&state, STIR_BITS);
		pool->set = pool->bits >> kb_random_below(&state, 10);
		memset(map, 0, STIR_BITS / 8);
		fill_random(map, pool->bits, pool->set, &state);
		variant->run(in, 1);
	}
	*pool = saved;
}

int kb_bitmap_setup(struct kb_input *in)
{
	unsigned long bits = in->cell.param[KB_BITS], count = in->cell.param[KB_POOL], i;
	unsigned long stride = ALIGN(bits, 64) / BITS_PER_LONG, *maps, *other;
	struct kb_bitmaps *pool = kbench_alloc(in, sizeof(*pool), KB_HEAP);
	size_t bytes = stride * sizeof(long);
	u64 state = in->seed;
	int err;

	maps = kbench_alloc(in, count * bytes, KB_HEAP);
	/* The second operand and the scratch, then three bitmaps for stir(). */
	other = kbench_alloc(in, 2 * bytes + 3 * STIR_BITS / 8, KB_HEAP);
	if (!pool || !maps || !other)
		return -ENOMEM;

	fill_random(other, bits, bits / 2, &state);
	for (i = 0; i < count; i++) {
		err = kbench_yield();
		if (err)
			return err;
		/* Even an empty bitmap is written, or it would be the zero page. */
		memset(maps + i * stride, 0, bytes);
		fill(maps + i * stride, &in->cell, &state);
	}

	*pool = (struct kb_bitmaps){
		.first = maps,
		.end = maps + count * stride,
		.next = maps + (u32)kb_hash(0, in->replica) % count * stride,
		.stride = stride,
		.bits = bits,
		.set = in->cell.param[KB_SET],
		.body = in->cell.param[KB_BODY],
		.other = other,
		.scratch = other + stride,
	};
	in->data = pool;
	in->stir = stir;
	in->work = bits;
	in->footprint = count * bytes;
	if (count * bytes * 8 <= LEARNABLE_BITS)
		in->warm_ops = count * LAPS_TO_LEARN;
	return 0;
}
EXPORT_SYMBOL_GPL(kb_bitmap_setup);

static int check_pool(struct kb_input *in, const struct kb_variant *variant,
		      void (*reference)(struct kb_scan *scan), u64 *checksum)
{
	struct kb_bitmaps *pool = in->data, saved = *pool;
	unsigned long ops = DIV_ROUND_UP(CHECKED_BITS, pool->stride * BITS_PER_LONG), i;
	struct kb_scan scan = {
		.other = pool->other, .bits = pool->bits, .set = pool->set, .body = KB_BODY_HASH,
	};
	int err;

	ops = min_t(unsigned long, ops, (pool->end - pool->first) / pool->stride);
	for (i = 0; i < ops; i++) {
		scan.map = pool->first + i * pool->stride;
		reference(&scan);
	}
	err = kbench_yield();
	if (err)
		return err;

	pool->next = pool->first;
	pool->body = KB_BODY_HASH;
	pool->result = ~scan.hash;
	err = kbench_run(in, variant, ops);
	*checksum = pool->result;
	*pool = saved;
	return err ?: *checksum == scan.hash ? 0 : -EBADMSG;
}

/* The contents at which scans break: a density, and an end bit that is flipped. */
static const struct corner {
	const char *name;
	u32 sixteenths;
	bool first, last;
} corners[] = {
	{ "no bit set", .sixteenths = 0 },
	{ "only the first bit set", .first = true },
	{ "only the last bit set", .last = true },
	{ "every bit set", .sixteenths = 16 },
	{ "only the last bit clear", .sixteenths = 16, .last = true },
	{ "half of the bits set at random", .sixteenths = 8 },
};

/* What lies past the last bit stays as the suite made it. */
static void fill_corner(struct kb_bitmaps *pool, const struct corner *corner, u64 *state)
{
	unsigned long *map = (unsigned long *)pool->first, bits = pool->bits, rest, beyond = 0;

	rest = bits % BITS_PER_LONG;
	if (rest)
		beyond = map[bits / BITS_PER_LONG] & ~0UL << rest;
	memset(map, 0, pool->stride * sizeof(long));
	pool->set = bits * corner->sixteenths / 16;
	fill_random(map, bits, pool->set, state);
	if (corner->first || corner->last) {
		flip(map, corner->first ? 0 : bits - 1);
		pool->set += corner->sixteenths ? -1 : 1;
	}
	if (rest)
		map[bits / BITS_PER_LONG] |= beyond;
}

/* With a @fence, the pool is for the moment one bitmap that touches an unmapped page. */
static int check_corners(struct kb_input *in, const struct kb_variant *variant,
			 void (*reference)(struct kb_scan *scan), struct kb_fence *fence,
			 u64 *checksum)
{
	struct kb_bitmaps *pool = in->data, home;
	size_t bytes = BITS_TO_LONGS(pool->bits) * sizeof(long);
	const struct corner *corner;
	u64 state = in->seed, hash = 0;
	int err = 0;

	*checksum = 0;
	for (corner = corners; corner < corners + ARRAY_SIZE(corners) && !err; corner++) {
		fill_corner(pool, corner, &state);
		home = *pool;
		if (fence) {
			pool->first = kbench_fence_place(fence, 0, home.first, bytes);
			pool->end = pool->first + pool->stride;
			pool->other = kbench_fence_place(fence, 1, home.other, bytes);
		}
		err = check_pool(in, variant, reference, &hash);
		*pool = home;
		if (err == -EBADMSG)
			kbench_fail(in, err, "it differs from the reference on %lu bits with %s",
				    pool->bits, corner->name);
		*checksum = kb_hash(*checksum, hash);
	}
	return err;
}

static int try_fenced(struct kb_fence *fence)
{
	void (**reference)(struct kb_scan *scan) = fence->context;
	u64 ignored;

	return check_corners(fence->in, fence->variant, *reference, fence, &ignored);
}

int kb_bitmap_check(struct kb_input *in, const struct kb_variant *variant,
		    void (*reference)(struct kb_scan *scan), u64 *checksum)
{
	const struct kb_bitmaps *pool = in->data;

	/* A variant that chooses its cells may rely on their weight or pattern. */
	if (!in->corner || variant->fits)
		return check_pool(in, variant, reference, checksum);
	return check_corners(in, variant, reference, NULL, checksum) ?:
	       kbench_check_fenced(in, variant, pool->stride * sizeof(long), try_fenced,
				   &reference);
}
EXPORT_SYMBOL_GPL(kb_bitmap_check);
