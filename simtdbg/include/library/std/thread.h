// <thread>.
#include <time.h>

namespace std {

// The moment that a time point is, or that a duration from now ends at.
template <typename R, typename P> __simt_deadline __deadline(const chrono::duration<R, P> &span) {
    double nanoseconds = chrono::duration<double, nano>(span).count();
    if (nanoseconds > 4e18) return __simt_never;
    return {CLOCK_MONOTONIC, __simt_nanoseconds(CLOCK_MONOTONIC) + (nanoseconds > 0 ? (long)nanoseconds : 0)};
}

template <typename Clock, typename D> __simt_deadline __deadline(const chrono::time_point<Clock, D> &moment) {
    return __deadline(moment - Clock::now());
}

// A function with copies of its arguments, to be called once.
template <typename F, typename... Arguments> struct __deferred_call {
    F function;
    tuple<Arguments...> arguments;

    template <size_t... I> decltype(auto) _call(index_sequence<I...>) {
        return std::invoke(std::move(function), std::move(std::get<I>(arguments))...);
    }

    decltype(auto) operator()() { return _call(index_sequence_for<Arguments...>()); }
};

template <typename F, typename... Arguments>
__deferred_call<decay_t<F>, decay_t<Arguments>...> __defer(F &&f, Arguments &&...arguments) {
    return {static_cast<F &&>(f), tuple<decay_t<Arguments>...>(static_cast<Arguments &&>(arguments)...)};
}

class thread {
    __simt_thread *_thread = nullptr;

    template <typename Call> static void *_run(void *call) {
        unique_ptr<Call> owned((Call *)call);
        (*owned)();
        return nullptr;
    }

    __simt_thread *_take() {
        if (!_thread) throw system_error(22, "Invalid argument");
        return exchange(_thread, nullptr);
    }

    void _require_no_thread() {
        if (!_thread) return;
        fputs("terminate called without an active exception\n", stderr);
        terminate();
    }

  public:
    struct id {
        pthread_t _handle = 0;

        bool operator==(id other) const { return _handle == other._handle; }
        bool operator!=(id other) const { return _handle != other._handle; }
        bool operator<(id other) const { return _handle < other._handle; }
    };

    typedef pthread_t native_handle_type;

    thread() {}
    thread(const thread &) = delete;
    thread(thread &&other) : _thread(exchange(other._thread, nullptr)) {}

    template <typename F, typename... Arguments, typename = enable_if_t<!is_same_v<decay_t<F>, thread>>>
    explicit thread(F &&f, Arguments &&...arguments) {
        typedef __deferred_call<decay_t<F>, decay_t<Arguments>...> Call;
        Call *call = new Call(std::__defer(static_cast<F &&>(f), static_cast<Arguments &&>(arguments)...));
        _thread = __simt_start_thread(_run<Call>, call);
    }

    ~thread() { _require_no_thread(); }
    thread &operator=(thread &&other) { return _require_no_thread(), swap(other), *this; }
    void swap(thread &other) { std::swap(_thread, other._thread); }

    bool joinable() const { return _thread; }
    id get_id() const { return {(pthread_t)_thread}; }
    native_handle_type native_handle() { return (pthread_t)_thread; }
    void detach() { __simt_detach(_take()); }

    void join() {
        if (_thread && _thread == __simt_self) throw system_error(35, "Resource deadlock avoided");
        __simt_join(_take());
    }

    static unsigned hardware_concurrency() { return omp_get_num_procs(); }
};

template <> struct hash<thread::id> {
    size_t operator()(thread::id id) const { return id._handle; }
};

ostream &operator<<(ostream &stream, thread::id id) {
    return id._handle ? stream << id._handle : stream << "thread::id of a non-executing thread";
}

namespace this_thread {
thread::id get_id() { return {pthread_self()}; }
void yield() { sched_yield(); }

template <typename R, typename P> void sleep_for(const chrono::duration<R, P> &span) {
    __simt_sleep(chrono::duration_cast<chrono::nanoseconds>(span).count());
}

template <typename Clock, typename D> void sleep_until(const chrono::time_point<Clock, D> &moment) {
    sleep_for(moment - Clock::now());
}
}

}
