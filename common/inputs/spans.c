// SPDX-License-Identifier: GPL-2.0-only
/* Pools of spans whose lengths vary about a mean. */
#include <kbench/spans.h>

/* Both operands of a pool this large stay in any first-level cache. */
#define POOL_BYTES	8192
#define LEAST_SPANS	4
#define LINE		64
/* 2^32 over the golden ratio. Its multiples spread evenly, and favour no remainder. */
#define GOLDEN		0x9e3779b9U

/* Lengths come in pairs on both sides of the mean, so that the mean is exact. */
static u32 length_of(const struct kb_input *in, u32 index)
{
	u32 mean = in->cell.param[KB_SPAN_LENGTH];
	u32 step = (u64)((index / 2 + 1) * GOLDEN) * (mean / 2 + 1) >> 32;

	if (in->cell.param[KB_SPAN_VARY] == KB_SPANS_FIXED)
		return mean;
	/* A routine can be wrong for one length alone, so a corner skips none. */
	if (in->corner)
		return mean + index;
	return index % 2 ? mean + step : mean - step;
}

/* Each group of turns takes every length once, so all samples do equal work. */
static void draw_turns(struct kb_spans *spans, u64 state)
{
	u32 lengths = spans->nr_lengths, groups = spans->nr / lengths, at, i;

	for (at = 0; at < KB_SPAN_TURNS; at += lengths) {
		u32 first = kb_random_below(&state, groups) * lengths;
		u8 *turn = spans->turn + at;

		for (i = 0; i < lengths; i++) {
			u32 other = kb_random_below(&state, i + 1);

			turn[i] = turn[other];
			turn[other] = first + i;
		}
	}
}

static size_t room_for(size_t offset, size_t length)
{
	return ALIGN(offset + length + 2 * KB_SPAN_MARGIN, LINE);
}

int kb_spans_setup(struct kb_input *in)
{
	size_t mean = in->cell.param[KB_SPAN_LENGTH], offset = in->cell.param[KB_SPAN_OFFSET];
	struct kb_spans *spans = kbench_alloc(in, sizeof(*spans), KB_HEAP);
	size_t room = 0, other_room = 0;
	u8 *bytes, *other;
	u32 i;

	if (!spans)
		return -ENOMEM;
	spans->nr = KB_MAX_SPANS;
	while (spans->nr > LEAST_SPANS && spans->nr * room_for(offset, mean) > POOL_BYTES)
		spans->nr /= 2;
	spans->nr_lengths = min_t(u32, spans->nr, KB_SPAN_LENGTHS);
	for (i = 0; i < spans->nr; i++) {
		spans->span[i].length = length_of(in, i % spans->nr_lengths);
		room += room_for(offset, spans->span[i].length);
		other_room += room_for(offset, spans->span[i].length * 4 / 3);
	}

	bytes = kbench_alloc(in, 2 * LINE + room + other_room, KB_HEAP);
	if (!bytes)
		return -ENOMEM;
	bytes = PTR_ALIGN(bytes + KB_SPAN_MARGIN, LINE) + offset;
	other = bytes + room;
	for (i = 0; i < spans->nr; i++) {
		spans->span[i].bytes = bytes;
		spans->span[i].other = other;
		bytes += room_for(offset, spans->span[i].length);
		other += room_for(offset, spans->span[i].length * 4 / 3);
	}
	draw_turns(spans, in->seed);

	in->data = spans;
	in->lap = spans->nr_lengths;
	in->work = mean;
	in->footprint = room + other_room;
	return 0;
}
EXPORT_SYMBOL_GPL(kb_spans_setup);

int kb_spans_try(struct kb_input *in, const struct kb_variant *variant,
		 const struct kb_span *span)
{
	struct kb_spans *spans = in->data;
	u8 turn = spans->turn[0];
	int err;

	spans->next = 0;
	spans->turn[0] = span - spans->span;
	err = kbench_run(in, variant, 1);
	spans->next = 0;
	spans->turn[0] = turn;
	return err ?: kbench_yield();
}
EXPORT_SYMBOL_GPL(kb_spans_try);

int kb_spans_try_fenced(struct kb_fence *fence, struct kb_span *span, size_t bytes,
			size_t other_bytes, const u8 **moved)
{
	struct kb_span home = *span;
	int err;

	if (bytes)
		span->bytes = kbench_fence_place(fence, 0, home.bytes, bytes);
	if (other_bytes)
		span->other = kbench_fence_place(fence, 1, home.other, other_bytes);
	*moved = span->bytes;
	err = kb_spans_try(fence->in, fence->variant, span);
	memmove(home.bytes, span->bytes, bytes);
	memmove(home.other, span->other, other_bytes);
	*span = home;
	return err;
}
EXPORT_SYMBOL_GPL(kb_spans_try_fenced);

size_t kb_spans_room(const struct kb_spans *spans)
{
	u32 longest = 0, i;

	for (i = 0; i < spans->nr_lengths; i++)
		longest = max_t(u32, longest, spans->span[i].length);
	return longest * 4 / 3 + KB_SPAN_MARGIN;
}
EXPORT_SYMBOL_GPL(kb_spans_room);
