// gcc's atomics, for host code.
#define SEQ_CST 5
#define SYSTEM 2

#define SYNC_UPDATE(name, operation, operand)                                      \
    template <typename T, typename Value> __host__ T name(T *place, Value value) { \
        return operation(place, (T)(operand), SEQ_CST, SYSTEM);                    \
    }

SYNC_UPDATE(__sync_fetch_and_add, __simt_atomic_add, value)
SYNC_UPDATE(__sync_fetch_and_sub, __simt_atomic_add, -value)
SYNC_UPDATE(__sync_fetch_and_and, __simt_atomic_and, value)
SYNC_UPDATE(__sync_fetch_and_or, __simt_atomic_or, value)
SYNC_UPDATE(__sync_fetch_and_xor, __simt_atomic_xor, value)
SYNC_UPDATE(__sync_lock_test_and_set, __simt_atomic_exchange, value)

template <typename T, typename A, typename B>
__host__ T __sync_val_compare_and_swap(T *place, A expected, B value) {
    return __simt_atomic_cas(place, (T)expected, (T)value, SEQ_CST, SYSTEM);
}

template <typename T, typename A, typename B>
__host__ bool __sync_bool_compare_and_swap(T *place, A expected, B value) {
    return __sync_val_compare_and_swap(place, expected, value) == (T)expected;
}

template <typename T, typename Value> __host__ T __sync_add_and_fetch(T *place, Value value) {
    return __sync_fetch_and_add(place, value) + (T)value;
}

__host__ void __sync_synchronize() { __simt_fence(SEQ_CST, SYSTEM); }
