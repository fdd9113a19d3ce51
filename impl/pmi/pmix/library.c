#define _GNU_SOURCE
#include "library.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

/* A thread inherits its maker's mask, and libpmix's must not take the program's signals. */
static sigset_t block_signals(void)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    return before;
}

static void restore_signals(sigset_t before) { pthread_sigmask(SIG_SETMASK, &before, NULL); }

bool gompi_pmix_load(struct gompi_pmix *pmix, const char *path)
{
    sigset_t mask = block_signals();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    restore_signals(mask);
#define FIND(field, name) (pmix->field = dlsym(library, name))
    if (library && FIND(init, "PMIx_Init") && FIND(finalize, "PMIx_Finalize") && FIND(abort, "PMIx_Abort") &&
        FIND(put, "PMIx_Put") && FIND(commit, "PMIx_Commit") && FIND(fence, "PMIx_Fence") && FIND(get, "PMIx_Get") &&
        FIND(error_string, "PMIx_Error_string"))
        return true;
    snprintf(pmix->failure, sizeof pmix->failure, "%s", dlerror());
    if (library)
        dlclose(library);
    return false;
}

int gompi_pmix_init(struct gompi_pmix *pmix)
{
    sigset_t mask = block_signals();
    int status = pmix->init(&pmix->self, NULL, 0);
    restore_signals(mask);
    pmix->self.nspace[ABI_MAX_NSLEN] = '\0';
    return status;
}

int gompi_pmix_finalize(struct gompi_pmix *pmix) { return pmix->finalize(NULL, 0); }

const char *gompi_pmix_explain(struct gompi_pmix *pmix, int status) { return pmix->error_string(status); }

int gompi_pmix_put(struct gompi_pmix *pmix, const char *key, char *text)
{
    return pmix->put(ABI_GLOBAL, key, &(struct abi_value){.type = ABI_STRING, .data.string = text});
}

int gompi_pmix_fence(struct gompi_pmix *pmix)
{
    struct abi_info collect = {.key = ABI_COLLECT_DATA, .value = {.type = ABI_BOOL, .data.flag = true}};
    struct abi_proc all = pmix->self;
    all.rank = ABI_RANK_WILDCARD;
    int status = pmix->commit();
    return status != ABI_SUCCESS ? status : pmix->fence(&all, 1, &collect, 1);
}

static int get(struct gompi_pmix *pmix, uint32_t rank, const char *key, const struct abi_info *how, uint16_t type,
               struct abi_value *result)
{
    struct abi_proc owner = pmix->self;
    struct abi_value *value = NULL;
    owner.rank = rank;
    int status = pmix->get(&owner, key, how, 1, &value);
    if (status != ABI_SUCCESS)
        return status;
    if (value != NULL && value->type == type)
        *result = *value;
    else
        status = ABI_ERR_NOT_FOUND;
    free(value);
    return status;
}

int gompi_pmix_get_text(struct gompi_pmix *pmix, uint32_t rank, const char *key, int seconds, char **text)
{
    struct abi_value value = {0};
    /* The server may have to ask the owner's host, and waits there for a key that nobody has put. */
    struct abi_info limit = {.key = ABI_TIMEOUT, .value = {.type = ABI_INT, .data.integer = seconds}};
    int status = get(pmix, rank, key, &limit, ABI_STRING, &value);
    *text = status == ABI_SUCCESS ? value.data.string : NULL;
    return status;
}

int gompi_pmix_get_number(struct gompi_pmix *pmix, uint32_t rank, const char *key, uint32_t *number)
{
    struct abi_value value = {0};
    struct abi_info immediate = {.key = ABI_IMMEDIATE, .value = {.type = ABI_BOOL, .data.flag = true}};
    int status = get(pmix, rank, key, &immediate, ABI_UINT32, &value);
    *number = status == ABI_SUCCESS ? value.data.uint32 : 0;
    return status;
}

/* It is a thread of C's, since a handler may have stopped Go's collector half way. */
static void *relay(void *argument)
{
    struct gompi_pmix *pmix = argument;
    char request[64] = "";
    int code;
    while (read(pmix->relay, request, sizeof request - 1) < 0 && errno == EINTR)
        continue;
    if (sscanf(request, "cmd=abort exitcode=%d", &code) == 1)
        pmix->abort(code, "MPI_Abort, or a fatal error", NULL, 0);
    close(pmix->relay);
    return NULL;
}

int gompi_pmix_start_relay(struct gompi_pmix *pmix)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return -errno;
    pmix->relay = ends[1];
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    sigset_t mask = block_signals();
    int error = pthread_create(&thread, &attributes, relay, pmix);
    restore_signals(mask);
    pthread_attr_destroy(&attributes);
    if (error == 0)
        return ends[0];
    close(ends[0]);
    close(ends[1]);
    return -error;
}
