// <optional>.
namespace std {

struct nullopt_t {
    constexpr explicit nullopt_t(int) {}
};
constexpr nullopt_t nullopt(0);

template <typename T> class optional {
    alignas(T) char _storage[sizeof(T)];
    bool _engaged = false;

    T &_checked() const {
        if (!_engaged) throw bad_optional_access();
        return *(T *)_storage;
    }

  public:
    typedef T value_type;

    optional() {}
    optional(nullopt_t) {}
    optional(T &&value) { emplace(static_cast<T &&>(value)); }
    template <typename U, typename = enable_if_t<__is_convertible(const U &, T)>> optional(const U &value) {
        emplace(value);
    }
    ~optional() { reset(); }

    optional(const optional &other) {
        if (other) emplace(*other);
    }

    optional(optional &&other) {
        if (other) emplace(static_cast<T &&>(*other));
    }

    optional &operator=(optional other) {
        if (other) emplace(static_cast<T &&>(*other));
        else reset();
        return *this;
    }

    template <typename... Arguments> T &emplace(Arguments &&...arguments) {
        reset();
        new (_storage) T(static_cast<Arguments &&>(arguments)...);
        _engaged = true;
        return **this;
    }

    void reset() {
        if (_engaged) (**this).~T();
        _engaged = false;
    }

    bool has_value() const { return _engaged; }
    explicit operator bool() const { return _engaged; }
    bool operator==(nullopt_t) const { return !_engaged; }
    bool operator!=(nullopt_t) const { return _engaged; }
    bool operator==(const optional &other) const {
        return _engaged == other._engaged && (!_engaged || **this == *other);
    }
    bool operator!=(const optional &other) const { return !(*this == other); }
    T &operator*() { return *(T *)_storage; }
    const T &operator*() const { return *(const T *)_storage; }
    T *operator->() { return (T *)_storage; }
    const T *operator->() const { return (const T *)_storage; }
    T &value() { return _checked(); }
    const T &value() const { return _checked(); }
    T value_or(T otherwise) const { return _engaged ? **this : otherwise; }
};

template <typename T> optional<T> make_optional(T value) { return optional<T>(static_cast<T &&>(value)); }

}
