// SPDX-License-Identifier: GPL-2.0-only
/* What the engine needs from userspace: memory, fault handling and counters. See also clock.c. */
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <kbench/fence.h>
#include "machine/events.h"
#include "machine/machine.h"

/* A huge page spans what one page of 8-byte page table entries maps. */
#define HUGE_BYTES	(kb_page_size / 8 * kb_page_size)
/* For a buffer of this size, /proc is first asked whether there is enough memory. */
#define LARGE_BYTES	(32UL << 20)

/* Userspace has nothing to yield to or to poll: a signal simply ends the process. */
int kbench_yield(void)
{
	return 0;
}

unsigned long kb_side_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return usage.ru_nvcsw + usage.ru_nivcsw;
}

unsigned long kb_side_sleeps(void)
{
	return 0;
}

bool kb_side_can_mask(void)
{
	return false;
}

void kb_side_mask(void)
{
}

void kb_side_unmask(void)
{
}

static u64 read_bytes(const char *path, const char *key, u64 otherwise)
{
	const char *kib = sys_read_key(path, key);

	return kib ? strtoull(kib, NULL, 10) << 10 : otherwise;
}

static u64 huge_bytes_held(void)
{
	return read_bytes("/proc/self/smaps_rollup", "AnonHugePages", 0);
}

/* madvise() only advises, so touch the pages and see what came. */
static void *map_huge(size_t bytes, int *err)
{
	u8 *area = mmap(NULL, bytes + HUGE_BYTES, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), *start;
	u64 held = huge_bytes_held();
	size_t at;

	if (area == MAP_FAILED)
		return NULL;
	start = PTR_ALIGN(area, HUGE_BYTES);
	if (start != area)
		munmap(area, start - area);
	munmap(start + bytes, area + HUGE_BYTES - start);

	madvise(start, bytes, MADV_HUGEPAGE);
	for (at = 0; at < bytes; at += HUGE_BYTES)
		start[at] = 1;
	if (huge_bytes_held() >= held + bytes)
		return start;
	munmap(start, bytes);
	*err = -EOPNOTSUPP;
	return NULL;
}

/* The buffer gets a guard page at each end, as vmalloc() leaves between its areas. */
static void *map_base(size_t bytes)
{
	size_t whole = bytes + 2 * kb_page_size;
	u8 *area = mmap(NULL, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (area == MAP_FAILED)
		return NULL;
	if (mprotect(area + kb_page_size, bytes, PROT_READ | PROT_WRITE)) {
		munmap(area, whole);
		return NULL;
	}
	area += kb_page_size;
	madvise(area, bytes, MADV_NOHUGEPAGE);
#ifdef MADV_POPULATE_WRITE
	/* Only for speed: one fault and not thousands. The suite still writes every page. */
	madvise(area, bytes, MADV_POPULATE_WRITE);
#endif
	return area;
}

void *kb_side_alloc(size_t bytes, enum kb_backing backing, int *err)
{
	int why = -ENOMEM;
	void *memory;

	/*
	 * mmap() overcommits, so a buffer that does not fit would wake the OOM killer and not fail.
	 */
	if (bytes >= LARGE_BYTES &&
	    bytes + bytes / 16 > read_bytes("/proc/meminfo", "MemAvailable", U64_MAX))
		memory = NULL;
	else if (backing == KB_HEAP)
		memory = calloc(1, bytes);
	else if (backing == KB_HUGE_PAGES)
		memory = map_huge(ALIGN(bytes, HUGE_BYTES), &why);
	else
		memory = map_base(bytes);
	if (!memory)
		*err = why;
	return memory;
}

void kb_side_free(void *memory, size_t bytes, enum kb_backing backing)
{
	if (backing == KB_HEAP)
		free(memory);
	else if (backing == KB_HUGE_PAGES)
		munmap(memory, ALIGN(bytes, HUGE_BYTES));
	else
		munmap((u8 *)memory - kb_page_size, bytes + 2 * kb_page_size);
}

static sigjmp_buf before_fault;

static void on_fault(int signal)
{
	siglongjmp(before_fault, 1);
}

int kb_side_catch_fault(int (*try)(struct kb_fence *fence), struct kb_fence *fence)
{
	struct sigaction old;
	int err;

	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = on_fault }, &old);
	if (sigsetjmp(before_fault, 1))
		err = -EFAULT;
	else
		err = try(fence);
	sigaction(SIGSEGV, &old, NULL);
	return err;
}

static int counters[KBENCH_MAX_EVENTS];

/* The counter is pinned, as the module's are, so that both sides count alike. */
int kb_side_counter_open(unsigned int slot, const struct kb_event *event)
{
	struct perf_event_attr attr = { .pinned = 1, .exclude_kernel = 1 };

	counters[slot] = event_open(&attr, *event, 0, -1);
	return min_t(int, counters[slot], 0);
}

int kb_side_counter_read(unsigned int slot, u64 *count)
{
	struct reading reading = {};
	int err = event_read(counters[slot], &reading);

	*count = reading.count;
	return err ?: reading.running < reading.enabled ? -ENOSPC : 0;
}

void kb_side_counter_close(unsigned int slot)
{
	close(counters[slot]);
}
