// The expected output is MPICH's, started without mpirun.
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#define WORLD MPI_COMM_WORLD
int from[60], to[60];

void show(const char *what, int count = 8) {
    printf("%s:", what);
    for (int i = 0; i < count; i++) printf(" %d", to[i]);
    puts(""), memset(to, 0, sizeof to);
}

// Prints a type's measures, and what two elements of it pick out.
void describe(const char *what, MPI_Datatype &type) {
    int size, count;
    MPI_Aint lower, extent;
    MPI_Status status;
    MPI_Type_commit(&type), MPI_Type_size(type, &size), MPI_Type_get_extent(type, &lower, &extent);
    MPI_Sendrecv(from + 8, 2, type, 0, 0, to, sizeof to, MPI_BYTE, 0, 0, WORLD, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    printf("%d %ld %ld ", size, lower, extent), show(what, count);
}

void types() {
    MPI_Datatype predefined[] = {MPI_CHAR, MPI_UNSIGNED_SHORT, MPI_LONG_LONG_INT, MPI_LONG_DOUBLE, MPI_C_BOOL,
                                 MPI_DOUBLE_COMPLEX, MPI_SHORT_INT, MPI_DOUBLE_INT, MPI_2INT};
    for (MPI_Datatype each : predefined) {
        int size;
        MPI_Aint lower, extent;
        MPI_Type_size(each, &size), MPI_Type_get_extent(each, &lower, &extent), printf("%d/%ld ", size, extent);
    }
    MPI_Datatype a, b, members[] = {MPI_DOUBLE, MPI_INT};
    int lengths[] = {1, 3}, starts[] = {2, 1}, sizes[] = {4, 5};
    MPI_Aint offsets[] = {-8, 8};
    MPI_Type_vector(3, 2, 4, MPI_INT, &a), describe("vector", a);
    MPI_Type_create_resized(a, 0, 8, &b), MPI_Type_free(&a), describe("resized", b);
    MPI_Type_contiguous(2, b, &a), describe("contiguous", a);
    MPI_Type_create_hvector(2, 1, -12, MPI_INT, &a), describe("hvector", a);
    MPI_Type_indexed(2, lengths, starts, MPI_2INT, &a), describe("indexed", a);
    MPI_Type_create_hindexed(2, lengths, offsets, MPI_INT, &a), describe("hindexed", a);
    MPI_Type_create_struct(2, lengths, offsets, members, &a), describe("struct", a);
    MPI_Type_create_subarray(2, sizes, lengths, starts, MPI_ORDER_C, MPI_INT, &a), describe("by rows", a);
    MPI_Type_create_subarray(2, sizes, lengths, starts, MPI_ORDER_FORTRAN, MPI_INT, &a), describe("by columns", a);
    MPI_Gather(from, 3, MPI_INT, to, 1, a, 0, WORLD), show("spread", 20);
}

void messages() {
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Comm other;
    int flag, index;
    MPI_Comm_dup(WORLD, &other);
    MPI_Irecv(to, 2, MPI_INT, MPI_ANY_SOURCE, 7, WORLD, requests);
    MPI_Isend(from + 10, 2, MPI_INT, 0, 7, other, requests + 1);
    MPI_Issend(from + 20, 1, MPI_INT, 0, 5, WORLD, requests + 2);
    MPI_Test(requests, &flag, statuses), printf("%d ", flag);
    MPI_Test(requests + 2, &flag, statuses), printf("%d ", flag);
    MPI_Send(from + 30, 1, MPI_INT, 0, 7, WORLD);
    MPI_Waitany(1, requests, &index, statuses), printf("%d %d ", index, requests[0] == MPI_REQUEST_NULL);
    MPI_Iprobe(0, 7, WORLD, &flag, statuses), printf("%d ", flag);
    MPI_Probe(0, MPI_ANY_TAG, WORLD, statuses), printf("%d ", statuses[0].MPI_TAG);
    MPI_Recv(to + 2, 2, MPI_INT, 0, MPI_ANY_TAG, other, MPI_STATUS_IGNORE);
    MPI_Irecv(to + 4, 2, MPI_INT, 0, MPI_ANY_TAG, WORLD, requests + 3);
    MPI_Waitall(4, requests, statuses), printf("%d %d ", statuses[3].MPI_SOURCE, statuses[3].MPI_TAG);
    MPI_Sendrecv_replace(to, 5, MPI_INT, 0, 1, 0, 1, WORLD, statuses), show("messages");

    int sizes[2] = {}, periods[] = {1, 0}, before, after;
    MPI_Dims_create(1, 2, sizes), MPI_Comm_free(&other), MPI_Cart_create(WORLD, 2, sizes, periods, 0, &other);
    for (int axis = 0; axis < 2; axis++) {
        MPI_Cart_shift(other, axis, 1, &before, &after);
        MPI_Sendrecv(from + 1, 2, MPI_INT, after, 0, to, 2, MPI_INT, before, 0, other, statuses);
        printf("%d ", statuses[0].MPI_SOURCE == MPI_PROC_NULL), show("halo", 2);
    }
}

void collectives() {
    int count = 2, at = 3, other_at = 1;
    MPI_Request request;
    MPI_Scatterv(from, &count, &at, MPI_INT, to, 2, MPI_INT, 0, WORLD), show("scatterv");
    MPI_Alltoallv(from, &count, &at, MPI_INT, to, &count, &other_at, MPI_INT, WORLD), show("alltoallv");
    MPI_Iallreduce(from, to, 2, MPI_2INT, MPI_MAXLOC, WORLD, &request), MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, to, 2, MPI_INT, MPI_SUM, WORLD), MPI_Bcast(to, 8, MPI_INT, 0, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, to, &count, &at, MPI_INT, WORLD), show("reduced");
    MPI_Exscan(from, to, 2, MPI_INT, MPI_SUM, WORLD), MPI_Barrier(WORLD), show("exscan");
}

void errors() {
    MPI_Datatype raw;
    MPI_Type_contiguous(2, MPI_INT, &raw), MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    int codes[] = {MPI_Send(from, -1, MPI_INT, 0, 0, WORLD), MPI_Send(from, 1, MPI_INT, 0, -5, WORLD),
                   MPI_Bcast(from, 1, raw, 0, WORLD), MPI_Allreduce(from, to, 1, MPI_FLOAT, MPI_BAND, WORLD),
                   MPI_Allreduce(to, to, 1, MPI_INT, MPI_SUM, WORLD), MPI_Bcast(from, 1, MPI_INT, -7, WORLD),
                   MPI_Sendrecv(from, 2, MPI_INT, 0, 0, to, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)};
    for (int i = 0; i < 7; i++) MPI_Error_class(codes[i], to + i);
    show("errors", 7);
}

int main(int argc, char **argv) {
    for (int i = 0; i < 60; i++) from[i] = 100 + i;
    MPI_Initialized(to), MPI_Init(&argc, &argv), MPI_Initialized(to + 1);
    MPI_Comm_rank(WORLD, to + 2), MPI_Comm_size(WORLD, to + 3), show("start", 4);
    types(), messages(), collectives(), errors();
    MPI_Finalize(), MPI_Finalized(to), show("end", 1);
}
