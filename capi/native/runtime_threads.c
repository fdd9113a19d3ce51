/* The link sends this library's calls of pthread_attr_init and pthread_create
 * here, so the runtime's threads start the way a guest's should. They inherit a
 * mask that blocks every signal from gompi_admit. */
#define _GNU_SOURCE
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "float_traps.h"

enum {
    STACK_BYTES = 256 << 10,
    /* The monitor is the second thread that the runtime makes. At its own pace
     * it takes the P of a thread that computes, which costs the next MPI call
     * microseconds. Timer slack slows it down; guest.Admit makes that safe. */
    MONITOR = 2,
    MONITOR_SLACK_NS = 250 * 1000 * 1000,
    USUAL_SLACK_NS = 50 * 1000
};

int __real_pthread_attr_init(pthread_attr_t *attributes);
int __real_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument);

static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

/* The default stack follows `ulimit -s`, which Fortran users set to gigabytes.
 * The program's thread-local variables come out of every thread's stack. */
int __wrap_pthread_attr_init(pthread_attr_t *attributes)
{
    static size_t stack_bytes; /* set by the first call, before there is a second thread */
    if (stack_bytes == 0) {
        stack_bytes = STACK_BYTES;
        dl_iterate_phdr(add_thread_locals, &stack_bytes);
    }
    int error = __real_pthread_attr_init(attributes);
    return error != 0 ? error : pthread_attr_setstacksize(attributes, stack_bytes);
}

struct launch {
    void *(*run)(void *);
    void *argument;
    unsigned long slack;
};

static void *begin(void *allocated)
{
    struct launch launch = *(struct launch *)allocated;
    free(allocated);
    gompi_reset_float_state();
    prctl(PR_SET_TIMERSLACK, launch.slack, 0, 0, 0);
    pthread_setname_np(pthread_self(), "gompi/runtime");
    return launch.run(launch.argument);
}

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    static atomic_int made;
    struct launch *launch = malloc(sizeof *launch);
    if (launch == NULL)
        return EAGAIN;
    *launch = (struct launch){run, argument, ++made == MONITOR ? MONITOR_SLACK_NS : USUAL_SLACK_NS};
    int error = __real_pthread_create(thread, attributes, begin, launch);
    if (error != 0)
        free(launch);
    return error;
}
