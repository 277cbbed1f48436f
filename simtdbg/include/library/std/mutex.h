// <mutex>, <shared_mutex> and <condition_variable>.
namespace std {

template <bool recursive> struct __mutex {
    __simt_lock _lock = {};

    constexpr __mutex() {}
    __mutex(const __mutex &) = delete;
    bool _again() { return recursive && _lock.try_lock_again(); }
    bool try_lock() { return _again() || _lock.try_lock(); }
    void lock() { _again() || _lock.lock(); }
    void unlock() { _lock.unlock(); }
};

template <bool recursive> struct __timed_mutex : __mutex<recursive> {
    template <typename Span> bool try_lock_for(const Span &span) {
        return this->_again() || this->_lock.lock(std::__deadline(span));
    }

    template <typename Moment> bool try_lock_until(const Moment &moment) { return try_lock_for(moment); }
};

class mutex : public __mutex<false> {};
class recursive_mutex : public __mutex<true> {};
class timed_mutex : public __timed_mutex<false> {};
class recursive_timed_mutex : public __timed_mutex<true> {};

class shared_mutex {
    __simt_shared_lock _lock = {};

  public:
    constexpr shared_mutex() {}
    shared_mutex(const shared_mutex &) = delete;
    void lock() { _lock.lock(true); }
    void lock_shared() { _lock.lock(false); }
    bool try_lock() { return _lock.try_lock(true); }
    bool try_lock_shared() { return _lock.try_lock(false); }
    void unlock() { _lock.unlock(); }
    void unlock_shared() { _lock.unlock(); }
};

struct adopt_lock_t {};
struct defer_lock_t {};
struct try_to_lock_t {};
constexpr adopt_lock_t adopt_lock = {};
constexpr defer_lock_t defer_lock = {};
constexpr try_to_lock_t try_to_lock = {};

template <typename Mutex> class lock_guard {
    Mutex &_mutex;

  public:
    typedef Mutex mutex_type;
    explicit lock_guard(Mutex &mutex) : _mutex(mutex) { mutex.lock(); }
    lock_guard(Mutex &mutex, adopt_lock_t) : _mutex(mutex) {}
    lock_guard(const lock_guard &) = delete;
    ~lock_guard() { _mutex.unlock(); }
};

#define MOVABLE_LOCK(name, way)                                                                       \
    Mutex *_mutex = nullptr;                                                                          \
    bool _owns = false;                                                                               \
                                                                                                      \
    Mutex &_unlocked() {                                                                              \
        if (!_mutex) throw system_error(1, "Operation not permitted");                                \
        if (_owns) throw system_error(35, "Resource deadlock avoided");                               \
        return *_mutex;                                                                               \
    }                                                                                                 \
                                                                                                      \
  public:                                                                                             \
    typedef Mutex mutex_type;                                                                         \
    name() {}                                                                                         \
    explicit name(Mutex &mutex) : _mutex(&mutex) { lock(); }                                          \
    name(Mutex &mutex, adopt_lock_t) : _mutex(&mutex), _owns(true) {}                                 \
    name(Mutex &mutex, defer_lock_t) : _mutex(&mutex) {}                                              \
    name(Mutex &mutex, try_to_lock_t) : _mutex(&mutex) { try_lock(); }                                \
    name(name &&other) { swap(other); }                                                               \
    name &operator=(name &&other) { return name(std::move(other)).swap(*this), *this; }               \
    void swap(name &other) { std::swap(_mutex, other._mutex), std::swap(_owns, other._owns); }        \
    void lock() { _unlocked().lock##way(), _owns = true; }                                            \
    bool try_lock() { return _owns = _unlocked().try_lock##way(); }                                   \
    Mutex *release() { return _owns = false, exchange(_mutex, nullptr); }                             \
    Mutex *mutex() const { return _mutex; }                                                           \
    bool owns_lock() const { return _owns; }                                                          \
    explicit operator bool() const { return _owns; }                                                  \
                                                                                                      \
    void unlock() {                                                                                   \
        if (!_owns) throw system_error(1, "Operation not permitted");                                 \
        _mutex->unlock##way(), _owns = false;                                                         \
    }                                                                                                 \
                                                                                                      \
    ~name() {                                                                                         \
        if (_owns) _mutex->unlock##way();                                                             \
    }

template <typename Mutex> class shared_lock {
    MOVABLE_LOCK(shared_lock, _shared)
};

template <typename Mutex> class unique_lock {
    MOVABLE_LOCK(unique_lock, )

    template <typename R, typename P> unique_lock(Mutex &mutex, const chrono::duration<R, P> &span) : _mutex(&mutex) {
        try_lock_for(span);
    }

    template <typename Span> bool try_lock_for(const Span &span) { return _owns = _unlocked().try_lock_for(span); }
    template <typename Moment> bool try_lock_until(const Moment &moment) { return try_lock_for(moment); }
};

// Gives -1 if it has taken them all, or else the position of one that is held, and then it has taken none.
template <typename First, typename... Rest> int try_lock(First &first, Rest &...rest) {
    if (!first.try_lock()) return 0;
    if constexpr (sizeof...(Rest) == 0) return -1;
    else {
        int failed = std::try_lock(rest...);
        if (failed >= 0) first.unlock();
        return failed < 0 ? -1 : failed + 1;
    }
}

// It waits only while it holds none, so no order of the arguments can deadlock.
template <typename... Mutexes> void lock(Mutexes &...mutexes) {
    for (int failed; (failed = std::try_lock(mutexes...)) >= 0;) ((failed-- || (mutexes.lock(), mutexes.unlock(), 0)), ...);
}

template <typename... Mutexes> class scoped_lock {
    tuple<Mutexes *...> _mutexes;

    template <size_t... I> void _unlock(index_sequence<I...>) { (std::get<I>(_mutexes)->unlock(), ...); }

  public:
    explicit scoped_lock(Mutexes &...mutexes) : _mutexes(&mutexes...) {
        if constexpr (sizeof...(Mutexes) > 1) std::lock(mutexes...);
        else (mutexes.lock(), ...);
    }

    scoped_lock(adopt_lock_t, Mutexes &...mutexes) : _mutexes(&mutexes...) {}
    scoped_lock(const scoped_lock &) = delete;
    ~scoped_lock() { _unlock(index_sequence_for<Mutexes...>()); }
};

struct once_flag {
    __simt_once _once = {};

    constexpr once_flag() {}
    once_flag(const once_flag &) = delete;
};

template <typename F, typename... Arguments> void call_once(once_flag &flag, F &&f, Arguments &&...arguments) {
    if (!__simt_begin_once(&flag._once)) return;
    try {
        std::invoke(static_cast<F &&>(f), static_cast<Arguments &&>(arguments)...);
    } catch (...) {
        if (flag._once.lock.is_mine()) flag._once.lock.unlock();
        throw;
    }
    __simt_end_once(&flag._once);
}

enum class cv_status { no_timeout, timeout };

class condition_variable_any {
    __simt_condition _condition = {};

    template <typename Lock> bool _times_out(Lock &lock, const __simt_deadline &deadline) {
        int seen = _condition.prepare();
        lock.unlock();
        bool timed_out = __simt_wait(&_condition.signals, seen, __simt_for_condition, deadline.left());
        lock.lock();
        return timed_out;
    }

  public:
    condition_variable_any() {}
    condition_variable_any(const condition_variable_any &) = delete;
    void notify_one() { _condition.notify(1); }
    void notify_all() { _condition.notify(); }
    template <typename Lock> void wait(Lock &lock) { _times_out(lock, __simt_never); }

    template <typename Lock, typename Predicate> void wait(Lock &lock, Predicate holds) {
        while (!holds()) wait(lock);
    }

    template <typename Lock, typename Span> cv_status wait_for(Lock &lock, const Span &span) {
        return _times_out(lock, std::__deadline(span)) ? cv_status::timeout : cv_status::no_timeout;
    }

    template <typename Lock, typename Span, typename Predicate>
    bool wait_for(Lock &lock, const Span &span, Predicate holds) {
        __simt_deadline deadline = std::__deadline(span);
        while (!holds())
            if (_times_out(lock, deadline)) return holds();
        return true;
    }

    template <typename Lock, typename Moment, typename... Predicate>
    auto wait_until(Lock &lock, const Moment &moment, Predicate... holds) {
        return wait_for(lock, moment, holds...);
    }
};

class condition_variable : public condition_variable_any {};

}
