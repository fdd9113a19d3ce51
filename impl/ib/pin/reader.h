/* The thread that reads a userfaultfd's events, and the ring it leaves them in. */
#ifndef PIN_READER_H
#define PIN_READER_H

#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>

enum { PIN_EVENTS = 2048 };

struct pin_event {
    uint64_t start, end;
    uint64_t unmapped; /* or else only emptied */
};

struct pin_reader {
    uint32_t turn;  /* odd from before a read until its events are in the ring */
    uint32_t added; /* counts events; the ring holds the last PIN_EVENTS */
    struct pin_event ring[PIN_EVENTS];
    int faults, stop;
    sem_t started;
    pthread_t thread;
};

/* Returns NULL, with errno, if it fails. */
struct pin_reader *pin_start_reader(int faults);
void pin_stop_reader(struct pin_reader *reader);

#endif
