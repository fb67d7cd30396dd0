// SPDX-License-Identifier: GPL-2.0-only
/*
 * Maps from an integer to an object. A tree holds a random four fifths of its
 * keys. Before each sample a reset brings it back to its size and plans random
 * operations, which add or remove at most a quarter of its entries. Small trees
 * would leave too few for a sample, so several of them take turns.
 */
#include <linux/rbtree_augmented.h>
#include <linux/rhashtable.h>
#include <linux/xarray.h>
#if __has_include("linux/maple_tree.h")
#include <linux/maple_tree.h>
#define HAVE_MAPLE 1
#endif
#include <kbench/contract.h>

#define LEAST_STEPS	256
#define MAX_STEPS	2048
#define NR_CHECKED	4096
/* A larger tree takes longer to build than to time, and its shape hardly varies. */
#define REUSED_ENTRIES	16384
/* A failure is better than waking the OOM killer. */
#define GFP_TREE	(GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY)
/* More than the nodes of any tree take for one entry. */
#define ENTRY_BYTES	48

enum { NR_ENTRIES, STRIDE };
enum kind { XARRAY, MAPLE, RBTREE, RHASH, NR_KINDS };
enum action { LOOK_UP, INSERT, ERASE };

struct object {
	unsigned long key;
	struct rb_node rb;
	struct rhash_head hash;
};

struct tree {
	union {
		struct xarray xa;
#ifdef HAVE_MAPLE
		struct maple_tree maple;
#endif
		struct rb_root rb;
		struct rhashtable hash;
	};
	struct object *objects;
	/* The reference: indices of objects, of which the first @nr are in the tree. */
	u32 *members;
	u32 nr;
	struct work_struct destroy;
};

struct step {
	struct tree *tree;
	struct object *object;
	unsigned long key;
};

struct forest {
	/* Each kind is built when a variant first needs it. */
	struct tree *trees[NR_KINDS];
	u32 nr_built[NR_KINDS];
	/* All kinds share them. */
	struct object *objects;
	u32 nr_trees, entries, nr_keys;
	enum kind kind;
	enum action action;
	u64 state;
	struct step steps[MAX_STEPS];
};

static const struct rhashtable_params hash_params = {
	.key_len = sizeof(unsigned long),
	.key_offset = offsetof(struct object, key),
	.head_offset = offsetof(struct object, hash),
};

/* An rbtree's user writes the descent. Returns the link that holds @key, or would. */
static __always_inline struct rb_node **rb_descend(struct rb_root *root, unsigned long key,
						   struct rb_node **parent)
{
	struct rb_node **link = &root->rb_node;

	for (*parent = NULL; *link; ) {
		unsigned long here = rb_entry(*link, struct object, rb)->key;

		if (key == here)
			break;
		*parent = *link;
		link = key < here ? &(*link)->rb_left : &(*link)->rb_right;
	}
	return link;
}

static __always_inline struct object *look_up(enum kind kind, struct tree *tree, unsigned long key)
{
	struct rb_node *node, *parent;

	switch (kind) {
	case XARRAY:
		return xa_load(&tree->xa, key);
#ifdef HAVE_MAPLE
	case MAPLE:
		return mtree_load(&tree->maple, key);
#endif
	case RBTREE:
		node = *rb_descend(&tree->rb, key, &parent);
		return rb_entry_safe(node, struct object, rb);
	default:
		return rhashtable_lookup_fast(&tree->hash, &key, hash_params);
	}
}

static __always_inline int insert(enum kind kind, const struct step *step)
{
	struct tree *tree = step->tree;
	struct rb_node **link, *parent;

	switch (kind) {
	case XARRAY:
		return xa_insert(&tree->xa, step->key, step->object, GFP_TREE);
#ifdef HAVE_MAPLE
	case MAPLE:
		return mtree_insert(&tree->maple, step->key, step->object, GFP_TREE);
#endif
	case RBTREE:
		link = rb_descend(&tree->rb, step->key, &parent);
		if (*link)
			return -EEXIST;
		rb_link_node(&step->object->rb, parent, link);
		rb_insert_color(&step->object->rb, &tree->rb);
		return 0;
	default:
		/* It does not look for the key, so it fails only where it could not grow. */
		return rhashtable_insert_fast(&tree->hash, &step->object->hash, hash_params) ?
		       -ENOMEM : 0;
	}
}

static __always_inline bool erase(enum kind kind, const struct step *step)
{
	struct tree *tree = step->tree;

	switch (kind) {
	case XARRAY:
		return xa_erase(&tree->xa, step->key) == step->object;
#ifdef HAVE_MAPLE
	case MAPLE:
		return mtree_erase(&tree->maple, step->key) == step->object;
#endif
	case RBTREE:
		rb_erase(&step->object->rb, &tree->rb);
		return true;
	default:
		return !rhashtable_remove_fast(&tree->hash, &step->object->hash, hash_params);
	}
}

/* The plan is always possible, so any failure but a lack of memory is a wrong answer. */
static __always_inline int take(enum kind kind, enum action action, const struct step *step)
{
	int err;

	if (action == LOOK_UP)
		return look_up(kind, step->tree, step->key) == step->object ? 0 : -EBADMSG;
	if (action == ERASE)
		return erase(kind, step) ? 0 : -EBADMSG;
	err = insert(kind, step);
	return !err || err == -ENOMEM ? err : -EBADMSG;
}

static noinline int take_untimed(enum kind kind, enum action action, const struct step *step)
{
	return take(kind, action, step);
}

static struct step step_of(const struct kb_input *in, struct tree *tree, u32 index)
{
	return (struct step){ tree, &tree->objects[index], index * in->cell.param[STRIDE] };
}

/* Choose an object at random, and record what @action will make of it. */
static struct step plan(const struct kb_input *in, struct tree *tree, enum action action)
{
	struct forest *forest = in->data;
	u32 first = action == INSERT ? tree->nr : 0;
	u32 end = action == INSERT ? forest->nr_keys : tree->nr;
	u32 place = first + kb_random_below(&forest->state, end - first);
	struct step step = step_of(in, tree, tree->members[place]);
	u32 edge = action == INSERT ? tree->nr++ : action == ERASE ? --tree->nr : place;

	swap(tree->members[place], tree->members[edge]);
	return step;
}

/* Insert or erase at random until @tree holds @nr entries. */
static int resize(struct kb_input *in, struct tree *tree, u32 nr)
{
	const struct forest *forest = in->data;
	bool grows = tree->nr < nr;
	int err = 0;

	while (tree->nr != nr && !err) {
		struct step step = plan(in, tree, grows ? INSERT : ERASE);

		err = take_untimed(forest->kind, grows ? INSERT : ERASE, &step);
		if (tree->nr % LEAST_STEPS == 1)
			err = err ?: kbench_yield();
	}
	return err;
}

static int reset(struct kb_input *in, unsigned long ops)
{
	struct forest *forest = in->data;
	struct tree *trees = forest->trees[forest->kind];
	u32 nr_trees = forest->action == LOOK_UP ? 1 : forest->nr_trees, i;
	int err = 0;

	for (i = 0; i < forest->nr_trees && !err; i++)
		err = resize(in, &trees[i], forest->entries);
	for (i = 0; i < ops && !err; i++)
		forest->steps[i] = plan(in, &trees[i % nr_trees], forest->action);
	return err;
}

/* In the order of its keys a large tree is built in cache, which is many times quicker. */
static int fill_in_order(struct kb_input *in, struct tree *tree)
{
	struct forest *forest = in->data;
	u32 index, absent = forest->nr_keys;
	int err = 0;

	for (index = 0; index < forest->nr_keys && !err; index++) {
		if (kb_random_below(&forest->state, forest->nr_keys - index) <
		    forest->entries - tree->nr) {
			struct step step = step_of(in, tree, index);

			tree->members[tree->nr++] = index;
			err = take_untimed(forest->kind, INSERT, &step);
		} else {
			tree->members[--absent] = index;
		}
		if (!(index % LEAST_STEPS))
			err = err ?: kbench_yield();
	}
	return err;
}

/* A table must not grow while it is timed, but a hint has 16 bits. Its worker does the rest. */
static int init_table(struct rhashtable *table, u32 nr_keys)
{
	struct rhashtable_params params = hash_params;
	u32 room = min_t(u32, nr_keys, U16_MAX);
	int err;

	params.nelem_hint = room;
	err = rhashtable_init(table, &params);
	for (; !err && room < nr_keys; room *= 2) {
		atomic_set(&table->nelems, nr_keys);
		schedule_work(&table->run_work);
		flush_work(&table->run_work);
		atomic_set(&table->nelems, 0);
	}
	return err;
}

static int build_tree(struct kb_input *in, struct tree *tree)
{
	struct forest *forest = in->data;
	u32 index;

	if (forest->kind == XARRAY)
		xa_init(&tree->xa);
#ifdef HAVE_MAPLE
	if (forest->kind == MAPLE)
		mt_init(&tree->maple);
#endif
	if (forest->kind == RHASH && init_table(&tree->hash, forest->nr_keys))
		return -ENOMEM;
	forest->nr_built[forest->kind]++;
	if (in->reusable)
		return fill_in_order(in, tree);
	for (index = 0; index < forest->nr_keys; index++)
		tree->members[index] = index;
	return resize(in, tree, forest->entries);
}

static int build(struct kb_input *in)
{
	struct forest *forest = in->data;
	size_t total = forest->nr_keys * forest->nr_trees, i;
	struct tree *trees = kbench_alloc(in, forest->nr_trees * sizeof(*trees), KB_HEAP);
	u32 *members = kbench_alloc(in, total * sizeof(*members), KB_HEAP);
	/* An xarray has a slot for every possible key. Leave as much again for others. */
	u64 bytes = 2ULL * total * (ENTRY_BYTES + sizeof(long) * in->cell.param[STRIDE]);
	int err = 0;

	if (!trees || !members || bytes >> PAGE_SHIFT > si_mem_available())
		return -ENOMEM;
	forest->trees[forest->kind] = trees;
	for (i = 0; i < forest->nr_trees && !err; i++) {
		trees[i].objects = forest->objects + i * forest->nr_keys;
		trees[i].members = members + i * forest->nr_keys;
		err = build_tree(in, &trees[i]);
	}
	return err;
}

static int choose(struct kb_input *in, enum kind kind, enum action action)
{
	struct forest *forest = in->data;

	forest->kind = kind;
	forest->action = action;
	in->max_ops = action == LOOK_UP ? MAX_STEPS :
		      min_t(u32, forest->nr_trees * (forest->entries / 4), MAX_STEPS);
	return forest->trees[kind] ? 0 : build(in);
}

static void destroy_table(struct work_struct *work)
{
	rhashtable_destroy(&container_of(work, struct tree, destroy)->hash);
}

/* On some kernels each waits for an RCU grace period, so let them all wait at once. */
static void destroy_tables(struct tree *trees, u32 nr)
{
	u32 i;

	for (i = 0; i < nr; i++) {
		INIT_WORK(&trees[i].destroy, destroy_table);
		queue_work(system_long_wq, &trees[i].destroy);
	}
	for (i = 0; i < nr; i++)
		flush_work(&trees[i].destroy);
}

static void teardown(struct kb_input *in)
{
	const struct forest *forest = in->data;
	u32 i;

	if (!forest)
		return;
	for (i = 0; i < forest->nr_built[XARRAY]; i++)
		xa_destroy(&forest->trees[XARRAY][i].xa);
#ifdef HAVE_MAPLE
	for (i = 0; i < forest->nr_built[MAPLE]; i++)
		mtree_destroy(&forest->trees[MAPLE][i].maple);
#endif
	destroy_tables(forest->trees[RHASH], forest->nr_built[RHASH]);
}

static int setup(struct kb_input *in)
{
	struct forest *forest = kbench_alloc(in, sizeof(*forest), KB_HEAP);
	u32 total, i;

	if (!forest)
		return -ENOMEM;
	forest->entries = in->cell.param[NR_ENTRIES];
	forest->nr_keys = forest->entries + forest->entries / 4;
	forest->nr_trees = DIV_ROUND_UP(LEAST_STEPS, forest->entries / 4);
	total = forest->nr_keys * forest->nr_trees;
	forest->objects = kbench_alloc(in, total * sizeof(struct object), KB_HEAP);
	if (!forest->objects)
		return -ENOMEM;
	for (i = 0; i < total; i++)
		forest->objects[i].key = i % forest->nr_keys * in->cell.param[STRIDE];
	/* One small tree's shape says little about the next, so each replica has others. */
	forest->state = kb_hash(in->seed, in->replica);
	in->data = forest;
	in->footprint = forest->entries * sizeof(struct object);
	/* Only some operations split or rotate, so a sample needs many. */
	in->lap = LEAST_STEPS / 2;
	in->warm_ops = min_t(u32, forest->entries, MAX_STEPS);
	in->reusable = forest->entries > REUSED_ENTRIES;
	return 0;
}

/* The black nodes above a missing child of @node: 0 if it has none, -1 after two red ones. */
static int black_depth(const struct rb_node *node)
{
	int depth = 0;

	if (node->rb_left && node->rb_right)
		return 0;
	for (; node; node = rb_parent(node)) {
		if (rb_is_red(node) && (!rb_parent(node) || rb_is_red(rb_parent(node))))
			return -1;
		depth += rb_is_black(node);
	}
	return depth;
}

/* An rbtree that is out of balance still finds its keys, so its colours are checked too. */
static int check_tree(struct kb_input *in, struct tree *tree)
{
	const struct forest *forest = in->data;
	int depth, common = 0;
	u32 place;

	/* The objects that the run moved lie on both sides of the edge. */
	for (place = tree->nr - min_t(u32, tree->nr, NR_CHECKED);
	     place < min(tree->nr + NR_CHECKED, forest->nr_keys); place++) {
		struct step step = step_of(in, tree, tree->members[place]);

		if (place >= tree->nr)
			step.object = NULL;
		if (take_untimed(forest->kind, LOOK_UP, &step))
			return -EBADMSG;
		depth = forest->kind == RBTREE && step.object ? black_depth(&step.object->rb) : 0;
		common = common ?: depth;
		if (depth < 0 || (depth && depth != common))
			return -EBADMSG;
	}
	return kbench_yield();
}

/* No sample erases a tree's last entry, or inserts its first. */
static int check_emptied(struct kb_input *in, struct tree *tree)
{
	const struct forest *forest = in->data;

	return resize(in, tree, 0) ?: check_tree(in, tree) ?:
	       resize(in, tree, forest->entries) ?: check_tree(in, tree);
}

static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	const struct forest *forest = in->data;
	int err = kbench_run(in, variant, LEAST_STEPS);
	u32 i;

	for (i = 0; i < forest->nr_trees && !err; i++) {
		err = check_tree(in, &forest->trees[forest->kind][i]);
		*checksum = kb_hash(*checksum, forest->trees[forest->kind][i].nr);
	}
	if (!err && in->corner && forest->action != LOOK_UP)
		err = check_emptied(in, forest->trees[forest->kind]);
	return err;
}

#define DEFINE_VARIANT(name, kind, action)					\
static int set_up_##name(struct kb_input *in)					\
{										\
	return choose(in, kind, action);					\
}										\
static __kb_timed void run_##name(struct kb_input *in, unsigned long ops)	\
{										\
	const struct step *step = ((struct forest *)in->data)->steps;		\
	int err = 0;								\
										\
	for (; ops && !err; ops--)						\
		err = take(kind, action, step++);				\
	if (err)								\
		kbench_fail(in, err, err == -ENOMEM ? "an allocation failed" :	\
			    "the tree lost a key, or kept one");		\
}

DEFINE_VARIANT(xa_load, XARRAY, LOOK_UP)
DEFINE_VARIANT(xa_insert, XARRAY, INSERT)
DEFINE_VARIANT(xa_erase, XARRAY, ERASE)
DEFINE_VARIANT(mtree_load, MAPLE, LOOK_UP)
DEFINE_VARIANT(mtree_insert, MAPLE, INSERT)
DEFINE_VARIANT(mtree_erase, MAPLE, ERASE)
DEFINE_VARIANT(rb_search, RBTREE, LOOK_UP)
DEFINE_VARIANT(rb_insert_color, RBTREE, INSERT)
DEFINE_VARIANT(rb_erase, RBTREE, ERASE)
DEFINE_VARIANT(rhashtable_lookup, RHASH, LOOK_UP)
DEFINE_VARIANT(rhashtable_insert, RHASH, INSERT)
DEFINE_VARIANT(rhashtable_remove, RHASH, ERASE)

static const char *maple_missing(void)
{
	return __is_defined(HAVE_MAPLE) ? NULL : "the maple tree came with Linux 6.1";
}

#define ROUTINE(routine, what, text, ...) {					\
	.name = #routine, .task = what, .help = text, .run = run_##routine,	\
	.includes = "one random key; rb_insert_color searches first, rb_erase does not", \
	.setup = set_up_##routine, .reset = reset, __VA_ARGS__ }

/* These allocate nodes or mask interrupts in most operations. */
#define IN_SOFTWARE \
	.unlike_x86 = KB_IF_UML("per-CPU data and interrupt masks are done in software")
/* A user's own configuration may give a node fewer slots. */
#define XA_NODES \
	.unlike_x86 = XA_CHUNK_SIZE < 64 ? KB_IF_UML("xarray nodes are smaller") : NULL

static const struct kb_variant variants[] = {
	ROUTINE(xa_load, "lookup", "Find a key in an xarray", XA_NODES),
	ROUTINE(mtree_load, "lookup", "Find a key in a maple tree", .missing = maple_missing),
	ROUTINE(rb_search, "lookup", "Find a key in an rbtree, by the usual open-coded descent"),
	ROUTINE(rhashtable_lookup, "lookup", "rhashtable_lookup_fast()"),
	ROUTINE(xa_insert, "insert", "Add a key to an xarray", XA_NODES),
	ROUTINE(mtree_insert, "insert", "Add a key to a maple tree", .missing = maple_missing,
		IN_SOFTWARE),
	ROUTINE(rb_insert_color, "insert", "Descend an rbtree, link a node and rebalance"),
	ROUTINE(rhashtable_insert, "insert", "rhashtable_insert_fast(), with no resize",
		IN_SOFTWARE),
	ROUTINE(xa_erase, "erase", "Remove a key from an xarray", XA_NODES),
	ROUTINE(mtree_erase, "erase", "Remove a key from a maple tree", .missing = maple_missing,
		IN_SOFTWARE),
	ROUTINE(rb_erase, "erase", "Remove a known node from an rbtree",
		.caveat = "It is given its node, so it searches for nothing."),
	ROUTINE(rhashtable_remove, "erase", "rhashtable_remove_fast()", IN_SOFTWARE),
};

static const struct kb_param params[] = {
	[NR_ENTRIES] = {
		.name = "entries", .help = "Entries in the tree", .role = KBENCH_ROLE_AXIS,
		.min = 4, .max = 1 << 20, .sweep = "16,256,4096,1M",
	},
	[STRIDE] = {
		.name = "stride", .help = "From one possible key to the next",
		.min = 1, .max = 512, .sweep = "1",
	},
};

const struct kb_suite kb_suite_tree = {
	.name = "tree",
	.help = "Look up, insert and erase in the kernel's maps",
	.caveat = "Operations do not wait for one another, so their cache misses overlap.",
	.needs_irqs = true,
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.corners = "entries=5,1000 stride=67",
	.costs = "entries=4096",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.setup = setup,
	.teardown = teardown,
	.check = check,
};
