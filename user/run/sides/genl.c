// SPDX-License-Identifier: GPL-2.0-only
/* Send generic netlink requests, and decode their replies and extended errors, over libmnl. */
#include <linux/genetlink.h>
#include "base/memory.h"
#include "run/sides/genl.h"

/* A reply that does not fit is lost, and a dump fills a page of up to 64 KiB. */
#define REPLY_BYTES	(128 << 10)

u64 genl_number(const struct nlattr *attr, bool *ok)
{
	if (mnl_attr_get_payload_len(attr) == sizeof(u32))
		return mnl_attr_get_u32(attr);
	if (mnl_attr_get_payload_len(attr) == sizeof(u64))
		return mnl_attr_get_u64(attr);
	*ok = false;
	return 0;
}

const char *genl_text(const struct nlattr *attr, bool *ok)
{
	if (!mnl_attr_validate(attr, MNL_TYPE_NUL_STRING))
		return mnl_attr_get_str(attr);
	*ok = false;
	return "";
}

/* An error and the end of a dump both start with an errno, and may explain it. */
static int decode_end(struct genl *genl, const struct nlmsghdr *nlh)
{
	size_t size = mnl_nlmsg_get_payload_len(nlh);
	/* NETLINK_CAP_ACK keeps the request itself out of an error. */
	size_t skip = nlh->nlmsg_type == NLMSG_ERROR ? sizeof(struct nlmsgerr) : sizeof(int);
	const int *err = mnl_nlmsg_get_payload(nlh);
	bool ok;

	if (size < skip || *err > 0 || *err < -4095)
		return -EPROTO;
	if (nlh->nlmsg_flags & NLM_F_ACK_TLVS)
		genl_for_each(attr, (const void *)((const char *)err + skip), size - skip)
			if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
				snprintf(genl->message, sizeof(genl->message), "%s",
					 genl_text(attr, &ok));
	return *err;
}

/* mnl_cb_run() will not do: it drops a dump's errno, and gives up in the middle of a dump. */
int genl_decode(struct genl *genl, const void *buffer, size_t size, genl_reply_fn on_reply,
		void *data)
{
	const struct nlmsghdr *nlh = buffer;
	int left = size, err;

	for (; mnl_nlmsg_ok(nlh, left) && nlh->nlmsg_len <= (u32)left;
	     nlh = mnl_nlmsg_next(nlh, &left)) {
		if (nlh->nlmsg_seq != genl->seq)
			continue;
		genl->changed |= !!(nlh->nlmsg_flags & NLM_F_DUMP_INTR);
		if (nlh->nlmsg_type == NLMSG_ERROR || nlh->nlmsg_type == NLMSG_DONE)
			return decode_end(genl, nlh) ?: genl->changed ? -EAGAIN : 0;
		if (mnl_nlmsg_get_payload_len(nlh) < GENL_HDRLEN)
			return -EPROTO;
		err = on_reply(mnl_nlmsg_get_payload_offset(nlh, GENL_HDRLEN),
			       mnl_nlmsg_get_payload_len(nlh) - GENL_HDRLEN, data);
		/* No acknowledgment is asked for, so a lone reply ends the exchange. */
		if (err || !(nlh->nlmsg_flags & NLM_F_MULTI))
			return err;
	}
	return left > 0 ? -EPROTO : 1;
}

static struct nlmsghdr *put_header(const struct genl *genl, void *at, u8 cmd, u16 flags)
{
	struct nlmsghdr *nlh = mnl_nlmsg_put_header(at);
	struct genlmsghdr *header = mnl_nlmsg_put_extra_header(nlh, sizeof(*header));

	nlh->nlmsg_type = genl->family;
	nlh->nlmsg_flags = NLM_F_REQUEST | flags;
	header->cmd = cmd;
	header->version = 1;
	return nlh;
}

struct nlmsghdr *genl_begin(struct genl *genl, u8 cmd, u16 flags)
{
	return put_header(genl, genl->request, cmd, flags);
}

struct nlmsghdr *genl_append(struct genl *genl, struct nlmsghdr *last, u8 cmd)
{
	return put_header(genl, mnl_nlmsg_get_payload_tail(last), cmd, 0);
}

int genl_call(struct genl *genl, genl_reply_fn on_reply, void *data)
{
	ssize_t size;
	int err;

	genl->request->nlmsg_seq = ++genl->seq;
	genl->message[0] = '\0';
	genl->changed = false;
	if (mnl_socket_sendto(genl->socket, genl->request, genl->request->nlmsg_len) < 0)
		return -errno;
	do {
		size = mnl_socket_recvfrom(genl->socket, genl->replies, REPLY_BYTES);
		err = size < 0 ? -errno : genl_decode(genl, genl->replies, size, on_reply, data);
	} while (err > 0);
	return err;
}

/* The kernel answers within the sending call, so what is not queued by then was lost. */
void genl_call_many(struct genl *genl, size_t nr, genl_reply_fn on_reply, void *const *data,
		    int *errs)
{
	struct mmsghdr datagrams[GENL_MAX_CALLS] = {};
	size_t room = REPLY_BYTES / GENL_MAX_CALLS, i;
	struct nlmsghdr *nlh = genl->request;
	struct iovec buffers[GENL_MAX_CALLS];
	u32 first = genl->seq + 1;
	int received = 0;

	for (i = 0; i < nr; i++) {
		nlh->nlmsg_seq = first + i;
		nlh = mnl_nlmsg_get_payload_tail(nlh);
		buffers[i] = (struct iovec){ (char *)genl->replies + i * room, room };
		datagrams[i].msg_hdr = (struct msghdr){ .msg_iov = &buffers[i], .msg_iovlen = 1 };
		errs[i] = -ENOMSG;
	}
	genl->changed = false;
	if (mnl_socket_sendto(genl->socket, genl->request, (char *)nlh - (char *)genl->request) > 0)
		received = recvmmsg(mnl_socket_get_fd(genl->socket), datagrams, nr, MSG_DONTWAIT,
				    NULL);

	for (i = 0; (int)i < received; i++) {
		nlh = buffers[i].iov_base;
		if (datagrams[i].msg_len < sizeof(*nlh) || nlh->nlmsg_seq - first >= nr)
			continue;
		genl->seq = nlh->nlmsg_seq;
		errs[genl->seq - first] = genl_decode(genl, nlh, datagrams[i].msg_len, on_reply,
						      data[genl->seq - first]);
	}
	genl->seq = first + nr - 1;
}

static int read_family(const void *attrs, size_t size, void *family)
{
	genl_for_each(attr, attrs, size) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID &&
		    !mnl_attr_validate(attr, MNL_TYPE_U16)) {
			*(u16 *)family = mnl_attr_get_u16(attr);
			return 0;
		}
	}
	return -EPROTO;
}

int genl_open(struct genl *genl, const char *family)
{
	int on = 1, room = GENL_REQUEST_BYTES, err;

	*genl = (struct genl){
		.socket = mnl_socket_open2(NETLINK_GENERIC, SOCK_CLOEXEC),
		.family = GENL_ID_CTRL,
	};
	if (!genl->socket)
		return -errno;
	genl->request = mem_resize(NULL, GENL_REQUEST_BYTES, 1);
	genl->replies = mem_resize(NULL, REPLY_BYTES, 1);
	mnl_socket_setsockopt(genl->socket, NETLINK_EXT_ACK, &on, sizeof(on));
	mnl_socket_setsockopt(genl->socket, NETLINK_CAP_ACK, &on, sizeof(on));
	/* This needs the privilege that a run needs anyway. */
	setsockopt(mnl_socket_get_fd(genl->socket), SOL_SOCKET, SO_SNDBUFFORCE, &room,
		   sizeof(room));

	mnl_attr_put_strz(genl_begin(genl, CTRL_CMD_GETFAMILY, 0), CTRL_ATTR_FAMILY_NAME, family);
	err = mnl_socket_bind(genl->socket, 0, MNL_SOCKET_AUTOPID) ? -errno :
	      genl_call(genl, read_family, &genl->family);
	if (err)
		genl_close(genl);
	return err;
}

void genl_close(struct genl *genl)
{
	mnl_socket_close(genl->socket);
}
