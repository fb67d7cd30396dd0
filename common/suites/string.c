// SPDX-License-Identifier: GPL-2.0-only
/* String routines. Each timed call reads its whole string: nothing is found, or differs. */
#include <kbench/spans.h>

/* What a copy's destination holds before a check. */
#define SPOILT		0x5a

#ifndef __KERNEL__
#define strscpy(to, from, room)		((void)(to), 0)
#define memchr_inv(bytes, c, length)	((void)(bytes), NULL)
#endif

#define TEXT		((const char *)span->bytes)
#define OTHER		((char *)span->other)

KB_DEFINE_SPAN_LOOP(run_strlen, strlen(TEXT))
KB_DEFINE_SPAN_LOOP(run_strnlen, strnlen(TEXT, span->limit))
KB_DEFINE_SPAN_LOOP(run_strcmp, strcmp(TEXT, OTHER))
KB_DEFINE_SPAN_LOOP(run_strchr, (unsigned long)strchr(TEXT, spans->needle))
KB_DEFINE_SPAN_LOOP(run_strscpy, strscpy(OTHER, TEXT, span->limit))
KB_DEFINE_SPAN_LOOP(run_memchr, (unsigned long)memchr(TEXT, spans->needle, span->length))
KB_DEFINE_SPAN_LOOP(run_memchr_inv, (unsigned long)memchr_inv(TEXT, spans->filler, span->length))
KB_DEFINE_SPAN_LOOP(run_memcmp, memcmp(TEXT, OTHER, span->length))

enum routine { STRLEN, STRNLEN, STRCMP, STRCHR, STRSCPY, MEMCHR, MEMCHR_INV, MEMCMP };

#ifdef CONFIG_HAVE_EFFICIENT_UNALIGNED_ACCESS
#define BYTEWISE	NULL
#else
#define BYTEWISE	KB_IF_UML("memcmp compares bytes, not words")
#endif

#define ROUTINE(routine, text, ...) \
	{ .name = #routine, .task = #routine, .run = run_##routine, .help = text, __VA_ARGS__ }

static const struct kb_variant variants[] = {
	[STRLEN] = ROUTINE(strlen, "The length of a string"),
	[STRNLEN] = ROUTINE(strnlen, "The same, with a limit that it does not reach"),
	[STRCMP] = ROUTINE(strcmp, "Compare two equal strings"),
	[STRCHR] = ROUTINE(strchr, "Search a string for a character that it lacks"),
	[STRSCPY] = ROUTINE(strscpy, "Copy a string that fits", .missing = kb_kernel_only),
	[MEMCHR] = ROUTINE(memchr, "Search memory for a byte that it lacks"),
	[MEMCHR_INV] = ROUTINE(memchr_inv, "See that all bytes are the same",
			       .missing = kb_kernel_only),
	[MEMCMP] = ROUTINE(memcmp, "Compare two equal buffers", .unlike_x86 = BYTEWISE),
};

/* Only the first is timed. In the others the second operand may start @skew bytes later. */
static const struct setting {
	u8 filler, needle, skew;
} settings[] = {
	{ 'e', '/', 0 },
	{ 'e', 0, 5 },
	{ 0xff, 0xaf, 1 },
	{ 0, '/', 0 },
};

static void fill(struct kb_spans *spans, struct kb_span *span, const struct setting *setting)
{
	spans->filler = setting->filler;
	spans->needle = setting->needle;
	memset(span->bytes, setting->filler, span->length);
	memset(span->other, setting->filler, span->length);
	memset(span->bytes + span->length, 0, KB_SPAN_MARGIN);
	memset(span->other + span->length, 0, KB_SPAN_MARGIN);
	span->limit = span->length + KB_SPAN_MARGIN;
}

static int setup(struct kb_input *in)
{
	int err = kb_spans_setup(in);
	struct kb_spans *spans = in->data;
	u32 i;

	for (i = 0; !err && i < spans->nr; i++)
		fill(spans, &spans->span[i], settings);
	return err;
}

static bool stops_at(enum routine routine, const struct kb_spans *spans,
		     const struct kb_span *span, u32 at)
{
	u8 byte = span->bytes[at];

	switch (routine) {
	case STRLEN:
		return !byte;
	case STRNLEN:
	case STRSCPY:
		return !byte || at == span->limit;
	case STRCMP:
		return !byte || byte != span->other[at];
	case STRCHR:
		return !byte || byte == spans->needle;
	case MEMCHR:
		return at == span->length || byte == spans->needle;
	case MEMCHR_INV:
		return at == span->length || byte != spans->filler;
	default:
		return at == span->length || byte != span->other[at];
	}
}

static int sign(int value)
{
	return (value > 0) - (value < 0);
}

/* Whether @size bytes were copied, the last as a terminator, and none at the limit. */
static bool is_copied(const struct kb_span *span, u32 size)
{
	u32 at;

	for (at = 0; at < size; at++)
		if (span->other[at] != (at + 1 < size ? span->bytes[at] : 0))
			return false;
	return span->other[span->limit] == (span->limit < span->length ? SPOILT : 0);
}

/* Whether the last result is right, for a routine that must stop at the byte @at. */
static bool is_right(enum routine routine, const struct kb_spans *spans,
		     const struct kb_span *span, u32 at)
{
	int order = sign(span->bytes[at] - span->other[at]);
	unsigned long address = (unsigned long)(span->bytes + at);
	u64 result = spans->result;

	switch (routine) {
	case STRLEN:
	case STRNLEN:
		return result == at;
	case STRSCPY:
		if (at == span->limit)
			return result == (u64)-E2BIG && is_copied(span, at);
		return result == at && is_copied(span, at + 1);
	case STRCMP:
		return sign(result) == order;
	case STRCHR:
		return result == (span->bytes[at] == spans->needle ? address : 0);
	case MEMCMP:
		return sign(result) == (at < span->length ? order : 0);
	default:
		return result == (at < span->length ? address : 0);
	}
}

/* One call in a check. */
struct trial {
	const struct setting *setting;
	/* It is put at @at and a little later, where a routine that stops late would find it. */
	u8 byte;
	u32 at, limit;
	/* If set, the operands touch an unmapped page. The byte is then planted at the end. */
	struct kb_fence *fence;
};

/* Each operand gets just the bytes that the routine may touch. */
static int run_fenced(struct kb_fence *fence, enum routine routine, struct kb_span *span)
{
	struct kb_spans *spans = fence->in->data;
	size_t bytes = span->length + (routine < MEMCHR), other_bytes = 0;
	const u8 *moved;
	int err;

	if (routine == STRNLEN || routine == STRSCPY)
		bytes = min_t(size_t, bytes, span->limit);
	if (routine == STRCMP || routine == MEMCMP)
		other_bytes = bytes;
	if (routine == STRSCPY) {
		bytes += KB_ZEROPAD_BYTES;
		other_bytes = span->limit;
	}
	err = kb_spans_try_fenced(fence, span, bytes, other_bytes, &moved);
	if (spans->result && (routine == STRCHR || routine == MEMCHR || routine == MEMCHR_INV))
		spans->result = (unsigned long)spans->result - (unsigned long)moved +
				(unsigned long)span->bytes;
	return err;
}

static int try(struct kb_input *in, const struct kb_variant *variant, struct kb_span *span,
	       const struct trial *trial, u64 *checksum)
{
	const struct setting *setting = trial->setting;
	struct kb_spans *spans = in->data;
	enum routine routine = STRLEN;
	u32 stop = 0;
	int err;

	/* By task, so that a second module can add a rival. */
	while (routine < MEMCMP && !kb_has_task(variant, variants[routine].task))
		routine++;
	span->other += setting->skew;
	fill(spans, span, setting);
	if (routine == STRSCPY)
		memset(span->other, SPOILT, span->length);
	span->limit = trial->limit;
	span->bytes[trial->at] = trial->byte;
	span->bytes[trial->at + 3] = trial->byte;
	while (!stops_at(routine, spans, span, stop))
		stop++;
	*checksum = kb_hash(*checksum, stop);
	err = trial->fence ? run_fenced(trial->fence, routine, span) :
			     kb_spans_try(in, variant, span);
	if (!err && !is_right(routine, spans, span, stop))
		err = kbench_fail(in, -EBADMSG,
				  "it is wrong for %u bytes of %#x with %#x at %u and %u; needle %#x, limit %u, skew %u",
				  span->length, setting->filler, trial->byte, trial->at,
				  trial->at + 3, setting->needle, trial->limit, setting->skew);
	span->other -= setting->skew;
	fill(spans, span, settings);
	return err;
}

#define NR_PLANTED	5
#define NR_PLACES	6

/* Each kind of byte at each kind of place. A corner draws the setting too. */
static struct trial draw_trial(const struct kb_input *in, u32 length, u32 index, u64 *state)
{
	const struct setting *setting =
		&settings[in->corner ? kb_random_below(state, ARRAY_SIZE(settings)) : 0];
	/* The last two catch a comparison of signed bytes, and a careless test of a word. */
	u8 planted[NR_PLANTED] = {
		0, setting->needle, setting->filler + 1, setting->needle ^ 0x80, 1,
	};
	u32 any = kb_random_below(state, length), ample = length + KB_SPAN_MARGIN;
	u32 places[NR_PLACES] = { 0, any, length - !!length, length, any / 2, any };
	u32 limits[NR_PLACES] = { ample, ample, ample, ample, any + 1, 0 };

	return (struct trial){
		setting, planted[index / NR_PLACES], places[index % NR_PLACES],
		limits[index % NR_PLACES], NULL,
	};
}

/* Whole strings, with a limit that leaves out the terminator, just holds it, or is ample. */
static int try_fenced(struct kb_fence *fence)
{
	static const u32 spare[] = { 0, 1, KB_SPAN_MARGIN - 1 };
	struct kb_spans *spans = fence->in->data;
	u64 ignored = 0;
	int err = 0;
	u32 i;

	for (i = 0; i < spans->nr_lengths * ARRAY_SIZE(spare) && !err; i++) {
		struct kb_span *span = &spans->span[i / ARRAY_SIZE(spare)];
		u32 limit = span->length + spare[i % ARRAY_SIZE(spare)];
		struct trial trial = { settings, 0, span->length, limit, fence };

		err = try(fence->in, fence->variant, span, &trial, &ignored);
	}
	return err;
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	u64 state = kb_hash(in->seed, in->cell.param[KB_SPAN_OFFSET]);
	struct kb_spans *spans = in->data;
	struct kb_span *span;
	int err = 0;
	u32 i;

	for (span = spans->span; span < spans->span + spans->nr_lengths; span++) {
		for (i = 0; i < NR_PLANTED * NR_PLACES && !err; i++) {
			struct trial trial = draw_trial(in, span->length, i, &state);

			err = try(in, variant, span, &trial, checksum);
		}
	}
	/* The page decides the offset there, so corners of other offsets would add nothing. */
	if (!err && in->corner && !in->cell.param[KB_SPAN_OFFSET])
		err = kbench_check_fenced(in, variant, kb_spans_room(spans), try_fenced, NULL);
	return err;
}

static const struct kb_param params[] = KB_SPAN_PARAM_TABLE("4,16,64,256,4K");

const struct kb_suite kb_suite_string = {
	.name = "string",
	.help = "Routines that search, compare and copy strings",
	.caveat = "Calls do not wait for one another, so short strings show throughput.",
	.unit = "byte",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	/* Callers compare Ethernet and IPv6 addresses, and look for pages of zeroes. */
	.extras = "length=16,256 offset=1;length=6,16 lengths=fixed -f=memcmp;"
		  "length=4K lengths=fixed -f=memchr_inv",
	.corners = KB_SPAN_CORNERS " offset=0,3,63;length=70001 offset=5",
	.costs = "length=16",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.setup = setup,
	.check = check,
};
