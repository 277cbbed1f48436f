// Barriers, fences, and loads and stores with cache hints.
#define SEQ_CST 5
#define BLOCK 0
#define DEVICE 1
#define SYSTEM 2

__device__ void __syncthreads() { __simt_barrier(); }
__device__ int __syncthreads_count(int predicate) { return __simt_barrier_count(predicate); }
__device__ int __syncthreads_or(int predicate) { return __simt_barrier_count(predicate) != 0; }
__device__ int __syncthreads_and(int predicate) { return __simt_barrier_count(!predicate) == 0; }

__device__ void __threadfence_block() { __simt_fence(SEQ_CST, BLOCK); }
__device__ void __threadfence() { __simt_fence(SEQ_CST, DEVICE); }
__device__ void __threadfence_system() { __simt_fence(SEQ_CST, SYSTEM); }

// Any duration from zero up is allowed.
__device__ void __nanosleep(unsigned) {}

// There are no caches to steer.
#define HINTED_LOAD(name)                                                                   \
    template <typename T> __device__ T name(const T *from) {                                \
        static_assert(__simt_has_cached_load<T>(), "CUDA has no cached load of this type"); \
        return *from;                                                                       \
    }
#define HINTED_STORE(name) \
    template <typename T, typename Value> __device__ void name(T *to, Value value) { *to = value; }

HINTED_LOAD(__ldg)
HINTED_LOAD(__ldca)
HINTED_LOAD(__ldcg)
HINTED_LOAD(__ldcs)
HINTED_LOAD(__ldlu)
HINTED_LOAD(__ldcv)
HINTED_STORE(__stwb)
HINTED_STORE(__stcg)
HINTED_STORE(__stcs)
HINTED_STORE(__stwt)

void __builtin_assume(bool) {}
void *__builtin_assume_aligned(const void *pointer, size_t) { return (void *)pointer; }
