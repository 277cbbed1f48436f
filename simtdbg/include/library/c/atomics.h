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

template <typename T, typename Value> __host__ T __sync_sub_and_fetch(T *place, Value value) {
    return __sync_fetch_and_sub(place, value) - (T)value;
}

#define WORD typename __simt_word<sizeof(T)>::type
#define VALUE typename __simt_operand<T>::value
#define BITS(value) __simt_bitcast<WORD>(value)

template <typename T> __host__ void __sync_lock_release(T *place) { __simt_atomic_store((WORD *)place, 0, 3, SYSTEM); }

template <typename T> __host__ VALUE __atomic_load_n(T *place, int order) {
    return __simt_bitcast<VALUE>(__simt_atomic_load((WORD *)place, order, SYSTEM));
}

template <typename T> __host__ void __atomic_store_n(T *place, VALUE value, int order) {
    __simt_atomic_store((WORD *)place, BITS(value), order, SYSTEM);
}

template <typename T> __host__ VALUE __atomic_exchange_n(T *place, VALUE value, int order) {
    return __simt_bitcast<VALUE>(__simt_atomic_exchange((WORD *)place, BITS(value), order, SYSTEM));
}

template <typename T>
__host__ bool __atomic_compare_exchange_n(T *place, VALUE *expected, VALUE value, bool, int success, int failure) {
    int order = __simt_joint_order(success, failure);
    WORD wanted = BITS(*expected), old = __simt_atomic_cas((WORD *)place, wanted, BITS(value), order, SYSTEM);
    if (old != wanted) *expected = __simt_bitcast<VALUE>(old);
    return old == wanted;
}

#define ATOMIC_UPDATE(name, operation, op, operand)                                               \
    template <typename T> __host__ VALUE __atomic_fetch_##name(T *place, VALUE value, int order) { \
        return __simt_atomic_##operation((VALUE *)place, operand, order, SYSTEM);                 \
    }                                                                                             \
    template <typename T> __host__ VALUE __atomic_##name##_fetch(T *place, VALUE value, int order) { \
        return __simt_wrapping(__atomic_fetch_##name(place, value, order) op value);              \
    }

ATOMIC_UPDATE(add, add, +, value)
ATOMIC_UPDATE(sub, add, -, __simt_wrapping(-value))
ATOMIC_UPDATE(and, and, &, value)
ATOMIC_UPDATE(or, or, |, value)
ATOMIC_UPDATE(xor, xor, ^, value)

__host__ void __atomic_thread_fence(int order) { __simt_fence(order, SYSTEM); }
