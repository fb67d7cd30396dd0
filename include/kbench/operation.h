/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * For a KBENCH file whose bodies do different things, and so check their own results:
 *
 *	KBENCH_OP(page_alloc_free, "alloc_page() and __free_page()")
 *	{
 *		struct page *page = alloc_page(GFP_KERNEL);
 *
 *		if (kb_allocated(page))
 *			__free_page(page);
 *	}
 *
 * The files in user/benchmarks are examples, and docs/library.md lists them.
 */
#ifndef KBENCH_OPERATION_H
#define KBENCH_OPERATION_H

#include <kbench/bench.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/mman.h>
#include <linux/sizes.h>
#include <linux/syscalls.h>
#include <linux/task_work.h>

/* The bodies of a file share its variables, so they refuse --threads. */
static inline bool kb_is_alone(const struct kb_cell *cell)
{
	return cell->param[0] == KB_UNSET || cell->param[0] == 1;
}

/* As KBENCH(), but it is no rival of the other bodies. @what says what one operation is. */
#define KBENCH_OP(id, what, ...)						\
	__KBENCH(id, .task = #id, .help = what, .includes = what,		\
		 .needs_irqs = true, .has_state = true, .fits = kb_is_alone, __VA_ARGS__)

/* As KBENCH_PARAM(), for a value from 1 to @most. */
#define KBENCH_SIZE(var, list, most, ...)					\
static unsigned long var;							\
__KB_ENTRY(unsigned long *, kb_values, var) = &var;				\
__KB_ENTRY(struct kb_param, kb_params, var) = {					\
	.name = #var, .sweep = (list), .min = 1, .max = (most),			\
	.role = KBENCH_ROLE_AXIS, __VA_ARGS__					\
}

/* A further argument of KBENCH_OP(), for code that User-Mode Linux runs unlike x86-64. */
#define KB_IN_SOFTWARE .unlike_x86 = \
	KB_IF_UML("page tables, per-CPU data and interrupt masks are done in software")

/*
 * Each of these fails the run unless all is well, and returns whether it is. A body that has
 * failed is still called until its sample ends.
 */
#define __kb_require(condition, err, ...) \
	(likely(condition) || (kb_fail(err, __VA_ARGS__), false))
#define kb_expect(condition) \
	({ __kb_require(condition, -EBADMSG, "%s is false", #condition); })
#define kb_allocated(pointer) \
	({ __kb_require(pointer, -ENOMEM, "no memory for %s", #pointer); })
/* A count, or whatever else a call returns. It may be a negative errno. */
#define kb_equal(call, wanted) ({						\
	long __got = (call), __wanted = (wanted);				\
										\
	__kb_require(__got == __wanted, __kb_blame(__got), "%s gave %ld, not %ld",\
		     #call, __got, __wanted);					\
})
/* Anything but a negative errno, or an ERR_PTR(). */
#define kb_ok(call) ({								\
	long __err = (long)(call);						\
										\
	__kb_require(!IS_ERR_VALUE(__err), __kb_blame(__err), "%s gave %ld", #call, __err); \
})

/* A signal, or a lack of memory or descriptors, is no wrong answer. */
static inline int __kb_blame(long result)
{
	if (result == -EINTR || result == -ERESTARTSYS || result == -ERESTARTNOHAND)
		return -EINTR;
	if (result == -EMFILE || result == -ENFILE)
		return -EOPNOTSUPP;
	return result == -ENOMEM ? -ENOMEM : -EBADMSG;
}

/* As kb_expect(), but left out of the timed loop. It gets the body checked on 4,096 inputs. */
#define kb_verify(condition) do {						\
	/* All bodies must give the same answers, however often they verify. */	\
	if (kb->checking && kb_expect(condition) && !kb->answered)		\
		kb_answer(true);						\
} while (0)

/* Words of a small vocabulary, some far commoner than others, so that it compresses like text. */
static inline void kb_fill_text(struct kb_bench *kb, char *text, size_t bytes)
{
	u64 state = kb_any(), word = 0;
	size_t i;

	for (i = 0; i < bytes; i++) {
		text[i] = word ? 'a' + (word & 15) : ' ';
		if (word) {
			word >>= 4;
			continue;
		}
		word = kb_hash(0, kb_random_below(&state, 2 << kb_random_below(&state, 10)));
		word >>= 28 + 4 * (word & 7);
	}
}

/*
 * System calls. A body runs in the tool's task, and so has its descriptors and address space.
 * All that follows needs a kernel that was built from source.
 */

/* The real return to user space does this, and it is where fput() ends. */
static __always_inline long __kb_return(long result)
{
	if (READ_ONCE(current->task_works))
		task_work_run();
	return result;
}

/* Call the handler of a system call, as in kb_syscall(close, fd). No trap is timed. */
#ifndef CONFIG_ARCH_HAS_SYSCALL_WRAPPER
#define kb_syscall(name, ...)	__kb_return(sys_##name(__VA_ARGS__))
#elif defined(CONFIG_X86_64)
#define kb_syscall(...)		__kb_wrapped(__x64_sys_, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define __KB_REGS(a, b, c, d, e, f)	.di = a, .si = b, .dx = c, .r10 = d, .r8 = e, .r9 = f
#elif defined(CONFIG_ARM64)
#define kb_syscall(...)		__kb_wrapped(__arm64_sys_, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define __KB_REGS(...)		.regs = { __VA_ARGS__ }
#endif

#define __kb_word(value)	((__force unsigned long)(value))
#define __kb_wrapped(prefix, name, a, b, c, d, e, f, ...) ({			\
	long prefix##name(const struct pt_regs *regs);				\
										\
	__kb_return(prefix##name(&(struct pt_regs){				\
		__KB_REGS(__kb_word(a), __kb_word(b), __kb_word(c),		\
			  __kb_word(d), __kb_word(e), __kb_word(f)) }));	\
})

/* What KBENCH_ENTER() has taken. */
struct kb_held {
	DECLARE_BITMAP(fds, 1024);
	struct { unsigned long start, bytes; } maps[16];
	unsigned int nr_maps;
	struct task_struct *partner;
	void (*turn)(void);
	struct mm_struct *mm;
};

static struct kb_held kb_held __maybe_unused;

static inline long __kb_hold(long fd)
{
	if (fd >= (long)BITS_PER_TYPE(kb_held.fds)) {
		close_fd(fd);
		return -EMFILE;
	}
	if (fd >= 0)
		__set_bit(fd, kb_held.fds);
	return fd;
}

/* Have a new descriptor closed afterwards. Returns it, or fails the run if it is an errno. */
#define kb_fd(call) ({								\
	int __fd = __kb_hold(call);						\
										\
	if (__fd < 0)								\
		kb_fail(__kb_blame(__fd), "%s gave %d", #call, __fd);		\
	__fd;									\
})

/* The file of such a descriptor, which keeps it alive. */
static inline struct file *kb_file_of(int fd)
{
	struct file *file = fget_raw(fd);

	if (file)
		fput(file);
	return file;
}

/* Zeroed user memory with its pages present, or NULL. */
static inline void __user *kb_user_alloc(struct kb_bench *kb, size_t bytes)
{
	unsigned long start;

	if (!kb_expect(kb_held.nr_maps < ARRAY_SIZE(kb_held.maps)))
		return NULL;
	start = vm_mmap(NULL, 0, bytes, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, 0);
	if (!kb_ok(start))
		return NULL;
	kb_held.maps[kb_held.nr_maps].start = start;
	kb_held.maps[kb_held.nr_maps++].bytes = bytes;
	return (void __user *)start;
}

/* A copy of @data in user memory, or NULL. */
static inline void __user *kb_user_copy(struct kb_bench *kb, const void *data, size_t bytes)
{
	void __user *copy = kb_user_alloc(kb, bytes);

	return copy && kb_equal(copy_to_user(copy, data, bytes), 0) ? copy : NULL;
}

/*
 * The same for a string. It ends its page, since User-Mode Linux would spend microseconds on the
 * rest of the page. Another page follows, since other kernels read a word at a time.
 */
static inline char __user *kb_user_string(struct kb_bench *kb, const char *string)
{
	char __user *pages = kb_user_alloc(kb, 2 * PAGE_SIZE);
	size_t bytes = strlen(string) + 1;

	if (!pages || !kb_equal(copy_to_user(pages + PAGE_SIZE - bytes, string, bytes), 0))
		return NULL;
	return pages + PAGE_SIZE - bytes;
}

/* Whether user memory holds these bytes. */
static inline bool kb_user_equals(const void __user *user, const void *data, size_t bytes)
{
	void *copy = vmemdup_user(user, bytes);
	bool is_equal = !IS_ERR(copy) && !memcmp(copy, data, bytes);

	if (!IS_ERR(copy))
		kvfree(copy);
	return is_equal;
}

static inline int __kb_partner(void *unused)
{
	kthread_use_mm(kb_held.mm);
	while (!kthread_should_stop())
		kb_held.turn();
	kthread_unuse_mm(kb_held.mm);
	return 0;
}

/*
 * Have a thread on this CPU, and in this address space, call @turn over and over. That may sleep
 * only interruptibly. Before Linux 6.1 kthread_stop() would not end such a sleep.
 */
static inline void kb_start_partner(struct kb_bench *kb, void (*turn)(void))
{
	struct task_struct *task;

	if (!__kb_require(KB_SINCE(6, 1), -EOPNOTSUPP, "a partner thread takes Linux 6.1"))
		return;
	task = kthread_create(__kb_partner, NULL, "kbench_partner");
	if (!kb_ok(task))
		return;
	kb_held.partner = task;
	kb_held.turn = turn;
	kb_held.mm = current->mm;
	kthread_bind(task, raw_smp_processor_id());
	wake_up_process(task);
}

/*
 * Untimed, in the tool's task, before each spell of a KBENCH_USER_OP(). What it gets with kb_fd(),
 * kb_user_*() and kb_start_partner() is given back after that spell. KBENCH_SETUP() cannot take
 * such things, since it and the tear-down may run in other tasks.
 *
 * A request holds generic netlink's lock, and closing a socket of that family takes it. lockdep
 * has one class for all sockets, so it would see a deadlock in closing any other.
 */
#define KBENCH_ENTER()								\
static void kb_enter_body(struct kb_bench *kb);					\
static int kb_leave(struct kb_input *in)					\
{										\
	unsigned int i;								\
										\
	if (kb_held.partner)							\
		kthread_stop(kb_held.partner);					\
	for (i = 0; i < kb_held.nr_maps; i++)					\
		vm_munmap(kb_held.maps[i].start, kb_held.maps[i].bytes);	\
	lockdep_off();								\
	for_each_set_bit(i, kb_held.fds, BITS_PER_TYPE(kb_held.fds))		\
		kb_syscall(close, i);						\
	lockdep_on();								\
	memset(&kb_held, 0, sizeof(kb_held));					\
	return 0;								\
}										\
static int kb_enter(struct kb_input *in)					\
{										\
	kb_call(in, kb_enter_body);						\
	return in->err ? kb_leave(in) ?: in->err : 0;				\
}										\
static void kb_enter_body(struct kb_bench *kb)

/* A KBENCH_OP() that uses what KBENCH_ENTER() got. The check calls a body without entering it. */
#define KBENCH_USER_OP(id, what)						\
static __always_inline void kb_entered_##id(struct kb_bench *kb);		\
KBENCH_OP(id, what, .enter = kb_enter, .leave = kb_leave, KB_IN_SOFTWARE)	\
{										\
	if (kb->checking && kb_enter(kb->in))					\
		return;								\
	kb_entered_##id(kb);							\
	if (kb->checking)							\
		kb_leave(kb->in);						\
}										\
static __always_inline void kb_entered_##id(struct kb_bench *kb)

#endif /* KBENCH_OPERATION_H */
