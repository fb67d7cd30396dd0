/* SPDX-License-Identifier: GPL-2.0-only */
/* A generic netlink socket: requests out, replies and errors in. */
#ifndef KBENCH_RUN_SIDES_GENL_H
#define KBENCH_RUN_SIDES_GENL_H

#include <libmnl/libmnl.h>
#include <kbench/platform.h>

/* The most that a request holds: a largest mask or mix, and room to spare. */
#define GENL_REQUEST_BYTES	(600 << 10)

/* The most requests that travel together. */
#define GENL_MAX_CALLS		16

struct genl {
	struct mnl_socket *socket;
	u16 family;
	u32 seq;
	/* The kernel's list changed during the dump (NLM_F_DUMP_INTR). */
	bool changed;
	struct nlmsghdr *request;
	void *replies;
	/* What the kernel said about the last error, or "". */
	char message[128];
};

/* Gets the attributes of one reply, and returns 0 or a negative errno. */
typedef int (*genl_reply_fn)(const void *attrs, size_t size, void *data);

/* -ENOENT means that the family is not registered. */
int genl_open(struct genl *genl, const char *family);
void genl_close(struct genl *genl);
struct nlmsghdr *genl_begin(struct genl *genl, u8 cmd, u16 flags);
/* Send the request. -EAGAIN also stands for a dump whose subject changed. */
int genl_call(struct genl *genl, genl_reply_fn on_reply, void *data);
/* Begin a further request after @last, to travel with it. */
struct nlmsghdr *genl_append(struct genl *genl, struct nlmsghdr *last, u8 cmd);
/*
 * Send @nr requests that each have one short reply, with one system call each
 * way. Set each of @errs as genl_call() would, but with no message.
 */
void genl_call_many(struct genl *genl, size_t nr, genl_reply_fn on_reply, void *const *data,
		    int *errs);
/* Decode one datagram: 1 if more must follow, else 0 or a negative errno. */
int genl_decode(struct genl *genl, const void *buffer, size_t size, genl_reply_fn on_reply,
		void *data);

#define genl_for_each(attr, attrs, size)						\
	for (const struct nlattr *attr = (attrs);					\
	     mnl_attr_ok(attr, (const char *)(attrs) + (size) - (const char *)attr);	\
	     attr = mnl_attr_next(attr))

/* Both clear *@ok for an attribute of the wrong shape. */
u64 genl_number(const struct nlattr *attr, bool *ok);
const char *genl_text(const struct nlattr *attr, bool *ok);

#endif /* KBENCH_RUN_SIDES_GENL_H */
