// <thread>, <mutex> and <atomic>. The host has one thread, so each `std::thread` runs to its end when it is
// made. That is one of the orders that a real run may take, unless the thread waits for what comes later.
namespace std {

int __threads_running;

void __refuse_waiting() { __simt_service<void>("refuse", "a std::thread that waits for another thread"); }

class thread {
    bool _joinable = false;

    template <typename F, typename... Arguments> static void _run(F f, Arguments... arguments) {
        __threads_running++;
        std::invoke(f, static_cast<Arguments &&>(arguments)...);
        __threads_running--;
    }

  public:
    thread() {}
    thread(thread &&other) : _joinable(exchange(other._joinable, false)) {}

    template <typename F, typename... Arguments>
    explicit thread(F &&f, Arguments &&...arguments) : _joinable(true) {
        _run(static_cast<F &&>(f), static_cast<Arguments &&>(arguments)...);
    }

    ~thread() {
        if (_joinable) terminate();
    }

    thread &operator=(thread &&other) {
        if (exchange(_joinable, exchange(other._joinable, false))) terminate();
        return *this;
    }

    bool joinable() const { return _joinable; }
    void join() { _joinable = false; }
    void detach() { _joinable = false; }
    static unsigned hardware_concurrency() { return 1; }
};

namespace this_thread {
void yield() {}

template <typename R, typename P> void sleep_for(const chrono::duration<R, P> &span) {
    __simt_sleep(chrono::duration_cast<chrono::nanoseconds>(span).count());
}
}

class mutex {
    bool _locked = false;

  public:
    mutex() {}
    mutex(const mutex &) = delete;
    bool try_lock() { return !exchange(_locked, true); }
    void unlock() { _locked = false; }

    void lock() {
        if (!try_lock()) __refuse_waiting();
    }
};

template <typename Mutex> class unique_lock {
    Mutex *_mutex;
    bool _owns = false;

  public:
    explicit unique_lock(Mutex &mutex) : _mutex(&mutex) { lock(); }
    unique_lock(const unique_lock &) = delete;
    void lock() { _mutex->lock(), _owns = true; }
    void unlock() { _mutex->unlock(), _owns = false; }
    bool owns_lock() const { return _owns; }

    ~unique_lock() {
        if (_owns) unlock();
    }
};

template <typename Mutex> struct lock_guard : unique_lock<Mutex> {
    explicit lock_guard(Mutex &mutex) : unique_lock<Mutex>(mutex) {}
};

template <typename Mutex> struct scoped_lock : unique_lock<Mutex> {
    explicit scoped_lock(Mutex &mutex) : unique_lock<Mutex>(mutex) {}
};

enum memory_order {
    memory_order_relaxed,
    memory_order_consume,
    memory_order_acquire,
    memory_order_release,
    memory_order_acq_rel,
    memory_order_seq_cst
};

#define ORDER memory_order order = memory_order_seq_cst
#define AS_ASKED (cuda::memory_order)order
#define UPDATE(name, op, Operand)                                                                      \
    T fetch_##name(Operand operand, ORDER) { return _noted(_word().fetch_##name(operand, AS_ASKED)); } \
    T operator op##=(Operand operand) { return __simt_wrapping(fetch_##name(operand) op operand); }

template <typename T> class atomic {
    // No instruction moves an object of any other size, so that is copied. Threads never run side by side.
    static constexpr bool _is_word = sizeof(T) <= 8 && !(sizeof(T) & (sizeof(T) - 1));

    alignas(_is_word ? sizeof(T) : alignof(T)) T _value;
    mutable int _idle_loads = 0; // by a thread, since the last change

    auto _word() const { return cuda::atomic_ref<T>(const_cast<T &>(_value)); }

    // Counts an access that found `old` there, and returns that.
    T _noted(T old) const {
        if (!__threads_running) return old;
        if (memcmp(&old, &_value, sizeof(T))) _idle_loads = 0;
        else if (++_idle_loads > 1000000) __refuse_waiting();
        return old;
    }

  public:
    atomic() : _value() {}
    atomic(T value) : _value(value) {}
    atomic(const atomic &) = delete;

    T load(ORDER) const {
        if constexpr (_is_word) return _noted(_word().load(AS_ASKED));
        else return _noted(_value);
    }

    void store(T value, ORDER) {
        if constexpr (_is_word) _word().store(value, AS_ASKED);
        else _value = value;
        if (__threads_running) _idle_loads = 0;
    }

    operator T() const { return load(); }
    T operator=(T value) { return store(value), value; }

    T exchange(T value, ORDER) {
        if constexpr (_is_word) return _noted(_word().exchange(value, AS_ASKED));
        else return _noted(std::exchange(_value, value));
    }

    bool compare_exchange_strong(T &expected, T value, ORDER, memory_order failure = memory_order_relaxed) {
        bool swapped;
        if constexpr (_is_word) {
            swapped = _word().compare_exchange_strong(expected, value, AS_ASKED, (cuda::memory_order)failure);
        } else {
            swapped = !memcmp(&_value, &expected, sizeof(T));
            expected = swapped ? std::exchange(_value, value) : _value;
        }
        return _noted(expected), swapped;
    }

    bool compare_exchange_weak(T &expected, T value, ORDER, memory_order failure = memory_order_relaxed) {
        return compare_exchange_strong(expected, value, order, failure);
    }

    UPDATE(add, +, typename __simt_operand<T>::step)
    UPDATE(sub, -, typename __simt_operand<T>::step)
    UPDATE(and, &, T)
    UPDATE(or, |, T)
    UPDATE(xor, ^, T)
    T operator++() { return *this += 1; }
    T operator--() { return *this -= 1; }
    T operator++(int) { return fetch_add(1); }
    T operator--(int) { return fetch_sub(1); }
};

typedef atomic<int> atomic_int;
typedef atomic<unsigned> atomic_uint;
typedef atomic<size_t> atomic_size_t;
typedef atomic<bool> atomic_bool;

}
