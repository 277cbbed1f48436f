// MPI, as in a program that is started without mpirun: there is one rank. The handlers are in runtime/libraries/mpi/.
#define CALL(handler, ...) __simt_runtime_call<int>("mpi_" #handler, __func__, __VA_ARGS__)
#define LIST(...) __VA_ARGS__
#define MPI(name, parameters, ...) __host__ int MPI_##name parameters { return CALL(__VA_ARGS__); }
// Gives a constant answer about a communicator.
#define ANSWER(name, value) \
    __host__ int MPI_##name(MPI_Comm comm, int *result) { return CALL(answer, comm, result, value); }

typedef int MPI_Comm;
typedef int MPI_Datatype;
typedef int MPI_Op;
typedef int MPI_Request;
typedef int MPI_Info;
typedef int MPI_Errhandler;
typedef long MPI_Aint;
typedef long long MPI_Offset;
typedef long long MPI_Count;

struct MPI_Status {
    int MPI_SOURCE, MPI_TAG, MPI_ERROR;
    long __bytes;
};

MPI(Init, (int *, char ***), init, 0, 0)
MPI(Init_thread, (int *, char ***, int required, int *provided), init, required, provided)
__host__ int MPI_Finalize() { return __simt_runtime_call<int>("mpi_finalize", __func__); }
MPI(Initialized, (int *flag), has_reached, 1, flag)
MPI(Finalized, (int *flag), has_reached, 2, flag)
MPI(Error_string, (int code, char *text, int *length), describe_error, code, text, length)

__host__ int MPI_Abort(MPI_Comm, int code) {
    fprintf((FILE *)3 /* stderr */, "MPI_Abort was called on rank 0 with the code %d\n", code);
    return _exit(code), 0;
}

__host__ int MPI_Get_version(int *version, int *subversion) { return *version = 3, *subversion = 1, 0; }
__host__ int MPI_Get_processor_name(char *name, int *length) { return gethostname(name, 8), *length = strlen(name), 0; }
__host__ int MPI_Error_class(int code, int *result) { return *result = code, 0; }
__host__ int MPI_Get_address(const void *place, MPI_Aint *address) { return *address = (MPI_Aint)place, 0; }
__host__ double MPI_Wtime() { return __simt_nanoseconds(CLOCK_MONOTONIC) / 1e9; }
__host__ double MPI_Wtick() { return 1e-9; }

// Communicators.
ANSWER(Comm_rank, 0)
ANSWER(Comm_size, 1)
MPI(Comm_dup, (MPI_Comm comm, MPI_Comm *result), split, comm, 0, 1, result)
MPI(Comm_split, (MPI_Comm comm, int color, int, MPI_Comm *result), split, comm, color, 0, result)
MPI(Comm_split_type, (MPI_Comm comm, int type, int, MPI_Info, MPI_Comm *result), split, comm, type, 0, result)
MPI(Comm_free, (MPI_Comm *comm), free_communicator, comm)
MPI(Comm_set_errhandler, (MPI_Comm comm, MPI_Errhandler handler), set_error_handler, comm, handler)
MPI(Dims_create, (int ranks, int count, int *sizes), choose_grid, ranks, count, sizes)
MPI(Cart_create, (MPI_Comm comm, int count, const int *sizes, const int *periods, int, MPI_Comm *result), create_grid, comm,
    count, sizes, periods, result)
MPI(Cart_coords, (MPI_Comm comm, int rank, int room, int *place), coordinates, comm, rank, room, place)
MPI(Cart_rank, (MPI_Comm comm, const int *place, int *rank), rank_at, comm, place, rank)
MPI(Cart_shift, (MPI_Comm comm, int axis, int step, int *from, int *to), shift, comm, axis, step, from, to)

// Datatypes. A handler's last flag says that distances are in bytes, and not in elements.
#define DERIVED MPI_Datatype type, MPI_Datatype *result
MPI(Type_size, (MPI_Datatype type, int *size), measure, type, size, 0, 0)
MPI(Type_get_extent, (MPI_Datatype type, MPI_Aint *lower, MPI_Aint *extent), measure, type, 0, lower, extent)
MPI(Type_commit, (MPI_Datatype *type), commit, type)
MPI(Type_free, (MPI_Datatype *type), free_type, type)
MPI(Type_contiguous, (int count, DERIVED), vector, type, result, 1, count, 0L, 0)
MPI(Type_vector, (int count, int length, int stride, DERIVED), vector, type, result, count, length, (long)stride, 0)
MPI(Type_create_hvector, (int count, int length, MPI_Aint stride, DERIVED), vector, type, result, count, length, stride, 1)
MPI(Type_indexed, (int count, const int *lengths, const int *starts, DERIVED), indexed, type, result, count, lengths, starts, 0)
MPI(Type_create_hindexed, (int count, const int *lengths, const MPI_Aint *starts, DERIVED), indexed, type, result, count,
    lengths, starts, 1)
MPI(Type_create_struct, (int count, const int *lengths, const MPI_Aint *starts, const MPI_Datatype *types, MPI_Datatype *result),
    struct, types, result, count, lengths, starts)
MPI(Type_create_subarray, (int count, const int *sizes, const int *lengths, const int *starts, int order, DERIVED), subarray,
    type, result, count, sizes, lengths, starts, order)
MPI(Type_create_resized, (MPI_Datatype type, MPI_Aint lower, MPI_Aint extent, MPI_Datatype *result), resized, type, result,
    lower, extent)

// Messages, which a rank can send only to itself.
#define MESSAGE int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm
#define PASSED data, count, type, peer, tag, comm
MPI(Send, (const void *data, MESSAGE), send, PASSED, 0)
MPI(Ssend, (const void *data, MESSAGE), send, PASSED, 1)
MPI(Isend, (const void *data, MESSAGE, MPI_Request *request), start_send, PASSED, 0, request)
MPI(Issend, (const void *data, MESSAGE, MPI_Request *request), start_send, PASSED, 1, request)
MPI(Recv, (void *data, MESSAGE, MPI_Status *status), receive, PASSED, status)
MPI(Irecv, (void *data, MESSAGE, MPI_Request *request), start_receive, PASSED, request)
MPI(Sendrecv, (const void *from, int sent, MPI_Datatype sent_type, int receiver, int sent_tag, void *data, MESSAGE,
               MPI_Status *status), exchange, from, sent, sent_type, receiver, sent_tag, PASSED, status)
MPI(Sendrecv_replace, (void *data, int count, MPI_Datatype type, int receiver, int sent_tag, int peer, int tag, MPI_Comm comm,
                       MPI_Status *status), exchange, data, count, type, receiver, sent_tag, PASSED, status)
MPI(Probe, (int peer, int tag, MPI_Comm comm, MPI_Status *status), probe, peer, tag, comm, 0, status)
MPI(Iprobe, (int peer, int tag, MPI_Comm comm, int *flag, MPI_Status *status), probe, peer, tag, comm, flag, status)
MPI(Get_count, (const MPI_Status *status, MPI_Datatype type, int *count), count, status, type, count)
MPI(Wait, (MPI_Request *request, MPI_Status *status), wait_all, 1, request, 0, status)
MPI(Test, (MPI_Request *request, int *flag, MPI_Status *status), wait_all, 1, request, flag, status)
MPI(Waitall, (int count, MPI_Request *requests, MPI_Status *statuses), wait_all, count, requests, 0, statuses)
MPI(Testall, (int count, MPI_Request *requests, int *flag, MPI_Status *statuses), wait_all, count, requests, flag, statuses)
MPI(Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status), wait_any, count, requests, index, 0, status)
MPI(Testany, (int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status), wait_any, count, requests, index,
    flag, status)

// Collectives, each with its non-blocking form. With one rank each is a copy at most.
#define COLLECTIVE(name, started, parameters, ...)                   \
    MPI(name, (LIST parameters MPI_Comm comm), __VA_ARGS__, comm, 0) \
    MPI(started, (LIST parameters MPI_Comm comm, MPI_Request *request), __VA_ARGS__, comm, request)
#define FROM const void *from, int sent, MPI_Datatype sent_type,
#define TO void *to, int room, MPI_Datatype type,
#define FROM_EACH const void *from, const int *sent, const int *sent_at, MPI_Datatype sent_type,
#define TO_EACH void *to, const int *room, const int *at, MPI_Datatype type,
#define REDUCED const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
#define IN_PLACE(buffer) (buffer == (void *)-1L)
#define SOURCE from, sent, 0, sent_type
#define TARGET to, room, 0, type
#define FIRST(buffer, counts, starts, type) buffer, IN_PLACE(buffer) ? 0 : *counts, IN_PLACE(buffer) ? 0 : *starts, type

COLLECTIVE(Barrier, Ibarrier, (), barrier)
COLLECTIVE(Bcast, Ibcast, (void *data, int count, MPI_Datatype type, int root,), broadcast, data, count, type, root)
COLLECTIVE(Gather, Igather, (FROM TO int root,), move, SOURCE, TARGET, root)
COLLECTIVE(Scatter, Iscatter, (FROM TO int root,), move, SOURCE, TARGET, root)
COLLECTIVE(Allgather, Iallgather, (FROM TO), move, SOURCE, TARGET, 0)
COLLECTIVE(Alltoall, Ialltoall, (FROM TO), move, SOURCE, TARGET, 0)
COLLECTIVE(Gatherv, Igatherv, (FROM TO_EACH int root,), move, SOURCE, FIRST(to, room, at, type), root)
COLLECTIVE(Scatterv, Iscatterv, (FROM_EACH TO int root,), move, FIRST(from, sent, sent_at, sent_type), TARGET, root)
COLLECTIVE(Allgatherv, Iallgatherv, (FROM TO_EACH), move, SOURCE, FIRST(to, room, at, type), 0)
COLLECTIVE(Alltoallv, Ialltoallv, (FROM_EACH TO_EACH), move, FIRST(from, sent, sent_at, sent_type), FIRST(to, room, at, type), 0)
COLLECTIVE(Reduce, Ireduce, (REDUCED int root,), reduce, from, to, count, type, op, root)
COLLECTIVE(Allreduce, Iallreduce, (REDUCED), reduce, from, to, count, type, op, 0)
COLLECTIVE(Scan, Iscan, (REDUCED), reduce, from, to, count, type, op, 0)
COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, (REDUCED), reduce, from, to, count, type, op, 0)
COLLECTIVE(Reduce_scatter, Ireduce_scatter, (const void *from, void *to, const int *counts, MPI_Datatype type, MPI_Op op,),
           reduce, from, to, *counts, type, op, 0)
// The first rank gets no result.
COLLECTIVE(Exscan, Iexscan, (REDUCED), reduce, IN_PLACE(from) ? to : from, -1L, count, type, op, 0)

// With nothing to combine, the function is never called.
typedef void MPI_User_function(void *, void *, int *, MPI_Datatype *);
MPI(Op_create, (MPI_User_function *, int, MPI_Op *op), create_operation, op)
MPI(Op_free, (MPI_Op *op), free_operation, op)
