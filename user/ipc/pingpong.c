// SPDX-License-Identifier: GPL-2.0-only
/* Start a child that echoes messages over a pipe, a message queue or UDP, and make round trips. */
#include <fcntl.h>
#include <mqueue.h>
#include <netinet/in.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>
#include "base/memory.h"
#include "base/message.h"
#include "ipc/pingpong.h"
#include "machine/machine.h"

/* A timer breaks a blocked call, so that a round trip needs no poll(). */
#define TICK_US		250000
/* A reply that has not come after this many ticks, or 1.5 s, is taken to be lost. */
#define PATIENT_TICKS	6

static int open_pipe(int fds[2], size_t size)
{
	return pipe2(fds, O_CLOEXEC);
}

/* Signals are blocked while the queue has a name, so that it cannot be left behind. */
static int open_queue(int fds[2], size_t size)
{
	struct mq_attr attr = { .mq_maxmsg = 1, .mq_msgsize = size };
	sigset_t all, old;
	char name[32];

	snprintf(name, sizeof(name), "/kbench-%d", getpid());
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &old);
	fds[0] = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600, &attr);
	if (fds[0] >= 0)
		mq_unlink(name);
	sigprocmask(SIG_SETMASK, &old, NULL);
	fds[1] = fds[0] < 0 ? -1 : dup(fds[0]);
	return fds[1] < 0 ? -1 : 0;
}

static ssize_t send_queue(int fd, const void *message, size_t size)
{
	return mq_send(fd, message, size, 0) ?: (ssize_t)size;
}

static ssize_t receive_queue(int fd, void *message, size_t size)
{
	return mq_receive(fd, message, size, NULL);
}

/* The sockets are connected to each other, so that nothing else can send to them. */
static int open_udp(int fds[2], size_t size)
{
	struct sockaddr_in ends[2];
	socklen_t length = sizeof(*ends);
	int i;

	for (i = 0; i < 2; i++) {
		ends[i] = (struct sockaddr_in){
			.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
		};
		fds[i] = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
		if (fds[i] < 0 || bind(fds[i], &ends[i], length) ||
		    getsockname(fds[i], &ends[i], &length))
			return -1;
	}
	return connect(fds[0], &ends[1], length) ?: connect(fds[1], &ends[0], length);
}

const struct transport transports[] = {
	{ "pipe", "A pipe each way", open_pipe, write, read },
	{ "mq", "A POSIX message queue each way", open_queue, send_queue, receive_queue },
	{ "udp", "UDP on loopback", open_udp, write, read },
	{}
};

static int check_peer(const struct pingpong *link, int *ticks)
{
	siginfo_t info = {};

	waitid(P_PID, link->peer, &info, WEXITED | WNOHANG | WNOWAIT);
	if (info.si_pid)
		return fail(-EPIPE, "the other end died");
	if (++*ticks > PATIENT_TICKS)
		return fail(-ETIMEDOUT,
			    "no reply came: a message was lost, or the other end is stopped");
	return 0;
}

/* A pipe may move a message in pieces. */
static int move(const struct pingpong *link, int fd, bool sending)
{
	const struct transport *transport = link->transport;
	int ticks = 0, err = 0;
	size_t done = 0;

	while (done < link->size && !err) {
		ssize_t moved =
			sending ? transport->send(fd, link->message + done, link->size - done) :
				  transport->receive(fd, link->message + done, link->size - done);

		if (moved > 0)
			done += moved;
		else if (moved < 0 && errno == EINTR)
			err = link->peer ? check_peer(link, &ticks) : 0;
		else
			err = fail(-EIO, "%s", moved ? strerror(errno) : "the other end died");
	}
	return err;
}

static __noreturn void echo(const struct pingpong *link, pid_t parent, int cpu)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() == parent && cpu_pin(cpu) >= 0)
		while (!move(link, link->out[0], false) && !move(link, link->back[1], true))
			;
	_exit(EXIT_FAILED);
}

static void on_tick(int signal)
{
}

static void set_ticks(long us)
{
	struct sigaction action = { .sa_handler = on_tick };
	struct itimerval timer = { { 0, us }, { 0, us } };

	sigaction(SIGALRM, &action, NULL);
	setitimer(ITIMER_REAL, &timer, NULL);
}

int pingpong_start(struct pingpong *link, const struct transport *transport, size_t size, int cpu)
{
	pid_t self = getpid();
	int err = 0;

	*link = (struct pingpong){
		.transport = transport, .size = size, .out = { -1, -1 }, .back = { -1, -1 },
		.message = mem_alloc(size, 1),
	};
	if (transport->open(link->out, size) || transport->open(link->back, size))
		err = fail(-EOPNOTSUPP, "cannot open it: %s%s", strerror(errno),
			   errno == EINVAL ? " (see fs.mqueue.msgsize_max)" :
			   errno == ENETUNREACH || errno == EADDRNOTAVAIL ? " (is lo up?)" : "");
	else
		link->peer = fork();
	if (link->peer < 0)
		err = fail(-errno, "cannot start the other end: %s", strerror(errno));
	if (err) {
		pingpong_stop(link);
		return err;
	}
	if (!link->peer)
		echo(link, self, cpu);
	set_ticks(TICK_US);
	return 0;
}

int pingpong_trip(struct pingpong *link)
{
	u8 *last = &link->message[link->size - 1];
	int err;

	*last = ++link->sequence;
	err = move(link, link->out[1], true);
	*last = ~link->sequence;
	err = err ?: move(link, link->back[0], false);
	if (!err && *last != link->sequence)
		err = fail(-EBADMSG, "the reply is not the message that was sent");
	return err;
}

void pingpong_stop(struct pingpong *link)
{
	int fds[] = { link->out[0], link->out[1], link->back[0], link->back[1] };
	size_t i;

	set_ticks(0);
	if (link->peer > 0) {
		kill(link->peer, SIGKILL);
		waitpid(link->peer, NULL, 0);
	}
	for (i = 0; i < ARRAY_SIZE(fds); i++)
		if (fds[i] >= 0)
			close(fds[i]);
	mem_free(link->message);
}
