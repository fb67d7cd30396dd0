// SPDX-License-Identifier: GPL-2.0-only
/* Checksums, hashes and base64, each held against a slow version from its specification. */
#include <linux/crc32.h>
#include <linux/crc32c.h>
#include <linux/jhash.h>
#include <linux/siphash.h>
#include <linux/xxhash.h>
#include <net/checksum.h>
#include <kbench/spans.h>

#define SEED		0x2545f491U

/*
 * These may be in a module, or left out. A weak reference lets kbench.ko load
 * without them. The address is read from data, since a module cannot use a GOT.
 */
#define OPTIONAL(routine, config)						\
typeof(routine) routine __weak;							\
enum { routine##_is_built = IS_BUILTIN(config) || IS_MODULE(config) };		\
static const char *routine##_missing(void)					\
{										\
	static typeof(routine) *address = routine;				\
	typeof(routine) **where = &address;					\
										\
	kb_opaque(where);							\
	if (*where)								\
		return NULL;							\
	return IS_MODULE(config) ? "its module (" #config ") was not loaded before kbench" : \
				   "this kernel was built without " #config;	\
}

/* A riscv module may not load if it holds a call of address 0, even one that never runs. */
#define IF_BUILT(routine, ...)	(routine##_is_built ? routine(__VA_ARGS__) : 0)

OPTIONAL(xxh32, CONFIG_XXHASH)
OPTIONAL(xxh64, CONFIG_XXHASH)

#if !KB_SINCE(6, 14)
OPTIONAL(crc32_le, CONFIG_CRC32)
OPTIONAL(crc32c, CONFIG_LIBCRC32C)
#elif KB_SINCE(6, 17)
OPTIONAL(crc32_le, CONFIG_CRC32)
OPTIONAL(crc32c, CONFIG_CRC32)
#else
/* Between those versions both are inline functions, which cannot be weak. */
enum { crc32_le_is_built = IS_BUILTIN(CONFIG_CRC32), crc32c_is_built = crc32_le_is_built };
#define crc32c_missing	crc32_le_missing
static const char *crc32_le_missing(void)
{
	return IS_BUILTIN(CONFIG_CRC32) ? NULL : "on this kernel it needs CONFIG_CRC32=y";
}
#endif

#if __has_include("linux/base64.h")
#include <linux/base64.h>
#define base64_missing	NULL
/* Linux 6.19 added two arguments. The type tells, even where that patch is backported. */
#define HAS_THREE_ARGUMENTS \
	__builtin_types_compatible_p(typeof(base64_encode), int (const u8 *, int, char *))
#define BASE64(routine, from, length, to) ({					\
	int (*three)(typeof(from) src, int len, typeof(to) dst);		\
	int (*five)(typeof(from) src, int len, typeof(to) dst, bool pad, u32 kind); \
										\
	three = __builtin_choose_expr(HAS_THREE_ARGUMENTS, routine, NULL);	\
	five = __builtin_choose_expr(HAS_THREE_ARGUMENTS, NULL, routine);	\
	HAS_THREE_ARGUMENTS ? three(from, length, to) : five(from, length, to, true, 0); \
})
#else
#define BASE64(routine, from, length, to)	(length)
static const char *base64_missing(void)
{
	return "it came with Linux 6.0";
}
#endif

static const siphash_key_t key = { { 0x0123456789abcdefULL, SEED } };

KB_DEFINE_SPAN_LOOP(run_crc32, IF_BUILT(crc32_le, spans->seed, span->bytes, span->length))
KB_DEFINE_SPAN_LOOP(run_crc32c, IF_BUILT(crc32c, spans->seed, span->bytes, span->length))
KB_DEFINE_SPAN_LOOP(run_csum_partial,
		    (__force u32)csum_partial(span->bytes, span->length,
					      (__force __wsum)spans->seed))
KB_DEFINE_SPAN_LOOP(run_jhash, jhash(span->bytes, span->length, spans->seed))
KB_DEFINE_SPAN_LOOP(run_siphash, siphash(span->bytes, span->length, &key))
KB_DEFINE_SPAN_LOOP(run_xxh32, IF_BUILT(xxh32, span->bytes, span->length, spans->seed))
KB_DEFINE_SPAN_LOOP(run_xxh64, IF_BUILT(xxh64, span->bytes, span->length, spans->seed))
KB_DEFINE_SPAN_LOOP(run_base64_encode, BASE64(base64_encode, (const u8 *)span->bytes,
					      span->length, (char *)span->other))
KB_DEFINE_SPAN_LOOP(run_base64_decode, BASE64(base64_decode, (const char *)span->other,
					      span->limit, (u8 *)span->bytes))

static u64 little_endian(const u8 *bytes, u32 length)
{
	u64 value = 0;

	while (length--)
		value = value << 8 | bytes[length];
	return value;
}

static u32 slow_crc(const u8 *bytes, u32 length, u32 seed, u32 polynomial)
{
	u32 crc = seed, bit;

	for (bit = 0; bit < 8 * length; bit++)
		crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1) * polynomial;
	return crc;
}

static u64 slow_crc32(const u8 *bytes, u32 length, u32 seed)
{
	return slow_crc(bytes, length, seed, 0xedb88320);
}

static u64 slow_crc32c(const u8 *bytes, u32 length, u32 seed)
{
	return slow_crc(bytes, length, seed, 0x82f63b78);
}

/* RFC 1071. Only the remainder by 0xffff is defined; the rest differs by architecture. */
static u64 slow_csum(const u8 *bytes, u32 length, u32 seed)
{
	u32 sum = seed % 0xffff, at, odd_is_high = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;

	for (at = 0; at < length; at++)
		sum = (sum + (bytes[at] << (at % 2 == odd_is_high ? 8 : 0))) % 0xffff;
	return sum;
}

/* Bob Jenkins's lookup3. The kernel reads all blocks but the last in the CPU's byte order. */
static u64 slow_jhash(const u8 *bytes, u32 length, u32 seed)
{
	static const u8 mix[] = { 4, 6, 8, 16, 19, 4 }, final[] = { 14, 11, 25, 16, 4, 14, 24 };
	u32 start = 0xdeadbeef + length + seed, v[3] = { start, start, start }, block[3], i;

	if (!length)
		return start;
	for (; length > sizeof(block); length -= sizeof(block), bytes += sizeof(block)) {
		memcpy(block, bytes, sizeof(block));
		for (i = 0; i < 3; i++)
			v[i] += block[i];
		for (i = 0; i < ARRAY_SIZE(mix); i++) {
			v[i % 3] = (v[i % 3] - v[(i + 2) % 3]) ^ rol32(v[(i + 2) % 3], mix[i]);
			v[(i + 2) % 3] += v[(i + 1) % 3];
		}
	}
	for (i = 0; i < length; i++)
		v[i / 4] += (u32)bytes[i] << i % 4 * 8;
	for (i = 0; i < ARRAY_SIZE(final); i++) {
		v[(i + 2) % 3] ^= v[(i + 1) % 3];
		v[(i + 2) % 3] -= rol32(v[(i + 1) % 3], final[i]);
	}
	return v[2];
}

static void sip_rounds(u64 v[4], u32 rounds)
{
	u32 half;

	for (half = 0; half < 2 * rounds; half++) {
		v[0] += v[1];
		v[2] += v[3];
		v[1] = rol64(v[1], half % 2 ? 17 : 13) ^ v[0];
		v[3] = rol64(v[3], half % 2 ? 21 : 16) ^ v[2];
		v[0] = rol64(v[0], 32);
		swap(v[0], v[2]);
	}
}

/* SipHash-2-4, by Aumasson and Bernstein. */
static u64 slow_siphash(const u8 *bytes, u32 length, u32 seed)
{
	u64 v[4] = { key.key[0] ^ 0x736f6d6570736575ULL, key.key[1] ^ 0x646f72616e646f6dULL,
		     key.key[0] ^ 0x6c7967656e657261ULL, key.key[1] ^ 0x7465646279746573ULL };
	u32 at;

	for (at = 0; at <= length; at += 8) {
		u64 word = little_endian(bytes + at, min(length - at, 8U));

		if (length - at < 8)
			word |= (u64)length << 56;
		v[3] ^= word;
		sip_rounds(v, 2);
		v[0] ^= word;
	}
	v[2] ^= 0xff;
	sip_rounds(v, 4);
	return v[0] ^ v[1] ^ v[2] ^ v[3];
}

/* Both widths of xxHash follow Yann Collet's specification, which numbers its primes from 1. */
static u64 slow_xxh32(const u8 *bytes, u32 length, u32 seed)
{
	static const u32 p[] = { 0, 0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f, 0x165667b1 };
	u32 v[4] = { seed + p[1] + p[2], seed + p[2], seed, seed - p[1] }, at, hash;

	for (at = 0; at < round_down(length, 16); at += 4) {
		u32 *lane = &v[at / 4 % 4];

		*lane = rol32(*lane + little_endian(bytes + at, 4) * p[2], 13) * p[1];
	}
	hash = at ? rol32(v[0], 1) + rol32(v[1], 7) + rol32(v[2], 12) + rol32(v[3], 18) :
		    seed + p[5];
	for (hash += length; at + 4 <= length; at += 4)
		hash = rol32(hash + little_endian(bytes + at, 4) * p[3], 17) * p[4];
	for (; at < length; at++)
		hash = rol32(hash + bytes[at] * p[5], 11) * p[1];
	hash = (hash ^ hash >> 15) * p[2];
	hash = (hash ^ hash >> 13) * p[3];
	return hash ^ hash >> 16;
}

static const u64 prime[] = { 0, 0x9e3779b185ebca87ULL, 0xc2b2ae3d27d4eb4fULL,
			     0x165667b19e3779f9ULL, 0x85ebca77c2b2ae63ULL, 0x27d4eb2f165667c5ULL };

static u64 xxh_round(u64 lane, u64 word)
{
	return rol64(lane + word * prime[2], 31) * prime[1];
}

static u64 slow_xxh64(const u8 *bytes, u32 length, u32 seed)
{
	u64 v[4] = { seed + prime[1] + prime[2], seed + prime[2], seed, seed - prime[1] };
	u64 hash = seed + prime[5];
	u32 at, i;

	for (at = 0; at < round_down(length, 32); at += 8)
		v[at / 8 % 4] = xxh_round(v[at / 8 % 4], little_endian(bytes + at, 8));
	if (at)
		hash = rol64(v[0], 1) + rol64(v[1], 7) + rol64(v[2], 12) + rol64(v[3], 18);
	for (i = 0; at && i < 4; i++)
		hash = (hash ^ xxh_round(0, v[i])) * prime[1] + prime[4];
	for (hash += length; at + 8 <= length; at += 8)
		hash = rol64(hash ^ xxh_round(0, little_endian(bytes + at, 8)), 27) * prime[1] +
		       prime[4];
	for (; at + 4 <= length; at += 4)
		hash = rol64(hash ^ little_endian(bytes + at, 4) * prime[1], 23) * prime[2] +
		       prime[3];
	for (; at < length; at++)
		hash = rol64(hash ^ bytes[at] * prime[5], 11) * prime[1];
	hash = (hash ^ hash >> 33) * prime[2];
	hash = (hash ^ hash >> 29) * prime[3];
	return hash ^ hash >> 32;
}

/* RFC 4648: the character at @at. A span's margin supplies the zeroes that pad its last byte. */
static char slow_base64(const struct kb_span *span, u32 at)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	u32 byte = 6 * at / 8;

	if (byte >= span->length)
		return '=';
	return digits[(span->bytes[byte] << 8 | span->bytes[byte + 1]) >> (10 - 6 * at % 8) & 63];
}

enum { CRC32, CRC32C, CSUM, JHASH, SIPHASH, XXH32, XXH64, ENCODE, DECODE };

static u64 (*const references[])(const u8 *bytes, u32 length, u32 seed) = {
	[CRC32] = slow_crc32, [CRC32C] = slow_crc32c, [CSUM] = slow_csum, [JHASH] = slow_jhash,
	[SIPHASH] = slow_siphash, [XXH32] = slow_xxh32, [XXH64] = slow_xxh64,
};

static int encode_all(struct kb_input *in)
{
	struct kb_spans *spans = in->data;
	struct kb_span *span;
	u32 at;

	for (span = spans->span; span < spans->span + spans->nr; span++)
		for (at = 0; at < span->limit && !span->other[at]; at++)
			span->other[at] = slow_base64(span, at);
	return 0;
}

#define BY_TABLES	KB_IF_UML("CRCs use tables, not the CPU's instructions")

#define ROUTINE(routine, text, ...) \
	{ .name = #routine, .task = #routine, .run = run_##routine, .help = text, __VA_ARGS__ }

static const struct kb_variant variants[] = {
	/* The CRCs may use the FPU, and take a slower path where they cannot. */
	[CRC32] = ROUTINE(crc32, "Ethernet's CRC: crc32_le()", .missing = crc32_le_missing,
			  .needs_irqs = true, .unlike_x86 = KB_SINCE(6, 14) ? BY_TABLES : NULL),
	[CRC32C] = ROUTINE(crc32c, "Castagnoli's CRC", .missing = crc32c_missing,
			   .needs_irqs = true, .unlike_x86 = BY_TABLES),
	[CSUM] = ROUTINE(csum_partial, "The Internet checksum"),
	[JHASH] = ROUTINE(jhash, "Jenkins's hash, which is inlined"),
	[SIPHASH] = ROUTINE(siphash, "SipHash-2-4"),
	[XXH32] = ROUTINE(xxh32, "xxHash of 32 bits", .missing = xxh32_missing),
	[XXH64] = ROUTINE(xxh64, "xxHash of 64 bits", .missing = xxh64_missing),
	[ENCODE] = ROUTINE(base64_encode, "Bytes to text", .missing = base64_missing),
	[DECODE] = ROUTINE(base64_decode, "Text to that many bytes", .missing = base64_missing,
			   .setup = encode_all),
};

static int setup(struct kb_input *in)
{
	int err = kb_spans_setup(in);
	struct kb_spans *spans = in->data;
	u64 state = in->seed;
	u32 i, at;

	if (err)
		return err;
	spans->seed = SEED;
	for (i = 0; !err && i < spans->nr; i++) {
		struct kb_span *span = &spans->span[i];

		for (at = 0; at < span->length; at++)
			span->bytes[at] = kb_random(&state);
		span->limit = DIV_ROUND_UP(span->length, 3) * 4;
		err = kbench_yield();
	}
	return err;
}

/* A span's length is seldom the cell's own. */
static int blame(struct kb_input *in, const struct kb_span *span)
{
	return kbench_fail(in, -EBADMSG, "it is wrong for %u bytes", span->length);
}

/* With a @fence, each operand gets just the bytes that the routine may touch. */
static int run_once(struct kb_input *in, const struct kb_variant *variant, struct kb_span *span,
		    u32 routine, struct kb_fence *fence)
{
	size_t spare = routine == CSUM || routine == SIPHASH ? KB_ZEROPAD_BYTES : 0;
	const u8 *moved;

	/* If unaligned loads are quick, RISC-V's do_csum() reads a word from any address. */
	if (routine == CSUM && IS_ENABLED(CONFIG_RISCV))
		spare = sizeof(long);
	if (!fence)
		return kb_spans_try(in, variant, span);
	return kb_spans_try_fenced(fence, span, span->length + spare,
				   routine >= ENCODE ? span->limit : 0, &moved);
}

/* What the routine must write is spoilt first. Either way the text must then match the bytes. */
static int check_base64(struct kb_input *in, const struct kb_variant *variant, struct kb_span *span,
			u32 routine, struct kb_fence *fence, u64 *checksum)
{
	const struct kb_spans *spans = in->data;
	u32 length = routine == DECODE ? span->length : span->limit, at;
	u8 *output = routine == DECODE ? span->bytes : span->other;
	int err = encode_all(in);

	for (at = 0; at < length; at++)
		output[at] = ~output[at];
	err = err ?: run_once(in, variant, span, routine, fence);
	if (err)
		return err;
	for (at = 0; at < span->limit; at++) {
		if (span->other[at] != slow_base64(span, at))
			return blame(in, span);
		*checksum = kb_hash(*checksum, span->other[at]);
	}
	return spans->result == length && !output[length] ? 0 : blame(in, span);
}

static int check_hash(struct kb_input *in, const struct kb_variant *variant, struct kb_span *span,
		      u32 routine, struct kb_fence *fence, u64 *checksum)
{
	/* Most callers pass one of the last two, so a routine may have a short cut for them. */
	static const u32 seeds[] = { SEED, 0, U32_MAX };
	struct kb_spans *spans = in->data;
	bool all_seeds = in->corner && !fence && span < spans->span + spans->nr_lengths;
	int err = 0;
	u32 i;

	for (i = 0; i < (all_seeds ? ARRAY_SIZE(seeds) : 1) && !err; i++) {
		u64 result;

		spans->seed = seeds[i];
		err = run_once(in, variant, span, routine, fence);
		result = routine == CSUM ? (u32)spans->result % 0xffff : spans->result;
		if (!err && result != references[routine](span->bytes, span->length, seeds[i]))
			err = kbench_fail(in, -EBADMSG, "it is wrong for %u bytes from seed %#x",
					  span->length, seeds[i]);
		*checksum = kb_hash(*checksum, result);
	}
	spans->seed = SEED;
	return err;
}

static int check_spans(struct kb_input *in, const struct kb_variant *variant,
		       struct kb_fence *fence, u64 *checksum)
{
	struct kb_spans *spans = in->data;
	u32 routine = CRC32, i;
	int err = 0;

	/* By task, so that a second module can add a rival. */
	while (routine < DECODE && !kb_has_task(variant, variants[routine].task))
		routine++;
	for (i = 0; i < (fence ? spans->nr_lengths : spans->nr) && !err; i++) {
		if (routine >= ENCODE)
			err = check_base64(in, variant, &spans->span[i], routine, fence, checksum);
		else
			err = check_hash(in, variant, &spans->span[i], routine, fence, checksum);
	}
	return err;
}

static int try_fenced(struct kb_fence *fence)
{
	u64 ignored = 0;

	return check_spans(fence->in, fence->variant, fence, &ignored);
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	int err = check_spans(in, variant, NULL, checksum);

	/* The page decides the offset there, so corners of other offsets would add nothing. */
	if (!err && in->corner && !in->cell.param[KB_SPAN_OFFSET])
		err = kbench_check_fenced(in, variant, kb_spans_room(in->data), try_fenced, NULL);
	return err;
}

static const struct kb_param params[] = KB_SPAN_PARAM_TABLE("16,64,256,1500,4K");

const struct kb_suite kb_suite_checksum = {
	.name = "checksum",
	.help = "Checksums, hashes and base64",
	.caveat = "Calls do not wait for one another, so short buffers show throughput.",
	.unit = "byte",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	/* Callers bring UDP, TCP and IPv6 headers, IPv4 and IPv6 flows, and disk blocks. */
	.extras = "length=1500 offset=1;length=8,20,40 lengths=fixed -f=csum_partial;"
		  "length=12,36 lengths=fixed -f=jhash,siphash;"
		  "length=512,4K lengths=fixed -f=crc32,crc32c,xxh64",
	.corners = KB_SPAN_CORNERS " offset=0,1,6;length=20001 offset=5",
	.costs = "length=1500 -f=crc32,crc32c,csum_partial;length=16 -f=jhash,siphash,xxh64",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.setup = setup,
	.check = check,
};
