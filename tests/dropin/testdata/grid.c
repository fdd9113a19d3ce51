// Writes two 3-D datasets through parallel HDF5, one contiguous and one in
// compressed chunks, and reads them back. Each value is its own index.
#include <hdf5.h>
#include <mpi.h>
#include <stdio.h>

enum { PLANES = 6, ROWS = 10, COLUMNS = 7 }; // of one rank, which has some columns of every row

static hid_t must(hid_t result) {
    if (result < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return result;
}

int main(int argc, char **argv) {
    int rank, size, out[PLANES * ROWS * COLUMNS], in[PLANES * ROWS * COLUMNS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 0; i < PLANES * ROWS * COLUMNS; i++)
        out[i] = (i / COLUMNS * size + rank) * COLUMNS + i % COLUMNS;

    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS)), collective = must(H5Pcreate(H5P_DATASET_XFER));
    hid_t chunked = must(H5Pcreate(H5P_DATASET_CREATE));
    must(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    must(H5Pset_dxpl_mpio(collective, H5FD_MPIO_COLLECTIVE));
    must(H5Pset_chunk(chunked, 3, (hsize_t[]){3, 5, 4}));
    must(H5Pset_deflate(chunked, 1));
    hsize_t own[] = {PLANES, ROWS, COLUMNS};
    hid_t whole = must(H5Screate_simple(3, (hsize_t[]){PLANES, ROWS, COLUMNS * size}, NULL));
    hid_t memory = must(H5Screate_simple(3, own, NULL));
    hid_t file = must(H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access));
    for (int compressed = 0; compressed <= 1; compressed++) {
        hid_t set = must(H5Dcreate2(file, compressed ? "chunked" : "contiguous", H5T_NATIVE_INT, whole, H5P_DEFAULT,
                                    compressed ? chunked : H5P_DEFAULT, H5P_DEFAULT));
        hid_t part = must(H5Dget_space(set));
        must(H5Sselect_hyperslab(part, H5S_SELECT_SET, (hsize_t[]){0, 0, COLUMNS * rank}, NULL, own, NULL));
        must(H5Dwrite(set, H5T_NATIVE_INT, memory, part, collective, out));
        must(H5Fflush(file, H5F_SCOPE_GLOBAL));
        must(H5Dread(set, H5T_NATIVE_INT, memory, part, collective, in));
        for (int i = 0; i < PLANES * ROWS * COLUMNS; i++) {
            if (in[i] != out[i]) {
                fprintf(stderr, "rank %d read %d in place of %d\n", rank, in[i], out[i]);
                MPI_Abort(MPI_COMM_WORLD, 1);
            }
            in[i] = -1;
        }
        must(H5Dclose(set));
    }
    must(H5Fclose(file));
    MPI_Finalize();
    return 0;
}
