// libcu++'s atomics, barriers and pipelines, and the pipeline primitives. An asynchronous copy is done at once.
__device__ void __pipeline_memcpy_async(void *to, const void *from, size_t bytes, size_t zeros = 0) {
    if (zeros) {
        memcpy(to, from, bytes - zeros);
        memset((char *)to + bytes - zeros, 0, zeros);
    } else if (bytes == 16) *(uint4 *)to = *(const uint4 *)from;
    else if (bytes == 8) *(uint2 *)to = *(const uint2 *)from;
    else *(unsigned *)to = *(const unsigned *)from;
}

__device__ void __pipeline_commit() {}
__device__ void __pipeline_wait_prior(size_t) {}

namespace cuda {

enum thread_scope { thread_scope_system, thread_scope_device, thread_scope_block, thread_scope_thread = 10 };

enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
};

#define REACH (Scope == thread_scope_system ? 2 : Scope == thread_scope_device ? 1 : 0)
#define ORDER memory_order order = memory_order_seq_cst
#define RELEASE \
    if (order >= memory_order_release) __simt_fence(REACH)

#define UPDATE(name, operation, operand)             \
    T name(T value, ORDER) const {                   \
        RELEASE;                                     \
        return operation(__place(), operand, REACH); \
    }

#define ATOMIC_MEMBERS                                                                                     \
    T load(memory_order = memory_order_seq_cst) const { return *(volatile T *)__place(); }                 \
    void store(T value, ORDER) const {                                                                     \
        RELEASE;                                                                                           \
        *(volatile T *)__place() = value;                                                                  \
    }                                                                                                      \
    UPDATE(exchange, __simt_atomic_exchange, value)                                                        \
    UPDATE(fetch_add, __simt_atomic_add, value)                                                            \
    UPDATE(fetch_sub, __simt_atomic_add, -value)                                                           \
    UPDATE(fetch_min, __simt_atomic_min, value)                                                            \
    UPDATE(fetch_max, __simt_atomic_max, value)                                                            \
    UPDATE(fetch_and, __simt_atomic_and, value)                                                            \
    UPDATE(fetch_or, __simt_atomic_or, value)                                                              \
    UPDATE(fetch_xor, __simt_atomic_xor, value)                                                            \
    bool compare_exchange_strong(T &expected, T value, ORDER, memory_order = memory_order_relaxed) const { \
        RELEASE;                                                                                           \
        T wanted = expected;                                                                               \
        expected = __simt_atomic_cas(__place(), wanted, value, REACH);                                     \
        return expected == wanted;                                                                         \
    }                                                                                                      \
    bool compare_exchange_weak(T &expected, T value, ORDER, memory_order = memory_order_relaxed) const {   \
        return compare_exchange_strong(expected, value, order);                                            \
    }                                                                                                      \
    void wait(T old, memory_order = memory_order_seq_cst) const {                                          \
        while (load() == old) {                                                                            \
        }                                                                                                  \
    }                                                                                                      \
    void notify_one() const {}                                                                             \
    void notify_all() const {}                                                                             \
    operator T() const { return load(); }                                                                  \
    T operator=(T value) const { return store(value), value; }                                             \
    T operator+=(T value) const { return fetch_add(value) + value; }                                       \
    T operator-=(T value) const { return fetch_sub(value) - value; }                                       \
    T operator++() const { return fetch_add(1) + 1; }                                                      \
    T operator--() const { return fetch_sub(1) - 1; }                                                      \
    T operator++(int) const { return fetch_add(1); }                                                       \
    T operator--(int) const { return fetch_sub(1); }

template <typename T, thread_scope Scope = thread_scope_system> struct atomic {
    T __value;
    atomic() = default;
    constexpr atomic(T value) : __value(value) {}
    T *__place() const { return (T *)&__value; }
    ATOMIC_MEMBERS
};

template <typename T, thread_scope Scope = thread_scope_system> struct atomic_ref {
    T *__target;
    explicit atomic_ref(T &target) : __target(&target) {}
    T *__place() const { return __target; }
    ATOMIC_MEMBERS
};

void atomic_thread_fence(memory_order order, thread_scope scope = thread_scope_system) {
    if (order == memory_order_relaxed) return;
    if (scope == thread_scope_system) __simt_fence(2);
    else if (scope == thread_scope_device) __simt_fence(1);
    else __simt_fence(0);
}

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
    }
    void arrive_and_wait() { wait(arrive()); }
};

template <thread_scope Scope> void init(barrier<Scope> *place, ptrdiff_t expected) {
    place->__arrivals.__value = 0;
    place->__expected = expected;
}

template <size_t Alignment> struct aligned_size_t {
    size_t value;
    explicit constexpr aligned_size_t(size_t bytes) : value(bytes) {}
    constexpr operator size_t() const { return value; }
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
        if (__stages) __stages[__produced++ % __depth].commits++;
    }

    __device__ void consumer_wait() {
        if (Scope != thread_scope_thread && !__stages) __syncthreads();
        while (__stages &&
               __stages[__consumed % __depth].commits.load() < (__consumed / __depth + 1) * __producers) {
        }
    }

    __device__ void consumer_release() {
        if (__stages) __stages[__consumed++ % __depth].releases++;
        else consumer_wait();
    }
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
__device__ void pipeline_consumer_wait_prior(pipeline<thread_scope_thread> &) {}

template <typename Group, typename Completion>
__device__ void memcpy_async(const Group &group, void *to, const void *from, size_t bytes, Completion &) {
    cooperative_groups::memcpy_async(group, to, from, bytes);
}

template <typename Completion>
__device__ void memcpy_async(void *to, const void *from, size_t bytes, Completion &) {
    bool whole = (bytes == 4 || bytes == 8 || bytes == 16) && ((size_t)to | (size_t)from) % bytes == 0;
    if (whole) __pipeline_memcpy_async(to, from, bytes);
    else memcpy(to, from, bytes);
}

namespace std {
using namespace ::std;
using cuda::atomic;
using cuda::atomic_ref;
using cuda::atomic_thread_fence;
using cuda::memory_order;
using cuda::memory_order_acq_rel;
using cuda::memory_order_acquire;
using cuda::memory_order_relaxed;
using cuda::memory_order_release;
using cuda::memory_order_seq_cst;
}

}  // namespace cuda
