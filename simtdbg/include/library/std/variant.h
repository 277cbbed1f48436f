// <variant>.
namespace std {

struct monostate {
    friend constexpr bool operator==(monostate, monostate) { return true; }
    friend constexpr bool operator!=(monostate, monostate) { return false; }
    friend constexpr bool operator<(monostate, monostate) { return false; }
};

constexpr size_t variant_npos = -1;

template <typename... Ts> constexpr size_t __largest_size() {
    size_t largest = 1;
    ((largest = sizeof(Ts) > largest ? sizeof(Ts) : largest), ...);
    return largest;
}

template <typename... Ts> struct __all_aligned;
template <> struct __all_aligned<> {};
template <typename T, typename... Rest> struct alignas(T) __all_aligned<T, Rest...> : __all_aligned<Rest...> {};

template <typename... Ts> struct __one_of {
    alignas(__all_aligned<Ts...>) char _storage[__largest_size<Ts...>()];
    signed char _index = -1;

    template <size_t i> using _Type = typename __type_at<i, Ts...>::type;
    template <size_t i> _Type<i> &_at() const { return *(_Type<i> *)_storage; }

    // Calls `f` with the index as a constant. There must be a value.
    template <size_t i = 0, typename F> decltype(auto) _with_index(F &&f) const {
        if constexpr (i + 1 < sizeof...(Ts))
            if (_index != i) return _with_index<i + 1>(f);
        return f(integral_constant<size_t, i>());
    }

    void _reset() {
        if (_index >= 0) _with_index([&](auto i) { __end_life(_at<i>()); });
        _index = -1;
    }

    template <size_t i, typename... Arguments> _Type<i> &_build(Arguments &&...arguments) {
        _reset();
        new (_storage) _Type<i>(static_cast<Arguments &&>(arguments)...);
        _index = i;
        return _at<i>();
    }

    template <size_t i, typename U> void _set(U &&value) {
        if (_index == i) _at<i>() = static_cast<U &&>(value);
        else if constexpr (__is_same(U, _Type<i>) || !__is_nothrow_constructible(_Type<i>, _Type<i>))
            _build<i>(static_cast<U &&>(value));
        else _build<i>(_Type<i>(static_cast<U &&>(value)));  // so that a throw leaves the old value
    }
};

template <typename T> void __end_life(T &object) { object.~T(); }

// For alternatives that cannot all be copied bit for bit.
template <typename... Ts> struct __one_owned : __one_of<Ts...> {
    __one_owned() {}
    ~__one_owned() { this->_reset(); }

#define TRANSFER_ALTERNATIVE(Other, pass)                                                               \
    __one_owned(Other other) {                                                                          \
        if (other._index < 0) return;                                                                   \
        other._with_index([&](auto i) { this->template _build<i>(pass(other.template _at<i>())); });    \
    }                                                                                                   \
    __one_owned &operator=(Other other) {                                                               \
        if (other._index < 0) this->_reset();                                                           \
        else other._with_index([&](auto i) { this->template _set<i>(pass(other.template _at<i>())); }); \
        return *this;                                                                                   \
    }

    TRANSFER_ALTERNATIVE(const __one_owned &, std::as_const)
    TRANSFER_ALTERNATIVE(__one_owned &&, std::move)
};

// The alternative that a value goes to is chosen as an overload is, among those that need no narrowing.
template <typename From, typename To> constexpr bool __narrows() {
    if constexpr (!is_arithmetic_v<To> || __is_same(From, To)) return false;
    else if constexpr (__is_same(To, bool)) return !__is_class(From);
    else if constexpr (!is_arithmetic_v<From>) return false;
    else if constexpr (is_floating_point_v<From> != is_floating_point_v<To>) return true;
    else if constexpr (is_signed_v<From> == is_signed_v<To>) return sizeof(To) < sizeof(From);
    else return is_signed_v<From> || sizeof(To) <= sizeof(From);
}

template <typename U, size_t i, typename... Ts> struct __choice {
    static void choose();
};
template <typename U, size_t i, typename T, typename... Rest>
struct __choice<U, i, T, Rest...> : __choice<U, i + 1, Rest...> {
    struct _Never;
    using __choice<U, i + 1, Rest...>::choose;
    static integral_constant<size_t, i> choose(conditional_t<__narrows<U, T>(), _Never &, T>);
};

template <typename... Ts>
class variant : public conditional_t<(__is_trivially_copyable(Ts) && ...), __one_of<Ts...>, __one_owned<Ts...>> {
    template <typename U> using _IfOther = enable_if_t<!__is_same(decay_t<U>, variant)>;
    template <typename U> using _Choice = decltype(__choice<decay_t<U>, 0, Ts...>::choose(declval<U>()));

  public:
    variant() { this->template _build<0>(); }
    template <typename U, typename = _IfOther<U>, typename Index = _Choice<U>> variant(U &&value) {
        this->template _build<Index::value>(static_cast<U &&>(value));
    }
    template <typename U, typename = _IfOther<U>, typename Index = _Choice<U>> variant &operator=(U &&value) {
        return this->template _set<Index::value>(static_cast<U &&>(value)), *this;
    }

    template <size_t i, typename... Arguments> auto &emplace(Arguments &&...arguments) {
        return this->template _build<i>(static_cast<Arguments &&>(arguments)...);
    }
    template <typename T, typename... Arguments> T &emplace(Arguments &&...arguments) {
        return this->template _build<__position_of<T, Ts...>()>(static_cast<Arguments &&>(arguments)...);
    }

    size_t index() const { return this->_index; }
    bool valueless_by_exception() const { return this->_index < 0; }
    void swap(variant &other) { std::swap(*this, other); }

#define VARIANT_RELATION(op)                                                                                          \
    bool operator op(const variant &other) const {                                                                    \
        if (this->_index != other._index || this->_index < 0) return this->_index op other._index;                    \
        return this->_with_index([&](auto i) -> bool { return this->template _at<i>() op other.template _at<i>(); }); \
    }

    VARIANT_RELATION(==)
    VARIANT_RELATION(!=)
    VARIANT_RELATION(<)
    VARIANT_RELATION(>)
    VARIANT_RELATION(<=)
    VARIANT_RELATION(>=)
};

template <typename T> struct variant_size;
template <typename T> struct variant_size<const T> : variant_size<T> {};
template <typename... Ts> struct variant_size<variant<Ts...>> : integral_constant<size_t, sizeof...(Ts)> {};
template <typename T> constexpr size_t variant_size_v = variant_size<T>::value;

template <size_t i, typename T> struct variant_alternative;
template <size_t i, typename... Ts> struct variant_alternative<i, variant<Ts...>> : __type_at<i, Ts...> {};
template <size_t i, typename T> using variant_alternative_t = typename variant_alternative<i, T>::type;

template <typename T, typename... Ts> bool holds_alternative(const variant<Ts...> &v) {
    return v.index() == __position_of<T, Ts...>();
}

#define VARIANT_GET(qualifier, reference)                                                                   \
    template <size_t i, typename... Ts> decltype(auto) get(qualifier variant<Ts...> reference v) {          \
        if (v.index() != i) throw bad_variant_access("std::get: wrong index for variant");                  \
        return static_cast<qualifier typename __type_at<i, Ts...>::type reference>(v.template _at<i>());    \
    }                                                                                                       \
    template <typename T, typename... Ts> qualifier T reference get(qualifier variant<Ts...> reference v) { \
        return static_cast<qualifier T reference>(std::get<__position_of<T, Ts...>()>(v));                  \
    }

VARIANT_GET(, &)
VARIANT_GET(, &&)
VARIANT_GET(const, &)

#define VARIANT_GET_IF(qualifier)                                                             \
    template <size_t i, typename... Ts> qualifier auto *get_if(qualifier variant<Ts...> *v) { \
        return v && v->index() == i ? &std::get<i>(*v) : nullptr;                             \
    }                                                                                         \
    template <typename T, typename... Ts> qualifier T *get_if(qualifier variant<Ts...> *v) {  \
        return std::get_if<__position_of<T, Ts...>()>(v);                                     \
    }

VARIANT_GET_IF()
VARIANT_GET_IF(const)

template <typename F, typename V, typename... More> decltype(auto) visit(F &&f, V &&v, More &&...more) {
    if (v.valueless_by_exception()) throw bad_variant_access("std::visit: variant is valueless");
    return v._with_index([&](auto i) -> decltype(auto) {
        auto &&first = std::get<i>(static_cast<V &&>(v));
        if constexpr (sizeof...(More) == 0) return f(static_cast<decltype(first)>(first));
        else {
            auto rest = [&](auto &&...others) -> decltype(auto) {
                return f(static_cast<decltype(first)>(first), static_cast<decltype(others)>(others)...);
            };
            return std::visit(rest, static_cast<More &&>(more)...);
        }
    });
}

}
