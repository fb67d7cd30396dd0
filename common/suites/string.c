// SPDX-License-Identifier: GPL-2.0-only
/* String routines. Each timed call reads its whole string: nothing is found, or differs. */
#include <kbench/spans.h>

#define FILLER		'e'
#define NEEDLE		'/'

#ifndef __KERNEL__
#define strscpy(to, from, room)		((void)(to), 0)
#define memchr_inv(bytes, c, length)	((void)(bytes), NULL)
#endif

#define TEXT		((const char *)span->bytes)
#define OTHER		((char *)span->other)

KB_DEFINE_SPAN_LOOP(run_strlen, strlen(TEXT))
KB_DEFINE_SPAN_LOOP(run_strnlen, strnlen(TEXT, span->limit))
KB_DEFINE_SPAN_LOOP(run_strcmp, strcmp(TEXT, OTHER))
KB_DEFINE_SPAN_LOOP(run_strchr, (unsigned long)strchr(TEXT, NEEDLE))
KB_DEFINE_SPAN_LOOP(run_strscpy, strscpy(OTHER, TEXT, span->limit))
KB_DEFINE_SPAN_LOOP(run_memchr, (unsigned long)memchr(TEXT, NEEDLE, span->length))
KB_DEFINE_SPAN_LOOP(run_memchr_inv, (unsigned long)memchr_inv(TEXT, FILLER, span->length))
KB_DEFINE_SPAN_LOOP(run_memcmp, memcmp(TEXT, OTHER, span->length))

enum routine { STRLEN, STRNLEN, STRCMP, STRCHR, STRSCPY, MEMCHR, MEMCHR_INV, MEMCMP };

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
	[MEMCMP] = ROUTINE(memcmp, "Compare two equal buffers"),
};

static void fill(struct kb_span *span)
{
	memset(span->bytes, FILLER, span->length);
	memset(span->other, FILLER, span->length);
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
		fill(&spans->span[i]);
	return err;
}

static bool stops_at(enum routine routine, const struct kb_span *span, u32 at)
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
		return !byte || byte == NEEDLE;
	case MEMCHR:
		return at == span->length || byte == NEEDLE;
	case MEMCHR_INV:
		return at == span->length || byte != FILLER;
	default:
		return at == span->length || byte != span->other[at];
	}
}

static int sign(int value)
{
	return (value > 0) - (value < 0);
}

static bool is_copied(const struct kb_span *span, u32 length)
{
	u32 at;

	for (at = 0; at < length; at++)
		if (span->other[at] != span->bytes[at])
			return false;
	return !span->other[length] &&
	       span->other[span->limit] == (span->limit < span->length ? FILLER : 0);
}

/* Whether @result is right, for a routine that must stop at the byte @at. */
static bool is_right(enum routine routine, const struct kb_span *span, u32 at, u64 result)
{
	int order = sign(span->bytes[at] - span->other[at]);
	unsigned long address = (unsigned long)(span->bytes + at);

	switch (routine) {
	case STRLEN:
	case STRNLEN:
		return result == at;
	case STRSCPY:
		if (at == span->limit)
			return result == (u64)-E2BIG && is_copied(span, at - 1);
		return result == at && is_copied(span, at);
	case STRCMP:
		return sign(result) == order;
	case STRCHR:
		return result == (span->bytes[at] ? address : 0);
	case MEMCMP:
		return sign(result) == (at < span->length ? order : 0);
	default:
		return result == (at < span->length ? address : 0);
	}
}

/* Put @byte at @at and a little later, where a routine that stops late would find it. */
static int try(struct kb_input *in, const struct kb_variant *variant, struct kb_span *span,
	       u32 at, u8 byte, u64 *checksum)
{
	const struct kb_spans *spans = in->data;
	enum routine routine = STRLEN;
	u32 stop = 0;
	int err;

	/* By task, so that a second module can add a rival. */
	while (routine < MEMCMP && !kb_has_task(variant, variants[routine].task))
		routine++;
	span->bytes[at] = byte;
	span->bytes[at + 3] = byte;
	while (!stops_at(routine, span, stop))
		stop++;
	*checksum = kb_hash(*checksum, stop);
	err = kb_spans_try(in, variant, span);
	if (!err && !is_right(routine, span, stop, spans->result))
		err = kbench_fail(in, -EBADMSG,
				  "it is wrong for %u bytes with 0x%02x at %u and %u, and limit %u",
				  span->length, byte, at, at + 3, span->limit);
	fill(span);
	return err;
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	/* The last two catch a comparison of signed bytes, and a careless test of a word. */
	static const u8 planted[] = { 0, NEEDLE, FILLER + 1, NEEDLE | 0x80, 1 };
	struct kb_spans *spans = in->data;
	struct kb_span *span;
	u64 state = in->seed;
	u32 i, place;
	int err = 0;

	for (span = spans->span; span < spans->span + spans->nr_lengths; span++) {
		for (i = 0; i < ARRAY_SIZE(planted) && !err; i++) {
			u32 length = span->length, any = kb_random_below(&state, length);
			u32 places[] = { 0, any, length - !!length, length };

			for (place = 0; place < ARRAY_SIZE(places) && !err; place++)
				err = try(in, variant, span, places[place], planted[i], checksum);
			/* With a limit that cuts it short. */
			span->limit = any + 1;
			err = err ?: try(in, variant, span, any / 2, planted[i], checksum);
		}
	}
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
	.extras = "length=16,256 offset=1",
	.corners = KB_SPAN_CORNERS " offset=0,3,63;length=70001 offset=5",
	.costs = "length=16",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.setup = setup,
	.check = check,
};
