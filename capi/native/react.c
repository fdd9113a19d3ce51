/* Error handlers run here, with no Go frame on the stack and no lock held, so
 * they may call MPI, longjmp or throw. */
#include <stdlib.h>

#include "crossing.h"
#include "mpi.h"

typedef void cxx_errhandler_proxy(int object_kind, int *handle, int *code, void (*handler)(void));

int gompi_react(const struct gompi_reaction *reaction)
{
    MPI_Comm comm = reaction->comm;
    MPI_File file = (MPI_File)(intptr_t)reaction->comm;
    int code = reaction->code;

    switch (reaction->action) {
    case GOMPI_RETURN:
        break;
    case GOMPI_EXIT:
        exit(code);
    case GOMPI_CALL_HANDLER:
        ((MPI_Comm_errhandler_function *)reaction->handler)(&comm, &code);
        break;
    case GOMPI_CALL_WITH_STATE:
        ((MPIX_Comm_errhandler_function_x *)reaction->handler)(comm, code, (void *)reaction->extra);
        break;
    case GOMPI_CALL_PROXY:
        ((cxx_errhandler_proxy *)reaction->extra)(0, &comm, &code, (void (*)(void))reaction->handler);
        break;
    case GOMPI_CALL_FILE_HANDLER:
        ((MPI_File_errhandler_function *)reaction->handler)(&file, &code);
        break;
    case GOMPI_CALL_FILE_WITH_STATE:
        ((MPIX_File_errhandler_function_x *)reaction->handler)(file, code, (void *)reaction->extra);
        break;
    case GOMPI_CALL_FILE_PROXY:
        ((cxx_errhandler_proxy *)reaction->extra)(1, (int *)&file, &code, (void (*)(void))reaction->handler);
        break;
    }
    /* The handler's second argument is the code that the failed call returns, so a change to it counts. */
    return reaction->result != MPI_SUCCESS && code != reaction->code ? code : reaction->result;
}
