// SPDX-License-Identifier: GPL-2.0-only
/* The input and the check that every file of KBENCH() bodies shares. */
#include <linux/export.h>
#include <kbench/bench_file.h>
#include "module.h"

#define CHECKED_OPS	4096
/* For a body that needs a reset before each, or gives no answers. */
#define FEW_OPS		16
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

/*
 * The first body that gives answers is the reference of the others. The checksum
 * is 0, for no answer, if a body gives none, or is too slow to give them all.
 */
int kbench_bench_check(struct kb_input *in, const struct kb_bench_file *file,
		       const struct kb_variant *variant, u64 *checksum)
{
	u32 nr_ops = variant->reset ? FEW_OPS : CHECKED_OPS, resume = __kb_next(in), at = 0, op;
	size_t own, first = 0;
	u64 start = kb_side_ns(), hash = 0;
	struct kb_bench got, want;
	int err = 0;

	/* Another module may have added a variant that is no body of this file. */
	for (own = 0; file->variants[own].name && &file->variants[own] != variant; own++)
		;
	if (!file->variants[own].name)
		return 0;
	while (first < own && !ask(in, file, first, 0).answered)
		first++;

	for (op = 0; op < nr_ops && !err && kb_side_ns() - start < CHECK_NS; op++) {
		got = ask(in, file, own, at);
		want = ask(in, file, first, at);
		if (got.answered || hash)
			hash = kb_hash(hash, got.hash);
		if (got.answered && got.hash != want.hash) {
			/* A body that disagrees with itself has state, and no answer to compare. */
			if (first == own || ask(in, file, first, at).hash != want.hash)
				break;
			kbench_fail(in, -EBADMSG,
				    "it answers %llu where %s answers %llu; kb_any() first gave %llu",
				    got.answer, file->variants[first].name, want.answer,
				    got.inputs[at % KB_NR_INPUTS]);
		}
		/* One that gives no answers has shown by now that it runs. */
		if (!hash && op >= FEW_OPS)
			break;
		at = max(got.next, want.next);
		err = in->err ?: kbench_yield();
	}
	__kb_next(in) = resume;
	*checksum = op == nr_ops ? hash : 0;
	return err;
}
EXPORT_SYMBOL_GPL(kbench_bench_check);
