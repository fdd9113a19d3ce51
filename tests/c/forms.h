// Runs a collective in its blocking, nonblocking or persistent form.
#ifndef FORMS_H
#define FORMS_H

#include "check.h"

enum { BLOCKING, NONBLOCKING, PERSISTENT, FORMS };
static int form;
static MPI_Request form_request;

static inline int complete_form(int code) {
    if (code != MPI_SUCCESS)
        return code;
    if (form == PERSISTENT)
        MPI_Start(&form_request);
    code = MPI_Wait(&form_request, MPI_STATUS_IGNORE);
    if (form == PERSISTENT)
        MPI_Request_free(&form_request);
    CHECK_EQ(form_request, MPI_REQUEST_NULL);
    return code;
}

#define IN_FORM(blocking, nonblocking, persistent, ...)                               \
    (form == BLOCKING      ? blocking(__VA_ARGS__)                                    \
     : form == NONBLOCKING ? complete_form(nonblocking(__VA_ARGS__, &form_request))   \
                           : complete_form(persistent(__VA_ARGS__, MPI_INFO_NULL, &form_request)))

// COLLECTIVE(Bcast, Ibcast, ...) calls the current form, and returns its error code.
#define COLLECTIVE(name, iname, ...) IN_FORM(LC(MPI_##name), LC(MPI_##iname), LC(MPI_##name##_init), __VA_ARGS__)
#define BARRIER(comm) IN_FORM(MPI_Barrier, MPI_Ibarrier, MPI_Barrier_init, comm)

#endif
