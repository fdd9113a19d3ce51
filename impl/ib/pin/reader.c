/* A thread that unmaps watched memory sleeps until its event is read, and may hold
 * any lock meanwhile: malloc's, the loader's, the Go runtime's or gompi's. So the
 * reader is no goroutine, takes no lock, allocates nothing and never waits for room. */
#define _GNU_SOURCE
#include "reader.h"

#include <errno.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static void add(struct pin_reader *reader, uint64_t start, uint64_t end, int unmapped)
{
    struct pin_event *event = &reader->ring[reader->added % PIN_EVENTS];
    __atomic_store_n(&event->start, start, __ATOMIC_SEQ_CST);
    __atomic_store_n(&event->end, end, __ATOMIC_SEQ_CST);
    __atomic_store_n(&event->unmapped, unmapped, __ATOMIC_SEQ_CST);
    __atomic_add_fetch(&reader->added, 1, __ATOMIC_SEQ_CST);
}

static void read_events(struct pin_reader *reader)
{
    struct uffd_msg messages[16];
    __atomic_add_fetch(&reader->turn, 1, __ATOMIC_SEQ_CST);
    ssize_t bytes = read(reader->faults, messages, sizeof messages);
    for (ssize_t i = 0; i < bytes / (ssize_t)sizeof *messages; i++) {
        const struct uffd_msg *m = &messages[i];
        if (m->event == UFFD_EVENT_REMAP) /* what it lands on has an event of its own */
            add(reader, m->arg.remap.from, m->arg.remap.from + m->arg.remap.len, 1);
        else if (m->event == UFFD_EVENT_UNMAP || m->event == UFFD_EVENT_REMOVE)
            add(reader, m->arg.remove.start, m->arg.remove.end, m->event == UFFD_EVENT_UNMAP);
    }
    __atomic_add_fetch(&reader->turn, 1, __ATOMIC_SEQ_CST);
}

static void *run(void *argument)
{
    struct pin_reader *reader = argument;
    struct pollfd polled[] = {{reader->faults, POLLIN, 0}, {reader->stop, POLLIN, 0}};
    pthread_setname_np(pthread_self(), "gompi/runtime");
    /* Starting a thread and binding its symbols may take locks. Both are over before anything is watched. */
    poll(polled, 2, 0);
    read_events(reader);
    sem_post(&reader->started);
    for (;;) {
        if (poll(polled, 2, -1) <= 0)
            continue;
        if (polled[1].revents != 0 || polled[0].revents != POLLIN)
            return NULL;
        read_events(reader);
    }
}

static int start_thread(struct pin_reader *reader)
{
    pthread_attr_t attributes; /* the library's own have a small stack */
    int error = pthread_attr_init(&attributes);
    if (error != 0)
        return error;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    error = pthread_create(&reader->thread, &attributes, run, reader);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    while (error == 0 && sem_wait(&reader->started) != 0)
        continue;
    return error;
}

static void destroy(struct pin_reader *reader)
{
    if (reader->stop >= 0)
        close(reader->stop);
    sem_destroy(&reader->started);
    free(reader);
}

struct pin_reader *pin_start_reader(int faults)
{
    struct pin_reader *reader = calloc(1, sizeof *reader);
    if (reader == NULL)
        return NULL;
    sem_init(&reader->started, 0, 0);
    reader->faults = faults;
    reader->stop = eventfd(0, EFD_CLOEXEC);
    int error = reader->stop < 0 ? errno : start_thread(reader);
    if (error == 0)
        return reader;
    destroy(reader);
    errno = error;
    return NULL;
}

void pin_stop_reader(struct pin_reader *reader)
{
    eventfd_write(reader->stop, 1);
    pthread_join(reader->thread, NULL);
    destroy(reader);
}
