// SPDX-License-Identifier: GPL-2.0-only
/* Routines whose answers are right, but which read outside their buffers. */
#include <net/checksum.h>
#include <kbench/candidate.h>
#include <kbench/spans.h>

/* It reads whole words from wherever the string starts, with no care for the page's end. */
static __always_inline size_t wordwise_strlen(const u8 *text)
{
	size_t at;

	for (at = 0;; at++) {
		if (!(at % sizeof(long)))
			kb_keep(*(const kb_word_t *)(text + at) + 1);
		if (!text[at])
			return at;
	}
}

static __always_inline u32 early_csum(const u8 *bytes, u32 length, u32 seed)
{
	kb_keep(bytes[-1] + 1);
	return (__force u32)csum_partial(bytes, length, (__force __wsum)seed);
}

KB_DEFINE_SPAN_LOOP(run_wordwise_strlen, wordwise_strlen(span->bytes))
KB_DEFINE_SPAN_LOOP(run_early_csum, early_csum(span->bytes, span->length, spans->seed))

static const struct kb_variant variants[] = {
	{ .name = "wordwise_strlen", .task = "strlen", .run = run_wordwise_strlen },
	{ .name = "early_csum", .task = "csum_partial", .run = run_early_csum },
};

static void unregister_all(void)
{
	kbench_unregister_variant(&variants[0]);
	kbench_unregister_variant(&variants[1]);
}

static int __init strays_init(void)
{
	int err = kbench_register_variant("string", &variants[0]) ?:
		  kbench_register_variant("checksum", &variants[1]);

	if (err)
		unregister_all();
	return err;
}

module_init(strays_init);
module_exit(unregister_all);
MODULE_DESCRIPTION("kbench candidates that stray from their buffers");
MODULE_LICENSE("GPL");
