// SPDX-License-Identifier: GPL-2.0-only
/* Who may run now, and how long the input of the last request is kept. */
#include <linux/workqueue.h>
#include "module.h"

/* Long enough for a live client's next request. A dead one then holds nothing. */
#define IDLE_JIFFIES	(HZ / 4)

static DEFINE_MUTEX(run_lock);
static struct kb_session session;
/* Those who wait for the lock; a stream of requests must not starve them. */
static atomic_t nr_waiting;

static void drop_idle(struct work_struct *work)
{
	/* A holder either drops the input or sets the timer again. */
	if (!mutex_trylock(&run_lock))
		return;
	kb_session_drop(&session);
	mutex_unlock(&run_lock);
}

static DECLARE_DELAYED_WORK(idle_work, drop_idle);

int kb_runner_enter(void)
{
	return !atomic_read(&nr_waiting) && mutex_trylock(&run_lock) ? 0 : -EBUSY;
}

struct kb_session *kb_runner_session(void)
{
	lockdep_assert_held(&run_lock);
	return &session;
}

void kb_runner_leave(void)
{
	mutex_unlock(&run_lock);
	mod_delayed_work(system_unbound_wq, &idle_work, IDLE_JIFFIES);
}

/* Wait for the running request, and forget all that points into a suite. */
void kb_runner_pause(void)
{
	atomic_inc(&nr_waiting);
	mutex_lock(&run_lock);
	atomic_dec(&nr_waiting);
	kb_session_drop(&session);
}

void kb_runner_resume(void)
{
	mutex_unlock(&run_lock);
}

void kb_runner_exit(void)
{
	cancel_delayed_work_sync(&idle_work);
	kb_session_drop(&session);
}
