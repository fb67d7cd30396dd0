/* SPDX-License-Identifier: GPL-2.0-only */
/* A child that echoes messages over some transport. Errors leave a failure(). */
#ifndef KBENCH_IPC_PINGPONG_H
#define KBENCH_IPC_PINGPONG_H

#include <sys/types.h>
#include <kbench/platform.h>

/* The most that a UDP datagram holds. */
#define MAX_MESSAGE_BYTES	65507

struct transport {
	const char *name, *help;
	/* Make a one-way channel: @fds[0] receives and @fds[1] sends. Returns as pipe(). */
	int (*open)(int fds[2], size_t size);
	ssize_t (*send)(int fd, const void *message, size_t size);
	ssize_t (*receive)(int fd, void *message, size_t size);
};

/* Ends with a NULL name. */
extern const struct transport transports[];

struct pingpong {
	const struct transport *transport;
	size_t size;
	pid_t peer;
	int out[2], back[2];
	u8 *message;
	u8 sequence;
};

/* -EOPNOTSUPP if this machine lacks the transport, or not at this size. */
int pingpong_start(struct pingpong *link, const struct transport *transport, size_t size, int cpu);
/* One round trip. A dead peer or a lost message is an error within two seconds. */
int pingpong_trip(struct pingpong *link);
void pingpong_stop(struct pingpong *link);

#endif /* KBENCH_IPC_PINGPONG_H */
