// <optional>.
namespace std {

struct nullopt_t {
    constexpr explicit nullopt_t(int) {}
};
constexpr nullopt_t nullopt(0);

struct in_place_t {
    explicit in_place_t() = default;
};
constexpr in_place_t in_place{};

template <typename T> struct __maybe {
    alignas(T) char _storage[sizeof(T)];
    bool _engaged = false;

    template <typename... Arguments> T &emplace(Arguments &&...arguments) {
        reset();
        new (_storage) T(static_cast<Arguments &&>(arguments)...);
        _engaged = true;
        return *(T *)_storage;
    }

    void reset() {
        if (_engaged) ((T *)_storage)->~T();
        _engaged = false;
    }

    template <typename U> void _set(U &&value) {
        if (_engaged) *(T *)_storage = static_cast<U &&>(value);
        else emplace(static_cast<U &&>(value));
    }
};

// For a value that cannot be copied bit for bit.
template <typename T> struct __maybe_owned : __maybe<T> {
    __maybe_owned() {}
    ~__maybe_owned() { this->reset(); }

#define TRANSFER(Other, Value)                                    \
    __maybe_owned(Other other) {                                  \
        if (other._engaged) this->emplace((Value)other._storage); \
    }                                                             \
    __maybe_owned &operator=(Other other) {                       \
        if (other._engaged) this->_set((Value)other._storage);    \
        else this->reset();                                       \
        return *this;                                             \
    }

    TRANSFER(const __maybe_owned &, const T &)
    TRANSFER(__maybe_owned &&, T &&)
};

template <typename T> class optional;
template <typename T> constexpr bool __is_optional = false;
template <typename T> constexpr bool __is_optional<optional<T>> = true;

template <typename T>
class optional : public conditional_t<__is_trivially_copyable(T), __maybe<T>, __maybe_owned<T>> {
    template <typename U>
    using _IfValue = enable_if_t<!__is_optional<decay_t<U>> && __is_constructible(T, U)>;

    T &_checked() const {
        if (!this->_engaged) throw bad_optional_access();
        return *(T *)this->_storage;
    }

  public:
    typedef T value_type;

    optional() {}
    optional(nullopt_t) {}
    template <typename U = T, typename = _IfValue<U>, typename = enable_if_t<__is_convertible(U, T)>>
    optional(U &&value) {
        this->emplace(static_cast<U &&>(value));
    }
    template <typename U, typename = enable_if_t<!__is_same(U, T) && __is_constructible(T, const U &)>>
    optional(const optional<U> &other) {
        if (other) this->emplace(*other);
    }
    template <typename U, typename = _IfValue<U>, typename = enable_if_t<!__is_convertible(U, T)>,
              typename = void>
    explicit optional(U &&value) {
        this->emplace(static_cast<U &&>(value));
    }
    template <typename... Arguments> explicit optional(in_place_t, Arguments &&...arguments) {
        this->emplace(static_cast<Arguments &&>(arguments)...);
    }

    // A scalar goes through the constructor, and `= {}` too.
    template <typename U, typename = _IfValue<U>,
              typename = enable_if_t<__is_class(T) && __is_assignable(T &, U)>>
    optional &operator=(U &&value) {
        return this->_set(static_cast<U &&>(value)), *this;
    }

    void swap(optional &other) {
        if (*this && other) std::__swap(**this, *other);
        else if (*this) other.emplace(std::move(**this)), this->reset();
        else if (other) other.swap(*this);
    }
    bool has_value() const { return this->_engaged; }
    explicit operator bool() const { return this->_engaged; }
    T &operator*() & { return *(T *)this->_storage; }
    T &&operator*() && { return (T &&)this->_storage; }
    const T &operator*() const & { return *(const T *)this->_storage; }
    T *operator->() { return (T *)this->_storage; }
    const T *operator->() const { return (const T *)this->_storage; }
    T &value() & { return _checked(); }
    T &&value() && { return (T &&)_checked(); }
    const T &value() const & { return _checked(); }
    template <typename U> T value_or(U &&otherwise) const & {
        return this->_engaged ? **this : static_cast<T>(static_cast<U &&>(otherwise));
    }
    template <typename U> T value_or(U &&otherwise) && {
        return this->_engaged ? std::move(**this) : static_cast<T>(static_cast<U &&>(otherwise));
    }
};

template <typename T> optional(T) -> optional<T>;

template <typename T> optional<decay_t<T>> make_optional(T &&value) {
    return optional<decay_t<T>>(static_cast<T &&>(value));
}
template <typename T, typename... Arguments> optional<T> make_optional(Arguments &&...arguments) {
    return optional<T>(in_place, static_cast<Arguments &&>(arguments)...);
}
template <typename T> void swap(optional<T> &a, optional<T> &b) { a.swap(b); }
template <typename T> struct hash<optional<T>> {
    size_t operator()(const optional<T> &value) const {
        return value ? hash<remove_const_t<T>>()(*value) : -3333;
    }
};

// Having no value is less than having any.
#define OPTIONAL_RELATION(op)                                                                        \
    template <typename T, typename U> bool operator op(const optional<T> &a, const optional<U> &b) { \
        return a && b ? *a op *b : a.has_value() op b.has_value();                                  \
    }                                                                                                \
    template <typename T> bool operator op(const optional<T> &a, nullopt_t) {                        \
        return a.has_value() op false;                                                               \
    }                                                                                                \
    template <typename T> bool operator op(nullopt_t, const optional<T> &b) {                        \
        return false op b.has_value();                                                               \
    }                                                                                                \
    template <typename T, typename U> bool operator op(const optional<T> &a, const U &b) {           \
        return a ? *a op b : false op true;                                                          \
    }                                                                                                \
    template <typename T, typename U> bool operator op(const T &a, const optional<U> &b) {           \
        return b ? a op *b : true op false;                                                         \
    }

OPTIONAL_RELATION(==)
OPTIONAL_RELATION(!=)
OPTIONAL_RELATION(<)
OPTIONAL_RELATION(>)
OPTIONAL_RELATION(<=)
OPTIONAL_RELATION(>=)

}
