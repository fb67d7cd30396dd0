// SPDX-License-Identifier: GPL-2.0-only
/* Making, copying and freeing packets. */
#include <kbench/operation.h>
#include <linux/skbuff.h>

#define HEADROOM	64
/* As many as one large send is cut into. */
#define NR_IN_LIST	32

/* An acknowledgment, and a full Ethernet frame. */
KBENCH_SIZE(bytes, "66,1514", SZ_64K, .help = "Bytes in a packet");

static struct sk_buff *packet;

KBENCH_SETUP()
{
	packet = alloc_skb(HEADROOM + bytes, GFP_KERNEL | __GFP_NOWARN);
	if (!kb_allocated(packet))
		return;
	skb_reserve(packet, HEADROOM);
	kb_fill_text(kb, skb_put(packet, bytes), bytes);
}

KBENCH_TEARDOWN()
{
	consume_skb(packet);
}

static bool is_alike(const struct sk_buff *skb)
{
	return skb->len == bytes && !memcmp(skb->data, packet->data, bytes);
}

KBENCH_OP(alloc_skb, "alloc_skb() and consume_skb()", KB_IN_SOFTWARE)
{
	struct sk_buff *skb = alloc_skb(HEADROOM + bytes, GFP_KERNEL);

	if (kb_allocated(skb))
		kb_verify(!skb->len && skb_tailroom(skb) >= HEADROOM + bytes);
	consume_skb(skb);
}

KBENCH_OP(netdev_alloc_skb, "netdev_alloc_skb(), as in a driver, and consume_skb()", KB_IN_SOFTWARE)
{
	struct sk_buff *skb = netdev_alloc_skb(NULL, bytes);

	if (kb_allocated(skb))
		kb_verify(!skb->len && skb_tailroom(skb) >= bytes);
	consume_skb(skb);
}

KBENCH_OP(skb_clone, "skb_clone() and consume_skb()", KB_IN_SOFTWARE)
{
	struct sk_buff *skb = skb_clone(packet, GFP_KERNEL);

	if (kb_allocated(skb))
		kb_verify(skb->data == packet->data && skb->len == bytes && skb_cloned(packet));
	consume_skb(skb);
}

KBENCH_OP(skb_copy, "skb_copy() and consume_skb()", KB_IN_SOFTWARE)
{
	struct sk_buff *skb = skb_copy(packet, GFP_KERNEL);

	if (kb_allocated(skb))
		kb_verify(skb->data != packet->data && is_alike(skb));
	consume_skb(skb);
}

KBENCH_OP(kfree_skb_list, "32 calls of skb_clone(), and kfree_skb_list()", KB_IN_SOFTWARE)
{
	struct sk_buff *list = NULL, *skb;
	int i;

	for (i = 0; i < NR_IN_LIST; i++) {
		skb = skb_clone(packet, GFP_KERNEL);
		if (!kb_allocated(skb))
			break;
		skb->next = list;
		list = skb;
	}
	kfree_skb_list(list);
	kb_verify(!skb_cloned(packet));
}
