// Steps that need a communicator to themselves, and leave nothing behind on it.
#include "transfer.h"

#include <unistd.h>

enum { SHIFT_TAG, CANCEL_TAG, GO_AHEAD_TAG, RESTART_TAG, RACE_TAG, STALL_TAG };

// Every rank sends and receives in one call.
void shift(void) {
    int distance = one_in(8) ? 0 : 1 + below(size - 1);
    struct transfer out = {0}, in = {0};
    for (int from = 0; from < size; from++) {
        int to = (from + distance) % size;
        struct transfer send = plan_send(&quiet, from, to, SHIFT_TAG, NULL), receive = plan_receive(&quiet, from, to, SHIFT_TAG, &send);
        match(&send, &receive);
        if (from == rank)
            out = send;
        if (to == rank)
            in = receive;
    }
    MPI_Status status = blank_status();
    prepare(&out);
    prepare(&in);
    int code = MPI_Sendrecv(DATA(&out), out.peer, out.tag, DATA(&in), ADDRESS(&in), &status);
    release(&out);
    release(&in);
    judge(&out, MPI_SUCCESS, MPI_STATUS_IGNORE);
    judge(&in, code, &status);
}

// Senders do race for these wildcards. Only each one's own order is fixed.
void race(void) {
    enum { MOST = 8 };
    int root = below(size), each = 1 + below(MOST), n = each * (size - 1), tag = one_in(2) ? MPI_ANY_TAG : RACE_TAG;
    int posted = below(n + 1), seen[MAX_RANKS] = {0}, values[MOST * MAX_RANKS];
    MPI_Request requests[MOST * MAX_RANKS];
    for (int i = 0; i < each && rank != root; i++)
        MUST(MPI_Send(&(int){rank * MOST + i}, 1, MPI_INT, root, RACE_TAG, quiet.handle));
    for (int i = 0; i < posted && rank == root; i++)
        MUST(MPI_Irecv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, tag, quiet.handle, &requests[i]));
    if (rank == root) {
        MPI_Status statuses[n];
        for (int i = posted; i < n; i++)
            MUST(MPI_Recv(&values[i], 1, MPI_INT, MPI_ANY_SOURCE, tag, quiet.handle, &statuses[i]));
        MUST(MPI_Waitall(posted, requests, statuses));
        for (int i = 0; i < n; i++) {
            int source = statuses[i].MPI_SOURCE;
            EXPECT(source >= 0 && source < size, true);
            EXPECT(statuses[i].MPI_TAG, RACE_TAG);
            EXPECT(values[i], source * MOST + seen[source]++);
        }
        note("race: %08x", checksum(seen, sizeof seen));
    }
    MUST(MPI_Barrier(quiet.handle));
}

static void go_ahead(int from, int to) {
    if (rank == from && from != to)
        MUST(MPI_Send(NULL, 0, MPI_BYTE, to, GO_AHEAD_TAG, quiet.handle));
    if (rank == to && from != to)
        MUST(MPI_Recv(NULL, 0, MPI_BYTE, from, GO_AHEAD_TAG, quiet.handle, MPI_STATUS_IGNORE));
}

// One of several like sends or receives is cancelled before the other side begins.
void cancel(void) {
    enum { N = 3 };
    bool sends = one_in(2);
    int first = below(size), second = below(size), victim = below(N);
    struct transfer early[N];
    go_ahead(second, first); // the last such scene is over
    for (int i = 0; i < N; i++) {
        early[i] = sends ? plan_send(&quiet, first, second, CANCEL_TAG, NULL) : plan_receive(&quiet, second, first, CANCEL_TAG, NULL);
        begin(&early[i]);
    }
    early[victim].cancelled = true;
    if (rank == first) {
        int done = false;
        if (!sends)
            MUST(MPI_Test(&early[victim].request, &done, MPI_STATUS_IGNORE));
        EXPECT(done, false);
        MUST(MPI_Cancel(&early[victim].request));
    }
    complete((struct transfer *[]){&early[victim]}, 1);
    go_ahead(first, second);
    for (int i = 0; i < N; i++) {
        if (i == victim)
            continue;
        struct transfer late = sends ? plan_receive(&quiet, first, second, CANCEL_TAG, &early[i])
                                     : plan_send(&quiet, second, first, CANCEL_TAG, &early[i]);
        match(sends ? &early[i] : &late, sends ? &late : &early[i]);
        perform(&late);
        complete((struct transfer *[]){&early[i]}, 1);
    }
}

// A sender starts more than its ring holds and leaves MPI, so a blocking receive gets only part of a message at first.
void stall(void) {
    enum { RING = 256 << 10, MOST = 8 };
    int from = below(size), to = (from + 1 + below(size - 1)) % size, bytes = PICK(40000, 60000, RING), n = RING / bytes + 1;
    struct transfer sends[MOST], receives[MOST], *list[MOST];
    go_ahead(to, from);
    for (int i = 0; i < n; i++) {
        sends[i] = plan_send(&quiet, from, to, STALL_TAG, NULL);
        sends[i].count = bytes / quiet.unit - below(3);
        receives[i] = plan_receive(&quiet, from, to, STALL_TAG, &sends[i]);
        match(&sends[i], &receives[i]);
        begin(list[i] = &sends[i]);
    }
    if (rank == from || rank == to)
        usleep(rank == from ? 6000 : 2000);
    for (int i = 0; i < n; i++)
        perform(&receives[i]);
    complete(list, n);
}

// A persistent receive, used again and again.
void restart(void) {
    int from = below(size), to = below(size);
    struct transfer receive = plan_receive(&quiet, from, to, RESTART_TAG, NULL);
    receive.shape = PLAIN;
    size_t bytes = (size_t)receive.count * receive.unit;
    char *buffer = guarded(bytes);
    if (rank == to)
        MUST(MPI_Recv_init(buffer + GUARD, receive.count, quiet.element, ADDRESS(&receive), &receive.request));
    for (int turns = 2 + below(4); turns > 0; turns--) {
        struct transfer send = plan_send(&quiet, from, to, RESTART_TAG, &receive);
        match(&send, &receive);
        if (rank == to)
            MUST(MPI_Start(&receive.request));
        perform(&send);
        if (rank != to)
            continue;
        MPI_Status status = blank_status();
        int code = MPI_Wait(&receive.request, &status);
        prepare(&receive);
        memcpy(receive.memory, buffer, bytes + 2 * GUARD);
        memset(buffer, UNTOUCHED, bytes + 2 * GUARD);
        judge(&receive, code, &status);
    }
    if (rank == to)
        MUST(MPI_Request_free(&receive.request));
    free(buffer);
}

void talk_to_nobody(void) {
    MPI_Comm comm = comms[below(COMMS)].handle;
    int value = 7;
    MPI_Request requests[2];
    MPI_Status statuses[] = {blank_status(), blank_status(), blank_status(), blank_status()};
    MUST(MPI_Send(&value, 1, MPI_INT, MPI_PROC_NULL, 1, comm));
    MUST(MPI_Isend(&value, 1, MPI_INT, MPI_PROC_NULL, 1, comm, &requests[0]));
    MUST(MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 1, comm, &requests[1]));
    MUST(MPI_Waitall(2, requests, statuses));
    MUST(MPI_Recv(&value, 1, MPI_INT, MPI_PROC_NULL, 1, comm, &statuses[2]));
    MUST(MPI_Sendrecv(&rank, 1, MPI_INT, MPI_PROC_NULL, 1, &value, 1, MPI_INT, MPI_PROC_NULL, 1, comm, &statuses[3]));
    note("MPI_PROC_NULL: statuses %08x", checksum(statuses, sizeof statuses));
    EXPECT(value, 7);
    for (int i = 1; i < LENGTH(statuses); i++) {
        int count = -1;
        MUST(MPI_Get_count(&statuses[i], MPI_INT, &count));
        EXPECT(statuses[i].MPI_SOURCE, MPI_PROC_NULL);
        EXPECT(statuses[i].MPI_TAG, MPI_ANY_TAG);
        EXPECT(count, 0);
    }
}

// One argument is bad, so nothing may be sent or received.
void misuse(void) {
    int value = 7, *buffer = &value, count = 1, peer = (rank + 1) % size, tag = SHIFT_TAG, want, code;
    MPI_Datatype type = MPI_INT, uncommitted;
    MPI_Comm comm = quiet.handle;
    MPI_Request request;
    MUST(MPI_Type_contiguous(1, MPI_INT, &uncommitted));
    switch (below(7)) {
    case 0: buffer = NULL, want = MPI_ERR_BUFFER; break;
    case 1: count = -1, want = MPI_ERR_COUNT; break;
    case 2: type = MPI_DATATYPE_NULL, want = MPI_ERR_TYPE; break;
    case 3: type = uncommitted, want = MPI_ERR_TYPE; break;
    case 4: peer = PICK(size, -7), want = MPI_ERR_RANK; break;
    case 5: tag = -7, want = MPI_ERR_TAG; break;
    default: comm = MPI_COMM_NULL, want = MPI_ERR_COMM;
    }
    switch (below(5)) {
    case 0: code = MPI_Send(buffer, count, type, peer, tag, comm); break;
    case 1: code = MPI_Isend(buffer, count, type, peer, tag, comm, &request); break;
    case 2: code = MPI_Recv(buffer, count, type, peer, tag, comm, MPI_STATUS_IGNORE); break;
    case 3: code = MPI_Irecv(buffer, count, type, peer, tag, comm, &request); break;
    default: code = MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, SHIFT_TAG, buffer, count, type, peer, tag, comm, MPI_STATUS_IGNORE);
    }
    note("misuse: class %d", class_of(code));
    EXPECT(class_of(code), want);
    EXPECT(value, 7);
    MUST(MPI_Type_free(&uncommitted));
}
