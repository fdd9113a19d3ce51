// A connection between two ranks of one host, for MPI_COMM_JOIN.
#include <mpi.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

int socket_to_other(int rank) {
    struct sockaddr_in place = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr *address = (struct sockaddr *)&place;
    socklen_t length = sizeof place;
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (rank == 0 && (bind(fd, address, length) || listen(fd, 1) || getsockname(fd, address, &length)))
        MPI_Abort(MPI_COMM_WORLD, 1);
    MPI_Bcast(&place, sizeof place, MPI_BYTE, 0, MPI_COMM_WORLD);
    if (rank != 0)
        return connect(fd, address, length) ? -1 : fd;
    int connection = accept(fd, NULL, NULL);
    close(fd);
    return connection;
}
