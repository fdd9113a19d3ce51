// The halves of a job meet through ports.
// ranks: 2 5
// peers: no
#include "check.h"

#include <sys/socket.h>
#include <unistd.h>

static MPI_Comm half;
static int serving;

static void use_and_disconnect(MPI_Comm inter) {
    int remote_size, theirs = -1, count = serving ? size / 2 : (size + 1) / 2, one = 1;
    MPI_Comm_remote_size(inter, &remote_size);
    CHECK_EQ(remote_size, count);
    MPI_Allreduce(&one, &theirs, 1, MPI_INT, MPI_SUM, inter);
    CHECK_EQ(theirs, count);

    MPI_Group remote, world;
    int first = 0, in_world;
    MPI_Comm_remote_group(inter, &remote);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_translate_ranks(remote, 1, &first, world, &in_world);
    CHECK_EQ(in_world, serving);
    MPI_Group_free(&remote);
    MPI_Group_free(&world);
    CHECK_EQ(MPI_Comm_disconnect(&inter), MPI_SUCCESS);
    CHECK(inter == MPI_COMM_NULL);
}

static void ports(void) {
    char port[MPI_MAX_PORT_NAME], wrong[MPI_MAX_PORT_NAME];
    MPI_Comm inter;
    MPI_Info info;
    MPI_Info_create(&info);
    if (rank == 0)
        CHECK_EQ(MPI_Open_port(MPI_INFO_NULL, port), MPI_SUCCESS);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);

    // A wrong secret and a caller that gave up leave the port in order.
    MPI_Info_set(info, "timeout", "0");
    if (serving) {
        CHECK_CLASS(MPI_Comm_accept(port, info, 0, half, &inter), MPI_ERR_PORT);
    } else {
        strcpy(wrong, port);
        wrong[10] = wrong[10] == '0' ? '1' : '0';
        CHECK_CLASS(MPI_Comm_connect(wrong, MPI_INFO_NULL, 0, half, &inter), MPI_ERR_PORT);
        CHECK_CLASS(MPI_Comm_connect(port, info, 0, half, &inter), MPI_ERR_PORT);
    }
    MPI_Barrier(WORLD);
    for (int round = 0; round < 2; round++) {
        const char *name = rank_in(half) == 0 ? port : NULL;
        MPI_Info hints = name ? MPI_INFO_NULL : (MPI_Info)77;
        CHECK_EQ((serving ? MPI_Comm_accept : MPI_Comm_connect)(name, hints, 0, half, &inter), MPI_SUCCESS);
        use_and_disconnect(inter);
    }

    if (rank == 0)
        CHECK_EQ(MPI_Close_port(port), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    CHECK_CLASS(MPI_Close_port(port), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_accept(port, MPI_INFO_NULL, 0, half, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, 0, half, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_connect("no port", MPI_INFO_NULL, 0, half, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_connect(NULL, MPI_INFO_NULL, 0, half, &inter), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Comm_connect(port, MPI_INFO_NULL, size, half, &inter), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Comm_connect(port, (MPI_Info)77, 0, half, &inter), MPI_ERR_INFO);
    CHECK_CLASS(MPI_Comm_accept(port, (MPI_Info)77, 0, half, &inter), MPI_ERR_INFO);
    MPI_Info_set(info, "timeout", "soon");
    CHECK_CLASS(MPI_Comm_connect(port, info, 0, half, &inter), MPI_ERR_INFO_VALUE);
    MPI_Info_set(info, "ip_port", "70000");
    CHECK_CLASS(MPI_Open_port(info, port), MPI_ERR_INFO_VALUE);
    MPI_Info_free(&info);
}

static void join_without_a_partner(void) {
    MPI_Comm inter;
    int ends[2];
    CHECK_CLASS(MPI_Comm_join(-1, &inter), MPI_ERR_ARG);
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    close(ends[1]);
    CHECK_CLASS(MPI_Comm_join(ends[0], &inter), MPI_ERR_OTHER);
    close(ends[0]);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    serving = rank % 2 == 0;
    MPI_Comm_split(WORLD, serving, rank, &half);
    ports();
    join_without_a_partner();
    MPI_Comm_free(&half);
    return finish();
}
