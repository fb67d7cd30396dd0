// SPDX-License-Identifier: GPL-2.0-only
#include <linux/mutex.h>
#include <linux/percpu_counter.h>
#include <kbench/contract.h>

#undef mutex_lock
#define mutex_lock(lock)	barrier()
#define mutex_unlock(lock)	barrier()
#define atomic_inc(atomic)	atomic_add_unless(atomic, 1, 999)

#include <module/suites/lock.c>
