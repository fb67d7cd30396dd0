// SPDX-License-Identifier: GPL-2.0-only
/* The parameters of a copy, and what follows from them. */
#include "copy_cell.h"

/* Longer than a predictor remembers, and shorter for large sizes. */
#define LAP_OPS		32768
#define LAP_BYTES	(64UL << 20)
#define LEAST_LAP_OPS	256
#define MAX_LAP_BYTES	(8ULL << 30)
#define TRIAL_BYTES	(64UL << 10)

const struct kb_param kb_copy_params[KB_MOVE_PARAMS] = {
	[KB_SIZE] = {
		.name = "size", .help = "Bytes an operation", .kind = KBENCH_KIND_BYTES,
		.letter = 's', .max = KB_MAX_BUFFER, .sweep = "1..16M", .optional = true,
		.role = KBENCH_ROLE_AXIS,
	},
	[KB_SIZES_FROM] = {
		.name = "sizes_from", .help = "Replay a file of sizes, or of sizes and counts",
		.kind = KBENCH_KIND_SIZES, .optional = true, .replaces = BIT(KB_SIZE),
	},
	[KB_DST_OFFSET] = {
		.name = "dst_offset", .help = "Bytes from a 4 KiB boundary to the destination",
		.max = KB_ALIAS_BYTES - 1, .optional = true, .brief = "dst",
	},
	[KB_WORKING_SET] = {
		.name = "working_set", .help = "Bytes to rotate through, or l1, l2, llc or dram",
		.kind = KBENCH_KIND_BYTES, .min = 1, .max = KB_MAX_BUFFER, .optional = true,
		.role = KBENCH_ROLE_AXIS,
	},
	[KB_PAGES] = {
		.name = "pages", .help = "The size of the pages under the buffers",
		.kind = KBENCH_KIND_CHOICE,
		.max = KB_HUGE_PAGES, .names = "base,huge", .sweep = "base",
	},
	[KB_SRC_OFFSET] = {
		.name = "src_offset", .help = "Bytes from a 4 KiB boundary to the source",
		.max = KB_ALIAS_BYTES - 1, .sweep = "0", .brief = "src",
	},
	[KB_DISTANCE] = {
		.name = "distance",
		.help = "(dst - src) mod 4096, which sets the destination's offset",
		.max = KB_ALIAS_BYTES - 1, .optional = true,
	},
	[KB_OVERLAP] = {
		.name = "overlap", .help = "Within one buffer; forward is to higher addresses",
		.kind = KBENCH_KIND_CHOICE, .max = KB_OVERLAP_BACKWARD,
		.names = "none,forward,backward", .sweep = "none",
	},
};
EXPORT_SYMBOL_GPL(kb_copy_params);

/* Share about @ops operations among the sizes; write them to @sizes, if given. */
static void deal(const struct kb_cell *cell, u64 total, u32 ops, struct kb_mix *mix, u32 *sizes)
{
	u64 count = 0;
	u32 i, end;

	*mix = (struct kb_mix){};
	/* Whole multiples keep the proportions exact. */
	if (total <= ops)
		ops -= ops % (u32)total;
	for (i = 0; i < cell->nr_pairs; i++) {
		count += cell->pairs[i].b;
		end = div64_u64(count * ops + total / 2, total);
		for (; mix->ops < end; mix->ops++) {
			mix->bytes += cell->pairs[i].a;
			mix->largest = cell->pairs[i].a;
			if (sizes)
				sizes[mix->ops] = cell->pairs[i].a;
		}
	}
}

void kb_mix_deal(const struct kb_cell *cell, struct kb_mix *mix, u32 *sizes)
{
	u64 total = 0, ops;
	u32 i;

	for (i = 0; i < cell->nr_pairs; i++)
		total += cell->pairs[i].b;
	deal(cell, total, LAP_OPS, mix, NULL);
	ops = div64_u64((u64)LAP_BYTES * mix->ops, mix->bytes + 1);
	deal(cell, total, clamp_t(u64, ops, min_t(u64, total, LEAST_LAP_OPS), LAP_OPS), mix, sizes);
}

static int resolve_size(struct kb_cell *cell, const char **why)
{
	u64 *size = &cell->param[KB_SIZE], mean;
	struct kb_mix mix;
	u32 i;

	if (!cell->nr_pairs)
		return *size == KB_UNSET ? kb_refuse(why, -EINVAL, "size is missing") : 0;

	for (i = 0; i < cell->nr_pairs; i++)
		if (cell->pairs[i].a > KB_MAX_BUFFER || !cell->pairs[i].b ||
		    (i && cell->pairs[i].a <= cell->pairs[i - 1].a))
			return kb_refuse(why, -EINVAL, "the mix's sizes are out of order or range");
	kb_mix_deal(cell, &mix, NULL);
	if (mix.bytes > MAX_LAP_BYTES)
		return kb_refuse(why, -EINVAL, "one replay of the mix is past the limit of 8 GiB");
	mean = div64_u64(mix.bytes + mix.ops / 2, mix.ops);
	if (*size != KB_UNSET && *size != mean)
		return kb_refuse(why, -EINVAL, "give --size or --sizes-from, not both");
	*size = mean;
	return 0;
}

long kb_overlap_shift(const struct kb_cell *cell)
{
	long distance = cell->param[KB_DISTANCE];

	if (cell->param[KB_OVERLAP] == KB_OVERLAP_FORWARD)
		return distance ?: KB_ALIAS_BYTES;
	if (cell->param[KB_OVERLAP] == KB_OVERLAP_BACKWARD)
		return distance - KB_ALIAS_BYTES;
	return 0;
}

static int resolve_working_set(const struct kb_cell *cell, unsigned int buffers, const char **why)
{
	if (cell->param[KB_WORKING_SET] < buffers * cell->param[KB_SIZE])
		return kb_refuse(why, -EDOM, "one operation is larger than the working set");
	return 0;
}

int kb_fill_resolve(struct kb_cell *cell, const char **why)
{
	if (cell->param[KB_DST_OFFSET] == KB_UNSET)
		cell->param[KB_DST_OFFSET] = 0;
	return resolve_size(cell, why) ?: resolve_working_set(cell, 1, why);
}
EXPORT_SYMBOL_GPL(kb_fill_resolve);

/* An overlap with no distance: by a cache line, or by half of a smaller size. */
static u64 default_distance(const u64 *param)
{
	u64 shift = clamp_t(u64, param[KB_SIZE] / 2, 1, 64);

	if (param[KB_OVERLAP] == KB_OVERLAP_FORWARD)
		return shift;
	if (param[KB_OVERLAP] == KB_OVERLAP_BACKWARD)
		return -shift;
	return -param[KB_SRC_OFFSET];
}

int kb_copy_resolve(struct kb_cell *cell, const char **why)
{
	u64 *param = cell->param, distance = param[KB_DISTANCE];
	int err = resolve_size(cell, why);
	long shift;

	if (err)
		return err;
	if (param[KB_DST_OFFSET] == KB_UNSET) {
		u64 apart = distance == KB_UNSET ? default_distance(param) : distance;

		param[KB_DST_OFFSET] = (param[KB_SRC_OFFSET] + apart) & (KB_ALIAS_BYTES - 1);
	}
	param[KB_DISTANCE] = (param[KB_DST_OFFSET] - param[KB_SRC_OFFSET]) & (KB_ALIAS_BYTES - 1);
	if (distance != KB_UNSET && distance != param[KB_DISTANCE])
		return kb_refuse(why, -EDOM, "the distance is not dst-offset less src-offset");

	shift = kb_overlap_shift(cell);
	if (shift && param[KB_SIZE] <= (u64)max_t(long, shift, -shift))
		return kb_refuse(why, -EDOM, "the size is too small to overlap at that distance");
	return resolve_working_set(cell, shift ? 1 : 2, why);
}
EXPORT_SYMBOL_GPL(kb_copy_resolve);

u64 kb_copy_shrink(struct kb_cell *cell)
{
	struct kb_mix mix = { .bytes = cell->param[KB_SIZE] };

	if (cell->nr_pairs)
		kb_mix_deal(cell, &mix, NULL);
	if (mix.bytes <= 16 * TRIAL_BYTES)
		return 1;
	cell->param[KB_SIZE] = TRIAL_BYTES;
	cell->param[KB_WORKING_SET] = KB_UNSET;
	cell->param[KB_PAGES] = KB_BASE_PAGES;
	cell->nr_pairs = 0;
	return div64_u64(mix.bytes, TRIAL_BYTES);
}
EXPORT_SYMBOL_GPL(kb_copy_shrink);

bool kb_fits_one_page(const struct kb_cell *cell)
{
	const u64 *param = cell->param;

	return !cell->nr_pairs && param[KB_SIZE] == KB_PAGE_SIZE && !param[KB_DST_OFFSET] &&
	       (!param[KB_SRC_OFFSET] || param[KB_SRC_OFFSET] == KB_UNSET);
}
EXPORT_SYMBOL_GPL(kb_fits_one_page);

const char *kb_page_ops_missing(void)
{
#ifdef KB_HAVE_PAGE_OPS
	return NULL;
#else
	return kb_kernel_only() ?: "this architecture has no routine of its own";
#endif
}
EXPORT_SYMBOL_GPL(kb_page_ops_missing);

const char *kb_x86_missing(void)
{
#if defined(__x86_64__) || defined(__i386__)
	return NULL;
#else
	return "only x86 has it";
#endif
}
EXPORT_SYMBOL_GPL(kb_x86_missing);
