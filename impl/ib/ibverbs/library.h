/* What Go needs of libibverbs. Go cannot call through a pointer, so each entry point has a wrapper. */
#ifndef GOMPI_IBVERBS_LIBRARY_H
#define GOMPI_IBVERBS_LIBRARY_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdint.h>

/* The library also exports an older ABI under most of these names, so each is asked for by version. */
#define IBVERBS_REQUIRED(X) \
	X(get_device_list, "1.1") X(free_device_list, "1.1") X(open_device, "1.1") X(close_device, "1.1") \
	X(query_device, "1.1") X(query_port, "1.1") X(query_gid, "1.1") \
	X(get_async_event, "1.1") X(ack_async_event, "1.1") X(event_type_str, "1.1") \
	X(alloc_pd, "1.1") X(dealloc_pd, "1.1") X(reg_mr, "1.1") X(dereg_mr, "1.1") \
	X(create_comp_channel, "1.0") X(destroy_comp_channel, "1.0") \
	X(create_cq, "1.1") X(destroy_cq, "1.1") X(get_cq_event, "1.1") X(ack_cq_events, "1.1") \
	X(create_srq, "1.1") X(destroy_srq, "1.1") X(create_qp, "1.1") X(modify_qp, "1.1") X(destroy_qp, "1.1") \
	X(create_ah, "1.1") X(destroy_ah, "1.1") X(attach_mcast, "1.1") X(detach_mcast, "1.1")

/* struct ibv_gid_entry, which headers before rdma-core 32 lack. */
struct ibverbs_gid {
	union ibv_gid gid;
	uint32_t index, port, type, interface;
};
enum { IBVERBS_GID_ROCE_V2 = 2 };

typedef struct {
#define X(name, version) __typeof__(ibv_##name) *name;
	IBVERBS_REQUIRED(X)
#undef X
	/* These are null in older libraries. */
	int (*query_gid_ex)(struct ibv_context *, uint32_t, uint32_t, struct ibverbs_gid *, uint32_t, size_t);
	int (*is_fork_initialized)(void);
} ibverbs_library;

/* Returns NULL, or why the library cannot be used, which the caller frees. */
char *ibverbs_load(const char *file, ibverbs_library *);

/* The manual promises an errno as the result, but some drivers return its negative, or -1. */
static inline int ibverbs_errno(int result) { return result == -1 && errno ? errno : result < 0 ? -result : result; }

/* Each function below returns 0 or an errno, unless it says otherwise. */
#define CHECKED(call) (errno = 0, ibverbs_errno(call))
#define MADE(call) (errno = 0, (*made = (call)) ? 0 : errno ? errno : EIO)
#define LIB const ibverbs_library *l

static inline int ibverbs_list(LIB, int *n, struct ibv_device ***made) { return MADE(l->get_device_list(n)); }
static inline void ibverbs_free_list(LIB, struct ibv_device **list) { l->free_device_list(list); }
static inline int ibverbs_open(LIB, struct ibv_device *d, struct ibv_context **made) { return MADE(l->open_device(d)); }
static inline int ibverbs_close(LIB, struct ibv_context *c) { return CHECKED(l->close_device(c)); }

/* 0 is IBV_FORK_DISABLED: neither the kernel nor the library protects registered pages from a fork. */
static inline int ibverbs_fork_is_safe(LIB) { return l->is_fork_initialized && l->is_fork_initialized() != 0; }

int ibverbs_query_device(LIB, struct ibv_context *, struct ibv_device_attr *, struct ibv_odp_caps *);

/* This entry point fills in the fields up to flags. */
static inline int ibverbs_query_port(LIB, struct ibv_context *c, uint8_t port, struct ibv_port_attr *a) {
	return CHECKED(l->query_port(c, port, (void *)a));
}
static inline int ibverbs_query_gid(LIB, struct ibv_context *c, uint8_t port, int index, struct ibverbs_gid *g) {
	return CHECKED(l->query_gid_ex ? l->query_gid_ex(c, port, index, g, 0, sizeof *g) : l->query_gid(c, port, index, &g->gid));
}

struct ibverbs_event {
	enum ibv_event_type kind;
	int port;
	uint32_t pair;
	const char *text;
};
int ibverbs_next_event(LIB, struct ibv_context *, struct ibverbs_event *);

static inline int ibverbs_new_domain(LIB, struct ibv_context *c, struct ibv_pd **made) { return MADE(l->alloc_pd(c)); }
static inline int ibverbs_close_domain(LIB, struct ibv_pd *d) { return CHECKED(l->dealloc_pd(d)); }
static inline int ibverbs_register(LIB, struct ibv_pd *d, uintptr_t at, size_t n, int access, struct ibv_mr **made) {
	return MADE(l->reg_mr(d, (void *)at, n, access));
}
static inline int ibverbs_close_region(LIB, struct ibv_mr *r) { return CHECKED(l->dereg_mr(r)); }
static inline int ibverbs_new_window(struct ibv_pd *d, struct ibv_mw **made) { return MADE(ibv_alloc_mw(d, IBV_MW_TYPE_2)); }
static inline int ibverbs_close_window(struct ibv_mw *w) { return CHECKED(ibv_dealloc_mw(w)); }
static inline int ibverbs_new_address(LIB, struct ibv_pd *d, struct ibv_ah_attr *a, struct ibv_ah **made) { return MADE(l->create_ah(d, a)); }
static inline int ibverbs_close_address(LIB, struct ibv_ah *a) { return CHECKED(l->destroy_ah(a)); }

static inline int ibverbs_new_channel(LIB, struct ibv_context *c, struct ibv_comp_channel **made) { return MADE(l->create_comp_channel(c)); }
static inline int ibverbs_close_channel(LIB, struct ibv_comp_channel *c) { return CHECKED(l->destroy_comp_channel(c)); }
static inline int ibverbs_new_queue(LIB, struct ibv_comp_channel *c, int depth, struct ibv_cq **made) {
	return MADE(l->create_cq(c->context, depth, NULL, c, 0));
}
static inline int ibverbs_close_queue(LIB, struct ibv_cq *q) { return CHECKED(l->destroy_cq(q)); }
static inline int ibverbs_notify(struct ibv_cq *q) { return CHECKED(ibv_req_notify_cq(q, 0)); }
void ibverbs_acknowledge(LIB, struct ibv_comp_channel *);

static inline int ibverbs_new_shared(LIB, struct ibv_pd *d, struct ibv_srq_init_attr *a, struct ibv_srq **made) { return MADE(l->create_srq(d, a)); }
static inline int ibverbs_close_shared(LIB, struct ibv_srq *s) { return CHECKED(l->destroy_srq(s)); }
static inline int ibverbs_new_pair(LIB, struct ibv_pd *d, struct ibv_qp_init_attr *a, struct ibv_qp **made) { return MADE(l->create_qp(d, a)); }
static inline int ibverbs_modify(LIB, struct ibv_qp *p, struct ibv_qp_attr *a, int mask) { return CHECKED(l->modify_qp(p, a, mask)); }
static inline int ibverbs_close_pair(LIB, struct ibv_qp *p) { return CHECKED(l->destroy_qp(p)); }
static inline int ibverbs_attach(LIB, struct ibv_qp *p, union ibv_gid *g, uint16_t lid) { return CHECKED(l->attach_mcast(p, g, lid)); }
static inline int ibverbs_detach(LIB, struct ibv_qp *p, union ibv_gid *g, uint16_t lid) { return CHECKED(l->detach_mcast(p, g, lid)); }

/* These two are laid out as verbs.Receive and verbs.Completion. */
struct ibverbs_receive {
	uint64_t id, at, length;
	uint32_t key;
};
struct ibverbs_completion {
	uint64_t id;
	uint32_t status, pair, bytes;
};

/* verbs.Work, without pointers that Go would have to check. */
struct ibverbs_work {
	uint64_t id, at, length, remote, operand, swap;
	uintptr_t address, window, region;
	uint32_t opcode, flags, key, remote_key, access, number, queue_key;
};

/* How many were posted or polled, and the errno that stopped it. */
struct ibverbs_batch {
	int count, error;
};
struct ibverbs_batch ibverbs_post(struct ibv_qp *, const struct ibverbs_work *, int n);
/* Posts to the shared queue if there is one, and else to the pair. */
struct ibverbs_batch ibverbs_post_receives(struct ibv_qp *, struct ibv_srq *, const struct ibverbs_receive *, int n);
struct ibverbs_batch ibverbs_poll(struct ibv_cq *, struct ibverbs_completion *, int n);

#endif
