// SPDX-License-Identifier: GPL-2.0-only
/*
 * Allocators. One operation allocates a block and frees it. A batch allocates
 * all of its blocks before it frees any, which drains the per-CPU caches.
 */
#include <linux/percpu.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <kbench/contract.h>

/* A failure is better than waking the OOM killer. */
#define GFP_BLOCK	(GFP_KERNEL | __GFP_NOWARN | __GFP_NORETRY)
/* What all threads together may hold at once. */
#define MAX_HELD_BYTES	SZ_64M
/* Pointers that keep one thread's list a few cache lines from the next. */
#define PADDING		(4 * L1_CACHE_BYTES / sizeof(void *))

enum { BYTES, BATCH, THREADS };
enum allocator { KMALLOC, KZALLOC, CACHE, PAGES, PER_CPU };

struct heap {
	struct kmem_cache *cache;
	bool checking;
	/* A list of blocks for each thread. */
	void *blocks[];
};

static __always_inline void *get(enum allocator from, struct kmem_cache *cache, size_t bytes)
{
	switch (from) {
	case KMALLOC:
		return kmalloc(bytes, GFP_BLOCK);
	case KZALLOC:
		return kzalloc(bytes, GFP_BLOCK);
	case CACHE:
		return kmem_cache_alloc(cache, GFP_BLOCK);
	case PAGES:
		return alloc_pages(GFP_BLOCK, get_order(bytes));
	default:
		return (void *)(unsigned long)__alloc_percpu_gfp(bytes, sizeof(long), GFP_BLOCK);
	}
}

/* Per-CPU pointers may be in an address space of their own, which only an integer crosses. */
static __always_inline u8 __percpu *per_cpu_block(void *block)
{
	return (u8 __percpu *)(unsigned long)block;
}

static __always_inline void put(enum allocator to, struct kmem_cache *cache, size_t bytes,
				void *block)
{
	if (to == CACHE)
		kmem_cache_free(cache, block);
	else if (to == PAGES)
		__free_pages(block, get_order(bytes));
	else if (to == PER_CPU)
		free_percpu(per_cpu_block(block));
	else
		kfree(block);
}

static u8 *memory_of(enum allocator from, void *block)
{
	if (from == PER_CPU)
		return per_cpu_ptr(per_cpu_block(block), cpumask_first(cpu_possible_mask));
	return from == PAGES ? page_address(block) : block;
}

/* Blocks must be aligned, zeroed where that is promised, and apart: each keeps its own pattern. */
static bool are_sound(enum allocator from, void **blocks, u32 nr, size_t bytes)
{
	bool sound = true;
	size_t alignment = from == PAGES ? PAGE_SIZE : sizeof(long), at;
	u32 i;

	for (i = 0; i < nr; i++) {
		u8 *memory = memory_of(from, blocks[i]);

		sound &= IS_ALIGNED((unsigned long)memory, alignment);
		for (at = 0; at < bytes; at++) {
			sound &= !memory[at] || (from != KZALLOC && from != PER_CPU);
			memory[at] = ~i >> at % 2 * 8;
		}
		cond_resched();
	}
	for (i = 0; i < nr; i++) {
		const u8 *memory = memory_of(from, blocks[i]);

		for (at = 0; at < bytes; at++)
			sound &= memory[at] == (u8)(~i >> at % 2 * 8);
		cond_resched();
	}
	return sound;
}

static __always_inline void loop(struct kb_input *in, unsigned long ops, enum allocator from)
{
	struct heap *heap = in->data;
	size_t bytes = in->cell.param[BYTES];
	u32 batch = in->cell.param[BATCH], wanted, nr, i;
	void **blocks = heap->blocks + in->thread * (batch + PADDING);
	struct kmem_cache *cache = heap->cache;
	bool checking = heap->checking;

	for (; ops && !in->err; ops -= wanted) {
		wanted = min_t(unsigned long, ops, batch);
		for (nr = 0; nr < wanted; nr++) {
			blocks[nr] = get(from, cache, bytes);
			if (unlikely(!blocks[nr])) {
				kbench_fail(in, -ENOMEM, "an allocation failed");
				break;
			}
		}
		if (unlikely(checking) && !are_sound(from, blocks, nr, bytes))
			kbench_fail(in, -EBADMSG, "a block is shared, unaligned or not zeroed");
		for (i = 0; i < nr; i++)
			put(from, cache, bytes, blocks[i]);
	}
}

#define DEFINE_RUN(name, from)							\
static __kb_timed void run_##name(struct kb_input *in, unsigned long ops)	\
{										\
	loop(in, ops, from);							\
}

DEFINE_RUN(kmalloc, KMALLOC)
DEFINE_RUN(kzalloc, KZALLOC)
DEFINE_RUN(kmem_cache_alloc, CACHE)
DEFINE_RUN(alloc_pages, PAGES)
DEFINE_RUN(alloc_percpu, PER_CPU)

static void destroy_cache(void *cache)
{
	kmem_cache_destroy(cache);
}

static int make_cache(struct kb_input *in)
{
	struct heap *heap = in->data;

	if (heap->cache)
		return 0;
	heap->cache = kmem_cache_create("kbench", in->cell.param[BYTES], sizeof(long), 0, NULL);
	return heap->cache ? kbench_defer(in, destroy_cache, heap->cache) : -ENOMEM;
}

static u64 held_bytes(const struct kb_cell *cell)
{
	u64 threads = cell->param[THREADS] == KB_UNSET ? 1 : cell->param[THREADS];

	return cell->param[BYTES] * cell->param[BATCH] * threads;
}

static int resolve(struct kb_cell *cell, const char **why)
{
	if (held_bytes(cell) > MAX_HELD_BYTES)
		return kb_refuse(why, -EDOM, "the threads' batches may hold 64M in all");
	return 0;
}

/* 4K stands for a page where pages are larger, so that the default sweep has one. */
static bool fits_pages(const struct kb_cell *cell)
{
	return cell->param[BYTES] >= SZ_4K;
}

/* Every CPU gets a copy of each block. */
static bool fits_percpu(const struct kb_cell *cell)
{
	return cell->param[BYTES] <= SZ_1K &&
	       held_bytes(cell) * num_possible_cpus() <= MAX_HELD_BYTES;
}

static int setup(struct kb_input *in)
{
	u32 batch = in->cell.param[BATCH];
	struct heap *heap;

	in->data = kbench_alloc(in, struct_size(heap, blocks, in->nr_threads * (batch + PADDING)),
				KB_HEAP);
	in->lap = batch;
	return in->data ? 0 : -ENOMEM;
}

/* Twice, so that the second batch gets blocks that the first left dirty. */
static int check(struct kb_input *in, const struct kb_variant *variant, u64 *checksum)
{
	struct heap *heap = in->data;
	int err;

	heap->checking = true;
	err = kbench_run(in, variant, 2 * in->lap);
	heap->checking = false;
	*checksum = kb_hash(in->lap, in->cell.param[BYTES]);
	return err;
}

#define ROUTINE(routine, text, ...) {						\
	.name = #routine, .task = #routine, .run = run_##routine, .help = text,	\
	.includes = "an allocation and its free, such as kmalloc() and kfree()",\
	.unlike_x86 = KB_IF_UML("per-CPU data and interrupt masks are done in software"), \
	__VA_ARGS__ }

static const struct kb_variant variants[] = {
	ROUTINE(kmalloc, "With kfree(), of a size that is not a constant"),
	ROUTINE(kzalloc, "The same, zeroed"),
	ROUTINE(kmem_cache_alloc, "From a cache of that size, which may be merged with another",
		.setup = make_cache),
	ROUTINE(alloc_pages, "The least order that holds 4K or more", .fits = fits_pages),
	ROUTINE(alloc_percpu, "Up to 1K on every CPU, zeroed", .fits = fits_percpu),
};

static const struct kb_param params[] = {
	[BYTES] = {
		.name = "bytes", .help = "Size of a block", .kind = KBENCH_KIND_BYTES,
		.role = KBENCH_ROLE_AXIS, .min = 8, .max = SZ_256K, .sweep = "64,512,4K",
	},
	[BATCH] = {
		.name = "batch", .help = "Blocks that are held at once",
		.role = KBENCH_ROLE_AXIS, .min = 1, .max = 4096, .sweep = "1,16,256",
	},
	[THREADS] = KB_THREADS_PARAM(NULL),
};

const struct kb_suite kb_suite_alloc = {
	.name = "alloc",
	.help = "Allocators, alone or under contention",
	.caveat = "A time is of one allocation and its free. The block is not touched.",
	.needs_irqs = true,
	.has_state = true,
	.params = params,
	.nr_params = ARRAY_SIZE(params),
	.corners = "bytes=8,97,20000 batch=33",
	.costs = "bytes=64 batch=1 -f=kmalloc,kzalloc,kmem_cache_alloc,alloc_percpu;"
		 "bytes=4K batch=1 -f=kmalloc,alloc_pages",
	.variants = variants,
	.nr_variants = ARRAY_SIZE(variants),
	.resolve = resolve,
	.setup = setup,
	.check = check,
};
