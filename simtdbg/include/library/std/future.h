// <future>.
namespace std {

enum class launch { async = 1, deferred = 2 };
enum class future_status { ready, timeout, deferred };
enum class future_errc { future_already_retrieved = 1, promise_already_satisfied, no_state, broken_promise };

constexpr launch operator|(launch a, launch b) { return launch((int)a | (int)b); }
constexpr launch operator&(launch a, launch b) { return launch((int)a & (int)b); }

class future_error : public logic_error {
    future_errc _code;

    static const char *_text(future_errc code) {
        if (code == future_errc::future_already_retrieved) return "std::future_error: Future already retrieved";
        if (code == future_errc::promise_already_satisfied) return "std::future_error: Promise already satisfied";
        if (code == future_errc::no_state) return "std::future_error: No associated state";
        return "std::future_error: Broken promise";
    }

  public:
    explicit future_error(future_errc code) : logic_error(_text(code)), _code(code) {}
    future_errc code() const { return _code; }
};

// What a future and its provider share. `Held` is the result, or a pointer for a reference, or a filler for void.
template <typename T> struct __future_state {
    typedef conditional_t<is_void_v<T>, char, conditional_t<is_reference_v<T>, remove_reference_t<T> *, T>> Held;
    int is_ready = 0;
    atomic_flag is_satisfied, is_retrieved;
    optional<Held> value;
    exception_ptr error;

    virtual ~__future_state() {}
    virtual bool is_deferred() { return false; }
    virtual void complete() {} // runs a deferred call, or joins the thread

    void satisfy() {
        if (is_satisfied.test_and_set(memory_order_relaxed)) throw future_error(future_errc::promise_already_satisfied);
    }

    void publish() {
        __atomic_store_n(&is_ready, 1, memory_order_release);
        if (__simt_has_threads) __simt_wake(&is_ready);
    }

    template <typename Call> void fill(Call &&call) {
        if constexpr (is_void_v<T>) call(), value.emplace();
        else if constexpr (is_reference_v<T>) value.emplace(&call());
        else value.emplace(call());
    }

    template <typename Call> void run(Call &&call) {
        satisfy();
        try {
            fill(call);
        } catch (...) {
            error = current_exception();
        }
        publish();
    }

    void abandon() {
        if (is_satisfied.test_and_set(memory_order_relaxed)) return;
        error = make_exception_ptr(future_error(future_errc::broken_promise));
        publish();
    }

    bool wait(const __simt_deadline &deadline) {
        while (!__atomic_load_n(&is_ready, memory_order_acquire))
            if (__simt_wait(&is_ready, 0, __simt_for_future, deadline.left())) return false;
        return true;
    }

    Held &result() {
        complete();
        wait(__simt_never);
        if (error) rethrow_exception(error);
        return *value;
    }
};

template <typename T> struct __state_holder {
    shared_ptr<__future_state<T>> _state;

    __future_state<T> &_checked() const {
        if (!_state) throw future_error(future_errc::no_state);
        return *_state;
    }
};

template <typename T> struct __basic_future : __state_holder<T> {
    bool valid() const { return (bool)this->_state; }
    void wait() const { this->_checked().complete(), this->_state->wait(__simt_never); }

    template <typename Span> future_status wait_for(const Span &span) const {
        if (this->_checked().is_deferred()) return future_status::deferred;
        return this->_state->wait(std::__deadline(span)) ? future_status::ready : future_status::timeout;
    }

    template <typename Moment> future_status wait_until(const Moment &moment) const { return wait_for(moment); }
};

template <typename T> class shared_future;

template <typename T> class future : public __basic_future<T> {
  public:
    future() {}
    explicit future(const shared_ptr<__future_state<T>> &state) { this->_state = state; }
    future(future &&other) { this->_state.swap(other._state); }
    future &operator=(future &&other) { return this->_state = std::move(other._state), *this; }
    shared_future<T> share() { return shared_future<T>(std::move(*this)); }

    T get() {
        future taken(std::move(*this));
        auto &held = taken._checked().result();
        if constexpr (is_reference_v<T>) return *held;
        else if constexpr (!is_void_v<T>) return std::move(held);
    }
};

template <typename T> class shared_future : public __basic_future<T> {
  public:
    shared_future() {}
    shared_future(future<T> &&other) { this->_state.swap(other._state); }

    decltype(auto) get() const {
        const auto &held = this->_checked().result();
        if constexpr (is_reference_v<T>) return *held;
        else if constexpr (!is_void_v<T>) return held;
    }
};

template <typename T> struct __provider : __state_holder<T> {
    __provider() {}
    __provider(__provider &&other) { this->_state.swap(other._state); }
    __provider &operator=(__provider &&other) { return __provider(std::move(other))._state.swap(this->_state), *this; }

    ~__provider() {
        if (this->_state) this->_state->abandon();
    }

    future<T> get_future() {
        if (this->_checked().is_retrieved.test_and_set(memory_order_relaxed))
            throw future_error(future_errc::future_already_retrieved);
        return future<T>(this->_state);
    }
};

// Its setters hold the state themselves, since the thread that they wake may destroy the promise.
template <typename T> class promise : public __provider<T> {
  public:
    promise() { this->_state = make_shared<__future_state<T>>(); }
    void swap(promise &other) { this->_state.swap(other._state); }

    template <typename... Value> void set_value(Value &&...value) {
        this->_checked().satisfy();
        auto state = this->_state;
        if constexpr (is_reference_v<T>) state->value.emplace(&value...);
        else state->value.emplace(static_cast<Value &&>(value)...);
        state->publish();
    }

    void set_exception(exception_ptr error) {
        this->_checked().satisfy();
        auto state = this->_state;
        state->error = error;
        state->publish();
    }
};

template <typename Signature> class packaged_task;

template <typename T, typename... Arguments> class packaged_task<T(Arguments...)> : public __provider<T> {
    struct _Task : __future_state<T> {
        virtual T call(Arguments... arguments) = 0;
    };

    template <typename F> struct _TaskOf : _Task {
        F function;

        explicit _TaskOf(F given) : function(std::move(given)) {}
        T call(Arguments... arguments) override {
            return (T)std::invoke(function, static_cast<Arguments &&>(arguments)...);
        }
    };

  public:
    packaged_task() {}

    template <typename F, typename = enable_if_t<!is_same_v<decay_t<F>, packaged_task>>>
    explicit packaged_task(F &&f) {
        this->_state = make_shared<_TaskOf<decay_t<F>>>(static_cast<F &&>(f));
    }

    bool valid() const { return (bool)this->_state; }

    void operator()(Arguments... arguments) {
        _Task &task = static_cast<_Task &>(this->_checked());
        auto state = this->_state;
        task.run([&]() -> T { return task.call(static_cast<Arguments &&>(arguments)...); });
    }
};

template <typename T, typename Call> struct __async_state : __future_state<T> {
    Call call;
    thread worker;
    once_flag completed;
    bool deferred;

    __async_state(Call given, bool deferred) : call(std::move(given)), deferred(deferred) {
        if (!deferred) worker = thread([this] { this->run(call); });
    }

    ~__async_state() {
        if (worker.joinable()) worker.join();
    }

    bool is_deferred() override { return deferred && !__atomic_load_n(&this->is_ready, memory_order_relaxed); }
    void complete() override {
        std::call_once(completed, [this] { deferred ? this->run(call) : worker.join(); });
    }
};

template <typename F, typename... Arguments>
future<invoke_result_t<decay_t<F>, decay_t<Arguments>...>> async(launch policy, F &&f, Arguments &&...arguments) {
    typedef invoke_result_t<decay_t<F>, decay_t<Arguments>...> T;
    typedef __async_state<T, __deferred_call<decay_t<F>, decay_t<Arguments>...>> State;
    bool deferred = (policy & launch::async) != launch::async;
    return future<T>(make_shared<State>(std::__defer(static_cast<F &&>(f), static_cast<Arguments &&>(arguments)...), deferred));
}

template <typename F, typename... Arguments, typename = enable_if_t<!is_same_v<decay_t<F>, launch>>>
future<invoke_result_t<decay_t<F>, decay_t<Arguments>...>> async(F &&f, Arguments &&...arguments) {
    return std::async(launch::async, static_cast<F &&>(f), static_cast<Arguments &&>(arguments)...);
}

}
