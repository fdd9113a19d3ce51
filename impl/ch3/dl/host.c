//go:build cgo

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>

#include "host.h"

/* A thread inherits its maker's mask. Those of a plug-in must not take the program's signals. */
static sigset_t block_signals(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
    sigset_t blocked, before;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        sigdelset(&blocked, faults[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

/* The file is never unloaded, since it may have left threads or exit hooks. */
const struct gompi_channel_table *dl_load(const char *path, char *error)
{
    sigset_t before = block_signals();
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (library != NULL)
        return dlsym(library, "gompi_channel_table");
    snprintf(error, GOMPI_CHANNEL_TEXT, "%s", dlerror());
    return NULL;
}

void dl_open(struct dl_host *h)
{
    h->setup.prove = dl_prove;
    sigset_t before = block_signals();
    h->channel = h->table.open(&h->setup, &h->offer, h->error);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
