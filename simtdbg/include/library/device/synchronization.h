// Asynchronous copies, and the barriers and pipelines that complete them.
__device__ void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    __simt_require_copy_size(bytes, zeros);
    if (bytes == 16) __simt_async_copy(to, from, 16, 16 - zeros);
    else if (bytes == 8) __simt_async_copy(to, from, 8, 8 - zeros);
    else __simt_async_copy(to, from, 4, 4 - zeros);
}

__device__ void __pipeline_commit() { __simt_async_commit(); }
__device__ void __pipeline_wait_prior(size_t pending) { __simt_async_wait(pending); }

template <size_t Piece>
__device__ void __simt_copy_pieces(void *to, const void *from, size_t bytes, size_t rank, size_t threads) {
    for (size_t at = rank * Piece; at < bytes; at += threads * Piece)
        __simt_async_copy((char *)to + at, (const char *)from + at, Piece, Piece);
}

// Starts one thread's share of a copy, in the largest pieces that its alignment allows.
template <size_t Promised = 1>
__device__ void __simt_start_copies(void *to, const void *from, size_t bytes, size_t rank, size_t threads) {
    size_t bits = Promised >= 16 ? 0 : (size_t)to | (size_t)from | bytes;
    if (bits % 16 == 0) __simt_copy_pieces<16>(to, from, bytes, rank, threads);
    else if (bits % 8 == 0) __simt_copy_pieces<8>(to, from, bytes, rank, threads);
    else if (bits % 4 == 0) __simt_copy_pieces<4>(to, from, bytes, rank, threads);
    else __simt_copy_pieces<1>(to, from, bytes, rank, threads);
}

namespace cuda {

// Arrivals are counted for good. A token is the count at which its phase ends.
template <thread_scope Scope> struct barrier {
    typedef unsigned long long arrival_token;
    atomic<arrival_token, Scope> __arrivals;
    arrival_token __expected;

    barrier() = default;
    explicit barrier(ptrdiff_t expected) : __arrivals(0), __expected(expected) {}
    arrival_token arrive(ptrdiff_t count = 1) {
        return (__arrivals.fetch_add(count) / __expected + 1) * __expected;
    }
    void wait(arrival_token token) const {
        while (__arrivals.load() < token) {
        }
        if (__simt_on_device()) __simt_async_wait_phase(this, token);
    }
    void arrive_and_wait() { wait(arrive()); }

    // The copies that this thread has started are complete when the current phase is.
    __device__ void __await_copies() {
        __simt_async_arrive(this, (__arrivals.load(memory_order_relaxed) / __expected + 1) * __expected);
    }
};

template <thread_scope Scope> void init(barrier<Scope> *place, ptrdiff_t expected) {
    place->__arrivals.__held = 0;
    place->__expected = expected;
}

template <size_t Alignment> struct aligned_size_t {
    size_t value;
    explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    constexpr operator size_t() const { return value; }
    __device__ size_t __promised_for(const void *to, const void *from) const {
        __simt_require_aligned(to, Alignment);
        __simt_require_aligned(from, Alignment);
        __simt_require_copy_multiple(value, Alignment);
        return value;
    }
};

enum class pipeline_role { producer, consumer };

// For each stage, how often it has been committed and released.
struct __stage {
    atomic<unsigned, thread_scope_block> commits, releases;
};

template <thread_scope Scope, unsigned char Stages> struct pipeline_shared_state {
    __stage __stages[Stages];
};

// Where every thread both produces and consumes there are no `__stages`: the block's barrier hands one over.
template <thread_scope Scope> struct pipeline {
    __stage *__stages;
    unsigned __depth, __producers, __consumers, __produced, __consumed;

    __device__ void producer_acquire() {
        while (__stages &&
               __stages[__produced % __depth].releases.load() < __produced / __depth * __consumers) {
        }
    }

    __device__ void producer_commit() {
        if (__stages) {
            __simt_async_arrive(__stages, __produced);
            __stages[__produced % __depth].commits++;
        } else {
            __simt_async_commit();
        }
        __produced++;
    }

    __device__ void consumer_wait() {
        if (__stages) {
            while (__stages[__consumed % __depth].commits.load() < (__consumed / __depth + 1) * __producers) {
            }
            __simt_async_wait_phase(__stages, __consumed);
            return;
        }
        if (__consumed < __produced) __simt_async_wait(__produced - __consumed - 1);
        if (Scope != thread_scope_thread) __syncthreads();
        else if (__consumed < __produced) __consumed++;
    }

    __device__ void consumer_release() {
        if (Scope == thread_scope_thread) return;
        if (__stages) __stages[__consumed % __depth].releases++;
        else __syncthreads();
        __consumed++;
    }

    __device__ void __await_copies() {}  // `producer_commit` does that
};

__device__ pipeline<thread_scope_thread> make_pipeline() { return {}; }

#define MAKE_PIPELINE(...)                                                                              \
    template <thread_scope Scope, unsigned char Stages>                                                 \
    __device__ pipeline<Scope> make_pipeline(const cooperative_groups::thread_block &block,             \
                                             pipeline_shared_state<Scope, Stages> *state __VA_OPT__(, ) \
                                                 __VA_ARGS__)

MAKE_PIPELINE() { return {}; }

MAKE_PIPELINE(pipeline_role role) {
    if (block.thread_rank() == 0) memset(state, 0, sizeof *state);
    unsigned producers = __syncthreads_count(role == pipeline_role::producer);
    return {state->__stages, Stages, producers, block.size() - producers};
}

MAKE_PIPELINE(size_t producers) {
    return make_pipeline(block, state,
                         block.thread_rank() < producers ? pipeline_role::producer : pipeline_role::consumer);
}

template <unsigned char Prior>
__device__ void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &stages) {
    __simt_async_wait(Prior);
    if (stages.__produced - stages.__consumed > Prior) stages.__consumed = stages.__produced - Prior;
}

template <typename Group, typename Completion>
__device__ void memcpy_async(const Group &group, void *to, const void *from, size_t bytes, Completion &completion) {
    __simt_start_copies(to, from, bytes, group.thread_rank(), group.size());
    completion.__await_copies();
}

template <typename Completion>
__device__ void memcpy_async(void *to, const void *from, size_t bytes, Completion &completion) {
    __simt_start_copies(to, from, bytes, 0, 1);
    completion.__await_copies();
}

template <typename Group, size_t Alignment, typename Completion>
__device__ void memcpy_async(const Group &group, void *to, const void *from, aligned_size_t<Alignment> bytes,
                             Completion &completion) {
    __simt_start_copies<Alignment>(to, from, bytes.__promised_for(to, from), group.thread_rank(), group.size());
    completion.__await_copies();
}

template <size_t Alignment, typename Completion>
__device__ void memcpy_async(void *to, const void *from, aligned_size_t<Alignment> bytes, Completion &completion) {
    __simt_start_copies<Alignment>(to, from, bytes.__promised_for(to, from), 0, 1);
    completion.__await_copies();
}

}  // namespace cuda
