//go:build cgo && ibverbs

#define _GNU_SOURCE
#include "library.h"

#include <dlfcn.h>
#include <string.h>

char *ibverbs_load(const char *file, ibverbs_library *l) {
	/* It is never closed: the drivers that it loads cannot be unloaded. */
	void *handle = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	if (!handle)
		return strdup(dlerror());
#define X(name, version) \
	if (!(l->name = dlvsym(handle, "ibv_" #name, "IBVERBS_" version))) \
		return strdup("it lacks ibv_" #name " of version IBVERBS_" version);
	IBVERBS_REQUIRED(X)
#undef X
	l->query_gid_ex = dlvsym(handle, "_ibv_query_gid_ex", "IBVERBS_1.11");
	l->is_fork_initialized = dlvsym(handle, "ibv_is_fork_initialized", "IBVERBS_1.13");
	dlerror(); /* or the program would find our error */
	return NULL;
}

/* The header's ibv_query_device_ex would need the library at link time. */
int ibverbs_query_device(LIB, struct ibv_context *c, struct ibv_device_attr *plain, struct ibv_odp_caps *paging) {
	struct verbs_context *extended = verbs_get_ctx_op(c, query_device_ex);
	struct ibv_device_attr_ex all = {0};
	if (extended && extended->query_device_ex(c, NULL, &all, sizeof all) == 0) {
		*plain = all.orig_attr;
		*paging = all.odp_caps;
		return 0;
	}
	return CHECKED(l->query_device(c, plain));
}

int ibverbs_next_event(LIB, struct ibv_context *c, struct ibverbs_event *out) {
	struct ibv_async_event event;
	int error = CHECKED(l->get_async_event(c, &event));
	if (error)
		return error;
	*out = (struct ibverbs_event){.kind = event.event_type, .text = l->event_type_str(event.event_type)};
	/* The pair cannot be destroyed until the event is acknowledged. */
	switch (event.event_type) {
	case IBV_EVENT_QP_FATAL:
	case IBV_EVENT_QP_REQ_ERR:
	case IBV_EVENT_QP_ACCESS_ERR:
	case IBV_EVENT_COMM_EST:
	case IBV_EVENT_SQ_DRAINED:
	case IBV_EVENT_PATH_MIG:
	case IBV_EVENT_PATH_MIG_ERR:
	case IBV_EVENT_QP_LAST_WQE_REACHED:
		out->pair = event.element.qp->qp_num;
		break;
	case IBV_EVENT_PORT_ACTIVE:
	case IBV_EVENT_PORT_ERR:
	case IBV_EVENT_LID_CHANGE:
	case IBV_EVENT_PKEY_CHANGE:
	case IBV_EVENT_SM_CHANGE:
	case IBV_EVENT_CLIENT_REREGISTER:
	case IBV_EVENT_GID_CHANGE:
		out->port = event.element.port_num;
		break;
	default:
		break;
	}
	l->ack_async_event(&event);
	return 0;
}

void ibverbs_acknowledge(LIB, struct ibv_comp_channel *channel) {
	struct ibv_cq *queue;
	void *unused;
	while (l->get_cq_event(channel, &queue, &unused) == 0)
		l->ack_cq_events(queue, 1);
}
