//go:build cgo && ibverbs

/* Posting and polling. The headers' inline functions call the driver through the context. */
#include "library.h"

/* How many requests go to the driver at a time. They are on the stack of the program's thread. */
enum { CHAIN = 32 };

/* An empty span has no entry, since an adapter may take a length of 0 for 2 GiB. */
static int scatter(struct ibv_sge *entry, uint64_t at, uint64_t length, uint32_t key) {
	*entry = (struct ibv_sge){.addr = at, .length = length, .lkey = key};
	return length != 0;
}

static void translate(const struct ibverbs_work *w, struct ibv_send_wr *r, struct ibv_sge *entry) {
	*r = (struct ibv_send_wr){.wr_id = w->id, .next = r + 1, .sg_list = entry, .opcode = w->opcode, .send_flags = w->flags};
	switch (w->opcode) {
	case IBV_WR_BIND_MW:
		r->bind_mw.mw = (struct ibv_mw *)w->window;
		r->bind_mw.rkey = w->remote_key;
		r->bind_mw.bind_info = (struct ibv_mw_bind_info){
			.mr = (struct ibv_mr *)w->region, .addr = w->at, .length = w->length, .mw_access_flags = w->access};
		return;
	case IBV_WR_LOCAL_INV:
		r->invalidate_rkey = w->remote_key;
		return;
	case IBV_WR_SEND:
		r->wr.ud.ah = (struct ibv_ah *)w->address;
		r->wr.ud.remote_qpn = w->number;
		r->wr.ud.remote_qkey = w->queue_key;
		break;
	case IBV_WR_RDMA_WRITE:
	case IBV_WR_RDMA_READ:
		r->wr.rdma.remote_addr = w->remote;
		r->wr.rdma.rkey = w->remote_key;
		break;
	default:
		r->wr.atomic.remote_addr = w->remote;
		r->wr.atomic.rkey = w->remote_key;
		r->wr.atomic.compare_add = w->operand;
		r->wr.atomic.swap = w->swap;
	}
	r->num_sge = scatter(entry, w->at, w->length, w->key);
}

struct ibverbs_batch ibverbs_post(struct ibv_qp *pair, const struct ibverbs_work *work, int n) {
	struct ibv_send_wr chain[CHAIN];
	struct ibv_sge entries[CHAIN];
	int done = 0;
	while (done < n) {
		/* A bind ends a chain. Drivers name a window by the key in its struct, and leave it to us to keep that current. */
		int length = 0;
		do
			translate(&work[done + length], &chain[length], &entries[length]);
		while (chain[length++].opcode != IBV_WR_BIND_MW && length < CHAIN && done + length < n);
		struct ibv_send_wr *last = &chain[length - 1], *refused = NULL;
		last->next = NULL;
		int error = CHECKED(ibv_post_send(pair, chain, &refused));
		if (error)
			return (struct ibverbs_batch){done + (refused ? refused - chain : 0), error};
		if (last->opcode == IBV_WR_BIND_MW)
			last->bind_mw.mw->rkey = last->bind_mw.rkey;
		done += length;
	}
	return (struct ibverbs_batch){done, 0};
}

struct ibverbs_batch ibverbs_post_receives(struct ibv_qp *pair, struct ibv_srq *shared, const struct ibverbs_receive *buffers, int n) {
	struct ibv_recv_wr chain[CHAIN];
	struct ibv_sge entries[CHAIN];
	int done = 0;
	while (done < n) {
		int length = n - done < CHAIN ? n - done : CHAIN;
		for (int i = 0; i < length; i++) {
			const struct ibverbs_receive *b = &buffers[done + i];
			chain[i] = (struct ibv_recv_wr){
				.wr_id = b->id, .next = i + 1 < length ? &chain[i + 1] : NULL,
				.sg_list = &entries[i], .num_sge = scatter(&entries[i], b->at, b->length, b->key)};
		}
		struct ibv_recv_wr *refused = NULL;
		int error = CHECKED(shared ? ibv_post_srq_recv(shared, chain, &refused) : ibv_post_recv(pair, chain, &refused));
		if (error)
			return (struct ibverbs_batch){done + (refused ? refused - chain : 0), error};
		done += length;
	}
	return (struct ibverbs_batch){done, 0};
}

struct ibverbs_batch ibverbs_poll(struct ibv_cq *queue, struct ibverbs_completion *into, int n) {
	struct ibv_wc found[CHAIN];
	int done = 0;
	while (done < n) {
		int wanted = n - done < CHAIN ? n - done : CHAIN;
		int got = ibv_poll_cq(queue, wanted, found);
		if (got < 0) /* the value is the driver's own, and no errno */
			return (struct ibverbs_batch){done, EIO};
		for (int i = 0; i < got; i++)
			into[done++] = (struct ibverbs_completion){found[i].wr_id, found[i].status, found[i].qp_num, found[i].byte_len};
		if (got < wanted)
			break;
	}
	return (struct ibverbs_batch){done, 0};
}
