// SPDX-License-Identifier: GPL-2.0-only
/* Sorting and searching. Every operation gets keys that it has not just seen. */
#include <kbench/fence.h>

#ifdef __KERNEL__
#include <linux/bsearch.h>
#include <linux/list.h>
#include <linux/list_sort.h>
#include <linux/sort.h>
#else
#include <stdlib.h>
#define sort(base, nr, size, compare, swap)	qsort(base, nr, size, compare)
#endif

/* Elements that a sample may sort, in as many arrays as that makes. */
#define BATCH_ELEMENTS	4096
#define MAX_SEARCHES	4096
/* The distinct keys of the order "few". */
#define FEW_KEYS	8

enum { COUNT, ORDER, ELEMENT };
enum { RANDOM, SORTED, REVERSED, FEW, EQUAL };

/* An element begins with its key, then has its place in the input if there is room. */
struct element {
	u32 key;
	u32 place;
} __packed __attribute__((__may_alias__));

struct arrays {
	u8 *elements;
	u32 count;
	u32 size;
	u64 state;
	bool counting;
	/* For list_sort(): a node for each element, and a head for each array. */
	struct node *nodes;
	struct list_head *heads;
	/* For bsearch(): what to look for, and what was found last. */
	u32 wanted[MAX_SEARCHES];
	const void *found;
};

/* A comparison function gets no context. Only one check runs at a time. */
static u64 comparisons;

static __kb_timed int compare(const void *a, const void *b)
{
	u32 x = ((const struct element *)a)->key, y = ((const struct element *)b)->key;

	return (x > y) - (x < y);
}

static int count_and_compare(const void *a, const void *b)
{
	comparisons++;
	return compare(a, b);
}

static struct element *element(const struct arrays *arrays, size_t index)
{
	return (void *)(arrays->elements + index * arrays->size);
}

static u32 draw_key(struct kb_input *in, u32 place)
{
	struct arrays *arrays = in->data;

	switch (in->cell.param[ORDER]) {
	case SORTED:
		return place;
	case REVERSED:
		return arrays->count - 1 - place;
	case FEW:
		return kb_random_below(&arrays->state, FEW_KEYS);
	case EQUAL:
		return 1;
	default:
		return kb_random(&arrays->state);
	}
}

static void put(struct arrays *arrays, size_t index, u32 key, u32 place)
{
	struct element *to = element(arrays, index);
	u32 at;

	to->key = key;
	if (arrays->size >= sizeof(*to))
		to->place = place;
	/* Only a check reads the rest, to see that whole elements moved. */
	for (at = sizeof(key); arrays->counting && at < arrays->size; at++)
		if (at >= sizeof(*to) || arrays->size < sizeof(*to))
			((u8 *)to)[at] = key + at;
}

static int set_up_sort(struct kb_input *in)
{
	in->work = in->cell.param[COUNT];
	in->max_ops = DIV_ROUND_UP(BATCH_ELEMENTS, (u32)in->work);
	return 0;
}

static int fill_arrays(struct kb_input *in, unsigned long ops)
{
	struct arrays *arrays = in->data;
	u32 place, index = 0;

	for (; ops; ops--)
		for (place = 0; place < arrays->count; place++)
			put(arrays, index++, draw_key(in, place), place);
	return 0;
}

static __kb_timed void run_sort(struct kb_input *in, unsigned long ops)
{
	const struct arrays *arrays = in->data;
	typeof(compare) *by = arrays->counting ? count_and_compare : compare;
	u8 *array = arrays->elements;

	for (; ops; ops--, array += (size_t)arrays->count * arrays->size)
		sort(array, arrays->count, arrays->size, by, NULL);
}

#ifdef __KERNEL__
struct node {
	struct list_head link;
	struct element element;
};

static __kb_timed int compare_nodes(void *context, const struct list_head *a,
				    const struct list_head *b)
{
	return list_entry(a, struct node, link)->element.key >
	       list_entry(b, struct node, link)->element.key;
}

static int count_and_compare_nodes(void *context, const struct list_head *a,
				   const struct list_head *b)
{
	comparisons++;
	return compare_nodes(context, a, b);
}

static int set_up_lists(struct kb_input *in)
{
	struct arrays *arrays = in->data;

	set_up_sort(in);
	if (!arrays->heads)
		arrays->heads = kbench_alloc(in, in->max_ops * sizeof(*arrays->heads), KB_HEAP);
	if (!arrays->nodes)
		arrays->nodes = kbench_alloc(in, in->max_ops * in->work * sizeof(struct node),
					     KB_HEAP);
	return arrays->heads && arrays->nodes ? 0 : -ENOMEM;
}

static int fill_lists(struct kb_input *in, unsigned long ops)
{
	const struct arrays *arrays = in->data;
	struct list_head *head = arrays->heads;
	struct node *node = arrays->nodes;
	u32 place;

	for (; ops; ops--, head++) {
		INIT_LIST_HEAD(head);
		for (place = 0; place < arrays->count; place++, node++) {
			node->element = (struct element){ draw_key(in, place), place };
			list_add_tail(&node->link, head);
		}
	}
	return 0;
}

static __kb_timed void run_list_sort(struct kb_input *in, unsigned long ops)
{
	const struct arrays *arrays = in->data;
	list_cmp_func_t by = arrays->counting ? count_and_compare_nodes : compare_nodes;
	struct list_head *head = arrays->heads;

	for (; ops; ops--)
		list_sort(NULL, head++, by);
}

/* Copy the first list to the first array. Equal keys must have kept their order. */
static bool unlink_list(struct arrays *arrays)
{
	const struct list_head *last = arrays->heads;
	struct element before = {};
	const struct node *node;
	u32 nr = 0;

	list_for_each_entry(node, arrays->heads, link) {
		if (nr == arrays->count || node->link.prev != last ||
		    (node->element.key == before.key && node->element.place < before.place))
			return false;
		before = node->element;
		put(arrays, nr++, before.key, before.place);
		last = &node->link;
	}
	return nr == arrays->count && arrays->heads->prev == last;
}
#else
#define set_up_lists		set_up_sort
#define fill_lists		fill_arrays
#define run_list_sort		run_sort
#define unlink_list(arrays)	false
#endif

/* The array holds the odd numbers, so that a check can look between them. */
static int set_up_search(struct kb_input *in)
{
	struct arrays *arrays = in->data;
	u32 place;

	in->work = 1;
	in->max_ops = MAX_SEARCHES;
	for (place = 0; place < arrays->count; place++)
		element(arrays, place)->key = 2 * place + 1;
	return 0;
}

static int choose_keys(struct kb_input *in, unsigned long ops)
{
	struct arrays *arrays = in->data;
	u32 count = arrays->count, first = kb_random_below(&arrays->state, count), i;

	/* A check brings its own key. */
	for (i = 0; i < ops && !arrays->counting; i++)
		arrays->wanted[i] = draw_key(in, (first + i) % count) % count * 2 + 1;
	return 0;
}

static __kb_timed void run_bsearch(struct kb_input *in, unsigned long ops)
{
	struct arrays *arrays = in->data;
	typeof(compare) *by = arrays->counting ? count_and_compare : compare;
	const u32 *key = arrays->wanted;
	const void *found = NULL;

	/* libc's is an inline function, which would otherwise inline the comparison too. */
	kb_opaque(by);
	for (; ops; ops--) {
		found = bsearch(key++, arrays->elements, arrays->count, arrays->size, by);
		kb_opaque(found);
	}
	arrays->found = found;
}

/* The count is of searches that succeed, as the timed ones do. */
static int check_search(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct arrays *arrays = in->data;
	u32 searches = min_t(u32, arrays->count, BATCH_ELEMENTS / 16), i, miss;
	int err = 0;

	for (i = 0; i < searches && !err; i++) {
		u32 place = div64_u64((u64)i * (arrays->count - 1), max_t(u32, searches - 1, 1));

		for (miss = 0; miss < 3 && !err; miss++) {
			comparisons = 0;
			arrays->wanted[0] = 2 * place + miss;
			err = kbench_run(in, variant, 1) ?: kbench_yield();
			if (!err && arrays->found != (miss == 1 ? element(arrays, place) : NULL))
				err = -EBADMSG;
			in->counted += miss == 1 ? comparisons : 0;
		}
		*checksum = kb_hash(*checksum, place);
	}
	in->counted_ops = searches;
	return err;
}

/* The same for the same elements in any order. */
static u64 sum_of_elements(const struct arrays *arrays)
{
	const u8 *byte = arrays->elements;
	u64 sum = 0, hash;
	u32 place, at;

	for (place = 0; place < arrays->count; place++, sum += hash)
		for (hash = 0, at = 0; at < arrays->size; at++)
			hash = kb_hash(hash, *byte++);
	return sum;
}

/* Right means in order, and made of the elements that the same state draws again. */
static int check_sort(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct arrays *arrays = in->data;
	u64 state = arrays->state, sum;
	u32 place;
	int err;

	fill_arrays(in, 1);
	sum = sum_of_elements(arrays);
	arrays->state = state;
	comparisons = 0;
	err = kbench_run(in, variant, 1) ?: kbench_yield();
	if (err)
		return err;
	in->counted += comparisons;
	in->counted_ops++;
	if (variant->reset != fill_arrays && !unlink_list(arrays))
		return -EBADMSG;
	for (place = 0; place < arrays->count; place++) {
		if (place && compare(element(arrays, place - 1), element(arrays, place)) > 0)
			return -EBADMSG;
		*checksum = kb_hash(*checksum, element(arrays, place)->key);
	}
	return sum_of_elements(arrays) == sum ? 0 : -EBADMSG;
}

/* No cell is empty, since there would be nothing to time. */
static int check_empty(struct kb_input *in, const struct kb_variant *variant)
{
	struct arrays *arrays = in->data;
	u64 sum = sum_of_elements(arrays);
	u32 count = arrays->count;
	bool is_right;
	int err;

	arrays->count = 0;
	arrays->found = NULL;
	arrays->wanted[0] = element(arrays, 0)->key;
	err = kbench_run(in, variant, 1);
	is_right = !arrays->found;
	if (KB_IN_KERNEL && variant->reset == fill_lists)
		is_right = unlink_list(arrays);
	arrays->count = count;
	if (!err && !(is_right && sum_of_elements(arrays) == sum))
		err = kbench_fail(in, -EBADMSG, "it is wrong for no elements");
	return err;
}

static int try_fenced(struct kb_fence *fence)
{
	struct arrays *arrays = fence->in->data;
	u8 *home = arrays->elements;
	u64 ignored = 0;
	int err;

	arrays->elements = kbench_fence_place(fence, 0, home, (size_t)arrays->count * arrays->size);
	if (kb_has_task(fence->variant, "search"))
		err = check_search(fence->in, fence->variant, &ignored);
	else
		err = check_sort(fence->in, fence->variant, &ignored);
	arrays->elements = home;
	return err;
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct arrays *arrays = in->data;
	u64 state = arrays->state;
	u32 done;
	int err = 0;

	arrays->counting = true;
	arrays->state = in->seed;
	if (kb_has_task(variant, "search"))
		err = check_search(in, variant, checksum);
	else
		for (done = 0; done < BATCH_ELEMENTS / 4 && !err; done += arrays->count)
			err = check_sort(in, variant, checksum);
	if (!err && in->corner)
		err = check_empty(in, variant) ?:
		      kbench_check_fenced(in, variant, (size_t)arrays->count * arrays->size,
					  try_fenced, NULL);
	arrays->counting = false;
	arrays->state = state;
	return err;
}

static int setup(struct kb_input *in)
{
	struct arrays *arrays = kbench_alloc(in, sizeof(*arrays), KB_HEAP);

	if (!arrays)
		return -ENOMEM;
	set_up_sort(in);
	arrays->count = in->cell.param[COUNT];
	arrays->size = in->cell.param[ELEMENT];
	/* One array says little about the next, so each replica sorts others. */
	arrays->state = kb_hash(in->seed, in->replica);
	in->data = arrays;
	in->footprint = (u64)in->max_ops * arrays->count * arrays->size;
	arrays->elements = kbench_alloc(in, in->footprint, KB_HEAP);
	return arrays->elements ? 0 : -ENOMEM;
}

static u64 shrink(struct kb_cell *cell)
{
	u64 factor = DIV_ROUND_UP((u32)cell->param[COUNT], BATCH_ELEMENTS);

	if (factor == 1)
		return 1;
	cell->param[COUNT] = BATCH_ELEMENTS;
	/* The logarithm of the count at most doubles. */
	return 2 * factor;
}

static const struct kb_param params[] = {
	[COUNT] = {
		.name = "count", .help = "Elements", .role = KBENCH_ROLE_AXIS,
		.min = 1, .max = 1 << 20, .sweep = "16,256,4096",
	},
	[ORDER] = {
		.name = "order", .help = "The order of the keys; few is random, with repeats",
		.kind = KBENCH_KIND_CHOICE, .max = EQUAL,
		.names = "random,sorted,reversed,few,equal",
		.sweep = "random,sorted,reversed",
	},
	[ELEMENT] = {
		.name = "element", .help = "Size of an array's element",
		.kind = KBENCH_KIND_BYTES, .min = 4, .max = 128, .sweep = "8",
	},
};

#define SORTS	"a whole sort, with a call for each comparison"

static const struct kb_variant variants[] = {
	{
		.name = "sort", .run = run_sort, .setup = set_up_sort, .reset = fill_arrays,
		.help = "The kernel's heapsort, or libc's qsort()", .includes = SORTS,
	}, {
		.name = "list_sort", .run = run_list_sort, .setup = set_up_lists,
		.reset = fill_lists, .missing = kb_kernel_only,
		.help = "Merge sort of a list whose nodes lie in one array", .includes = SORTS,
	}, {
		.name = "bsearch", .run = run_bsearch, .setup = set_up_search,
		.reset = choose_keys, .task = "search",
		.help = "Find one key in a sorted array", .includes = "bsearch finds one key",
	},
};

const struct kb_suite kb_suite_sort = {
	.name = "sort",
	.help = "Sorting and binary search",
	.unit = "element",
	.counts = "comparisons",
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.extras = "count=256 order=few,equal -f=sort,list_sort",
	.corners = "count=1-9,16,17,100 order=random,few,equal;count=9001 order=few;"
		   "count=2,7,100 order=random element=4,7,12,16,24,32",
	.costs = "count=256 order=random",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.shrink = shrink,
	.setup = setup,
	.check = check,
};
