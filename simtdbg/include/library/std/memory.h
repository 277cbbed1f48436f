// <memory>.
namespace std {

template <typename T> struct default_delete {
    default_delete() {}
    template <typename U> default_delete(const default_delete<U> &) {}
    void operator()(T *object) const { delete object; }
};

template <typename T> struct default_delete<T[]> {
    void operator()(T *objects) const { delete[] objects; }
};

// What a class with a `_target` has, to act like a pointer.
#define POINTER_LIKE(Self)                                                                 \
    typedef remove_extent_t<T> element_type;                                               \
    typedef element_type *pointer;                                                         \
    pointer _target = nullptr;                                                             \
    pointer get() const { return _target; }                                                \
    pointer operator->() const { return _target; }                                         \
    add_lvalue_reference_t<element_type> operator*() const { return *_target; }            \
    add_lvalue_reference_t<element_type> operator[](size_t i) const { return _target[i]; } \
    explicit operator bool() const { return _target != nullptr; }                          \
    bool operator==(nullptr_t) const { return !_target; }                                  \
    bool operator!=(nullptr_t) const { return _target != nullptr; }                        \
    bool operator==(const Self &other) const { return _target == other._target; }          \
    bool operator!=(const Self &other) const { return _target != other._target; }          \
    bool operator<(const Self &other) const { return _target < other._target; }

template <typename T, typename Deleter = default_delete<T>> struct unique_ptr {
    POINTER_LIKE(unique_ptr)
    [[no_unique_address]] Deleter _deleter;

    unique_ptr() : _deleter() {}
    unique_ptr(nullptr_t) : _deleter() {}
    explicit unique_ptr(pointer target) : _target(target), _deleter() {}
    unique_ptr(pointer target, Deleter deleter) : _target(target), _deleter(deleter) {}
    unique_ptr(unique_ptr &&other) : _target(other.release()), _deleter(other._deleter) {}
    template <typename U, typename D>
    unique_ptr(unique_ptr<U, D> &&other) : _target(other.release()), _deleter(other._deleter) {}
    ~unique_ptr() { reset(); }

    unique_ptr &operator=(unique_ptr &&other) {
        reset(other.release());
        if constexpr (!__is_class(Deleter) || sizeof(Deleter) > 1) _deleter = other._deleter; // not a lambda
        return *this;
    }

    Deleter &get_deleter() { return _deleter; }
    pointer release() { return std::exchange(_target, nullptr); }
    void swap(unique_ptr &other) { std::swap(*this, other); }

    void reset(pointer target = nullptr) {
        if (pointer old = std::exchange(_target, target)) _deleter(old);
    }
};

template <typename T, typename... Arguments> unique_ptr<T> make_unique(Arguments &&...arguments) {
    if constexpr (is_array_v<T>) return unique_ptr<T>(new remove_extent_t<T>[size_t(arguments...)]());
    else return unique_ptr<T>(new T(static_cast<Arguments &&>(arguments)...));
}

// Counts those who share an object. All its owners together count as one watcher.
struct __share {
    long owners = 1, watchers = 1;

    virtual ~__share() {}
    virtual void destroy() = 0;

    void stop_watching() {
        if (!--watchers) delete this;
    }

    void stop_owning() {
        if (!--owners) destroy(), stop_watching();
    }
};

template <typename Pointer, typename Deleter> struct __share_of : __share {
    Pointer target;
    Deleter deleter;

    __share_of(Pointer target, Deleter deleter) : target(target), deleter(deleter) {}
    void destroy() override { deleter(target); }
};

template <typename T> struct shared_ptr {
    POINTER_LIKE(shared_ptr)
    __share *_share = nullptr;

    shared_ptr() {}
    shared_ptr(nullptr_t) {}
    shared_ptr(shared_ptr &&other) { swap(other); }
    shared_ptr(const shared_ptr &other) { _join(other._target, other._share); }
    template <typename U> shared_ptr(const shared_ptr<U> &other) { _join(other._target, other._share); }
    template <typename U> shared_ptr(const shared_ptr<U> &other, pointer target) {
        _join(target, other._share);
    }
    template <typename U, typename D>
    shared_ptr(unique_ptr<U, D> &&other) : shared_ptr(other.release(), other._deleter) {}
    template <typename U>
    explicit shared_ptr(U *target)
        : shared_ptr(target, default_delete<conditional_t<is_array_v<T>, T, U>>()) {}
    template <typename U, typename Deleter>
    shared_ptr(U *target, Deleter deleter)
        : _target(target), _share(new __share_of<U *, Deleter>(target, deleter)) {}

    ~shared_ptr() {
        if (_share) _share->stop_owning();
    }

    void _join(pointer target, __share *share) {
        _target = target;
        if ((_share = share)) share->owners++;
    }

    shared_ptr &operator=(shared_ptr other) { return swap(other), *this; }
    long use_count() const { return _share ? _share->owners : 0; }
    template <typename... Arguments> void reset(Arguments... arguments) { *this = shared_ptr(arguments...); }

    void swap(shared_ptr &other) {
        std::swap(_target, other._target);
        std::swap(_share, other._share);
    }
};

template <typename T, typename... Arguments> shared_ptr<T> make_shared(Arguments &&...arguments) {
    return shared_ptr<T>(new T(static_cast<Arguments &&>(arguments)...));
}

template <typename T, typename U> shared_ptr<T> static_pointer_cast(const shared_ptr<U> &other) {
    return shared_ptr<T>(other, static_cast<T *>(other.get()));
}

template <typename T, typename U> shared_ptr<T> dynamic_pointer_cast(const shared_ptr<U> &other) {
    T *target = dynamic_cast<T *>(other.get());
    return target ? shared_ptr<T>(other, target) : shared_ptr<T>();
}

template <typename T> class weak_ptr {
    T *_target = nullptr;
    __share *_share = nullptr;

    void _watch(T *target, __share *share) {
        if (share) share->watchers++;
        if (_share) _share->stop_watching();
        _target = target;
        _share = share;
    }

  public:
    weak_ptr() {}
    weak_ptr(const weak_ptr &other) { _watch(other._target, other._share); }
    template <typename U> weak_ptr(const shared_ptr<U> &other) { _watch(other._target, other._share); }
    ~weak_ptr() { reset(); }

    weak_ptr &operator=(const weak_ptr &other) { return _watch(other._target, other._share), *this; }
    void reset() { _watch(nullptr, nullptr); }
    long use_count() const { return _share ? _share->owners : 0; }
    bool expired() const { return !use_count(); }

    shared_ptr<T> lock() const {
        shared_ptr<T> owner;
        if (!expired()) owner._join(_target, _share);
        return owner;
    }
};

#define NULL_FIRST(name, op)                                                            \
    template <typename... Ts> bool operator op(nullptr_t, const name<Ts...> &pointer) { \
        return pointer op nullptr;                                                      \
    }

NULL_FIRST(unique_ptr, ==)
NULL_FIRST(unique_ptr, !=)
NULL_FIRST(shared_ptr, ==)
NULL_FIRST(shared_ptr, !=)

template <typename It, typename T> void uninitialized_fill(It first, It last, const T &value) {
    for (; first != last; ++first) new (&*first) __value_of<It>(value);
}

template <typename It, typename Out> Out uninitialized_copy(It first, It last, Out out) {
    for (; first != last; ++first, ++out) new (&*out) __value_of<Out>(*first);
    return out;
}

}
