// SPDX-License-Identifier: GPL-2.0-only
/* The input and the check that every file of KBENCH() bodies shares. */
#include <linux/export.h>
#include <kbench/bench_file.h>
#include "module.h"

#define CHECKED_OPS	4096
/* For a body that needs a reset before each, or gives no answers. */
#define FEW_OPS		16
/*
 * A check stops after this long. One that is to match another's count gets twice the time, so
 * that it seldom falls short of it.
 */
#define CHECK_NS	500000000

int kbench_bench_setup(struct kb_input *in, const struct kb_bench_file *file)
{
	struct kb_bench_data *data = kbench_alloc(in, sizeof(*data), KB_HEAP);
	const struct kb_param *param;
	u64 state = in->seed;
	u32 i;

	if (!data)
		return -ENOMEM;
	for (i = 0; i < KB_NR_INPUTS; i++)
		data->inputs[i] = kb_random(&state);
	/* Replicas and threads start at different inputs. */
	for (i = 0; i < ARRAY_SIZE(data->next); i++)
		data->next[i] = kb_hash(in->replica, i);
	for (param = file->params; param->name; param++) {
		u64 value = in->cell.param[param - in->suite->params];

		*file->values[param - file->params] = value;
		if (param->kind == KBENCH_KIND_BYTES && !in->bytes)
			in->bytes = value;
	}
	in->data = data;
	return 0;
}
EXPORT_SYMBOL_GPL(kbench_bench_setup);

/* One operation of the @index-th body, on the inputs from @first on. */
static struct kb_bench ask(struct kb_input *in, const struct kb_bench_file *file, size_t index,
			   u32 first)
{
	const struct kb_variant *variant = &file->variants[index];
	struct kb_bench kb;

	__kb_next(in) = first;
	if (variant->reset)
		variant->reset(in, 1);
	kb = __kb_begin(in);
	kb.checking = true;
	if (!in->err)
		file->checks[index](&kb);
	return kb;
}

/* Ask the next input. Returns where the one after it starts. */
static u32 compare(struct kb_input *in, const struct kb_bench_file *file, size_t own,
		   size_t reference, u32 at)
{
	struct kb_bench got = ask(in, file, own, at), want = ask(in, file, reference, at);
	struct kb_answers *answers = &in->answers;

	answers->nr++;
	answers->last = got.answer;
	answers->input = got.next != at ? got.inputs[at % KB_NR_INPUTS] : 0;
	if (got.answered || answers->hash)
		answers->hash = kb_hash(answers->hash, got.hash);
	if (got.answered && got.hash != want.hash) {
		/* A reference that disagrees with itself has state, and no answer to compare. */
		answers->unsteady =
			reference == own || ask(in, file, reference, at).hash != want.hash;
		/* One of the two answers differs from any steady arm's, and so must the hash. */
		answers->hash = kb_hash(answers->hash, want.hash);
		if (!answers->unsteady)
			kbench_fail(in, -EBADMSG,
				    "it answers %llu where %s answers %llu; kb_any() first gave %llu",
				    got.answer, file->variants[reference].name, want.answer,
				    got.inputs[at % KB_NR_INPUTS]);
	}
	return max(got.next, want.next);
}

/*
 * The first body that gives answers is the reference of the others. There is a checksum
 * only if a body answers every input. Otherwise the input's answers say how far it got.
 */
int kbench_bench_check(struct kb_input *in, const struct kb_bench_file *file,
		       const struct kb_variant *variant, u64 *checksum)
{
	u32 all = variant->reset ? FEW_OPS : CHECKED_OPS, resume = __kb_next(in), at = 0;
	u64 deadline = kb_side_ns() + (in->check_ops ? 2 : 1) * CHECK_NS;
	u32 wanted = min_not_zero(in->check_ops, all);
	struct kb_answers *answers = &in->answers;
	size_t own, reference = 0;
	int err;

	/* Another module may have added a variant that is no body of this file. */
	for (own = 0; file->variants[own].name && &file->variants[own] != variant; own++)
		;
	if (!file->variants[own].name)
		return 0;
	while (reference < own && !ask(in, file, reference, 0).answered)
		reference++;

	do {
		at = compare(in, file, own, reference, at);
		err = in->err ?: kbench_yield();
		/* One that gives no answers has shown by now that it runs. */
		if (answers->unsteady || (!answers->hash && answers->nr > FEW_OPS))
			break;
		answers->cut_short = answers->nr < wanted && kb_side_ns() > deadline;
	} while (!err && answers->nr < wanted && !answers->cut_short);
	__kb_next(in) = resume;
	*checksum = answers->nr == all && !answers->unsteady ? answers->hash : 0;
	return err;
}
EXPORT_SYMBOL_GPL(kbench_bench_check);
